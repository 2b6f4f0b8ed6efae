//! `strata verify`

use std::path::PathBuf;

use indicatif::BinaryBytes;
use serde_json::json;

use super::output::{FactsOutput, complain};
use super::{Answer, paths};
use crate::error::Result;
use crate::job::Verdict;

#[derive(clap::Args)]
#[command(
    after_help = "Every damaged file is named, and then the exit status is 1. The run is only read.

Examples:
  strata verify five"
)]
pub struct Verify {
    /// The run's folder
    run: PathBuf,

    #[command(flatten)]
    output: FactsOutput,
}

impl Verify {
    pub fn run(self) -> Result<Answer> {
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            Some(&self.run),
        )?;
        let Verdict { files, bytes, damaged } = Verdict::of(&self.run)?;
        for (path, cause) in &damaged {
            complain(&format!("error: {path} is damaged: {cause}"));
        }
        let listed = damaged.iter().map(|(path, cause)| json!({ "file": path, "cause": cause }));
        let object = json!({
            "intact": damaged.is_empty(),
            "files": files,
            "bytes": bytes,
            "damaged": listed.collect::<Vec<_>>(),
        });
        let mut lines = vec![
            ("data files", format!("{files}, of {}", BinaryBytes(bytes))),
            ("intact", if damaged.is_empty() { "yes" } else { "no" }.into()),
        ];
        lines.extend(damaged.keys().map(|path| ("damaged", path.clone())));
        self.output.facts(&object, &lines)?;
        Ok(Answer::of(damaged.is_empty()))
    }
}
