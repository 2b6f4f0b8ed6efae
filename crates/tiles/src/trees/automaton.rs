//! A finite-state machine that keeps a search from paths with the same effect (Taylor and Korf, 1993).
//!
//! A path of the blank is *redundant* if a shorter one, or an earlier one of the same length, has the
//! same effect and stays within its bounding box, so that it is possible wherever the first is. The
//! machine is the Aho–Corasick automaton of those paths.

use rustc_hash::FxHashMap;

/// In a transition: the move would complete a redundant path.
pub const REDUNDANT: u32 = u32::MAX;

/// What up, down, left and right add to a cell of a board that no path can leave.
const SIDE: i16 = 64;
const STEPS: [i16; 4] = [-SIDE, SIDE, -1, 1];

/// The next state for each state and direction. State 0 is the first.
pub struct Automaton(pub Vec<[u32; 4]>);

/// The cells that a path changes, each with the cell from which its tile came, and the lowest and
/// highest row and column that it visits.
fn effect(path: &[u8]) -> (Vec<(i16, i16)>, [i16; 4]) {
    let mut blank = SIDE * SIDE / 2 + SIDE / 2;
    let (mut tiles, mut bounds) =
        (vec![(blank, blank)], [blank / SIDE, blank % SIDE, -blank / SIDE, -blank % SIDE]);
    let mut at = 0;
    for &direction in path {
        blank += STEPS[usize::from(direction)];
        let next = tiles.iter().position(|tile| tile.0 == blank).unwrap_or_else(|| {
            tiles.push((blank, blank));
            tiles.len() - 1
        });
        (tiles[at].1, tiles[next].1) = (tiles[next].1, tiles[at].1);
        at = next;
        let own = [blank / SIDE, blank % SIDE, -blank / SIDE, -blank % SIDE];
        bounds = std::array::from_fn(|side| bounds[side].min(own[side]));
    }
    tiles.retain(|(cell, from)| cell != from);
    tiles.sort_unstable();
    (tiles, bounds)
}

impl Automaton {
    /// Knows the redundant paths of up to `longest` moves. With 2, it only keeps a move from undoing the
    /// last.
    pub fn new(longest: usize) -> Self {
        let (mut redundant, mut this) = (Vec::new(), Self::of(&[]));
        let (empty, bounds) = effect(&[]);
        let mut known = FxHashMap::from_iter([(empty, vec![bounds])]);
        let mut paths = vec![Vec::new()];
        for _ in 0..longest {
            let mut longer = Vec::new();
            for path in paths {
                let state =
                    path.iter().fold(0, |state, &by: &u8| this.0[state][usize::from(by)] as usize);
                for direction in (0..4).filter(|&by| this.0[state][usize::from(by)] != REDUNDANT) {
                    let path = [&path[..], &[direction]].concat();
                    let (tiles, bounds) = effect(&path);
                    let earlier = known.entry(tiles).or_default();
                    if earlier.iter().any(|other| (0..4).all(|side| other[side] >= bounds[side])) {
                        redundant.push(path);
                    } else {
                        earlier.push(bounds);
                        longer.push(path);
                    }
                }
            }
            (paths, this) = (longer, Self::of(&redundant));
        }
        this
    }

    /// No path may contain another.
    fn of(redundant: &[Vec<u8>]) -> Self {
        let mut next = vec![[0; 4]];
        for (&last, path) in redundant.iter().filter_map(|path| path.split_last()) {
            let mut state = 0;
            for direction in path.iter().map(|&by| usize::from(by)) {
                if next[state][direction] == 0 {
                    next[state][direction] = next.len() as u32;
                    next.push([0; 4]);
                }
                state = next[state][direction] as usize;
            }
            next[state][usize::from(last)] = REDUNDANT;
        }
        // Each state, with that of the longest proper suffix of its path.
        let is_state = |&child: &u32| child != 0 && child != REDUNDANT;
        let mut open: std::collections::VecDeque<(u32, u32)> =
            next[0].into_iter().filter(is_state).map(|child| (child, 0)).collect();
        while let Some((state, suffix)) = open.pop_front() {
            let of_suffix = next[suffix as usize];
            for (child, of_suffix) in next[state as usize].iter_mut().zip(of_suffix) {
                if is_state(child) {
                    open.push_back((*child, of_suffix));
                } else if *child == 0 {
                    *child = of_suffix;
                }
            }
        }
        Self(next)
    }
}
