//! Compresses a row to near the entropy of its bits, with no tables.
//!
//! A *stream* of bits is coded as a byte for its [`Mode`], and then as shorter streams or as it is.
//! There are two ways to divide a sparse stream:
//!
//! - By [`bytes`], which is the faster by far.
//! - By [`pairs`] of bits, which also gains on a stream that is a third full. It gives three streams:
//!   whether either bit is set; of those pairs, whether both are; and of the rest, which one is. The
//!   last is as good as random, and the other two are coded in turn. The first is twice as dense, so a
//!   few rounds end in a stream that is half full.

mod bytes;
mod pairs;

use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;

/// A stream of at most this many words is not worth dividing.
const SHORT_WORDS: usize = 2;

#[derive(Clone, Copy)]
#[repr(u8)]
enum Mode {
    Empty,
    Raw,
    /// The stream with every bit flipped.
    Complement,
    /// A stream with a bit for each word that is not zero, and a stream of those words.
    Words,
    Pairs,
    /// By bytes, with the class of those that have one set bit.
    Singles,
    /// The same with the class of those that have two as well.
    Doubles,
}

const MODES: [Mode; 7] = {
    use Mode::*;
    [Empty, Raw, Complement, Words, Pairs, Singles, Doubles]
};

impl Mode {
    fn byte_classes(self) -> &'static [bytes::Class] {
        &bytes::CLASSES[..if matches!(self, Self::Doubles) { 2 } else { 1 }]
    }
}

/// How hard the encoder tries. The decoder need not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// It leaves alone what is faster to write and read than to compress.
    Fast,
    Small,
}

impl Effort {
    /// How to divide a stream of so many `bits`, of which so many are `set`, if that pays.
    fn sparse_mode(self, set: usize, bits: usize) -> Option<Mode> {
        match (self, 64 * set / bits) {
            (Self::Fast, ..13) | (Self::Small, ..2) => Some(Mode::Singles),
            (Self::Small, ..11) => Some(Mode::Doubles),
            (Self::Small, ..23) => Some(Mode::Pairs),
            _ => None,
        }
    }
}

/// One thread's coder for rows of one length.
pub struct Codec {
    isa: Isa,
    scratch: Vec<u64>,
}

/// Some words, of which the first `bits` bits count, and `set` of those are set. The rest are zero.
#[derive(Clone, Copy)]
struct Stream<'a> {
    words: &'a [u64],
    bits: usize,
    set: usize,
}

impl<'a> Stream<'a> {
    fn new(words: &'a [u64], bits: usize, set: usize) -> Self {
        Self { words: &words[..bits.div_ceil(64)], bits, set }
    }
}

impl Codec {
    pub fn new(isa: Isa, row_words: usize) -> Self {
        Self { isa, scratch: vec![0; Self::scratch_words(row_words)] }
    }

    /// A complement takes as much as its stream. Pairs take one and a half times theirs, and leave at
    /// most half to the next mode. Bytes take under four times theirs, with some chunks to spare.
    pub fn scratch_words(row_words: usize) -> usize {
        6 * row_words + 512
    }

    /// The most bytes that a row takes.
    pub fn most_bytes(row_words: usize) -> usize {
        8 * row_words + 1
    }

    /// Appends the code of `row`, of which so many bits are `set`.
    pub fn encode(&mut self, row: &[u64], set: usize, effort: Effort, out: &mut Vec<u8>) {
        let (first, stream) = (out.len(), Stream::new(row, 64 * row.len(), set));
        Encoder { isa: self.isa, effort, out }.encode(stream, &mut self.scratch);
        if out.len() - first > Self::most_bytes(row.len()) {
            out.truncate(first);
            encode_raw(stream, out);
        }
    }

    /// `None` if `code` is not that of a row of this length.
    #[must_use]
    pub fn decode(&mut self, code: &[u8], row: &mut [u64]) -> Option<()> {
        self.decode_first(code, row)?.is_empty().then_some(())
    }

    /// Decodes the first of several `codes`, and returns the others.
    pub fn decode_first<'a>(&mut self, codes: &'a [u8], row: &mut [u64]) -> Option<&'a [u8]> {
        let (bits, mut decoder) = (64 * row.len(), Decoder { isa: self.isa, code: codes });
        decoder.decode((row, bits), false, &mut self.scratch).map(|_| decoder.code)
    }
}

fn append(words: &[u64], bits: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(&bytemuck::cast_slice(words)[..bits.div_ceil(8)]);
}

fn encode_raw(stream: Stream, out: &mut Vec<u8>) {
    out.push(Mode::Raw as u8);
    append(stream.words, stream.bits, out);
}

