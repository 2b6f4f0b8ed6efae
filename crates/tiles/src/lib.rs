//! Sliding tiles. A move is named by the direction in which the blank goes.

mod lehmer;
mod line;
mod masks;
mod notation;
mod open;
mod packed;
mod parity;
mod patterns;
mod positions;
mod row_keys;
mod row_numbers;
mod row_pieces;
mod rows;
mod rules;
mod sequence;
mod symmetry;
mod trees;
mod vectors;

pub use open::open;

use num_bigint::BigUint;
use strata_core::error::{Result, refuse};
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{AnySpace, Dense, DenseShape, Graph, Memo, VectorForm, Wanted, any_space};
use strata_kit::by_tables::NO_INVERSES;
use strata_kit::grid::{Direction, Grid, read_straight_moves};
use strata_kit::instance::{
    Capabilities, Certifiable, DenseEncoding, Heuristics, Notation, Size, Solvability, Symmetry,
    reason_for_all_pairs,
};
use strata_kit::picture::Picture;
use strata_kit::{
    Classes, Definition, Evidence, Instance, Purpose, Replay, TableNeeds, read_state,
};
use strata_pdb::{Tables, TreeSource};

use packed::PackedTiles;
use rules::{Board, Metric, Rules, UNNAMED};
use sequence::FrontierTiles;

/// The largest board. Its key, at 10 bits a cell, is the widest that the sorted engine takes.
const MAX_CELLS: usize = 1024;

#[derive(Clone)]
struct Tiles {
    definition: Definition,
    rules: Rules,
    starts: Vec<Board>,
    goals: Vec<Board>,
    /// See [`Rules::components`].
    components: Vec<Vec<u16>>,
    /// The cost of a move in each direction, if moves have costs.
    costs: Option<[u32; 4]>,
}

/// The directions in which the blank can ever go.
fn directions(rules: Rules) -> Vec<Direction> {
    let slides = (0..rules.grid.cells()).flat_map(|cell| rules.blank_moves(cell));
    let used: Vec<Direction> = slides.map(|(slide, _)| slide.direction).collect();
    Direction::ALL.into_iter().filter(|direction| used.contains(direction)).collect()
}

fn generators(rules: Rules) -> Vec<String> {
    directions(rules).into_iter().map(|direction| direction.letter().to_string()).collect()
}

impl Tiles {
    fn graph(&self) -> Graph {
        let colour = |board: &Board| self.rules.colour(rules::blank(board));
        let one_colour = self.starts.iter().all(|start| colour(start) == colour(&self.starts[0]));
        if self.rules.metric == Metric::Single && one_colour {
            Graph::Bipartite
        } else {
            Graph::Reversible
        }
    }

    fn random_board(&self, random: &mut fastrand::Rng) -> Option<Vec<u16>> {
        let (components, mut board) = (&self.components, self.starts[0].clone());
        while !self.rules.is_line() {
            random.shuffle(&mut board);
            if components.contains(&self.rules.invariant(&board)) {
                return Some(board);
            }
        }
        None
    }

    fn proof_uses_databases(&self) -> bool {
        self.definition.heuristic.as_deref() == Some("patterns") && !self.is_only_for_trees()
    }

