//! The operations that a search needs which ends where it meets another search, or a distance table.

use strata_cluster::JointlyPausable;
use strata_core::space::Key;

use super::SortedEngine;
use super::cursor::PassCursor;
use super::keys::StoredKey;
use super::marking::StateTest;
use super::pass::Pass;
use super::reconstruction::PathReconstruction;
use super::set::{RecordSet, Source};
use crate::bfs::Progress;

impl<K: Key> SortedEngine<'_, K> {
    /// The number of records in the last layer, if there is a layer yet.
    pub fn frontier_records(&self) -> Option<u64> {
        self.state.layers.last().map(RecordSet::records)
    }

    /// Intersects the frontiers of both searches. If they share a state, returns a path
    /// reconstruction that ends at it.
    pub fn intersect_frontiers(
        &mut self,
        other: &Self,
        cursor: &mut PassCursor,
        progress: &Progress,
    ) -> JointlyPausable<Option<PathReconstruction>> {
        let budget = self.budget;
        let context = self.context(progress, &budget);
        let [near, far] =
            [&self.state, &other.state].map(|side| side.layers.last().map(Source::Disk));
        let shared = Pass { intersect: far, ..Pass::new(context, "comparing", near.as_slice()) };
        let first_state = |batch: &[K]| Ok(self.space.single_states(&batch[..1]).first().copied());
        let found = context
            .peers
            .together(&mut None, || shared.find(cursor, &mut self.codecs, &first_state))?;
        Ok(found.map(|state| PathReconstruction::to(StoredKey::new(state))))
    }

    /// If a state of the frontier `is_wanted`, returns a path reconstruction that ends at it.
    pub fn find_in_frontier(
        &mut self,
        is_wanted: &StateTest<K>,
        cursor: &mut PassCursor,
        progress: &Progress,
    ) -> JointlyPausable<Option<PathReconstruction>> {
        let budget = self.budget;
        let (context, frontier) =
            (self.context(progress, &budget), self.state.layers.last().map(Source::Disk));
        let first_wanted = |batch: &[K]| {
            let states = self.space.single_states(batch);
            Ok(is_wanted(&states)?.iter().position(|&is_wanted| is_wanted).map(|at| states[at]))
        };
        let pass = Pass::new(context, "looking up", frontier.as_slice());
        let found = context
            .peers
            .together(&mut None, || pass.find(cursor, &mut self.codecs, &first_wanted))?;
        Ok(found.map(|state| PathReconstruction::to(StoredKey::new(state))))
    }

    /// Completes the reconstruction of a path from a start to a frontier state.
    pub fn path(
        &mut self,
        path: &mut PathReconstruction,
        progress: &Progress,
    ) -> JointlyPausable<Vec<K>> {
        let budget = self.budget;
        let context = self.context(progress, &budget);
        let frontier = (&self.state, self.state.kept().count().saturating_sub(1));
        path.path(context, &*self.space, &mut self.codecs, frontier, false)
    }
}
