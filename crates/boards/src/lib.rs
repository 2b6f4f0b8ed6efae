//! Puzzles on boards: sliding [`blocks`] and Rush Hour, solitaire with [`pegs`], and the Tower of
//! [`hanoi`]. Each module has an `open` function for the catalogue.

pub mod blocks;
pub mod hanoi;
pub mod pegs;
