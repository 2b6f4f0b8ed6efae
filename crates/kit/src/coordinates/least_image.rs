//! Finds the least image of a key under a group of symmetries, which is the key of its class.
//!
//! Only the first bits of the images are computed for all symmetries. Each has a SIMD lane, which
//! holds those bits above the number of the symmetry. The least lane then names the symmetry whose
//! whole image is needed, unless several lanes begin alike.

use strata_core::machine::cpu::Isa;
use strata_core::space::Key;

use super::symmetries::Least;
use super::whole_images::WholeImages;
use super::{BitFields, MAX_SYMMETRIES, Map};

const INDEX_BITS: u32 = MAX_SYMMETRIES.ilog2();
const PREFIX_BITS: u32 = u32::BITS - INDEX_BITS;

/// It is faster to compute all images whole if they take at most so many words together, and if no
/// coordinate has more than so many bits.
const FEW_WORDS: usize = 8;
const NARROW_BITS: u32 = 8;

const BLOCK_KEYS: usize = 32;

const LANES: usize = 16;
type Lanes = [u32; LANES];

pub enum LeastImage {
    Prefixes(Prefixes),
    Short(WholeImages<u64>),
    Long(WholeImages<u128>),
}

pub struct Prefixes {
    fields: BitFields,
    order: usize,
    /// For each group of [`LANES`] symmetries and each code, its contribution to their lanes.
    prefixes: Vec<Lanes>,
    /// The numbers of the symmetries. A lane without one is never the least.
    numbers: Vec<Lanes>,
    /// For each symmetry: its table, and the offset of the field that each coordinate goes to.
    values: Vec<u32>,
    offsets: Vec<u32>,
}

impl LeastImage {
    /// The memory for each of the [`entries`](Self::entries), with that of the symmetries themselves.
    pub const ENTRY_BYTES: u64 = 14;

    /// The number of entries in the largest table for a group of this `order`.
    pub fn entries(codes: usize, order: usize) -> usize {
        codes * order.next_multiple_of(LANES)
    }

    /// `symmetries` must be a group of at most [`MAX_SYMMETRIES`], with the identity first.
    pub fn new(fields: &BitFields, symmetries: &[Map]) -> Self {
        let (words, is_narrow) = (
            fields.bits().div_ceil(64) as usize,
            (0..fields.len()).all(|at| fields.width(at) <= NARROW_BITS),
        );
        match (words, is_narrow && words * symmetries.len() <= FEW_WORDS) {
            (1, true) => Self::Short(WholeImages::new(fields, symmetries)),
            (2, true) => Self::Long(WholeImages::new(fields, symmetries)),
            _ => Self::Prefixes(Prefixes::new(fields, symmetries)),
        }
    }

    /// Replaces each of `keys` by its least image, without any payload, and says how.
    #[inline(never)]
    pub fn canonicalise<K: Key>(&self, keys: &mut [K]) -> Vec<Least> {
        let mut found = vec![Least { symmetry: 0, stabiliser: 1 }; keys.len()];
        Isa::best().run(
            #[inline(always)]
            || match self {
                Self::Prefixes(prefixes) => prefixes.canonicalise(keys, &mut found),
                Self::Short(images) => least_of_whole(images, keys, &mut found),
                Self::Long(images) => least_of_whole(images, keys, &mut found),
            },
        );
        found
    }
}

/// `K` must be at least as wide as `S`.
#[inline(always)]
fn least_of_whole<S: Key, K: Key>(images: &WholeImages<S>, keys: &mut [K], found: &mut [Least]) {
    for (key, least) in keys.iter_mut().zip(found) {
        let bytes = &mut bytemuck::bytes_of_mut(key)[..size_of::<S>()];
        let image;
        (image, *least) = images.least(bytemuck::pod_read_unaligned(bytes));
        bytes.copy_from_slice(bytemuck::bytes_of(&image));
    }
}

impl Prefixes {
    fn new(fields: &BitFields, symmetries: &[Map]) -> Self {
        let (order, codes) = (symmetries.len(), fields.codes());
        let mut prefixes = vec![[0; LANES]; order.div_ceil(LANES) * codes];
        let mut numbers = vec![[u32::MAX; LANES]; order.div_ceil(LANES)];
        let mut offsets = vec![0; order * fields.len()];
        let below = fields.bits().saturating_sub(PREFIX_BITS);
        for (at, symmetry) in symmetries.iter().enumerate() {
            numbers[at / LANES][at % LANES] = at as u32;
            for (to, &from) in symmetry.from.iter().enumerate() {
                let offset = fields.offset(to);
                offsets[at * fields.len() + from as usize] = offset;
                for code in fields.codes_of(from as usize) {
                    let prefix = symmetry.values[code].unbounded_shl(offset.saturating_sub(below));
                    prefixes[at / LANES * codes + code][at % LANES] =
                        prefix.unbounded_shr(below.saturating_sub(offset)) << INDEX_BITS;
                }
            }
        }
        let values = symmetries.iter().flat_map(|map| &map.values).copied().collect();
        Self { fields: fields.clone(), order, prefixes, numbers, values, offsets }
    }

