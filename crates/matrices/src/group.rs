//! The moves, starts and goals of a puzzle of matrices, and its plain rules.

use std::collections::HashSet;

use strata_core::error::{Result, refuse};
use strata_core::space::{Graph, Vector, VectorForm};
use strata_kit::grid::split_words;
use strata_kit::instance::Notation;
use strata_kit::picture::Picture;
use strata_kit::{Definition, Replay, costs, read_state, read_states};

use super::arithmetic::{MAX_ENTRY_BITS, Matrix, Ring, identity};
use super::file::{self, Generators};

/// Unless the file says otherwise, integers get the narrowest key that has this many bits for each.
const MIN_DEFAULT_BITS: u32 = 20;

/// The bits of the keys that the sorted engine has.
const KEY_BITS: [u32; 6] = [64, 128, 256, 512, 2048, 10_240];

/// The entry of a vector has no more bits than this.
pub const VECTOR_BITS: u32 = u32::BITS;

#[derive(Clone)]
pub struct Group {
    pub ring: Ring,
    generators: Vec<Generator>,
    /// The matrix of each move, its name, and its cost if moves have costs.
    pub moves: Vec<Matrix>,
    pub names: Vec<String>,
    pub costs: Option<Vec<u32>>,
    /// The inverse of each move, if all have one.
    pub inverses: Option<Vec<Matrix>>,
    has_inverses: bool,
    pub graph: Graph,
    pub starts: Vec<Matrix>,
    pub goals: Vec<Matrix>,
}

#[derive(Clone)]
struct Generator {
    name: String,
    matrix: Matrix,
    inverse: Option<Matrix>,
    cost: u32,
}

pub fn write(matrix: &Matrix) -> String {
    let row = |row: &Vec<i64>| row.iter().map(i64::to_string).collect::<Vec<_>>().join(" ");
    matrix.iter().map(row).collect::<Vec<_>>().join(" / ")
}

/// The generators that `given` chooses, with their costs. Puts both choices in canonical form.
fn choose_generators(
    mut named: Vec<(String, Matrix)>,
    ring: Ring,
    given: &mut Definition,
) -> Result<Vec<Generator>> {
    let chosen: Vec<&str> = given.moves.iter().flat_map(|names| split_words(names)).collect();
    if let Some(unknown) = chosen.iter().find(|&&name| named.iter().all(|known| known.0 != name)) {
        refuse!("`moves()`: {} has no generator {unknown:?}", given.name);
    }
    named.retain(|generator| chosen.is_empty() || chosen.contains(&&*generator.0));
    let names = Vec::from_iter(named.iter().map(|generator| generator.0.clone()));
    given.moves = if chosen.is_empty() { Vec::new() } else { names.clone() };
    let costs = costs::read(given, &names)?.unwrap_or(vec![1; names.len()]);
    let generator = |((name, matrix), cost)| {
        let inverse = ring.inverse(&matrix);
        Generator { name, matrix, inverse, cost }
    };
    Ok(named.into_iter().zip(costs).map(generator).collect())
}

impl Group {
    /// The generators are `size` by `size`. Puts the options of `given` that it reads in canonical form.
    pub fn new(file: Generators, size: usize, given: &mut Definition) -> Result<Self> {
        let ring = file.modulus.map_or(Ring::WIDEST, Ring::Modulo);
        let generators = choose_generators(file.named, ring, given)?;
        let read = |text: &str| file::read_state(text, size, ring);
        let starts = read_states("`start()`", &given.starts, identity(size), read)?;
        let width = starts[0][0].len();
        let unit = (0..size).map(|row| (0..width).map(|column| i64::from(row == column)).collect());
        let goals = read_states("`goal()`", &given.goals, unit.collect(), read)?;
        if starts.iter().chain(&goals).any(|matrix| matrix[0].len() != width) {
            refuse!("all starts and goals of {} need the same number of columns", given.name);
        }
        (given.starts, given.goals) =
            (starts.iter().map(write).collect(), goals.iter().map(write).collect());

        let mut group = Self {
            ring,
            generators,
            moves: Vec::new(),
            names: Vec::new(),
            costs: None,
            inverses: None,
            has_inverses: !given.no_inverses,
            graph: Graph::Directed,
            starts,
            goals,
        };
        group.list_moves(given)?;
        if file.modulus.is_none() {
            group.limit_bits(file.bits, &given.name)?;
        }
        Ok(group)
    }

