//! Fuzzes every parser of puzzle files, states and moves with mutations of valid input.

use strata_core::error::Result;
use strata_core::fuzz;
use strata_core::space::with_space;
use strata_kit::{Definition, Instance, Levels, Purpose};

use super::*;

const TWS: &str = "Name T\nSet A 4 3\nSet B 3 1\nSolved\nA\n1 2 2 4\n0 ? ? 0\nEnd\nMove R\nA\n2 3 1 4\n1 2 0 0\nEnd
MoveTransformation U\nB\n1 0 2\nA\n0 1 3 2\nEnd\nMoveSequence S R U R'\nMoveAlias T S\nIllegal B 1 3\n";
const DEF: &str = "Name T\nSet A 4 3\nSet C 1 1\nSolved\nA\n1 2 2 4\nEnd\nMove R\nA\n2 3 1 4\n1 2 0 0\nC\n1\n1\nEnd
Move U\nA\n1 2\n4 3\nEnd\nBlock\nA\n1\nC\n1\nEnd\nIgnore\nA\n0 1 1 0\nEnd\nForbiddenPairs\nR R'\nEnd\nForbiddenGroups\nU U\nEnd\n";
const SCR: &str = "QTM\nSlack 0\nMoveLimits\nU* 0\nEnd\nScramble a\nA\n?2 1 ?4 2\n? 0 ?1 2\nEnd\nScrambleAlg b\nR R'\nEnd\n";
const KPUZZLE: &str = r#"{"name":"T","orbits":[{"orbitName":"A","numPieces":3,"numOrientations":2}],
"defaultPattern":{"A":{"pieces":[0,1,2],"orientation":[0,0,0],"orientationMod":[0,1,0]}},
"moves":{"R":{"A":{"permutation":[1,2,0],"orientationDelta":[1,1,0]}},
"U":{"A":{"permutation":[1,0,2],"orientationDelta":[0,0,0]}}},"derivedMoves":{"S":"[R: [U, R2']] (U R)3"}}"#;
const GAP: &str =
    "# two\nR := (1,2,3)(4,5);\nU := (1,6);\nGen := [R, U];\nip := [[1,2],[3]];\nG := Group(Gen);";
const SAS: &str = include_str!("../../tests/data/rules/lamps.sas");
const PSVN: &str = "DOMAIN c 3 r g b # colours\n4\nc c 2N 3\nr X - - => X *r 2 - LABEL a COST 2
X X *1 Y => g - - Z COST 0\n- - 2 Y => U U 1 Y LABEL a\nGOAL X X - 0\nGOAL r g 1 -\n";
const SOK: &str = "; one\n\n#####\n#@$.#\n# * #\n#####\nTitle: a\n\n2(3#)|#p-bb#|#2-2.#|#4-#|6#\n";
const HSB: &str = "  # # # #\n # @ $ . #\n  #     #\n   # # #\n";
const SLC: &str =
    "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><!DOCTYPE a SYSTEM \"b\"><SokobanLevels>
<Level Id=\"a&amp;b\"><L>#####</L><L>#@$&#46;#</L><L><![CDATA[#####]]></L></Level></SokobanLevels>";

/// Calls the methods that the commands call before they search.
fn exercise(puzzle: &dyn Instance) {
    let _ = (
        puzzle.size().states(),
        puzzle.solvability().unsolvability_reason(),
        puzzle.size().states_within(5),
    );
    let again = open(puzzle.definition().clone()).unwrap();
    assert_eq!(again.definition(), puzzle.definition());
    for purpose in [Purpose::Count, Purpose::Distances, Purpose::Bidirectional] {
        let Ok(space) = puzzle.keyed(purpose) else { continue };
        with_space!(space, space => {
            let mut next = Vec::new();
            space.expand_all(&space.starts(), &mut next);
            next.iter().take(3).for_each(|&record| drop(space.describe(record)));
        });
    }
}

fn open_file(name: &str, bytes: &[u8]) -> Result<Vec<Box<dyn Instance>>> {
    let given = Definition { name: name.into(), symmetry: true, ..Definition::default() };
    let Levels { count, define } = levels(bytes.to_vec(), given)?;
    (0..count).map(|at| open(define(at)?)).collect()
}

