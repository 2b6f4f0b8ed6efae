//! Resumes a collection: its folder has the command that began it, and copies of that command's files.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

use super::exit::{Exit, Failure, Result, refuse};
use super::input::Inputs;
use super::options::{RunOptions, SessionOptions};
use super::output::{Output, SOLUTION_FORMATS};
use super::signals::Stop;
use super::{ARGUMENTS, Cli, Command};
use crate::api::internal::{CollectionFolder, StoredCommand};

/// A collection that is resumed, and the arguments of the command that began it.
pub struct Resumed {
    folder: CollectionFolder,
    arguments: Vec<OsString>,
}

/// The input files and the arguments of a command: those of this process, unless it is `resumed`. In
/// place of the program's name, the arguments begin with the absolute path of its `--run`, if it has one.
pub fn origin(resumed: Option<Resumed>, run: &RunOptions) -> (Inputs, Vec<OsString>) {
    let (folder, arguments) = resumed.map(|resumed| (resumed.folder, resumed.arguments)).unzip();
    let own = || {
        let mut arguments = ARGUMENTS.wait()[1..].to_vec();
        let absolute = run.path().and_then(|path| std::path::absolute(path).ok());
        arguments.insert(0, absolute.unwrap_or_default().into());
        arguments
    };
    (Inputs::new(run.session.memory(), folder), arguments.unwrap_or_else(own))
}

/// The options of `strata resume` that take the place of the first command's.
pub struct NewOptions {
    pub session: SessionOptions,
    pub output: Output,
    pub max_depth: Option<u32>,
    pub boards: bool,
}

/// Runs the command of a collection again. Its folder must have a record of that.
pub fn resume(folder: CollectionFolder, new: NewOptions, stop: &Stop) -> Result<Exit> {
    let StoredCommand { arguments, options: last, max_depth: last_depth } =
        folder.command()?.expect("a folder with a record");
    let parsed = Cli::try_parse_from(&arguments);
    let unknown = || {
        Failure::Usage(format!(
            "{} holds a command that Strata does not know",
            folder.path().display()
        ))
    };
    let command = parsed.map_err(|_| unknown())?.command;
    if new.max_depth.is_some() && !matches!(command, Command::Count(_)) {
        refuse!("--max-depth applies only to a count");
    }
    if new.boards && !matches!(command, Command::Solve(_)) {
        refuse!("--boards applies only to the run of a solve");
    }
    // In the default folder, the first command's --run can only be a table of distances.
    let table = Some(PathBuf::from(&arguments[0])).filter(|path| !path.as_os_str().is_empty());
    let run = if folder.is_default() { table } else { Some(folder.path().to_owned()) };
    let run = RunOptions { run, session: new.session.or(&last) };
    let failure = unknown();
    let resumed = Some(Resumed { folder, arguments });
    match command {
        Command::Count(count) => {
            count.with(run, new.output, new.max_depth.or(last_depth)).run(stop, resumed)
        }
        Command::Prove(prove) => prove.with(run, new.output).run(stop, resumed),
        Command::Solve(solve) => {
            solve.with(run, new.output.into_facts(SOLUTION_FORMATS)?, new.boards).run(stop, resumed)
        }
        _ => Err(failure),
    }
}
