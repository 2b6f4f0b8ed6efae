//! Puzzle files as editors save them, with every construct, and with mistakes.

use std::fs;

use crate::common::*;

/// `pancake:4` in each format, by way of derived moves.
const TWS: &str = "# Four pancakes
Name Pancakes
Set STACK 4 1
StartState
End

MoveSequence C x B x B'  # may name later moves
Move A
STACK
2 1 3 4
End
MoveTransformation B
STACK
2 1 0 3
End
Move x
STACK
1 2 3 4
End
MoveAlias First A
Move Four
STACK
4 3 2 1
End
";
const JSON: &str = r#"{
  "name": "Pfannkuchen für 4",
  "orbits": [{ "orbitName": "STACK", "numPieces": 4, "numOrientations": 1 }],
  "defaultPattern": { "STACK": { "pieces": [0, 1, 2, 3] } },
  "moves": {
    "A": { "STACK": { "permutation": [1, 0, 2, 3], "orientationDelta": [0, 0, 0, 0] } },
    "B": { "STACK": { "permutation": [2, 1, 0, 3] } },
    "Four": { "STACK": { "permutation": [3, 2, 1, 0] } }
  },
  "derivedMoves": { "Same": "[Nothing: (A')3]", "Nothing": "[A, B]3" }
}
"#;
const GAP: &str = "# Four pancakes
two := (1,2);;
swap := (2,
  3);
Gen := [two, two^swap, (1,4) * swap^-1 * ()];
G := Group(Gen);
Print(\"size: \", Size(G), \";\\n\");
";
const FILES: [(&str, &str); 3] = [("p.tws", TWS), ("p.json", JSON), ("p.gap", GAP)];

#[test]
fn files_are_read_as_editors_save_them() {
    let sandbox = Sandbox::new();
    for (name, text) in FILES {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1 = text.chars().map(|c| c as u8).collect();
        let texts = [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n\n\t"),
            text.trim_end().to_owned(),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
            fs::write(sandbox.path(&name.to_uppercase()), bytes).unwrap();
            assert_eq!(
                layers(&sandbox.json(&format!("count {}", name.to_uppercase()))),
                published("pancake:4"),
                "{name}"
            );
        }
    }
}

#[test]
fn a_mistake_is_shown_with_its_file_line_and_cause() {
    let sandbox = Sandbox::new();
    for (file, from, to, message) in [
        (0, "Set STACK 4 1", "Set STACK four 1", "p.tws:3: expected a whole number"),
        (0, "Set STACK 4 1", "Set STACK 5000 1", "p.tws:3: a set needs a piece"),
        (0, "2 1 3 4", "2 1 3", "p.tws:10: STACK has 4 pieces, and this line has 3"),
        (0, "2 1 3 4", "2 2 3 4", "p.tws:10: 2 is repeated"),
        (0, "2 1 3 4", "2 1 3 0", "p.tws:10: 0 is not a slot of STACK, which has 1 to 4"),
        (0, "2 1 3 4", "2 1 3 4\n0 1 0 0", "p.tws:11: an orientation is from 0 to 0"),
        (0, "A\nSTACK", "A\nSTICK", "p.tws:9: expected the name of a set"),
        (0, "4 3 2 1\nEnd", "4 3 2 1", "p.tws:21: this block has no End"),
        (0, "Move Four", "Move A", "p.tws:21: there are two moves named A"),
        (0, "C x B", "C Q B", "p.tws:7: in C: there is no move \"Q\""),
        (0, "C x B", "C C B", "p.tws:7: C depends on a move that is defined by itself"),
        (0, "MoveAlias First A", "Illegal STACK 9 1", "p.tws:20: STACK has no slot 9"),
        (0, "MoveAlias First A", "Illegal STACK 1 1", "the puzzle forbids 0 in position 1"),
        (1, "[2, 1, 0, 3]", "[2, 1, 0, 3,]", "p.json:7: "),
        (1, "[2, 1, 0, 3]", "[2, 1, 0]", "p.json:7: STACK has 4 pieces, and permutation has 3"),
        (1, "[2, 1, 0, 3]", "[2, 1, 0, -3]", "p.json:7: invalid value"),
        (1, "\"numPieces\"", "\"pieces\"", "p.json:3: missing field `numPieces`"),
        (1, "[A, B]3", "[A, B", "p.json:10: in Nothing: a [ is not closed"),
        (1, "[A, B]3", "((A)99999)99999", "p.json:10: in Nothing: the sequence is longer"),
        (1, "[A, B]3", &"(".repeat(100_000), "brackets nest more than 64 deep"),
        (2, "(1,2)", "(1,2)(2,3)", "p.gap:2: point 2 occurs twice"),
        (2, "(1,2)", "(0,2)", "p.gap:2: expected a point from 1 to 4096"),
        (2, "  3);", "  3;", "p.gap:4: expected \",\""),
        (2, "two^swap", "three", "p.gap:5: \"three\" is not a permutation"),
        (2, "(1,2)", &"[".repeat(100_000), "brackets nest more than 32 deep"),
        (2, "G := Group(Gen);", "ip := [[1],[1]];", "p.gap:6: ip must be"),
    ] {
        let (name, text) = FILES[file];
        fs::write(sandbox.path(name), text.replacen(from, to, 1)).unwrap();
        sandbox.refuses(2, &format!("count {name}"), message);
    }
    sandbox.refuses(2, "count absent.tws", "cannot read absent.tws");
}

#[test]
fn slow_no_damage_to_a_file_causes_a_panic() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(4));
    for (name, text) in FILES.repeat(150) {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let (at, copied) = (random.usize(..bytes.len()), *random.choice(&bytes).unwrap());
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1..4 => bytes.insert(at, copied),
                _ => bytes[at] = copied,
            }
        }
        fs::write(sandbox.path(name), &bytes).unwrap();
        let outcome = sandbox.run(&format!("count {name} --max-depth 2"));
        assert!(
            [0, 2].contains(&outcome.status),
            "{}\n{}",
            outcome.stderr,
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_run_outlives_its_puzzle_file() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("p.tws"), TWS).unwrap();
    sandbox.json("count ./p.tws --max-depth 1 --run run");
    fs::remove_file(sandbox.path("p.tws")).unwrap();
    assert_eq!(layers(&sandbox.json("resume run --max-depth 9")), published("pancake:4"));
}

#[test]
fn a_power_is_not_mistaken_for_another_move() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("p.g"), "a := (1,2,3,4); a2 := (5,6,7,8);").unwrap();
    assert_eq!(sandbox.json("solve p.g --metric half --after 'a a'")["moves"], "a^2");
    assert_eq!(sandbox.json("solve p.g --metric half --after 'a2 a2'")["moves"], "a2^2");
}
