//! The hardest-level search: the hardest level with a given number of cells, over all shapes and
//! all placements of goals, boxes and player.

mod floor;
mod pull;
mod search;
mod shapes;

use std::collections::{HashSet, VecDeque};

use strata_core::error::{Error, Result, refuse};
use strata_core::machine::cpu::Isa;
use strata_core::space::{
    AnySpace, Candidate, Family, HardestOfSize, PartResult, PartSearch, VectorForm,
};
use strata_kit::instance::{Capabilities, Notation};
use strata_kit::{Definition, Instance, Purpose, Replay, choose};

use super::drawing::Drawing;
use super::lattice::{Lattice, Point};
use super::level::Level;
use super::lurd::{self, Metric};
use search::Searcher;
use shapes::Shape;

/// Each further cell makes the search about eight times as long, and this many cells take weeks.
const MAX_CELLS: usize = 20;

/// One part of the search covers all shapes that grow from one shape with this many cells fewer.
const PART_CELLS: usize = 4;

/// The two classes of level: with fewer boxes than the limit of `boxes()`, and with exactly that
/// many.
const SPARE: usize = 0;
const FULL: usize = 1;

struct AllLevels {
    definition: Definition,
    lattice: Lattice,
    metric: Metric,
    /// The most boxes.
    boxes: u32,
}

pub fn open_family(_argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let grid = choose("`grid()`", given.grid.as_deref(), &Lattice::NAMES)?;
    let metric = choose("`metric()`", given.metric.as_deref(), &Metric::NAMES)?;
    let lattice = Lattice::named(grid);
    let boxes = given.boxes.unwrap_or(u32::MAX);
    let definition = Definition {
        name: "sokoban".into(),
        grid: Some(grid.into()),
        metric: Some(metric.into()),
        ..given
    };
    Ok(Box::new(AllLevels { definition, lattice, metric: Metric::named(metric), boxes }))
}

fn needs_a_level<T>() -> Result<T> {
    refuse!(
        "`sokoban` is for `hardest_levels()`; here, give a file of levels, or - for standard input"
    )
}

impl Instance for AllLevels {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::default()
    }

    fn keyed(&self, _purpose: Purpose) -> Result<AnySpace> {
        needs_a_level()
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities { family: Some(self), notation: self, ..Capabilities::default() }
    }
}

impl Notation for AllLevels {
    fn replay(&self, _start: &str, _moves: &str) -> Result<Replay> {
        needs_a_level()
    }

    fn level_of_family(&self, text: &str) -> Option<Box<dyn Instance>> {
        let (name, text, grid) = ("level".into(), Some(text.into()), self.definition.grid.clone());
        crate::open(None, Definition { name, text, grid, ..Definition::default() }).ok()
    }
}

impl AllLevels {
    fn parts_of(&self, cells: usize) -> Box<dyn Iterator<Item = Shape> + Send> {
        let empty = Shape::empty(self.lattice);
        match cells.saturating_sub(PART_CELLS) {
            0 => Box::new([empty].into_iter()),
            size => Box::new(empty.grown(size)),
        }
    }

    fn level(&self, text: &str) -> Result<Level> {
        Drawing::read_text(text).and_then(|drawing| Level::new(&drawing, self.lattice)).map_err(
            |cause| Error::Inconsistent(format!("the hardest level is not valid: {cause}")),
        )
    }

