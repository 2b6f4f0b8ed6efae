//! `strata runs`

use std::path::{Path, PathBuf};

use indicatif::BinaryBytes;
use serde::Serialize;
use serde_json::json;
use strata_core::text::escape_controls;

use super::exit::{Exit, Result, refuse};
use super::output::FactsOutput;
use super::terminal::say;
use super::{paths, status};
use crate::RunDir;
use crate::api::internal::CollectionFolder;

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

/// What the default folder holds.
enum Stored {
    Run(Box<RunDir>),
    Collection(CollectionFolder),
}

impl Stored {
    fn all() -> Result<Vec<Self>> {
        let runs = RunDir::defaults()?.into_iter().map(|run| Self::Run(run.into()));
        Ok(runs.chain(CollectionFolder::defaults()?.into_iter().map(Self::Collection)).collect())
    }

    fn path(&self) -> &Path {
        match self {
            Self::Run(run) => run.path(),
            Self::Collection(folder) => folder.path(),
        }
    }

    fn is_in_use(&self) -> Result<bool, crate::Error> {
        match self {
            Self::Run(run) => run.is_in_use(),
            Self::Collection(folder) => folder.is_in_use(),
        }
    }

    fn remove(self) -> Result<(), crate::Error> {
        match self {
            Self::Run(run) => run.remove(),
            Self::Collection(folder) => folder.remove(),
        }
    }
}

impl Entry {
    fn of(stored: &Stored) -> Result<Self> {
        let path = stored.path();
        let (name, path) = (
            path.file_name().unwrap_or_default().to_string_lossy().into(),
            path.display().to_string(),
        );
        let run = match stored {
            Stored::Run(run) => run,
            Stored::Collection(folder) => {
                let job = folder.job().ok().flatten().map(|(title, _)| title);
                let state = match job {
                    None => "unreadable",
                    Some(_) if folder.is_in_use()? => "running",
                    Some(_) => "stopped",
                };
                return Ok(Self {
                    name,
                    path,
                    job,
                    state,
                    depth: None,
                    bytes: folder.disk_bytes(),
                });
            }
        };
        let status = run.status().ok();
        Ok(Self {
            name,
            path,
            job: status.as_ref().map(|status| status.title.clone()),
            state: status.as_ref().map_or("unreadable", |status| status::state_of(status).0),
            depth: status.and_then(|status| status.layers.len().checked_sub(1)),
            bytes: run.disk_bytes()?,
        })
    }

    fn line(&self) -> (&str, String) {
        let job =
            self.job.as_ref().map(|job| format!("{}: ", escape_controls(job))).unwrap_or_default();
        let depth = self.depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
        (&self.name, format!("{job}{}{depth}, {}", self.state, BinaryBytes(self.bytes)))
    }
}

impl Runs {
    pub fn run(self) -> Result<Exit> {
        let runs = Stored::all()?;
        let (entries, output, heading) = match self.action {
            Action::List { output } => {
                (runs.iter().map(Entry::of).collect::<Result<_>>()?, output, "in all")
            }
            Action::Remove { names, all, output } => {
                output.destination.check()?;
                (remove(if all { runs } else { named(&names, runs)? })?, output, "removed")
            }
        };
        let folder = RunDir::default_folder()?.display().to_string();
        let bytes = entries.iter().map(|entry| entry.bytes).sum();
        let mut lines = vec![("folder", folder.clone())];
        lines.extend(entries.iter().map(Entry::line));
        lines.push((heading, BinaryBytes(bytes).to_string()));
        output.facts(&json!({ "folder": folder, "runs": entries, "bytes": bytes }), &lines)?;
        Ok(Exit::YES)
    }
}

/// The runs among `runs` that `names` stand for. None of them may be running.
fn named(names: &[PathBuf], runs: Vec<Stored>) -> Result<Vec<Stored>> {
    let is_named = |run: &Stored, name: &Path| {
        run.path().file_name() == Some(name.as_os_str()) || paths::same_file(run.path(), name)
    };
    for name in names {
        let Some(run) = runs.iter().find(|run| is_named(run, name)) else {
            refuse!(
                "there is no run {name:?} in the default folder; `strata runs list` shows their names"
            );
        };
        if run.is_in_use()? {
            refuse!("{} is in use by another process", run.path().display());
        }
    }
    Ok(runs.into_iter().filter(|run| names.iter().any(|name| is_named(run, name))).collect())
}

fn remove(runs: Vec<Stored>) -> Result<Vec<Entry>> {
    let mut removed = Vec::new();
    for run in runs {
        if run.is_in_use()? {
            say(&format!("{} is running, and is kept", run.path().display()));
        } else {
            removed.push(Entry::of(&run)?);
            run.remove()?;
        }
    }
    Ok(removed)
}
