//! The layout of the states within a row of the dense engine, and the permutation of the row's
//! bits, a *shuffle*, that a move causes.
//!
//! A row has one bit for every combination of the orders of three classes of pieces. An *order* is
//! the sequence of a class's labels by position. A move turns the order `s` into `s∘σ`, where the
//! permutation σ is the same for all states of the row. Classes 0 and 1 have up to four pieces, and
//! `quad.rs` splits each of their orders into one of 3 cosets and one of 8 elements:
//!
//! | Class | Selects |
//! |---|---|
//! | 0 | by its element, the bit within a byte; by its coset, the *block* of words |
//! | 1 | by its element, the byte within a word; by its coset, the block too |
//! | 2 | the word within the block |
//!
//! Instead of class 2, any other coordinate that moves independently of the rest may select the
//! word, such as the twists.
//!
//! So a move takes each word to one other word, and reorders it by three byte shuffles.
//!
//! A symmetry also renames the labels by some ρ, so that `s` becomes `ρ∘s∘σ`. That is again such a
//! shuffle if ρ keeps each class, and in classes 0 and 1 the pairs {0, 1} and {2, 3}.

mod quad;

use std::sync::OnceLock;

use crate::group::OrderedSet;
use crate::rank::{Encoder, Multisets, Permutations};
pub use quad::Quad;

/// The blocks of a row: three cosets of class 0 for each of the three of class 1.
pub const BLOCKS: usize = 9;

/// How the pieces are divided into classes.
#[derive(Debug, Clone, Copy)]
pub struct Classes {
    pub sizes: [usize; 3],
    /// True if the labels 0 and 1 of class 2 are treated as identical. That halves a row, and loses
    /// nothing if permutation parity determines which is which.
    pub twins: bool,
}

impl Classes {
    /// The most pieces in class 2. Rows then take up to 363 kB, and still fit a core's own cache.
    pub const MAX_WORD_PIECES: usize = 7;

    /// The classes for `pieces` distinct pieces, if rows can hold so many.
    pub fn new(pieces: usize, twins: bool) -> Option<Self> {
        let words = pieces.saturating_sub(8).max(2);
        let bits = pieces.checked_sub(words)?.min(4);
        let sizes = [bits, pieces - words - bits, words];
        (words <= Self::MAX_WORD_PIECES).then_some(Self { sizes, twins })
    }

    #[inline]
    pub fn pieces(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// How many states a row holds, if class 2 selects the word.
    pub fn row_states(&self) -> u32 {
        self.word_states() * self.word_orders().count()
    }

    /// How many states the words at one place of all blocks hold.
    pub fn word_states(&self) -> u32 {
        self.sizes[..2].iter().flat_map(|&size| 1..=size as u32).product()
    }

    pub fn row_words(&self) -> usize {
        BLOCKS * self.block_words()
    }

    /// The most renamings of class 2 that a [`Shuffle`] can tell apart.
    pub fn most_renamings(&self) -> usize {
        (1 << u16::BITS) / (1..=self.sizes[2]).product::<usize>()
    }

    /// Blocks are padded to whole 256-bit vectors.
    fn block_words(&self) -> usize {
        (self.word_orders().count() as usize).next_multiple_of(4)
    }

    fn word_orders(&self) -> Multisets<u32> {
        let mut copies = vec![1; self.sizes[2]];
        if self.twins {
            copies[..2].copy_from_slice(&[2, 0]);
        }
        Multisets::new(&copies).expect("class 2 is small")
    }
}

/// For each class, the new name of each label under a symmetry.
pub type Renaming = [Vec<usize>; 3];

/// The σ and the ρ of each class, as numbers. The default leaves every bit where it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Zeroable)]
pub struct Shuffle {
    pub bits: u8,
    pub bytes: u8,
    pub words: u16,
}

impl Shuffle {
    /// This shuffle with the words moved by one of the maps of [`Shuffles::with_word_maps`].
    pub fn with_word_map(self, map: usize) -> Self {
        Self { words: map as u16 + 1, ..self }
    }
}

/// The tables that carry out every [`Shuffle`] for one division into classes.
pub struct Shuffles {
    classes: Classes,
    /// The number of words in a block that hold states, and the number including padding.
    used_words: usize,
    block_words: usize,
    word_orders: Multisets<u32>,
    /// The encoders of σ for the two small classes and for class 2.
    sigmas: [Permutations<u32>; 2],
    quads: Vec<[Quad; 3]>,
    /// The distinct renamings of class 2, and what each symmetry adds to a shuffle's numbers.
    word_names: OrderedSet<Vec<usize>>,
    offsets: Vec<Shuffle>,
    /// For each ρ and σ of class 2, the source of each word of a block. Made when first used.
    word_maps: Vec<OnceLock<Box<[u32]>>>,
}

impl Shuffles {
    pub fn new(classes: Classes) -> Self {
        Self::with_symmetries(classes, &[])
    }

