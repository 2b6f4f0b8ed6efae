//! Tiles as move tables, with the cell of the blank and of each named tile as a coordinate. This is
//! slower than the other encodings, and serves what they lack: masks, and classes under all
//! symmetries of the board.

use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use strata_core::error::{Result, refuse};
use strata_core::space::{AnySpace, Vector, VectorForm};
use strata_kit::by_tables::ByTables;
use strata_kit::coordinates::{BitFields, Coordinates, FORBIDDEN, Map, MoveNotation, Values};
use strata_kit::instance::{Capabilities, Notation, Size};
use strata_kit::picture::Picture;
use strata_kit::{Definition, Instance, Purpose, Replay, read_state};

use super::rules::{self, Board, Metric, Rules, UNNAMED};
use super::{Tiles, notation};

/// The most entries in the tables of all moves together.
const MAX_TABLE_ENTRIES: usize = 1 << 20;

/// The tiles that matter, ascending, and so with the blank first.
#[derive(Clone, PartialEq)]
pub struct Named(Vec<u16>);

impl Named {
    pub fn of(board: &Board) -> Self {
        let mut named: Vec<u16> = board.iter().copied().filter(|&tile| tile != UNNAMED).collect();
        named.sort_unstable();
        Self(named)
    }

    /// The tiles that the goals name if they have a `?`, and otherwise the tiles that the starts name.
    pub fn common(starts: &[Board], goals: &[Board]) -> Result<Self> {
        let is_masked = |boards: &[Board]| boards.iter().any(|board| board.contains(&UNNAMED));
        let (option, boards) =
            if is_masked(goals) { ("`goal()`", goals) } else { ("`start()`", starts) };
        let named = Self::of(&boards[0]);
        if boards.iter().any(|board| Self::of(board) != named) {
            refuse!("each {option} must hide the same tiles behind its ?");
        }
        starts.iter().try_for_each(|start| named.mask(start).map(drop))?;
        Ok(named)
    }

    /// `board` with only these tiles named.
    pub fn mask(&self, board: &Board) -> Result<Board> {
        if let Some(tile) = self.0.iter().find(|tile| !board.contains(tile)) {
            refuse!("`start()` hides tile {tile} behind a ?, and another start or goal names it");
        }
        Ok(board.iter().map(|tile| if self.0.contains(tile) { *tile } else { UNNAMED }).collect())
    }

    fn cells(&self, board: &Board) -> Option<Values> {
        let cell =
            |tile: &u16| board.iter().position(|other| other == tile).map(|cell| cell as u32);
        self.0.iter().map(cell).collect()
    }
}

struct Positions {
    rules: Rules,
    named: Named,
    /// The cells that the blank passes in each move. A move of two cells goes either way.
    paths: Vec<Vec<usize>>,
}

impl Positions {
    fn new(rules: Rules, named: Named) -> Self {
        let path = |from: usize| {
            let slides =
                rules.blank_moves(from).filter(move |(slide, to)| slide.count > 1 || from < *to);
            slides.map(move |(slide, _)| {
                [from]
                    .into_iter()
                    .chain(rules.grid.ray(from, slide.direction).take(slide.count))
                    .collect()
            })
        };
        Self { paths: (0..rules.grid.cells()).flat_map(path).collect(), rules, named }
    }

    fn board(&self, cells: &[u32]) -> Board {
        let mut board = vec![UNNAMED; self.rules.grid.cells()];
        cells.iter().zip(&self.named.0).for_each(|(&cell, &tile)| board[cell as usize] = tile);
        board
    }

    fn map(fields: &BitFields, path: &[usize]) -> Map {
        Map::in_place(fields, |tile, cell| match path.iter().position(|&on| on == cell as usize) {
            Some(0) => path[path.len() - 1] as u32,
            Some(at) if tile > 0 || path.len() == 2 => path[at - 1] as u32,
            None if tile > 0 => cell,
            _ => FORBIDDEN,
        })
    }
}

