//! The definitions and scrambles of ksolve. Bandaged puzzles are compared with a plain search.

use std::collections::BTreeSet;

use crate::common::*;
use fastrand::Rng;

const RING: &str = "Set P 4 1\nSolved\nEnd\nMove A\nP\n2 3 1 4\nEnd\nMove B\nP\n1 2 4 3\nEnd\n";
const SWAP: &str = "Move C\nP\n2 1 3 4\nEnd\n";
const BLOCK: &str = "Block\nP\n1 2\nEnd\n";

fn count(sandbox: &Sandbox, file: &str) -> Vec<u64> {
    sandbox.write("p.def", file);
    layers(&sandbox.json("count p.def"))
}

#[test]
fn definitions_are_read_as_ksolve_reads_them() {
    let sandbox = Sandbox::new();
    assert_eq!(count(&sandbox, &[RING, SWAP, BLOCK].concat()), [1, 4, 5, 2]);
    for file in [
        RING.to_owned(),
        format!("\u{feff}{}", RING.replace('\n', " \r\n\r\n")),
        RING.replace("2 3 1 4", "2 3\n1 4"),
        RING.replace("Move A", "Move x"),
        RING.replace("Solved\nEnd\n", "") + "Solved\nEnd\nName Ring\n",
        RING.strip_suffix("End\n").unwrap().to_owned(),
        format!("{RING}Ignore\nP\n0 0 1 1\n0 0 0 0\nEnd\n"),
        format!("{RING}ParallelMoves\nA B\nEnd\nMultiplicators\nA A'\nEnd\n"),
        format!("{RING}ForbiddenPairs\nA B\nEnd\n"),
    ] {
        assert_eq!(count(&sandbox, &file), [1, 3, 4, 6, 6, 3, 1], "{file}");
    }
    for (addition, cause) in [
        ("Block\nP\n1 5\nEnd", "p.def:14: P has no piece 5"),
        ("Block\nQ\n1 2\nEnd", "p.def:13: there is no set named Q"),
        ("Block\nP\nEnd", "p.def:13: P needs its pieces on the next line"),
        ("Block\nP\n1 2", "p.def:12: this block has no End"),
        ("Ignore\nP\n0 0 2 0\nEnd", "p.def:14: Ignore takes 0 or 1"),
        ("ForbiddenPairs\nA\nEnd", "p.def:13: ForbiddenPairs takes two moves"),
        ("ForbiddenGroups\nA Z\nEnd", "p.def:13: there is no move \"Z\""),
        ("Move C", "p.def:12: this block has no End"),
        ("Set Q 1 1", "p.def:12: \"Set\" cannot stand here"),
    ] {
        sandbox.write("p.def", format!("{RING}{addition}"));
        sandbox.refuses(2, "count p.def", cause);
    }
    sandbox.write("p.tws", [RING, BLOCK].concat());
    sandbox.refuses(2, "count p.tws", "give the file the extension .def");
}

#[test]
fn forbidden_pairs_that_change_solutions_are_refused() {
    let sandbox = Sandbox::new();
    // B and C commute, so one order may be forbidden, but not both.
    sandbox.write("p.def", format!("{RING}{SWAP}ForbiddenPairs\nB C\nA A'\nEnd\n"));
    assert_eq!(sandbox.json("solve p.def --after 'B C'")["length"], 2);
    for (pair, allowed) in [("B C", "C B"), ("C B", "B C")] {
        sandbox.write("p.def", format!("{RING}{SWAP}ForbiddenPairs\n{pair}\nEnd\n"));
        for method in ["", "--engine sorted", "--all"] {
            assert_eq!(
                sandbox.json(&format!("solve p.def --after 'B C' {method}"))["moves"],
                allowed
            );
        }
    }
    for rule in ["ForbiddenPairs\nA B\nEnd", "ForbiddenGroups\nB C\nEnd"] {
        sandbox.write("p.def", format!("{RING}{SWAP}{rule}"));
        sandbox.refuses(2, "solve p.def --after 'B C'", "forbids the pair");
        sandbox.refuses(2, "prove p.def --after 'B C' --bound 2", "forbids the pair");
    }
}

/// The piece and its twist in each slot. For a move: its source slot, and the twist by source.
type Position = Vec<(usize, usize)>;

/// Six slots with `twists` orientations, and then a centre with one orientation.
struct Bandaged {
    twists: usize,
    solved: Position,
    moves: Vec<Position>,
    blocks: Vec<[usize; 2]>,
}

const CENTRE: usize = 6;

