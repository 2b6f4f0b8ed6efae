//! Codes a sparse stream byte by byte, 64 bytes to an instruction.
//!
//! A stream of flags says which bytes are not zero. Those are then sorted into *classes* by their
//! number of set bits. A class has a stream of flags for its members, and the number of each member
//! within the class, in bit planes. What is in no class is stored as it is.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use super::{Decoder, Encoder, Stream, append, take};

/// A table for the low half of a byte, and one for its high half, whose entries are added.
type NibbleTables = [[u8; 16]; 2];

/// 64 bytes in registers. A *mask* has a bit for each.
trait Chunk: Pod {
    fn or(self, other: Self) -> Self;

    /// The mask of the bytes that equal `value`.
    fn equal(self, value: u8) -> u64;

    /// The mask of the bytes that have a `bit`, which is a power of two.
    fn plane(self, bit: u8) -> u64;

    /// `bit` in the bytes under `mask`, and zero in the others.
    fn from_plane(mask: u64, bit: u8) -> Self;

    fn by_nibbles(self, tables: &NibbleTables) -> Self;

    /// All bytes must be below 32.
    fn look_up(self, table: &[u8; 32]) -> Self;

    /// Puts the bytes under `mask` at the beginning of `packed`, and anything after them.
    fn compress(self, mask: u64, packed: &mut [u8; 64]);

    /// The first bytes of `packed` under `mask`, and zero elsewhere.
    fn expand(packed: &[u8; 64], mask: u64) -> Self;
}

/// The bytes with one number of set bits.
pub struct Class {
    set_bits: u8,
    /// The bits of a member's number.
    planes: usize,
    numbers: NibbleTables,
    members: [u8; 32],
}

const SET_BITS: NibbleTables = [[0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2];

/// A number is the sum of one entry for each nibble. The 28 bytes with two bits are 4 × 4 with one in
/// each nibble, and 6 with both in either.
pub const CLASSES: [Class; 2] = [
    Class::new(
        1,
        3,
        [
            [0, 0, 1, 0, 2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0],
            [0, 4, 5, 0, 6, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0],
        ],
    ),
    Class::new(
        2,
        5,
        [
            [0, 0, 1, 16, 2, 17, 18, 0, 3, 19, 20, 0, 21, 0, 0, 0],
            [0, 0, 4, 22, 8, 23, 24, 0, 12, 25, 26, 0, 27, 0, 0, 0],
        ],
    ),
];

impl Class {
    const fn new(set_bits: u8, planes: usize, numbers: NibbleTables) -> Self {
        let (mut members, mut byte) = ([0; 32], 0usize);
        while byte < 256 {
            if byte.count_ones() == set_bits as u32 {
                members[(numbers[0][byte % 16] + numbers[1][byte / 16]) as usize] = byte as u8;
            }
            byte += 1;
        }
        Self { set_bits, planes, numbers, members }
    }
}

pub fn encode(encoder: &mut Encoder, stream: Stream, classes: &[Class], scratch: &mut [u64]) {
    #[cfg(target_arch = "x86_64")]
    if encoder.isa.has_avx512() {
        return avx512::encode(encoder, stream, classes, scratch);
    } else if encoder.isa.has_avx2() {
        return avx2::encode(encoder, stream, classes, scratch);
    }
    encode_with::<portable::Portable>(encoder, stream, classes, scratch);
}

pub fn decode(
    decoder: &mut Decoder,
    words: &mut [u64],
    classes: &[Class],
    scratch: &mut [u64],
) -> Option<()> {
    #[cfg(target_arch = "x86_64")]
    if decoder.isa.has_avx512() {
        return avx512::decode(decoder, words, classes, scratch);
    } else if decoder.isa.has_avx2() {
        return avx2::decode(decoder, words, classes, scratch);
    }
    decode_with::<portable::Portable>(decoder, words, classes, scratch)
}

/// Takes a buffer for so many `bytes` off `scratch`. A chunk can begin at any of them, or just after.
#[inline(always)]
fn buffer<'a>(scratch: &mut &'a mut [u64], bytes: usize) -> Option<&'a mut [u8]> {
    scratch.split_off_mut(..bytes.div_ceil(8) + 8).map(cast_slice_mut)
}

#[inline(always)]
fn chunk_at(bytes: &[u8], at: usize) -> &[u8; 64] {
    bytes[at..at + 64].try_into().expect("64 bytes")
}

#[inline(always)]
fn chunk_at_mut(bytes: &mut [u8], at: usize) -> &mut [u8; 64] {
    (&mut bytes[at..at + 64]).try_into().expect("64 bytes")
}

/// The mask of those bytes of chunk `number` that are among the first so many `bytes`.
#[inline(always)]
fn mask_within(number: usize, bytes: usize) -> u64 {
    u64::MAX >> (64 * (number + 1)).saturating_sub(bytes)
}

#[inline(always)]
fn encode_with<C: Chunk>(
    encoder: &mut Encoder,
    stream: Stream,
    classes: &[Class],
    mut scratch: &mut [u64],
) {
    const ROOM: &str = "the scratch space is enough for any row";
    let bytes = 8 * stream.words.len();
    let flags = scratch.split_off_mut(..bytes.div_ceil(64)).expect(ROOM);
    let rest = buffer(&mut scratch, bytes).expect(ROOM);
    let mut left = drop_zeros::<C>(stream.words, flags, rest);
    encoder.encode(Stream::new(flags, bytes, left), scratch);

    let members = buffer(&mut scratch, left).expect(ROOM);
    for class in classes {
        let flags = &mut flags[..left.div_ceil(64)];
        let count = take_members::<C>(class, (rest, left), flags, members);
        encoder.encode(Stream::new(flags, left, count), scratch);
        let chunks = count.div_ceil(64);
        for number in 0..chunks {
            let numbers = cast::<_, C>(*chunk_at(members, 64 * number)).by_nibbles(&class.numbers);
            for plane in 0..class.planes {
                scratch[plane * chunks + number] =
                    numbers.plane(1 << plane) & mask_within(number, count);
            }
        }
        (0..class.planes).for_each(|plane| append(&scratch[plane * chunks..], count, encoder.out));
        left -= count;
    }
    encoder.out.extend_from_slice(&rest[..left]);
}

