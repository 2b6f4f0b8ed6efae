//! What a run stores beside its data files. `docs/internals/storage.md` has the format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strata_cluster::Part;
use strata_core::error::{Error, Result, refuse};
use strata_core::layer_table::LayerTable;
use strata_core::machine::MAX_THREADS;
use strata_core::machine::usage::Usage;
use strata_engines::bfs;
use strata_engines::search::{Checkpoint, Method};
use strata_kit::{Catalogue, Encoding, Instance};
use strata_store::{CollectionDir, RunView};

use super::job::{Engine, Job, Task};
use super::settings::Settings;
use crate::observer::Activity;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type RunState = bfs::RunState<Checkpoint>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest<State = RunState> {
    pub job: Job,
    pub engine: Option<Engine>,
    /// The run's encoding. [`checked`](Self::checked) copies it into `job.puzzle`.
    #[serde(default = "first_encoding")]
    pub encoding: Encoding,
    /// False if a release before format 3 wrote the job, which [`checked`](Self::checked) then
    /// upgrades.
    #[serde(default)]
    pub is_upgraded: bool,
    /// True if the release that made this run read its file as a different puzzle.
    #[serde(skip)]
    pub was_misread: bool,
    /// How a solve searches.
    #[serde(default)]
    pub method: Option<Method>,
    /// For a puzzle defined through the library: a number of layers, and the puzzle's behaviour
    /// checksum over those layers.
    #[serde(default)]
    pub behaviour: Option<(usize, u32)>,
    pub settings: Settings,
    /// Whether the run was started without a directory of the user's.
    pub temporary: bool,
    /// The most recently requested path of the certificate.
    pub certificate: Option<PathBuf>,
    /// The distance table that a solve searches towards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<PathBuf>,
    /// The command lines that have worked on it, and the version of the last.
    pub commands: Vec<String>,
    pub version: String,
    pub part: Part,
    pub state: State,
    /// In a cluster: the id of `state`. `earlier` keeps the previous checkpoint until all processes
    /// have committed this one.
    #[serde(rename = "stamp")]
    pub checkpoint_id: CheckpointId,
    pub earlier: Option<(CheckpointId, State)>,
}

fn first_encoding() -> Encoding {
    Encoding::Rotations
}

impl Manifest {
    /// The manifest of a run, which must have one.
    pub fn read(view: &RunView, catalogue: Catalogue) -> Result<Self> {
        match view.manifest::<Self>()? {
            Some(manifest) => manifest.checked(view, catalogue),
            None => Err(no_run(view)),
        }
    }

    /// The manifest in today's terms. Refuses one whose checksum is right, but whose contents no
    /// run can have written.
    pub fn checked(mut self, view: &RunView, catalogue: Catalogue) -> Result<Self> {
        self.job.puzzle.encoding = self.encoding;
        self.was_misread = self.version == "0.1.0" && (catalogue.was_misread)(&self.job.puzzle);
        if !self.is_upgraded {
            self.upgrade(catalogue);
        }
        let is_sound = |RunState { table, checkpoint, .. }: &RunState| {
            let is_in_step = checkpoint.as_ref().is_none_or(|saved| saved.matches(table));
            is_in_step && (!table.layers.is_empty() || table.end.is_none() || !self.job.is_count())
        };
        let has_threads = self.settings.threads.is_none_or(|n| (1..=MAX_THREADS).contains(&n));
        if has_threads
            && is_sound(&self.state)
            && self.earlier.iter().all(|(_, state)| is_sound(state))
        {
            return Ok(self);
        }
        Err(view.bad_manifest("it contradicts itself"))
    }

    /// Restates a run of format 1 or 2, so that it keeps the meaning that it had.
    fn upgrade(&mut self, catalogue: Catalogue) {
        if !self.was_misread {
            (catalogue.upgrade)(&mut self.job.puzzle);
        }
        (self.encoding, self.is_upgraded) = (self.job.puzzle.encoding, true);
        // Those formats have classes that nobody asked for, and none if each is a single state.
        let earlier = self.earlier.iter_mut().map(|(_, state)| state);
        for RunState { table, .. } in earlier.chain([&mut self.state]) {
            table.keep_classes(self.job.puzzle.classes.is_some());
        }
    }

    /// True if the layers are those that `job`, which equals this run's, asks for.
    pub fn counts_as(&self, job: &Job) -> bool {
        self.encoding != Encoding::Transposes
            || job.puzzle.encoding == Encoding::Transposes
            || job.task == Task::Solve
    }

    /// True if the puzzle's code has changed since this run used it.
    pub fn behaves_differently(&self, puzzle: &dyn Instance) -> bool {
        self.behaviour
            .is_some_and(|(layers, stored)| puzzle.behaviour_checksum(layers) != Some(stored))
    }

    /// Refuses to resume a misread run, since its layers belong to a different puzzle.
    pub fn refuse_if_misread(&self, view: &RunView) -> Result<()> {
        if self.was_misread {
            refuse!(
                "{} was made by Strata 0.1.0, which read {} as another puzzle; start it again with another `directory()`",
                view.path().display(),
                self.job.puzzle.name
            );
        }
        Ok(())
    }
}

pub fn no_run(view: &RunView) -> Error {
    let path = view.path().display();
    Error::Input(match CollectionDir::is_at(view.path()) {
        true => format!(
            "{path} is the folder of a collection; give the run of one item, which is a level-N in it"
        ),
        false => format!("{path} is not a Strata run: it has no manifest"),
    })
}

/// Identifies a checkpoint, even among several runs of one job. A run without a checkpoint has the
/// default id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckpointId(pub u64);

/// What a running search has found since its last checkpoint.
#[derive(Serialize, Deserialize)]
pub struct ProgressReport {
    /// The job's fingerprint.
    pub job: u32,
    pub table: LayerTable,
    /// The method that has taken the place of the manifest's, if one has.
    #[serde(default)]
    pub method: Option<Method>,
    pub usage: Usage,
    pub activity: Option<Activity>,
}
