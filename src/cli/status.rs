//! `strata status`

use std::path::PathBuf;

use indicatif::{BinaryBytes, HumanCount};
use serde_json::json;

use super::Answer;
use super::output::FactsOutput;
use crate::cluster::Part;
use crate::engine::End;
use crate::error::Result;
use crate::job::{self, Question};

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
        let is_records = status.job.question == Question::Records;
        let (state, meaning) = match &status.table.end {
            _ if status.running && !status.finished => ("running", ""),
            _ if !status.finished => ("stopped", "; `strata resume` goes on"),
            Some(End::Solved(_)) if status.job.question == Question::Solve => {
                ("finished", ": a solution is found")
            }
            Some(End::Solved(_)) => ("finished", ": the bound is refuted"),
            Some(End::Exhausted) => ("finished", ": the search is complete"),
            None if is_records => ("finished", " at its --cells; a higher number goes on"),
            None => ("finished", " at its --max-depth; a higher one goes on"),
        };
        let [depth, checkpoint] =
            [status.table.layers.len(), status.committed_layers].map(|n| n.checked_sub(1));
        let cells = |layer: usize| status.table.records.get(layer).map(|record| record.cells);
        let name =
            |layer| cells(layer).map_or(format!("depth {layer}"), |cells| format!("{cells} cells"));
        let object = json!({
            "puzzle": status.job.puzzle.name,
            "bound": status.job.bound(),
            "engine": job::engine_name(status.engine),
            "state": state,
            "complete": status.table.end == Some(End::Exhausted),
            "depth": depth,
            "cells": depth.and_then(cells),
            "states": status.table.states(),
            "checkpoint_depth": checkpoint,
            "checkpoint_seconds": status.seconds,
            "disk_bytes": status.disk_bytes,
            "read_bytes": status.traffic.read,
            "written_bytes": status.traffic.written,
            "sent_bytes": status.traffic.sent,
            "process": status.part.index,
            "processes": status.part.count,
        });
        let Part { index, count } = status.part;
        let part = (count > 1).then(|| format!(", process {index} of {count}"));
        let none = || "none yet".to_owned();
        let lines = [
            ("job", status.job.title() + &part.unwrap_or_default()),
            ("engine", job::engine_name(status.engine).into()),
            ("state", format!("{state}{meaning}")),
            ("done", depth.map_or_else(none, name)),
            (
                if is_records { "shapes" } else { "states" },
                HumanCount(status.table.states()).to_string(),
            ),
            (
                "checkpoint",
                checkpoint
                    .map_or_else(none, |d| format!("{}, after {:.1} s", name(d), status.seconds)),
            ),
            ("disk", format!("{}; {}", BinaryBytes(status.disk_bytes), status.traffic)),
        ];
        self.output.facts(&object, &lines)?;
        Ok(Answer::YES)
    }
}
