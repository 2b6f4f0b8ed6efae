//! IDA*: optimal lengths, lists of all solutions, proofs, the choice of tables, and `scramble`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::common::permutation::{Random, State, numbers};
use crate::common::*;
use fastrand::Rng;
use serde_json::Value;
use strata::{Method, Problem};

fn lengths(results: &[Value]) -> Vec<u64> {
    results.iter().map(|result| result["length"].as_u64().unwrap()).collect()
}

fn listed(result: &Value) -> Vec<&str> {
    result["solutions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["moves"].as_str().unwrap())
        .collect()
}

/// With identical pieces, hidden twists, forbidden places, several goals and moves without inverses.
#[test]
fn slow_random_puzzles_get_the_lengths_of_a_plain_search() {
    let (sandbox, mut random, mut solved) = (Sandbox::new(), Rng::with_seed(19), 0);
    for round in 0..150 {
        let extension = ["tws", "json", "g"][round % 3];
        let puzzle = Random::new(&mut random, extension);
        let metric = random.choice(["--metric half", "--metric quarter", "--no-inverses"]).unwrap();
        let successors = |state: &State| puzzle.successors(state, metric);
        let reachable = plain_search(vec![puzzle.solved.clone()], usize::MAX, successors).concat();
        let goals: Vec<&State> =
            (0..random.usize(1..4)).filter_map(|_| random.choice(&reachable)).collect();
        let (mut batch, mut expected) = (String::new(), Vec::new());
        for start in (0..4).filter_map(|_| random.choice(&reachable)) {
            let layers = plain_search(vec![start.clone()], 12, successors);
            if let Some(length) =
                layers.iter().position(|layer| layer.iter().any(|state| goals.contains(&state)))
            {
                batch += &(puzzle.text(start) + "\n");
                expected.push(length as u64);
            }
        }
        if expected.is_empty() {
            continue;
        }
        sandbox.write(&format!("puzzle.{extension}"), puzzle.file(extension));
        sandbox.write("batch.txt", batch);
        let goals =
            numbers(goals.iter().map(|goal| format!("--goal '{}'", puzzle.text(goal))), " ");
        for option in ["--heuristic patterns", "--heuristic patterns --all", "--all"] {
            let solve =
                format!("solve puzzle.{extension} {metric} {goals} --batch batch.txt {option}");
            let (results, outcome) = sandbox.json_lines(&solve);
            assert_eq!(
                lengths(&results),
                expected,
                "{solve}\n{}{}",
                outcome.stderr,
                puzzle.file(extension)
            );
            assert!(option == "--all" || results.iter().all(|result| result["method"] == "IDA*"));
        }
        solved += expected.len();
    }
    assert!(solved > 300, "{solved}");
}

/// Solves some states of every layer of a count, whose engine the published tables vouch for.
fn solve_layers(problem: &Problem, heuristic: &str, depth: u32) {
    let table = problem.distances().max_depth(depth).run().unwrap();
    let problem = problem.clone().heuristic(heuristic).unwrap();
    let solver = problem.solver().build().unwrap();
    for depth in 0..table.layers().len() as u32 {
        let sample = table.sample(depth as usize, 8, 2, &strata::CancelToken::new()).unwrap();
        for state in problem.states(&sample).unwrap() {
            // The moves are reversible, so the way back is as long.
            let position = problem.start(&state).unwrap().goal(&problem.start_states()[0]).unwrap();
            let answer = solver.solve(&position).unwrap();
            assert_eq!(
                (answer.solution().unwrap().length, answer.method()),
                (depth, Some(Method::IdaStar)),
                "{state}"
            );
        }
    }
}

#[test]
fn slow_gaps_and_tile_patterns_give_the_depth_of_each_layer() {
    let builtin = |name| Problem::builtin(name).unwrap();
    for name in ["pancake:9", "burnt-pancake:6", "topspin:7", "lrx:6"] {
        solve_layers(&builtin(name), "gaps", 99);
    }
    let reversal =
        |(from, to): (usize, usize)| Vec::from_iter((0..from).chain((from..to).rev()).chain(to..8));
    let reversals = Vec::from_iter(
        (0..8).flat_map(|from| (from + 2..=8).map(move |to| (from, to))).map(reversal),
    );
    solve_layers(&Problem::from_generators(&reversals).unwrap(), "gaps", 99);
    for (name, goal, depth) in [
        ("tiles:2x2", "", 99),
        ("tiles:3x3", "", 99),
        ("tiles:3x3", "123/4-5/678", 99),
        ("tiles:3x3", "12-/345/678", 99),
        ("tiles:2x5", "12-34/56789", 99),
        ("tiles:4x4", "", 17),
        ("tiles:5x5", "", 14),
        ("tiles:8x4", "", 13),
    ] {
        let problem =
            if goal.is_empty() { builtin(name) } else { builtin(name).start(goal).unwrap() };
        solve_layers(&problem, "patterns", depth);
    }
}

#[test]
fn slow_published_positions_have_their_published_lengths() {
    let Some(folder) = outside_sample("positions") else { return };
    let korf = std::fs::read_to_string(folder.join("tiles4x4-korf.tsv")).unwrap();
    let sandbox = Sandbox::new();
    let rows: Vec<Vec<&str>> = korf.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    sandbox.write("korf.txt", numbers(rows.iter().map(|row| row[1]), "\n"));
    let solve = format!("solve tiles:4x4 --goal '{}' --batch korf.txt", numbers(0..16, " "));
    let published: Vec<u64> = rows.iter().map(|row| row[2].parse().unwrap()).collect();
    assert_eq!(lengths(&sandbox.json_lines(&solve).0), published);

    let cubes = std::fs::read_to_string(folder.join("cube3-15.txt")).unwrap();
    sandbox.write("cubes.txt", numbers(cubes.lines().take(4), "\n"));
    assert_eq!(
        lengths(&sandbox.json_lines("solve cube3 --batch cubes.txt --memory 128MiB").0),
        [15; 4]
    );
}

/// Every sequence of face turns of up to `longest` moves that solves `scramble`, by brute force.
fn all_solutions(problem: &Problem, faces: &str, longest: usize) -> BTreeSet<String> {
    let turns = Vec::from_iter(
        faces.chars().flat_map(|face| ["", "2", "'"].map(|power| format!("{face}{power}"))),
    );
    let (mut found, mut open) = (BTreeSet::new(), vec![Vec::<&str>::new()]);
    while let Some(moves) = open.pop() {
        let is_solved = problem.replay(&moves.join(" ")).unwrap().solved;
        if is_solved {
            found.insert(moves.join(" "));
        }
        // A solution passes through no goal after its start.
        if (!is_solved || moves.is_empty()) && moves.len() < longest {
            // D follows U, and L follows R, but never the other way round.
            let may_follow = |turn: &&String| {
                moves.last().is_none_or(|last| {
                    let pair = format!("{}{}", &last[..1], &turn[..1]);
                    last[..1] != turn[..1] && pair != "DU" && pair != "LR"
                })
            };
            open.extend(turns.iter().filter(may_follow).map(|turn| [&moves[..], &[turn]].concat()));
        }
    }
    found
}

#[test]
fn all_solutions_are_listed_once_with_one_order_of_commuting_moves() {
    let sandbox = Sandbox::new();
    let goal = "? ? ? ? ? ? ? ? / 1 2 ? ? ? ? ? ? ? ? ? ?";
    for (scramble, extra) in [("U R D", 2), ("R2 U L", 1), ("L", 3)] {
        let problem = Problem::builtin("cube3")
            .unwrap()
            .moves("U,D,R,L")
            .unwrap()
            .goal(goal)
            .unwrap()
            .after(scramble)
            .unwrap();
        let result = sandbox.json(&format!(
            "solve cube3 --moves U,D,R,L --goal '{goal}' --after '{scramble}' --extra {extra}"
        ));
        let longest = result["length"].as_u64().unwrap() as usize + extra;
        let expected = all_solutions(&problem, "UDRL", longest);
        assert_eq!(listed(&result).len(), expected.len(), "{scramble}");
        assert_eq!(BTreeSet::from_iter(listed(&result).into_iter().map(String::from)), expected);
    }
    assert_eq!(
        listed(&sandbox.json("solve cube3 --after U2 --metric quarter --all")),
        ["U U", "U' U'"]
    );
    assert_eq!(listed(&sandbox.json("solve cube3 --after U --metric quarter --extra 2")), ["U'"]);
    assert_eq!(listed(&sandbox.json("solve cube3 --all")), [""]);
    // Reinefeld's count, and OEIS A378834.
    assert_eq!(listed(&sandbox.json("solve tiles:3x3 --start 867/254/3-1 --all")).len(), 40);
    assert_eq!(listed(&sandbox.json("solve lrx:6 --start 654321 --all")).len(), 6);
    let count = |option| sandbox.json(&format!("solve pancake:9 --start 315927486 {option}"));
    assert_eq!(listed(&count("--all")).len().to_string(), counted(&count("--count-solutions")).1);
    let text = sandbox.run("solve cube3 --after 'R2 L2' --all").stdout;
    assert!(text.ends_with("solution  R2 L2 (2)\n"), "{text}");

    sandbox.refuses(3, "solve cube3 --goal '1 ? ? ? ? ? ? ? / ? ? ? ? ? ? ? ? ? ? ? ?' --after 'R F U' --extra 9 --memory 16MiB", "too many to list");
}

const FOURTEEN: &str = "R U F' L2 D B R' U2 F D' L B2 U' R";

#[test]
fn slow_a_table_is_built_only_when_it_pays_and_is_shared_and_checked() {
    let sandbox = Sandbox::new();
    let tables =
        || Vec::from_iter(sandbox.list("cache").into_iter().filter(|name| !name.ends_with("lock")));
    let run = |arguments: &str| {
        let mut command = sandbox.command(&format!("solve {arguments} --format json"));
        let outcome = finish(command.env("STRATA_CACHE", sandbox.path("cache")));
        (serde_json::from_str::<Value>(&outcome.stdout).unwrap(), outcome.stderr)
    };
    let easy = run("cube3 --after \"R U F' L2 D B R'\"").0;
    assert!(
        easy["method"] == "IDA*"
            && easy["heuristic"] == "patterns"
            && easy["nodes"].as_u64() > Some(0)
    );
    assert!(easy["seconds"].is_f64() && tables().is_empty());

    let solve = |puzzle: &str| {
        let (result, messages) = run(&format!("{puzzle} --after \"{FOURTEEN}\" --memory 32MiB"));
        assert_eq!(result["length"], 14);
        messages.contains("building")
    };
    sandbox.write("mine.tws", include_str!("../../data/cube3.tws"));
    assert!(solve("cube3") && !solve("cube3") && !solve("mine.tws"));
    for name in tables() {
        let mut bytes = std::fs::read(sandbox.path(&format!("cache/{name}"))).unwrap();
        bytes[1000..2000].fill(0xff);
        sandbox.write(&format!("cache/{name}"), bytes);
    }
    assert!(solve("cube3"));

    std::fs::remove_dir_all(sandbox.path("cache")).unwrap();
    sandbox.write("cache", "no folder");
    assert!(!solve("cube3"));
}

#[test]
fn slow_a_solve_that_is_killed_resumes_with_all_its_solutions() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(3));
    let solve = "solve cube3 --after \"R2 U2 R2 U2 R2 U2 F D' L B2\" --extra 2";
    let whole = sandbox.json(&format!("{solve} --memory 64MiB"));
    assert!(whole["length"] == 10 && listed(&whole).len() > 50);
    let mut kills = 0;
    for attempt in 0..8 {
        let (memory, threads) = (random.choice(["16MiB", "64MiB"]).unwrap(), random.usize(1..4));
        let solve = format!(
            "{solve} --run run --memory {memory} --threads {threads} --checkpoint-every 0s"
        );
        let (has_begun, delay) =
            (|line: &str| line.starts_with("the method is"), Duration::from_millis(100 * attempt));
        kills += usize::from(kill_after_line(sandbox.command(&solve), has_begun, 0, delay));
    }
    assert_eq!(
        listed(&sandbox.json("resume run --checkpoint-every 5m --memory 64MiB")),
        listed(&whole)
    );
    assert!(kills > 0);
}

