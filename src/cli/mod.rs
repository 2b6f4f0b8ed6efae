//! The `strata` command: one file for each subcommand.

mod cache;
mod check;
mod cluster;
mod count;
mod destination;
mod duration;
mod export;
mod info;
mod level_list;
mod list;
mod manual;
mod options;
mod output;
mod paths;
mod prove;
mod puzzle;
mod records;
mod replay;
mod resume;
mod runs;
mod signals;
mod solve;
mod status;
mod verify;

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Context, Error, Result, refuse};
use crate::job::{Order, Run};
use crate::machine::MIB;
use crate::machine::stop::Stop;
use crate::puzzles::{Puzzle, STANDARD_INPUT, tame};
use crate::store::{self, RunView};
use output::{Output, complain};

const MAX_FILE_BYTES: u64 = 16 * MIB;

/// Counts the states of a puzzle at every distance, finds optimal solutions, and proves that none is shorter.
#[derive(Parser)]
#[command(
    name = "strata",
    version,
    after_help = "Examples:
  strata count tiles:3x3
  strata solve cube2 --after \"R U F'\"
  strata help count"
)]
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
    /// Check a certificate, without trusting the search
    Check(check::Check),
    /// Find the hardest level on so many cells
    Records(records::Records),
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
    /// Check every stored file of a run against its manifest
    Verify(verify::Verify),
    /// List the built-in puzzles and the kinds of puzzle file
    List(list::List),
    /// List or remove the runs in the default folder
    Runs(runs::Runs),
    /// List or remove the cached tables of lower bounds
    Cache(cache::Cache),
    /// Print the script with which a shell completes these commands
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
}

/// The exit status of a command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Answer(u8);

impl Answer {
    const YES: Self = Self(0);
    const GIVEN_UP: Self = Self(143);

    fn of(yes: bool) -> Self {
        Self(u8::from(!yes))
    }
}

/// The exit status after a damaged file or a failed cross-check.
#[derive(Clone, Copy)]
enum Failures {
    ExitOne,
    /// For a command whose status 1 means "no solution", "refuted" or "differs".
    ExitThree,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let stop = &Stop::default();
    let command = Cli::parse().command;
    let failures = match &command {
        Command::Solve(_) | Command::Prove(_) => Failures::ExitThree,
        Command::Export(export) if export.compares() => Failures::ExitThree,
        Command::Resume(resume) if !resume.is_of_a_count() => Failures::ExitThree,
        _ => Failures::ExitOne,
    };
    let answer = match command {
        Command::Count(command) => command.run(stop),
        Command::Solve(command) => command.run(stop),
        Command::Prove(command) => command.run(stop),
        Command::Check(command) => command.run(),
        Command::Records(command) => command.run(stop),
        Command::Info(command) => command.run(stop),
        Command::Replay(command) => command.run(stop),
        Command::Resume(command) => command.run(stop),
        Command::Status(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Runs(command) => command.run(),
        Command::Cache(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    };
    for warning in store::take_warnings() {
        complain(&format!("warning: {warning}"));
    }
    ExitCode::from(answer.unwrap_or_else(|error| fail("", &error, stop, failures)).0)
}

/// For an option that a command accepts as others do, and has no use for.
fn hidden(option: clap::Arg) -> clap::Arg {
    option.hide(true)
}

/// This process's command line, as a shell would take it.
fn command_line() -> String {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| tame(&word.to_string_lossy())).collect();
    format!("strata {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}

/// The contents of a file that the user names, or for `-` of standard input.
fn read_input(path: &Path) -> Result<Vec<u8>> {
    let bytes = if path == STANDARD_INPUT {
        let mut bytes = Vec::new();
        let read = std::io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        read.map(|_| bytes).context("read", "standard input".as_ref())
    } else {
        store::read_some(path, MAX_FILE_BYTES + 1)
    };
    let bytes = bytes.map_err(|error| Error::Input(error.to_string()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        refuse!(
            "{} is larger than {} MiB, the limit for a file",
            path.display(),
            MAX_FILE_BYTES / MIB
        );
    }
    Ok(bytes)
}

/// Tells the user of `error`, which arose at `place`, and of any run that can go on.
fn fail(place: &str, error: &Error, stop: &Stop, failures: Failures) -> Answer {
    let kind = if matches!(error, Error::Stopped(_)) { "" } else { "error: " };
    complain(&format!("{kind}{place}{error}"));
    if error.is_resumable() {
        signals::say_how_to_resume(stop);
    }
    if let Error::Damaged { path, .. } = error
        && let Some(run) = path.ancestors().find(|folder| RunView::new(folder).is_run())
    {
        let run = run.display();
        complain(&format!(
            "`strata verify` lists the damaged files of {run}. Restore them from a copy, or delete that folder and start the job again"
        ));
    }
    match (error.exit_status(), failures) {
        (1, Failures::ExitThree) => Answer(3),
        (status, _) => Answer(status),
    }
}

/// Takes a run to its end and delivers its result.
fn search(order: &Order, puzzle: &dyn Puzzle, output: &Output) -> Result<Answer> {
    let prints = order.part().index == 0;
    if prints {
        output.destination.check()?;
    }
    let run = Run::complete(order, puzzle)?;
    if prints {
        output.report(&run.report)?;
    }
    if run.is_given_up {
        complain(&format!("{}: given up at --each-limit", puzzle.definition().label()));
        return close(order, Some(run), Answer::GIVEN_UP);
    }
    let answer = Answer::of(run.report.refutation().is_none());
    close(order, Some(run), answer)
}

/// Cleans up after a result has been delivered. A stop from now on leaves the `answer` as it is.
fn close(order: &Order, run: Option<Run>, answer: Answer) -> Result<Answer> {
    if !order.in_collection {
        order.stop.set_answer(answer.0);
    }
    run.map(Run::close).transpose()?;
    Ok(answer)
}
