//! `strata status`

use std::path::PathBuf;

use indicatif::{BinaryBytes, HumanCount};
use serde_json::json;

use super::Answer;
use super::output::FactsOutput;
use crate::engine::End;
use crate::error::Result;
use crate::job;

#[derive(clap::Args)]
pub struct Status {
    /// The run's folder
    run: PathBuf,

    #[command(flatten)]
    output: FactsOutput,
}

impl Status {
    pub fn run(self) -> Result<Answer> {
        let status = job::Status::of(&self.run)?;
        let (state, meaning) = match &status.table.end {
            Some(End::Solved(_)) if status.job.solve => ("finished", ": a solution is found"),
            Some(End::Solved(_)) => ("finished", ": the bound is refuted"),
            Some(End::Exhausted) => ("finished", ": the search is complete"),
            None if status.running => ("running", ""),
            None if status.finished => ("finished", " at its --max-depth; a higher one goes on"),
            None => ("stopped", "; `strata resume` goes on"),
        };
        let [depth, checkpoint] =
            [status.table.layers.len(), status.committed_layers].map(|n| n.checked_sub(1));
        let object = json!({
            "puzzle": status.job.puzzle.name,
            "bound": status.job.bound,
            "engine": status.engine,
            "state": state,
            "complete": status.table.end == Some(End::Exhausted),
            "depth": depth,
            "states": status.table.states(),
            "checkpoint_depth": checkpoint,
            "checkpoint_seconds": status.seconds,
            "disk_bytes": status.disk_bytes,
        });
        let none = || "none yet".to_owned();
        let lines = [
            ("job", status.job.title()),
            ("engine", status.engine.name().into()),
            ("state", format!("{state}{meaning}")),
            ("depth", depth.map_or_else(none, |depth| depth.to_string())),
            ("states", HumanCount(status.table.states()).to_string()),
            (
                "checkpoint",
                checkpoint
                    .map_or_else(none, |d| format!("depth {d}, after {:.1} s", status.seconds)),
            ),
            ("disk", BinaryBytes(status.disk_bytes).to_string()),
        ];
        self.output.facts(&object, &lines)?;
        Ok(Answer::Yes)
    }
}
