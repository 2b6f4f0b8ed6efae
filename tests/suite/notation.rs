//! The ways in which users write moves and states of permutation puzzles. The cubes are compared
//! with a plain model of their stickers.

use crate::common::*;
use fastrand::Rng;
use serde_json::{Value, json};

/// Right, up and front.
type Vector = [i32; 3];

/// In Kociemba's order: each face's normal, and the directions of its rows and its columns.
const FACES: [(char, [Vector; 3]); 6] = [
    ('U', [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    ('R', [[1, 0, 0], [0, -1, 0], [0, 0, -1]]),
    ('F', [[0, 0, 1], [0, -1, 0], [1, 0, 0]]),
    ('D', [[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    ('L', [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]),
    ('B', [[0, 0, -1], [0, -1, 0], [-1, 0, 0]]),
];

fn dot(a: Vector, b: Vector) -> i32 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

/// A cube as the colours of its stickers, in Kociemba's order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Stickers {
    size: i32,
    colours: Vec<char>,
}

impl Stickers {
    fn solved(size: i32) -> Self {
        let colours = FACES.iter().flat_map(|face| vec![face.0; (size * size) as usize]);
        Self { size, colours: colours.collect() }
    }

    /// The middle of each sticker, on a cube whose pieces are 2 wide.
    fn points(&self) -> Vec<Vector> {
        let (size, mut points) = (self.size, Vec::new());
        for (_, [normal, down, right]) in FACES {
            for at in 0..size * size {
                let [row, column] = [at / size, at % size].map(|index| 2 * index + 1 - size);
                points
                    .push([0, 1, 2].map(|i| size * normal[i] + row * down[i] + column * right[i]));
            }
        }
        points
    }

    /// The face that a move turns like, and its first and last layer.
    fn layers(&self, name: &str) -> (char, i32, i32) {
        let letter = name.chars().find(char::is_ascii_alphabetic).unwrap();
        let numbers: Vec<i32> = name.chars().filter_map(|c| Some(c.to_digit(10)? as i32)).collect();
        let (face, is_wide) = (letter.to_ascii_uppercase(), name.ends_with(char::is_lowercase));
        match (letter, &numbers[..]) {
            ('x', _) => ('R', 1, self.size),
            ('y', _) => ('U', 1, self.size),
            ('z', _) => ('F', 1, self.size),
            ('M', _) => ('L', 2, 2),
            ('E', _) => ('D', 2, 2),
            ('S', _) => ('F', 2, 2),
            (_, &[first, last]) => (face, first, last),
            (_, &[last]) => (face, if is_wide { 1 } else { last }, last),
            _ => (face, 1, if is_wide { 2 } else { 1 }),
        }
    }

    fn after(&self, moves: &str) -> Self {
        let (points, mut cube) = (self.points(), self.clone());
        for word in moves.split_whitespace() {
            let (name, times) = match word.split_at(word.len() - 1) {
                (name, "'") => (name, 3),
                (name, "2") => (name, 2),
                _ => (word, 1),
            };
            let (face, first, last) = self.layers(name);
            let axis = FACES.iter().find(|known| known.0 == face).unwrap().1[0];
            for _ in 0..times {
                let before = cube.colours.clone();
                for (from, &point) in points.iter().enumerate() {
                    let height = dot(point, axis).clamp(1 - self.size, self.size - 1);
                    if (first..=last).contains(&((self.size + 1 - height) / 2)) {
                        let cross = |i: usize| {
                            point[(i + 1) % 3] * axis[(i + 2) % 3]
                                - point[(i + 2) % 3] * axis[(i + 1) % 3]
                        };
                        let target = [0, 1, 2].map(|i| cross(i) + axis[i] * dot(point, axis));
                        cube.colours[points.iter().position(|&p| p == target).unwrap()] =
                            before[from];
                    }
                }
            }
        }
        cube
    }

    fn is_solved(&self) -> bool {
        let mut faces = self.colours.chunks((self.size * self.size) as usize);
        faces.all(|face| face.iter().all(|&colour| colour == face[0]))
    }

    fn text(&self) -> String {
        self.colours.iter().collect()
    }

    /// The same cube in each of its 24 orientations.
    fn orientations(&self) -> Vec<Self> {
        let rotate = |cube: &Self| vec![cube.after("x"), cube.after("y")];
        plain_search(vec![self.clone()], usize::MAX, rotate).concat()
    }
}

fn random_moves(random: &mut Rng, size: i32, count: usize) -> String {
    let mut names: Vec<String> = ["x", "y", "z"].map(String::from).into();
    for face in "URFDLB".chars() {
        let lower = face.to_ascii_lowercase();
        names.extend([format!("{face}"), format!("{face}w"), format!("{lower}")]);
        names.extend([format!("2{face}"), format!("1-2{face}w"), format!("{size}{face}w")]);
        if size == 3 {
            names.extend([
                format!("3{face}"),
                format!("2-3{lower}"),
                "MES"[lower as usize % 3..][..1].into(),
            ]);
        }
    }
    let word = |_| random.choice(&names).unwrap().clone() + random.choice(["", "2", "'"]).unwrap();
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

/// The result of `replay`, whether or not it ends solved.
fn replay(sandbox: &Sandbox, arguments: &str) -> Value {
    let (mut results, outcome) = sandbox.json_lines(&format!("replay {arguments}"));
    assert!(outcome.status <= 1, "{arguments}\n{}", outcome.stderr);
    results.remove(0)
}

fn solution(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.json(&format!("solve {arguments}"))["moves"].as_str().unwrap().into()
}

#[test]
fn cube_notation_and_facelets_agree_with_the_stickers() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
    for (puzzle, size) in [("cube3", 3), ("cube-corners", 3), ("cube2", 2)].repeat(8) {
        let moves = random_moves(&mut random, size, 40);
        let facelets = Stickers::solved(size).after(&moves).text();
        let start = &replay(&sandbox, &format!("{puzzle} '' --start {facelets}"))["start"];
        assert_eq!(replay(&sandbox, &format!("{puzzle} \"{moves}\""))["end"], *start, "{moves}");
        let after = replay(&sandbox, &format!("{puzzle} '' --after \"{moves}\""));
        assert_eq!(after["start"], *start, "{moves}");
    }
}

#[test]
fn solutions_are_right_for_the_cube_as_it_is_held() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(2));
    for (puzzle, size) in [("cube3", 3), ("cube2", 2)].repeat(8) {
        let moves = random_moves(&mut random, size, 3);
        let found = solution(&sandbox, &format!("{puzzle} --after \"{moves}\""));
        assert!(
            Stickers::solved(size).after(&moves).after(&found).is_solved(),
            "{moves} / {found}"
        );

        // A goal is reached in any orientation too.
        let goal = Stickers::solved(size).after("R U");
        let arguments = format!("{puzzle} --goal {}", goal.text());
        let moves = random_moves(&mut random, size, 2);
        let found = solution(&sandbox, &format!("{arguments} --after \"{moves}\""));
        let end = Stickers::solved(size).after(&moves).after(&found);
        assert!(goal.orientations().contains(&end), "{moves} / {found}");
        assert_eq!(replay(&sandbox, &format!("{arguments} \"{moves} {found}\""))["solved"], true);
    }
    for (arguments, expected) in [
        ("cube3 --after 'R y'", "F'"),
        ("cube3 --after y2", ""),
        ("cube3 --after 'x y R U'", "U' R'"),
        ("cube3 --after \"F y'\" --moves U,R", "R'"),
        ("cube3 --start UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB", "R'"),
        ("cube-corners --after 'R y'", "F'"),
        ("cube2 --after L", "R'"),
        ("cube2 --after \"R L'\"", ""),
        ("cube2 --after 'D B' --moves D,B", "B' D'"),
        // The solved 2x2x2 after y, which has another piece in the fixed corner.
        ("cube2 --start '2 6 4 8 1 5 3 7'", ""),
    ] {
        assert_eq!(solution(&sandbox, arguments), expected, "{arguments}");
    }
}

#[test]
fn slice_and_wide_generators_move_the_centres() {
    let sandbox = Sandbox::new();
    for (puzzle, size, names) in [("cube3", 3, "M,U"), ("cube3", 3, "r,U"), ("cube2", 2, "L,D")] {
        let turns =
            names.split(',').flat_map(|name| ["", "2", "'"].map(|end| name.to_owned() + end));
        let turns: Vec<String> = turns.collect();
        let successors = |cube: &Stickers| turns.iter().map(|turn| cube.after(turn)).collect();
        let plain = plain_search(vec![Stickers::solved(size)], 5, successors);
        let count = format!("count {puzzle} --moves {names} --max-depth 4 --engine sorted");
        assert_eq!(layers(&sandbox.json(&count)), sizes(&plain), "{names}");
    }
    // 4 turns of the corners, 4 of the centres, 6!/2 places and 2^5 flips of the edges.
    assert_eq!(sandbox.json("info cube3 --moves M,U --engine sorted")["states"], "184320");

    let scramble = "R' L x U M2";
    let cube = Stickers::solved(3).after(scramble);
    for start in [format!("--after \"{scramble}\""), format!("--start {}", cube.text())] {
        assert_eq!(solution(&sandbox, &format!("cube3 --moves M,U {start}")), "M2 U' M");
    }
    sandbox.refuses(2, "count cube3 --moves x,U", "leave no corner or edge of cube3 in place");
    sandbox.refuses(2, "count cube2 --moves R,L,U", "leave no corner or edge of cube2 in place");
    sandbox.refuses(2, "count cube-corners --moves r,U", "r moves the centres");
}

#[test]
fn the_wca_pyraminx_and_skewb_turn_as_the_regulations_say() {
    let sandbox = Sandbox::new();
    // Seen from above, a clockwise turn takes the right vertex to the left, and that to the back.
    assert_eq!(solution(&sandbox, "pyraminx-wca --after 'R Uv'"), "L'");
    assert_eq!(solution(&sandbox, "pyraminx-wca --after 'l Uv'"), "b'");
    assert_eq!(sandbox.json("solve pyraminx-wca --after \"U L' u r'\"")["length"], 4);
    // Seen from UFR, it takes the top corner UBL to the right one DBR, and keeps the hidden one.
    assert_eq!(solution(&sandbox, "skewb-wca --after 'U UFRv'"), "R'");
    assert_eq!(solution(&sandbox, "skewb-wca --after 'B UFRv'"), "B'");

    assert_eq!(layers(&sandbox.json("count skewb-wca")), published("skewb"));
    // Each tip is solved, or one of two turns away, whatever the rest does.
    let with_tip = |layers: Vec<u64>, _| {
        (0..layers.len())
            .map(|at| layers[at] + at.checked_sub(1).map_or(0, |at| 2 * layers[at]))
            .collect()
    };
    let expected: Vec<u64> = (0..4).fold(published("pyraminx"), with_tip);
    assert_eq!(layers(&sandbox.json("count pyraminx-wca --max-depth 5")), expected[..6]);

    // The plain names mean the same.
    for (puzzle, scramble) in [("pyraminx", "U L' B R u r'"), ("skewb", "U R' B L U' B'")] {
        let moves = solution(&sandbox, &format!("{puzzle} --after \"{scramble}\""));
        let replay = format!("replay {puzzle}-wca --after \"{scramble}\" \"{moves}\"");
        assert_eq!(sandbox.json(&replay)["solved"], true);
    }
}

#[test]
fn rotations_of_other_puzzles_change_only_how_they_are_held() {
    let sandbox = Sandbox::new();
    sandbox.write("corners.tws", include_str!("../../data/cube-corners.tws"));
    assert_eq!(solution(&sandbox, "corners.tws --after 'R y'"), "F'");
    // A rotation that is a generator is a move.
    assert_eq!(solution(&sandbox, "corners.tws --after y --moves y,R"), "y'");
    assert_eq!(solution(&sandbox, "pyraminx --after 'Uv Rv'"), "");
    assert_eq!(solution(&sandbox, "pyraminx --after 'U Uv'"), "U'");
    // No renaming of these pieces undoes the rotation, so the goal turns with the puzzle.
    let ring = "Set P 4 1\nSolved\nP\n1 2 2 2\nEnd\nMove A\nP\n2 1 3 4\nEnd\nMove B\nP\n1 3 2 4\nEnd\n\
        Move x\nP\n4 1 2 3\nEnd\n";
    sandbox.write("ring.tws", ring);
    assert_eq!(solution(&sandbox, "ring.tws --after 'A x'"), "B");
}

#[test]
fn sequences_may_have_pauses_comments_and_typographic_primes() {
    let sandbox = Sandbox::new();
    let end = replay(&sandbox, "cube3 \"R U R' U'\"")["end"].clone();
    for moves in
        ["[R, U]", "R U . R’ U′ // trigger", "R /* one */ U..R´\r\nU‘ # end", "(U R U' R')'"]
    {
        assert_eq!(replay(&sandbox, &format!("cube3 \"{moves}\""))["end"], end, "{moves}");
    }
    sandbox.refuses(2, "replay cube3 'R /* U'", "a /* is not closed");
    sandbox.refuses(2, "replay cube3 4R", "there is no move \"4R\"");
    sandbox.refuses(2, "replay cube2 M", "there is no move \"M\"");
}

#[test]
fn replay_keeps_to_the_chosen_moves_and_metric() {
    let sandbox = Sandbox::new();
    for (arguments, length) in [
        ("cube3 'x y2 z'", 0),
        ("cube3 'r M2 U2'", 4),
        ("cube3 'r M2 U2' --metric quarter", 7),
        ("cube3 'M2 U' --moves M,U", 2),
        ("cube3 'R3 U2' --no-inverses", 5),
        ("cube3 'R2 U' --moves R2,U --metric quarter", 2),
        ("cube3 'U y D' --moves U,D", 2),
        ("cube3 U --moves U,R --after F", 1),
        ("cube2 'L D2 Rw' --metric quarter", 3),
        ("cube3 \"(R L')2 U L R'\" --moves \"R L',U\"", 3),
        ("cube3 \"(R L')2 U R L'\" --moves \"R L',U\" --metric quarter", 4),
    ] {
        assert_eq!(replay(&sandbox, arguments)["length"], length, "{arguments}");
    }
    let ring = "Set P 4 1\nSolved\nEnd\nMove A\nP\n2 3 4 1\nEnd\nIllegal P 1 2\n";
    sandbox.write("ring.tws", ring);
    assert_eq!(replay(&sandbox, "ring.tws A2")["length"], 1);
    for (arguments, cause) in [
        ("cube3 'U F' --moves U,R", "move 2 (F) is not made of the moves in use"),
        ("cube3 'U y R' --moves U,R", "move 2 (y) is not made"),
        ("cube3 R --moves R2,U", "move 1 (R) is not made"),
        ("cube3 'U R' --moves \"R L',U\"", "move 2 (R) is not made"),
        ("cube3 \"U R'\" --no-inverses", "move 2 (R') is not made"),
        ("ring.tws A", "move 1 (A) leads to a state that the puzzle forbids"),
        ("ring.tws A2 --metric quarter", "move 1 (A2) leads to a state that the puzzle forbids"),
    ] {
        sandbox.refuses(2, &format!("replay {arguments}"), cause);
    }
}

#[test]
fn commas_separate_generators_that_are_sequences() {
    let sandbox = Sandbox::new();
    let turns = ["R L'", "L R'", "U", "U'"];
    let successors = |cube: &Stickers| turns.iter().map(|turn| cube.after(turn)).collect();
    let plain = plain_search(vec![Stickers::solved(3)], 4, successors);
    let options = "--metric quarter --engine sorted --max-depth";
    sandbox.json(&format!("count cube3 --moves \"R L',U\" {options} 1 --run run"));
    assert_eq!(layers(&sandbox.json("resume run --max-depth 3")), sizes(&plain));
    assert_eq!(
        layers(&sandbox.json(&format!("count cube3 --moves \"R L' U\" {options} 1"))),
        [1, 6]
    );
    assert_eq!(sandbox.json("info cube3 --moves 'R U,' --engine sorted")["states"], "105");
    sandbox.refuses(2, "count cube3 --moves [R,U]", "all commas are inside brackets");

    let solve = "solve cube3 --moves \"R L',U\" --after \"R2 L2 U\" --boards --certificate proof";
    let result = sandbox.json(solve);
    assert_eq!(result["moves"], "U' (R L')2");
    assert_eq!(result["boards"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.run("check proof").status, 0);
}

#[test]
fn states_may_be_cycles_or_be_numbered_from_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("s6.g", "a := (1,2); b := (1,2,3,4,5,6);");
    assert_eq!(sandbox.json("solve s6.g --start '(1,2)(3,4)(5,6)'")["length"], 9);
    assert_eq!(solution(&sandbox, "s6.g --start '(1,2,3,4,5,6)'"), "b'");
    for (arguments, start) in [
        ("pancake:4 --start '( 1, 2 ,3)'", "3 1 2 4"),
        ("pancake:4 --start '()'", "1 2 3 4"),
        ("pancake:4 --start '[2,1,4,3]'", "2 1 4 3"),
        ("pancake:4 --start '1 0 3 2'", "2 1 4 3"),
        ("pancake:10 --start 1023456789", "2 1 3 4 5 6 7 8 9 10"),
        ("burnt-pancake:3 --start '2 -0 1'", "3 -1 2"),
        ("pyraminx --start '(1,2,3) / ()'", "3 1 2 4 5 6 / 1 2 3 4"),
    ] {
        assert_eq!(replay(&sandbox, &format!("{arguments} ''"))["start"], start, "{arguments}");
    }
    for (start, cause) in [
        ("(2,0,1,3)", "the positions are 1 to 4, not 0"),
        ("(1,2)(2,3)", "position 2 occurs twice"),
        ("(1,2", "expected a cycle"),
        ("0 2 3 4", "position 1 is \"0\""),
    ] {
        sandbox.refuses(2, &format!("solve pancake:4 --start '{start}'"), cause);
    }
}

#[test]
fn impossible_facelets_are_explained() {
    let sandbox = Sandbox::new();
    let swapped = |pairs: &[(usize, usize)]| {
        let mut cube = Stickers::solved(3);
        pairs.iter().for_each(|&(a, b)| cube.colours.swap(a, b));
        cube.text()
    };
    for (facelets, cause) in [
        (swapped(&[])[1..].to_owned(), "there are 53 facelets"),
        (swapped(&[]).replacen('U', "R", 1), "10 R, 8 U"),
        (swapped(&[(4, 9)]), "two centres have the colour R"),
        (swapped(&[(8, 9)]), "the corner at URF has the colours RUF, which is the mirror image"),
        (swapped(&[(10, 28)]), "the edge at UR has the colours UD, and no edge has those"),
        (swapped(&[(10, 25)]), "is both at UR and at UF"),
    ] {
        sandbox.refuses(2, &format!("solve cube3 --start {facelets}"), cause);
    }
    let flipped = sandbox.json_with(1, &format!("solve cube3 --start {}", swapped(&[(5, 10)])));
    assert_eq!(flipped["solvable"], false);

    let cube = Stickers::solved(3).after("R y");
    let colour = |face: &char| b"wrgyob"["URFDLB".find(*face).unwrap()] as char;
    let coloured: String = cube.colours.iter().map(colour).collect();
    assert_eq!(solution(&sandbox, &format!("cube3 --start {coloured}")), "F'");
    let both = format!("solve cube3 --start {} --goal {}", cube.text(), swapped(&[]));
    sandbox.refuses(2, &both, "must be held alike");
}

#[test]
fn a_kpattern_is_a_state() {
    let sandbox = Sandbox::new();
    // The move R, as cubing.js numbers its cube.
    let pattern = json!({
        "EDGES": { "pieces": [0, 8, 2, 3, 4, 10, 6, 7, 5, 9, 1, 11], "orientation": vec![0; 12] },
        "CORNERS": { "pieces": [4, 0, 2, 3, 7, 5, 6, 1], "orientation": [2, 1, 0, 0, 1, 0, 0, 2] },
        "CENTERS": { "pieces": [0, 1, 2, 3, 4, 5], "orientationMod": vec![1; 6] },
    });
    for puzzle in ["cube3", "cube2", "cube-corners"] {
        assert_eq!(solution(&sandbox, &format!("{puzzle} --start '{pattern}'")), "R'");
    }
    assert_eq!(
        solution(&sandbox, &format!("cube3 --goal '{}'", json!({ "patternData": pattern }))),
        "R"
    );
    sandbox.refuses(2, &format!("solve skewb --start '{pattern}'"), "give its KPuzzle file");

    let puzzle = json!({
        "orbits": [{ "orbitName": "A", "numPieces": 3, "numOrientations": 3 }],
        "defaultPattern": { "A": { "pieces": [0, 1, 2] } },
        "moves": { "T": { "A": { "permutation": [1, 2, 0], "orientationDelta": [1, 2, 0] } } },
        "derivedMoves": { "V": "T . T // twice" },
    });
    sandbox.write("p.json", puzzle.to_string());
    let solve = |orbit: Value| format!("p.json --moves T --start '{}'", json!({ "A": orbit }));
    let once = json!({ "pieces": [1, 2, 0], "orientation": [1, -1, 0] });
    assert_eq!(solution(&sandbox, &solve(once)), "T'");
    for (orbit, cause) in [
        (json!({ "pieces": [1, 2] }), "A has 3 pieces, and pieces has 2"),
        (json!({ "pieces": [1, 2, 3] }), "A has no piece 3"),
        (json!({ "pieces": [1, 1, 0] }), "piece 1 is there too often"),
        (json!({ "pieces": [1, 2, 0], "orientationMod": [1, 0, 0] }), "orientationMod of piece 1"),
    ] {
        sandbox.refuses(2, &format!("solve {}", solve(orbit)), cause);
    }
}

/// The fewest turns after which `is_goal`, if no more than `most` do it.
fn plain_distance(
    cube: &Stickers,
    names: &str,
    most: usize,
    is_goal: impl Fn(&Stickers) -> bool,
) -> Option<usize> {
    let turns = Vec::from_iter(
        names.split(',').flat_map(|name| ["", "2", "'"].map(|end| name.to_owned() + end)),
    );
    let successors = |cube: &Stickers| turns.iter().map(|turn| cube.after(turn)).collect();
    plain_search(vec![cube.clone()], most + 1, successors)
        .iter()
        .position(|layer| layer.iter().any(&is_goal))
}

#[test]
fn slow_a_mask_describes_the_cube_as_it_is_held() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(5));
    let cross = "? ? ? ? ? ? ? ? / ? ? ? 4 ? ? 7 8 ? ? ? 12";
    // The stickers of the edges of D, each beside the centre of its face.
    let has_cross = |cube: &Stickers| {
        [28, 30, 32, 34, 16, 25, 43, 52]
            .iter()
            .all(|&at| cube.colours[at] == cube.colours[at / 9 * 9 + 4])
    };
    for _ in 0..12 {
        let mut word = |names: &[&str]| {
            random.choice(names).unwrap().to_string() + random.choice(["", "2", "'"]).unwrap()
        };
        let (faces, rotations) = (["U", "R", "F", "D", "L", "B"], ["x", "y", "z"]);
        let scramble = [word(&faces), word(&rotations), word(&faces), word(&rotations)].join(" ");
        let cube = Stickers::solved(3).after(&scramble);
        let result = sandbox.json(&format!("solve cube3 --goal '{cross}' --after \"{scramble}\""));
        assert_eq!(
            result["length"],
            json!(plain_distance(&cube, "U,R,F,D,L,B", 2, has_cross)),
            "{scramble}"
        );
        assert!(has_cross(&cube.after(result["moves"].as_str().unwrap())), "{scramble}");

        for goal in [format!("--goal '{cross}'"), "--subgroup U,D,R2,L2,F2,B2".into()] {
            let result = sandbox.json(&format!("solve cube3 {goal} --after \"{scramble}\""));
            for start in [result["start"].as_str().unwrap(), &cube.text()] {
                let again = sandbox.json(&format!("solve cube3 {goal} --start '{start}'"));
                assert_eq!(again["length"], result["length"], "{goal} {scramble} {start}");
            }
        }
    }
}

