//! Everything that the command does, through the library.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use crate::common::{Sandbox, plain_search, published, sizes};
use strata::StopReason;
use strata::*;

fn builtin(name: &str) -> Problem {
    Problem::builtin(name).unwrap()
}

#[test]
fn every_source_of_a_problem_gives_its_published_table() {
    let sandbox = Sandbox::new();
    let text = "a := (1,2); b := (1,3); c := (1,4)(2,3); d := (1,5)(2,4); e := (1,6)(2,5)(3,4); f := (1,7)(2,6)(3,5);
        g := (1,8)(2,7)(3,6)(4,5); h := (1,9)(2,8)(3,7)(4,6);";
    sandbox.write("pancakes.g", text);
    let flips: Vec<Vec<usize>> =
        (2..=9).map(|top| (0..top).rev().chain(top..9).collect()).collect();
    let problems = [
        Problem::builtin("pancake:9"),
        Problem::from_file(sandbox.path("pancakes.g")),
        Problem::from_text("pancakes.g", text),
        Problem::from_generators(&flips),
    ];
    for (number, problem) in problems.into_iter().map(Result::unwrap).enumerate() {
        assert_eq!(problem.info().unwrap().states.as_deref(), Some("362880"));
        let table = problem
            .count()
            .max_depth(6)
            .directory(sandbox.path(&number.to_string()))
            .run()
            .unwrap();
        assert_eq!(table.layers(), &published("pancake:9")[..=6]);
    }
}