    /// Pads `candidate` to `size` cells without changing its solutions: adds a box on a goal above
    /// the last cell of the top row, and floor behind that box.
    fn pad(&self, candidate: &Candidate, size: u32) -> Result<Candidate> {
        let level = self.level(&candidate.level)?;
        let drawing = level.draw(&level.start);
        let origin = level.point(0);
        let axial = |point: Point| self.lattice.axial((point.0 - origin.0, point.1 - origin.1));
        let points = (0..level.wall()).map(|cell| level.point(cell));
        let mut cells: Vec<_> = points.map(|point| (axial(point), drawing.at(point))).collect();
        let last = cells.iter().rfind(|(point, _)| point.0 == 0).expect("the origin").0;
        let first = last.1 + i32::from(self.lattice == Lattice::Hex);
        let more = size as i32 - cells.len() as i32;
        cells.extend((0..more).map(|at| ((-1, first + at), if at == 0 { b'*' } else { b' ' })));
        Ok(Candidate { level: floor::draw(self.lattice, &cells).plain(), ..*candidate })
    }
}

impl Family for AllLevels {
    fn sizes(&self) -> std::ops::RangeInclusive<u32> {
        3..=MAX_CELLS as u32
    }

    fn parts(&self, cells: u32) -> u64 {
        self.parts_of(cells as usize).count() as u64
    }

    /// Five bytes for each set of boxes, three more for the queue, and the tables of a floor.
    fn searcher_bytes(&self, cells: u32) -> u64 {
        (8 << cells) + (256 << 10)
    }

    fn searcher(&self, cells: u32, smaller: &[PartResult]) -> PartSearch<'_> {
        let cells = cells as usize;
        let (mut parts, mut passed) = (self.parts_of(cells), 0);
        let mut searcher = Searcher::new(self, cells, smaller);
        Box::new(move |part, finding| {
            let seed = parts.nth((part - passed) as usize).expect("there is such a part");
            passed = part + 1;
            Isa::best().run(
                #[inline(always)]
                || {
                    for shape in seed.grown(cells).filter(Shape::is_canonical) {
                        finding.shapes += 1;
                        searcher.search(&shape, finding);
                    }
                },
            );
        })
    }

    fn hardest_level(&self, cells: u32, findings: &[PartResult]) -> Result<HardestOfSize> {
        let (finding, smaller) = findings.split_last().expect("this size has been searched");
        let mut best = finding.hardest.iter().flatten().max().cloned();
        for finding in smaller.iter().rev() {
            let spare = finding.hardest[SPARE].as_ref();
            let is_harder =
                |spare: &&Candidate| best.as_ref().is_none_or(|best| spare.lengths > best.lengths);
            if let Some(spare) = spare.filter(is_harder) {
                best = Some(self.pad(spare, cells)?);
            }
        }
        let Candidate { lengths, level: text } =
            best.ok_or_else(|| Error::Inconsistent("no level of this size needs a push".into()))?;

        let level = self.level(&text)?;
        let solved = [self.metric, self.metric.other()].map(|metric| solve(&level, metric));
        let [Some((longest, moves)), Some((other, _))] = solved else {
            return Err(Error::Inconsistent("the hardest level has no solution".into()));
        };
        if [longest, other] != lengths {
            return Err(Error::Inconsistent(
                "solving the hardest level gives a different length".into(),
            ));
        }
        let [fewest_moves, fewest_pushes] =
            if self.metric == Metric::Moves { [longest, other] } else { [other, longest] };
        let (shapes, level) = (finding.shapes, text);
        let lengths =
            [("fewest_moves".into(), fewest_moves), ("fewest_pushes".into(), fewest_pushes)].into();
        Ok(HardestOfSize { cells, longest, level, moves, shapes, lengths })
    }
}

/// The length and the moves of a shortest solution, found by BFS on the plain rules with no
/// pruning.
fn solve(level: &Level, metric: Metric) -> Option<(u32, String)> {
    let mut seen = HashSet::from([level.start.clone()]);
    let mut queue = VecDeque::from([(level.start.clone(), 0, String::new())]);
    while let Some((state, length, path)) = queue.pop_front() {
        if level.is_solved(&state) {
            return Some((length, path));
        }
        for (name, next) in lurd::moves(level, metric, &state) {
            if seen.insert(next.clone()) {
                queue.push_back((next, length + 1, format!("{path}{name}")));
            }
        }
    }
    None
}
