//! Finds the symmetries of a space from its move tables: the relabellings of the coordinates and of
//! their values that map moves to moves and starts to starts.

use indexmap::IndexSet;
use strata_core::group::{Permutation, Structure};

use super::{Coordinates, FORBIDDEN, MAX_SYMMETRIES, Map, Values};

/// The most entries in the tables of all symmetries together.
const MAX_ENTRIES: usize = 1 << 22;

pub struct Symmetries {
    /// The identity comes first. Empty if there is no other.
    pub maps: Vec<Map>,
    /// False if there are more symmetries, which were too many or too hard to find.
    pub is_complete: bool,
}

/// The colours of the vertices, and the labels of the triples.
#[derive(Clone, Copy)]
enum Label {
    Move,
    Start,
    Goal,
    Coordinate,
    Code,
    Forbids,
}

impl Symmetries {
    fn max_order(space: &Coordinates) -> usize {
        MAX_SYMMETRIES.min(MAX_ENTRIES / space.fields.codes().max(1))
    }

    /// The most memory that [`find`](Self::find) takes.
    pub fn bytes_to_find(space: &Coordinates) -> u64 {
        let (codes, moves) = (space.fields.codes(), space.moves.len());
        Structure::bytes_to_search(codes * (moves + 1), codes + moves, Self::max_order(space))
    }

    /// The symmetries of `space` that also map `goals` to goals.
    pub fn find(space: &Coordinates, goals: &[Values]) -> Self {
        let (fields, moves) = (&space.fields, space.moves.iter().collect::<IndexSet<&Map>>());
        let mut structure = Structure::default();
        let [first_move, first_state, _, first_coordinate, first_code] = [
            (moves.len(), Label::Move),
            (space.starts.len(), Label::Start),
            (goals.len(), Label::Goal),
            (fields.len(), Label::Coordinate),
            (fields.codes(), Label::Code),
        ]
        .map(|(count, colour)| structure.add_vertices(count, colour as u64));
        let vertex = |at: usize, value: u32| first_code + fields.first_code(at) as u32 + value;
        for at in 0..fields.len() {
            for value in 0..fields.size(at) {
                structure.add_pair(
                    Label::Code as u8,
                    first_coordinate + at as u32,
                    vertex(at, value),
                );
            }
            for (number, state) in (first_state..).zip(space.starts.iter().chain(goals)) {
                structure.add_pair(Label::Start as u8, number, vertex(at, state[at]));
            }
            for (number, map) in (first_move..).zip(&moves) {
                for code in fields.codes_of(map.from[at] as usize) {
                    let from = first_code + code as u32;
                    match map.values[code] {
                        FORBIDDEN => structure.add_pair(Label::Forbids as u8, number, from),
                        value if vertex(at, value) == from => {}
                        value => structure
                            .add_triple(Label::Move as u8, [number, from, vertex(at, value)]),
                    }
                }
            }
        }

        let max_order = Self::max_order(space);
        let found = structure.automorphisms(moves.len() + space.starts.len(), max_order);
        let map = |images: &Permutation<u32>| {
            let mut from = Permutation::identity(fields.len());
            for at in 0..fields.len() as u32 {
                from[(images[(first_coordinate + at) as usize] - first_coordinate) as usize] = at;
            }
            Map::new(fields, from.clone(), |to, value| {
                images[vertex(from[to] as usize, value) as usize] - vertex(to, 0)
            })
        };
        let elements = if found.elements.len() > 1 { &found.elements[..] } else { &[] };
        Self { maps: elements.iter().map(map).collect(), is_complete: found.is_complete }
    }
}

/// How a key became the least of its class.
#[derive(Debug, Clone, Copy)]
pub struct Least {
    /// The first symmetry that gives the least image.
    pub symmetry: u16,
    /// How many symmetries do, which is the order of the key's stabiliser.
    pub stabiliser: u16,
}
