//! `strata runs`

use std::path::{Path, PathBuf};

use indicatif::BinaryBytes;
use serde::Serialize;
use serde_json::json;

use super::Answer;
use super::output::{FactsOutput, complain};
use crate::error::{Result, refuse};
use crate::job::Status;
use crate::puzzles::tame;
use crate::store::{self, RunDir, RunView};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata runs list
  strata runs remove --all")]
pub struct Runs {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each run, its state and its size
    #[command(after_help = "Examples:\n  strata runs list --format json")]
    List {
        #[command(flatten)]
        output: FactsOutput,
    },
    /// Delete runs, and the work that they hold
    #[command(after_help = "Examples:\n  strata runs remove --all")]
    Remove {
        /// The runs, by the names or the paths that `strata runs list` shows
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        names: Vec<PathBuf>,

        /// Every run that is not running
        #[arg(long)]
        all: bool,

        #[command(flatten)]
        output: FactsOutput,
    },
}

#[derive(Serialize)]
struct Entry {
    name: String,
    path: String,
    /// Unknown if the manifest cannot be read.
    job: Option<String>,
    state: &'static str,
    depth: Option<usize>,
    bytes: u64,
}

impl Entry {
    fn of(path: &Path) -> Result<Self> {
        let status = Status::of(path).ok();
        Ok(Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            path: path.display().to_string(),
            job: status.as_ref().map(|status| status.job.title()),
            state: status.as_ref().map_or("unreadable", |status| super::status::state_of(status).0),
            depth: status.and_then(|status| status.table.layers.len().checked_sub(1)),
            bytes: RunView::new(path).disk_bytes()?,
        })
    }

    fn line(&self) -> (&str, String) {
        let job = self.job.as_ref().map(|job| format!("{}: ", tame(job))).unwrap_or_default();
        let depth = self.depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
        (&self.name, format!("{job}{}{depth}, {}", self.state, BinaryBytes(self.bytes)))
    }
}

impl Runs {
    pub fn run(self) -> Result<Answer> {
        let runs = store::default_runs()?;
        let (entries, output, heading) = match self.action {
            Action::List { output } => {
                (runs.iter().map(|path| Entry::of(path)).collect::<Result<_>>()?, output, "in all")
            }
            Action::Remove { names, all, output } => {
                output.destination.check()?;
                (remove(if all { runs } else { named(&names, &runs)? })?, output, "removed")
            }
        };
        let folder = store::default_path("")?.components().as_path().display().to_string();
        let bytes = entries.iter().map(|entry| entry.bytes).sum();
        let mut lines = vec![("folder", folder.clone())];
        lines.extend(entries.iter().map(Entry::line));
        lines.push((heading, BinaryBytes(bytes).to_string()));
        output.facts(&json!({ "folder": folder, "runs": entries, "bytes": bytes }), &lines)?;
        Ok(Answer::YES)
    }
}

/// Those of `runs` that `names` stand for. None of them may be running.
fn named(names: &[PathBuf], runs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_named = |run: &Path, name: &Path| {
        run.file_name() == Some(name.as_os_str()) || store::same_file(run, name)
    };
    for name in names {
        let Some(run) = runs.iter().find(|run| is_named(run, name)) else {
            refuse!(
                "there is no run {name:?} in the default folder; `strata runs list` shows their names"
            );
        };
        if RunView::new(run).is_running()? {
            refuse!("{} is in use by another process", run.display());
        }
    }
    Ok(runs.iter().filter(|run| names.iter().any(|name| is_named(run, name))).cloned().collect())
}

fn remove(runs: Vec<PathBuf>) -> Result<Vec<Entry>> {
    let mut removed = Vec::new();
    for path in runs {
        let entry = Entry::of(&path)?;
        if RunDir::remove(&path)? {
            removed.push(entry);
        } else {
            complain(&format!("{} is running, and is kept", path.display()));
        }
    }
    Ok(removed)
}
