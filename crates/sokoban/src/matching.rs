//! A minimum-cost matching of boxes to goals, with the dual potentials that prove it optimal (Kuhn's
//! Hungarian method). A box's *row* has its cost for each goal.

/// With more boxes than this, a matching costs too much.
pub const MAX_MATCHED: usize = 63;

/// The cost of a goal that a box cannot get to: above any sum of real distances.
pub const NEVER: i32 = 1 << 21;

const NO_BOX: u8 = u8::MAX;

/// The last goal is a dummy, which holds a box while it is being assigned.
#[derive(Clone)]
pub struct Matching {
    pub cost: i32,
    size: usize,
    box_of: [u8; MAX_MATCHED + 1],
    box_potentials: [i32; MAX_MATCHED + 1],
    goal_potentials: [i32; MAX_MATCHED + 1],
}

impl Matching {
    /// The cheapest matching of `size` boxes to `size` goals.
    pub fn new<'a>(size: usize, row: impl Fn(usize) -> &'a [i32] + Copy) -> Self {
        let mut this = Self {
            cost: 0,
            size,
            box_of: [NO_BOX; _],
            box_potentials: [0; _],
            goal_potentials: [0; _],
        };
        (0..size).for_each(|number| this.assign(number, row));
        Self { cost: this.cost_with(row), ..this }
    }

    /// The matching after the row of one box has changed.
    pub fn with_moved<'a>(&self, moved: usize, row: impl Fn(usize) -> &'a [i32] + Copy) -> Self {
        let mut this = self.clone();
        let goal = self.box_of.iter().position(|&number| usize::from(number) == moved);
        this.box_of[goal.expect("every box has a goal")] = NO_BOX;
        this.assign(moved, row);
        Self { cost: this.cost_with(row), ..this }
    }

    /// What the same pairs cost with other rows.
    pub fn cost_with<'a>(&self, row: impl Fn(usize) -> &'a [i32]) -> i32 {
        (0..self.size).map(|goal| row(self.box_of[goal].into())[goal]).sum()
    }

    pub fn goal_potentials(&self) -> &[i32] {
        &self.goal_potentials[..self.size]
    }

    /// Assigns a goal to the box `number`, along the cheapest augmenting path.
    fn assign<'a>(&mut self, number: usize, row: impl Fn(usize) -> &'a [i32]) {
        let Self { box_of, box_potentials, goal_potentials, size, .. } = self;
        let mut slack = [i32::MAX; MAX_MATCHED];
        let mut came_from = [0; MAX_MATCHED];
        let (mut goal, mut in_tree) = (MAX_MATCHED, 0_u64);
        box_of[goal] = number as u8;
        while box_of[goal] != NO_BOX {
            in_tree |= 1 << goal;
            let holder = usize::from(box_of[goal]);
            let (mut least, mut nearest) = (i32::MAX, 0);
            for (other, &cost) in row(holder).iter().enumerate() {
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
            for other in 0..*size {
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
