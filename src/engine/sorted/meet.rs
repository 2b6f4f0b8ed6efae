//! A search from both ends: one from the starts and one from the goals, of which the smaller goes a
//! layer further at each step. Its *depth* is the sum of theirs, so their last layers first share a
//! state at the depth of a shortest solution.

use super::block::Life;
use super::pass::Pass;
use super::set::{Set, Source};
use super::{Aim, Budget, Checkpoint, SortedEngine, trace};
use crate::engine::{self, Engine, Layer, Meter};
use crate::error::Result;
use crate::space::{Key, Solution, Space};
use crate::store::{DataFile, RunDir};

pub struct MeetEngine<'a, K: Key> {
    /// The search from the starts, and that from the goals.
    sides: [SortedEngine<'a, K>; 2],
}

impl<'a, K: Key> MeetEngine<'a, K> {
    /// Each side has a `budget` of its own. The spaces must pack states alike, without a payload.
    pub fn open(
        spaces: [Box<dyn Space<Key = K>>; 2],
        run: &'a RunDir,
        budget: Budget,
        starts: Vec<String>,
        saved: Option<[Checkpoint; 2]>,
    ) -> Result<Self> {
        let aim = Aim { keep_layers: true, starts, ..Aim::default() };
        let ([forward, backward], [first, second]) =
            (spaces, saved.map_or([None, None], |both| both.map(Some)));
        let open = |space, saved| SortedEngine::open(space, run, budget, aim.clone(), saved);
        Ok(Self { sides: [open(forward, first)?, open(backward, second)?] })
    }

    fn solution(&mut self, meter: &Meter) -> Result<Option<Solution>> {
        let [forward, backward] = &mut self.sides;
        let budget = forward.budget;
        let context = forward.context(meter, &budget);
        let [near, far] = [&forward.layers, &backward.layers]
            .map(|layers| Source::Disk(&layers[layers.len() - 1]));
        let apart = Pass { context, name: "comparing", plus: &[near], minus: &[far] };
        if apart.count(&mut forward.codecs)? == near.records() {
            return Ok(None);
        }
        let (apart, _): (Set<K>, _) = apart.write(&mut forward.codecs, Life::Spill, |_, ()| {})?;
        let shared =
            Pass { context, name: "comparing", plus: &[near], minus: &[Source::Disk(&apart)] };
        let first = shared.run(&mut forward.codecs, |codec, mut stream| {
            Ok(stream.next(&mut codec.decoder)?.map(|batch| batch[0]))
        })?;
        let middle = first.into_iter().flatten().next().expect("the counts differ");

        let half = |side: &mut SortedEngine<K>| {
            let earlier = &side.layers[..side.layers.len() - 1];
            trace::path_to(context, &*side.space, &mut side.codecs, earlier, middle, false)
        };
        let mut path = half(forward)?;
        path.extend(half(backward)?.into_iter().rev().skip(1));
        forward.spell(&path).map(Some)
    }
}

impl<K: Key> Engine for MeetEngine<'_, K> {
    fn advance(&mut self, meter: &Meter) -> Result<Layer> {
        if self.sides[1].layers.is_empty() {
            self.sides[1].advance(meter)?;
        }
        let size = |side: &&mut SortedEngine<K>| side.layers.last().map_or(0, Set::records);
        let mut layer =
            self.sides.iter_mut().min_by_key(size).expect("two sides").advance(meter)?;
        layer.solution = self.solution(meter)?;
        Ok(layer)
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn checkpoint(&mut self) -> Result<(engine::Checkpoint, Vec<DataFile>)> {
        let [(forward, first), (backward, second)] =
            self.sides.each_ref().map(SortedEngine::stored);
        Ok((engine::Checkpoint::Meet([forward, backward]), [first, second].concat()))
    }
}
