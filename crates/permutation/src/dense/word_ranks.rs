//! The quick way between ranks and their successors, for the arrangements of one set of pieces that fit
//! a word, such as beads of a few colours. A move is a few rotations of the word, and a rank is the sum of
//! one look-up for each of its halves.

use std::collections::BTreeMap;

use strata_core::machine::cpu::Isa;
use strata_core::rank::{Encoder, Multisets};

/// The most bits in half of a word.
const MAX_HALF_BITS: u32 = 20;

/// Tables with more entries than this must be small beside the bit arrays, with so many ranks to an entry.
const FEW_ENTRIES: u64 = 1 << 12;
const RANKS_PER_ENTRY: u64 = 256;

/// A word has a field for each slot, the first in its highest bits, so that words and ranks have one order.
#[derive(Clone, Copy)]
pub struct WordLayout {
    slots: u32,
    width: u32,
}

impl WordLayout {
    /// `None` if the tables for so many `ranks` of these `slots` and `kinds` would be too large.
    pub fn new(slots: usize, kinds: usize, ranks: u64) -> Option<Self> {
        let this = Self { slots: slots.try_into().ok()?, width: kinds.next_power_of_two().ilog2() };
        let entries =
            1u64.checked_shl(this.high_bits()).filter(|_| this.high_bits() <= MAX_HALF_BITS)?;
        (kinds > 1 && entries <= FEW_ENTRIES.max(ranks / RANKS_PER_ENTRY)).then_some(this)
    }

    fn low_bits(self) -> u32 {
        self.slots / 2 * self.width
    }

    fn high_bits(self) -> u32 {
        self.slots * self.width - self.low_bits()
    }

    fn offset(self, slot: usize) -> u32 {
        (self.slots - 1 - slot as u32) * self.width
    }

    pub fn table_bytes(self) -> u64 {
        (12 << self.high_bits()) + (12 << self.low_bits())
    }

    /// How many copies of each of the `kinds` a `half` of so many `bits` holds.
    fn tally(self, half: u32, bits: u32, kinds: usize) -> Vec<usize> {
        let mut copies = vec![0; kinds];
        for offset in (0..bits).step_by(self.width as usize) {
            copies
                .get_mut((half >> offset) as usize % (1 << self.width))
                .into_iter()
                .for_each(|count| *count += 1);
        }
        copies
    }
}

pub struct WordRanks {
    low_bits: u32,
    /// For each high half: the rank of the first word with it, and where the low halves that go with it begin.
    first_ranks: Vec<u64>,
    first_lows: Vec<u32>,
    /// The low halves, ascending within each multiset, and the place of each within its multiset.
    lows: Vec<u32>,
    low_ranks: Vec<u32>,
    /// For each move, its left rotations of the word, each with the mask of the bits that it gives.
    moves: Vec<Vec<(u32, u64)>>,
}

impl WordRanks {
    /// There are so many `copies` of each kind. Each of the `moves` lists the slot from which each slot
    /// gets its piece.
    pub fn new(
        layout: WordLayout,
        copies: &[usize],
        moves: impl Iterator<Item = Vec<usize>>,
    ) -> Self {
        let (low_bits, high_bits) = (layout.low_bits(), layout.high_bits());
        let (mut by_multiset, mut low_ranks) = (BTreeMap::<_, Vec<u32>>::new(), Vec::new());
        for low in 0..1 << low_bits {
            let tally = layout.tally(low, low_bits, copies.len());
            let is_valid = tally.iter().sum::<usize>() == (layout.slots / 2) as usize;
            // The halves with a symbol that is no kind share the empty tally.
            let alike = by_multiset.entry(if is_valid { tally } else { Vec::new() }).or_default();
            low_ranks.push(alike.len() as u32);
            alike.push(low);
        }
        let (mut lows, mut ranges) = (Vec::new(), BTreeMap::new());
        for (multiset, alike) in by_multiset {
            ranges.insert(multiset, (lows.len() as u32, alike.len() as u64));
            lows.extend(alike);
        }
        let (mut first_ranks, mut first_lows, mut rank) = (Vec::new(), Vec::new(), 0);
        for high in 0..1 << high_bits {
            let used = layout.tally(high, high_bits, copies.len());
            let left: Option<Vec<usize>> =
                copies.iter().zip(used).map(|(all, used)| all.checked_sub(used)).collect();
            // A high half with a symbol that is no kind leaves more pieces than a low half has slots.
            let (first, count) =
                left.and_then(|left| ranges.get(&left).copied()).unwrap_or_default();
            first_ranks.push(rank);
            first_lows.push(first);
            rank += count;
        }
        first_ranks.push(rank);
        assert!(Multisets::<u64>::new(copies).is_ok_and(|all| all.count() == rank));

        let rotations = |sources: Vec<usize>| {
            let mut masks = BTreeMap::<u32, u64>::new();
            for (to, from) in sources.into_iter().enumerate() {
                let rotation = (64 + layout.offset(to) - layout.offset(from)) % 64;
                *masks.entry(rotation).or_default() |=
                    ((1 << layout.width) - 1) << layout.offset(to);
            }
            Vec::from_iter(masks)
        };
        Self {
            low_bits,
            first_ranks,
            first_lows,
            lows,
            low_ranks,
            moves: moves.map(rotations).collect(),
        }
    }