    fn list_moves(&mut self, given: &Definition) -> Result<()> {
        let mut moves = self.generators.clone();
        for Generator { name, matrix, inverse, cost } in self.generators.clone() {
            let is_known = |inverse: &Matrix| {
                moves.iter().any(|known| known.matrix == *inverse && known.cost <= cost)
            };
            match inverse {
                _ if !self.has_inverses => {}
                Some(inverse) if is_known(&inverse) => {}
                Some(inverse) => moves.push(Generator {
                    name: name + "'",
                    matrix: inverse,
                    inverse: Some(matrix),
                    cost,
                }),
                None => {
                    let ring = match self.ring {
                        Ring::Modulo(modulus) => format!("modulo {modulus}"),
                        Ring::Integers { .. } => "over the integers".into(),
                    };
                    refuse!("{}: {name} has no inverse {ring}; use `no_inverses()`", given.name)
                }
            }
        }
        self.costs = given.has_costs().then(|| moves.iter().map(|one| one.cost).collect());
        self.inverses = moves.iter().map(|one| one.inverse.clone()).collect();
        (self.names, self.moves) = moves.into_iter().map(|one| (one.name, one.matrix)).unzip();
        let known: HashSet<&Matrix> = self.moves.iter().collect();
        if self.inverses.as_ref().is_some_and(|all| all.iter().all(|one| known.contains(one))) {
            self.graph = Graph::Reversible;
        }
        Ok(())
    }

    /// Gives the integers the bits that the file has `asked` for, or else the default.
    fn limit_bits(&mut self, asked: Option<u32>, name: &str) -> Result<()> {
        let entries = self.varying_entries().len().max(1) as u32;
        let shares = KEY_BITS.map(|bits| bits / entries);
        let default = shares.into_iter().find(|&share| share >= MIN_DEFAULT_BITS);
        let bits = asked.unwrap_or(default.unwrap_or(shares[shares.len() - 1]).min(VECTOR_BITS));
        self.ring = Ring::Integers { bits };
        if !self.starts.iter().chain(&self.goals).all(|state| self.holds(state)) {
            refuse!("{name}: in a start or a goal, {}", self.overflow());
        }
        Ok(())
    }

    /// Whether no entry of `state` has too many bits.
    pub fn holds(&self, state: &Matrix) -> bool {
        state.iter().flatten().all(|entry| self.ring.entries().contains(entry))
    }

    /// The message for an entry that has too many bits.
    pub fn overflow(&self) -> String {
        let (bits, most) = (self.ring.bits(), *self.ring.entries().end());
        let remedy = match (2 * bits).min(MAX_ENTRY_BITS) {
            wider if wider > bits => {
                format!("a line such as `bits {wider}` in the file allows more")
            }
            _ => "no entry can have more".into(),
        };
        format!("an entry outgrows its {bits} bits, which hold numbers up to {most}; {remedy}")
    }

    /// The numbers of the entries that a key must hold, row by row. Over the integers, it leaves out
    /// those that all starts and goals share, and that no move changes.
    pub fn varying_entries(&self) -> Vec<usize> {
        let ((rows, width), first) = (self.shape(), &self.starts[0]);
        let is_modular = matches!(self.ring, Ring::Modulo(_));
        let differs = |at: usize| {
            let entry = |state: &Matrix| state[at / width][at % width];
            is_modular
                || self.starts.iter().chain(&self.goals).any(|state| entry(state) != entry(first))
        };
        let mut varies = Vec::from_iter((0..rows * width).map(differs));
        let both_ways = self.moves.iter().chain(self.inverses.iter().flatten());
        let changes = |varies: &[bool], at: usize| {
            let (row, column) = (at / width, at % width);
            both_ways.clone().any(|by| {
                let terms = (0..rows)
                    .map(|from| i128::from(by[row][from]) * i128::from(first[from][column]));
                (0..rows).any(|from| by[row][from] != 0 && varies[from * width + column])
                    || terms.sum::<i128>() != first[row][column].into()
            })
        };
        while let Some(at) = (0..varies.len()).find(|&at| !varies[at] && changes(&varies, at)) {
            varies[at] = true;
        }
        (0..varies.len()).filter(|&at| varies[at]).collect()
    }

