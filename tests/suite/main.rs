//! The tests of the command and of the public library. They are one program, so that they are
//! linked once, and no core waits for the last test of a file.

mod common;

mod api;
mod boards;
mod budgets;
mod cayley;
mod certificates;
mod cli;
mod cluster;
mod collections;
mod compatibility;
mod crystal;
mod crystal_levels;
mod cube_spaces;
mod disk_budget;
mod distances;
mod fewest_bits;
mod file_systems;
mod formats;
mod group_files;
mod ksolve;
mod library;
mod long_jobs;
mod lost_work;
mod manual;
mod move_tables;
mod notation;
mod optimal;
mod options;
mod ordinary;
mod permutations;
mod planning;
mod publish;
mod rank;
mod records;
mod runs;
mod signals;
mod sokoban;
mod sokoban_files;
mod solution_counts;
mod solve;
mod stored_tables;
mod survival;
mod symmetry;
mod tiles;
