//! A fault-injecting disk for tests, which loses what was not synced. It wraps a real temporary
//! folder, and keeps a model of what would survive a power cut.
//!
//! It promises no more than POSIX does. Of the changes to a folder since its last sync, any may be
//! lost. Of a file that has changed since its last sync, each sector may be old, new or garbage,
//! and the length may be anything between. Writes through a mapping show in the real file, so they
//! are treated like all others.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::{fs, io};

use fastrand::Rng;
use strata_core::error::Error;

use super::disk::Effect;

const SECTOR: usize = 64;

static DISKS: Mutex<Vec<(PathBuf, Weak<Mutex<Model>>)>> = Mutex::new(Vec::new());

thread_local!(static ACTIVE: Cell<bool> = const { Cell::new(false) });

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    /// One call finds the disk full.
    Full,
    /// No call works any more, as if the process were gone.
    Death,
}

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Folder,
    File(usize),
}

/// Entries that appear or vanish together.
type Change = Vec<(PathBuf, Option<Node>)>;

#[derive(Default)]
struct Model {
    /// The number of calls until the fault, and its kind. `has_failed` says whether it has
    /// occurred.
    fault: Option<(usize, Fault)>,
    has_failed: bool,
    now: BTreeMap<PathBuf, Node>,
    durable: BTreeMap<PathBuf, Node>,
    pending: Vec<Change>,
    /// For each file, its contents at its last sync, and when it was last seen.
    contents: Vec<[Vec<u8>; 2]>,
}

/// Whether this thread is within a call to a fake disk, where a real sync would only take time.
pub fn is_active() -> bool {
    ACTIVE.get()
}

fn model_of(path: &Path) -> Option<Arc<Mutex<Model>>> {
    DISKS.lock().unwrap().iter().find(|(root, _)| path.starts_with(root))?.1.upgrade()
}

/// Whether a fault is planned on the disk of `path`.
pub fn has_fault(path: &Path) -> bool {
    model_of(path).is_some_and(|model| model.lock().unwrap().fault.is_some())
}

pub fn intercept<T>(
    path: &Path,
    effect: Effect,
    call: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let Some(model) = model_of(path) else { return call() };
    let mut model = model.lock().unwrap();
    match model.fault {
        Some((0, fault)) if fault == Fault::Death || !model.has_failed => {
            model.has_failed = true;
            let full = fault == Fault::Full;
            return Err(if full { io::ErrorKind::StorageFull } else { io::ErrorKind::Other }.into());
        }
        Some((calls, fault)) => model.fault = Some((calls.saturating_sub(1), fault)),
        None => {}
    }
    if !matches!(effect, Effect::Passing) {
        model.look_at(path);
    }
    ACTIVE.set(true);
    let result = call();
    ACTIVE.set(false);
    result.inspect(|_| model.record(path, effect))
}

fn apply(change: Change, entries: &mut BTreeMap<PathBuf, Node>) {
    for (path, node) in change {
        match node {
            Some(node) => drop(entries.insert(path, node)),
            None => entries.retain(|other, _| !other.starts_with(&path)),
        }
    }
}

impl Model {
    fn look_at(&mut self, path: &Path) {
        if let Some(&Node::File(file)) = self.now.get(path) {
            self.contents[file][1] = fs::read(path).unwrap();
        }
    }

    fn record(&mut self, path: &Path, effect: Effect) {
        let change = match (effect, self.now.get(path).copied()) {
            (Effect::Rename(from), _) => {
                vec![(from.into(), None), (path.into(), Some(self.now[from]))]
            }
            (Effect::Entry, Some(_)) if !path.exists() => vec![(path.into(), None)],
            (Effect::Entry, None) if path.is_dir() => vec![(path.into(), Some(Node::Folder))],
            (Effect::Entry, None) if path.exists() => {
                self.contents.push(Default::default());
                vec![(path.into(), Some(Node::File(self.contents.len() - 1)))]
            }
            (Effect::Sync, Some(Node::File(file))) => {
                return self.contents[file][0] = self.contents[file][1].clone();
            }
            (Effect::Sync, _) => {
                let is_here = |change: &mut Change| change[0].0.parent() == Some(path);
                let synced: Vec<_> = self.pending.extract_if(.., is_here).collect();
                return synced.into_iter().for_each(|change| apply(change, &mut self.durable));
            }
            _ => return,
        };
        apply(change.clone(), &mut self.now);
        self.pending.push(change);
    }
}