    /// The pattern databases with which a proof prunes, if it uses any.
    fn databases(&self, tables: Option<&Tables>) -> Result<Vec<patterns::Database>> {
        match tables {
            Some(tables) if self.proof_uses_databases() => {
                let blank = rules::blank(&self.goals[0]);
                patterns::open(self.rules.grid, blank, tables)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn play(&self, mut board: Board, moves: &str) -> Result<Replay> {
        let (mut length, mut cost) = (0, 0);
        for slide in read_straight_moves(moves)? {
            let Some(next) = self.rules.play(&board, slide) else {
                let (number, name, board) = (length + 1, notation::name(slide), self.write(&board));
                refuse!("move {number} ({name}) takes the blank off the board {board}");
            };
            board = next;
            let moves = if self.rules.metric == Metric::Multi { 1 } else { slide.count as u32 };
            length += moves;
            cost += u64::from(moves) * u64::from(self.cost(slide.direction).unwrap_or(1));
        }
        let replay = Replay::new(self.write(&board), length, self.goals.contains(&board));
        Ok(replay.with_cost(self.costs.map(|_| cost)))
    }

    fn cost(&self, direction: Direction) -> Option<u32> {
        self.costs.map(|costs| costs[direction as usize])
    }

    fn write(&self, board: &Board) -> String {
        notation::write(self.rules.grid, board)
    }
}

impl Instance for Tiles {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let cells = self.rules.grid.cells();
        if matches!(purpose, Purpose::Count) && cells <= sequence::MAX_CELLS && self.costs.is_none()
        {
            let names = packed::transposition_for(self, purpose);
            let bits = sequence::key_bits(cells);
            let space = any_space!(up to 512 bits: bits, FrontierTiles::new(self.clone(), names));
            return Ok(space.expect("so few cells fit a key"));
        }
        let databases = self.databases(if let Purpose::Heuristic(tables) = purpose {
            Some(tables)
        } else {
            None
        })?;
        let space = any_space!(
            packed::key_bits(self.rules.grid),
            PackedTiles::new(self.clone(), purpose, databases)
        );
        Ok(space.expect("the largest board fits the widest key"))
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::of_arrangements(&rules::vector(&self.starts[0]))
    }

    fn counts_to_goal(&self) -> bool {
        self.definition.to_goal
    }

    fn takes_costs(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            size: self,
            dense: self,
            notation: self,
            solvability: self,
            heuristics: self,
            symmetry: self,
            vectors: Some(self),
            certifiable: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Size for Tiles {
    fn states(&self) -> Option<BigUint> {
        let cells = self.rules.grid.cells();
        let component: BigUint =
            if self.rules.is_line() { cells.into() } else { (3..=cells).product() };
        Some(component * self.components.len())
    }

    fn random_state(&self, random: &mut fastrand::Rng) -> Option<String> {
        Some(self.write(&self.random_board(random)?))
    }

    /// Counts the paths of the blank on which no move undoes or continues the one before it.
    fn states_within(&self, depth: u32) -> Option<f64> {
        let cells = self.rules.grid.cells();
        // Indexed by the blank's cell and the direction of the last move, where 4 means no move.
        let mut paths = vec![[0.0; 5]; cells];
        self.starts.iter().for_each(|start| paths[rules::blank(start)][4] += 1.0);
        let mut total = self.starts.len() as f64;
        for _ in 0..depth.min(MAX_CELLS as u32) {
            let mut next = vec![[0.0; 5]; cells];
            for (cell, last) in (0..cells).flat_map(|cell| (0..5).map(move |last| (cell, last))) {
                if paths[cell][last] == 0.0 {
                    continue;
                }
                for (slide, to) in self.rules.blank_moves(cell) {
                    let direction = slide.direction as usize;
                    if direction / 2 != last / 2
                        || (direction == last && self.rules.metric == Metric::Single)
                    {
                        next[to][direction] += paths[cell][last];
                        total += paths[cell][last];
                    }
                }
            }
            paths = next;
            if total > u64::MAX as f64 {
                return None;
            }
        }
        (depth as usize <= MAX_CELLS).then_some(total)
    }
}

impl DenseEncoding for Tiles {
    fn build(&self, resources: Resources, _cancel: &CancelToken) -> Result<Option<Dense>> {
        if self.rules.is_line() {
            return Ok(Some(Dense::Ranked(Box::new(line::Line::new(self.clone())))));
        }
        Ok(rows::TileRows::new(self.clone(), resources)?.map(|rows| Dense::Rows(Box::new(rows))))
    }

    fn shape(&self, resources: Resources) -> Result<Option<DenseShape>> {
        if self.rules.is_line() {
            return Ok(self.build(resources, &CancelToken::new())?.map(|dense| dense.shape()));
        }
        Ok(rows::TileRows::shape(self.clone(), resources))
    }
}

impl Notation for Tiles {
    fn generators(&self) -> Vec<String> {
        generators(self.rules)
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let read = |text: &str| notation::read(self.rules.grid, text);
        self.play(read_state("`start()`", start, read)?, moves)
    }

    fn split_moves(&self, moves: &str) -> Vec<String> {
        read_straight_moves(moves).into_iter().flatten().map(notation::name).collect()
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let grid = self.rules.grid;
        let label = |&tile: &u16| {
            (tile != 0).then(|| if tile == UNNAMED { "?".into() } else { tile.to_string() })
        };
        Some(Picture::of_tiles(
            notation::read_masked(grid, state)
                .ok()?
                .chunks(grid.columns)
                .map(|row| row.iter().map(label)),
        ))
    }
}

impl Solvability for Tiles {
    fn unsolvability_reason(&self) -> Option<String> {
        reason_for_all_pairs(&self.starts, &self.goals, |start, goal| {
            parity::unsolvability_reason(self.rules, start, goal)
        })
    }

    /// Every single move changes the colour of the blank's cell.
    fn solution_parity(&self) -> Option<u32> {
        let colour = |board: &Board| self.rules.colour(rules::blank(board));
        let goal = colour(&self.goals[0]);
        let is_fixed = self.graph() == Graph::Bipartite
            && self.goals.iter().all(|other| colour(other) == goal);
        is_fixed.then(|| u32::from(colour(&self.starts[0]) != goal))
    }
}

impl Heuristics for Tiles {
    /// Up to 12 cells bidirectional BFS is quick, and in the `multi` metric the heuristic is weak.
    fn is_strong(&self) -> bool {
        self.rules.metric == Metric::Single && self.rules.grid.cells() > 12 && !self.rules.is_line()
    }

    fn table_needs(&self) -> TableNeeds {
        let needs = TableNeeds { disk: patterns::DISK, build_memory: patterns::BUILD_MEMORY };
        if self.proof_uses_databases() { needs } else { TableNeeds::default() }
    }

    fn strongest(&self) -> Option<&'static str> {
        let has_databases = self.rules.grid.cells() <= patterns::MAX_CELLS && self.goals.len() == 1;
        (self.is_strong() && has_databases).then_some("patterns")
    }

    fn is_only_for_trees(&self) -> bool {
        match self.definition.heuristic.as_deref() {
            Some("patterns") => self.rules.grid.cells() > patterns::MAX_CELLS,
            other => other == Some("walking"),
        }
    }

    fn trees(&self, wanted: Wanted, _memo: &Memo) -> Option<Box<dyn TreeSource + '_>> {
        if let Some(trees) = trees::WalkingTrees::new(self) {
            return Some(Box::new(trees));
        }
        self.has_search_trees().then(|| Box::new(trees::TileTrees::new(self, wanted)) as _)
    }
}

impl Symmetry for Tiles {
    fn symmetry_order(&self, has_goals: bool) -> usize {
        if packed::transposition(self, has_goals).is_some() { 2 } else { 1 }
    }

    fn dense_symmetry_order(&self) -> usize {
        row_pieces::RowPieces::new(self).map_or(1, |pieces| pieces.symmetries.len())
    }

    /// A board with symmetries is opened as [`TilePositions`] if it is to count classes.
    fn check_can_count_classes(&self) -> Result<(), String> {
        if self.definition.classes == Some(Classes::Symmetry) {
            Ok(())
        } else {
            Err(NO_INVERSES.into())
        }
    }
}

impl Certifiable for Tiles {
    fn evidence(&self, tables: Option<&Tables>) -> Result<Evidence> {
        let Grid { rows, columns } = self.rules.grid;
        let databases = self.databases(tables)?;
        let tiles =
            |cells: &[usize]| cells.iter().map(|&cell| self.goals[0][cell]).collect::<Vec<_>>();
        let rules = serde_json::json!({ "tiles": {
            "rows": rows,
            "columns": columns,
            "multi": self.rules.metric == Metric::Multi,
            "goals": self.goals,
            "groups": databases.iter().map(|database| tiles(&database.tiles)).collect::<Vec<_>>(),
        }});
        let tables = databases.into_iter().map(|database| database.distances).collect();
        Ok(Evidence { rules, starts: self.starts.clone(), tables })
    }
}
