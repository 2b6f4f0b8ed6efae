//! `strata verify`

use std::path::PathBuf;

use indicatif::BinaryBytes;
use serde_json::json;

use super::exit::{Exit, Result};
use super::output::FactsOutput;
use super::paths;
use super::terminal::say;
use crate::api::internal::{CollectionFolder, CollectionItem};
use crate::{DamagedFile, RunDir, Verification};

#[derive(clap::Args)]
#[command(
    after_help = "Every damaged file is named, and then the exit status is 1. The run is only read.

Examples:
  strata verify five"
)]
pub struct Verify {
    /// The folder of the run, or of a collection
    run: PathBuf,

    #[command(flatten)]
    output: FactsOutput,
}

impl Verify {
    pub fn run(self) -> Result<Exit> {
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            Some(&self.run),
        )?;
        let Verification { files, bytes, damaged, .. } = match CollectionFolder::open(&self.run) {
            Some(folder) => verify_collection(&folder)?,
            None => RunDir::open(&self.run)?.verify()?,
        };
        for DamagedFile { file, cause, .. } in &damaged {
            say(&format!("error: {file} is damaged: {cause}"));
        }
        let object = json!({
            "intact": damaged.is_empty(),
            "files": files,
            "bytes": bytes,
            "damaged": damaged,
        });
        let mut lines = vec![
            ("data files", format!("{files}, of {}", BinaryBytes(bytes))),
            ("intact", if damaged.is_empty() { "yes" } else { "no" }.into()),
        ];
        lines.extend(damaged.iter().map(|damaged| ("damaged", damaged.file.clone())));
        self.output.facts(&object, &lines)?;
        Ok(Exit::of(damaged.is_empty()))
    }
}

/// The collection's own files, and those of the run of each item.
fn verify_collection(folder: &CollectionFolder) -> Result<Verification> {
    let mut all = Verification::default();
    all.damaged = folder.damaged_files()?;
    for item in folder.items()? {
        if let (_, CollectionItem::Run(run)) = item? {
            let one = run.verify()?;
            (all.files, all.bytes) = (all.files + one.files, all.bytes + one.bytes);
            all.damaged.extend(one.damaged);
        }
    }
    Ok(all)
}
