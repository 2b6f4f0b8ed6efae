//! Finds a wide layer for 64 blocks at once, by moving the words of bit planes.

use std::ops::Range;

use strata_core::machine::cpu::prefetch;

use super::{Builder, Lists};
use crate::abstraction::layout::{Layout, STRIPE_BYTES};
use crate::abstraction::planes::{BLOCKS, Plane};

impl Builder<'_> {
    /// Lists, for each entry of a block, its place in a `plane` and that of its successor.
    #[inline(always)]
    fn list_places(&self, plane: &Plane, by: usize, symmetry: usize, places: &mut Vec<[u32; 2]>) {
        let [own, others] = [0, symmetry].map(|symmetry| self.layout.offsets_under(symmetry)[1]);
        places.clear();
        let pairs = own.iter().zip(&self.forward[3][by]);
        places.extend(
            pairs.map(|(&own, &next)| [plane.place(own), plane.place(others[usize::from(next)])]),
        );
    }

    /// Like [`pull_planes`](Self::pull_planes) for rows of few blocks. A plane has those blocks of all
    /// `rows` that a move reorders alike.
    #[inline(always)]
    pub(super) fn pull_shared_planes(
        &self,
        rows: Range<usize>,
        code: u8,
        Lists { source, sums, places, .. }: &mut Lists,
    ) {
        let Layout { block_bytes, moves, .. } = *self.layout;
        sums.resize_with(1, Plane::default);
        let (moved, mut pulls) = (&mut sums[0], Vec::new());
        source.clear(block_bytes / STRIPE_BYTES);
        for by in 0..moves {
            pulls.clear();
            for row in rows.clone() {
                let (other, symmetry) = self.other_row(&self.forward, row, by);
                let offsets = self.layout.offsets_under(symmetry)[0];
                let pull = |(block, &next): (usize, &u16)| {
                    (
                        symmetry,
                        [row, block * block_bytes],
                        [other, offsets[usize::from(next)] as usize / 8],
                    )
                };
                pulls.extend(self.forward[2][by].iter().enumerate().map(pull));
            }
            pulls.sort_by_key(|pull| pull.0);
            for alike in pulls.chunk_by(|a, b| a.0 == b.0) {
                self.list_places(source, by, alike[0].0, places);
                for pulls in alike.chunks(BLOCKS) {
                    for (at, &(_, _, [other, first])) in pulls.iter().enumerate() {
                        if let Some(&(_, _, [other, first])) = pulls.get(at + 3) {
                            self.row(other)[first..][..block_bytes]
                                .iter()
                                .step_by(64)
                                .take(16)
                                .for_each(prefetch);
                        }
                        source.load(
                            at,
                            &self.row(other)[first..][..block_bytes],
                            self.codes,
                            code - 1,
                        );
                    }
                    source.transpose();
                    moved.clear(block_bytes / STRIPE_BYTES);
                    for &[own, next] in places.iter() {
                        moved.words[own as usize] = source.words[next as usize];
                    }
                    moved.transpose();
                    for (at, &(_, [row, first], _)) in pulls.iter().enumerate() {
                        moved.store(
                            at,
                            &mut self.row(row)[first..][..block_bytes],
                            self.codes,
                            [self.unreached, code],
                        );
                    }
                }
            }
        }
    }

    /// Reaches the entries of a row that have a successor in the last layer.
    #[inline(always)]
    pub(super) fn pull_planes(
        &self,
        row: usize,
        code: u8,
        Lists { source, sums, places, .. }: &mut Lists,
    ) {
        let Layout { coordinates: [.., blocks, _], block_bytes, moves, .. } = self.layout;
        let (third, stripes) = (&self.forward[2], block_bytes / STRIPE_BYTES);
        sums.resize_with(blocks.size.div_ceil(BLOCKS), Plane::default);
        sums.iter_mut().chain([&mut *source]).for_each(|plane| plane.clear(stripes));
        for (by, third) in third.iter().enumerate().take(*moves) {
            let (other, symmetry) = self.other_row(&self.forward, row, by);
            let (block_offsets, bytes) = (self.layout.offsets_under(symmetry)[0], self.row(other));
            self.list_places(source, by, symmetry, places);
            for (sum, successors) in sums.iter_mut().zip(third.chunks(BLOCKS)) {
                let block = |at: usize| {
                    Some(
                        &bytes[block_offsets[usize::from(*successors.get(at)?)] as usize / 8..]
                            [..*block_bytes],
                    )
                };
                for at in 0..successors.len() {
                    block(at + 4).into_iter().flatten().step_by(64).take(16).for_each(prefetch);
                    source.load(at, block(at).expect("one of them"), self.codes, code - 1);
                }
                source.transpose();
                let (sum, source) = (&mut sum.words[..], &source.words[..]);
                for &[own, next] in places.iter() {
                    sum[own as usize] |= source[next as usize];
                }
            }
        }
        let mut bytes = self.row(row);
        for (sum, blocks) in sums.iter_mut().zip(bytes.chunks_mut(BLOCKS * block_bytes)) {
            sum.transpose();
            for (at, block) in blocks.chunks_mut(*block_bytes).enumerate() {
                sum.store(at, block, self.codes, [self.unreached, code]);
            }
        }
    }
}