impl Bandaged {
    fn new(random: &mut Rng) -> Self {
        let twists = random.usize(1..=2);
        let mut solved: Position = (0..=CENTRE).map(|piece| (piece, 0)).collect();
        if random.usize(..3) == 0 {
            solved[5].0 = 0;
        }
        let draw = |random: &mut Rng| {
            let mut slots: Vec<usize> = (0..CENTRE).collect();
            random.shuffle(&mut slots);
            slots.truncate(random.usize(2..=5));
            let mut action: Position = (0..=CENTRE).map(|slot| (slot, 0)).collect();
            for (at, &slot) in slots.iter().enumerate() {
                action[slot] = (slots[(at + 1) % slots.len()], random.usize(..twists));
            }
            action[CENTRE].1 = random.usize(..2);
            action
        };
        let moves = (0..3).map(|_| draw(random)).collect();
        let block = |_| [random.usize(..2), *random.choice(&[2, 3, CENTRE]).unwrap()];
        Self { twists, solved, moves, blocks: (0..1 + twists % 2).map(block).collect() }
    }

    fn file(&self) -> String {
        let list = |position: &Position| {
            let join = |number: fn(&(usize, usize)) -> usize| {
                position[..CENTRE]
                    .iter()
                    .map(|slot| format!("{} ", number(slot)))
                    .collect::<String>()
            };
            let (pieces, twists) = (join(|slot| slot.0 + 1), join(|slot| slot.1));
            format!("P\n{pieces}\n{twists}\nC\n1\n{}\nEnd\n", position[CENTRE].1)
        };
        let mut text =
            format!("Set P 6 {}\nSet C 1 1\nSolved\n{}", self.twists, list(&self.solved));
        for (action, name) in self.moves.iter().zip('R'..) {
            text += &format!("Move {name}\n{}", list(action));
        }
        for &[first, second] in &self.blocks {
            text += &match second {
                CENTRE => format!("Block\nP\n{}\nC\n1\nEnd\n", first + 1),
                _ => format!("Block\nP\n{} {}\nEnd\n", first + 1, second + 1),
            };
        }
        text
    }

    fn apply(&self, state: &Position, action: &Position) -> Position {
        let arrive = |&(from, _): &(usize, usize)| match from {
            CENTRE => state[from],
            _ => (state[from].0, (state[from].1 + action[from].1) % self.twists),
        };
        action.iter().map(arrive).collect()
    }

    /// Every power of a move is allowed if it moves both pieces of each block, or neither.
    fn successors(&self, state: &Position) -> Vec<Position> {
        let identity: Position = (0..=CENTRE).map(|slot| (slot, 0)).collect();
        let mut all = Vec::new();
        for action in &self.moves {
            let (mut power, mut next) = (self.apply(&identity, action), self.apply(state, action));
            while power != identity {
                let mut moved: BTreeSet<usize> = (0..CENTRE)
                    .filter(|&slot| power[slot] != (slot, 0))
                    .map(|slot| state[slot].0)
                    .collect();
                moved.extend((action[CENTRE].1 == 1).then_some(CENTRE));
                if self.blocks.iter().all(|[a, b]| moved.contains(a) == moved.contains(b)) {
                    all.push(next.clone());
                }
                (power, next) = (self.apply(&power, action), self.apply(&next, action));
            }
        }
        all
    }

    fn text(state: &Position) -> String {
        let pieces = state[..CENTRE].iter().map(|(piece, twist)| format!("{}+{twist} ", piece + 1));
        pieces.collect::<String>() + "/ 1"
    }
}

#[test]
fn slow_bandaged_puzzles_match_a_plain_search() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
    let mut deep = 0;
    for _ in 0..25 {
        let puzzle = Bandaged::new(&mut random);
        let file = puzzle.file();
        sandbox.write("p.def", &file);
        let plain =
            plain_search(vec![puzzle.solved.clone()], usize::MAX, |state| puzzle.successors(state));
        for engine in ["dense", "sorted"] {
            let result = sandbox.json(&format!("count p.def --engine {engine}"));
            assert_eq!(layers(&result), sizes(&plain), "{engine}\n{file}");
        }
        assert!(sandbox.json("info p.def")["states"].is_null());
        let (depth, start) = (plain.len() - 1, Bandaged::text(&plain[plain.len() - 1][0]));
        let result = sandbox.json(&format!("solve p.def --start '{start}' --certificate proof"));
        assert_eq!(result["length"], depth, "{file}");
        assert_eq!(sandbox.run("check proof").status, 0, "{file}");
        deep += usize::from(depth > 3);
    }
    assert!(deep > 5);
}

#[test]
fn blocked_moves_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("p.def", [RING, SWAP, BLOCK].concat());
    let cause = "move 2 (B) would split the block of piece 1 and piece 2";
    sandbox.refuses(2, "replay p.def 'A B'", cause);
    sandbox.refuses(2, "solve p.def --after 'A B'", cause);
    sandbox.refuses(2, "count p.def --moves 'A B,C'", "takes only single moves");
    let stuck = sandbox.json_with(1, "solve p.def --start '4 2 3 1' --certificate proof");
    assert!(stuck["solvable"] == false && sandbox.run("check proof").status == 0);

    let file = "Set P 7 1\nSolved\nEnd\nMove A\nP\n2 3 4 1 6 5 7\nEnd\nBlock\nP\n6 7\nEnd\n";
    assert_eq!(count(&sandbox, file), [1, 1]);
    sandbox.refuses(2, "count p.def --metric quarter", "A2 moves fewer pieces than A");
}

