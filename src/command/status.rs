//! `strata status`

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{BinaryBytes, HumanCount, HumanDuration};
use serde_json::json;
use strata_core::text::escape_controls;

use super::exit::{Exit, Result};
use super::output::FactsOutput;
use super::paths;
use crate::api::internal::CollectionFolder;
use crate::{Activity, Format, Method, RunDir, RunStatus, Stage, Task};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata status five
  strata status five --format json")]
pub struct Status {
    /// The folder of the run, or of a collection
    run: PathBuf,

    #[command(flatten)]
    output: FactsOutput,
}

impl Status {
    pub fn run(self) -> Result<Exit> {
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            Some(&self.run),
        )?;
        if let Some(folder) = CollectionFolder::open(&self.run) {
            return self
                .output
                .destination
                .collect(|| self.print_collection(&folder))
                .map(|()| Exit::YES);
        }
        let status = RunDir::open(&self.run)?.status()?;
        self.output.facts(&object_of(&status), &lines_of(&status))?;
        Ok(Exit::YES)
    }

    /// JSON has a line for each item that has been begun. Text has the totals, and those items that are
    /// not finished.
    fn print_collection(&self, folder: &CollectionFolder) -> Result<()> {
        let (job, is_json) = (folder.job()?, self.output.format == Format::Json);
        let (mut begun, mut finished, mut is_running) = (0, 0, folder.is_in_use()?);
        for item in folder.items()? {
            let (level, status) = item.and_then(|(level, item)| Ok((level, item.status()?)))?;
            let is_finished = state_of(&status).0 == "finished";
            (begun, finished) = (begun + 1, finished + usize::from(is_finished));
            is_running |= status.stage == Stage::Running;
            if is_json || !is_finished {
                let mut object = object_of(&status);
                (object["level"], object["items"]) =
                    (level.into(), job.as_ref().map(|job| job.1).into());
                self.output.facts(&object, &lines_of(&status))?;
            }
        }
        let (title, items) = job.unwrap_or(("a collection".into(), begun));
        let state = match is_running {
            true => "running",
            false if finished < items && !folder.has_ended() || finished < begun => "stopped",
            false => "finished",
        };
        if is_json && begun > 0 {
            return Ok(());
        }
        let object = json!({ "state": state, "items": items });
        let hint = if state == "stopped" { "; `strata resume` goes on" } else { "" };
        let lines = [
            ("job", escape_controls(&title)),
            ("state", format!("{state}{hint}")),
            ("items", format!("{finished} of {items} have a stored result")),
            ("disk", BinaryBytes(folder.disk_bytes()).to_string()),
        ];
        self.output.facts(&object, &lines)
    }
}

/// IDA* and A* keep no layers.
fn has_layers(status: &RunStatus) -> bool {
    !matches!(status.method, Some(Method::IdaStar | Method::AStar))
}

fn object_of(status: &RunStatus) -> serde_json::Value {
    let depth = status.layers.len().checked_sub(1);
    let activity = status.activity.as_ref();
    json!({
        "puzzle": status.puzzle,
        "bound": if let Task::Prove(bound) = status.task { Some(bound) } else { None },
        "engine": status.engine,
        "method": status.method.map(|method| method.to_string()),
        "lower_bound": status.lower_bound,
        "state": state_of(status).0,
        "complete": status.stage == Stage::Exhausted,
        "depth": depth,
        "cells": depth.zip(status.first_cells).map(|(depth, first)| first as usize + depth),
        "states": has_layers(status).then(|| status.layers.iter().sum::<u64>()),
        "seconds": status.seconds,
        "checkpoint_depth": status.checkpoint_layers.checked_sub(1),
        "checkpoint_seconds": status.checkpoint_seconds,
        "disk_bytes": status.disk_bytes,
        "read_bytes": status.read_bytes,
        "written_bytes": status.written_bytes,
        "sent_bytes": status.sent_bytes,
        "process": status.process,
        "processes": status.processes,
        "states_per_second": activity.map(|now| now.states_per_second),
        "memory_bytes": activity.map(|now| now.memory_bytes),
        "seconds_left": activity.and_then(|now| now.seconds_left),
    })
}

fn lines_of(status: &RunStatus) -> Vec<(&'static str, String)> {
    let last_layer = |layers: usize, suffix: &str| match (layers.checked_sub(1), status.first_cells)
    {
        (None, _) => "none yet".into(),
        (Some(depth), None) => format!("depth {depth}{suffix}"),
        (Some(depth), Some(first)) => format!("{} cells{suffix}", first as usize + depth),
    };
    let mut job = status.title.clone();
    if status.processes > 1 {
        job += &format!(", process {} of {}", status.process, status.processes);
    }
    let [disk, read, written] =
        [status.disk_bytes, status.read_bytes, status.written_bytes].map(BinaryBytes);
    let disk = match status.sent_bytes {
        0 => format!("{disk}; read {read} and wrote {written}"),
        sent => format!(
            "{disk}; read {read}, wrote {written} and sent {} in this process",
            BinaryBytes(sent)
        ),
    };
    let (state, meaning) = state_of(status);
    let members = if status.task == Task::HardestLevels { "shapes" } else { "states" };
    let mut lines = vec![
        ("job", job),
        ("engine", status.engine.into()),
        ("state", format!("{state}{meaning}")),
    ];
    if let Some(bound) = status.lower_bound {
        lines.push(("lower bound", format!("no solution is shorter than {bound} {}", status.unit)));
    }
    lines.extend(
        has_layers(status)
            .then(|| {
                [
                    ("done", last_layer(status.layers.len(), "")),
                    (members, HumanCount(status.layers.iter().sum()).to_string()),
                    (
                        "checkpoint",
                        last_layer(
                            status.checkpoint_layers,
                            &format!(", after {:.1} s", status.checkpoint_seconds),
                        ),
                    ),
                ]
            })
            .into_iter()
            .flatten(),
    );
    lines.push(("disk", disk));
    lines.extend(status.activity.iter().flat_map(|now| activity_lines(now, members)));
    lines
}

/// The run's state in one word, and an explanation to print after it.
pub fn state_of(status: &RunStatus) -> (&'static str, &'static str) {
    match (status.stage, status.task) {
        (Stage::Running, _) => ("running", ""),
        (Stage::Solved, Task::Solve) => ("finished", ": a solution is found"),
        (Stage::Solved, _) => ("finished", ": the bound is refuted"),
        (Stage::Exhausted, _) => ("finished", ": the search is complete"),
        (Stage::AtLimit, Task::HardestLevels) => {
            ("finished", " at its --cells; a higher number goes on")
        }
        (Stage::AtLimit, _) => ("finished", " at its --max-depth; a higher one goes on"),
        _ => ("stopped", "; `strata resume` goes on"),
    }
}

fn activity_lines(now: &Activity, members: &str) -> [(&'static str, String); 4] {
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
