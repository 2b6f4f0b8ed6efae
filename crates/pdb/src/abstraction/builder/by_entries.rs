//! Finds a layer entry by entry: from the last layer, or from the entries that have not been reached.

use strata_core::bits::ones;

use super::{Builder, Entry, Lists};
use crate::abstraction::layout::{Layout, STRIPE_CODE_BITS};

/// A thread lists about this many entries at a time.
const LISTED_ENTRIES: usize = 1 << 15;

impl Builder<'_> {
    /// Lists the entries of a row that have this `code`, and hands them to `work` in parts.
    #[inline(always)]
    pub(super) fn in_parts(
        &self,
        row: usize,
        code: u8,
        lists: &mut Lists,
        mut work: impl FnMut(&mut Lists),
    ) {
        let Layout { coordinates: [.., blocks, entries], block_bytes, entry_bits, .. } =
            self.layout;
        let (stripe_entries, shift) = (STRIPE_CODE_BITS as u32 / entry_bits, entry_bits.ilog2());
        let mut block = 0;
        while block < blocks.size {
            let (bytes, listed) = (self.row(row), &mut lists.listed);
            listed.clear();
            while block < blocks.size && listed.len() < LISTED_ENTRIES {
                let stripes = bytes[block * block_bytes..][..*block_bytes].as_chunks().0;
                for (first, &stripe) in (0..).step_by(stripe_entries as usize).zip(stripes) {
                    let mut found = self.matches(stripe, code);
                    if found == 0 {
                        continue;
                    }
                    if let rest @ ..60 = entries.size as u32 - first
                        && rest < stripe_entries
                    {
                        found &= (1 << (rest << shift)) - 1;
                    }
                    for (half, word) in [(0, found as u64), (64, (found >> 64) as u64)] {
                        for bit in ones(word) {
                            listed.push([block as u16, (first + ((half + bit) >> shift)) as u16]);
                        }
                    }
                }
                block += 1;
            }
            drop(bytes);
            if !lists.listed.is_empty() {
                work(lists);
            }
        }
    }

    /// The row to which a move takes `row` by these `tables`, and where it takes each entry.
    #[inline(always)]
    fn edge<'b>(
        &'b self,
        tables: &'b [Vec<Vec<u16>>; 4],
        row: usize,
        by: usize,
    ) -> (usize, impl Fn(Entry) -> u32 + 'b) {
        let ((row, symmetry), c, d) =
            (self.other_row(tables, row, by), &tables[2][by][..], &tables[3][by][..]);
        let [blocks, entries] = self.layout.offsets_under(symmetry);
        let offset = move |[block, entry]: Entry| {
            blocks[usize::from(c[usize::from(block)])] + entries[usize::from(d[usize::from(entry)])]
        };
        (row, offset)
    }

    /// Reaches the predecessors of the `listed` entries.
    #[inline(always)]
    pub(super) fn push(&self, row: usize, code: u8, listed: &[Entry]) {
        for by in 0..self.layout.moves {
            let (other, offset) = self.edge(&self.backward, row, by);
            let bytes = &mut **self.row(other);
            for &entry in listed {
                self.reach(bytes, offset(entry), code);
            }
        }
    }

    /// Reaches those listed entries that have a successor in the last layer.
    #[inline(always)]
    pub(super) fn pull(&self, row: usize, code: u8, Lists { listed, found, .. }: &mut Lists) {
        found.resize(listed.len() + 1, [0; 2]);
        let (mut count, found, mask) = (0, &mut found[..], self.unreached);
        for by in 0..self.layout.moves {
            let (other, offset) = self.edge(&self.forward, row, by);
            let (bytes, open, mut kept) = (&**self.row(other), &mut listed[..], 0);
            for at in 0..open.len() {
                let (entry, offset) = (open[at], offset(open[at]));
                let is_found = bytes[offset as usize / 8] >> (offset % 8) & mask < code;
                (found[count], open[kept]) = (entry, entry);
                count += usize::from(is_found);
                kept += usize::from(!is_found);
            }
            listed.truncate(kept);
        }
        self.reach_images(row, 0, code, &found[..count]);
    }

    #[inline(always)]
    pub(super) fn reach_images(&self, row: usize, symmetry: usize, code: u8, listed: &[Entry]) {
        let ([blocks, entries], bytes) =
            (self.layout.offsets_under(symmetry), &mut **self.row(row));
        for &[block, entry] in listed {
            self.reach(bytes, blocks[usize::from(block)] + entries[usize::from(entry)], code);
        }
    }
}
