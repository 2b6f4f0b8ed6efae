//! Lists the rows of a product, one for each class of row keys, and the edges between them.
//!
//! This is a breadth-first search over the row keys. Threads look the successors of many rows up at
//! once, and then one thread numbers the new ones. At the end the rows are sorted by their keys.

use std::cmp::Ordering;

use indicatif::BinaryBytes;
use strata_core::error::{Error, Result};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::machine::memory::Mapped;
use strata_core::machine::{Resources, threads};
use strata_core::space::{Key, Wide};

use super::{BitFields, Coordinates, ImageTable, LeastImage, Map, Values};

/// The most bits in the key of a row.
pub const MAX_KEY_BITS: u32 = 256;

/// In the edge table: the move is forbidden.
pub const NO_EDGE: u32 = u32::MAX;

/// About how many edges a thread takes at a time, and how many such tasks it gets between two
/// rounds of numbering.
const TASK_EDGES: usize = 1 << 12;
const ROUND_TASKS: usize = 32;

/// A look-up is prefetched this many look-ups ahead.
const AHEAD: usize = 24;

/// Replaces a row key by the key to which a move really leads, or forbids the move.
pub type Adjust<'a> = dyn Fn(usize, &mut Values) -> bool + Sync + 'a;

pub struct RowSearch<'a> {
    pub space: &'a Coordinates,
    /// The maps by which the search goes. The first `edges_per_row` of them give the edges.
    pub maps: &'a [Map],
    pub edges_per_row: usize,
    pub adjust: Option<&'a Adjust<'a>>,
    /// A bound on the number of rows, which reserves only address space.
    pub most_rows: usize,
    pub resources: Resources,
    pub cancel: &'a CancelToken,
}

pub struct RowClasses {
    /// The key of each row, in `key_words` words.
    keys: Vec<u64>,
    key_words: usize,
    /// For each row and map: the row that it leads to, above the symmetry that gives that row's key.
    edges: Mapped<u32>,
    edges_per_row: usize,
    symmetry_bits: u32,
    /// False if no edge is [`NO_EDGE`].
    pub lacks_edges: bool,
    /// The size of each row's class. Empty without symmetry.
    pub weights: Vec<u16>,
}

impl RowClasses {
    pub fn symmetry_bits(order: usize) -> u32 {
        order.next_power_of_two().ilog2()
    }

    /// The most rows that an edge can name beside a symmetry.
    pub fn max_rows(order: usize) -> usize {
        (u32::MAX >> Self::symmetry_bits(order)) as usize
    }

    /// The memory of so many `rows`, once they are listed.
    pub fn bytes(rows: u64, key_bits: u32, edges_per_row: usize) -> u64 {
        rows * (8 * key_words(key_bits) + 4 * edges_per_row + 2) as u64
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.key_words
    }

    /// The row of the key with these `words`.
    pub fn row_of(&self, words: &[u64]) -> Option<usize> {
        let (mut rows, wanted) = (0..self.len(), &words[..self.key_words]);
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            match self.key(middle).iter().rev().cmp(wanted.iter().rev()) {
                Ordering::Less => rows.start = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => rows.end = middle,
            }
        }
        None
    }

    pub fn key(&self, row: usize) -> &[u64] {
        &self.keys[row * self.key_words..][..self.key_words]
    }

    /// The row that an `edge` leads to, and the symmetry that gives that row's key.
    #[inline(always)]
    pub fn unpack(&self, edge: u32) -> (u32, usize) {
        (edge >> self.symmetry_bits, (edge & ((1 << self.symmetry_bits) - 1)) as usize)
    }

    #[inline(always)]
    pub fn edges(&self, row: usize) -> &[u32] {
        &self.edges[row * self.edges_per_row..][..self.edges_per_row]
    }
}

fn key_words(bits: u32) -> usize {
    bits.div_ceil(64).next_power_of_two() as usize
}

