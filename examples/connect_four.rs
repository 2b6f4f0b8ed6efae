//! The positions of Connect Four after each ply (OEIS A212693), as a graded puzzle:
//! `cargo run --release --example connect_four -- 13` counts to 13 plies.

use strata::{Graph, Problem, Puzzle};

/// A column takes 7 bits. From the bottom, it has a bit for each disc, which is 1 for those of the player to
/// move, and then a 1 as a marker.
const BOTTOM: u64 = 0x0408_1020_4081;

struct ConnectFour;

impl Puzzle for ConnectFour {
    type State = u64;

    fn name(&self) -> String {
        "connect four 7x6".into()
    }

    fn starts(&self) -> Vec<u64> {
        vec![BOTTOM]
    }

    fn successors(&self, state: u64, out: &mut Vec<u64>) {
        let mut filled = state;
        for shift in [1, 2, 4] {
            filled |= (filled >> shift) & (BOTTOM * (127 >> shift));
        }
        let discs = (filled >> 1) & (BOTTOM * 63);
        let (markers, last_players) = (discs + BOTTOM, discs & !state);
        let has_four = |step: u32| {
            let pairs = last_players & (last_players >> step);
            pairs & (pairs >> (2 * step)) != 0
        };
        if [1, 6, 7, 8].into_iter().any(has_four) {
            return;
        }
        for column in 0..7 {
            let marker = markers & (63 << (7 * column));
            if marker != 0 {
                out.push(last_players | (markers + marker));
            }
        }
    }

    fn graph(&self) -> Graph {
        Graph::Graded
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut numbers = std::env::args().skip(1).map(|argument| argument.parse::<u32>());
    let plies = numbers.next().ok_or("give the plies, and optionally the memory in MiB")??;
    let mut count = Problem::custom(ConnectFour).count().max_depth(plies);
    if let Some(mebibytes) = numbers.next() {
        count = count.memory(u64::from(mebibytes?) << 20);
    }
    println!("{:?}", count.run()?.layers());
    Ok(())
}

#[test]
fn it_gives_the_published_counts() {
    strata::Custom::new(ConnectFour).test_graph().unwrap();
    let table = Problem::custom(ConnectFour).count().max_depth(9).run().unwrap();
    assert_eq!(table.layers(), [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184_275, 558_186]);
}
