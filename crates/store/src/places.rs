//! Where runs and tables go when the user does not say.

use std::path::{Path, PathBuf};

use strata_core::error::{Context, Result, refuse};

use super::{RunDir, RunView, disk};

/// The folder in `variable`, or else `strata/NAME` under the user's `standard` one.
fn folder(variable: &str, standard: Option<PathBuf>, name: &str) -> Result<PathBuf> {
    match (std::env::var_os(variable).filter(|path| !path.is_empty()), standard) {
        (Some(path), _) => std::path::absolute(&path).context("find", Path::new(&path)),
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

/// The beginning of `label`, with only characters that every file system takes.
pub fn plain_name(label: &str) -> String {
    label.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(60).collect()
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

/// The paths of all that the default folder holds, in order.
pub fn default_entries() -> Result<Vec<PathBuf>> {
    let folder = runs()?;
    let mut paths: Vec<_> =
        disk::list(&folder)?.into_iter().map(|name| folder.join(name)).collect();
    paths.sort();
    Ok(paths)
}

/// The disk space that a run at `path` may use: the free space plus the size of its own data files.
pub fn available_disk(path: &Path) -> Result<u64> {
    Ok(disk::free_space(path)? + RunView::new(path).disk_bytes()?)
}