#[test]
fn a_proof_that_is_too_large_for_layers_is_depth_first() {
    let sandbox = Sandbox::new();
    let prove = "prove cube3 --after \"R U F' L2 D B R' U2 F D' L\"";
    assert_eq!(sandbox.json(&format!("{prove} --bound 4"))["engine"], "sorted");
    let proof = sandbox.json(&format!("{prove} --bound 11"));
    assert!(
        proof["engine"] == "depth-first"
            && proof["proved"] == true
            && proof.get("states").is_none()
    );
    assert_eq!(sandbox.json_with(1, &format!("{prove} --bound 12"))["length"], 11);
    assert_eq!(
        sandbox.json(&format!("{prove} --bound 4 --heuristic patterns"))["engine"],
        "depth-first"
    );
    for format in ["table", "csv", "latex", "svg", "html"] {
        let outcome = sandbox.run(&format!("{prove} --bound 11 --format {format}"));
        assert!(
            outcome.status == 0
                && (["csv", "svg"].contains(&format) || outcome.stdout.contains("Proved")),
            "{format}"
        );
    }
    sandbox.refuses(
        2,
        &format!("{prove} --bound 4 --heuristic patterns --certificate c"),
        "--certificate",
    );
}

#[test]
fn slow_a_hopeless_search_says_so() {
    let sandbox = Sandbox::new();
    let start = sandbox.run("scramble burnt-pancake:30 --seed 1").stdout;
    let solve = format!(
        "solve burnt-pancake:30 --start '{}' --heuristic patterns --memory 16MiB",
        start.trim()
    );
    let mut child = sandbox.command(&solve).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let is_warned = lines.any(|line| line.unwrap().contains("may be hopeless"));
    child.kill().unwrap();
    assert!(is_warned && !child.wait().unwrap().success());
}