#[test]
fn a_solution_replays_and_its_certificate_is_checked() {
    let (sandbox, position) = (Sandbox::new(), builtin("tiles:3x3").start("647/85-/321").unwrap());
    let solver = position.solver().directory(sandbox.path("run")).certificate(sandbox.path("cert"));
    let answer = solver.build().unwrap().solve(&position).unwrap();
    let solution = answer.solution().unwrap();
    let replay = position.replay(&solution.moves).unwrap();
    assert!(solution.length == 31 && replay.length == 31 && replay.solved);
    assert_eq!(answer.steps().unwrap().last().unwrap().1, "123/456/78-");

    let Checked::Valid(established) = Check::new(sandbox.path("cert")).run().unwrap() else {
        panic!()
    };
    assert_eq!(established.bound, Some(31));
    let mut bytes = std::fs::read(sandbox.path("cert")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("cert", bytes);
    assert!(matches!(Check::new(sandbox.path("cert")).run().unwrap(), Checked::Rejected(_)));

    let prove = |bound: u32| {
        position.prove(bound).directory(sandbox.path(&bound.to_string())).run().unwrap()
    };
    assert!(prove(31).is_proved());
    assert_eq!(prove(32).refutation().unwrap().length, 31);
    let unsolvable = position.start("213/456/78-").unwrap().solve().unwrap();
    assert!(matches!(unsolvable.outcome(), Outcome::Unsolvable(_)));
}

#[test]
fn a_cancelled_job_reports_its_layers_and_is_resumed_from_its_directory() {
    let (sandbox, token) = (Sandbox::new(), CancelToken::new());
    let (seen, canceller) = (Arc::new(Mutex::new(Vec::new())), token.clone());
    let layers = Arc::clone(&seen);
    let observer = move |event: Event| {
        if let Event::Layer { depth, states } = event {
            layers.lock().unwrap().push(states);
            if depth == 9 {
                canceller.cancel();
            }
        }
    };
    let count = builtin("tiles:3x3").count().directory(sandbox.path("run"));
    let error = count.cancel_token(&token).observer(observer).run().unwrap_err();
    assert_eq!(
        (error.kind(), error.stop_reason()),
        (ErrorKind::Cancelled, Some(StopReason::Cancelled))
    );
    let (expected, seen) = (published("tiles:3x3"), seen.lock().unwrap());
    assert!(seen.len() >= 10 && expected.starts_with(&seen));

    let run = RunDir::open(sandbox.path("run")).unwrap();
    assert_eq!(run.status().unwrap().stage, Stage::Stopped);
    assert!(run.verify().unwrap().damaged.is_empty());
    assert_eq!(run.table().unwrap().layers(), *seen);
    let Resumed::Table(table) = run.resume().unwrap() else { panic!() };
    assert_eq!(table.layers(), expected);
    assert_eq!(
        table.compare("b.txt", b"0 1\n1 2\n2 5\n").unwrap().difference,
        Some((2, 4, "5".into()))
    );
    run.remove().unwrap();
    assert!(RunDir::open(sandbox.path("run")).is_err());
}

#[test]
fn a_distance_table_is_saved_and_answers_for_each_of_its_states() {
    let sandbox = Sandbox::new();
    let table = builtin("tiles:2x3").distances().directory(sandbox.path("run")).run().unwrap();
    table.save(sandbox.path("copy")).unwrap();
    let table = DistanceTable::open(sandbox.path("copy")).unwrap();
    for (depth, size) in published("tiles:2x3").into_iter().enumerate() {
        let mut states = Vec::new();
        let visit = |batch| {
            states.extend(batch);
            ControlFlow::Continue(())
        };
        table.layer(depth, visit).unwrap();
        assert_eq!(states.len() as u64, size);
        assert_eq!(table.get(&states[0]).unwrap(), Some(depth as u32));
    }
    assert_eq!(table.get("213/45-").unwrap(), None);
}

#[test]
fn a_bad_level_of_a_collection_is_an_error_of_its_own() {
    let levels = "#####\n#@$.#\n#####\n\n#####\n#@$ #\n#####\n\n######\n#@$ .#\n######\n";
    let collection =
        Collection::from_bytes("l.xsb", levels.into(), &PuzzleOptions::default()).unwrap();
    let solve = |level: Result<Problem, Error>| {
        Some(level.ok()?.solve().unwrap().solution()?.moves.clone())
    };
    let solutions: Vec<_> = collection.iter().map(solve).collect();
    assert_eq!(solutions, [Some("R".into()), None, Some("RR".into())]);
}

#[test]
fn errors_have_a_kind_and_name_no_flags() {
    let sandbox = Sandbox::new();
    let (tiles, run) = (builtin("tiles:2x3"), sandbox.path("run"));
    tiles.count().max_depth(2).directory(&run).run().unwrap();
    let mut errors = vec![
        (Problem::builtin("tlies:3x3").err(), ErrorKind::InvalidInput),
        (tiles.clone().metric("half").err(), ErrorKind::InvalidInput),
        (tiles.clone().moves("U").err(), ErrorKind::InvalidInput),
        (tiles.start("12/3").err(), ErrorKind::InvalidInput),
        (tiles.count().threads(0).run().err(), ErrorKind::InvalidInput),
        (builtin("tiles:2x4").count().directory(&run).run().err(), ErrorKind::InvalidInput),
        (
            builtin("cube3").count().directory(sandbox.path("cube")).run().err(),
            ErrorKind::OutOfResources,
        ),
    ];
    sandbox.write("run/manifest.json", "{");
    errors.push((RunDir::open(&run).unwrap().resume().err(), ErrorKind::Damaged));
    for (error, kind) in errors {
        let error = error.unwrap();
        assert!(error.kind() == kind && !error.to_string().contains("--"), "{error}");
    }
}

/// The command's table of flags must cover every option that a message of the library names.
#[test]
fn the_library_prints_nothing_and_the_command_knows_every_option_in_its_messages() {
    fn check(path: &std::path::Path) {
        if path.is_dir() {
            return std::fs::read_dir(path)
                .unwrap()
                .for_each(|entry| check(&entry.unwrap().path()));
        }
        if path.parent().unwrap().ends_with("src/command") || path.extension().unwrap() != "rs" {
            return;
        }
        for line in std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
        {
            assert!(!line.contains("println!"), "{}: {line}", path.display());
            for method in line.split('`').skip(1).filter_map(|quoted| quoted.strip_suffix("()")) {
                let quoted = format!("`{method}()`");
                let is_known = strata::OptionNames::Keywords.in_message(&quoted) != quoted;
                let is_name = method.chars().all(|c| c.is_ascii_lowercase() || c == '_');
                assert!(is_known || !is_name, "{}: {line}", path.display());
            }
        }
    }
    check(concat!(env!("CARGO_MANIFEST_DIR"), "/src").as_ref());
    check(concat!(env!("CARGO_MANIFEST_DIR"), "/crates").as_ref());
}

/// A knight on a board of 9 by 9, which starts in the middle and must reach any corner.
struct Knight;

fn jumps(&square: &u64) -> Vec<u64> {
    let is_jump = |to: &u64| (square / 9).abs_diff(to / 9) * (square % 9).abs_diff(to % 9) == 2;
    (0..81).filter(is_jump).collect()
}

const CORNERS: [u64; 4] = [0, 8, 72, 80];

impl Puzzle for Knight {
    type State = u64;

    fn name(&self) -> String {
        "knight".into()
    }
    fn starts(&self) -> Vec<u64> {
        vec![40]
    }
    fn successors(&self, square: u64, out: &mut Vec<u64>) {
        out.extend(jumps(&square));
    }
    fn graph(&self) -> Graph {
        Graph::Bipartite
    }
}

impl Goal for Knight {
    fn is_goal(&self, square: u64) -> bool {
        CORNERS.contains(&square)
    }
    fn goals(&self) -> Option<Vec<u64>> {
        Some(CORNERS.into())
    }
}

impl Heuristic for Knight {
    fn heuristic(&self, square: u64) -> u32 {
        [square / 9, square % 9]
            .map(|line| line.min(8 - line) as u32)
            .iter()
            .sum::<u32>()
            .div_ceil(3)
    }
}

impl Symmetry for Knight {
    fn images(&self, square: u64, out: &mut Vec<u64>) {
        let transposed = square % 9 * 9 + square / 9;
        out.extend([square, transposed, 80 - square, 80 - transposed]);
    }
}

impl Notation for Knight {
    fn move_name(&self, square: u64, index: usize) -> String {
        jumps(&square)[index].to_string()
    }
    fn parse(&self, text: &str) -> Option<u64> {
        text.parse().ok().filter(|&square| square < 81)
    }
}

#[test]
fn each_set_of_optional_traits_agrees_with_a_plain_search() {
    let from_corners = plain_search(CORNERS.into(), usize::MAX, jumps);
    let distances: HashMap<u64, u32> = (0..)
        .zip(&from_corners)
        .flat_map(|(depth, layer)| layer.iter().map(move |&square| (square, depth)))
        .collect();
    let knight = || Custom::new(Knight).with_notation();
    for custom in [
        knight().with_goal(),
        knight().with_goal().with_symmetry(),
        knight().with_heuristic(),
        knight().with_heuristic().with_symmetry(),
    ] {
        let (problem, sandbox) = (Problem::from(custom), Sandbox::new());
        for square in [40, 0, 10, 23, 77] {
            let position = problem.start(&square.to_string()).unwrap();
            let run = |job: &str| sandbox.path(&format!("{job}-{square}"));
            let table = position.count().directory(run("count")).run().unwrap();
            assert_eq!(table.layers(), sizes(&plain_search(vec![square], usize::MAX, jumps)));

            let answer = position
                .solver()
                .directory(run("solve"))
                .build()
                .unwrap()
                .solve(&position)
                .unwrap();
            let mut squares = vec![square];
            squares.extend(
                answer
                    .solution()
                    .unwrap()
                    .moves
                    .split_whitespace()
                    .map(|to| to.parse::<u64>().unwrap()),
            );
            assert!(
                squares.windows(2).all(|jump| jumps(&jump[0]).contains(&jump[1])),
                "{squares:?}"
            );
            assert!(
                CORNERS.contains(squares.last().unwrap())
                    && squares.len() as u32 == distances[&square] + 1
            );

            assert!(
                position
                    .prove(distances[&square])
                    .directory(run("true"))
                    .run()
                    .unwrap()
                    .is_proved()
            );
            let refuted =
                position.prove(distances[&square] + 1).directory(run("false")).run().unwrap();
            assert_eq!(refuted.refutation().unwrap().length, distances[&square]);
        }
    }
    let goalless = Problem::custom(Knight).solve().unwrap_err();
    assert_eq!(goalless.kind(), ErrorKind::InvalidInput);
}
