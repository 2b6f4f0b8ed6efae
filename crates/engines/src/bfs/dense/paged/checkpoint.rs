//! The checkpoints of the paged engine, and the way to it from one of arrays in memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::space::Layout;
use strata_store::{DataFile, Files};

use super::segment::{Segment, SegmentWriter, StoredSegment};
use super::step::Encoded;
use super::{CarriedOver, PagedEngine, remote};
use crate::bfs::Resumable;
use crate::bfs::dense::arrays::has_bit;
use crate::bfs::dense::codec::{Codec, Effort};
use crate::bfs::dense::{self, stored};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    layout: Layout,
    /// The number of layers found.
    layers: u32,
    /// A set bit of the source and the state that it stands for, to detect a change in the puzzle's
    /// ranking.
    witness: Option<(u64, String)>,
    carried_over: Option<CarriedOver>,
    source: Vec<StoredSegment>,
    /// The finished rows of the destination. In a bipartite layout, `older` has the layer that the
    /// rest will replace.
    finished: Vec<StoredSegment>,
    older: Vec<StoredSegment>,
}

impl Checkpoint {
    pub fn layers_found(&self) -> u64 {
        self.layers.into()
    }

    pub fn verify(&self, files: &Files) -> Vec<Error> {
        let segments = self.source.iter().chain(&self.finished).chain(&self.older);
        segments.filter_map(|segment| segment.verify(files).err()).collect()
    }
}

impl PagedEngine<'_> {
    pub fn restore(&mut self, saved: Checkpoint) -> Result<()> {
        let (files, side) = (self.site.run.files(), saved.layers as usize % 2);
        self.check_layout(saved.layout)?;
        let [destination, source] =
            self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let segments = source.open(&saved.source, &files)?;
        source.adopt(segments);
        let segments = destination.open(&saved.older, &files)?;
        destination.adopt(segments);
        self.written = destination.open(&saved.finished, &files)?;

        let span = |all: &[StoredSegment]| Some(all.first()?.rows.start..all.last()?.rows.end);
        let (own, done) = (&destination.own, span(&saved.finished));
        let left = done.as_ref().map_or(own.start, |done| done.end)..own.end;
        let has_older = saved.layout.bipartite
            && saved.layers > 1
            && saved.carried_over.is_none()
            && !left.is_empty();
        let is_whole = span(&saved.source).map_or(source.own.is_empty(), |rows| rows == source.own)
            && done.is_none_or(|done| done.start == own.start)
            && span(&saved.older)
                .map_or(!has_older, |rows| rows.start <= left.start && rows.end == left.end);
        if !is_whole || saved.layers == 0 {
            return Err(files.bad_manifest("its segments do not cover its layers"));
        }
        self.carried_over = saved.carried_over;
        self.planner.begin(left);
        self.resume_after(saved.layers, saved.witness)
    }

    /// Goes on from arrays that were in memory. The work on an unfinished layer is done again.
    pub fn convert(&mut self, saved: dense::Checkpoint) -> Result<()> {
        let (files, side, row_words) =
            (self.site.run.files(), saved.layers as usize % 2, self.rows.row_words);
        self.check_layout(saved.layout)?;
        let own = self.sides[1 - side].own.clone();
        if saved.source.words != own.len() * row_words || saved.layers == 0 {
            return Err(stored::wrong_size(&files));
        }
        let (mut writer, mut codec) =
            (SegmentWriter::new(self.place(), own.start), Codec::new(self.rows.isa, row_words));
        saved.source.read(&files, row_words, &mut |first, words| {
            let mut encoded = Encoded::default();
            for row in words.chunks(row_words) {
                encoded.add(&mut codec, row, self.rows.isa.population(row), Effort::Small);
            }
            for (row, &entry) in (own.start + first / row_words..).zip(&encoded.entries) {
                self.sides[1 - side].set(row, entry, entry.count > 0);
            }
            writer.add(&encoded.entries, &encoded.codes)
        })?;
        self.sides[1 - side].adopt(writer.finish()?.into_iter().map(Arc::new));
        if self.population(1 - side) != saved.totals[1 - side] {
            return Err(stored::other_ranks(&files));
        }
        if saved.layout.bipartite {
            self.carried_over =
                Some(CarriedOver { states: saved.weighted_totals()[side], preview: saved.preview });
        }
        self.planner.begin(self.sides[side].own.clone());
        self.resume_after(saved.layers, saved.witness)
    }

    fn check_layout(&self, layout: Layout) -> Result<()> {
        (layout == self.rows.space.layout())
            .then_some(())
            .ok_or_else(|| stored::other_layout(&self.site.run.files()))
    }

    fn resume_after(&mut self, layers: u32, witness: Option<(u64, String)>) -> Result<()> {
        let (source, row_bits) = (1 - layers as usize % 2, 64 * self.rows.row_words as u64);
        let ranks_match = match &witness {
            Some((bit, state)) => {
                let (row, side) = ((bit / row_bits) as usize, &self.sides[source]);
                side.own.contains(&row)
                    && has_bit(&side.row(row, self.rows.row_words)?, bit % row_bits)
                    && self.rows.space.describe(source, *bit) == *state
            }
            None => !self.site.peers.part.is_single_process(),
        };
        if !ranks_match {
            return Err(stored::other_ranks(&self.site.run.files()));
        }
        (self.layers, self.deepest) =
            (layers, (source, witness.into_iter().map(|(bit, _)| bit).collect()));
        remote::share_stats(self.site.peers, &mut self.sides[source])
    }
}

impl<C: From<Checkpoint>> Resumable<C> for PagedEngine<'_> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        self.clear_stale_side();
        self.obsolete.clear();
        let (side, space, mut files) = (self.side(), &self.rows.space, Vec::new());
        let mut store =
            |segments: &mut dyn Iterator<Item = &Arc<Segment>>| -> Result<Vec<StoredSegment>> {
                let (stored, more): (Vec<_>, Vec<_>) =
                    segments.map(|segment| segment.store(self.site.run)).collect::<Result<_>>()?;
                files.extend(more);
                Ok(stored)
            };
        let (deepest_side, bits) = &self.deepest;
        let checkpoint = Checkpoint {
            layout: space.layout(),
            layers: self.layers,
            witness: bits.last().map(|&bit| (bit, space.describe(*deepest_side, bit))),
            carried_over: self.carried_over.clone(),
            source: store(&mut self.sides[1 - side].segments.iter())?,
            finished: store(&mut self.written.iter())?,
            older: store(&mut self.sides[side].segments.iter())?,
        };
        Ok((checkpoint.into(), files))
    }
}
