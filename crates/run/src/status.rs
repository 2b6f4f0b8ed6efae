//! Looks at a run from outside, whether or not it is running.

use std::path::{Path, PathBuf};

use strata_core::error::{Result, refuse};
use strata_core::layer_table::{End, LayerTable};
use strata_engines::search::Method;
use strata_kit::Catalogue;
use strata_report::{Provenance, Report};
use strata_store::RunView;

use super::collection::ItemResult;
use super::job::Task;
use super::manifest::{Manifest, ProgressReport};
use crate::observer::Activity;

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// A process is working on it.
    Running,
    /// It can be resumed.
    Stopped,
    /// It has reached its depth or size limit, and goes on if that is raised.
    AtLimit,
    /// It has visited every reachable state.
    Exhausted,
    /// It has found a solution.
    Solved,
}

/// How far a run is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunStatus {
    /// The job in a few words, such as `count tiles:3x4`.
    pub title: String,
    /// The name of its puzzle.
    pub puzzle: String,
    /// What it is to find out.
    pub task: Task,
    /// `dense`, `sorted`, `depth-first`, `best-first`, or `survey` for a search for hardest levels.
    pub engine: &'static str,
    /// How a solve searches.
    pub method: Option<Method>,
    /// Where it stands.
    pub stage: Stage,
    /// The sizes of the layers so far, also those since the last checkpoint.
    pub layers: Vec<u64>,
    /// In a search for hardest levels, the number of cells of the first layer's levels.
    pub first_cells: Option<u32>,
    /// For a solve or a proof, the length below which it has ruled out every solution.
    pub lower_bound: Option<u32>,
    /// What lengths are counted in: `moves` or `pushes`.
    pub unit: &'static str,
    /// The time that it has run, over all sessions.
    pub seconds: f64,
    /// The number of layers in its last checkpoint.
    pub checkpoint_layers: usize,
    /// The time that it had run by then.
    pub checkpoint_seconds: f64,
    /// The size of its data files.
    pub disk_bytes: u64,
    /// The bytes that it has read, apart from those in the page cache.
    pub read_bytes: u64,
    /// The bytes that it has written.
    pub written_bytes: u64,
    /// The bytes that this process has sent to the others.
    pub sent_bytes: u64,
    /// Which process this directory belongs to, from 0.
    pub process: usize,
    /// How many processes share the run.
    pub processes: usize,
    /// Where its certificate is to go.
    pub certificate: Option<PathBuf>,
    /// What it is doing, while it runs.
    pub activity: Option<Activity>,
}

/// How far a run is, with what it has reported since its last checkpoint.
fn latest(view: &RunView, manifest: &Manifest) -> ProgressReport {
    let mut latest = at_checkpoint(manifest);
    let Some(live) = view.progress().filter(|live: &ProgressReport| live.job == latest.job) else {
        return latest;
    };
    let extent = |table: &LayerTable| (table.proved, table.layers.len());
    if extent(&live.table) > extent(&latest.table) && latest.table.end.is_none() {
        latest.table = live.table;
        latest.table.keep_classes(manifest.job.puzzle.classes.is_some());
    }
    if live.usage.seconds > latest.usage.seconds {
        latest.usage = live.usage;
    }
    ProgressReport { method: live.method.or(latest.method), activity: live.activity, ..latest }
}

fn at_checkpoint(Manifest { job, method, state, .. }: &Manifest) -> ProgressReport {
    let (job, table) = (job.fingerprint(), state.table.clone());
    ProgressReport { job, table, method: *method, usage: state.usage, activity: None }
}

pub fn status(path: &Path, catalogue: Catalogue) -> Result<RunStatus> {
    let view = RunView::new(path);
    let manifest = Manifest::read(&view, catalogue)?;
    let status = status_of(&manifest, latest(&view, &manifest), view.is_running()?);
    Ok(RunStatus { disk_bytes: view.disk_bytes()?, ..status })
}

/// The status of an item whose result its collection has kept.
pub fn status_of_result(ItemResult { manifest, .. }: &ItemResult) -> RunStatus {
    status_of(manifest, at_checkpoint(manifest), false)
}

fn status_of(manifest: &Manifest, latest: ProgressReport, is_running: bool) -> RunStatus {
    let (job, state) = (&manifest.job, &manifest.state);
    let ProgressReport { table, method, usage, activity, .. } = latest;
    let stage = match (state.is_done(manifest.settings.max_depth), &table.end) {
        (false, _) if is_running => Stage::Running,
        (false, _) => Stage::Stopped,
        (true, None) => Stage::AtLimit,
        (true, Some(End::Exhausted)) => Stage::Exhausted,
        (true, Some(End::Solved(_))) => Stage::Solved,
    };
    let lower_bound = match (job.task, &table.end) {
        (Task::Count | Task::HardestLevels, _) | (Task::Solve, Some(End::Exhausted)) => None,
        (Task::Prove(bound), Some(End::Exhausted)) => Some(bound),
        _ => Some(table.lower_bound()),
    };
    RunStatus {
        title: job.title(),
        puzzle: job.puzzle.name.clone(),
        task: job.task,
        engine: job.engine_name(manifest.engine, method),
        method,
        stage,
        first_cells: table.hardest_levels.first().map(|hardest| hardest.cells),
        layers: table.layers,
        lower_bound,
        unit: job.puzzle.unit(),
        seconds: usage.seconds,
        checkpoint_layers: state.table.layers.len(),
        checkpoint_seconds: state.usage.seconds,
        disk_bytes: 0,
        read_bytes: usage.traffic.read,
        written_bytes: usage.traffic.written,
        sent_bytes: usage.traffic.sent,
        process: manifest.part.index,
        processes: manifest.part.count,
        certificate: manifest.certificate.clone(),
        activity: if stage == Stage::Running { activity } else { None },
    }
}

/// The run's table so far, and a warning if there is one about it.
pub fn report_of(path: &Path, catalogue: Catalogue) -> Result<(Report, Option<String>)> {
    let view = RunView::new(path);
    let manifest = Manifest::read(&view, catalogue)?;
    let warning = manifest.refuse_if_misread(&view).err().map(|error| error.to_string());
    Ok((report_from(&manifest, latest(&view, &manifest), catalogue)?, warning))
}

/// The table of an item whose result its collection has kept.
pub fn report_of_result(
    ItemResult { mut manifest, .. }: ItemResult,
    catalogue: Catalogue,
) -> Result<Report> {
    manifest.job.puzzle.encoding = manifest.encoding;
    report_from(&manifest, at_checkpoint(&manifest), catalogue)
}

fn report_from(
    manifest: &Manifest,
    latest: ProgressReport,
    catalogue: Catalogue,
) -> Result<Report> {
    let job = &manifest.job;
    if job.task == Task::Solve {
        refuse!("this run solves a puzzle and has no table; `resume()` gives its solution");
    }
    let can_open = !job.puzzle.from_library && !manifest.was_misread;
    let puzzle = can_open.then(|| (catalogue.open)(job.puzzle.clone())).transpose()?;
    let ProgressReport { table, usage, .. } = latest;
    let provenance = Provenance {
        commands: manifest.commands.clone(),
        version: manifest.version.clone(),
        usage,
    };
    Ok(job.report(puzzle.map(Into::into), manifest.engine, table, provenance))
}