/// What is left of a file that held `old` at its last sync, and `new` when the power went.
fn tear([old, new]: &[Vec<u8>; 2], random: &mut Rng) -> Vec<u8> {
    match random.u8(..4) {
        _ if old == new => return old.clone(),
        0 => return old.clone(),
        1 => return new.clone(),
        _ => {}
    }
    let mut torn = new.clone();
    let cut = random.usize(old.len().min(new.len())..=new.len());
    torn.truncate(if random.bool() { cut } else { new.len() });
    for (sector, at) in torn.chunks_mut(SECTOR).zip((0..).step_by(SECTOR)) {
        match old.get(at..at + sector.len()) {
            Some(old) if old == sector || random.bool() => sector.copy_from_slice(old),
            Some(_) => {}
            None if random.bool() => random.fill(sector),
            None => {}
        }
    }
    torn
}

struct FakeDisk {
    folder: tempfile::TempDir,
    model: Arc<Mutex<Model>>,
}

impl FakeDisk {
    fn new() -> Self {
        let (folder, model) = (tempfile::tempdir().unwrap(), Arc::default());
        let mut disks = DISKS.lock().unwrap();
        disks.retain(|(_, model)| model.strong_count() > 0);
        disks.push((folder.path().into(), Arc::downgrade(&model)));
        Self { folder, model }
    }

    fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock().unwrap()
    }

    /// Runs `work` with a fault after `calls` calls, and returns whether the fault occurred.
    fn fail(&self, calls: usize, fault: Fault, work: impl FnOnce()) -> bool {
        self.model().fault = Some((calls, fault));
        work();
        let mut model = self.model();
        model.fault = None;
        std::mem::take(&mut model.has_failed)
    }

    fn cut_power(&self, random: &mut Rng) {
        let model = &mut *self.model();
        for path in model.now.keys().cloned().collect::<Vec<_>>() {
            model.look_at(&path);
        }
        let keep = random.choice([0.0, 0.5, 0.9, 1.0]).unwrap();
        for change in model.pending.drain(..).filter(|_| random.f64() < keep) {
            apply(change, &mut model.durable);
        }
        fs::remove_dir_all(self.folder.path()).unwrap();
        fs::create_dir(self.folder.path()).unwrap();
        model.durable.retain(|path, &mut node| {
            let Node::File(file) = node else { return fs::create_dir(path).is_ok() };
            let left = tear(&model.contents[file], random);
            model.contents[file] = [left.clone(), left];
            fs::write(path, &model.contents[file][0]).is_ok()
        });
        model.now = model.durable.clone();
    }
}

/// For every N: fails the Nth call of a new job, fails its resumption as well, and then lets it
/// finish. A power cut may follow either failure. `run_session` works on the job in a folder, and
/// checks the result if it gets one. Returns how many calls the job makes.
pub fn sweep(
    seed: u64,
    mut run_session: impl FnMut(&Path, &mut Rng) -> strata_core::error::Result<()>,
) -> usize {
    for calls in 0.. {
        let (disk, mut random) = (FakeDisk::new(), Rng::with_seed(seed << 32 | calls as u64));
        let folder = disk.folder.path().join("run");
        for (round, after) in [calls, random.usize(..100)].into_iter().enumerate() {
            let fault = if random.u8(..3) == 0 { Fault::Full } else { Fault::Death };
            // The first session is the same for every N, so that every one of its calls is made to
            // fail.
            let mut choices = if round == 0 { Rng::with_seed(seed) } else { random.fork() };
            let has_failed = disk.fail(after, fault, || {
                if let Err(error) = run_session(&folder, &mut choices) {
                    let is_resumable = matches!(error, Error::OutOfResources(_) | Error::Io { .. });
                    assert!(is_resumable, "call {calls}, round {round}: {error}");
                }
            });
            if round == 0 && !has_failed {
                return calls;
            }
            if random.u8(..4) > 0 {
                disk.cut_power(&mut random);
            }
        }
        run_session(&folder, &mut random).unwrap_or_else(|error| panic!("call {calls}: {error}"));
    }
    unreachable!()
}