#[test]
fn scrambles_are_reachable_and_uniform() {
    let sandbox = Sandbox::new();
    sandbox.write("level.xsb", "#####\n#@$.#\n#   #\n#####\n");
    for puzzle in [
        "tiles:2x2",
        "tiles:1x4",
        "hanoi:3x2",
        "pancake:4",
        "burnt-pancake:2",
        "lrx:4 --moves L --start 1243 --start 4123",
        "cube3 --moves U2,R2",
        "cube2 --start '1 ? ? ? ? ? ? ?'",
        "cube3 --moves U2,R2 --subgroup U2",
        "level.xsb",
    ] {
        let states = sandbox.json(&format!("count {puzzle} --distances --run run"))["states"]
            .as_u64()
            .unwrap();
        let drawn =
            sandbox.run(&format!("scramble {puzzle} --number {} --seed 7", 400 * states)).stdout;
        let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
        drawn.lines().for_each(|state| *counts.entry(state).or_default() += 1);
        let table = strata::DistanceTable::open(sandbox.path("run")).unwrap();
        assert!(counts.keys().all(|state| table.get(state).unwrap().is_some()), "{puzzle}");
        // Five standard deviations.
        assert!(
            counts.len() as u64 == states && counts.values().all(|count| count.abs_diff(400) < 100),
            "{puzzle}: {counts:?}"
        );
        drop(table);
        std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    }
    let draw = |seed: &str| sandbox.run(&format!("scramble topspin:21 --number 200 {seed}")).stdout;
    assert!(
        draw("--seed 1") == draw("--seed 1")
            && draw("--seed 1") != draw("--seed 2")
            && draw("") != draw("")
    );
    // Its moves are even permutations.
    let inversions = |state: &str| {
        let pieces: Vec<u32> = state.split(' ').map(|piece| piece.parse().unwrap()).collect();
        (0..21)
            .map(|at| pieces[..at].iter().filter(|&&earlier| earlier > pieces[at]).count())
            .sum::<usize>()
    };
    assert!(draw("--seed 3").lines().all(|state| inversions(state) % 2 == 0));
}
