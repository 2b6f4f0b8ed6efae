//! A puzzle of your own, with every optional trait: ten discs in a row, of which a move exchanges
//! two neighbours. Run it with `cargo run --release --example custom_puzzle`.

use strata::{Classes, Custom, Error, Goal, Graph, Heuristic, Notation, Problem, Puzzle, Symmetry};

const DISCS: usize = 10;

/// A state has four bits for each place, which hold its disc.
struct Row;

fn discs(state: u64) -> impl DoubleEndedIterator<Item = u64> + Clone {
    (0..DISCS).map(move |place| state >> (4 * place) & 15)
}

fn pack(discs: impl DoubleEndedIterator<Item = u64>) -> u64 {
    discs.rev().fold(0, |state, disc| state << 4 | disc)
}

impl Puzzle for Row {
    type State = u64;

    fn name(&self) -> String {
        format!("{DISCS} discs in a row")
    }
    fn starts(&self) -> Vec<u64> {
        vec![pack((0..DISCS as u64).rev())]
    }
    fn successors(&self, state: u64, out: &mut Vec<u64>) {
        let difference = |place| (state ^ state >> 4) >> (4 * place) & 15;
        out.extend((0..DISCS - 1).map(|place| state ^ (difference(place) * 0x11) << (4 * place)));
    }
    fn graph(&self) -> Graph {
        Graph::Bipartite
    }
    fn describe(&self, state: u64) -> String {
        discs(state).map(|disc| disc.to_string()).collect()
    }
}

impl Goal for Row {
    fn is_goal(&self, state: u64) -> bool {
        discs(state).is_sorted()
    }
}

impl Heuristic for Row {
    /// A move brings at most two discs one place nearer to their own.
    fn heuristic(&self, state: u64) -> u32 {
        (0..).zip(discs(state)).map(|(place, disc)| disc.abs_diff(place) as u32).sum::<u32>() / 2
    }
}

impl Symmetry for Row {
    /// Read the row from the other end, and number the discs from the other end too.
    fn images(&self, state: u64, out: &mut Vec<u64>) {
        out.extend([state, pack(discs(state).rev().map(|disc| DISCS as u64 - 1 - disc))]);
    }
}

impl Notation for Row {
    fn move_name(&self, _state: u64, index: usize) -> String {
        format!("{index}-{}", index + 1)
    }
    fn parse(&self, text: &str) -> Option<u64> {
        let discs: Vec<u64> = text.bytes().map(|digit| digit.wrapping_sub(b'0').into()).collect();
        let is_order = discs.len() == DISCS && (0..DISCS as u64).all(|disc| discs.contains(&disc));
        is_order.then(|| pack(discs.into_iter()))
    }
}

fn main() -> Result<(), Error> {
    let row = Problem::from(Custom::new(Row).with_heuristic().with_symmetry().with_notation());

    // The layers are the Mahonian numbers, OEIS A008302.
    let table = row.count().classes(Classes::Symmetry).run()?;
    assert_eq!(table.layers()[..5], [1, 9, 44, 155, 440]);
    println!("{} states in {} classes", table.states(), table.classes().iter().sum::<u64>());

    // A shortest solution has a move for each pair that is out of order: here 9, and in reverse 45.
    let answer = row.start("1234567890")?.solve()?;
    let solution = answer.solution().expect("every order can be sorted");
    assert_eq!(solution.length, 9);
    println!("{} is sorted by {}", solution.start, solution.moves);
    assert!(row.prove(45).run()?.is_proved());
    Ok(())
}

#[test]
fn the_example_holds() {
    main().unwrap();
}