    /// The inverse moves, from the goals to the starts.
    pub fn reversed(&self) -> Option<Self> {
        let Self { moves, inverses, starts, goals, .. } = self.clone();
        Some(Self {
            moves: inverses?,
            inverses: Some(moves),
            starts: goals,
            goals: starts,
            ..self.clone()
        })
    }

    pub fn parse(&self, text: &str) -> Result<Matrix, String> {
        let matrix = file::read_state(text, self.goals[0].len(), self.plain_ring())?;
        let (found, wanted) = (matrix[0].len(), self.goals[0][0].len());
        if found == wanted {
            Ok(matrix)
        } else {
            Err(format!("it has {found} columns, and the goal has {wanted}"))
        }
    }

    /// The ring without the limit that keys set.
    fn plain_ring(&self) -> Ring {
        if let Ring::Integers { .. } = self.ring { Ring::WIDEST } else { self.ring }
    }

    /// The rows and the columns of a state.
    pub fn shape(&self) -> (usize, usize) {
        (self.starts[0].len(), self.starts[0][0].len())
    }

    /// A vector holds an integer in two's complement.
    pub fn vector_form(&self) -> VectorForm {
        let size = if let Ring::Modulo(modulus) = self.ring { modulus as u64 } else { u64::MAX };
        let numbers = VectorForm::of_numbers(vec![
            size.min(1 << VECTOR_BITS);
            self.shape().0 * self.shape().1
        ]);
        VectorForm { is_signed: matches!(self.ring, Ring::Integers { .. }), ..numbers }
    }

    /// `None` if an entry has more than [`VECTOR_BITS`].
    pub fn vector(&self, state: &Matrix) -> Option<Vector> {
        let entry = |&entry: &i64| match self.ring {
            Ring::Modulo(_) => u32::try_from(entry).ok(),
            Ring::Integers { .. } => i32::try_from(entry).ok().map(i32::cast_unsigned),
        };
        state.iter().flatten().map(entry).collect()
    }

    pub fn of_vector(&self, vector: &[u32]) -> Matrix {
        let entry = |&entry: &u32| match self.ring {
            Ring::Modulo(_) => i64::from(entry),
            Ring::Integers { .. } => i64::from(entry.cast_signed()),
        };
        vector.chunks(self.shape().1).map(|row| row.iter().map(entry).collect()).collect()
    }
}

impl Notation for Group {
    fn generators(&self) -> Vec<String> {
        self.generators.iter().map(|generator| generator.name.clone()).collect()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let mut state = read_state("`start()`", start, |text| self.parse(text))?;
        let (mut length, mut cost) = (0, 0);
        for name in split_words(moves) {
            length += 1;
            let inverted = ["'", "’", "^-1"]
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix))
                .filter(|_| self.has_inverses);
            let found = self.generators.iter().find(|known| known.name == inverted.unwrap_or(name));
            let Some(generator) = found else {
                refuse!(
                    "move {length} ({name}) is none of the moves in use, which are {}",
                    Notation::generators(self).join(" ")
                );
            };
            let matrix = inverted.and(generator.inverse.as_ref()).unwrap_or(&generator.matrix);
            let Some(next) = self.plain_ring().product(matrix, &state) else {
                refuse!("move {length} ({name}) gives an entry of more than {MAX_ENTRY_BITS} bits");
            };
            (state, cost) = (next, cost + u64::from(generator.cost));
        }
        let replay = Replay::new(write(&state), length, self.goals.contains(&state));
        Ok(replay.with_cost(self.costs.as_ref().map(|_| cost)))
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let label = |entry: i64| (entry != 0).then(|| entry.to_string());
        Some(Picture::of_tiles(
            self.parse(state).ok()?.into_iter().map(|row| row.into_iter().map(label)),
        ))
    }
}