    /// The words of `ranks`. It is quickest if they ascend.
    #[inline(always)]
    fn words(&self, ranks: &[u64]) -> Vec<u64> {
        let (mut high, mut own, mut words) = (0, 0..0, Vec::with_capacity(ranks.len()));
        for &rank in ranks {
            if !own.contains(&rank) {
                let near = self
                    .first_ranks
                    .get(high..high + 16)
                    .filter(|near| near[0] <= rank && rank < near[15]);
                high = match near {
                    Some(near) => high + near.iter().filter(|&&first| first <= rank).count(),
                    None => self.first_ranks.partition_point(|&first| first <= rank),
                } - 1;
                own = self.first_ranks[high]..self.first_ranks[high + 1];
            }
            let low = self.lows[self.first_lows[high] as usize + (rank - own.start) as usize];
            words.push((high as u64) << self.low_bits | u64::from(low));
        }
        words
    }

    /// Appends the rank after each move, for one of `ranks` after the other.
    pub fn append_successors(&self, ranks: &[u64], out: &mut Vec<u64>) {
        Isa::best().run(
            #[inline(always)]
            || {
                let (words, first) = (self.words(ranks), out.len());
                out.resize(first + ranks.len() * self.moves.len(), 0);
                let mut images = vec![0; words.len()];
                for (by, rotations) in self.moves.iter().enumerate() {
                    images.fill(0);
                    for &(rotation, mask) in rotations {
                        for (image, word) in images.iter_mut().zip(&words) {
                            *image |= word.rotate_left(rotation) & mask;
                        }
                    }
                    for (ranks, image) in
                        out[first..].chunks_exact_mut(self.moves.len()).zip(&images)
                    {
                        let low = self.low_ranks[(image & ((1 << self.low_bits) - 1)) as usize];
                        ranks[by] =
                            self.first_ranks[(image >> self.low_bits) as usize] + u64::from(low);
                    }
                }
            },
        );
    }
}

#[test]
fn the_successors_have_the_ranks_of_the_moved_arrangements() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let copies = Vec::from_iter((0..random.usize(2..6)).map(|_| random.usize(1..5)));
        let (all, slots) = (Multisets::<u64>::new(&copies).unwrap(), copies.iter().sum());
        let Some(layout) = WordLayout::new(slots, copies.len(), all.count()) else { continue };
        let mut moves = vec![Vec::from_iter(0..slots); 3];
        moves.iter_mut().for_each(|sources| random.shuffle(sources));
        let mut ranks = Vec::from_iter((0..200).map(|_| random.u64(..all.count())));
        ranks[..150].sort_unstable();

        let (mut expected, mut found, mut symbols) = (Vec::new(), Vec::new(), vec![0; slots]);
        for &rank in &ranks {
            all.unrank(rank, &mut symbols).unwrap();
            let moved =
                |sources: &Vec<usize>| Vec::from_iter(sources.iter().map(|&from| symbols[from]));
            expected.extend(moves.iter().map(|sources| all.rank(&moved(sources)).unwrap()));
        }
        WordRanks::new(layout, &copies, moves.into_iter()).append_successors(&ranks, &mut found);
        assert_eq!(found, expected, "{copies:?}");
    }
}
