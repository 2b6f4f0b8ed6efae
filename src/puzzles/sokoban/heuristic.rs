//! The minimum-matching heuristic: every box needs a goal of its own, and at least as many pushes
//! to get there as it would need with no other box on the board.

use super::deadlock::{UNREACHABLE, push_distances};
use super::level::{Cell, Level};

/// With more boxes than this, a matching costs too much, and each box takes its nearest goal.
const MAX_MATCHED: usize = 63;

/// The cost of a goal that a box cannot get to: above any sum of real distances.
const NEVER: i32 = 1 << 21;

pub struct MatchingHeuristic {
    /// The pushes from each cell to the nearest goal. A cell with none is *dead*.
    pub nearest: Vec<u16>,
    goals: usize,
    /// The pushes from each cell to each goal. Empty if there are more than [`MAX_MATCHED`] boxes.
    costs: Vec<i32>,
}

/// A minimum-cost matching of boxes to goals, with the dual potentials that prove it optimal
/// (Kuhn's Hungarian method). The last goal is a dummy, which holds a box while it is being
/// assigned.
#[derive(Clone)]
pub struct Matching {
    /// The heuristic value, in pushes.
    pub cost: u32,
    box_of: [u8; MAX_MATCHED + 1],
    box_potentials: [i32; MAX_MATCHED + 1],
    goal_potentials: [i32; MAX_MATCHED + 1],
}

const NO_BOX: u8 = u8::MAX;

impl MatchingHeuristic {
    pub fn new(level: &Level) -> Self {
        let goals = level.goals.len();
        let mut costs = vec![0; if goals <= MAX_MATCHED { level.cells() * goals } else { 0 }];
        if goals <= MAX_MATCHED {
            for (number, &goal) in level.goals.iter().enumerate() {
                for (row, distance) in costs.chunks_mut(goals).zip(push_distances(level, &[goal])) {
                    row[number] = if distance == UNREACHABLE { NEVER } else { distance.into() };
                }
            }
        }
        Self { nearest: push_distances(level, &level.goals), goals, costs }
    }

    pub fn is_dead(&self, cell: Cell) -> bool {
        self.nearest[usize::from(cell)] == UNREACHABLE
    }

    /// There must be as many `boxes` as goals.
    pub fn matching(&self, boxes: &[Cell]) -> Matching {
        let mut matching = Matching {
            cost: 0,
            box_of: [NO_BOX; _],
            box_potentials: [0; _],
            goal_potentials: [0; _],
        };
        if !self.costs.is_empty() {
            (0..boxes.len()).for_each(|number| self.assign(&mut matching, boxes, number));
        }
        matching.cost = self.cost(&matching, boxes);
        matching
    }

    /// True if the heuristic value of `boxes` is at most `max_distance`. `before` is the matching
    /// of a position that differs only in box `moved`, and is updated incrementally.
    pub fn is_within(
        &self,
        before: &Matching,
        boxes: &[Cell],
        moved: usize,
        max_distance: u32,
    ) -> bool {
        if self.cost(before, boxes) <= max_distance {
            return true;
        }
        let Some(goal) = before.box_of[..self.goals.min(MAX_MATCHED)]
            .iter()
            .position(|&number| usize::from(number) == moved)
            .filter(|_| !self.costs.is_empty())
        else {
            return false;
        };
        let mut matching = before.clone();
        matching.box_of[goal] = NO_BOX;
        self.assign(&mut matching, boxes, moved);
        self.cost(&matching, boxes) <= max_distance
    }

    /// `u32::MAX` if a box is matched to a goal that it cannot get to.
    fn cost(&self, matching: &Matching, boxes: &[Cell]) -> u32 {
        if self.costs.is_empty() {
            return boxes.iter().map(|&cell| u32::from(self.nearest[usize::from(cell)])).sum();
        }
        let cost = |goal: usize| self.row(boxes[usize::from(matching.box_of[goal])])[goal];
        let sum: i32 = (0..self.goals).map(cost).sum();
        if sum >= NEVER { u32::MAX } else { sum as u32 }
    }

    fn row(&self, cell: Cell) -> &[i32] {
        &self.costs[usize::from(cell) * self.goals..][..self.goals]
    }

    /// Assigns a goal to the box `number`, along the cheapest augmenting path.
    fn assign(&self, matching: &mut Matching, boxes: &[Cell], number: usize) {
        let Matching { box_of, box_potentials, goal_potentials, .. } = matching;
        let mut slack = [i32::MAX; MAX_MATCHED];
        let mut came_from = [0; MAX_MATCHED];
        let (mut goal, mut in_tree) = (MAX_MATCHED, 0_u64);
        box_of[goal] = number as u8;
        while box_of[goal] != NO_BOX {
            in_tree |= 1 << goal;
            let holder = usize::from(box_of[goal]);
            let (mut least, mut nearest) = (i32::MAX, 0);
            for (other, &cost) in self.row(boxes[holder]).iter().enumerate() {
                if in_tree >> other & 1 == 0 {
                    let reduced = cost - box_potentials[holder] - goal_potentials[other];
                    if reduced < slack[other] {
                        (slack[other], came_from[other]) = (reduced, goal as u8);
                    }
                    if slack[other] < least {
                        (least, nearest) = (slack[other], other);
                    }
                }
            }
            box_potentials[number] += least;
            for other in 0..self.goals {
                if in_tree >> other & 1 == 1 {
                    box_potentials[usize::from(box_of[other])] += least;
                    goal_potentials[other] -= least;
                } else {
                    slack[other] -= least;
                }
            }
            goal = nearest;
        }
        while goal != MAX_MATCHED {
            let before = usize::from(came_from[goal]);
            (box_of[goal], goal) = (box_of[before], before);
        }
    }
}
