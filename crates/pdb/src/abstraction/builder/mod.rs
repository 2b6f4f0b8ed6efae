//! Fills a table by a BFS from the goal, within the table's own memory.
//!
//! The largest code marks an entry that has not been reached, and the others stand for consecutive
//! distances. When they run out while few entries have been reached, codes 0 and 1 are merged and
//! the others move down. A move takes a row to one other row, which stays in the cache meanwhile.

mod by_entries;
mod by_planes;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use strata_core::error::Result;
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::cpu::Isa;
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads;

use super::layout::{Layout, STRIPE_BYTES};
use super::planes::{BLOCKS, Codes, Plane};
use super::rows::RowClasses;

/// Code 0 takes no larger share of the entries than this.
const MAX_MERGED_SHARE: f64 = 0.08;

/// The search ends once it has reached this share of the entries, since the rest gains little.
const ENOUGH_SHARE: f64 = 0.97;

/// A byte holds a distance, and 255 stands for any greater number of moves.
const MAX_DISTANCE: usize = 254;

/// Against pushing an entry through a move: the time to pull one, to load a word of a plane, and to find
/// the places of an entry in a plane.
const PULL_COST: f64 = 1.5;
const WORD_COST: f64 = 0.6;
const PLACE_COST: f64 = 1.0;

/// A thread takes this many blocks at a time if a plane has those of several rows.
const SHARED_PLANE_BLOCKS: usize = 1 << 13;

/// A thread takes rows of about this many bytes at a time.
const TASK_BYTES: usize = 1 << 18;

/// The values of the last two coordinates.
type Entry = [u16; 2];

#[derive(Default)]
struct Lists {
    listed: Vec<Entry>,
    found: Vec<Entry>,
    /// One for the sources of a move, and one for each 64 blocks of the row that is being filled.
    source: Plane,
    sums: Vec<Plane>,
    places: Vec<[u32; 2]>,
}

/// The threads, each with its lists.
struct Workers<'a> {
    lists: Vec<Lists>,
    rows: usize,
    cancel: &'a CancelToken,
}

impl Workers<'_> {
    /// Does `work` on all rows, `step` of them at a time.
    fn map<R: Send>(
        &mut self,
        step: usize,
        work: impl Fn(Range<usize>, &mut Lists) -> R + Sync,
    ) -> Result<Vec<R>> {
        threads::share(&mut self.lists, (0..self.rows).step_by(step), |lists, first| {
            self.cancel.check()?;
            Ok(work(first..self.rows.min(first + step), lists))
        })
    }
}

/// How the next layer is found.
#[derive(Clone, Copy)]
enum Way {
    Push,
    Pull,
    Planes,
    SharedPlanes,
}

struct Builder<'a> {
    layout: &'a Layout,
    rows: Vec<Mutex<&'a mut [u8]>>,
    /// For each coordinate and move, the successor of each value, and its predecessor.
    forward: [Vec<Vec<u16>>; 4],
    backward: [Vec<Vec<u16>>; 4],
    codes: Codes,
    unreached: u8,
}

impl Layout {
    pub fn build(&self, threads: usize, cancel: &CancelToken) -> Result<Mapped<u8>> {
        self.build_by(None, threads, cancel)
    }

    /// The table as each way alone builds it.
    #[cfg(feature = "testing")]
    pub fn build_each_way(&self) -> [Mapped<u8>; 4] {
        [Way::Push, Way::Pull, Way::Planes, Way::SharedPlanes]
            .map(|way| self.build_by(Some(way), 2, &CancelToken::new()).unwrap())
    }

    fn build_by(
        &self,
        only: Option<Way>,
        threads: usize,
        cancel: &CancelToken,
    ) -> Result<Mapped<u8>> {
        let mut table = Mapped::zeroed(self.bytes())?;
        let (rows, distances) = table.split_at_mut(self.bytes() - STRIPE_BYTES);
        let builder = &Builder {
            layout: self,
            rows: rows.chunks_mut(self.row_bytes).map(Mutex::new).collect(),
            forward: self.coordinates.each_ref().map(|coordinate| coordinate.tables(false)),
            backward: self.coordinates.each_ref().map(|coordinate| coordinate.tables(true)),
            codes: Codes::new(self.entry_bits),
            unreached: self.code_mask(),
        };
        let lists = (0..threads).map(|_| Lists::default()).collect();
        let mut workers = Workers { lists, rows: builder.rows.len(), cancel };
        let step = TASK_BYTES.div_ceil(self.row_bytes);
        workers.map(step, |rows, _| rows.for_each(|row| builder.row(row).fill(u8::MAX)))?;
        builder.reach(&mut builder.row(0), 0, 0);
        builder.row(0)[STRIPE_BYTES - 1] = 0;

        let [.., blocks, entries] = &self.coordinates;
        let all = (builder.rows.len() * blocks.size * entries.size) as u64;
        // The sizes of the layers, and the largest distance that has code 0.
        let (mut layers, mut base) = (vec![1], 0);
        let share = |layers: &[u64]| layers.iter().sum::<u64>() as f64 / all as f64;
        while let Some(&last @ 1..) = layers.last()
            && share(&layers) < ENOUGH_SHARE
            && layers.len() < MAX_DISTANCE
        {
            if layers.len() - base == usize::from(builder.unreached) {
                if share(&layers[..base + 2]) > MAX_MERGED_SHARE {
                    break;
                }
                base += 1;
                workers.map(step, |rows, _| {
                    rows.for_each(|row| builder.merge_lowest(row, base as u8))
                })?;
            }
            let code = (layers.len() - base) as u8;
            let way = only.unwrap_or_else(|| {
                builder.cheapest_way(last as f64 / all as f64, 1.0 - share(&layers))
            });
            let task = if matches!(way, Way::SharedPlanes) {
                SHARED_PLANE_BLOCKS.div_ceil(blocks.size)
            } else {
                step
            };
            workers.map(task, |rows, lists| builder.expand(rows, code, way, lists))?;
            let counts = workers.map(step, |rows, lists| {
                rows.map(|row| builder.complete(row, code, lists)).sum::<u64>()
            })?;
            layers.push(counts.iter().sum());
        }
        for (code, distance) in distances.iter_mut().enumerate() {
            *distance = (base + code).min(layers.len()) as u8;
        }
        Ok(table)
    }
}

