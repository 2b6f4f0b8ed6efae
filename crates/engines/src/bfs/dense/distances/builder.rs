//! Builds a distance table layer by layer. A layer is ORed into bit planes in memory if those fit, and
//! otherwise written to disk. Either way it is later merged into new files for the parts, so that no
//! file ever changes.

use serde::{Deserialize, Serialize};
use strata_core::bits::ones;
use strata_core::error::{Error, Result};
use strata_core::machine::cpu::Isa;
use strata_core::machine::memory::Mapped;
use strata_core::machine::{Resources, threads};
use strata_core::space::{DenseShape, Layout, NewestLayer};
use strata_store::{DataFile, Files, RunDir};

use super::block::{self, BlockEncoder, Planes};
use super::geometry::{Geometry, Span};
use super::part::{BlockBuffer, PartFile, PartWriter, StoredPart};
use super::pending::{Extent, ExtentReader, ExtentWriter, StoredExtent};
use crate::bfs::Progress;
use crate::bfs::dense::Requirements;
use crate::bfs::dense::arrays::chunks;
use crate::bfs::dense::codec::Codec;

/// A thread's buffer takes one part in so many of the memory, within these limits in bytes.
const BUFFER_SHARE: u64 = 256;
const BUFFER_BYTES: (u64, u64) = (64 << 10, 4 << 20);

/// What a thread holds at most: so many buffers, so many blocks, and its zstd contexts.
const WORKER_BUFFERS: u64 = 5;
const WORKER_BLOCKS: u64 = 40 + 2 * block::KEPT_MASKS as u64;
const WORKER_BYTES: u64 = 768 << 10;

/// A table as the manifest describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredTable {
    pub(super) geometry: Geometry,
    pub(super) layers: u32,
    /// For each part, its file if it has any states yet, and the layers that are not in that.
    parts: Vec<(Option<StoredPart>, Vec<StoredExtent>)>,
}

pub struct Part {
    pub span: Span,
    pub file: Option<PartFile>,
    /// The planes of the layers since the file was written, and in a bipartite layout their union.
    planes: Vec<Mapped<u64>>,
    reached: Option<Mapped<u64>>,
    /// The layers after those.
    pub pending: Vec<Extent>,
}

impl StoredTable {
    pub(super) fn open(&self, files: &Files) -> Result<Vec<Part>> {
        if !self.geometry.is_sound(self.parts.len()) {
            return Err(files.bad_manifest("its distance table does not fit its layout"));
        }
        let open = |(span, (file, pending)): (Span, &(Option<StoredPart>, Vec<StoredExtent>))| {
            let blocks = span.words.len().div_ceil(self.geometry.block_words);
            let pending = pending.iter().map(|stored| Extent::open(stored.clone(), files));
            Ok(Part {
                file: file.as_ref().map(|file| PartFile::open(file, blocks, files)).transpose()?,
                pending: pending.collect::<Result<_>>()?,
                ..Part::empty(span)
            })
        };
        self.geometry.spans().zip(&self.parts).map(open).collect()
    }

    /// Reads all of the table, and returns what is wrong.
    pub fn verify(&self, files: &Files) -> Vec<Error> {
        let parts = match self.open(files) {
            Ok(parts) => parts,
            Err(error) => return vec![error],
        };
        let mut worker = Worker::new(&self.geometry, BUFFER_BYTES.1 as usize);
        let verify = |part: &Part| part.for_each_block(&self.geometry, &mut worker, |_, _| Ok(()));
        parts.iter().map(verify).filter_map(Result::err).collect()
    }
}

/// One thread's working memory.
struct Worker {
    buffer_bytes: usize,
    codec: Codec,
    encoder: BlockEncoder,
    extents: ExtentWriter,
    /// Some blocks of a layer.
    states: Vec<u64>,
}

impl Worker {
    fn new(geometry: &Geometry, buffer_bytes: usize) -> Self {
        let (codec, encoder) = (Codec::new(Isa::best(), geometry.block_words), BlockEncoder::new());
        Self { buffer_bytes, codec, encoder, extents: ExtentWriter::default(), states: Vec::new() }
    }
}

impl Part {
    fn empty(span: Span) -> Self {
        Self { span, file: None, planes: Vec::new(), reached: None, pending: Vec::new() }
    }