#[test]
fn slow_any_set_of_turns_solves_the_cube_as_it_is_held() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(6));
    for (options, names) in [
        ("--moves R,U,L,M", "R,U,L,M"),
        ("--moves R,L,U --metric slice", "R,L,U,M"),
        ("--moves U,D,R --metric slice", "U,D,R,E"),
        ("--moves R,L,U,D --metric slice", "R,L,U,D,M,E"),
        ("--moves R,L --metric slice", "R,L,M"),
        ("--moves r,U,D,F", "r,U,D,F"),
        ("--moves M,E,S", "M,E,S"),
    ] {
        for _ in 0..3 {
            let mut word = |_| {
                random.choice(Vec::from_iter(names.split(','))).unwrap().to_owned()
                    + random.choice(["", "2", "'"]).unwrap()
            };
            let scramble = (0..3).map(&mut word).collect::<Vec<_>>().join(" ");
            let cube = Stickers::solved(3).after(&scramble);
            let result = sandbox.json(&format!("solve cube3 {options} --after \"{scramble}\""));
            assert!(
                cube.after(result["moves"].as_str().unwrap()).is_solved(),
                "{options} {scramble}"
            );
            assert_eq!(
                result["length"],
                json!(plain_distance(&cube, names, 3, Stickers::is_solved)),
                "{options} {scramble}"
            );
        }
    }
    let h_permutation = "M2 U M2 U2 M2 U M2";
    assert_eq!(
        sandbox
            .json(&format!("solve cube3 --metric slice --moves R,L,U --after '{h_permutation}'"))["length"],
        7
    );
}