/// Returns how many bytes are `kept`.
#[inline(always)]
fn drop_zeros<C: Chunk>(words: &[u64], flags: &mut [u64], kept: &mut [u8]) -> usize {
    #[inline(always)]
    fn keep<C: Chunk>(words: [u64; 8], flags: &mut u64, kept: &mut [u8], count: &mut usize) {
        let chunk: C = cast(words);
        *flags = !chunk.equal(0);
        chunk.compress(*flags, chunk_at_mut(kept, *count));
        *count += flags.count_ones() as usize;
    }
    let ((whole, odd), mut count) = (words.as_chunks::<8>(), 0);
    for (&words, flags) in whole.iter().zip(&mut *flags) {
        keep::<C>(words, flags, kept, &mut count);
    }
    if !odd.is_empty() {
        let mut last = [0; 8];
        last[..odd.len()].copy_from_slice(odd);
        keep::<C>(last, &mut flags[whole.len()], kept, &mut count);
    }
    count
}

/// Moves the `members` of `class` out of the first `length` of `bytes`, and returns their number.
#[inline(always)]
fn take_members<C: Chunk>(
    class: &Class,
    (bytes, length): (&mut [u8], usize),
    flags: &mut [u64],
    members: &mut [u8],
) -> usize {
    let mut count = 0;
    for (number, flags) in flags.iter_mut().enumerate() {
        let chunk: C = cast(*chunk_at(bytes, 64 * number));
        *flags = chunk.by_nibbles(&SET_BITS).equal(class.set_bits) & mask_within(number, length);
        chunk.compress(*flags, chunk_at_mut(members, count));
        chunk.compress(!*flags, chunk_at_mut(bytes, 64 * number - count));
        count += flags.count_ones() as usize;
    }
    count
}

/// What the code says of one class.
struct Members<'a> {
    flags: &'a [u64],
    bytes: &'a [u8],
}

#[inline(always)]
fn decode_with<C: Chunk>(
    decoder: &mut Decoder,
    words: &mut [u64],
    classes: &[Class],
    mut scratch: &mut [u64],
) -> Option<()> {
    let bytes = 8 * words.len();
    let flags = scratch.split_off_mut(..bytes.div_ceil(64))?;
    let kept = decoder.decode((flags, bytes), true, scratch)?;

    let (mut found, mut left) = ([const { None }; CLASSES.len()], kept);
    for (class, found) in classes.iter().zip(&mut found) {
        let flags = scratch.split_off_mut(..left.div_ceil(64))?;
        let count = decoder.decode((flags, left), true, scratch)?;
        let bytes = buffer(&mut scratch, count)?;
        read_members::<C>(decoder, class, (bytes, count), scratch)?;
        *found = Some(Members { flags, bytes });
        left -= count;
    }

    let (mut rest, mut merged) = (buffer(&mut scratch, kept)?, buffer(&mut scratch, kept)?);
    rest[..left].copy_from_slice(decoder.code.split_off(..left)?);
    for Members { flags, bytes } in found.into_iter().rev().flatten() {
        let mut count = 0;
        for (number, &flags) in flags.iter().enumerate() {
            let others = C::expand(chunk_at(rest, 64 * number - count), !flags);
            *chunk_at_mut(merged, 64 * number) =
                cast(C::expand(chunk_at(bytes, count), flags).or(others));
            count += flags.count_ones() as usize;
        }
        (rest, merged) = (merged, rest);
    }
    restore_zeros::<C>(flags, rest, words);
    Some(())
}

#[inline(always)]
fn read_members<C: Chunk>(
    decoder: &mut Decoder,
    class: &Class,
    (members, count): (&mut [u8], usize),
    scratch: &mut [u64],
) -> Option<()> {
    let chunks = count.div_ceil(64);
    let planes = scratch.get_mut(..class.planes * chunks)?;
    for plane in 0..class.planes {
        take(&mut decoder.code, &mut planes[plane * chunks..][..chunks], count)?;
    }
    for number in 0..chunks {
        let mut numbers = C::zeroed();
        for plane in 0..class.planes {
            numbers = numbers.or(C::from_plane(planes[plane * chunks + number], 1 << plane));
        }
        *chunk_at_mut(members, 64 * number) = cast(numbers.look_up(&class.members));
    }
    Some(())
}

#[inline(always)]
fn restore_zeros<C: Chunk>(flags: &[u64], kept: &[u8], words: &mut [u64]) {
    let ((whole, odd), mut count) = (words.as_chunks_mut::<8>(), 0);
    for (words, &flags) in whole.iter_mut().zip(flags) {
        *words = cast(C::expand(chunk_at(kept, count), flags));
        count += flags.count_ones() as usize;
    }
    if let Some(&flags) = flags.get(whole.len()) {
        let last = [C::expand(chunk_at(kept, count), flags)];
        odd.copy_from_slice(&cast_slice(&last)[..odd.len()]);
    }
}