    /// ORs the `states` that begin at a `word` of the part into the planes of `value`.
    fn add_to_planes(
        &mut self,
        value: u32,
        word: usize,
        states: &mut [u64],
        may_be_old: bool,
    ) -> Result<()> {
        let (words, at) = (self.span.words.len(), word..word + states.len());
        while self.planes.len() <= value.ilog2() as usize {
            self.planes.push(Mapped::populated(words)?);
        }
        if may_be_old && self.reached.is_none() {
            self.reached = Some(Mapped::populated(words)?);
        }
        Isa::best().run(
            #[inline(always)]
            || {
                if let Some(reached) = &mut self.reached {
                    for (state, reached) in states.iter_mut().zip(&mut reached[at.clone()]) {
                        (*state, *reached) = (*state & !*reached, *state | *reached);
                    }
                }
                for number in ones(value) {
                    block::or(&mut self.planes[number as usize][at.clone()], states);
                }
            },
        );
        Ok(())
    }

    /// Hands `take` each block with all its layers. They are verified only once this has returned `Ok`.
    fn for_each_block(
        &self,
        geometry: &Geometry,
        Worker { buffer_bytes, codec, encoder, states, .. }: &mut Worker,
        mut take: impl FnMut(&Planes, &mut BlockEncoder) -> Result<()>,
    ) -> Result<()> {
        let mut read = self.file.as_ref().map(|file| file.reader(*buffer_bytes)).transpose()?;
        let each_buffer = 4 * *buffer_bytes / self.pending.len().max(4);
        let pending = self.pending.iter().map(|extent| ExtentReader::new(extent, each_buffer));
        let mut pending = pending.collect::<Result<Vec<_>>>()?;
        let (mut stored, mut planes, mut code) =
            (BlockBuffer::new(), Planes::default(), Vec::new());
        for (number, words) in (0..).zip(geometry.blocks(&self.span)) {
            planes.clear(words.len());
            if let Some(read) = &mut read {
                read(words.len(), &mut stored)?;
                stored.block.expand(&mut planes);
            }
            let first = words.start - self.span.words.start;
            planes.add_planes(self.planes.iter().map(|plane| &plane[first..][..words.len()]));
            states.resize(words.len(), 0);
            for layer in &mut pending {
                if let Some(value) = layer.read(number, states, codec, &mut code)? {
                    planes.add_layer(value, states);
                }
            }
            take(&planes, encoder)?;
        }
        pending.into_iter().try_for_each(ExtentReader::finish)
    }

    /// Writes a new file that has all layers.
    fn merge(&mut self, geometry: &Geometry, worker: &mut Worker, run: &RunDir) -> Result<()> {
        let mut writer = PartWriter::new(run)?;
        self.for_each_block(geometry, worker, |block, encoder| writer.add(block, encoder))?;
        *self = Self { file: Some(writer.finish()?), ..Self::empty(self.span.clone()) };
        Ok(())
    }
}

/// The memory of a builder, apart from its planes.
#[derive(Clone, Copy)]
pub struct Buffers {
    workers: usize,
    buffer_bytes: usize,
    pub bytes: u64,
}

impl Buffers {
    pub fn new(layout: Layout, resources: Resources) -> Self {
        let (memory, threads) = (resources.working_memory(), resources.threads as u64);
        let block = 8 * Geometry::new(layout, resources.tuning).block_words as u64;
        let buffer = (memory / BUFFER_SHARE / threads).clamp(BUFFER_BYTES.0, BUFFER_BYTES.1);
        let worker = WORKER_BUFFERS * buffer + WORKER_BLOCKS * block + WORKER_BYTES;
        let workers = (memory / 4 / worker).clamp(1, threads);
        Self { workers: workers as usize, buffer_bytes: buffer as usize, bytes: workers * worker }
    }

    /// What is left of `resources` for the search, or the refusal if that is too little.
    pub fn leave_for_search(shape: DenseShape, resources: Resources) -> Result<Resources> {
        let left = |given: Resources| given.beside(Self::new(shape.layout, given).bytes);
        // Buffers grow with the memory, so a refusal allows for those of a memory that would do.
        let doubled = |given: &Resources| {
            Some(Resources { memory: given.memory.max(1).checked_mul(2)?, ..*given })
        };
        let is_enough = |&given: &Resources| Requirements::of(shape, left(given)).is_ok();
        let enough =
            std::iter::successors(Some(resources), doubled).find(is_enough).unwrap_or(resources);
        Requirements::of(shape, resources.beside(Self::new(shape.layout, enough).bytes))?;
        Ok(left(resources))
    }
}

pub struct TableBuilder<'a> {
    run: &'a RunDir,
    geometry: Geometry,
    layers: u32,
    parts: Vec<Part>,
    workers: Vec<Worker>,
    /// How many planes the memory holds.
    planes_in_memory: u32,
    max_pending: usize,
}

impl<'a> TableBuilder<'a> {
    /// How many planes fit in so many `bytes`.
    pub fn planes_in(bytes: u64, layout: Layout) -> u32 {
        let (plane, union) =
            if layout.bipartite { (layout.bytes(), 1) } else { (layout.bytes() / 2, 0) };
        (bytes / plane.max(1)).saturating_sub(union).min(u32::BITS.into()) as u32
    }

