//! `strata status`

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{BinaryBytes, HumanCount, HumanDuration};
use serde_json::json;

use super::output::FactsOutput;
use super::{Answer, paths};
use crate::cluster::Part;
use crate::engine::End;
use crate::error::Result;
use crate::job::{self, Activity, Question};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata status five
  strata status five --format json")]
pub struct Status {
    /// The run's folder
    run: PathBuf,

    #[command(flatten)]
    output: FactsOutput,
}

impl Status {
    pub fn run(self) -> Result<Answer> {
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            Some(&self.run),
        )?;
        let status = job::Status::of(&self.run)?;
        let (state, meaning) = state_of(&status);
        let [depth, checkpoint] =
            [status.table.layers.len(), status.committed_layers].map(|n| n.checked_sub(1));
        let cells = |layer: usize| status.table.records.get(layer).map(|record| record.cells);
        let name =
            |layer| cells(layer).map_or(format!("depth {layer}"), |cells| format!("{cells} cells"));
        let (Part { index, count }, traffic, activity) =
            (status.part, status.making.usage.traffic, status.activity.as_ref());
        let object = json!({
            "puzzle": status.job.puzzle.name,
            "bound": status.job.bound(),
            "engine": job::engine_name(status.engine, status.job.question),
            "method": status.method.map(job::Method::name),
            "lower_bound": status.lower_bound(),
            "state": state,
            "complete": status.table.end == Some(End::Exhausted),
            "depth": depth,
            "cells": depth.and_then(cells),
            "states": status.table.states(),
            "seconds": status.making.usage.seconds,
            "checkpoint_depth": checkpoint,
            "checkpoint_seconds": status.committed_seconds,
            "disk_bytes": status.disk_bytes,
            "read_bytes": traffic.read,
            "written_bytes": traffic.written,
            "sent_bytes": traffic.sent,
            "process": index,
            "processes": count,
            "states_per_second": activity.map(|now| now.states_per_second),
            "memory_bytes": activity.map(|now| now.memory_bytes),
            "seconds_left": activity.and_then(|now| now.seconds_left),
        });
        let (none, members) = (
            || "none yet".to_owned(),
            if status.job.question == Question::Records { "shapes" } else { "states" },
        );
        let part = (count > 1).then(|| format!(", process {index} of {count}"));
        let mut lines = vec![
            ("job", status.job.title() + &part.unwrap_or_default()),
            ("engine", job::engine_name(status.engine, status.job.question).into()),
            ("state", format!("{state}{meaning}")),
            ("done", depth.map_or_else(none, name)),
            (members, HumanCount(status.table.states()).to_string()),
            (
                "checkpoint",
                checkpoint.map_or_else(none, |d| {
                    format!("{}, after {:.1} s", name(d), status.committed_seconds)
                }),
            ),
            ("disk", format!("{}; {traffic}", BinaryBytes(status.disk_bytes))),
        ];
        if let Some(bound) = status.lower_bound() {
            let unit = status.job.puzzle.unit();
            lines.insert(3, ("lower bound", format!("no solution is shorter than {bound} {unit}")));
        }
        lines.extend(activity.into_iter().flat_map(|now| lines_of(now, members)));
        self.output.facts(&object, &lines)?;
        Ok(Answer::YES)
    }
}

/// One word, and what follows it for a reader.
pub fn state_of(status: &job::Status) -> (&'static str, &'static str) {
    match (&status.table.end, status.job.question) {
        _ if status.running && !status.finished => ("running", ""),
        _ if !status.finished => ("stopped", "; `strata resume` goes on"),
        (Some(End::Solved(_)), Question::Solve) => ("finished", ": a solution is found"),
        (Some(End::Solved(_)), _) => ("finished", ": the bound is refuted"),
        (Some(End::Exhausted), _) => ("finished", ": the search is complete"),
        (None, Question::Records) => ("finished", " at its --cells; a higher number goes on"),
        (None, _) => ("finished", " at its --max-depth; a higher one goes on"),
    }
}

fn lines_of(now: &Activity, members: &str) -> [(&'static str, String); 4] {
    let time = |seconds: Option<f64>| Duration::try_from_secs_f64(seconds?).ok().map(HumanDuration);
    let phase_left = time(now.phase_seconds_left).map(|left| format!(", {left} left"));
    [
        ("memory", BinaryBytes(now.memory_bytes).to_string()),
        ("rate", format!("{} {members}/s", HumanCount(now.states_per_second))),
        (
            "now",
            format!("{:.0}% of {}{}", 100.0 * now.share, now.phase, phase_left.unwrap_or_default()),
        ),
        (
            "time left",
            time(now.seconds_left).map_or("unknown".into(), |left| format!("about {left}")),
        ),
    ]
}
