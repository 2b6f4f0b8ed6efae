//! Retrograde analysis: one backward BFS from a set of goals finds the distance of every start.

use strata_core::bits::ones;

use super::floor::Floor;
use crate::lurd::Metric;

/// The states that have these boxes and any of these players, all `depth` moves from the goals.
#[derive(Clone, Copy, Default)]
pub struct Starts {
    pub boxes: u32,
    pub players: u32,
    pub depth: u32,
}

/// The most queue entries that expanding one `Starts` adds: six pulls from each cell, and a walk.
const MAX_GROWTH: usize = 6 * super::MAX_CELLS + 2;

pub struct BackwardSearch {
    /// For each set of boxes, the players that the search has reached. Empty between searches.
    seen: Vec<u32>,
    queue: Vec<Starts>,
}

impl BackwardSearch {
    pub fn new(cells: usize) -> Self {
        Self { seen: vec![0; 1 << cells], queue: Vec::new() }
    }

    /// All starts that can be solved, the nearest first.
    #[inline(always)]
    pub fn search(&mut self, floor: &Floor, goals: u32, metric: Metric) -> &[Starts] {
        let length = match metric {
            Metric::Moves => self.fill::<false>(floor, goals),
            Metric::Pushes => self.fill::<true>(floor, goals),
        };
        let found = &self.queue[..length];
        found.iter().for_each(|starts| self.seen[starts.boxes as usize] = 0);
        found
    }

    /// Whether a state is new is unpredictable, so it is always written to the queue, and the
    /// length advances only if it is new.
    #[inline(always)]
    fn fill<const WALKS_FREE: bool>(&mut self, floor: &Floor, goals: u32) -> usize {
        let (seen, mut length, mut done) = (&mut self.seen[..], 1, 0);
        seen[goals as usize] = floor.all & !goals;
        self.queue.resize(self.queue.len().max(1), Starts::default());
        self.queue[0] = Starts { boxes: goals, players: floor.all & !goals, depth: 0 };
        while done < length {
            if length + MAX_GROWTH > self.queue.len() {
                self.queue.resize(2 * length + MAX_GROWTH, Starts::default());
            }
            let queue = &mut self.queue[..];
            let Starts { boxes, players, depth } = queue[done];
            let mut add = |boxes: u32, players: u32| {
                let seen = &mut seen[boxes as usize];
                let mut new = players & !*seen;
                let mut grown = new;
                while WALKS_FREE && grown != 0 {
                    grown = floor.neighbours.of(new) & !boxes & !new;
                    new |= grown;
                }
                *seen |= new;
                queue[length] = Starts { boxes, players: new, depth: depth + 1 };
                length += usize::from(new != 0);
            };
            if !WALKS_FREE {
                add(boxes, floor.neighbours.of(players) & !boxes);
            }
            for player in ones(players & floor.pullers.of(boxes)) {
                for (boxes, player) in floor.pulls(boxes, player) {
                    add(boxes, player);
                }
            }
            done += 1;
        }
        length
    }
}
