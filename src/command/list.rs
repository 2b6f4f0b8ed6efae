//! `strata list`

use serde_json::json;

use super::exit::{Exit, Result};
use super::output::FactsOutput;
use crate::catalogue;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata list")]
pub struct List {
    #[command(flatten)]
    output: FactsOutput,
}

impl List {
    pub fn run(self) -> Result<Exit> {
        let puzzles: Vec<_> = catalogue()
            .iter()
            .map(|entry| json!({ "example": entry.example, "about": entry.about }))
            .collect();
        let lines: Vec<_> =
            catalogue().iter().map(|entry| (entry.example, entry.about.to_owned())).collect();
        self.output.facts(&json!({ "puzzles": puzzles }), &lines)?;
        Ok(Exit::YES)
    }
}
