//! Tests the matching against a brute-force search of all assignments.

use fastrand::Rng;

use super::deadlock::{UNREACHABLE, push_distances};
use super::*;

fn cheapest(distances: &[Vec<u16>], boxes: &[u16], taken: u32) -> u32 {
    let Some((&cell, others)) = boxes.split_first() else { return 0 };
    let cost = |goal: usize| match distances[goal][usize::from(cell)] {
        UNREACHABLE => u32::MAX,
        pushes => cheapest(distances, others, taken | 1 << goal).saturating_add(pushes.into()),
    };
    (0..distances.len()).filter(|goal| taken >> goal & 1 == 0).map(cost).min().unwrap()
}

#[test]
fn the_matching_is_the_cheapest_also_after_a_box_has_moved() {
    let board = "11#|#@3-.4-#|#-$$#$$$--#|#.--#--.--#|#--$---#--#|#-.-.--.--#|#9-#|11#";
    let level = Level::new(&Drawing::read_text(board).unwrap(), Lattice::Square).unwrap();
    let distances: Vec<_> =
        level.goals.iter().map(|&goal| push_distances(&level, &[goal])).collect();
    let (heuristic, mut random, mut finite) =
        (MatchingHeuristic::new(&level), Rng::with_seed(1), 0);
    let live: Vec<u16> = (0..level.wall()).filter(|&cell| !heuristic.is_dead(cell)).collect();
    for _ in 0..1000 {
        let mut boxes = random.choose_multiple(live.iter().copied(), level.goals.len());
        let before = heuristic.matching(&boxes);
        let matched = if before.cost < matching::NEVER { before.cost as u32 } else { u32::MAX };
        assert_eq!(matched, cheapest(&distances, &boxes, 0));
        let moved = random.usize(..boxes.len());
        boxes[moved] = *random.choice(&live).unwrap();
        let cost = cheapest(&distances, &boxes, 0);
        assert!(cost == 0 || !heuristic.is_within(&before, &boxes, moved, cost - 1));
        assert!(heuristic.is_within(&before, &boxes, moved, cost));
        finite += usize::from(cost < u32::MAX);
    }
    assert!((100..1000).contains(&finite), "{finite}");
}
