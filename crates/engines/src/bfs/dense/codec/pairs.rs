//! Splits a stream of bits into the three streams of its pairs, and joins those again. Each bit of an
//! even word is paired with that of the next word, so two instructions that extract or deposit bits
//! handle 64 pairs.

use strata_core::machine::cpu::Isa;

/// The streams `both` and `which` need so many words beyond their bits.
pub const SPARE_WORDS: usize = 2;

/// So many bits lie within the eight bytes from any byte on, wherever they begin in that byte.
const SHORT_BITS: u32 = 56;

struct BitWriter<'a> {
    bytes: &'a mut [u8],
    bits: usize,
    /// The bits of the last byte, which is not full.
    last: u64,
}

impl<'a> BitWriter<'a> {
    #[inline(always)]
    fn new(words: &'a mut [u64]) -> Self {
        Self { bytes: bytemuck::cast_slice_mut(words), bits: 0, last: 0 }
    }

    /// `count` must be at most [`SHORT_BITS`].
    #[inline(always)]
    fn push_short(&mut self, value: u64, count: u32) {
        let (at, used) = (self.bits / 8, self.bits as u32 % 8);
        let word = self.last | value << used;
        self.bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
        self.last = word >> ((used + count) & SHORT_BITS);
        self.bits += count as usize;
    }

    #[inline(always)]
    fn push(&mut self, value: u64, count: u32, is_short: bool) {
        if is_short {
            return self.push_short(value, count);
        }
        self.push_short(value % (1 << 32), count.min(32));
        self.push_short(value >> 32, count.saturating_sub(32));
    }

    /// Clears the rest of the last word, and returns the number of bits.
    #[inline(always)]
    fn finish(mut self) -> usize {
        self.push_short(0, 0);
        self.bits
    }
}

/// Returns how many pairs have a set bit.
pub fn split(
    isa: Isa,
    words: &[u64],
    either: &mut [u64],
    both: &mut [u64],
    which: &mut [u64],
) -> usize {
    #[inline(always)]
    fn push(isa: Isa, [first, second]: [u64; 2], to: &mut [BitWriter; 2], is_short: bool) {
        let (either, one) = (first | second, first ^ second);
        to[0].push(isa.extract(first & second, either), either.count_ones(), is_short);
        to[1].push(isa.extract(first, one), one.count_ones(), is_short);
    }
    isa.specialise(
        #[inline(always)]
        move |isa| {
            let mut writers = [BitWriter::new(both), BitWriter::new(which)];
            let (pairs, odd) = words.as_chunks::<2>();
            for (&pair, either) in pairs.iter().zip(&mut *either) {
                *either = pair[0] | pair[1];
                if either.count_ones() <= SHORT_BITS {
                    push(isa, pair, &mut writers, true);
                } else {
                    std::hint::cold_path();
                    push(isa, pair, &mut writers, false);
                }
            }
            if let &[last] = odd {
                either[pairs.len()] = last;
                push(isa, [last, 0], &mut writers, false);
            }
            let [both, which] = writers;
            which.finish();
            both.finish()
        },
    )
}

struct BitReader<'a> {
    bytes: &'a [u8],
    bits: usize,
}

impl BitReader<'_> {
    /// The next bits, of which `count` are valid and are consumed.
    #[inline(always)]
    fn next(&mut self, count: u32, is_short: bool) -> u64 {
        let (at, used) = (self.bits / 8, self.bits % 8);
        self.bits += count as usize;
        if is_short {
            return bytemuck::pod_read_unaligned::<u64>(&self.bytes[at..at + 8]) >> used;
        }
        (bytemuck::pod_read_unaligned::<u128>(&self.bytes[at..at + 16]) >> used) as u64
    }
}

/// Returns how many pairs have just one bit.
pub fn join(isa: Isa, either: &[u64], both: &[u64], which: &[u64], words: &mut [u64]) -> usize {
    #[inline(always)]
    fn next(isa: Isa, either: u64, from: &mut [BitReader; 2], is_short: bool) -> [u64; 2] {
        let two = isa.deposit(from[0].next(either.count_ones(), is_short), either);
        let one = either ^ two;
        let first = isa.deposit(from[1].next(one.count_ones(), is_short), one);
        [two | first, either ^ first]
    }
    isa.specialise(
        #[inline(always)]
        move |isa| {
            let reader = |words| BitReader { bytes: bytemuck::cast_slice(words), bits: 0 };
            let mut readers = [reader(both), reader(which)];
            let (pairs, odd) = words.as_chunks_mut::<2>();
            for (pair, &either) in pairs.iter_mut().zip(either) {
                if either.count_ones() <= SHORT_BITS {
                    *pair = next(isa, either, &mut readers, true);
                } else {
                    std::hint::cold_path();
                    *pair = next(isa, either, &mut readers, false);
                }
            }
            if let [last] = odd {
                *last = either[pairs.len()];
                readers[1].bits += last.count_ones() as usize;
            }
            readers[1].bits
        },
    )
}