#[test]
fn a_scramble_is_a_start() {
    let sandbox = Sandbox::new();
    sandbox.write("p.def", RING);
    sandbox.write("turn.def", "Set P 4 3\nSolved\nEnd\nMove A\nP\n2 3 4 1\n1 0 0 2\nEnd\n");
    for (arguments, scramble, moves) in [
        ("p.def", "# one\nScramble my name\nP\n2 3 1 4\nEnd", "A'"),
        ("p.def", "ScrambleState s\nP\n1 2 0 3\n0 0 0 0\nEnd", "A'"),
        ("p.def", "MaxDepth 999\nSlack 0\nScrambleAlg s\nA\nB\nEnd", "B A'"),
        ("cube3", "ScrambleAlg s\nR y\nEnd", "F'"),
        // A move lists its twists by source, and a scramble by destination.
        ("turn.def", "Scramble s\nP\n2 3 4 1\n0 0 2 1\nEnd", "A'"),
        ("turn.def", "Scramble s\nP\n2 3 4 1\n? ? ? ?\nEnd", "A'"),
        ("p.def", "Scramble s\nP\n1 2 ? ?\nEnd", ""),
        ("p.def", "Scramble s\nP\n?1 ?2 4 3\nEnd", "B"),
        ("p.def", "Scramble s\nP\n?2 ?1 3 4\nEnd", ""),
    ] {
        let result = sandbox.json(&format!("solve {arguments} --start '{scramble}'"));
        assert_eq!(result["moves"], moves, "{scramble}");
    }
    assert_eq!(sandbox.json("solve cube2 --start 'QTM\nScrambleAlg s\nR2\nEnd'")["length"], 2);
    assert_eq!(sandbox.json("solve p.def --goal 'ScrambleAlg s\nA\nEnd'")["moves"], "A");
    assert_eq!(
        sandbox.json("solve p.def --start 'Slack 4\nScrambleAlg s\nA\nEnd'")["solutions"],
        sandbox.json("solve p.def --after A --extra 4")["solutions"]
    );
    let limited = "solve p.def --start 'MoveLimits\nB* 0\nEnd\nScrambleAlg s\nB\nEnd'";
    assert_eq!(sandbox.json_with(1, limited)["solvable"], false);

    for (scramble, cause) in [
        ("\nMaxDepth 5\nScrambleAlg s\nA\nEnd", ":2: Strata cannot apply MaxDepth 5"),
        ("MoveLimits\nA* 2\nEnd\nScrambleAlg s\nA\nEnd", ":2: Strata can apply only a limit"),
        ("RandomScramble s\nEnd", ":1: RandomScramble names no position"),
        ("Scramble s\nP\n1 2 2 4\nEnd", ":3: piece 2 of P is there too often"),
        ("Scramble s\nP\n3 2 ? 4\nEnd", ":3: it matters where piece 1 of P is"),
        ("Scramble s\nP\n1 2 3 4", ":1: this scramble has no End"),
        ("QTM\nQMT\nScrambleAlg s\nA\nEnd", ":2: expected Scramble"),
        ("ScrambleAlg s\nA\nEnd\nScrambleAlg t\nB\nEnd", "this file has 2"),
    ] {
        sandbox.refuses(2, &format!("solve p.def --start '{scramble}'"), cause);
    }
    let quarter = "--start 'QTM\nScrambleAlg s\nA\nEnd'";
    sandbox.refuses(
        2,
        &format!("solve p.def --metric half {quarter}"),
        "asks for the metric quarter",
    );
    sandbox.refuses(2, "solve cube2 --start 'Scramble s\nEnd'", "give that file in place of cube2");
}

#[test]
fn a_batch_goes_on_after_a_bad_scramble() {
    let sandbox = Sandbox::new();
    let scrambles = "ScrambleAlg half\r\nR2\r\nEnd\r\nRandomScramble any\r\nEnd\r\n\
        QTM\r\nScrambleAlg quarter turns\r\nL2 y\r\nEnd";
    sandbox.write("scrambles.txt", scrambles);
    let (results, outcome) = sandbox.json_lines("solve cube2 --batch scrambles.txt");
    let found: Vec<String> =
        results.iter().map(|result| format!("{} {}", result["title"], result["length"])).collect();
    assert_eq!(found, ["\"half\" 1", "\"quarter turns\" 2"]);
    assert!(outcome.status == 2 && outcome.stderr.contains("scrambles.txt:4: RandomScramble"));
}
