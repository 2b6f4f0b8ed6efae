//! The folder of a collection's run, for looking at it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use strata_core::error::Error;
use strata_run::{DamagedFile, ItemResult, Record, RunStatus};
use strata_store::CollectionDir;

use super::collection_pass::hash;
use super::error::{Result, invalid};
use super::files::read_file;
use super::options::Options;
use super::runs::RunDir;
use super::table::Table;
use crate::catalogue::CATALOGUE;

/// The folder of a collection, whether its command is running, stopped or finished.
pub struct CollectionFolder(PathBuf);

/// The command that works on a collection.
pub struct StoredCommand {
    /// Its arguments, as they were first typed.
    pub arguments: Vec<OsString>,
    /// The options that it last had.
    pub options: Options,
    /// The depth limit that it last had.
    pub max_depth: Option<u32>,
}

/// An item that has been begun.
pub enum CollectionItem {
    /// It has a run of its own.
    Run(Box<RunDir>),
    /// Only its result is kept.
    Result(Box<ItemResult>),
}

impl CollectionItem {
    /// How far it is.
    pub fn status(&self) -> Result<RunStatus> {
        match self {
            Self::Run(run) => run.status(),
            Self::Result(result) => Ok(strata_run::status_of_result(result)),
        }
    }

    /// Its layers so far.
    pub fn table(self) -> Result<Table> {
        match self {
            Self::Run(run) => run.table(),
            Self::Result(result) => {
                Ok(Table::of_stored(strata_run::report_of_result(*result, CATALOGUE)?, None))
            }
        }
    }
}

impl CollectionFolder {
    /// `None` unless `path` is the folder of a collection.
    pub fn open(path: &Path) -> Option<Self> {
        CollectionDir::is_at(path).then(|| Self(path.to_owned()))
    }

    /// The collections in the default folder, in order of their names.
    pub fn defaults() -> Result<Vec<Self>> {
        Ok(strata_store::default_entries()?.iter().filter_map(|path| Self::open(path)).collect())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// True if it lies in the default folder, and so keeps no runs of its items.
    pub fn is_default(&self) -> bool {
        strata_store::is_default_run(&self.0)
    }

    /// True if a command is working on it.
    pub fn is_in_use(&self) -> Result<bool> {
        Ok(CollectionDir::is_in_use(&self.0)?)
    }

    /// True if its last command went through all items.
    pub fn has_ended(&self) -> bool {
        !CollectionDir::has_open_pass(&self.0)
    }

    /// The disk that it takes.
    pub fn disk_bytes(&self) -> u64 {
        strata_store::usage(&self.0)
    }

    /// The folders of formats 1 and 2 have no record.
    fn record(&self) -> Result<Option<Record>> {
        Ok(CollectionDir::record(&self.0)?)
    }

    /// Its job in a few words and its number of items, if it has a record of them.
    pub fn job(&self) -> Result<Option<(String, usize)>> {
        Ok(self.record()?.map(|record| (record.title, record.items)))
    }

    /// Its command, if it has a record of that.
    pub fn command(&self) -> Result<Option<StoredCommand>> {
        Ok(self.record()?.map(|Record { arguments, settings, .. }| {
            let strata_run::Settings { max_depth, memory, disk, threads, checkpoint_every } =
                settings;
            let options = Options { memory, disk, threads, checkpoint_every, ..Options::default() };
            StoredCommand { arguments, options, max_depth }
        }))
    }

    /// The path and the contents of its copy of an input file. They are numbered from 0 in the order in
    /// which the command reads them.
    pub fn input(&self, number: usize) -> Result<(PathBuf, Vec<u8>)> {
        let Some(expected) =
            self.record()?.and_then(|record| record.inputs.into_iter().nth(number))
        else {
            invalid!("{} has no copy of a file that its command reads", self.0.display());
        };
        let path = CollectionDir::input_path(&self.0, &expected);
        match read_file(&path) {
            Ok(contents) if hash(&contents) == expected => Ok((path, contents)),
            Ok(_) => Err(Error::damaged(&path, "its hash does not match").into()),
            Err(_) => Err(Error::damaged(&path, "it cannot be read").into()),
        }
    }

    /// Each item that has been begun, with its level, in order.
    pub fn items(&self) -> Result<impl Iterator<Item = Result<(u32, CollectionItem)>>> {
        let runs = CollectionDir::levels(&self.0)?.into_iter().map(|level| (level, None));
        // The last result of a level is the one that was asked for.
        let results = strata_run::result_places(&self.0)?
            .0
            .into_iter()
            .rev()
            .map(|(level, place)| (level, Some(place)));
        let mut all: Vec<(u32, Option<u64>)> = runs.chain(results).collect();
        all.sort_by_key(|item| item.0);
        all.dedup_by_key(|item| item.0);
        Ok(all.into_iter().map(|(level, place)| {
            let item = match place {
                None => CollectionItem::Run(
                    RunDir::open(strata_store::level_path(&self.0, level))?.into(),
                ),
                Some(place) => CollectionItem::Result(CollectionDir::result_at(&self.0, place)?),
            };
            Ok((level, item))
        }))
    }

    /// The collection's own files that are not as they were written. The runs of its items are not read.
    pub fn damaged_files(&self) -> Result<Vec<DamagedFile>> {
        let errors = match self.record() {
            Ok(record) => {
                let inputs = 0..record.map_or(0, |record| record.inputs.len());
                inputs.filter_map(|number| self.input(number).err()).collect()
            }
            Err(error) => vec![error],
        };
        let results = CollectionDir::check_results(&self.0).err().map(Into::into);
        errors
            .into_iter()
            .chain(results)
            .map(|error| Ok(strata_run::damaged_file(error.into_inner())?))
            .collect()
    }

    /// Deletes its own files, and with them the results that it has kept.
    pub fn remove(self) -> Result<()> {
        let Some(folder) = CollectionDir::lock(&self.0)? else {
            invalid!("{} is in use by another process", self.0.display());
        };
        Ok(folder.delete()?)
    }
}
