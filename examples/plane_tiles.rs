//! Sliding tiles on boards without end: the quarter plane with the blank in its corner (OEIS
//! A090377), and the half plane with the blank on its edge (A090378).
//!
//! `cargo run --release --example plane_tiles -- quarter 17`
//!
//! Each move displaces at most one more tile, so a state lists only the blank's cell and the
//! displaced tiles. Within [`MAX_DEPTH`] moves the blank stays among 1,024 cells.

use std::error::Error;

use strata::{Count, Format, Graph, Puzzle};

const MAX_DEPTH: u32 = 23;

/// Entries of 21 bits, three to a word.
const ENTRIES: usize = 24;

struct Plane {
    half: bool,
    /// The cells next to each cell. Cell 0 is where the blank starts.
    neighbours: Vec<Vec<u32>>,
}

impl Plane {
    fn new(half: bool) -> Self {
        let reach = MAX_DEPTH as i32;
        let row = |y: i32| (if half { y - reach } else { 0 }..=reach - y).map(move |x| (x, y));
        let mut cells: Vec<(i32, i32)> = (0..=reach).flat_map(row).collect();
        cells.sort_by_key(|&(x, y)| x.abs() + y);
        let around = |&(x, y): &(i32, i32)| {
            let touching =
                (0..).zip(&cells).filter(|(_, cell)| (cell.0 - x).abs() + (cell.1 - y).abs() == 1);
            touching.map(|(number, _)| number).collect()
        };
        Self { half, neighbours: cells.iter().map(around).collect() }
    }
}

/// The first entry is the blank's cell. Each other one is a cell and the home of its tile, in
/// descending order, and zeros follow. No tile is at home in cell 0, so no real entry is zero.
impl Puzzle for Plane {
    type State = [u64; 8];

    fn name(&self) -> String {
        format!("tiles on the {} plane", if self.half { "half" } else { "quarter" })
    }

    fn starts(&self) -> Vec<[u64; 8]> {
        vec![[0; 8]]
    }

    fn successors(&self, state: [u64; 8], out: &mut Vec<[u64; 8]>) {
        let entries: [u32; ENTRIES] =
            std::array::from_fn(|i| (state[i / 3] >> (i % 3 * 21)) as u32 % (1 << 21));
        let blank = entries[0];
        for &next in &self.neighbours[blank as usize] {
            let mut entries = entries;
            let listed = (1..ENTRIES).find(|&i| entries[i] == 0 || entries[i] >> 10 == next);
            let mut at = listed.expect("the depth limit leaves room");
            let tile = if entries[at] == 0 { next } else { entries[at] % 1024 };
            entries[at] = if tile == blank { 0 } else { blank << 10 | tile };
            entries[0] = next;
            // Only that entry is out of order.
            while at > 1 && entries[at - 1] < entries[at] {
                entries.swap(at - 1, at);
                at -= 1;
            }
            while at + 1 < ENTRIES && entries[at] < entries[at + 1] {
                entries.swap(at, at + 1);
                at += 1;
            }
            out.push(std::array::from_fn(|word| {
                (0..3).map(|i| u64::from(entries[3 * word + i]) << (21 * i)).sum()
            }));
        }
    }

    fn graph(&self) -> Graph {
        Graph::Bipartite
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let usage =
        format!("usage: plane_tiles quarter|half DEPTH, with a depth of at most {MAX_DEPTH}");
    let [plane, depth] = &arguments[..] else { return Err(usage.into()) };
    let (Ok(depth @ ..=MAX_DEPTH), "quarter" | "half") = (depth.parse(), plane.as_str()) else {
        return Err(usage.into());
    };
    let table = Count::new(Plane::new(plane == "half")).max_depth(depth).show_progress().run()?;
    print!("{}", table.export(Format::Bfile));
    Ok(())
}

#[test]
fn the_first_layers_are_those_of_the_oeis() {
    let quarter = [1, 2, 4, 10, 26, 66, 173, 456, 1230, 3318, 9066, 24768, 68304, 188370, 523083];
    let half = [1, 3, 7, 19, 53, 147, 409, 1151, 3255, 9241, 26267, 74895, 213775, 611463];
    for (is_half, published) in [(false, &quarter[..]), (true, &half[..])] {
        let folder = tempfile::tempdir().unwrap();
        let count = Count::new(Plane::new(is_half)).directory(folder.path());
        assert_eq!(count.max_depth(published.len() as u32 - 1).run().unwrap().layers(), published);
    }
}
