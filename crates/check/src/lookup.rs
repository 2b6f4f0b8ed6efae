//! Finds keys in the layers. A key counts as found only if it is read from a block, so a
//! certificate whose keys are out of order can be wrongly rejected, but never wrongly accepted.

use super::Checked;
use super::file::{Block, BlockReader, Certificate};

/// A key that must be in some layer no deeper than `depth`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim<const N: usize> {
    pub key: [u64; N],
    pub depth: usize,
}

pub struct Lookup<'a, const N: usize> {
    certificate: &'a Certificate,
    pub reader: BlockReader<'a>,
    /// The keys of the block that was read last.
    keys: Vec<u64>,
    /// The mask of the payload: the low bits of a key, each of which stands for one state.
    payload: u64,
}

impl<'a, const N: usize> Lookup<'a, N> {
    pub fn new(certificate: &'a Certificate, payload_bits: usize) -> Checked<Self> {
        let reader = BlockReader::new(certificate)?;
        Ok(Self { certificate, reader, keys: Vec::new(), payload: (1 << payload_bits) - 1 })
    }

    /// `key` with its payload cleared, which preserves the order of keys.
    fn without_payload(&self, key: &[u64]) -> [u64; N] {
        std::array::from_fn(|word| key[word] & if word == N - 1 { !self.payload } else { u64::MAX })
    }

    /// True if `key` has all states of `wanted`.
    fn holds(&self, key: &[u64; N], wanted: &[u64; N]) -> bool {
        self.without_payload(key) == self.without_payload(wanted)
            && wanted[N - 1] & !key[N - 1] == 0
    }

    fn first_key(&self, block: Option<&Block>) -> Checked<Option<[u64; N]>> {
        let Some(&block) = block else { return Ok(None) };
        Ok(Some(self.without_payload(&self.certificate.head(block)?.first_key)))
    }

    /// Removes from the sorted `wanted` the keys that are in the layer at `depth`. Only the blocks
    /// that could hold one of them are read.
    pub fn remove_found(&mut self, depth: usize, wanted: &mut Vec<[u64; N]>) -> Checked {
        let mut unread = self.certificate.layer(depth);
        let mut next_first = self.first_key(unread.first())?;
        let (mut position, mut kept) = (0, 0);
        self.keys.clear();
        for number in 0..wanted.len() {
            let key = wanted[number];
            let target = self.without_payload(&key);
            while next_first.is_some_and(|first| first <= target) {
                let block = unread[0];
                unread = &unread[1..];
                next_first = self.first_key(unread.first())?;
                if next_first.is_none_or(|first| first > target) {
                    self.reader.read(block, &mut self.keys)?;
                    position = 0;
                }
            }
            let keys = self.keys.as_chunks::<N>().0;
            while keys.get(position + 1).is_some_and(|next| self.without_payload(next) <= target) {
                position += 1;
            }
            wanted[kept] = key;
            kept += usize::from(!keys.get(position).is_some_and(|found| self.holds(found, &key)));
        }
        wanted.truncate(kept);
        Ok(())
    }

    /// Removes the claims that are satisfied. One pass over the layers serves claims of all depths.
    pub fn sweep(&mut self, claims: &mut Vec<Claim<N>>) -> Checked {
        // Of equal keys, the one with the least depth is the strongest claim.
        claims.sort_unstable();
        claims.dedup_by_key(|claim| claim.key);
        let deepest = claims.iter().map(|claim| claim.depth).max().unwrap_or(0);
        let mut is_found = vec![false; claims.len()];
        let mut left = claims.len();
        for depth in (0..self.certificate.layers().min(deepest + 1)).rev() {
            if left == 0 {
                break;
            }
            for &block in self.certificate.layer(depth) {
                self.reader.read(block, &mut self.keys)?;
                for key in self.keys.as_chunks::<N>().0 {
                    let target = self.without_payload(key);
                    let first = claims.partition_point(|claim| claim.key < target);
                    let alike = claims[first..].iter().zip(&mut is_found[first..]);
                    for (claim, is_found) in
                        alike.take_while(|(claim, _)| self.without_payload(&claim.key) == target)
                    {
                        if !*is_found && depth <= claim.depth && self.holds(key, &claim.key) {
                            *is_found = true;
                            left -= 1;
                        }
                    }
                }
            }
        }
        let mut is_found = is_found.into_iter();
        claims.retain(|_| is_found.next() == Some(false));
        Ok(())
    }
}
