//! The ways to share an orbit of slots among the row key, the block and the column.
//!
//! Each orbit moves by itself, so it can go whole to any of them. Within an orbit, the twists move
//! independently of the pieces, and each kind of piece independently of the others.

use std::collections::BTreeMap;

use num_integer::gcd;
use strata_kit::Encoding;
use strata_kit::coordinates::Share;

use crate::analysed::Analysed;
use crate::model::{Move, contents};
use crate::theory::{Part, order_on};

/// The most kinds of one orbit that go to the column without the rest.
const MAX_COLUMN_KINDS: usize = 8;

/// Where an orbit goes.
#[derive(Clone, PartialEq)]
pub enum Sharing {
    Row,
    Block,
    Column,
    /// The twists go to the column, and the pieces to the row key or to the block.
    RowAndTwists,
    BlockAndTwists,
    /// The pieces of these kinds go to the column, and the others to the row key. Those of the
    /// `background` kind are in the slots that are left.
    Kinds {
        kinds: Vec<usize>,
        background: usize,
    },
}

impl Sharing {
    pub fn splits_twists(&self) -> bool {
        matches!(self, Self::RowAndTwists | Self::BlockAndTwists)
    }
}

/// The number of ways to put `shown` pieces, given as their copies and twists, into so many `slots`.
pub fn placements(slots: usize, shown: impl Iterator<Item = (usize, u16)>) -> f64 {
    let (mut free, mut ways) = (slots, 1.0);
    for (copies, twists) in shown {
        for placed in 1..=copies {
            ways = ways * free as f64 / placed as f64 * f64::from(twists);
            free -= 1;
        }
    }
    ways.round()
}

/// The ways to share one orbit.
fn shares(puzzle: &Analysed, orbit: &[usize]) -> Vec<(Sharing, Share)> {
    let model = &*puzzle.model;
    let mut fillings: Vec<BTreeMap<usize, usize>> =
        puzzle.starts.iter().map(|start| contents(model, start, orbit)).collect();
    fillings.sort();
    fillings.dedup();
    let count = |is_shown: &dyn Fn(usize) -> bool, shows_twists: bool| -> f64 {
        let twists = |kind: usize| if shows_twists { model.kinds[kind].twists } else { 1 };
        let of_filling = |filling: &BTreeMap<usize, usize>| {
            let shown = filling.iter().filter(|(kind, _)| is_shown(**kind));
            placements(orbit.len(), shown.map(|(&kind, &copies)| (copies, twists(kind))))
        };
        fillings.iter().map(of_filling).sum()
    };
    let kinds = || fillings.iter().flat_map(|filling| filling.keys().copied());
    let twists = model.kinds[kinds().next().expect("an orbit has a slot")].twists;
    let has_like_twists = kinds().all(|kind| model.kinds[kind].twists == twists);

    // From a single start, the moves may keep the parity and a remainder of the sum of twists.
    let (mut parities, mut remainders) = (1.0, 1.0);
    if puzzle.starts.len() == 1 {
        let is_even = |action: &Move| action.parity_on(orbit) == 0;
        if orbit.len() > 1
            && fillings[0].len() == orbit.len()
            && puzzle.moves.generators.iter().all(is_even)
        {
            parities = 2.0;
        }
        let sum = |action: &Move| {
            orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum::<usize>()
        };
        if has_like_twists {
            remainders =
                puzzle.moves.generators.iter().map(sum).fold(usize::from(twists), gcd) as f64;
        }
    }
    let share = |rows, blocks, columns, is_allowed: bool| Share {
        blocks,
        ..Share::new(rows, if is_allowed { columns } else { f64::INFINITY })
    };
    let all = count(&|_| true, true) / parities / remainders;
    let untwisted = count(&|_| true, false) / parities;
    let twistings = f64::from(twists).powi(orbit.len() as i32) / remainders;
    let is_free = |kind: usize| !model.bandaging.contains(kind);
    let (are_free, has_twists) = (kinds().all(is_free), has_like_twists && twists > 1);
    let mut found = vec![
        (Sharing::Row, share(all, 1.0, 1.0, true)),
        (Sharing::Column, share(1.0, 1.0, all, are_free)),
        (Sharing::RowAndTwists, share(untwisted, 1.0, twistings, has_twists)),
    ];
    if puzzle.options.encoding == Encoding::Compact {
        found.extend([
            (Sharing::Block, share(1.0, all, 1.0, are_free)),
            (Sharing::BlockAndTwists, share(1.0, untwisted, twistings, are_free && has_twists)),
        ]);
    }

    let mut free: Vec<(usize, usize)> = fillings[0]
        .iter()
        .map(|(&kind, &copies)| (copies, kind))
        .filter(|pair| is_free(pair.1))
        .collect();
    free.sort_unstable();
    let is_plain = |kind: usize| {
        model.kinds[kind].twists == 1 && model.illegal.iter().all(|rule| rule.1 != kind)
    };
    if let Some(at) = free.iter().rposition(|&(_, kind)| is_plain(kind)) {
        let background = free.remove(at).1;
        for length in 1..=free.len().min(MAX_COLUMN_KINDS) {
            let kinds: Vec<usize> = free[..length].iter().map(|&(_, kind)| kind).collect();
            let rows = count(&|kind| kind != background && !kinds.contains(&kind), true);
            let columns = count(&|kind| kinds.contains(&kind), true);
            found.push((
                Sharing::Kinds { kinds, background },
                Share { is_symmetric: false, ..Share::new(rows, columns) },
            ));
        }
    }
    found
}

/// The [`shares`] of an orbit on which the group may be smaller than parity and twists explain, as on
/// the corners of the cube's group of two faces.
pub fn bounded_shares(puzzle: &Analysed, number: usize) -> Vec<(Sharing, Share)> {
    let orbit = &puzzle.moves.orbits[number];
    let mut found = shares(puzzle, orbit);
    let moving = puzzle.moves.orbits.iter().filter(|orbit| orbit.len() > 1).count();
    if moving < 2 || orbit.len() < 2 || puzzle.theory().is_full() {
        return found;
    }
    let [untwisted, whole] = [false, true].map(|has_twists| {
        order_on(puzzle, &[Part { orbit: number, has_twists }])
            .map_or(f64::INFINITY, |order| order * puzzle.starts.len() as f64)
    });
    for (sharing, share) in &mut found {
        match sharing {
            Sharing::Row => share.rows = share.rows.min(whole),
            Sharing::Block => share.blocks = share.blocks.min(whole),
            Sharing::Column if share.columns.is_finite() => {
                share.columns = share.columns.min(whole)
            }
            Sharing::RowAndTwists => share.rows = share.rows.min(untwisted),
            Sharing::BlockAndTwists => share.blocks = share.blocks.min(untwisted),
            _ => {}
        }
    }
    found
}

/// An upper bound on the arrangements of all orbits together.
pub fn arrangements(puzzle: &Analysed) -> f64 {
    puzzle.moves.orbits.iter().map(|orbit| shares(puzzle, orbit)[0].1.rows).product()
}
