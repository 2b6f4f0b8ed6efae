//! A second way to count sliding tiles by depth, which uses nothing of Strata: no layers, no keys
//! and no files. It confirms the terms in `data/oeis`.
//!
//! `cargo run --release --example tile_walks -- ROWS COLUMNS BLANK_ROW BLANK_COLUMN DEPTH`
//!
//! For each cell, it lists every walk of the blank that ends there and never turns straight back. A
//! state's depth is the length of its shortest walk. States are told apart by a fingerprint of 122
//! bits, so a count could in principle be too low, and would then disagree with Strata's.

use std::error::Error;
use std::sync::Mutex;

const LENGTH_BITS: u32 = 6;

struct Walker<'a> {
    neighbours: &'a [Vec<usize>],
    /// A random number for each tile in each cell. A fingerprint is the XOR of those that apply.
    marks: &'a [Vec<u128>],
    depth: usize,
    /// How far each cell is from the one in which the walks end.
    distances: Vec<usize>,
    tiles: Vec<usize>,
    /// The fingerprint of each walk's state, above its length.
    found: Vec<u128>,
}

impl Walker<'_> {
    fn walk(&mut self, blank: usize, before: usize, length: usize, fingerprint: u128) {
        if self.distances[blank] == 0 {
            self.found.push(fingerprint << LENGTH_BITS | length as u128);
        }
        for &next in &self.neighbours[blank] {
            if next != before && length + 1 + self.distances[next] <= self.depth {
                let marks = &self.marks[self.tiles[next]];
                self.tiles.swap(blank, next);
                self.walk(next, blank, length + 1, fingerprint ^ marks[blank] ^ marks[next]);
                self.tiles.swap(blank, next);
            }
        }
    }
}

fn count([rows, columns, row, column, depth]: [usize; 5]) -> Vec<u64> {
    let cells = rows * columns;
    let distance = |a: usize, b: usize| {
        (a / columns).abs_diff(b / columns) + (a % columns).abs_diff(b % columns)
    };
    let neighbours: Vec<Vec<usize>> =
        (0..cells).map(|a| (0..cells).filter(|&b| distance(a, b) == 1).collect()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let marks: Vec<Vec<u128>> =
        (0..cells).map(|_| (0..cells).map(|_| random.u128(..)).collect()).collect();

    let (ends, layers) = (Mutex::new(0..cells), Mutex::new(vec![0; depth + 1]));
    let work = || {
        while let Some(end) = { ends.lock().expect("no panic").next() } {
            let distances = (0..cells).map(|cell| distance(cell, end)).collect();
            let tiles = (0..cells).collect();
            let mut walker = Walker {
                neighbours: &neighbours,
                marks: &marks,
                depth,
                distances,
                tiles,
                found: Vec::new(),
            };
            walker.walk(row * columns + column, usize::MAX, 0, 0);
            walker.found.sort_unstable();
            let mut layers = layers.lock().expect("no panic");
            for walks in walker.found.chunk_by(|a, b| a >> LENGTH_BITS == b >> LENGTH_BITS) {
                layers[walks[0] as usize % (1 << LENGTH_BITS)] += 1;
            }
        }
    };
    // Each thread holds 16 bytes for every walk to one cell, so more of them would need much memory.
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    layers.into_inner().expect("no panic")
}

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Result<Vec<usize>, _> =
        std::env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[rows @ 1..=64, columns @ 1..=64, row, column, depth @ ..64]) = numbers.as_deref()
    else {
        return Err(
            "usage: tile_walks ROWS COLUMNS BLANK_ROW BLANK_COLUMN DEPTH, each at most 63".into()
        );
    };
    if row >= rows || column >= columns {
        return Err("the blank's row and column count from 0, and must be on the board".into());
    }
    for (depth, states) in count([rows, columns, row, column, depth]).into_iter().enumerate() {
        println!("{depth} {states}");
    }
    Ok(())
}

#[test]
fn the_first_layers_are_those_of_the_oeis() {
    // A090032 and A090378.
    assert_eq!(count([6, 6, 0, 0, 13])[10..], [6820, 16720, 41106, 100856]);
    assert_eq!(count([13, 25, 0, 12, 12])[9..], [9241, 26267, 74895, 213775]);
}
