//! `strata export`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::output::FactsOutput;
use super::{Answer, Output, paths};
use crate::error::{Result, refuse};
use crate::job::{Distances, Status};
use crate::report::Report;
use crate::report::compare::{self, Comparison};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata export five --format bfile --output b090031.txt
  strata export five --compare b090031.txt
  strata export five --format svg --scale log --output five.svg")]
pub struct Export {
    /// The run's folder
    run: PathBuf,

    /// List the states at this depth, or `last`, one on each line. The run needs --distances
    #[arg(long, value_name = "D", value_parser = read_layer, conflicts_with_all = ["format", "scale", "compare"])]
    layer: Option<Depth>,

    /// Check the run against this b-file or CSV file. If a depth differs, the exit status is 1
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,

    #[command(flatten)]
    output: Output,
}

/// `None` is the last.
type Depth = Option<u32>;

fn read_layer(text: &str) -> Result<Depth, &'static str> {
    if text == "last" {
        Ok(None)
    } else {
        text.parse().map(Some).or(Err("write a depth, or `last`"))
    }
}

impl Export {
    pub fn compares(&self) -> bool {
        self.compare.is_some()
    }

    pub fn run(self) -> Result<Answer> {
        self.output.check_scale()?;
        let output = ("--output", self.output.destination.path());
        paths::check_distinct(
            &[output],
            &[("--compare", self.compare.as_deref())],
            Some(&self.run),
        )?;
        if let Some(depth) = self.layer {
            let distances = Distances::open(&self.run)?;
            self.output.destination.stream(|sink| {
                distances.list(depth, &mut |states| sink(&(states.join("\n") + "\n")))
            })?;
            return Ok(Answer::YES);
        }
        let report = Status::of(&self.run)?.report()?;
        match &self.compare {
            Some(path) => hold_against(&report, path, &self.output.into_plain_facts()?),
            None => self.output.report(&report).map(|()| Answer::YES),
        }
    }
}

fn hold_against(report: &Report, path: &Path, output: &FactsOutput) -> Result<Answer> {
    let Comparison { name, compared, unchecked, difference } =
        compare::compare(report, &super::read_input(path)?)
            .or_else(|cause| refuse!("{}: {cause}", path.display()))?;
    let first = difference
        .as_ref()
        .map(|(at, run, file)| json!({ name: at, "run": run, "file": file.to_string() }));
    let object = json!({ "agrees": first.is_none(), "compared": compared, "unchecked": unchecked, "difference": first });
    let mut lines = vec![
        ("agrees", if first.is_none() { "yes" } else { "no" }.into()),
        ("compared", format!("{compared} rows")),
    ];
    lines.extend(difference.map(|(at, run, file)| {
        ("differs", format!("first at {name} {at}: the run has {run}, and the file {file}"))
    }));
    lines.extend(
        (unchecked > 0)
            .then(|| ("unchecked", format!("{unchecked} rows that the run does not have"))),
    );
    output.facts(&object, &lines)?;
    Ok(Answer::of(first.is_none()))
}
