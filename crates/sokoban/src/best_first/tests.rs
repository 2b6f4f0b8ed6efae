//! Every pruning rule and bound is held against the exact distance of every state of random levels.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use strata_kit::Definition;

use super::*;

/// A room with pillars, and up to four boxes anywhere.
fn random_level(random: &mut Rng, is_hex: bool) -> Option<Sokoban> {
    let (rows, columns) = if is_hex { (5, 6) } else { (random.usize(5..8), random.usize(6..8)) };
    let mut inside: Vec<_> =
        (1..rows - 1).flat_map(|row| (1..columns - 1).map(move |column| (row, column))).collect();
    inside.retain(|_| random.u8(..6) > 0);
    let (mut grid, boxes) =
        (vec![vec!['#'; columns]; rows], random.usize(2..if inside.len() > 17 { 4 } else { 5 }));
    inside.iter().for_each(|&(row, column)| grid[row][column] = ' ');
    random.shuffle(&mut inside);
    inside.get(..boxes)?.iter().for_each(|&(row, column)| grid[row][column] = '*');
    let &(row, column) = inside.get(boxes)?;
    grid[row][column] = '@';
    let draw = |(indent, row): (usize, &Vec<char>)| match is_hex {
        true => " ".repeat(indent) + &row.iter().map(|mark| format!("{mark} ")).collect::<String>(),
        false => row.iter().collect(),
    };
    let text = Some(grid.iter().enumerate().map(draw).collect::<Vec<_>>().join("\n"));
    let name = if is_hex { "a.hsb" } else { "a.xsb" }.into();
    Sokoban::new(Definition { name, text, metric: Some("pushes".into()), ..Definition::default() })
        .ok()
}

/// The cells to which `player` can walk.
fn region(level: &Level, player: Cell, boxes: &[Cell]) -> BTreeSet<Cell> {
    let (mut found, mut open) = (BTreeSet::from([player]), vec![player]);
    while let Some(cell) = open.pop() {
        let free = level.next[usize::from(cell)]
            .into_iter()
            .filter(|next| *next != level.wall() && !boxes.contains(next));
        open.extend(free.filter(|&next| found.insert(next)));
    }
    found
}

fn state(level: &Level, player: Cell, mut boxes: Vec<Cell>) -> Vec<Cell> {
    boxes.sort_unstable();
    [vec![*region(level, player, &boxes).first().unwrap()], boxes].concat()
}

/// The pushes of every state that can be solved, by pulling the boxes from their goals.
fn exact_distances(level: &Level) -> HashMap<Vec<Cell>, u32> {
    let solved = (0..level.wall()).filter(|cell| !level.goals.contains(cell));
    let mut layer: Vec<_> =
        solved.map(|player| state(level, player, level.goals.clone())).collect();
    let mut distances = HashMap::new();
    for pushes in 0.. {
        layer.retain(|state| *distances.entry(state.clone()).or_insert(pushes) == pushes);
        for later in BTreeSet::from_iter(std::mem::take(&mut layer)) {
            let (boxes, reached) = (&later[1..], region(level, later[0], &later[1..]));
            for (at, direction) in (0..boxes.len())
                .flat_map(|at| (0..level.lattice.directions()).map(move |way| (at, way)))
            {
                let to = level.next[usize::from(boxes[at])][direction];
                let player = level.next[usize::from(to)][direction];
                if reached.contains(&to) && reached.contains(&player) {
                    layer.push(state(
                        level,
                        player,
                        [&boxes[..at], &[to], &boxes[at + 1..]].concat(),
                    ));
                }
            }
        }
        if layer.is_empty() {
            break;
        }
    }
    distances
}

#[test]
fn slow_no_rule_loses_an_optimal_solution() {
    let mut random = Rng::with_seed(20);
    let (mut levels, mut corral_cuts, mut deadlocks, mut raised) = (0, 0, 0, 0);
    while levels < 3000 {
        let Some(mut puzzle) = random_level(&mut random, levels % 8 == 0) else { continue };
        let distances = exact_distances(&puzzle.level);
        let mut states: Vec<_> = distances
            .iter()
            .filter(|(_, pushes)| **pushes > 0)
            .map(|(state, &pushes)| (pushes, state))
            .collect();
        states.sort();
        // The potentials come from the start.
        let Some((_, start)) = random.choice(&states).filter(|_| puzzle.suits_a_star()) else {
            continue;
        };
        (puzzle.starts[0].player, puzzle.starts[0].boxes) = (start[0], start[1..].into());
        levels += 1;
        let (mut space, mut sums) = (Pushes::new(&puzzle, 1 << 30), Vec::new());
        loop {
            let mut sum = 0;
            for &(pushes, state) in &states {
                let (mut successors, mut is_on_the_way) = (Vec::new(), false);
                space.expand(state, &mut successors, &mut Vec::new());
                for (at, successor) in successors.chunks(state.len()).enumerate() {
                    let (exact, bound) = (
                        distances.get(successor),
                        space.estimate(at).map(|estimate| estimate.remaining >> 32),
                    );
                    let is_admissible =
                        exact.is_none_or(|&exact| bound.is_some_and(|bound| bound <= exact.into()));
                    assert!(is_admissible, "{}: {successor:?}", puzzle.definition.starts[0]);
                    is_on_the_way |= exact == Some(&(pushes - 1));
                    deadlocks += usize::from(bound.is_none());
                    sum += exact.and(bound).unwrap_or(0);
                }
                assert!(is_on_the_way, "{}: {state:?}", puzzle.definition.starts[0]);
                if sums.is_empty() {
                    let all = lurd::moves(
                        &puzzle.level,
                        Metric::Pushes,
                        &super::super::State { player: state[0], boxes: state[1..].into() },
                    );
                    let live = all.iter().filter(|(_, next)| {
                        next.boxes
                            .iter()
                            .all(|&cell| space.nearest[usize::from(cell)] != UNREACHABLE)
                    });
                    corral_cuts += usize::from(live.count() > successors.len() / state.len());
                }
            }
            sums.push(sum);
            if !space
                .strengthen(1 << 30, Resources::new(Some(1 << 30), Some(1)), &|| Ok(()))
                .unwrap()
            {
                break;
            }
        }
        raised += usize::from(sums.last() > sums.first());
    }
    // Each rule has had its say.
    assert!(
        corral_cuts > 300 && deadlocks > 1000 && raised > 100,
        "{corral_cuts} {deadlocks} {raised}"
    );
}
