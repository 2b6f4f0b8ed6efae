//! Finds and locks the run directory of a request, and checks that it holds the same job.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use strata_cluster::Part;
use strata_core::error::{Result, refuse};
use strata_kit::Catalogue;
use strata_store::{RunDir, RunView};

use super::distances::Distances;
use super::job::Task;
use super::manifest::Manifest;
use super::request::Request;
use super::settings::Settings;

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// The request that resumes the run at `path`, with any new `settings`.
pub fn resume(path: &Path, settings: Settings, catalogue: Catalogue) -> Result<Request> {
    let view = RunView::new(path);
    let manifest = Manifest::read(&view, catalogue)?;
    manifest.refuse_if_misread(&view)?;
    if settings.max_depth.is_some() && !manifest.job.is_count() {
        refuse!("`max_depth()` applies only to a count");
    }
    let puzzle = (catalogue.open)(manifest.job.puzzle.clone())?;
    let table = manifest.table.map(|path| Distances::open(&path, None, catalogue).map(Arc::new));
    Ok(Request {
        settings: settings.or(manifest.settings),
        path: Some(path.to_owned()),
        // A default run that the user has moved elsewhere is theirs to keep.
        leftover: manifest.temporary && strata_store::is_default_run(path),
        certificate: manifest.certificate,
        table: table.transpose()?,
        ..Request::new(manifest.job, puzzle.into(), catalogue)
    })
}

pub fn view(request: &Request, path: &Path) -> RunView {
    if request.part().is_single_process() && (request.is_temporary() || request.in_collection) {
        RunView::lazily_synced(path)
    } else {
        RunView::new(path)
    }
}

/// The path of the run directory. If another process holds a default directory, [`lock`] picks a
/// different one.
pub fn path(request: &Request) -> Result<PathBuf> {
    if let Some(path) = &request.path {
        return Ok(path.clone());
    }
    let (job, Part { index, count }) = (&request.job, request.part());
    let label = strata_store::plain_name(&job.puzzle.label());
    let engine = request.engine.map_or(String::new(), |engine| format!("-{}", engine.name()));
    let method = match &request.table {
        Some(table) => format!("-table-{:08x}", table.fingerprint()),
        None if job.task == Task::Solve && request.requires_heuristic => "-heuristic".into(),
        None => String::new(),
    };
    let part = if count > 1 { format!("-{index}-of-{count}") } else { String::new() };
    let name = format!("{label}{engine}{method}-{:08x}{part}", job.fingerprint());

    // Skip a stopped run that has this name, but was made with other moves or another meaning.
    let is_outdated = |view: RunView| -> Result<bool> {
        let Some(run) = view.manifest::<Manifest>()? else { return Ok(false) };
        let run = run.checked(&view, request.catalogue)?;
        Ok(run.behaves_differently(&*request.puzzle)
            || run.was_misread
            || job.difference(&run.job).is_some()
            || !run.counts_as(job))
    };
    let (mut path, mut number) = (strata_store::default_path(&name)?, 1);
    while is_outdated(view(request, &path))? {
        number += 1;
        path = strata_store::default_path(&format!("{name}-{number}"))?;
    }
    Ok(path)
}

/// Locks the directory at `path`. If a default directory is in use, a numbered one next to it is
/// locked instead.
pub fn lock(request: &Request, path: &Path) -> Result<RunDir> {
    match request.path {
        Some(_) => lock_with_timeout(view(request, path)),
        None => strata_store::default_run(path, |path| view(request, path)),
    }
}

fn lock_with_timeout(view: RunView) -> Result<RunDir> {
    let began = Instant::now();
    loop {
        match RunDir::lock(view.clone())? {
            Some(run) => return Ok(run),
            None if began.elapsed() < LOCK_TIMEOUT => std::thread::sleep(LOCK_TIMEOUT / 50),
            None if view.lock_shared().is_ok() => refuse!(
                "{} is open as a table of distances, in this process or another, so its count cannot go on; close that table first",
                view.path().display()
            ),
            None => refuse!("{} is in use by another process", view.path().display()),
        }
    }
}

/// Whether the run at `path` has done all that `request` asks for.
pub fn is_done(request: &Request, path: &Path) -> Result<bool> {
    let stored = stored_manifest(request, &view(request, path))?;
    Ok(stored.is_some_and(|run| run.state.is_done(request.settings.max_depth)))
}

/// The manifest in `view`, if there is one. Fails if it belongs to another job.
pub fn stored_manifest(request: &Request, view: &RunView) -> Result<Option<Manifest>> {
    let Some(manifest) = view.manifest::<Manifest>()? else { return Ok(None) };
    let (manifest, path) = (manifest.checked(view, request.catalogue)?, view.path().display());
    manifest.refuse_if_misread(view)?;
    let other_engine = request.engine.is_some_and(|engine| Some(engine) != manifest.engine);
    let methods = manifest
        .method
        .and_then(|stored| Some((stored, request.solver_facts().required_method()?)));
    let other_method = methods.is_some_and(|(stored, required)| stored != required);
    let difference = (request.job.difference(&manifest.job))
        .or(other_engine.then_some("`engine()`"))
        .or(other_method.then_some("`heuristic()`"));
    if let Some(difference) = difference {
        let title = manifest.job.title();
        refuse!(
            "{path} holds a run of `{title}` with another {difference}; choose another `directory()`"
        );
    }
    if !manifest.counts_as(&request.job) {
        refuse!(
            "{path} holds a run of an earlier release, which counts a state and its transpose as one; `resume()` goes on with that, or choose another `directory()`"
        );
    }
    if manifest.behaves_differently(&*request.puzzle) {
        request.puzzle.check_user_code()?;
        refuse!(
            "{path} holds a run of another puzzle named {:?}: the starts or the successors have changed since; choose another `directory()`",
            request.job.puzzle.name
        );
    }
    match manifest.part {
        part if part == request.part() => Ok(Some(manifest)),
        Part { count: 1, .. } => {
            refuse!("{path} holds a run of one process; choose another `directory()`")
        }
        Part { index, count } => refuse!(
            "{path} holds the part of process {index} of {count}; start it as that, with `hosts()` and `process()`"
        ),
    }
}
