//! Keeps one command from writing two things to one path, or over its own input.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::destination::is_device;
use super::exit::{Result, refuse};
use crate::RunDir;

/// A path, if there is one, with the name by which the user knows it.
pub type Role<'a> = (&'a str, Option<&'a Path>);

/// The path with its links followed, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |ancestor: &Path| {
        Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?))
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone())
}

/// Refuses `outputs` that coincide with each other, with one of `inputs`, or with the files of `run`.
pub fn check_distinct(outputs: &[Role], inputs: &[Role], run: Option<&Path>) -> Result<()> {
    for (at, &(option, path)) in outputs.iter().enumerate() {
        let Some(path) = path.filter(|path| !is_device(path)) else { continue };
        let own = resolved(path);
        for &(role, other) in outputs[..at].iter().chain(inputs) {
            if other.is_some_and(|other| resolved(other) == own || same_file(other, path)) {
                refuse!("{option} {} would overwrite {role}; give another path", path.display());
            }
        }
        if let Some(within) = run.and_then(|run| own.strip_prefix(resolved(run)).ok())
            && within.iter().next().is_none_or(RunDir::is_reserved)
        {
            refuse!("{option} {} would overwrite the run; give another path", path.display());
        }
    }
    Ok(())
}

/// True if both paths exist and lead to one file, as hard links do.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}