impl MoveNotation for Positions {
    fn write(&self, cells: &[u32]) -> String {
        notation::write(self.rules.grid, &self.board(cells))
    }

    fn vector(&self, cells: &[u32]) -> Vector {
        rules::vector(&self.board(cells))
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        self.named.cells(&rules::board(vector))
    }

    fn read(&self, text: &str) -> Option<Values> {
        self.named.cells(&notation::read_masked(self.rules.grid, text).ok()?)
    }

    fn move_name(&self, cells: &[u32], number: usize) -> String {
        let (path, from) = (&self.paths[number], cells[0] as usize);
        let to = path[0] + path[path.len() - 1] - from;
        let slide = self.rules.blank_moves(from).find(|&(_, end)| end == to);
        notation::name(slide.expect("a move of the blank").0)
    }

    fn separator(&self) -> &'static str {
        if self.rules.metric == Metric::Multi { " " } else { "" }
    }
}

pub struct TilePositions {
    /// Its boards are masked.
    tiles: Tiles,
    named: Named,
    tables: ByTables,
}

impl TilePositions {
    pub fn new(tiles: Tiles, named: Named) -> Result<Self> {
        let (cells, positions) =
            (tiles.rules.grid.cells(), Positions::new(tiles.rules, named.clone()));
        let fields = BitFields::new(vec![cells as u32; named.0.len()]);
        if fields.codes() * positions.paths.len() > MAX_TABLE_ENTRIES {
            refuse!("{} is too large for ? and for `classes()`", tiles.definition.name);
        }
        let of = |boards: &[Board]| boards.iter().filter_map(|board| named.cells(board)).collect();
        let moves = positions.paths.iter().map(|path| Positions::map(&fields, path)).collect();
        let space =
            Coordinates { fields, moves, starts: of(&tiles.starts), symmetries: Vec::new() };
        let states = placements(cells, &named).to_f64().unwrap_or(f64::INFINITY);
        let tables = ByTables::new(
            &tiles.definition,
            (space, of(&tiles.goals)),
            tiles.graph(),
            states,
            Arc::new(positions),
        )?;
        Ok(Self { tiles, named, tables })
    }

    pub fn is_masked(&self) -> bool {
        self.named.0.len() < self.tiles.rules.grid.cells()
    }

    pub fn has_symmetries(&self) -> bool {
        let found = self.tables.symmetries(false);
        !found.maps.is_empty() || !found.is_complete
    }
}

fn placements(cells: usize, named: &Named) -> BigUint {
    (cells + 1 - named.0.len()..=cells).product()
}

impl Instance for TilePositions {
    fn definition(&self) -> &Definition {
        &self.tiles.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        Ok(self.tables.keyed(purpose))
    }

    fn vector_form(&self) -> VectorForm {
        self.tiles.vector_form()
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            size: if self.is_masked() { self } else { &self.tiles },
            dense: &self.tables,
            notation: self,
            symmetry: &self.tables,
            ..Capabilities::default()
        }
    }
}

impl Size for TilePositions {
    /// With two unnamed tiles, parity forbids nothing.
    fn states(&self) -> Option<BigUint> {
        if self.tiles.rules.is_line() { None } else { self.states_at_most() }
    }

    fn states_at_most(&self) -> Option<BigUint> {
        Some(placements(self.tiles.rules.grid.cells(), &self.named))
    }

    fn states_within(&self, depth: u32) -> Option<f64> {
        self.tiles.states_within(depth)
    }
}

impl Notation for TilePositions {
    fn generators(&self) -> Vec<String> {
        self.tiles.generators()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let start = read_state("`start()`", start, |text| {
            notation::read_masked(self.tiles.rules.grid, text)
        })?;
        self.tiles.play(self.named.mask(&start)?, moves)
    }

    fn split_moves(&self, moves: &str) -> Vec<String> {
        self.tiles.split_moves(moves)
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        self.tiles.picture(state)
    }
}
