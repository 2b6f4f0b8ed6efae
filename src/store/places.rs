//! Where runs and tables go when the user does not say.

use std::path::{Path, PathBuf};

use super::{RunDir, disk};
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

/// Locks the default directory of the job `name`, or a numbered one beside it if that is in use.
pub fn default_run(name: &str) -> Result<RunDir> {
    let (runs, mut copy) = (runs()?, 1);
    let mut path = runs.join(name);
    loop {
        if let Some(run) = RunDir::lock(&path)? {
            return Ok(run);
        }
        copy += 1;
        path = runs.join(format!("{name}-{copy}"));
    }
}

/// Whether `path` lies among the default run directories.
pub fn is_default_run(path: &Path) -> bool {
    runs().is_ok_and(|runs| disk::same_file(&path.join(".."), &runs))
}
