//! A block of a distance table. Its values are kept as *bit planes*: plane p has bit p of the value of
//! each state.
//!
//! Many bits of an array may stand for no reachable state. So a stored block has a compressed mask of
//! the states that were reached, and its planes have a bit only for those.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;
use zstd::bulk::{Compressor, Decompressor};

/// An encoder keeps the codes of so many masks.
pub const KEPT_MASKS: usize = 8;

/// A block with a bit in each plane for every bit of the array.
#[derive(Default)]
pub struct Planes {
    pub reached: Vec<u64>,
    /// The planes, one after another.
    bits: Vec<u64>,
}

impl Planes {
    /// Makes this a block of so many `words` in which nothing is reached.
    pub fn clear(&mut self, words: usize) {
        self.reached.clear();
        self.reached.resize(words, 0);
        self.bits.clear();
    }

    fn plane_mut(&mut self, number: u32) -> (&mut [u64], &[u64]) {
        let (words, first) = (self.reached.len(), number as usize * self.reached.len());
        self.bits.resize(self.bits.len().max(first + words), 0);
        (&mut self.bits[first..][..words], &self.reached)
    }

    /// Sets the bits of a plane for those `states` that are not reached yet.
    #[inline(always)]
    fn or_new(&mut self, number: u32, states: &[u64]) {
        let (plane, reached) = self.plane_mut(number);
        for ((word, state), reached) in plane.iter_mut().zip(states).zip(reached) {
            *word |= state & !reached;
        }
    }

    /// Gives `value` to those of `states` that have none.
    pub fn add_layer(&mut self, value: u32, states: &[u64]) {
        ones(value).for_each(|number| self.or_new(number, states));
        or(&mut self.reached, states);
    }

    /// Gives the states that have no value those of other `planes`.
    pub fn add_planes<'a>(&mut self, planes: impl Iterator<Item = &'a [u64]> + Clone) {
        Isa::best().run(
            #[inline(always)]
            || {
                for (number, plane) in (0..).zip(planes.clone()) {
                    self.or_new(number, plane);
                }
                for plane in planes {
                    or(&mut self.reached, plane);
                }
            },
        );
    }

    /// The value of the first state that is reached.
    pub fn first_value(&self) -> Option<u32> {
        let at = self.reached.iter().position(|&word| word != 0)?;
        let bit = self.reached[at].trailing_zeros();
        let planes = (0..).zip(self.bits.chunks(self.reached.len()));
        Some(planes.fold(0, |value, (number, plane): (u32, _)| {
            value | ((plane[at] >> bit & 1) as u32) << number
        }))
    }

    /// Puts the states that have `value` into `states`, and makes them count as not reached.
    pub fn take(&mut self, value: u32, states: &mut Vec<u64>) {
        states.clone_from(&self.reached);
        let planes = self.bits.chunks(self.reached.len());
        if value.unbounded_shr(planes.len() as u32) != 0 {
            return states.fill(0);
        }
        for (number, plane) in planes.enumerate() {
            let flip = if value >> number & 1 == 1 { 0 } else { u64::MAX };
            states.iter_mut().zip(plane).for_each(|(state, word)| *state &= word ^ flip);
        }
        self.reached.iter_mut().zip(&*states).for_each(|(reached, state)| *reached &= !state);
    }
}