/// Flips the first `bits` bits of `words`, which has no word beyond those.
fn complement(words: &mut [u64], bits: usize) {
    words.iter_mut().for_each(|word| *word = !*word);
    if let (Some(last), used @ 1..) = (words.last_mut(), bits % 64) {
        *last &= (1 << used) - 1;
    }
}

struct Encoder<'a> {
    isa: Isa,
    effort: Effort,
    out: &'a mut Vec<u8>,
}

impl Encoder<'_> {
    fn encode(&mut self, stream: Stream, scratch: &mut [u64]) {
        let Stream { words, bits, set } = stream;
        if set == 0 {
            return self.out.push(Mode::Empty as u8);
        }
        if words.len() <= SHORT_WORDS {
            return encode_raw(stream, self.out);
        }
        if self.effort.sparse_mode(bits - set, bits).is_some() {
            let (flipped, scratch) = scratch.split_at_mut(words.len());
            flipped.copy_from_slice(words);
            complement(flipped, bits);
            self.out.push(Mode::Complement as u8);
            return self.encode(Stream::new(flipped, bits, bits - set), scratch);
        }
        let mode = self.effort.sparse_mode(set, bits);
        if let Some(mode @ (Mode::Singles | Mode::Doubles)) = mode {
            self.out.push(mode as u8);
            return bytes::encode(self, stream, mode.byte_classes(), scratch);
        }
        let used = self.isa.run(
            #[inline(always)]
            || words.iter().map(|&word| usize::from(word != 0)).sum::<usize>(),
        );
        if 2 * used <= words.len() {
            self.encode_words(stream, used, scratch);
        } else if mode.is_some() {
            self.encode_pairs(stream, scratch);
        } else {
            encode_raw(stream, self.out);
        }
    }

    /// So many words of the stream are `used`.
    fn encode_words(
        &mut self,
        Stream { words, set, .. }: Stream,
        used: usize,
        scratch: &mut [u64],
    ) {
        let (flags, scratch) = scratch.split_at_mut(words.len().div_ceil(64));
        let (kept, scratch) = scratch.split_at_mut(used);
        drop_zeros(self.isa, words, flags, kept);
        self.out.push(Mode::Words as u8);
        self.encode(Stream::new(flags, words.len(), used), scratch);
        self.encode(Stream::new(kept, 64 * used, set), scratch);
    }

    fn encode_pairs(&mut self, Stream { words, set, .. }: Stream, scratch: &mut [u64]) {
        let half = words.len().div_ceil(2);
        let ([either, both, which], scratch) =
            thirds(scratch, half + pairs::SPARE_WORDS).expect("enough scratch");
        let pairs = pairs::split(self.isa, words, either, both, which);
        self.out.push(Mode::Pairs as u8);
        self.encode(Stream::new(either, 64 * half, pairs), scratch);
        self.encode(Stream::new(both, pairs, set - pairs), scratch);
        append(which, 2 * pairs - set, self.out);
    }
}

/// Three slices of one `length`, and the rest.
fn thirds(scratch: &mut [u64], length: usize) -> Option<([&mut [u64]; 3], &mut [u64])> {
    let (all, rest) = scratch.split_at_mut_checked(3 * length)?;
    let parts = all.get_disjoint_mut([0, 1, 2].map(|at| at * length..(at + 1) * length)).ok()?;
    Some((parts, rest))
}

fn drop_zeros(isa: Isa, words: &[u64], flags: &mut [u64], kept: &mut [u64]) {
    isa.run(
        #[inline(always)]
        || {
            let mut kept = kept.iter_mut();
            for (words, flags) in words.chunks(64).zip(flags) {
                *flags = (0..)
                    .zip(words)
                    .fold(0, |flags, (at, &word): (u32, _)| flags | u64::from(word != 0) << at);
                ones(*flags).zip(&mut kept).for_each(|(at, kept)| *kept = words[at as usize]);
            }
        },
    );
}

/// Takes a stream of so many `bits` that is stored as it is.
fn take(code: &mut &[u8], words: &mut [u64], bits: usize) -> Option<()> {
    let bytes = code.split_off(..bits.div_ceil(8))?;
    words.last_mut().into_iter().for_each(|last| *last = 0);
    bytemuck::cast_slice_mut(words)[..bytes.len()].copy_from_slice(bytes);
    (bits.is_multiple_of(64) || words[bits / 64] >> (bits % 64) == 0).then_some(())
}

struct Decoder<'a> {
    isa: Isa,
    /// What is left to read.
    code: &'a [u8],
}

