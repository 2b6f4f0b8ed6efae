//! The older layers of a deep search, packed many to a file. Without this, a solution of a million
//! moves would keep a million files, and as many entries in memory and in the manifest.
//!
//! A *pack* is the buckets of consecutive layers, one after another, and then an index in JSON that
//! says where each lies. A large bucket is not copied, and stays a file of its own.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_store::{DataFile, Files, RunDir};

use super::bucket::Bucket;
use super::set::RecordSet;

/// The layers of one pack. This is part of the stored format.
pub const PACK_LAYERS: usize = 256;

/// The largest bucket that is copied into a pack.
const MAX_PACKED_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Archive {
    packs: Vec<Pack>,
    #[serde(skip)]
    read_last: Arc<Mutex<Option<ReadPack>>>,
}

/// The number and the layers of a pack.
type ReadPack = (usize, Vec<RecordSet>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Pack {
    file: u64,
    /// Missing only between the reading of a manifest and [`Archive::attach`].
    #[serde(skip)]
    handle: Option<DataFile>,
    index_offset: u64,
    index_crc32: u32,
    large_buckets: Vec<Bucket>,
}

/// The location of a bucket. The index has a list of these for each layer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    Packed {
        bucket: Bucket,
        offset: u64,
        bytes: u64,
    },
    /// Its number among the pack's large buckets.
    Large(usize),
}

impl Archive {
    /// The number of archived layers. They begin at depth 0.
    pub fn layers(&self) -> usize {
        self.packs.len() * PACK_LAYERS
    }

    pub fn attach(&mut self, files: &Files) -> Result<()> {
        self.packs.iter_mut().try_for_each(|pack| pack.attach(files))
    }

    pub fn files(&self) -> impl Iterator<Item = DataFile> {
        let large = self.packs.iter().flat_map(|pack| &pack.large_buckets).map(Bucket::file);
        self.packs.iter().map(Pack::file).chain(large).cloned()
    }

    /// Adds the next [`PACK_LAYERS`] layers.
    pub fn push(&mut self, layers: &[RecordSet], run: &RunDir) -> Result<()> {
        assert_eq!(layers.len(), PACK_LAYERS);
        let mut writer = run.create_file()?;
        let (mut offset, mut large_buckets) = (0, Vec::new());
        let mut place = |bucket: &Bucket| {
            let bytes = bucket.file().bytes();
            if bytes > MAX_PACKED_BYTES {
                large_buckets.push(bucket.clone());
                return Ok(Place::Large(large_buckets.len() - 1));
            }
            let mut contents = vec![0; bytes as usize];
            bucket.file().read_at(0, &mut contents)?;
            writer.write(&contents)?;
            offset += bytes;
            Ok(Place::Packed { bucket: bucket.clone(), offset: offset - bytes, bytes })
        };
        let places = layers.iter().map(|layer| layer.buckets.iter().map(&mut place).collect());
        let places: Vec<Vec<Place>> = places.collect::<Result<_>>()?;
        let index = serde_json::to_vec(&places).expect("plain data");
        writer.write(&index)?;
        let file = writer.finish()?;
        self.packs.push(Pack {
            file: file.id(),
            handle: Some(file),
            index_offset: offset,
            index_crc32: crc32fast::hash(&index),
            large_buckets,
        });
        Ok(())
    }

    /// The layer at `depth`, which must be below [`layers`](Self::layers).
    pub fn layer(&self, depth: usize) -> Result<RecordSet> {
        let number = depth / PACK_LAYERS;
        let mut cached = self.read_last.lock().expect("nothing panics under the lock");
        let layers = match cached.take() {
            Some((known, layers)) if known == number => layers,
            _ => self.packs[number].read()?,
        };
        Ok(cached.insert((number, layers)).1[depth % PACK_LAYERS].clone())
    }

    /// An error for each pack or large bucket that is not as it was written.
    pub fn verify(&mut self, files: &Files, key_bytes: usize) -> Vec<Error> {
        let mut errors = Vec::new();
        for pack in &mut self.packs {
            match pack.attach(files).and_then(|()| pack.read()) {
                Ok(layers) => {
                    let buckets = layers.iter().flat_map(|layer| &layer.buckets);
                    errors.extend(buckets.filter_map(|bucket| bucket.verify(key_bytes).err()));
                }
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}

impl Pack {
    fn attach(&mut self, files: &Files) -> Result<()> {
        self.handle = Some(files.get(self.file)?);
        self.large_buckets.iter_mut().try_for_each(|bucket| bucket.attach(files))
    }

    fn file(&self) -> &DataFile {
        self.handle.as_ref().expect("an engine attaches its archive when it opens")
    }

    fn read(&self) -> Result<Vec<RecordSet>> {
        let file = self.file();
        let damaged =
            || Error::damaged(file.path(), "its index of layers does not match its checksum");
        let mut index =
            vec![0; file.bytes().checked_sub(self.index_offset).ok_or_else(damaged)? as usize];
        file.read_at(self.index_offset, &mut index)?;
        if crc32fast::hash(&index) != self.index_crc32 {
            return Err(damaged());
        }
        let bucket = |place: Place| match place {
            Place::Packed { bucket, offset, bytes } => {
                Some(bucket.within(file.slice(offset, bytes)?))
            }
            Place::Large(number) => self.large_buckets.get(number).cloned(),
        };
        let layer = |places: Vec<Place>| {
            Some(RecordSet { buckets: places.into_iter().map(bucket).collect::<Option<_>>()? })
        };
        let places: Vec<Vec<Place>> = serde_json::from_slice(&index).map_err(|_| damaged())?;
        let layers: Option<Vec<RecordSet>> = places.into_iter().map(layer).collect();
        layers.filter(|layers| layers.len() == PACK_LAYERS).ok_or_else(damaged)
    }
}

/// All layers that a search has kept, by depth.
#[derive(Clone, Copy)]
pub struct KeptLayers<'a> {
    pub archive: &'a Archive,
    /// The layers after the archived ones.
    pub recent: &'a [RecordSet],
}

impl KeptLayers<'_> {
    pub fn count(self) -> usize {
        self.archive.layers() + self.recent.len()
    }

    pub fn get(self, depth: usize) -> Result<RecordSet> {
        match depth.checked_sub(self.archive.layers()) {
            Some(recent) => Ok(self.recent[recent].clone()),
            None => self.archive.layer(depth),
        }
    }
}
