//! A block: ascending records, delta-encoded and compressed by zstd. Each block decodes
//! independently.
//!
//! A record's *delta* is the record minus the key of the one before it, so its payload stays as it
//! is. The block is a length byte for each delta, then the deltas without their leading zero bytes.

use strata_core::machine::cpu::Isa;
use strata_core::space::Key;
use zstd::bulk::{Compressor, Decompressor};

/// What a block belongs to, which decides its compression level.
#[derive(Debug, Clone, Copy)]
pub enum BlockKind {
    /// Data that is soon deleted, or is too small to matter on disk.
    Transient,
    /// Successors on their way to another process.
    Sent,
    Layer,
}

/// The unit of a length byte, in bytes: 1, unless a key is too wide for that.
const fn unit<K>() -> usize {
    if size_of::<K>() < 256 { 1 } else { 8 }
}

pub struct Encoder {
    zstd: Compressor<'static>,
    plain: Vec<u8>,
    packed: Vec<u8>,
}

pub struct Decoder {
    zstd: Decompressor<'static>,
    plain: Vec<u8>,
}

impl Encoder {
    pub fn new() -> Self {
        Self { zstd: Compressor::default(), plain: Vec::new(), packed: Vec::new() }
    }

    /// Encodes `records` as one block. `payload` is the mask of the payload bits.
    pub fn encode<K: Key>(&mut self, records: &[K], payload: K, kind: BlockKind) -> &[u8] {
        const { assert!(size_of::<K>() / unit::<K>() < 256) };
        self.plain.resize(self.plain.len().max(records.len() + size_of_val(records)), 0);
        let (lengths, deltas) = self.plain.split_at_mut(records.len());
        let end = Isa::best().run(
            #[inline(always)]
            || {
                let (mut before, mut end) = (K::zeroed(), 0);
                for (&record, length) in records.iter().zip(lengths) {
                    let delta = record.wrapping_sub(before);
                    let units =
                        ((K::BITS - delta.leading_zeros()) as usize).div_ceil(8 * unit::<K>());
                    deltas[end..end + size_of::<K>()].copy_from_slice(bytemuck::bytes_of(&delta));
                    (*length, end, before) =
                        (units as u8, end + units * unit::<K>(), record & !payload);
                }
                end
            },
        );

        let plain = &self.plain[..records.len() + end];
        // Short deltas have few repeats, and looking for those takes a tenth of the time.
        let is_short = plain.len() <= 4 * records.len();
        let level = match kind {
            BlockKind::Transient if is_short => zstd::zstd_safe::min_c_level(),
            BlockKind::Transient => -50,
            BlockKind::Sent if is_short => -50,
            // Level -1 skips the Huffman stage.
            BlockKind::Sent => -1,
            BlockKind::Layer => 1,
        };
        self.packed.clear();
        self.packed.reserve(zstd::zstd_safe::compress_bound(plain.len()));
        self.zstd.set_compression_level(level).expect("a level that zstd has");
        self.zstd
            .compress_to_buffer(plain, &mut self.packed)
            .expect("the buffer has the worst-case size");
        &self.packed
    }
}

impl Decoder {
    pub fn new() -> Self {
        Self { zstd: Decompressor::default(), plain: Vec::new() }
    }

    /// Decodes `block` into `records`. Returns `None` if it is not a valid block of that many
    /// records.
    pub fn decode<K: Key>(&mut self, block: &[u8], payload: K, records: &mut [K]) -> Option<()> {
        let most = records.len() + size_of_val(records);
        self.plain.resize(self.plain.len().max(most), 0);
        let size = self.zstd.decompress_to_buffer(block, &mut self.plain[..most]).ok()?;

        // A window of ones and then zeros, from which the mask of any length can be read.
        let masks = [!K::zeroed(), K::zeroed()];
        let masks: &[u8] = bytemuck::cast_slice(&masks);
        let read = |bytes: &[u8], at: usize| -> Option<K> {
            Some(bytemuck::pod_read_unaligned(bytes.get(at..at + size_of::<K>())?))
        };
        let (lengths, deltas) = self.plain.split_at(records.len());
        let (mut before, mut end) = (K::zeroed(), 0);
        for (record, &units) in records.iter_mut().zip(lengths) {
            let length = usize::from(units) * unit::<K>();
            let delta = read(deltas, end)? & read(masks, size_of::<K>().checked_sub(length)?)?;
            *record = before.wrapping_add(delta);
            (end, before) = (end + length, *record & !payload);
        }
        (lengths.len() + end == size).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strata_core::fuzz;

    /// The checksum is verified before decoding, so only a forged file could hold such input.
    #[test]
    fn the_decoder_takes_any_bytes() {
        let records: Vec<u128> = (1..200).map(|n| (n * n * n) << (n / 3)).collect();
        let block = Encoder::new().encode(&records, 0, BlockKind::Layer).to_vec();
        let plain = zstd::bulk::decompress(&block, 1 << 16).unwrap();
        let make = |random: &mut fastrand::Rng| match random.bool() {
            true => fuzz::mutate(&block, random),
            false => zstd::bulk::compress(&fuzz::mutate(&plain, random), 1).unwrap(),
        };
        fuzz::run(3000, make, |block| {
            Decoder::new().decode(block, 0, &mut records.clone()).is_some()
        });
    }
}
