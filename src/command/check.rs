//! `strata check`

use std::path::PathBuf;

use indicatif::HumanCount;
use serde_json::json;
use strata_core::text::escape_controls;

use super::exit::{Exit, Result};
use super::options::{MachineOptions, QuietOption};
use super::output::FactsOutput;
use super::paths;
use super::signals::Stop;
use super::terminal::Terminal;
use crate::{Checked, Established};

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
    progress: QuietOption,

    #[command(flatten)]
    output: FactsOutput,
}

impl Check {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        let output = ("--output", self.output.destination.path());
        paths::check_distinct(&[output], &[("the certificate", Some(&self.certificate))], None)?;
        self.output.destination.check()?;
        let mut check = crate::Check::new(&self.certificate).observer(Terminal::new(
            stop,
            self.progress.quiet,
            false,
        ));
        if let Some(bytes) = self.machine.memory {
            check = check.memory(bytes);
        }
        if let Some(threads) = self.machine.threads {
            check = check.threads(threads.into());
        }
        let Established {
            name,
            puzzle,
            starts,
            claim,
            bound,
            moves: solution,
            states,
            trusted,
            ..
        } = match check.run()? {
            Checked::Valid(established) => established,
            Checked::Rejected(reason) => {
                let lines = [("valid", "no".into()), ("reason", escape_controls(&reason))];
                self.output.facts(&json!({ "valid": false, "reason": reason }), &lines)?;
                return Ok(Exit::NO);
            }
        };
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
        lines.iter_mut().for_each(|(_, text)| *text = escape_controls(text));
        self.output.facts(&object, &lines)?;
        Ok(Exit::YES)
    }
}
