//! `strata check`

use std::path::PathBuf;

use indicatif::HumanCount;
use serde_json::json;

use super::options::{MachineOptions, ProgressOption, narrator};
use super::output::FactsOutput;
use super::{Answer, paths};
use crate::check::{self, Failure, Means, Verdict};
use crate::error::{Context, Error, Result, refuse};
use crate::machine::{MIB, Resources};
use crate::puzzles::tame;

#[derive(clap::Args)]
#[command(
    after_help = "It prints the claim that it has established, and what is still taken on trust. If the
certificate does not hold, it prints why, and the exit status is 1.

Examples:
  strata solve levels.xsb --level 1 --certificate level.cert
  strata check level.cert"
)]
pub struct Check {
    /// A file from `prove --certificate` or `solve --certificate`
    certificate: PathBuf,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    progress: ProgressOption,

    #[command(flatten)]
    output: FactsOutput,
}

impl Check {
    pub fn run(self) -> Result<Answer> {
        let (path, resources) = (&self.certificate, self.machine.settings().resources());
        if !path.is_file() {
            refuse!("there is no file {}", path.display());
        }
        let output = ("--output", self.output.destination.path());
        paths::check_distinct(&[output], &[("the certificate", Some(path))], None)?;
        self.output.destination.check()?;
        let memory = resources.working_memory() as usize;
        let verdict = match check::check(
            path,
            Means { memory, threads: resources.threads, say: &narrator(self.progress.verbosity()) },
        ) {
            Ok(verdict) => verdict,
            Err(Failure::Io(error)) => return Err(error).context("read", path),
            Err(Failure::Memory(bytes)) => {
                let needed = Resources::memory_for(bytes as u64).div_ceil(MIB);
                let path = path.display();
                return Err(Error::NoRoom(format!("checking {path} needs --memory {needed}MiB")));
            }
            Err(Failure::Newer(format)) => {
                refuse!(
                    "{} has format {format}, and this Strata reads format 1; upgrade Strata",
                    path.display()
                )
            }
            Err(Failure::Rejected(reason)) => {
                let lines = [("valid", "no".into()), ("reason", tame(&reason))];
                self.output.facts(&json!({ "valid": false, "reason": reason }), &lines)?;
                return Ok(Answer::of(false));
            }
        };
        let Verdict { name, puzzle, starts, claim, bound, solution, states, trusted } = verdict;
        let object = json!({
            "valid": true,
            "name": name,
            "puzzle": puzzle,
            "starts": starts,
            "claim": claim,
            "bound": bound,
            "moves": solution,
            "states": states,
            "trusted": trusted,
        });
        let mut lines = vec![("valid", "yes".into()), ("labelled", name), ("puzzle", puzzle)];
        lines.extend(starts.into_iter().map(|start| ("start", start)));
        lines.push(("established", claim));
        lines.extend(solution.map(|moves| ("solution", moves)));
        lines.push(("checked", format!("{} states", HumanCount(states))));
        lines.extend(trusted.into_iter().map(|lemma| ("trusted", lemma)));
        lines.iter_mut().for_each(|(_, text)| *text = tame(text));
        self.output.facts(&object, &lines)?;
        Ok(Answer::YES)
    }
}