#[test]
fn files() {
    let samples = [
        ("a.tws", TWS),
        ("a.def", DEF),
        ("a.json", KPUZZLE),
        ("a.gap", GAP),
        ("a.sok", SOK),
        ("a.hsb", HSB),
        ("a.slc", SLC),
        ("a.blocks", "; a board\nAAB#\nC.B.\n\n????\nAA??\n"),
        ("a.rush", "2 BBoooCAAoCooxooo 9\n"),
        ("a.pegs", "Title: t\n o o\no . o\ngoal\n . .\n. o .\n"),
        ("a.matrices", "mod 4\nA\n1 1\n0 1\nB = [[0, -1], [1, 0]] # w\n"),
        ("a.matrices", "bits 9\nA\n1 1\n0 1\nB = [[0, -1], [1, 0]]\n"),
        ("a.sas", SAS),
        ("a.psvn", PSVN),
        ("a.psvn", "3 3 3 3\nA B - => B A - LABEL x\nA B C => B C A\nGOAL 0 1 2"),
        ("a.crystal", "; a level\n*.o.\n.O.+\n@.+E\n"),
    ];
    for (name, sample) in samples {
        open_file(name, sample.as_bytes()).unwrap();
        let make = |random: &mut _| fuzz::Bytes(fuzz::mutate(sample.as_bytes(), random));
        fuzz::run(3000, make, |bytes| {
            open_file(name, &bytes.0)
                .map(|all| all.iter().for_each(|puzzle| exercise(&**puzzle)))
                .is_ok()
        });
    }
}

#[test]
fn slow_names_states_and_moves() {
    let file = |name, text: &str| open_file(name, text.as_bytes()).unwrap().remove(0);
    let named = |name: &str| open(Definition { name: name.into(), ..Definition::default() });
    let text = |sample: &str, random: &mut _| {
        String::from_utf8_lossy(&fuzz::mutate(sample.as_bytes(), random)).into_owned()
    };
    for (puzzle, moves) in [
        (named("tiles:3x4").unwrap(), "U L2, d r"),
        (named("hanoi:4x5").unwrap(), "1-2 1-3 2-3"),
        (named("burnt-pancake:5").unwrap(), "R2 R5"),
        (named("cube2").unwrap(), "[R: [U, F2']] (U R)3"),
        (named("cube3").unwrap(), "r 2-3Uw2 . M' /* a */ y"),
        (named("klotski").unwrap(), "GD, hD1 IR"),
        (named("pegs:triangle").unwrap(), "a3-a1 c3-a3"),
        (named("sl-root-weyl:2,5").unwrap(), "w e1_2'"),
        (named("consecutive-k-cycles:5,3").unwrap(), "s1_3 s2_4"),
        (file("a.def", DEF), "R R2 U"),
        (named("crystal").unwrap(), "R2 D"),
        (file("a.tws", TWS), "R U' S"),
        (file("a.sas", SAS), "(press a)\n1: (WALK a b)#1 ; a plan"),
        (
            open(Definition {
                starts: vec!["r r 2 0".into()],
                ..file("a.psvn", PSVN).definition().clone()
            })
            .unwrap(),
            "a#1, A#3",
        ),
        (file("a.sok", SOK), "2(du)R"),
        (file("a.hsb", HSB), "dnl"),
    ] {
        let (given, start) = (puzzle.definition(), &puzzle.definition().starts[0]);
        fuzz::run(
            1000,
            |random| text(start, random),
            |start| {
                let opened = open(Definition { starts: vec![start.clone()], ..given.clone() });
                opened.map(|puzzle| puzzle.solvability().unsolvability_reason()).is_ok()
            },
        );
        fuzz::run(
            1000,
            |random| text(moves, random),
            |moves| puzzle.notation().replay(start, moves).is_ok(),
        );
        if given.text.is_none() && given.name.contains(':') {
            fuzz::run(300, |random| text(&given.name, random), |name| named(name).is_ok());
        }
    }
}

#[test]
fn slow_files_of_positions() {
    let positions = r#"UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB
UFUFRRRRFDFDDBDBLLLLUBUB
(1,2,3)(4,5)
{"CORNERS":{"pieces":[4,0,2,3,7,5,6,1],"orientation":[2,1,0,0,1,0,0,2]}}"#;
    for (name, text, sample) in [("a.def", Some(DEF), SCR), ("cube2", None, positions)] {
        let given =
            Definition { name: name.into(), text: text.map(Into::into), ..Definition::default() };
        let read = |bytes: &[u8]| {
            let Levels { count, define } = batch("a.txt", bytes.into(), given.clone())?;
            let all: Vec<_> = (0..count).map(|at| open(define(at)?).map(drop)).collect();
            all.into_iter().collect::<Result<()>>()
        };
        read(sample.as_bytes()).unwrap();
        let make = |random: &mut _| fuzz::Bytes(fuzz::mutate(sample.as_bytes(), random));
        fuzz::run(1000, make, |bytes| read(&bytes.0).is_ok());
    }
}
