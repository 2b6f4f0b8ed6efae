//! The run of a collection: a *pass* through its items, which a stop does not begin again.
//!
//! The run of an item that has no directory of the user's is deleted when the item is done, and an item
//! that was given up would take all its time again. So the pass keeps the results of both, and gives
//! them again in place of a search.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_engines::search::Method;
use strata_report::Report;
use strata_store::CollectionDir;

use super::job::{Engine, Job, Task};
use super::manifest::{Manifest, RunState, VERSION};
use super::request::Request;
use super::settings::Settings;

/// What a collection's folder says of the command that works on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The job in a few words, such as `solve levels.xsb`.
    pub title: String,
    pub items: usize,
    pub arguments: Vec<OsString>,
    /// The hash of each file that the command reads, in the order in which it does.
    pub inputs: Vec<String>,
    pub settings: Settings,
}

/// A file that the command has read.
pub struct InputFile {
    pub path: PathBuf,
    pub hash: String,
    /// Its contents, unless it can be read again.
    pub contents: Option<Vec<u8>>,
}

/// The result of one item.
#[derive(Serialize, Deserialize)]
pub struct ItemResult {
    question: Question,
    pub is_given_up: bool,
    /// For a solve, the job lacks the text of its puzzle, which all positions of a batch share.
    pub manifest: Manifest,
}

/// All that decides what the pass gives for an item.
#[derive(PartialEq, Serialize, Deserialize)]
struct Question {
    fingerprint: u32,
    max_depth: Option<u32>,
    engine: Option<Engine>,
    requires_heuristic: bool,
    give_up_after: Option<Duration>,
}

impl Question {
    fn of(request: &Request) -> Self {
        let Request { engine, requires_heuristic, give_up_after, .. } = *request;
        let (fingerprint, max_depth) = (request.job.fingerprint(), request.settings.max_depth);
        Self { fingerprint, max_depth, engine, requires_heuristic, give_up_after }
    }
}

/// The level of each result in the folder at `path`, and the place of that result, by ascending level.
/// Also returns where the results end.
pub fn result_places(path: &Path) -> Result<(Vec<(u32, u64)>, u64)> {
    let mut places = Vec::new();
    let end = CollectionDir::read_results(path, |offset, result: ItemResult| {
        places.extend(result.manifest.job.puzzle.level.map(|level| (level, offset)));
    })?;
    places.sort_unstable();
    Ok((places, end))
}

pub struct CollectionRun {
    is_temporary: bool,
    /// The results of earlier sessions.
    places: Vec<(u32, u64)>,
    state: Mutex<State>,
}

struct State {
    folder: CollectionDir,
    /// A record that replaces another only once an item has accepted the folder as its job's.
    pending: Option<(Record, Vec<InputFile>)>,
    /// The disk that the collection holds beside the run of its latest item, and the path of that run.
    held: Option<(u64, PathBuf)>,
}

impl State {
    fn write_record(&mut self) -> Result<()> {
        let Some((record, inputs)) = self.pending.take() else { return Ok(()) };
        for InputFile { path, hash, contents } in &inputs {
            self.folder.store_input(hash, path, contents.as_deref())?;
        }
        self.folder.set_record(&record, &record.inputs)
    }
}

impl CollectionRun {
    /// Begins or continues the pass in the folder at `path`. `None` if another process is working
    /// there, as on other levels of the same file.
    pub fn open(path: &Path, record: Record, inputs: Vec<InputFile>) -> Result<Option<Arc<Self>>> {
        let Some(folder) = CollectionDir::lock(path)? else { return Ok(None) };
        let (places, end) = result_places(path)?;
        folder.begin_pass(end)?;
        let is_new = CollectionDir::levels(path)?.is_empty();
        let mut state = State { folder, pending: Some((record, inputs)), held: None };
        if is_new {
            state.write_record()?;
        }
        Ok(Some(Arc::new(Self {
            is_temporary: strata_store::is_default_run(path),
            places,
            state: state.into(),
        })))
    }

    pub fn memory_held(&self) -> u64 {
        size_of_val(&self.places[..]) as u64
    }

    /// What an earlier session of this pass has found for the item of `request`.
    pub(super) fn result_of(&self, request: &Request) -> Result<Option<ItemResult>> {
        let level = request.job.puzzle.level.unwrap_or(0);
        let from = self.places.partition_point(|place| place.0 < level);
        for &(_, offset) in self.places[from..].iter().take_while(|place| place.0 == level) {
            let result: ItemResult = CollectionDir::result_at(self.state().folder.path(), offset)?;
            if result.question == Question::of(request) {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// An item begins, in the run directory at `path`. Returns the disk that the rest of the collection
    /// holds, if the item has a budget.
    pub(super) fn begin_item(&self, request: &Request, path: &Path) -> Result<u64> {
        let mut state = self.state();
        state.write_record()?;
        if request.settings.disk.is_none() {
            return Ok(0);
        }
        let all = match &state.held {
            Some((others, latest)) => others + strata_store::usage(latest),
            None => strata_store::usage(state.folder.path()),
        };
        let own = if path.starts_with(state.folder.path()) { strata_store::usage(path) } else { 0 };
        Ok(state.held.insert((all.saturating_sub(own), path.to_owned())).0)
    }

    /// Keeps the result of an item, unless its own run does.
    pub(super) fn end_item(
        &self,
        request: &Request,
        report: &Report,
        (engine, method): (Option<Engine>, Option<Method>),
        is_given_up: bool,
    ) -> Result<()> {
        if !request.is_temporary() && !is_given_up {
            return Ok(());
        }
        let (mut job, mut table): (Job, _) = (request.job.clone(), report.table.clone());
        if job.task == Task::Solve {
            (job.puzzle.text, table.deepest) = (None, Vec::new());
        }
        let manifest = Manifest {
            encoding: job.puzzle.encoding,
            job,
            engine,
            is_upgraded: true,
            was_misread: false,
            method,
            behaviour: None,
            settings: request.settings,
            temporary: true,
            certificate: None,
            table: None,
            commands: report.provenance.commands.clone(),
            version: VERSION.into(),
            part: request.part(),
            state: RunState { table, usage: report.provenance.usage, ..RunState::default() },
            checkpoint_id: Default::default(),
            earlier: None,
        };
        let mut state = self.state();
        let bytes = state.folder.add_result(&ItemResult {
            question: Question::of(request),
            is_given_up,
            manifest,
        })?;
        state.held.iter_mut().for_each(|(others, _)| *others += bytes);
        Ok(())
    }

    /// Makes the pass durable, for a command that stops.
    pub fn save(&self) -> Result<()> {
        self.state().folder.sync()
    }

    /// Ends the pass. A default folder is deleted, unless it `has_work_left`.
    pub fn end(&self, has_work_left: bool) -> Result<()> {
        let mut state = self.state();
        match (self.is_temporary, has_work_left) {
            (true, false) => state.folder.delete(),
            (true, true) => state.folder.sync(),
            (false, _) => state.folder.end_pass().and_then(|()| state.folder.sync()),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under the lock")
    }
}
