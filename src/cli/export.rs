//! `strata export`

use std::path::PathBuf;

use super::{Answer, Output};
use crate::error::Result;
use crate::job::Status;

#[derive(clap::Args)]
#[command(after_help = "Example:
  strata export five --format bfile --output b090031.txt")]
pub struct Export {
    /// The run's folder
    run: PathBuf,

    #[command(flatten)]
    output: Output,
}

impl Export {
    pub fn run(self) -> Result<Answer> {
        self.output.report(&Status::of(&self.run)?.report()?)?;
        Ok(Answer::Yes)
    }
}