impl<'a> Builder<'a> {
    /// The way to the next layer, given the shares of the entries that are in the last, and unreached.
    fn cheapest_way(&self, last: f64, unreached: f64) -> Way {
        let Layout { coordinates: [.., blocks, entries], block_bytes, moves, .. } = self.layout;
        let (block, size) =
            (WORD_COST * (block_bytes / STRIPE_BYTES + 4) as f64, entries.size as f64);
        let planes = block * blocks.size.next_multiple_of(BLOCKS) as f64 + PLACE_COST * size;
        // An entry is done at its first move into the last layer.
        let tried = (2.0 / (last * *moves as f64)).min(1.0);
        let costs = [
            (Way::Push, last),
            (Way::Pull, PULL_COST * unreached * tried),
            (Way::Planes, planes / size / blocks.size as f64),
            (Way::SharedPlanes, 2.0 * block / size + 0.5 / BLOCKS as f64),
        ];
        costs
            .into_iter()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(Way::Push, |cheapest| cheapest.0)
    }

    fn row(&self, row: usize) -> MutexGuard<'_, &'a mut [u8]> {
        self.rows[row].lock().expect("nothing panics under the lock")
    }

    #[inline(always)]
    fn matches(&self, stripe: [u8; STRIPE_BYTES], code: u8) -> u128 {
        let [low, high] = self.codes.matches(stripe, code);
        u128::from(low) | u128::from(high) << 64
    }

    /// Gives `code` to the entry at a bit `offset`, if that has not been reached.
    #[inline(always)]
    fn reach(&self, row: &mut [u8], offset: u32, code: u8) {
        let (byte, shift) = (&mut row[offset as usize / 8], offset % 8);
        // Only the largest code carries, and a branch here would be mispredicted.
        let is_new = ((*byte >> shift & self.unreached) + 1) >> self.layout.entry_bits;
        *byte ^= (is_new * (self.unreached ^ code)) << shift;
    }

    /// The row to which a move takes `row` by these `tables`, and the symmetry on the way.
    #[inline(always)]
    fn other_row(&self, tables: &[Vec<Vec<u16>>; 4], row: usize, by: usize) -> (usize, usize) {
        let (rows, [first, second]) =
            (&self.layout.rows, self.layout.rows.pairs[row].map(usize::from));
        RowClasses::unpack(rows.entries[rows.key([tables[0][by][first], tables[1][by][second]])])
    }

    /// Does the part of some rows in giving `code` to the next layer.
    fn expand(&self, rows: Range<usize>, code: u8, way: Way, lists: &mut Lists) {
        let isa = Isa::best();
        match way {
            Way::Push => rows.for_each(|row| {
                isa.run(
                    #[inline(always)]
                    || {
                        self.in_parts(
                            row,
                            code - 1,
                            lists,
                            #[inline(always)]
                            |lists| self.push(row, code, &lists.listed),
                        )
                    },
                )
            }),
            Way::Pull => rows.for_each(|row| {
                isa.run(
                    #[inline(always)]
                    || {
                        self.in_parts(
                            row,
                            self.unreached,
                            lists,
                            #[inline(always)]
                            |lists| self.pull(row, code, lists),
                        )
                    },
                )
            }),
            Way::Planes => rows.for_each(|row| {
                isa.run(
                    #[inline(always)]
                    || self.pull_planes(row, code, lists),
                )
            }),
            Way::SharedPlanes => isa.run(
                #[inline(always)]
                || self.pull_shared_planes(rows, code, lists),
            ),
        }
    }

    /// Gives `code` to the images of its entries under the symmetries that fix the row, and counts them
    /// all.
    fn complete(&self, row: usize, code: u8, lists: &mut Lists) -> u64 {
        let all = &self.layout.rows.stabilisers;
        let later = &all[all.partition_point(|&(other, _)| (other as usize) < row)..];
        let own = &later[..later.partition_point(|&(other, _)| other as usize == row)];
        if !own.is_empty() {
            self.in_parts(row, code, lists, |lists| {
                for &(_, symmetry) in own {
                    self.reach_images(row, symmetry.into(), code, &lists.listed);
                }
            });
        }
        Isa::best().run(
            #[inline(always)]
            || {
                let mut count = 0;
                for &stripe in self.row(row).as_chunks().0 {
                    count += u64::from(self.matches(stripe, code).count_ones());
                }
                count
            },
        )
    }

    /// Merges code 1, which stands for `distance`, into code 0.
    fn merge_lowest(&self, row: usize, distance: u8) {
        for bytes in self.row(row).as_chunks_mut::<STRIPE_BYTES>().0 {
            let stripe = u128::from_le_bytes(*bytes);
            if stripe != u128::MAX {
                let [staying, merged] = [
                    self.matches(*bytes, 0) | self.matches(*bytes, self.unreached),
                    self.matches(*bytes, 1),
                ];
                *bytes = (stripe - (self.matches([0; STRIPE_BYTES], 0) ^ staying)).to_le_bytes();
                if merged != 0 {
                    bytes[STRIPE_BYTES - 1] = distance.min(bytes[STRIPE_BYTES - 1]);
                }
            }
        }
    }
}
