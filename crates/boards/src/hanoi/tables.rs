//! The puzzle as move tables. Each disc is a coordinate, the largest first. A move takes one disc
//! between two pegs, whichever ways the graph allows, and each smaller disc on one of those forbids it.

use std::sync::Arc;

use strata_core::error::Result;
use strata_core::space::Vector;
use strata_kit::Definition;
use strata_kit::by_tables::ByTables;
use strata_kit::coordinates::{BitFields, Coordinates, FORBIDDEN, Map, MoveNotation, Values};

use super::{Hanoi, State, write};

pub fn coordinates(state: &State) -> Values {
    state.iter().rev().map(|&peg| peg.into()).collect()
}

pub fn state(coordinates: &[u32]) -> State {
    coordinates.iter().rev().map(|&peg| peg as u8).collect()
}

pub fn new(hanoi: &Hanoi, definition: &Definition) -> Result<ByTables> {
    let fields = BitFields::new(vec![hanoi.pegs as u32; hanoi.discs]);
    let pairs = (0..hanoi.pegs as u32).flat_map(|to| (0..to).map(move |from| [from, to]));
    let allows = |from: u32, to: u32| hanoi.graph.has(hanoi.graph.id(from as u8, to as u8));
    let pairs = pairs.filter(|&[from, to]| allows(from, to) || allows(to, from));
    let one_move = |(pegs, disc): ([u32; 2], usize)| {
        Map::in_place(&fields, |other, peg| match pegs.contains(&peg) {
            true if other == disc && !allows(peg, pegs[0] + pegs[1] - peg) => FORBIDDEN,
            true if other == disc => pegs[0] + pegs[1] - peg,
            is_there if other >= disc && is_there != (other == disc) => FORBIDDEN,
            _ => peg,
        })
    };
    let space = Coordinates {
        moves: pairs
            .flat_map(|pegs| (0..hanoi.discs).map(move |disc| (pegs, disc)))
            .map(one_move)
            .collect(),
        fields,
        starts: hanoi.starts.iter().map(coordinates).collect(),
        symmetries: Vec::new(),
    };
    let (goals, states) = (
        hanoi.goals.iter().map(coordinates).collect(),
        (hanoi.pegs as f64).powi(hanoi.discs as i32),
    );
    ByTables::new(definition, (space, goals), hanoi.graph.kind(), states, Arc::new(Pegs))
}

/// Only states are written through the tables.
struct Pegs;

impl MoveNotation for Pegs {
    fn write(&self, coordinates: &[u32]) -> String {
        write(&state(coordinates))
    }

    fn vector(&self, coordinates: &[u32]) -> Vector {
        coordinates.iter().rev().copied().collect()
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        Some(self.vector(vector))
    }
}
