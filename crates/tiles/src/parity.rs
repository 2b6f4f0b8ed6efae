//! Explains in words why one board cannot be reached from another.

use strata_core::group::Permutation;

use super::rules::{self, Rules};

/// `None` if `goal` can be reached.
pub fn unsolvability_reason(rules: Rules, start: &[u16], goal: &[u16]) -> Option<String> {
    if rules.invariant(start) == rules.invariant(goal) {
        return None;
    }
    let name = |tile: usize| if tile == 0 { "blank".to_owned() } else { tile.to_string() };
    // The permutation maps each tile, or the blank, to the one that starts in its goal cell.
    let mut image = Permutation::identity(start.len());
    goal.iter().zip(start).for_each(|(&wanted, &found)| image[usize::from(wanted)] = found);
    let cycle = |cycle: Vec<usize>| {
        format!("({})", cycle.into_iter().map(name).collect::<Vec<_>>().join(" "))
    };
    let cycles: String = image.cycles().into_iter().map(cycle).collect();

    let exchanges = image.transpositions();
    let [from, to] = [start, goal].map(|board| rules.grid.place(rules::blank(board)));
    let distance = from.0.abs_diff(to.0) + from.1.abs_diff(to.1);
    let parity = |number: usize| ["even", "odd"][number % 2];
    let plural = |number: usize| if number == 1 { "" } else { "s" };
    let facts = format!(
        "The start differs from the goal by the cycles {cycles}. That takes {exchanges} exchange{}, so the \
         permutation is {} (sign {}). The blank is {distance} step{} from its place in the goal, an {} distance.",
        plural(exchanges),
        parity(exchanges),
        ["+1", "-1"][exchanges % 2],
        plural(distance),
        parity(distance),
    );
    Some(if rules.is_line() {
        let order =
            |board| rules::order(board).iter().map(u16::to_string).collect::<Vec<_>>().join(" ");
        format!(
            "On a board of one row or column no tile can pass another, so the tiles keep their order, \
             whatever the parity. The start has the order {}, and the goal {}. {facts}",
            order(start),
            order(goal)
        )
    } else {
        format!(
            "{facts} Each step exchanges the blank with a neighbour, which changes both the parity of the \
             permutation and that of the distance. At the goal both are even. Here they differ, so they always will."
        )
    })
}
