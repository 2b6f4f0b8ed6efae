//! Gives the codes of rows in the order in which they were asked for: from memory, from files, or from
//! other processes. What is not in memory comes in *rounds*, each of which fills a buffer.

use std::ops::Range;

use rustc_hash::FxHashMap;
use strata_cluster::out_of_step;
use strata_core::error::{Error, Result};
use strata_core::machine::cpu::prefetch;
use strata_core::machine::threads::Core;
use strata_store::{BLOCK_BYTES, DataFile, blocks_around};

use super::remote::Remote;
use super::segment::{Piece, Segment};
use super::side::{Place, RowIndex};
use super::writer::Storage;
use crate::bfs::dense::codec::Codec;

/// Two ranges of a file are read together if at most this many blocks lie between them.
const GAP_BLOCKS: usize = 8;

/// So much of the next code is prefetched. The processor follows on from there.
const PREFETCH_BYTES: usize = 8 << 10;

/// The rows of a side that no sweep is changing.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub index: &'a RowIndex,
    pub segments: &'a [Segment],
}

struct Request<'a> {
    place: Place,
    origin: Origin<'a>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Memory(&'a [u8]),
    File(&'a Segment),
    /// A row of another process.
    Foreign(usize),
    /// Where the current round has put it, and the segment that it came from unless it is foreign.
    Buffer(usize, Option<&'a Segment>),
}

/// A block of a file: the number of the file, and its number there.
type Block = (u64, usize);

pub struct CodeReader<'a> {
    storage: &'a Storage<'a>,
    core: &'a Core<'a>,
    remote: Option<&'a Remote>,
    buffer: &'a mut [u8],
    requests: Vec<Request<'a>>,
    /// The next request to be answered, and the first that no round has covered.
    next: usize,
    fetched: usize,
    /// The pieces that are to be loaded before the next round, with repeats.
    loads: Vec<(&'a RowIndex, &'a Segment, &'a Piece)>,
}

impl<'a> CodeReader<'a> {
    /// The memory of a request.
    pub const REQUEST_BYTES: usize = size_of::<Request>() + size_of::<[usize; 3]>();

    /// The `buffer` must begin at a block, and have two more of them than any code needs.
    pub fn new(
        storage: &'a Storage<'a>,
        core: &'a Core<'a>,
        remote: Option<&'a Remote>,
        buffer: &'a mut [u8],
    ) -> Self {
        Self {
            storage,
            core,
            remote,
            buffer,
            requests: Vec::new(),
            next: 0,
            fetched: 0,
            loads: Vec::new(),
        }
    }

    /// How many requests have not been answered.
    pub fn pending(&self) -> usize {
        self.requests.len() - self.next
    }

    /// Asks for a `row`. If it has a place in memory, its whole piece is loaded.
    pub fn request(&mut self, Stored { index, segments }: Stored<'a>, row: usize) {
        let place = index.places[row];
        if place.length > 0 && !index.own.contains(&row) {
            return self.push(place, Origin::Foreign(row));
        }
        if let Origin::File(segment) = self.request_at(segments, row, place)
            && let Some(piece) = self.piece(segment, place)
            && self.loads.last().is_none_or(|last| !std::ptr::eq(last.2, piece))
        {
            self.loads.push((index, segment, piece));
        }
    }

    /// Asks for a `row` of some `segments` that is needed only once.
    pub fn request_once(&mut self, segments: &'a [Segment], row: usize, place: Place) {
        self.request_at(segments, row, place);
    }

    fn request_at(&mut self, segments: &'a [Segment], row: usize, place: Place) -> Origin<'a> {
        let origin = match place.length {
            0 => Origin::Memory(&[]),
            _ => self.locate(&segments[Segment::with_row(segments, row)], place),
        };
        self.push(place, origin);
        origin
    }

    fn push(&mut self, place: Place, origin: Origin<'a>) {
        if self.pending() == 0 {
            self.requests.clear();
            (self.next, self.fetched) = (0, 0);
        }
        self.requests.push(Request { place, origin });
    }

    fn piece(&self, segment: &'a Segment, place: Place) -> Option<&'a Piece> {
        segment.pieces().get(place.offset as usize >> self.storage.piece_bytes.trailing_zeros())
    }

    fn locate(&self, segment: &'a Segment, place: Place) -> Origin<'a> {
        let code = self.piece(segment, place).and_then(|piece| piece.get(place.codes()));
        code.map_or(Origin::File(segment), Origin::Memory)
    }

    /// The next code, once its checksum has been verified. An empty row has none.
    pub fn next(&mut self) -> Result<&[u8]> {
        if self.next == self.fetched {
            self.fetch()?;
        }
        let Request { place, origin } = self.requests[self.next];
        self.next += 1;
        if let Some(Request { origin: Origin::Memory(later), .. }) = self.requests.get(self.next) {
            later.iter().take(PREFETCH_BYTES).step_by(64).for_each(prefetch);
        }
        match origin {
            Origin::Memory(code) => Ok(code),
            Origin::Buffer(first, segment) => {
                let code = &self.buffer[first..][..place.length as usize];
                let damage = || segment.map_or_else(out_of_step, Segment::damage);
                place.entry(0).matches(code).then_some(code).ok_or_else(damage)
            }
            Origin::File(_) | Origin::Foreign(_) => unreachable!("a round has covered it"),
        }
    }

    /// Decodes the next code into `row`, and returns true, unless it is that of an empty row.
    pub fn decode_next(&mut self, codec: &mut Codec, row: &mut [u64]) -> Result<bool> {
        match self.next()? {
            [] => Ok(false),
            code => codec
                .decode(code, row)
                .map(|()| true)
                .ok_or_else(|| Error::Inconsistent("a row has a code that is not valid".into())),
        }
    }

    /// Does the next round.
    fn fetch(&mut self) -> Result<()> {
        if !self.loads.is_empty() {
            self.core.lend_during(|| self.load_pieces())?;
        }
        let (mut blocks, mut foreign) = (FxHashMap::default(), FxHashMap::default());
        let mut foreign_bytes = 0;
        while let Some(&Request { place, mut origin }) = self.requests.get(self.fetched) {
            if let Origin::File(segment) = origin {
                origin = self.locate(segment, place);
                self.requests[self.fetched].origin = origin;
            }
            let most = (blocks.len() + 2) * BLOCK_BYTES + foreign_bytes + place.length as usize;
            match origin {
                Origin::Memory(_) | Origin::Buffer(..) => {}
                _ if most > self.buffer.len() => break,
                Origin::File(segment) => {
                    let (file, bytes) = in_file(segment, place.codes());
                    let numbers = bytes.start / BLOCK_BYTES..bytes.end.div_ceil(BLOCK_BYTES);
                    blocks.extend(numbers.map(|number| ((file.id(), number), file)));
                }
                Origin::Foreign(row) => {
                    if foreign.insert(row, place.length as usize).is_none() {
                        foreign_bytes += place.length as usize;
                    }
                }
            }
            self.fetched += 1;
        }
        if blocks.is_empty() && foreign.is_empty() {
            return Ok(());
        }

        let end = self.buffer.len() - foreign_bytes;
        let (reads, mut foreign) = (Read::plan(blocks, end / BLOCK_BYTES), Vec::from_iter(foreign));
        foreign.sort_unstable();
        self.core.lend_during(|| {
            reads.iter().try_for_each(|read| read.perform(self.buffer))?;
            match self.remote.filter(|_| !foreign.is_empty()) {
                Some(remote) => remote.fetch(&foreign, &mut self.buffer[end..]),
                None => Ok(()),
            }
        })?;

        // From here on, a foreign row has its place in the buffer instead of its length.
        foreign.iter_mut().fold(end, |first, (_, length)| first + std::mem::replace(length, first));
        for Request { place, origin } in &mut self.requests[self.next..self.fetched] {
            *origin = match *origin {
                Origin::File(segment) => {
                    let (file, bytes) = in_file(segment, place.codes());
                    Origin::Buffer(Read::place_of(&reads, file, bytes.start), Some(segment))
                }
                Origin::Foreign(row) => {
                    Origin::Buffer(foreign[foreign.partition_point(|other| other.0 < row)].1, None)
                }
                other => other,
            };
        }
        Ok(())
    }

    /// First loads the pieces that no other thread is loading, and then waits for the rest.
    fn load_pieces(&mut self) -> Result<()> {
        let mut busy = Vec::new();
        for (index, segment, piece) in self.loads.drain(..) {
            match piece.loading.try_lock() {
                Ok(_loading) => load(self.storage, index, segment, piece)?,
                Err(_) => busy.push(piece),
            }
        }
        busy.into_iter().for_each(|piece| drop(piece.loading.lock()));
        Ok(())
    }
}

/// The file of a `segment` that is not all in memory, and the range there of some of its `codes`.
fn in_file(segment: &Segment, codes: Range<usize>) -> (&DataFile, Range<usize>) {
    let (file, first) = segment.file.as_ref().expect("a segment is in memory or in a file");
    (&file.data, first + codes.start..first + codes.end)
}

/// Loads and checks a `piece`, unless it is loaded or the arena has no room for it yet.
fn load(storage: &Storage, index: &RowIndex, segment: &Segment, piece: &Piece) -> Result<()> {
    if piece.memory.get().is_some() {
        return Ok(());
    }
    let (file, bytes) = in_file(segment, piece.codes.clone());
    let blocks = blocks_around(bytes.clone());
    let Some(mut lease) = storage.arena.lease(blocks.len()) else { return Ok(()) };
    file.read_blocks(blocks.start, &mut lease)?;
    let first = bytes.start - blocks.start;
    let mut codes = &lease[first..];
    for entry in piece.rows.clone().map(|row| index.entry(row)) {
        let code = codes.split_off(..entry.length as usize).expect("a piece is whole rows");
        entry.matches(code).then_some(()).ok_or_else(|| segment.damage())?;
    }
    piece.memory.get_or_init(|| (lease, first));
    Ok(())
}

/// Adjacent blocks of a file, and the first block of the buffer that they go to.
struct Read<'a> {
    file: &'a DataFile,
    blocks: Range<usize>,
    place: usize,
}

impl<'a> Read<'a> {
    /// The reads of the `wanted` blocks, ascending, into a buffer with `room` for so many.
    fn plan(wanted: FxHashMap<Block, &'a DataFile>, room: usize) -> Vec<Self> {
        let (mut spare, mut wanted) = (room - wanted.len(), Vec::from_iter(wanted));
        wanted.sort_unstable_by_key(|(block, _)| *block);
        let mut reads: Vec<Self> = Vec::new();
        for ((id, number), file) in wanted {
            match reads.last_mut() {
                Some(last)
                    if last.file.id() == id
                        && number - last.blocks.end <= GAP_BLOCKS.min(spare) =>
                {
                    spare -= number - last.blocks.end;
                    last.blocks.end = number + 1;
                }
                last => {
                    let place = last.map_or(0, |last| last.place + last.blocks.len());
                    reads.push(Self { file, blocks: number..number + 1, place });
                }
            }
        }
        reads
    }

    fn perform(&self, buffer: &mut [u8]) -> Result<()> {
        let blocks = &mut buffer[self.place * BLOCK_BYTES..][..self.blocks.len() * BLOCK_BYTES];
        self.file.read_blocks(self.blocks.start * BLOCK_BYTES, blocks)
    }

    /// Where the `reads` put the byte at an `offset` of a `file`.
    fn place_of(reads: &[Self], file: &DataFile, offset: usize) -> usize {
        let block = (file.id(), offset / BLOCK_BYTES);
        let read = &reads[reads.partition_point(|read| (read.file.id(), read.blocks.end) <= block)];
        read.place * BLOCK_BYTES + offset - read.blocks.start * BLOCK_BYTES
    }
}
