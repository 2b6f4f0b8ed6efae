//! `strata list`

use serde_json::json;

use super::Answer;
use super::output::FactsOutput;
use crate::error::Result;
use crate::puzzles::CATALOGUE;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata list")]
pub struct List {
    #[command(flatten)]
    output: FactsOutput,
}

impl List {
    pub fn run(self) -> Result<Answer> {
        let puzzles: Vec<_> = CATALOGUE
            .iter()
            .map(|entry| json!({ "example": entry.example, "about": entry.about }))
            .collect();
        let lines: Vec<_> =
            CATALOGUE.iter().map(|entry| (entry.example, entry.about.to_owned())).collect();
        self.output.facts(&json!({ "puzzles": puzzles }), &lines)?;
        Ok(Answer::YES)
    }
}
