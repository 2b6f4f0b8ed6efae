//! The Tower of Hanoi. A state is the peg of each disc, the smallest first, and the move `1-3`
//! takes the top disc of peg 1 to peg 3.

mod packed;
mod peg_graph;
mod ranked;
mod tables;

use num_bigint::BigUint;
use strata_core::error::{Result, refuse};
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{AnySpace, Dense, VectorForm, any_space};
use strata_kit::by_tables::ByTables;
use strata_kit::coordinates::Packed;
use strata_kit::costs::not_a_generator;
use strata_kit::grid::{split_rows, split_words};
use strata_kit::instance::{Capabilities, DenseEncoding, Notation, Size, Solvability};
use strata_kit::picture::Picture;
use strata_kit::{
    Definition, Encoding, Instance, Purpose, Replay, choose, read_size, read_state, read_states,
};

use packed::TopDiscs;
use peg_graph::PegGraph;
use ranked::RankedHanoi;

const MAX_PEGS: usize = 9;
const MAX_DISCS: usize = 64;

/// The peg of each disc, from 0.
type State = Vec<u8>;

#[derive(Clone)]
pub struct Hanoi {
    pegs: usize,
    discs: usize,
    graph: PegGraph,
    starts: Vec<State>,
    goals: Vec<State>,
}

struct OpenHanoi {
    definition: Definition,
    hanoi: Hanoi,
    tables: ByTables,
}

pub fn open(size: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    let Some((pegs @ 3..=MAX_PEGS, discs @ 1..=MAX_DISCS)) = read_size(size) else {
        refuse!(
            "{:?} needs 3 to {MAX_PEGS} pegs and 1 to {MAX_DISCS} discs, such as hanoi:4x12",
            given.name
        );
    };
    given.refuse_groups()?;
    choose("`heuristic()`", given.heuristic.as_deref(), &["none"])?;
    let graph = PegGraph::read(pegs, &mut given)?;
    let mut hanoi = Hanoi { pegs, discs, graph, starts: Vec::new(), goals: Vec::new() };
    hanoi.starts =
        read_states("`start()`", &given.starts, vec![0; discs], |text| hanoi.read(text))?;
    hanoi.goals = read_states("`goal()`", &given.goals, vec![0; discs], |text| hanoi.read(text))?;
    let definition = Definition {
        name: format!("hanoi:{pegs}x{discs}"),
        metric: Some(choose("`metric()`", given.metric.as_deref(), &["moves"])?.into()),
        starts: hanoi.starts.iter().map(|state| write(state)).collect(),
        goals: hanoi.goals.iter().map(|state| write(state)).collect(),
        heuristic: None,
        ..given
    };
    Ok(Box::new(OpenHanoi { tables: tables::new(&hanoi, &definition)?, definition, hanoi }))
}

fn write(state: &[u8]) -> String {
    state.iter().map(|peg| (peg + 1).to_string()).collect::<Vec<_>>().join(" ")
}

/// The state after moving the top disc of peg `from` to peg `to`, if the sizes of the discs allow that.
fn play(state: &[u8], from: u8, to: u8) -> Option<State> {
    let disc = state.iter().position(|&peg| peg == from || peg == to)?;
    let mut next = state.to_vec();
    (std::mem::replace(&mut next[disc], to) == from && from != to).then_some(next)
}

impl Hanoi {
    /// The pegs that a text names, which are single digits.
    fn pegs_in(&self, text: &str) -> Result<State, String> {
        let peg = |mark: char| {
            match mark.to_digit(10) {
            Some(peg) if (1..=self.pegs as u32).contains(&peg) => Ok(peg as u8 - 1),
            _ if mark == '?' => Err("every disc needs its peg, since it decides which others can move; to ignore the smallest discs, take fewer".into()),
            _ => Err(format!("{mark:?} is not a peg from 1 to {}", self.pegs)),
        }
        };
        split_rows(text).flat_map(split_words).flat_map(str::chars).map(peg).collect()
    }

    fn read(&self, text: &str) -> Result<State, String> {
        match self.pegs_in(text)? {
            state if state.len() == self.discs => Ok(state),
            state => Err(format!(
                "expected a peg for each of {} discs, found {}",
                self.discs,
                state.len()
            )),
        }
    }

    /// Calls `visit` with the disc, source peg and destination peg of each legal move. `pegs` gives
    /// the peg of each disc, the smallest disc first. A disc can move if it is the first on its
    /// peg, and it can go along the graph to any peg that has not appeared yet.
    #[inline(always)]
    fn each_move(&self, pegs: impl Iterator<Item = u64>, mut visit: impl FnMut(usize, u64, u64)) {
        let mut open = (1u32 << self.pegs) - 1;
        for (disc, from) in pegs.enumerate().take(self.discs) {
            if open >> from & 1 == 1 {
                open ^= 1 << from;
                let targets = open & self.graph.targets(from as usize);
                strata_core::bits::ones(targets).for_each(|to| visit(disc, from, to.into()));
                if open.is_power_of_two() {
                    return;
                }
            }
        }
    }
}