    /// The shuffles of moves, and of moves that are followed by a symmetry with one of `renamings`.
    /// Those must keep the twins together, and be at most [`Classes::most_renamings`].
    pub fn with_symmetries(classes: Classes, renamings: &[Renaming]) -> Self {
        let sigmas =
            [4, classes.sizes[2]].map(|n| Permutations::<u32>::new(n).expect("classes are small"));
        let [small_sigmas, word_sigmas] = sigmas.each_ref().map(|all| all.count() as usize);
        let mut small_names = OrderedSet::from_iter([quad::padded(&[])]);
        let mut word_names = OrderedSet::from_iter([Vec::from_iter(0..classes.sizes[2])]);
        let offset = |[bits, bytes, words]: &Renaming| {
            let mut small = |names| small_sigmas * small_names.insert_full(quad::padded(names)).0;
            let words = word_sigmas * word_names.insert_full(words.clone()).0;
            Shuffle { bits: small(bits) as u8, bytes: small(bytes) as u8, words: words as u16 }
        };
        let offsets = renamings.iter().map(offset).collect();
        assert!(word_names.len() <= classes.most_renamings());
        Self {
            classes,
            used_words: classes.word_orders().count() as usize,
            block_words: classes.block_words(),
            word_orders: classes.word_orders(),
            quads: small_names.into_iter().flat_map(quad::tables).collect(),
            word_maps: (0..word_names.len() * word_sigmas).map(|_| OnceLock::new()).collect(),
            word_names,
            offsets,
            sigmas,
        }
    }

    /// These shuffles with another coordinate in the place of class 2, which must be empty. A block
    /// has `words` words, and each of `maps` gives the source word of every word.
    pub fn with_word_maps(self, words: usize, maps: Vec<Vec<u32>>) -> Self {
        let block_words = words.next_multiple_of(4);
        let padded = |mut map: Vec<u32>| {
            assert!(map.len() <= words && map.iter().all(|&from| (from as usize) < words));
            map.extend(map.len() as u32..block_words as u32);
            OnceLock::from(map.into_boxed_slice())
        };
        let word_maps = [Vec::new()].into_iter().chain(maps).map(padded).collect();
        Self { used_words: words, block_words, word_maps, ..self }
    }

    /// How many states a row holds.
    pub fn row_states(&self) -> u32 {
        self.classes.word_states() * self.used_words as u32
    }

    /// The index, within its block, of the word that holds this `bit` of a row.
    pub fn word_of(&self, bit: u64) -> usize {
        bit as usize / 64 % self.block_words
    }

    pub fn classes(&self) -> Classes {
        self.classes
    }

    pub fn row_words(&self) -> usize {
        BLOCKS * self.block_words
    }

    /// The memory held once every shuffle has been used.
    pub fn bytes(&self) -> u64 {
        (self.word_maps.len() * self.block_words * size_of::<u32>()) as u64
    }

    /// The shuffle with the given σ for each class.
    pub fn shuffle(&self, sigmas: [&[usize]; 3]) -> Shuffle {
        let small = |sigma| self.sigmas[0].rank(&quad::padded(sigma)).expect("σ is a permutation");
        Shuffle {
            bits: small(sigmas[0]) as u8,
            bytes: small(sigmas[1]) as u8,
            words: self.sigmas[1].rank(sigmas[2]).expect("σ is a permutation") as u16,
        }
    }

