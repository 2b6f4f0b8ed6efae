//! Where runs and tables go when the user does not say.

use std::path::{Path, PathBuf};

use super::{RunDir, RunView, disk};
use crate::error::{Result, refuse};

/// The folder in `variable`, or else `strata/NAME` under the user's `standard` one.
fn folder(variable: &str, standard: Option<PathBuf>, name: &str) -> Result<PathBuf> {
    match (std::env::var_os(variable).filter(|path| !path.is_empty()), standard) {
        (Some(path), _) => Ok(path.into()),
        (None, Some(standard)) => Ok(standard.join("strata").join(name)),
        (None, None) => refuse!("there is no home folder; set {variable} to a folder for {name}"),
    }
}

pub fn tables() -> Result<PathBuf> {
    folder("STRATA_CACHE", dirs::cache_dir(), "tables")
}

fn runs() -> Result<PathBuf> {
    folder("STRATA_RUNS", dirs::data_local_dir(), "runs")
}

/// The default directory of the job `name`.
pub fn default_path(name: &str) -> Result<PathBuf> {
    Ok(runs()?.join(name))
}

/// Locks a default directory, or a numbered one beside it if that is in use.
pub fn default_run(first: &Path, view: impl Fn(&Path) -> RunView) -> Result<RunDir> {
    let (mut path, mut copy) = (first.to_owned(), 1);
    loop {
        if let Some(run) = RunDir::lock(view(&path))? {
            return Ok(run);
        }
        copy += 1;
        path = first.with_extension(copy.to_string());
    }
}

/// Whether `path` lies among the default run directories.
pub fn is_default_run(path: &Path) -> bool {
    runs().is_ok_and(|runs| disk::same_file(&path.join(".."), &runs))
}

/// The paths of the runs in the default folder, in order.
pub fn default_runs() -> Result<Vec<PathBuf>> {
    let folder = runs()?;
    let paths = disk::list(&folder)?.into_iter().map(|name| folder.join(name));
    let mut paths: Vec<_> = paths.filter(|path| RunView::new(path).is_run()).collect();
    paths.sort();
    Ok(paths)
}

/// Refuses a folder for the runs of a collection if it holds anything else.
pub fn check_collection(folder: &Path) -> Result<()> {
    let is_level = |name: &std::ffi::OsString| name.to_string_lossy().starts_with("level-");
    if disk::is_file(folder) || !disk::list(folder)?.iter().all(is_level) {
        refuse!(
            "{} holds more than the runs of a collection; choose another `directory()`",
            folder.display()
        );
    }
    Ok(())
}

/// The disk space that a run at `path` may use: the free space plus the size of its own data files.
pub fn available_disk(path: &Path) -> Result<u64> {
    Ok(disk::free_space(path)? + RunView::new(path).disk_bytes()?)
}
