//! Small groups of boxes that obstruct each other, with the pushes that this adds, or as a deadlock.
//!
//! Each goal has a *potential*, taken from the optimal matching of the start. A box's *share* is the
//! least, over the goals, of its pushes to one less that one's potential. The shares and all
//! potentials add up to a lower bound, since each goal gets one box. A group alone on the board may
//! need more than its shares. That excess is its *penalty*, and those of disjoint groups add up too.
//! Only the groups are kept whose penalty their parts do not explain.

use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::Poll;

use super::distances::Distances;
use crate::lattice::MAX_DIRECTIONS;
use crate::level::board::flood;
use crate::level::{Cell, Level};
use crate::matching::NEVER;

pub const MAX_BOXES: usize = 4;
pub const MAX_CELLS: usize = 256;
pub const DEADLOCK: u16 = u16::MAX;

/// Groups of a size are not used if any of them cuts the floor into more regions than this.
const MAX_REGIONS: usize = 6;
const NO_REGION: u8 = u8::MAX;
const UNREACHED: i16 = i16::MAX;

/// What the search for groups holds for each placement.
pub const PLACEMENT_BYTES: u64 = (size_of::<Placement>() + 8) as u64;

const TASK_PLACEMENTS: usize = 1 << 12;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Conflict {
    /// A smaller group repeats its first cell.
    pub cells: [u8; MAX_BOXES],
    pub penalty: u16,
    /// Its number among the regions, in one of whose cells the player must be.
    region: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Conflicts {
    cells: usize,
    potentials: Vec<i32>,
    /// For each row of the distances.
    shares: Vec<i32>,
    /// For each cell of a group, and the lowest of its others.
    by_pair: Vec<Vec<Conflict>>,
    regions: Vec<[u64; MAX_CELLS / 64]>,
    /// The most boxes in a group.
    pub size: usize,
}

/// Some boxes alone on the board.
#[derive(Clone, Copy)]
struct Placement {
    boxes: [u8; MAX_BOXES],
    /// The region of the player on each side of each box.
    regions: [[u8; MAX_DIRECTIONS]; MAX_BOXES],
    /// For each region, the least pushes less potentials.
    costs: [i16; MAX_REGIONS],
}

/// Numbers the placements of `size` boxes on the cells that are not dead.
struct Numbering {
    size: usize,
    /// For each place in the ascending order of the boxes, what each cell adds to the number.
    terms: [[u32; MAX_CELLS]; MAX_BOXES],
}

impl Numbering {
    #[inline]
    fn number(&self, mut boxes: [u8; MAX_BOXES]) -> (usize, [u8; MAX_BOXES]) {
        boxes[..self.size].sort_unstable();
        ((0..self.size).map(|at| self.terms[at][usize::from(boxes[at])] as usize).sum(), boxes)
    }
}

pub fn placements(cells: usize, size: usize) -> u64 {
    (0..size as u64)
        .fold(1, |ways, taken| ways * (cells as u64).saturating_sub(taken) / (taken + 1))
}

/// Calls `visit` with each placement of `size` boxes on `cells`, in the order of their numbers.
fn for_each_placement(
    cells: &[Cell],
    size: usize,
    mut boxes: [u8; MAX_BOXES],
    visit: &mut impl FnMut([u8; MAX_BOXES]),
) {
    let Some(last) = size.checked_sub(1) else { return visit(boxes) };
    for (at, &cell) in cells.iter().enumerate() {
        boxes[last] = cell as u8;
        for_each_placement(&cells[..at], last, boxes, visit);
    }
}

/// Marks the regions around `boxes` with their numbers, and returns that on each side of each box.
fn regions(
    level: &Level,
    boxes: &[u8],
    marks: &mut [u8],
    queue: &mut Vec<Cell>,
) -> [[u8; MAX_DIRECTIONS]; MAX_BOXES] {
    const UNMARKED: u8 = NO_REGION - 1;
    marks.fill(UNMARKED);
    boxes
        .iter()
        .map(|&cell| usize::from(cell))
        .chain([level.cells()])
        .for_each(|cell| marks[cell] = NO_REGION);
    let (mut regions, mut count) = ([[NO_REGION; MAX_DIRECTIONS]; MAX_BOXES], 0);
    for (regions, &cell) in regions.iter_mut().zip(boxes) {
        for (region, next) in regions.iter_mut().zip(level.next[usize::from(cell)]) {
            if marks[usize::from(next)] == UNMARKED {
                flood(level, marks, next, [UNMARKED, count], queue);
                count += 1;
            }
            *region = marks[usize::from(next)];
        }
    }
    regions
}

impl Conflicts {
    pub fn is_of_same_level(&self, other: &Self) -> bool {
        (self.cells, &self.potentials, &self.shares)
            == (other.cells, &other.potentials, &other.shares)
    }

    /// No groups yet. The level has at most [`MAX_CELLS`] if any are to be added.
    pub fn new(level: &Level, distances: &Distances, potentials: &[i32]) -> Self {
        let share = |row: usize| {
            let reachable =
                distances.pushes(row).iter().zip(potentials).filter(|(pushes, _)| **pushes < NEVER);
            reachable.map(|(pushes, potential)| pushes - potential).min().unwrap_or(NEVER)
        };
        let (shares, cells) = ((0..distances.rows()).map(share).collect(), level.cells());
        Self {
            cells,
            potentials: potentials.into(),
            shares,
            by_pair: Vec::new(),
            regions: Vec::new(),
            size: 1,
        }
    }

    /// The lower bound without penalties, for boxes with these `rows` of the distances.
    pub fn bound(&self, rows: impl Iterator<Item = usize>) -> i32 {
        rows.map(|row| self.shares[row]).chain(self.potentials.iter().copied()).sum()
    }

    pub fn bytes(&self) -> u64 {
        (self.regions.len() * (32 + 2 * MAX_BOXES * size_of::<Conflict>())
            + 24 * self.by_pair.len()) as u64
    }

    /// Appends the groups among the boxes that have one in `cell`, and their lowest other in `others`.
    #[inline]
    pub fn find(
        &self,
        cell: Cell,
        others: &[Cell],
        is_box: impl Fn(u8) -> bool,
        found: &mut Vec<Conflict>,
    ) {
        let Some(by_other) =
            self.by_pair.get(usize::from(cell) * self.cells..).filter(|all| !all.is_empty())
        else {
            return;
        };
        for conflict in others.iter().flat_map(|&other| &by_other[usize::from(other)]) {
            if conflict.cells.iter().fold(true, |all, &cell| all & is_box(cell)) {
                found.push(*conflict);
            }
        }
    }

    /// The penalties of some disjoint groups among those `found`, or `None` for a deadlock.
    pub fn penalty(&self, found: &mut Vec<Conflict>, player: Cell) -> Option<i32> {
        found.retain(|conflict| {
            self.regions[conflict.region as usize][usize::from(player) / 64] >> (player % 64) & 1
                == 1
        });
        // A high penalty for each box first.
        let size = |conflict: &Conflict| {
            1 + conflict.cells[1..].iter().filter(|&&cell| cell != conflict.cells[0]).count() as u32
        };
        found.sort_unstable_by_key(|conflict| {
            std::cmp::Reverse(12 * u32::from(conflict.penalty) / size(conflict))
        });
        let (mut is_used, mut sum, mut highest) = ([false; MAX_CELLS], 0, 0);
        for &Conflict { cells, penalty, .. } in found.iter() {
            if cells.iter().all(|&cell| !is_used[usize::from(cell)]) {
                cells.iter().for_each(|&cell| is_used[usize::from(cell)] = true);
                sum += i32::from(penalty);
            }
            highest = highest.max(penalty);
        }
        (highest != DEADLOCK).then_some(sum.max(highest.into()))
    }

    /// Adds the groups of one more box, which stand on `live` cells.
    pub fn grow(
        &mut self,
        level: &Level,
        distances: &Distances,
        live: &[Cell],
        threads: usize,
        poll: Poll,
    ) -> Result<()> {
        let size = self.size + 1;
        let mut numbering = Numbering { size, terms: [[0; MAX_CELLS]; MAX_BOXES] };
        for (at, terms) in numbering.terms.iter_mut().enumerate() {
            (0..).zip(live).for_each(|(lower, &cell)| {
                terms[usize::from(cell)] = placements(lower, at + 1) as u32
            });
        }
        let mut all = Vec::with_capacity(placements(live.len(), size) as usize);
        let regions_of = [[NO_REGION; MAX_DIRECTIONS]; MAX_BOXES];
        for_each_placement(live, size, [0; MAX_BOXES], &mut |boxes| {
            all.push(Placement { boxes, regions: regions_of, costs: [UNREACHED; MAX_REGIONS] });
        });
        let mut workers = vec![(vec![0; level.cells() + 1], Vec::new()); threads];
        let counts = threads::share(
            &mut workers,
            all.chunks_mut(TASK_PLACEMENTS),
            |(marks, queue), placements| {
                poll()?;
                placements
                    .iter_mut()
                    .for_each(|one| one.regions = regions(level, &one.boxes[..size], marks, queue));
                let numbers = placements.iter().flat_map(|one| one.regions.as_flattened());
                Ok(numbers.filter(|&&region| region != NO_REGION).max().copied())
            },
        )?;
        self.size = size;
        if counts.into_iter().flatten().any(|last| usize::from(last) >= MAX_REGIONS) {
            // No larger groups will do either.
            self.size = MAX_BOXES;
            return Ok(());
        }
        self.search(level, &numbering, &mut all, poll).inspect_err(|_| self.size -= 1)?;

        let found = threads::share(
            &mut workers,
            all.chunks(TASK_PLACEMENTS),
            |(marks, queue), placements| {
                let mut found = Vec::new();
                placements.iter().for_each(|one| {
                    self.examine(level, distances, one, (marks, queue), &mut found)
                });
                Ok(found)
            },
        )?;
        self.by_pair.resize(self.cells * self.cells, Vec::new());
        for (mut cells, penalty, region) in found.into_iter().flatten() {
            let first = cells[0];
            cells[size..].fill(first);
            for (at, &cell) in cells[..size].iter().enumerate() {
                let pair =
                    usize::from(cell) * self.cells + usize::from(cells[usize::from(at == 0)]);
                self.by_pair[pair].push(Conflict {
                    cells,
                    penalty,
                    region: self.regions.len() as u32,
                });
            }
            self.regions.push(region);
        }
        Ok(())
    }

    /// Fills in the costs, by pulling the boxes from all placements on goals.
    fn search(
        &self,
        level: &Level,
        numbering: &Numbering,
        all: &mut [Placement],
        poll: Poll,
    ) -> Result<()> {
        let (size, mut ends) = (numbering.size, Vec::new());
        let potential =
            |&cell: &u8| self.potentials[level.goals.partition_point(|&goal| goal < cell.into())];
        for_each_placement(&level.goals, size, [0; MAX_BOXES], &mut |boxes| {
            ends.push((
                boxes[..size].iter().map(potential).sum::<i32>(),
                numbering.number(boxes).0 as u32,
            ));
        });
        ends.sort_unstable();
        let (mut layer, mut cost) = (Vec::<(u32, u8)>::new(), ends.last().map_or(0, |end| -end.0));
        while !layer.is_empty() || !ends.is_empty() {
            poll()?;
            while let Some((_, number)) = ends.pop_if(|end| -end.0 == cost) {
                for (region, own) in
                    (0..).zip(&mut all[number as usize].costs).filter(|(_, own)| **own == UNREACHED)
                {
                    *own = cost as i16;
                    layer.push((number, region));
                }
            }
            cost += 1;
            // In the order of the numbers, the placements that a pull leads to are often in the cache.
            layer.sort_unstable();
            for (number, region) in std::mem::take(&mut layer) {
                let Placement { boxes, regions, .. } = all[number as usize];
                for (at, direction) in (0..size).flat_map(|at| {
                    (0..level.lattice.directions()).map(move |direction| (at, direction))
                }) {
                    let to = level.next[usize::from(boxes[at])][direction];
                    let player = level.next[usize::from(to)][direction];
                    if regions[at][direction] != region
                        || player == level.wall()
                        || boxes[..size].contains(&(player as u8))
                    {
                        continue;
                    }
                    let mut pulled = boxes;
                    pulled[at] = to as u8;
                    let (number, pulled) = numbering.number(pulled);
                    let earlier = &mut all[number];
                    let region = earlier.regions
                        [pulled[..size].partition_point(|&cell| cell < to as u8)][direction];
                    if earlier.costs[usize::from(region)] == UNREACHED {
                        earlier.costs[usize::from(region)] = cost as i16;
                        layer.push((number as u32, region));
                    }
                }
            }
        }
        Ok(())
    }

    /// Lists the regions of a placement in which its penalty is above that of its parts.
    fn examine(
        &self,
        level: &Level,
        distances: &Distances,
        placement: &Placement,
        (marks, queue): (&mut Vec<u8>, &mut Vec<Cell>),
        out: &mut Vec<([u8; MAX_BOXES], u16, [u64; MAX_CELLS / 64])>,
    ) {
        let (boxes, mut seen) = (placement.boxes.map(Cell::from), 0u8);
        let (boxes, mut parts) = (&boxes[..self.size], Vec::new());
        for (regions_around, &cell) in placement.regions.iter().zip(boxes) {
            for (&region, player) in regions_around.iter().zip(level.next[usize::from(cell)]) {
                if region == NO_REGION || seen >> region & 1 == 1 {
                    continue;
                }
                seen |= 1 << region;
                let shares: i32 =
                    boxes.iter().map(|&cell| self.shares[distances.row(cell, player)]).sum();
                let cost = placement.costs[usize::from(region)];
                let penalty =
                    if cost == UNREACHED { DEADLOCK } else { (i32::from(cost) - shares) as u16 };
                if penalty == 0 || shares >= NEVER / 2 {
                    continue;
                }
                parts.clear();
                for (at, &cell) in boxes.iter().enumerate() {
                    self.find(
                        cell,
                        &boxes[at + 1..],
                        |cell| boxes.contains(&cell.into()),
                        &mut parts,
                    );
                }
                if self.penalty(&mut parts, player).is_some_and(|known| known < penalty.into()) {
                    regions(level, &placement.boxes[..self.size], marks, queue);
                    let mut cells = [0; MAX_CELLS / 64];
                    (0..self.cells)
                        .filter(|&cell| marks[cell] == region)
                        .for_each(|cell| cells[cell / 64] |= 1 << (cell % 64));
                    out.push((placement.boxes, penalty, cells));
                }
            }
        }
    }
}