    pub fn open(
        run: &'a RunDir,
        layout: Layout,
        resources: Resources,
        planes_in_memory: u32,
        saved: Option<StoredTable>,
    ) -> Result<Self> {
        let (geometry, layers, parts) = match saved {
            Some(saved) if saved.geometry.layout != layout => {
                return Err(crate::bfs::dense::stored::other_layout(&run.files()));
            }
            Some(saved) => (saved.geometry, saved.layers, saved.open(&run.files())?),
            None => {
                let geometry = Geometry::new(layout, resources.tuning);
                (geometry, 0, geometry.spans().map(Part::empty).collect())
            }
        };
        let Buffers { workers, buffer_bytes, .. } = Buffers::new(layout, resources);
        let workers = (0..workers).map(|_| Worker::new(&geometry, buffer_bytes)).collect();
        let max_pending = resources.tuning.pending_layers;
        Ok(Self { run, geometry, layers, parts, workers, planes_in_memory, max_pending })
    }

    pub fn add_layer(&mut self, layer: &dyn NewestLayer, progress: &Progress) -> Result<()> {
        let Self { run, geometry, planes_in_memory, max_pending, .. } = *self;
        let (side, value) = geometry.value(self.layers);
        let has_planes = value.ilog2() < planes_in_memory;
        // A part that has gained nothing costs no thread, which matters in a deep search.
        let has_changed =
            |part: &Part| part.span.side == side && layer.may_meet(part.span.words.clone());
        let parts =
            Vec::from_iter(self.parts.iter_mut().enumerate().filter(|(_, part)| has_changed(part)));
        progress.begin("keeping distances", parts.len() as u64, 0);
        threads::share(&mut self.workers, parts, |worker, (number, part)| {
            if part.pending.len() >= max_pending {
                part.merge(&geometry, worker, run)?;
            }
            let Worker { buffer_bytes, codec, extents, states, .. } = worker;
            let (span, is_in_memory) = (part.span.clone(), has_planes && part.pending.is_empty());
            let at_once = if layer.is_in_files() { *buffer_bytes / 8 } else { 1 };
            for words in chunks(span.words.clone(), at_once.next_multiple_of(geometry.block_words))
            {
                if !layer.may_meet(words.clone()) {
                    continue;
                }
                states.resize(words.len(), 0);
                layer.read(words.clone(), states)?;
                let first = words.start - span.words.start;
                if is_in_memory {
                    part.add_to_planes(value, first, states, geometry.layout.bipartite)?;
                    continue;
                }
                let numbers = (first / geometry.block_words) as u32..;
                for (block, states) in numbers.zip(states.chunks(geometry.block_words)) {
                    extents.add(block, states, codec, run)?;
                }
            }
            extents.close(number, value);
            progress.add(1);
            Ok(())
        })?;
        for worker in &mut self.workers {
            for (number, extent) in std::mem::take(&mut worker.extents).finish(run)? {
                self.parts[number].pending.push(extent);
            }
        }
        self.layers += 1;
        Ok(())
    }

    /// Merges all layers into the files, until a checkpoint is due. Returns whether that is done.
    pub fn finish(&mut self, progress: &Progress) -> Result<bool> {
        self.merge(progress, |part| !part.planes.is_empty() || !part.pending.is_empty())
    }

    fn merge(&mut self, progress: &Progress, is_wanted: fn(&Part) -> bool) -> Result<bool> {
        let parts: Vec<&mut Part> = self.parts.iter_mut().filter(|part| is_wanted(part)).collect();
        let (wanted, run, geometry) = (parts.len(), self.run, &self.geometry);
        progress.begin("writing the distances", wanted as u64, 0);
        let merged =
            threads::share(&mut self.workers, progress.until_pause(parts), |worker, part| {
                part.merge(geometry, worker, run).map(|()| progress.add(1))
            })?;
        Ok(merged.len() == wanted)
    }

    /// The table for a checkpoint, and the files that it refers to.
    pub fn stored(&mut self) -> Result<(StoredTable, Vec<DataFile>)> {
        self.merge(&Progress::default(), |part| !part.planes.is_empty())?;
        let (mut parts, mut files) = (Vec::new(), Vec::new());
        for Part { file, pending, .. } in &self.parts {
            files.extend(file.iter().map(|file| file.file.clone()));
            files.extend(pending.iter().map(|extent| extent.file.clone()));
            let pending = pending.iter().map(|extent| extent.stored.clone()).collect();
            parts.push((file.as_ref().map(PartFile::stored), pending));
        }
        Ok((StoredTable { geometry: self.geometry, layers: self.layers, parts }, files))
    }
}
