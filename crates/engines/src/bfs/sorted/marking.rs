//! Finds the states of the kept layers that lie on a shortest path, backward from the last layer. A
//! count of solutions then visits only those. Marking too many states only costs time.

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::{Key, Space};

use super::block::BlockKind;
use super::cursor::PassCursor;
use super::expand::SortBuffer;
use super::lookup::{self, SetReader};
use super::pass::Pass;
use super::set::{RecordSet, Source};
use super::{SortedEngine, records};
use crate::bfs::Progress;

/// The marked records whose predecessors a thread finds at a time.
const TASK_RECORDS: usize = 1 << 8;

/// Says of each of some ascending single states whether it is wanted.
pub type StateTest<'a, K> = dyn Fn(&[K]) -> Result<Vec<bool>> + Sync + 'a;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Marking {
    /// How many layers have been marked. Where the marked states outgrow the memory, all of the
    /// earlier layers count as marked.
    done: usize,
    /// The marked states of the last layer and of the large ones, by descending depth. In any other
    /// layer all states count as marked.
    sets: Vec<(usize, RecordSet)>,
    /// The marked states of the layer that was marked last.
    latest: RecordSet,
    cursor: PassCursor,
}

impl Marking {
    pub fn all_sets(&mut self) -> impl Iterator<Item = &mut RecordSet> {
        let sets = self.sets.iter_mut().map(|(_, set)| set);
        sets.chain([&mut self.latest, &mut self.cursor.result.written])
    }
}

/// What tells the states that lead to the marked ones of the next layer. Each is ascending records.
enum Criterion<K> {
    IsAmong(Vec<K>),
    LeadsTo(Vec<K>),
}

impl<K: Key> Criterion<K> {
    /// `None` if it would take more than `most` records.
    fn new(
        space: &dyn Space<Key = K>,
        marked: &RecordSet,
        most: usize,
        threads: usize,
    ) -> Result<Option<Self>> {
        let (payload, mut targets) = (space.payload_mask(), Vec::new());
        let fits = SetReader::new(payload).for_each_block(marked, &mut |records| {
            targets.extend_from_slice(records);
            Ok(targets.len() <= most)
        })?;
        let mut found = Vec::new();
        for round in targets.chunks(TASK_RECORDS * threads).take_while(|_| fits) {
            let more = threads::map(threads, round.chunks(TASK_RECORDS), |records| {
                let states = space.single_states(records).into_iter();
                Ok(states.map(|state| space.predecessors(state)).collect::<Option<Vec<_>>>())
            })?;
            let Some(more) = more.into_iter().collect::<Option<Vec<_>>>() else {
                return Ok(Some(Self::LeadsTo(targets)));
            };
            found.extend(more.into_iter().flatten().flatten());
            if found.len() > most {
                return Ok(None);
            }
        }
        let mut scratch = vec![0; found.len()];
        let length = records::sort(&mut found, &mut scratch, payload);
        found.truncate(length);
        Ok(fits.then_some(Self::IsAmong(found)))
    }

    fn test(&self, space: &dyn Space<Key = K>, states: &[K]) -> Vec<bool> {
        let (payload, mut successors) = (space.payload_mask(), Vec::new());
        let test = |&state: &K| match self {
            Self::IsAmong(records) => lookup::has(records, state, payload),
            Self::LeadsTo(records) => {
                successors.clear();
                space.successors(state, &mut successors);
                let mut successors = space.single_states(&successors).into_iter();
                successors.any(|next| lookup::has(records, next, payload))
            }
        };
        states.iter().map(test).collect()
    }
}

impl<K: Key> SortedEngine<'_, K> {
    /// No layer can follow.
    pub fn free_sort_buffers(&mut self) {
        let mut used = std::mem::take(&mut self.sort_buffers);
        used.retain(SortBuffer::has_many_pages);
        // Without threads they are dropped all the same.
        let _ = threads::drop_all(self.budget.workers, used);
    }

    /// Marks the states from which a path leads to one of the last layer that `is_end`. No layer can
    /// follow.
    pub fn mark(&mut self, is_end: &StateTest<K>, progress: &Progress) -> JointlyPausable<()> {
        self.free_sort_buffers();
        let budget = self.budget;
        let (context, layers) = (self.context(progress, &budget), self.state.kept().count());
        let (space, most) = (&*self.space, budget.workers * budget.buffer_records / 8);
        let resumed_at = self.state.marking.get_or_insert_default().done;
        for done in resumed_at..layers {
            // A pass over a small layer never pauses by itself.
            context.peers.pause_if_any(done > resumed_at && progress.is_due())?;
            let (depth, layer) = (layers - 1 - done, self.state.kept().get(layers - 1 - done)?);
            let marking = self.state.marking.get_or_insert_default();
            let mut criterion = None;
            if done > 0 {
                criterion = Criterion::new(space, &marking.latest, most, budget.workers)?;
                if criterion.is_none() {
                    (marking.done, marking.cursor) = (layers, PassCursor::default());
                    break;
                }
            }
            let retain = |batch: &mut Vec<K>, _: &mut _| {
                let states = space.single_states(batch);
                let is_marked = match &criterion {
                    Some(criterion) => criterion.test(space, &states),
                    None => is_end(&states)?,
                };
                batch.clear();
                batch.extend(states.iter().zip(is_marked).filter(|pair| pair.1).map(|pair| pair.0));
                let length = records::merge(batch, context.payload);
                batch.truncate(length);
                Ok(())
            };
            let source = [Source::Disk(&layer)];
            let pass = Pass::new(context, "marking the shortest paths", &source);
            let marked = context.peers.together(&mut None, || {
                pass.write(&mut marking.cursor, &mut self.codecs, BlockKind::Transient, &retain)
            })?;
            if done == 0 || layer.records() > budget.block_records as u64 {
                marking.sets.push((depth, marked.written.clone()));
            }
            (marking.latest, marking.done) = (marked.written, done + 1);
        }
        Ok(())
    }

    /// A test for the marked states at `depth`, or for all of that layer if none have been marked.
    pub fn marked_at(
        &self,
        depth: usize,
    ) -> Result<impl Fn(&[K]) -> Result<Vec<bool>> + Sync + use<K>> {
        let sets = self.state.marking.as_ref().map_or(&[][..], |marking| &marking.sets);
        let set = match sets.binary_search_by(|(own, _)| depth.cmp(own)) {
            Ok(at) => sets[at].1.clone(),
            Err(_) => self.state.kept().get(depth)?,
        };
        let payload = self.space.payload_mask();
        Ok(move |states: &[K]| SetReader::new(payload).contains(&set, states))
    }
}
