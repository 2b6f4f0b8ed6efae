//! The folder of a collection's run: working in it, and looking at it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Result, invalid};
use super::files::read_file;
use super::options::Options;
use super::runs::RunDir;
use super::table::Table;
use crate::error::Error;
use crate::run::{self, CollectionRun, DamagedFile, InputFile, ItemResult, Record, RunStatus};
use crate::store::{self, CollectionDir};

/// A larger file is read again to be copied, if it can be.
const MAX_HELD_BYTES: usize = 1 << 16;

fn hash(contents: &[u8]) -> String {
    blake3::hash(contents).to_hex()[..32].into()
}

/// A file that a command has read, of which the run of a collection keeps a copy.
pub struct ReadFile(InputFile);

impl ReadFile {
    /// The `contents` that were read from `path`, which `are_its_own` unless they were changed since.
    pub fn new(path: &Path, contents: &[u8], are_its_own: bool) -> Self {
        let can_read_again = are_its_own
            && contents.len() > MAX_HELD_BYTES
            && path.is_file()
            && !path.starts_with("/dev");
        let (hash, contents) = (hash(contents), (!can_read_again).then(|| contents.to_vec()));
        Self(InputFile { path: path.to_owned(), hash, contents })
    }
}

/// A pass through the items of a collection. A stopped one goes on where it was.
#[derive(Clone)]
pub struct CollectionPass(Arc<CollectionRun>);

impl CollectionPass {
    /// The folder of a job that has none of the user's. Equal jobs have equal `options` and `inputs`.
    pub fn default_folder(title: &str, options: &str, inputs: &[ReadFile]) -> Result<PathBuf> {
        let hashes = Vec::from_iter(inputs.iter().map(|input| &*input.0.hash)).concat();
        let identity = hash(format!("{title}\n{options}\n{hashes}").as_bytes());
        Ok(store::default_path(&format!("{}-{}", store::plain_name(title), &identity[..12]))?)
    }

    /// Begins or continues the pass of the command with these `arguments` in `folder`. `None` if another
    /// process is working there.
    pub fn open(
        folder: &Path,
        (title, items): (String, usize),
        (arguments, inputs): (Vec<OsString>, Vec<ReadFile>),
        (options, max_depth): (&Options, Option<u32>),
    ) -> Result<Option<Self>> {
        let inputs: Vec<InputFile> = inputs.into_iter().map(|input| input.0).collect();
        let hashes = inputs.iter().map(|input| input.hash.clone()).collect();
        let record = Record {
            title,
            items,
            arguments,
            inputs: hashes,
            settings: options.settings(max_depth)?,
        };
        Ok(CollectionRun::open(folder, record, inputs)?.map(Self))
    }

    pub(super) fn shared(&self) -> Arc<CollectionRun> {
        Arc::clone(&self.0)
    }

    /// Makes the pass durable, for a command that stops.
    pub fn save(&self) -> Result<()> {
        Ok(self.0.save()?)
    }

    /// Ends the pass. A default folder is deleted, unless it `has_work_left`.
    pub fn end(&self, has_work_left: bool) -> Result<()> {
        Ok(self.0.end(has_work_left)?)
    }
}

/// The folder of a collection, whether its command is running, stopped or finished.
pub struct CollectionFolder(PathBuf);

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
            Self::Result(result) => Ok(run::status_of_result(result)),
        }
    }

    /// Its layers so far.
    pub fn table(self) -> Result<Table> {
        match self {
            Self::Run(run) => run.table(),
            Self::Result(result) => Ok(Table::of_stored(run::report_of_result(*result)?, None)),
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
        Ok(store::default_entries()?.iter().filter_map(|path| Self::open(path)).collect())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// True if it lies in the default folder, and so keeps no runs of its items.
    pub fn is_default(&self) -> bool {
        store::is_default_run(&self.0)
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
        store::usage(&self.0)
    }

    /// The folders of formats 1 and 2 have no record.
    fn record(&self) -> Result<Option<Record>> {
        Ok(CollectionDir::record(&self.0)?)
    }

    /// Its job in a few words and its number of items, if it has a record of them.
    pub fn job(&self) -> Result<Option<(String, usize)>> {
        Ok(self.record()?.map(|record| (record.title, record.items)))
    }

    /// The arguments of its command, if it has a record of them, and the options and the depth limit that
    /// it last had.
    pub fn command(&self) -> Result<Option<(Vec<OsString>, Options, Option<u32>)>> {
        Ok(self.record()?.map(|Record { arguments, settings, .. }| {
            let run::Settings { max_depth, memory, disk, threads, checkpoint_every } = settings;
            (
                arguments,
                Options { memory, disk, threads, checkpoint_every, ..Options::default() },
                max_depth,
            )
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
        let results = run::result_places(&self.0)?
            .0
            .into_iter()
            .rev()
            .map(|(level, place)| (level, Some(place)));
        let mut all: Vec<(u32, Option<u64>)> = runs.chain(results).collect();
        all.sort_by_key(|item| item.0);
        all.dedup_by_key(|item| item.0);
        Ok(all.into_iter().map(|(level, place)| {
            let item = match place {
                None => {
                    CollectionItem::Run(RunDir::open(store::level_path(&self.0, level))?.into())
                }
                Some(place) => CollectionItem::Result(CollectionDir::result_at(&self.0, place)?),
            };
            Ok((level, item))
        }))
    }

    /// Those of its own files that are not as they were written. The runs of its items are not read.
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
            .map(|error| Ok(DamagedFile::of(error.into_inner())?))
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