    /// A `shuffle` without a renaming, followed by the renaming of a `symmetry`.
    #[inline]
    pub fn renamed(&self, shuffle: Shuffle, symmetry: usize) -> Shuffle {
        let Shuffle { bits, bytes, words } =
            self.offsets.get(symmetry).copied().unwrap_or_default();
        Shuffle {
            bits: shuffle.bits + bits,
            bytes: shuffle.bytes + bytes,
            words: shuffle.words + words,
        }
    }

    /// The bit within its row of the state with these orders.
    pub fn bit(&self, orders: [&[usize]; 3]) -> u64 {
        let [(coset0, bit), (coset1, byte)] = [0, 1].map(|c| quad::split(quad::padded(orders[c])));
        let order: Vec<usize> = orders[2].iter().map(|&label| self.word_label(label)).collect();
        let word = self.word_orders.rank(&order).expect("an order of class 2") as usize;
        (64 * ((3 * coset1 + coset0) * self.block_words + word) + 8 * byte + bit) as u64
    }

    /// A label of class 2, with both twins as 0.
    fn word_label(&self, label: usize) -> usize {
        if self.classes.twins && label == 1 { 0 } else { label }
    }

    /// The orders of the state at `bit` of its row. Twins come in ascending order.
    pub fn orders(&self, bit: u64) -> [Vec<usize>; 3] {
        let (bit, [size0, size1, size2]) = (bit as usize, self.classes.sizes);
        let (block, word) = (bit / 64 / self.block_words, bit / 64 % self.block_words);
        let mut order = vec![0; size2];
        self.word_orders.unrank(word as u32, &mut order).expect("padding is never set");
        if let (true, Some(second)) = (self.classes.twins, order.iter().rposition(|&x| x == 0)) {
            order[second] = 1;
        }
        let small = |coset, element, size| quad::join(coset, element)[..size].to_vec();
        [small(block % 3, bit % 8, size0), small(block / 3, bit / 8 % 8, size1), order]
    }

    /// The shuffle of a move. `members` lists the pieces that belong to a class, in the order of
    /// their positions after the move. Each item is the piece's class, and its index by position
    /// among that class's pieces before the move.
    #[inline]
    pub fn shuffle_of_move(&self, members: impl Iterator<Item = (usize, usize)>) -> Shuffle {
        let (mut sigmas, mut lengths) = ([[0; Classes::MAX_WORD_PIECES]; 3], [0; 3]);
        for (class, nth) in members {
            sigmas[class][lengths[class]] = nth;
            lengths[class] += 1;
        }
        self.shuffle([0, 1, 2].map(|class| &sigmas[class][..lengths[class]]))
    }

    #[inline(always)]
    pub fn block_words(&self) -> usize {
        self.block_words
    }

    /// The permutations of the bits and of the bytes for destination `block`, and its source block.
    #[inline(always)]
    pub fn block_source(&self, shuffle: Shuffle, block: usize) -> (&Quad, &Quad, usize) {
        let bits = &self.quads[usize::from(shuffle.bits)][block % 3];
        let bytes = &self.quads[usize::from(shuffle.bytes)][block / 3];
        (bits, bytes, 3 * bytes.coset + bits.coset)
    }

    /// The source of each word of a block. It has `block_words` entries, each below that number.
    #[inline(always)]
    pub fn word_map(&self, shuffle: Shuffle) -> &[u32] {
        self.word_maps[usize::from(shuffle.words)].get_or_init(|| self.make_word_map(shuffle))
    }

    fn make_word_map(&self, shuffle: Shuffle) -> Box<[u32]> {
        let mut sigma = vec![0; self.classes.sizes[2]];
        let (number, sigmas) = (u32::from(shuffle.words), self.sigmas[1].count());
        self.sigmas[1].unrank(number % sigmas, &mut sigma).expect("a rank from `shuffle`");
        let names = &self.word_names[(number / sigmas) as usize];
        let mut order = sigma.clone();
        let source = |word: u32| match self.word_orders.unrank(word, &mut order) {
            Ok(()) => {
                let moved: Vec<usize> =
                    sigma.iter().map(|&from| self.word_label(names[order[from]])).collect();
                self.word_orders.rank(&moved).expect("the same pieces")
            }
            Err(_padding) => word,
        };
        (0..self.block_words as u32).map(source).collect()
    }
}