impl Instance for OpenHanoi {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let keys = self.tables.keyed_coordinates(purpose).keys();
        let (hanoi, bits) = (self.hanoi.clone(), keys.fields().width(0));
        let space = any_space!(up to 256 bits: keys.fields().bits(), Packed::new(TopDiscs::new(hanoi, bits), keys));
        Ok(space.expect("the limits on pegs and discs keep keys short"))
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::of_numbers(vec![self.hanoi.pegs as u64; self.hanoi.discs])
    }

    fn takes_costs(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            size: &self.hanoi,
            dense: if self.definition.encoding == Encoding::Rotations {
                &self.hanoi
            } else {
                &self.tables
            },
            notation: &self.hanoi,
            solvability: &self.hanoi,
            symmetry: &self.tables,
            ..Capabilities::default()
        }
    }
}

impl Solvability for Hanoi {
    fn can_count_from_goals(&self) -> bool {
        true
    }
}

impl Size for Hanoi {
    /// If a disc can get from any peg to any other, then so can a tower, and every state is reached.
    fn states(&self) -> Option<BigUint> {
        self.states_at_most().filter(|_| self.graph.is_strongly_connected())
    }

    fn states_at_most(&self) -> Option<BigUint> {
        Some(BigUint::from(self.pegs).pow(self.discs as u32))
    }

    fn random_state(&self, random: &mut fastrand::Rng) -> Option<String> {
        let pegs = (0..self.discs).map(|_| random.u8(..self.pegs as u8));
        self.graph.is_strongly_connected().then(|| write(&Vec::from_iter(pegs)))
    }

    /// Starting from a single stack, the nth disc first moves halfway through the shortest transfer
    /// of n discs. By the Frame-Stewart formula, each disc adds a power of two to the length of
    /// that transfer.
    fn states_within(&self, depth: u32) -> Option<f64> {
        let repeats = |level: usize| (1..=self.pegs - 3).fold(1, |ways, i| ways * (level + i) / i);
        let costs =
            (0..).flat_map(|level| std::iter::repeat_n(2f64.powi(level as i32), repeats(level)));
        let lengths = costs.take(self.discs).scan(0.0, |length, cost| {
            *length += cost;
            Some(*length)
        });
        let discs = lengths.take_while(|&length| length < 2.0 * f64::from(depth)).count();
        let one_stack = |state: &State| state.iter().all(|&peg| peg == state[0]);
        let from_each_start = if self.starts.iter().all(one_stack) {
            (self.pegs as f64).powi(discs as i32)
        } else {
            // Each pair of pegs allows one move at most.
            ((self.pegs * (self.pegs - 1) / 2) as f64).powf(depth.into()) + 1.0
        };
        Some(self.starts.len() as f64 * from_each_start)
    }
}

impl DenseEncoding for Hanoi {
    fn build(&self, _resources: Resources, _cancel: &CancelToken) -> Result<Option<Dense>> {
        Ok(RankedHanoi::new(self.clone()).map(|ranked| Dense::Ranked(Box::new(ranked))))
    }
}

impl Notation for Hanoi {
    fn generators(&self) -> Vec<String> {
        self.graph.generators()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let mut state = read_state("`start()`", start, |text| self.read(text))?;
        let pegs = match self.pegs_in(&moves.replace(['-', '>'], " ")) {
            Ok(pegs) if pegs.len() % 2 == 0 => pegs,
            Ok(_) => refuse!("the last move lacks its second peg; write moves as 1-3"),
            Err(cause) => refuse!("in the moves: {cause}; write moves as 1-3"),
        };
        let mut cost = 0;
        for (number, pair) in (1..).zip(pegs.chunks(2)) {
            let (id, name) = (self.graph.id(pair[0], pair[1]), |id| self.graph.name(id));
            let Some(next) = play(&state, pair[0], pair[1]) else {
                refuse!(
                    "move {number} ({}) has no disc that can legally move between those pegs",
                    name(id)
                );
            };
            if !self.graph.has(id) {
                refuse!("move {number}: {}", not_a_generator(&name(id), &self.generators()));
            }
            state = next;
            cost += self.graph.costs().map_or(0, |costs| u64::from(costs[id]));
        }
        let replay = Replay::new(write(&state), pegs.len() as u32 / 2, self.goals.contains(&state));
        Ok(replay.with_cost(self.graph.costs().map(|_| cost)))
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let pegs = self.read(state).ok()?;
        let mut rows = vec![vec![None; self.pegs]; self.discs];
        for (disc, &peg) in pegs.iter().enumerate() {
            let below = pegs[disc + 1..].iter().filter(|&&other| other == peg).count();
            rows[self.discs - 1 - below][usize::from(peg)] = Some((disc + 1).to_string());
        }
        Some(Picture::of_tiles(rows))
    }
}
