//! Opens a board with its options.

use strata_core::error::{Result, refuse};
use strata_kit::grid::{Direction, Grid};
use strata_kit::{Definition, Instance, choose, read_size, read_state, read_states};

use crate::masks::{Named, have_masks};
use crate::positions::TilePositions;
use crate::rules::{Board, Metric, Rules, UNNAMED};
use crate::trees::WalkingTrees;
use crate::{MAX_CELLS, Tiles, directions, generators, notation, patterns, trees};

/// With more goals than this, finding the symmetries of the board would cost more than it saves.
const MAX_SYMMETRIC_GOALS: usize = 256;

pub fn open(size: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    let grid = read_grid(size, &given.name)?;
    given.refuse_generators()?;
    let metric = choose("`metric()`", given.metric.as_deref(), &["single", "multi"])?;
    let rules =
        Rules { grid, metric: if metric == "multi" { Metric::Multi } else { Metric::Single } };

    let read = |text: &str| notation::read_masked(grid, text);
    let starts = read_states("`start()`", &given.starts, rules.solved(), read)?;
    let masks = read_states("`goal()`", &given.goals, rules.solved(), read)?;
    let matching = given.matching.iter().map(|text| read_state("`matching()`", text, read));
    let matching: Vec<Board> = matching.collect::<Result<_>>()?;
    let named = Named::common(&starts, &masks, if given.to_goal { &matching } else { &[] })?;
    let mut starts: Vec<Board> =
        starts.iter().map(|start| named.mask(start)).collect::<Result<_>>()?;
    starts.sort();
    starts.dedup();
    let goals = named.matching_boards(&masks)?;
    let is_masked = starts[0].contains(&UNNAMED);
    let costs = read_costs(&mut given, rules)?;
    let has_heuristic = !is_masked && costs.is_none();
    let heuristics: &[_] = match (grid.cells(), rules.metric, goals.len()) {
        _ if !has_heuristic => &["none"],
        // Beyond 12 cells, the pattern databases take less space in a certificate than the states
        // that they prune.
        (13..=patterns::MAX_CELLS, Metric::Single, 1) if given.certified => {
            &["patterns", "manhattan"]
        }
        (..=patterns::MAX_CELLS, Metric::Single, 1) => &["manhattan", "patterns"],
        (17..=trees::MAX_CELLS, Metric::Single, _) => &["manhattan", "patterns"],
        _ if WalkingTrees::apply_to(rules, starts.len() * goals.len()) => &["manhattan", "walking"],
        _ => &["manhattan"],
    };
    let heuristic = choose("`heuristic()`", given.heuristic.as_deref(), heuristics)?;
    let write =
        |boards: &[Board]| boards.iter().map(|board| notation::write(grid, board)).collect();
    let (has_start, are_sets) = (!given.starts.is_empty(), have_masks(&masks) && goals != masks);
    let can_use_symmetry =
        heuristic != "patterns" && matching.is_empty() && goals.len() <= MAX_SYMMETRIC_GOALS;
    let definition = Definition {
        name: format!("tiles:{}x{}", grid.rows, grid.columns),
        metric: Some(metric.into()),
        starts: write(&starts),
        goals: write(if are_sets { &masks } else { &goals }),
        matching: write(&matching),
        heuristic: has_heuristic.then(|| heuristic.into()),
        symmetry: given.symmetry && !given.certified && can_use_symmetry,
        ..given
    };
    let mut tiles =
        Tiles { definition, rules, components: rules.components(&starts), starts, goals, costs };
    if tiles.definition.to_goal {
        tiles = tiles.counted_to_goal(has_start || are_sets)?;
    }
    let needs_positions = is_masked || !matching.is_empty();
    if needs_positions || tiles.definition.classes.is_some() {
        let positions = TilePositions::new(tiles.clone(), named, &matching)?;
        if needs_positions || positions.has_symmetries() {
            return Ok(Box::new(positions));
        }
    }
    Ok(Box::new(tiles))
}

impl Tiles {
    /// The board whose count begins with the goals and has the inverse moves. If it `is_within_reach`, those
    /// are only the goals that a start reaches.
    fn counted_to_goal(mut self, is_within_reach: bool) -> Result<Self> {
        self.starts.clone_from(&self.goals);
        if is_within_reach {
            self.starts.retain(|goal| self.components.contains(&self.rules.invariant(goal)));
        } else {
            self.definition.starts.clear();
        }
        if self.starts.is_empty() {
            refuse!("the start leads to no goal, so no state has a distance");
        }
        // Opposite directions are adjacent.
        self.costs = self.costs.map(|costs| Direction::ALL.map(|way| costs[way as usize ^ 1]));
        Ok(Self { components: self.rules.components(&self.starts), ..self })
    }
}

fn read_costs(given: &mut Definition, rules: Rules) -> Result<Option<[u32; 4]>> {
    if given.costs.is_empty() {
        return Ok(None);
    }
    given.costs.iter_mut().for_each(|costs| costs.make_ascii_uppercase());
    Ok(strata_kit::costs::read(given, &generators(rules))?.map(|costs| {
        let mut all = [1; 4];
        directions(rules).into_iter().zip(costs).for_each(|(way, cost)| all[way as usize] = cost);
        all
    }))
}

fn read_grid(size: Option<&str>, name: &str) -> Result<Grid> {
    let Some((rows, columns)) = read_size(size) else {
        refuse!("{name:?} needs a size in rows and columns, such as tiles:3x4");
    };
    if !(2..=MAX_CELLS).contains(&usize::saturating_mul(rows, columns)) {
        refuse!("{name:?}: a board has 2 to {MAX_CELLS} cells");
    }
    Ok(Grid { rows, columns })
}