impl RowSearch<'_> {
    /// `None` if there are more than `most_rows`.
    pub fn run(&self) -> Result<Option<RowClasses>> {
        match key_words(self.space.fields.bits()) {
            1 => self.run_with::<u64>(),
            2 => self.run_with::<u128>(),
            _ => self.run_with::<Wide<4>>(),
        }
    }

    fn run_with<K: Key>(&self) -> Result<Option<RowClasses>> {
        let Self { space, edges_per_row, resources, .. } = *self;
        let least = (!space.symmetries.is_empty())
            .then(|| LeastImage::new(&space.fields, &space.symmetries));
        let expander = Expander {
            search: self,
            table: ImageTable::<K>::new(&space.fields, self.maps),
            symmetry_bits: RowClasses::symmetry_bits(space.symmetry_order()),
            least: least.as_ref(),
        };
        let mut starts: Vec<K> =
            space.starts.iter().map(|start| space.fields.pack(start)).collect();
        least.iter().for_each(|least| drop(least.canonicalise(&mut starts)));
        let mut rows = RowIndex::new()?;
        starts.into_iter().try_for_each(|start| rows.number(start).map(drop))?;

        let affordable = resources.working_memory() as usize / (4 * edges_per_row.max(1));
        let reserved = self.most_rows.min(affordable).max(rows.keys.len());
        let mut edges = Mapped::<u32>::buffer((reserved * edges_per_row).max(1))?;
        let task_rows = TASK_EDGES.div_ceil(self.maps.len().max(1));
        let mut done = 0;
        while done < rows.keys.len() && edges_per_row > 0 {
            self.cancel.check()?;
            let end = rows.keys.len().min(done + task_rows * ROUND_TASKS * resources.threads);
            let tasks = rows.keys[done..end].chunks(task_rows).zip(
                edges[done * edges_per_row..end * edges_per_row]
                    .chunks_mut(task_rows * edges_per_row),
            );
            let unknown = threads::map(resources.threads, tasks, |(keys, edges)| {
                Ok(expander.expand(&rows, keys, edges))
            })?;
            for (task, unknown) in unknown.iter().enumerate() {
                let edges = &mut edges[(done + task * task_rows) * edges_per_row..];
                for (at, &(key, place)) in unknown.iter().enumerate() {
                    unknown.get(at + AHEAD).iter().for_each(|later| rows.prefetch(later.0));
                    let row = rows.number(key)?;
                    if let Some(edge) = edges.get_mut(place as usize) {
                        *edge |= row << expander.symmetry_bits;
                    }
                }
            }
            done = end;
            if rows.keys.len() > self.most_rows {
                return Ok(None);
            }
            let bytes = RowClasses::bytes(rows.keys.len() as u64, K::BITS, edges_per_row);
            // The hash table is gone by the time that sorting copies the rest.
            if bytes + bytes.max(size_of_val(&*rows.slots) as u64) > resources.working_memory() {
                let memory = BinaryBytes(resources.memory);
                return Err(Error::OutOfResources(format!(
                    "the dense engine needs a `memory()` above {memory} for this puzzle"
                )));
            }
        }

        let (keys, edges) = self.sorted(rows.into_keys(), edges)?;
        let weigh = |least: &LeastImage| {
            threads::map(resources.threads, keys.chunks(TASK_EDGES), |keys| {
                let found = least.canonicalise(&mut keys.to_vec()).into_iter();
                Ok(found
                    .map(|found| space.symmetry_order() as u16 / found.stabiliser)
                    .collect::<Vec<_>>())
            })
        };
        Ok(Some(RowClasses {
            weights: least.as_ref().map(weigh).transpose()?.unwrap_or_default().concat(),
            keys: bytemuck::cast_slice(&keys).to_vec(),
            key_words: size_of::<K>() / 8,
            lacks_edges: self.adjust.is_some() || self.maps.iter().any(Map::is_partial),
            edges,
            edges_per_row,
            symmetry_bits: expander.symmetry_bits,
        }))
    }

    /// Renumbers the rows in the order of their keys. A move then takes adjacent rows to rows that
    /// are near each other.
    fn sorted<K: Key>(&self, keys: Vec<K>, edges: Mapped<u32>) -> Result<(Vec<K>, Mapped<u32>)> {
        let (stride, bits) =
            (self.edges_per_row, RowClasses::symmetry_bits(self.space.symmetry_order()));
        let mut order: Vec<(K, u32)> = keys.into_iter().zip(0..).collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        let mut renumbered = vec![0; order.len()];
        (0u32..).zip(&order).for_each(|(new, &(_, old))| renumbered[old as usize] = new << bits);

        let mut sorted = Mapped::<u32>::buffer((order.len() * stride).max(1))?;
        let tasks = order.chunks(TASK_EDGES).zip(sorted.chunks_mut((TASK_EDGES * stride).max(1)));
        threads::map(
            self.resources.threads,
            tasks.take(order.len() * stride),
            |(order, sorted)| {
                let old_edges = |&(_, old): &(K, u32)| &edges[old as usize * stride..][..stride];
                for (at, (row, sorted)) in order.iter().zip(sorted.chunks_mut(stride)).enumerate() {
                    let later = order.get(at + AHEAD / 4).map(old_edges);
                    later.into_iter().flatten().step_by(8).for_each(prefetch);
                    for (new, &old) in sorted.iter_mut().zip(old_edges(row)) {
                        let row = renumbered.get((old >> bits) as usize);
                        *new = row.map_or(NO_EDGE, |row| row | old & ((1 << bits) - 1));
                    }
                }
                Ok(())
            },
        )?;
        Ok((order.into_iter().map(|(key, _)| key).collect(), sorted))
    }
}

struct Expander<'a, K> {
    search: &'a RowSearch<'a>,
    table: ImageTable<K>,
    least: Option<&'a LeastImage>,
    symmetry_bits: u32,
}

