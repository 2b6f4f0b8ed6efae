//! A search from both ends: one from the starts and one from the goals, of which the smaller goes a
//! layer further at each step. Its *depth* is the sum of theirs, so their last layers first share a
//! state at the depth of a shortest solution.

use serde::{Deserialize, Serialize};

use super::archive::KeptLayers;
use super::cursor::{Cursor, StoredKey};
use super::pass::Pass;
use super::set::{Set, Source};
use super::trace::{self, Trace};
use super::{Aim, Budget, SortedEngine, State};
use crate::engine::{self, Advance, Engine, Layer, Meter, Site};
use crate::error::Result;
use crate::space::{Key, Solution, Space, Tally};
use crate::store::{DataFile, RunDir};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub sides: [State; 2],
    meeting: Option<Meeting>,
}

impl Checkpoint {
    /// The goals are no layer of the search, and nor is one that is still being compared.
    pub fn layers_found(&self) -> u64 {
        let both: u64 = self.sides.iter().map(State::layers_found).sum();
        both.saturating_sub(1 + u64::from(self.meeting.is_some()))
    }
}

/// The work after one side has found a layer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Meeting {
    tally: Tally,
    /// Of the search for a state that both last layers hold, and then of the ways to it.
    cursor: Cursor,
    traces: Option<[Trace; 2]>,
}

pub struct MeetEngine<'a, K: Key> {
    /// The search from the starts, and that from the goals.
    sides: [SortedEngine<'a, K>; 2],
    meeting: Option<Meeting>,
}

impl<'a, K: Key> MeetEngine<'a, K> {
    /// Each side has a `budget` of its own. The spaces must pack states alike.
    pub fn open(
        [forward, backward]: [Box<dyn Space<Key = K>>; 2],
        run: &'a RunDir,
        budget: Budget,
        starts: Vec<String>,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let aim = Aim { keep_layers: true, starts, ..Aim::default() };
        let ([first, second], meeting) =
            saved.map_or(([None, None], None), |saved| (saved.sides.map(Some), saved.meeting));
        let open =
            |space, saved| SortedEngine::open(space, Site::alone(run), budget, aim.clone(), saved);
        Ok(Self { sides: [open(forward, first)?, open(backward, second)?], meeting })
    }

    fn solution(&mut self, meter: &Meter) -> Result<Option<Solution>> {
        let (Some(meeting), [forward, backward]) = (&mut self.meeting, &mut self.sides) else {
            return Ok(None);
        };
        let budget = forward.budget;
        let context = forward.context(meter, &budget);
        if meeting.traces.is_none() {
            let [near, far] =
                [&forward.state, &backward.state].map(|side| side.layers.last().map(Source::Disk));
            let shared = Pass { also: far, ..Pass::new(context, "comparing", near.as_slice()) };
            let middle = shared.find(&mut meeting.cursor, &mut forward.codecs, &|batch| {
                trace::states_of(batch[0], context.payload).next()
            })?;
            meeting.traces =
                middle.map(|middle| [(); 2].map(|()| Trace::to(StoredKey::new(middle))));
        }
        let Some([first, second]) = &mut meeting.traces else { return Ok(None) };
        let half = |trace: &mut Trace, side: &mut SortedEngine<K>| {
            let recent = side.state.layers.split_last().map_or(&[][..], |(_, earlier)| earlier);
            let earlier = KeptLayers { archive: &side.state.archive, recent };
            trace.path(context, &*side.space, &mut side.codecs, earlier, false)
        };
        let mut path = half(first, forward)?;
        path.extend(half(second, backward)?.into_iter().rev().skip(1));
        forward.spell(&path).map(Some)
    }
}

impl<K: Key> Engine for MeetEngine<'_, K> {
    fn advance(&mut self, meter: &Meter) -> Result<Advance> {
        if self.sides[1].state.layers.is_empty() {
            self.sides[1].next_layer(meter)?;
        }
        if self.meeting.is_none() {
            // A side that pauses has no new layer yet, so it is chosen again.
            let size =
                |side: &&mut SortedEngine<K>| side.state.layers.last().map_or(0, Set::records);
            let side = self.sides.iter_mut().min_by_key(size).expect("two sides");
            self.meeting =
                Some(Meeting { tally: side.next_layer(meter)?.tally, ..Meeting::default() });
        }
        let solution = self.solution(meter)?;
        let tally = self.meeting.take().unwrap_or_default().tally;
        Ok(Advance::Layer(Layer { tally, solution, record: None }))
    }

    fn checkpoint(&mut self) -> Result<(engine::Checkpoint, Vec<DataFile>)> {
        let [forward, backward] = &mut self.sides;
        let ((forward, first), (backward, second)) = (forward.stored()?, backward.stored()?);
        let checkpoint = Checkpoint { sides: [forward, backward], meeting: self.meeting.clone() };
        Ok((engine::Checkpoint::Meet(Box::new(checkpoint)), [first, second].concat()))
    }
}
