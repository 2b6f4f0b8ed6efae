//! The hardest level on each shape.
//!
//! Two kinds of level are left out, since each is as hard as a level on fewer cells and no more
//! boxes, which `pad` brings back to size with one more box:
//!
//! - one with a box that can never move, which is only a wall;
//! - one with two niches, of which the player starts in one at most.
//!
//! A level with one niche is at most one move harder than a smaller one, so it is left out as soon
//! as a level harder than that is known.

use strata_core::bits::ones;
use strata_core::space::{Candidate, PartResult};

use super::floor::{Floor, draw};
use super::pull::{BackwardSearch, Starts};
use super::shapes::Shape;
use super::{AllLevels, FULL, SPARE};
use crate::lurd::Metric;

pub struct Searcher<'a> {
    family: &'a AllLevels,
    floor: Floor,
    backward_search: BackwardSearch,
    /// The *mobile* sets of goals, from which every box can be moved, as a list and as a set.
    mobile: Vec<u32>,
    is_mobile: Vec<bool>,
    /// An upper bound on the solution length of a level with a niche and a box to spare.
    longest_with_niche: u32,
}

impl<'a> Searcher<'a> {
    pub fn new(family: &'a AllLevels, cells: usize, smaller: &[PartResult]) -> Self {
        let floor = Floor::new(family.lattice);
        let backward_search = BackwardSearch::new(cells);
        let is_mobile = vec![false; 1 << cells];
        let longest = smaller.iter().map(|finding| finding.longest(SPARE)).max().unwrap_or(0);
        let longest_with_niche = longest.saturating_add((family.metric == Metric::Moves).into());
        Self { family, floor, backward_search, mobile: Vec::new(), is_mobile, longest_with_niche }
    }

    #[inline(always)]
    pub fn search(&mut self, shape: &Shape, finding: &mut PartResult) {
        self.floor.lay_out(shape);
        let max_boxes = self.family.boxes;
        let is_outdone = finding.longest(SPARE) > self.longest_with_niche;
        let has_waste = self.floor.niches >= if is_outdone { 1 } else { 2 };
        // Padding adds a box, so a level that uses all allowed boxes cannot be replaced by a
        // smaller, padded one. Skip the shape only if it has no such level.
        if has_waste && max_boxes > self.floor.pullable.count_ones() {
            return;
        }
        // Further boxes only get in the way, so every subset of a mobile set is mobile.
        self.mobile.push(0);
        self.is_mobile[0] = true;
        for cell in ones(self.floor.pullable) {
            for smaller in 0..self.mobile.len() {
                let goals = self.mobile[smaller] | 1 << cell;
                let is_candidate = goals.count_ones() <= max_boxes
                    && ones(goals).all(|goal| self.is_mobile[(goals ^ 1 << goal) as usize]);
                if is_candidate && self.try_goals(shape, goals, finding) {
                    self.mobile.push(goals);
                    self.is_mobile[goals as usize] = true;
                }
            }
        }
        self.mobile.drain(..).for_each(|goals| self.is_mobile[goals as usize] = false);
    }

    /// Searches backward from `goals`, and enters the hardest start in `finding`. Returns true if
    /// every box can be moved.
    #[inline(always)]
    fn try_goals(&mut self, shape: &Shape, goals: u32, finding: &mut PartResult) -> bool {
        let found = self.backward_search.search(&self.floor, goals, self.family.metric);
        let unmoved = found.iter().fold(goals, |unmoved, starts| unmoved & starts.boxes);
        let depth = found[found.len() - 1].depth;
        let class = if goals.count_ones() == self.family.boxes { FULL } else { SPARE };
        if unmoved == 0 && depth >= finding.longest(class) {
            let deepest = found[found.partition_point(|starts| starts.depth < depth)..].to_vec();
            finding.enter(class, self.candidate(shape, goals, &deepest));
        }
        unmoved == 0
    }

    /// Of the `deepest` starts, the one that is hardest in the other metric.
    #[cold]
    fn candidate(&mut self, shape: &Shape, goals: u32, deepest: &[Starts]) -> Candidate {
        let others = self.backward_search.search(&self.floor, goals, self.family.metric.other());
        let shared = |other: &Starts| {
            let alike = deepest.iter().filter(|starts| starts.boxes == other.boxes);
            let players = alike.fold(0, |all, starts| all | starts.players) & other.players;
            (players != 0).then_some(Starts { players, ..*other })
        };
        let start =
            others.iter().rev().find_map(shared).expect("both metrics solve the same starts");
        let player = 1 << start.players.trailing_zeros();
        let mark = |(point, cell)| {
            let has = |mask: u32| (mask >> cell & 1_u32) as usize;
            (point, b" .$*@+"[has(goals) + 2 * has(start.boxes) + 4 * has(player)])
        };
        let cells: Vec<_> = shape.points().zip(0_u32..).map(mark).collect();
        Candidate {
            lengths: [deepest[0].depth, start.depth],
            level: draw(self.family.lattice, &cells).plain(),
        }
    }
}