impl Decoder<'_> {
    /// `words` must have just enough words for `bits`. Returns how many bits are set, if `counts`.
    fn decode(
        &mut self,
        (words, bits): (&mut [u64], usize),
        counts: bool,
        scratch: &mut [u64],
    ) -> Option<usize> {
        let (isa, is_long) = (self.isa, words.len() > SHORT_WORDS);
        let set = match MODES.get(usize::from(*self.code.split_off_first()?))? {
            Mode::Empty => {
                words.fill(0);
                0
            }
            Mode::Raw => {
                take(&mut self.code, words, bits)?;
                if counts { isa.population(words) as usize } else { 0 }
            }
            Mode::Complement if self.code.first() != Some(&(Mode::Complement as u8)) => {
                let unset = self.decode((words, bits), counts, scratch)?;
                complement(words, bits);
                bits.checked_sub(unset)?
            }
            Mode::Words if is_long => {
                let (flags, scratch) = scratch.split_at_mut_checked(words.len().div_ceil(64))?;
                let used = self
                    .decode((flags, words.len()), true, scratch)
                    .filter(|used| 2 * used <= words.len())?;
                let (kept, scratch) = scratch.split_at_mut_checked(used)?;
                let set = self.decode((kept, 64 * used), counts, scratch)?;
                restore_zeros(isa, flags, kept, words);
                set
            }
            Mode::Pairs if is_long => {
                let half = words.len().div_ceil(2);
                let ([either, both, which], scratch) = thirds(scratch, half + pairs::SPARE_WORDS)?;
                let pairs = self.decode((&mut either[..half], 64 * half), true, scratch)?;
                let doubles =
                    self.decode((both.get_mut(..pairs.div_ceil(64))?, pairs), true, scratch)?;
                let singles = pairs.checked_sub(doubles)?;
                take(&mut self.code, &mut which[..singles.div_ceil(64)], singles)?;
                (pairs::join(isa, &either[..half], both, which, words) == singles).then_some(())?;
                pairs + doubles
            }
            mode @ (Mode::Singles | Mode::Doubles) if is_long => {
                bytes::decode(self, words, mode.byte_classes(), scratch)?;
                if counts { isa.population(words) as usize } else { 0 }
            }
            _ => return None,
        };
        (bits.is_multiple_of(64) || words[bits / 64] >> (bits % 64) == 0).then_some(set)
    }
}

fn restore_zeros(isa: Isa, flags: &[u64], kept: &[u64], words: &mut [u64]) {
    words.fill(0);
    isa.run(
        #[inline(always)]
        || {
            let mut kept = kept.iter();
            for (words, &flags) in words.chunks_mut(64).zip(flags) {
                ones(flags).zip(&mut kept).for_each(|(at, &kept)| words[at as usize] = kept);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_row(random: &mut fastrand::Rng, words: usize, density: f64) -> Vec<u64> {
        let word = |_| (0..64).fold(0, |word, bit| word | u64::from(random.f64() < density) << bit);
        (0..words).map(word).collect()
    }

    fn encoded(isa: Isa, row: &[u64], effort: Effort) -> Vec<u8> {
        let mut code = Vec::new();
        Codec::new(isa, row.len()).encode(row, isa.population(row) as usize, effort, &mut code);
        code
    }

    #[test]
    fn every_instruction_set_gives_the_same_code_and_the_row_back() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..1500 {
            let mut row = Vec::new();
            for _ in 0..random.usize(1..4) {
                let (words, density) = (random.usize(1..150), random.f64().powi(random.i32(1..9)));
                let density = if random.usize(..4) == 0 { 1.0 - density } else { density };
                row.extend(random_row(&mut random, words, density));
            }
            let effort = if random.bool() { Effort::Fast } else { Effort::Small };
            let mut code = encoded(Isa::best(), &row, effort);
            assert!(code.len() <= Codec::most_bytes(row.len()));
            for isa in Isa::all() {
                let mut found = vec![!0; row.len()];
                assert_eq!(encoded(isa, &row, effort), code);
                assert!(
                    Codec::new(isa, row.len()).decode(&code, &mut found).is_some() && found == row
                );
            }
            // A damaged code gives some row or none, and never a panic.
            let (at, mut codec) =
                (random.usize(..code.len().min(12)), Codec::new(Isa::best(), row.len()));
            assert!(codec.decode(&code[..code.len() - 1], &mut row).is_none());
            code[at] = if random.bool() { random.u8(..7) } else { random.u8(..) };
            let _ = codec.decode(&code, &mut row);
        }
    }

    #[test]
    fn a_long_row_takes_little_more_than_its_entropy() {
        let mut random = fastrand::Rng::with_seed(9);
        for density in [0.01f64, 0.05, 0.14, 0.3, 0.5, 0.9] {
            let entropy = -density * density.log2() - (1.0 - density) * (1.0 - density).log2();
            let code = encoded(Isa::best(), &random_row(&mut random, 3240, density), Effort::Small);
            let excess = if density < 0.05 { 1.2 } else { 1.08 };
            assert!(
                (code.len() as f64) < excess * entropy * 8.0 * 3240.0,
                "{density}: {}",
                code.len()
            );
        }
    }
}
