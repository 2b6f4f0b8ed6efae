//! Lights Out on a 5×5 board: pressing a light switches it and its neighbours.

use strata::{Count, Format, Graph, Puzzle};

struct LightsOut;

impl Puzzle for LightsOut {
    type State = u64;

    fn name(&self) -> String {
        "lights out".into()
    }

    fn starts(&self) -> Vec<u64> {
        vec![0]
    }

    fn successors(&self, lit: u64, out: &mut Vec<u64>) {
        for light in 0..25 {
            let row = 0b111 << (light % 5) >> 1 & 0b11111;
            let column = 1 << light << 5 | 1 << light >> 5;
            out.push((lit ^ row << (light / 5 * 5) ^ column) & ((1 << 25) - 1));
        }
    }

    fn graph(&self) -> Graph {
        Graph::Reversible
    }

    fn ranks(&self) -> Option<u64> {
        Some(1 << 25)
    }
}

fn main() -> Result<(), strata::Error> {
    let table = Count::new(LightsOut).run()?;
    print!("{}", table.export(Format::Table));
    // A quarter of all boards can be switched off, since the 25 presses have rank 23.
    assert_eq!(table.states(), 1 << 23);
    Ok(())
}

#[test]
fn slow_a_quarter_of_all_boards_are_reached() {
    main().unwrap();
}