impl<K: Key> Expander<'_, K> {
    /// Fills the `edges` of the rows with these `keys`. Returns the successors that have no number
    /// yet, each with the place of its edge, which so far holds only the symmetry.
    fn expand(&self, rows: &RowIndex<K>, keys: &[K], edges: &mut [u32]) -> Vec<(K, u32)> {
        let (fields, edges_per_row) = (&self.search.space.fields, self.search.edges_per_row);
        let mut images = Vec::with_capacity((keys.len() + 1) * self.search.maps.len() + 16);
        let mut places = Vec::with_capacity(images.capacity());
        Isa::best().run(
            #[inline(always)]
            || {
                for (row, &key) in keys.iter().enumerate() {
                    self.table.apply_allowed(key, &mut images, |map| {
                        places.push((map as u32, (row * edges_per_row + map) as u32));
                    });
                }
            },
        );
        if let Some(adjust) = self.search.adjust {
            (images, places) = adjusted(fields, adjust, images, places);
        }
        let symmetries =
            self.least.map(|least| least.canonicalise(&mut images)).unwrap_or_default();

        let mut unknown = Vec::new();
        edges.fill(NO_EDGE);
        for (at, (&image, &(map, place))) in images.iter().zip(&places).enumerate() {
            images.get(at + AHEAD).iter().for_each(|&&later| rows.prefetch(later));
            let (row, has_edge) = (rows.find(image).ok(), (map as usize) < edges_per_row);
            if has_edge {
                let symmetry = symmetries.get(at).map_or(0, |found| found.symmetry.into());
                edges[place as usize] = row.unwrap_or(0) << self.symmetry_bits | symmetry;
            }
            if row.is_none() {
                unknown.push((image, if has_edge { place } else { u32::MAX }));
            }
        }
        unknown
    }
}

type Places = Vec<(u32, u32)>;

fn adjusted<K: Key>(
    fields: &BitFields,
    adjust: &Adjust,
    images: Vec<K>,
    places: Places,
) -> (Vec<K>, Places) {
    let adjust = |(image, place): (K, (u32, u32))| {
        let mut values = fields.unpack(image);
        adjust(place.0 as usize, &mut values).then(|| (fields.pack::<K>(&values), place))
    };
    images.into_iter().zip(places).filter_map(adjust).unzip()
}

/// Numbers keys in the order in which they come. It is a hash table with linear probing, written
/// here because the library's tables cannot be prefetched.
struct RowIndex<K> {
    keys: Vec<K>,
    /// Each slot has the words of a key, and then its number plus 1, which is 0 in an empty slot.
    slots: Mapped<u32>,
    slot_bits: u32,
}

impl<K: Key> RowIndex<K> {
    const SLOT_WORDS: usize = size_of::<K>() / 4 + 1;

    fn new() -> Result<Self> {
        Ok(Self { keys: Vec::new(), slots: Mapped::zeroed(Self::SLOT_WORDS << 10)?, slot_bits: 10 })
    }

    fn into_keys(self) -> Vec<K> {
        self.keys
    }

    #[inline(always)]
    fn home(&self, key: K) -> usize {
        let words: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&key));
        let mix = |hash: u64, word: &u64| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        };
        (words.iter().fold(0, mix) >> (64 - self.slot_bits)) as usize
    }

    #[inline(always)]
    fn prefetch(&self, key: K) {
        prefetch(&self.slots[self.home(key) * Self::SLOT_WORDS]);
    }

    /// The number of `key`, or else the empty slot where it belongs.
    #[inline(always)]
    fn find(&self, key: K) -> Result<u32, usize> {
        let mut slot = self.home(key);
        loop {
            let words = &self.slots[slot * Self::SLOT_WORDS..][..Self::SLOT_WORDS];
            let (stored, number) = words.split_at(Self::SLOT_WORDS - 1);
            let Some(number) = number[0].checked_sub(1) else { return Err(slot) };
            if bytemuck::pod_read_unaligned::<K>(bytemuck::cast_slice(stored)) == key {
                return Ok(number);
            }
            slot = (slot + 1) & ((1 << self.slot_bits) - 1);
        }
    }

    /// The number of `key`, which is given the next one if it is new.
    #[inline(always)]
    fn number(&mut self, key: K) -> Result<u32> {
        let slot = match self.find(key) {
            Ok(number) => return Ok(number),
            Err(slot) => slot,
        };
        self.keys.push(key);
        self.fill(slot, self.keys.len() - 1);
        if 2 * self.keys.len() > 1 << self.slot_bits {
            self.grow()?;
        }
        Ok(self.keys.len() as u32 - 1)
    }

    #[inline(always)]
    fn fill(&mut self, slot: usize, number: usize) {
        let words = &mut self.slots[slot * Self::SLOT_WORDS..][..Self::SLOT_WORDS];
        words[..Self::SLOT_WORDS - 1]
            .copy_from_slice(bytemuck::cast_slice(&self.keys[number..][..1]));
        words[Self::SLOT_WORDS - 1] = number as u32 + 1;
    }

    fn grow(&mut self) -> Result<()> {
        self.slot_bits += 1;
        self.slots = Mapped::zeroed(Self::SLOT_WORDS << self.slot_bits)?;
        for number in 0..self.keys.len() {
            self.keys.get(number + AHEAD).iter().for_each(|&&later| self.prefetch(later));
            let slot = self.find(self.keys[number]).expect_err("the keys are distinct");
            self.fill(slot, number);
        }
        Ok(())
    }
}