#[inline(always)]
pub fn or(words: &mut [u64], other: &[u64]) {
    words.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

pub struct BlockEncoder {
    zstd: Compressor<'static>,
    packed: Vec<u64>,
    /// The latest masks, each with its code. Most blocks share their mask with many others.
    masks: VecDeque<(Vec<u64>, Vec<u8>)>,
}

impl BlockEncoder {
    pub fn new() -> Self {
        let zstd = Compressor::new(1).expect("a level that zstd has");
        Self { zstd, packed: Vec::new(), masks: VecDeque::new() }
    }

    fn compressed(&mut self, mask: &[u64]) -> &[u8] {
        let at = self.masks.iter().position(|known| known.0 == mask).unwrap_or_else(|| {
            let code = self.zstd.compress(bytemuck::cast_slice(mask)).expect("memory for a mask");
            self.masks.truncate(KEPT_MASKS - 1);
            self.masks.push_front((mask.into(), code));
            0
        });
        &self.masks[at].1
    }

    /// Appends the code of a block, which is empty if nothing is reached.
    pub fn encode(&mut self, block: &Planes, out: &mut Vec<u8>) {
        let (isa, reached) = (Isa::best(), &block.reached[..]);
        let states = isa.population(reached);
        if states == 0 {
            return;
        }
        let (header, mut stored, mut full) = (out.len(), 0u32, 0u32);
        out.extend([0; 8]);
        for (number, plane) in block.bits.chunks(reached.len()).enumerate() {
            match isa.population(plane) {
                0 => {}
                set if set == states => full |= 1 << number,
                _ => {
                    stored |= 1 << number;
                    pack(isa, plane, reached, &mut self.packed);
                    out.extend(bytemuck::cast_slice(&self.packed[..states.div_ceil(64) as usize]));
                }
            }
        }
        let plane_words = states.div_ceil(64) as u32;
        out[header..][..8].copy_from_slice(bytemuck::cast_slice(&[stored, full]));
        out.extend(self.compressed(reached));
        out.extend(plane_words.to_le_bytes());
    }
}

/// The bits of `plane` under `mask`, without gaps.
fn pack(isa: Isa, plane: &[u64], mask: &[u64], packed: &mut Vec<u64>) {
    packed.resize(plane.len() + 1, 0);
    let packed = &mut packed[..];
    isa.specialise(
        #[inline(always)]
        move |isa| {
            let (mut bits, mut last) = (0, 0);
            for (&word, &mask) in plane.iter().zip(mask) {
                let (used, count, own) =
                    (bits % 64, mask.count_ones() as usize, isa.extract(word, mask));
                let (low, high) = (last | own << used, own >> 1 >> (63 - used));
                packed[bits / 64] = low;
                last = select_unpredictable(used + count >= 64, high, low);
                bits += count;
            }
            packed[bits / 64] = last;
        },
    );
}

/// The parts of a block's code, unless that is empty.
pub struct Code<'a> {
    /// Which planes are stored, and which are set for all states. The others are set for none.
    stored: u32,
    full: u32,
    /// The stored planes, each of `plane_words`.
    packed: &'a [u8],
    plane_words: usize,
    pub compressed_mask: &'a [u8],
}

impl<'a> Code<'a> {
    pub fn split(code: &'a [u8]) -> Option<Self> {
        let (header, rest) = code.split_first_chunk::<8>()?;
        let (rest, plane_words) = rest.split_last_chunk()?;
        let [stored, full]: [u32; 2] = bytemuck::pod_read_unaligned(header);
        let plane_words = u32::from_le_bytes(*plane_words) as usize;
        let (packed, compressed_mask) =
            rest.split_at_checked(8 * stored.count_ones() as usize * plane_words)?;
        Some(Self { stored, full, packed, plane_words, compressed_mask })
    }

    /// The value of a `bit`, given the block's own `mask`.
    pub fn value(&self, mask: &Mask, bit: usize) -> u32 {
        let word = mask.reached[bit / 64];
        if word >> (bit % 64) & 1 == 0 {
            return 0;
        }
        let rank = (mask.ranks[bit / 64] + (word & ((1 << (bit % 64)) - 1)).count_ones()) as usize;
        ones(self.stored).enumerate().fold(self.full, |value, (at, number)| {
            let byte = self.packed[8 * at * self.plane_words + rank / 8];
            value | u32::from(byte >> (rank % 8) & 1) << number
        })
    }
}

/// The states of a block that are reached.
#[derive(Clone, Default)]
pub struct Mask {
    reached: Vec<u64>,
    /// For each word of `reached`, the number of set bits before it.
    ranks: Vec<u32>,
}

impl Mask {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.reached[..]) + size_of_val(&self.ranks[..])
    }
}

/// A stored block, ready for look-ups.
pub struct Block {
    zstd: Decompressor<'static>,
    pub mask: Mask,
    stored: u32,
    full: u32,
    /// The stored planes, and two spare words.
    packed: Vec<u64>,
    plane_words: usize,
}

