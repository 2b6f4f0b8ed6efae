//! The `strata` command: one file for each subcommand.

mod count;
mod export;
mod info;
mod list;
mod options;
mod output;
mod prove;
mod replay;
mod resume;
mod solve;
mod status;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::Result;
use crate::job::{Order, Run};
use crate::puzzles::Puzzle;
use output::{Output, complain};

/// Counts the states of a puzzle at every distance, finds optimal solutions, and proves that none is shorter.
#[derive(Parser)]
#[command(name = "strata", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Count the states at each distance
    Count(count::Count),
    /// Find a shortest solution, or the reason that there is none
    Solve(solve::Solve),
    /// Prove that no solution is shorter than a bound
    Prove(prove::Prove),
    /// Show the size of a space, and the engine, memory and disk that it needs
    Info(info::Info),
    /// Play moves, and say whether they solve the puzzle
    Replay(replay::Replay),
    /// Go on with a stopped run
    Resume(resume::Resume),
    /// Show how far a run is, also while it runs
    Status(status::Status),
    /// Print a run's table, also while it runs
    Export(export::Export),
    /// List the built-in puzzles and the kinds of puzzle file
    List(list::List),
}

/// What a command that went through has to say.
enum Answer {
    Yes,
    No,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let answer = match Cli::parse().command {
        Command::Count(command) => command.run(),
        Command::Solve(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Prove(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Resume(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Export(command) => command.run(),
    };
    ExitCode::from(match answer {
        Ok(Answer::Yes) => 0,
        Ok(Answer::No) => 1,
        Err(error) => {
            complain(&format!("error: {error}"));
            error.exit_status()
        }
    })
}

/// Takes a run to its end and delivers its result.
fn search(order: &Order, puzzle: &dyn Puzzle, output: &Output) -> Result<Answer> {
    output.destination.check()?;
    let run = Run::complete(order, puzzle)?;
    output.report(&run.report)?;
    let answer = if run.report.refutation().is_some() { Answer::No } else { Answer::Yes };
    run.close()?;
    Ok(answer)
}