    /// Each step is done for a whole block of keys, so that the work on different keys overlaps.
    #[inline(always)]
    fn canonicalise<K: Key>(&self, keys: &mut [K], found: &mut [Least]) {
        let (width, groups) = (self.fields.len().max(1), self.numbers.len());
        let block = keys.len().clamp(1, BLOCK_KEYS);
        let (mut codes, mut lanes) = (vec![0; block * width], vec![[0; LANES]; block * groups]);
        for (keys, found) in keys.chunks_mut(block).zip(found.chunks_mut(block)) {
            self.fields.fill_codes(keys, &mut codes);
            let codes = codes.chunks_exact(width).map(|codes| &codes[..self.fields.len()]);
            for ((least, codes), lanes) in
                found.iter_mut().zip(codes.clone()).zip(lanes.chunks_exact_mut(groups))
            {
                let (first, ties) = self.least_lane(codes, lanes);
                *least = Least {
                    symmetry: (first as usize % MAX_SYMMETRIES) as u16,
                    stabiliser: ties as u16,
                };
            }
            for (((key, least), codes), lanes) in
                keys.iter_mut().zip(found).zip(codes).zip(lanes.chunks_exact(groups))
            {
                *key = self.image(codes, least.symmetry.into());
                if std::mem::replace(&mut least.stabiliser, 1) > 1 {
                    self.break_ties(codes, lanes.as_flattened(), key, least);
                }
            }
        }
    }

    /// Fills `lanes`, and returns the least of them and how many have its prefix.
    #[inline(always)]
    fn least_lane(&self, codes: &[u32], lanes: &mut [Lanes]) -> (u32, u32) {
        let mut least = [u32::MAX; LANES];
        for (group, (lanes, numbers)) in lanes.iter_mut().zip(&self.numbers).enumerate() {
            let (table, mut sums) = (&self.prefixes[group * self.fields.codes()..], *numbers);
            for &code in codes {
                let part = &table[code as usize];
                (0..LANES).for_each(|lane| sums[lane] |= part[lane]);
            }
            (0..LANES).for_each(|lane| least[lane] = least[lane].min(sums[lane]));
            *lanes = sums;
        }
        let least = least.into_iter().fold(u32::MAX, u32::min);
        let mut ties = [0; LANES];
        for lanes in &*lanes {
            (0..LANES).for_each(|at| ties[at] += u32::from((lanes[at] ^ least) >> INDEX_BITS == 0));
        }
        (least, ties.into_iter().sum())
    }

    #[inline(always)]
    fn image<K: Key>(&self, codes: &[u32], symmetry: usize) -> K {
        let values = &self.values[symmetry * self.fields.codes()..];
        let mut image = K::zeroed();
        for (&code, &offset) in codes.iter().zip(&self.offsets[symmetry * codes.len()..]) {
            let value = values[code as usize].into();
            if K::BITS <= 128 {
                image = image | K::placed(value, offset);
            } else {
                image.or_bits(value, offset);
            }
        }
        image
    }

    /// Compares `key`, the image under `least`, with the later images that begin as it does.
    #[inline(always)]
    fn break_ties<K: Key>(&self, codes: &[u32], lanes: &[u32], key: &mut K, least: &mut Least) {
        let first = usize::from(least.symmetry);
        for symmetry in first + 1..self.order {
            if (lanes[symmetry] ^ lanes[first]) >> INDEX_BITS == 0 {
                let image: K = self.image(codes, symmetry);
                if image < *key {
                    (*key, *least) = (image, Least { symmetry: symmetry as u16, stabiliser: 0 });
                }
                least.stabiliser += u16::from(image == *key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rotations of a necklace, each also with its beads' colours shifted.
    #[test]
    fn the_least_image_and_the_stabiliser_agree_with_trying_every_symmetry() {
        let mut random = fastrand::Rng::with_seed(4);
        for (beads, colours) in
            [(1, 2), (3, 1), (1, 3), (4, 2), (2, 3), (6, 3), (12, 2), (30, 4), (16, 60)]
        {
            let fields = BitFields::new(vec![colours; beads as usize]);
            let symmetry = |at: u32| {
                let from = (0..beads).map(|bead| (bead + at) % beads).collect();
                Map::new(&fields, from, |_, colour| (colour + at / beads) % colours)
            };
            let symmetries: Vec<Map> = (0..beads * colours).map(symmetry).collect();
            let least_image = LeastImage::new(&fields, &symmetries);
            for _ in 0..200 {
                let period: Vec<u32> =
                    (0..random.u32(1..=beads)).map(|_| random.u32(..colours.min(2))).collect();
                let values: Vec<u32> = period.into_iter().cycle().take(beads as usize).collect();
                let images: Vec<_> =
                    symmetries.iter().map(|map| map.apply(&fields, &values).unwrap()).collect();
                let mut keys = [fields.pack::<u128>(&values)];
                let found = least_image.canonicalise(&mut keys)[0];
                assert_eq!(&fields.unpack(keys[0]), images.iter().min().unwrap());
                assert_eq!(fields.unpack(keys[0]), images[usize::from(found.symmetry)]);
                let fixing = images.iter().filter(|image| **image == values).count();
                assert_eq!(usize::from(found.stabiliser), fixing);
            }
        }
    }
}