impl Block {
    pub fn new() -> Self {
        let (zstd, mask, packed) = Default::default();
        Self { zstd, mask, stored: 0, full: 0, packed, plane_words: 0 }
    }

    /// `None` if `code` is not that of a block of so many `words`.
    #[must_use]
    pub fn decode(&mut self, code: &[u8], words: usize) -> Option<()> {
        let Mask { reached, ranks } = &mut self.mask;
        reached.clear();
        reached.resize(words, 0);
        (self.stored, self.full) = (0, 0);
        if code.is_empty() {
            return Some(());
        }
        let Code { stored, full, packed, plane_words, compressed_mask } = Code::split(code)?;
        (self.stored, self.full, self.plane_words) = (stored, full, plane_words);
        self.packed.resize(packed.len() / 8 + 2, 0);
        bytemuck::cast_slice_mut(&mut self.packed)[..packed.len()].copy_from_slice(packed);

        let bytes: &mut [u8] = bytemuck::cast_slice_mut(reached);
        let is_whole = self.zstd.decompress_to_buffer(compressed_mask, bytes).ok()? == 8 * words;
        ranks.resize(words, 0);
        let states = Isa::best().run(
            #[inline(always)]
            || {
                ranks.iter_mut().zip(&*reached).fold(0, |before, (rank, word)| {
                    *rank = before;
                    before + word.count_ones()
                })
            },
        );
        (is_whole && states.div_ceil(64) as usize == plane_words).then_some(())
    }

    pub fn value(&self, bit: usize) -> u32 {
        let Self { stored, full, plane_words, .. } = *self;
        let packed = bytemuck::cast_slice(&self.packed);
        Code { stored, full, packed, plane_words, compressed_mask: &[] }.value(&self.mask, bit)
    }

    pub fn expand(&self, planes: &mut Planes) {
        planes.clear(self.mask.reached.len());
        planes.reached.copy_from_slice(&self.mask.reached);
        ones(self.full)
            .for_each(|number| planes.plane_mut(number).0.copy_from_slice(&self.mask.reached));
        for (at, number) in ones(self.stored).enumerate() {
            let (packed, plane) =
                (&self.packed[at * self.plane_words..], planes.plane_mut(number).0);
            Isa::best().specialise(
                #[inline(always)]
                move |isa| {
                    for ((word, &mask), &rank) in
                        plane.iter_mut().zip(&self.mask.reached).zip(&self.mask.ranks)
                    {
                        let at = rank as usize / 64;
                        let pair = u128::from(packed[at]) | u128::from(packed[at + 1]) << 64;
                        *word = isa.deposit((pair >> (rank % 64)) as u64, mask);
                    }
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_gives_back_the_first_value_of_each_state_and_takes_any_code() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (words, density) = (random.usize(1..40), random.f64().powi(3));
            let (mut planes, mut expected) = (Planes::default(), vec![0; 64 * words]);
            planes.clear(words);
            let first = random.u32(1..1 << 20) >> random.u32(..20) | 1;
            for value in first..first + random.u32(..9) {
                let mut states = vec![0; words];
                for bit in (0..64 * words).filter(|_| random.f64() < density) {
                    states[bit / 64] |= 1 << (bit % 64);
                    expected[bit] = if expected[bit] == 0 { value } else { expected[bit] };
                }
                planes.add_layer(value, &states);
            }
            let (mut code, mut block) = (Vec::new(), Block::new());
            BlockEncoder::new().encode(&planes, &mut code);
            block.decode(&code, words).unwrap();
            assert!((0..64 * words).map(|bit| block.value(bit)).eq(expected.iter().copied()));

            let (mut found, mut states) = (vec![0; 64 * words], Vec::new());
            block.expand(&mut planes);
            while let Some(value) = planes.first_value() {
                planes.take(value, &mut states);
                let bits = (0..64 * words).filter(|bit| states[bit / 64] >> (bit % 64) & 1 == 1);
                bits.for_each(|bit| found[bit] = value);
            }
            assert_eq!(found, expected);

            if !code.is_empty()
                && block.decode(&strata_core::fuzz::mutate(&code, &mut random), words).is_some()
            {
                block.value(random.usize(..64 * words));
                block.expand(&mut planes);
            }
        }
    }
}
