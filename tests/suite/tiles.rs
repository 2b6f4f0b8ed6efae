//! Sliding tiles on both engines, against published tables and a plain search.

use crate::common::*;
use fastrand::Rng;

/// A board, with rules of its own that share nothing with Strata's.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Board {
    columns: usize,
    tiles: Vec<u16>,
}

impl Board {
    fn shuffled(rows: usize, columns: usize, random: &mut Rng) -> Self {
        let mut tiles: Vec<u16> = (0..(rows * columns) as u16).collect();
        random.shuffle(&mut tiles);
        Self { columns, tiles }
    }

    fn step(&self, letter: char) -> Option<Self> {
        let (blank, width) = (self.tiles.iter().position(|&tile| tile == 0).unwrap(), self.columns);
        let to = match letter {
            'U' if blank >= width => blank - width,
            'D' if blank + width < self.tiles.len() => blank + width,
            'L' if blank % width > 0 => blank - 1,
            'R' if blank % width + 1 < width => blank + 1,
            _ => return None,
        };
        let mut next = self.clone();
        next.tiles.swap(blank, to);
        Some(next)
    }

    fn successors(&self, metric: &str) -> Vec<Self> {
        let reach = if metric == "multi" { usize::MAX } else { 1 };
        let slide =
            |letter| std::iter::successors(self.step(letter), move |b| b.step(letter)).take(reach);
        "UDLR".chars().flat_map(slide).collect()
    }

    fn text(&self) -> String {
        let space = if self.tiles.len() > 10 { " " } else { "" };
        let tile = |&tile: &u16| if tile == 0 { "-".into() } else { tile.to_string() };
        let row = |row: &[u16]| row.iter().map(tile).collect::<Vec<_>>().join(space);
        self.tiles.chunks(self.columns).map(row).collect::<Vec<_>>().join("/")
    }
}

fn options(name: &str, boards: &[Board]) -> String {
    boards.iter().map(|board| format!(" --{name} '{}'", board.text())).collect()
}

#[test]
fn the_eight_puzzle_has_its_two_antipodes() {
    for engine in ["dense", "sorted"] {
        let outcome = Sandbox::new().run(&format!("count tiles:3x3 --engine {engine}"));
        let end = "181,440 states, radius 31.\n2 antipodes:\n  647/85-/321\n  867/254/3-1\n";
        assert!(outcome.stdout.ends_with(end), "{}", outcome.stdout);
    }
}

#[test]
fn slow_published_tables_match_on_both_engines() {
    let sandbox = Sandbox::new();
    for ([arguments, complete, _], expected) in
        rows(LAYERS).filter(|row| row.0[0].starts_with("tiles"))
    {
        let states: u64 = expected.iter().sum();
        if complete == "yes" && states < 300_000_000 {
            let result = sandbox.json(&format!("count {arguments} --engine dense"));
            assert_eq!(layers(&result), expected, "{arguments}");
            assert_eq!((&result["states"], &result["complete"]), (&states.into(), &true.into()));
        }
        let depth = expected.iter().take_while(|&&layer| layer < 400_000).count();
        let result =
            sandbox.json(&format!("count {arguments} --engine sorted --max-depth {depth}"));
        assert_eq!(layers(&result), expected[..expected.len().min(depth + 1)], "{arguments}");
        assert_eq!(result["complete"], depth == expected.len());
    }
}

#[test]
fn slow_long_rows_match_as_far_as_they_are_quick() {
    for (arguments, depth) in [("tiles:2x7", 16), ("tiles:2x7 --metric multi", 4)] {
        let command =
            format!("count {arguments} --engine dense --max-depth {depth} --memory 16GiB");
        assert_eq!(layers(&Sandbox::new().json(&command)), published(arguments)[..=depth]);
    }
}

#[test]
fn the_portable_path_gives_the_same_tables() {
    for arguments in ["tiles:3x4", "tiles:2x5 --metric multi"] {
        let sandbox = Sandbox::new();
        let outcome = finish(
            sandbox
                .command(&format!("count {arguments} --format json"))
                .env("STRATA_ISA", "portable"),
        );
        assert!(outcome.stderr.contains("portable instructions"));
        assert_eq!(layers(&serde_json::from_str(&outcome.stdout).unwrap()), published(arguments));
    }
}

#[test]
fn slow_any_starts_match_a_plain_search_with_their_antipodes() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
    let shapes = [(1, 2), (2, 1), (1, 7), (70, 1), (2, 2), (2, 3), (3, 2), (2, 4), (4, 2), (3, 3)];
    for ((rows, columns), metric) in shapes.into_iter().flat_map(|s| [(s, "single"), (s, "multi")])
    {
        for count in [1, 2, 3] {
            let starts: Vec<_> =
                (0..count).map(|_| Board::shuffled(rows, columns, &mut random)).collect();
            let plain = plain_search(starts.clone(), usize::MAX, |board| board.successors(metric));
            let deepest: Vec<String> = plain[plain.len() - 1].iter().map(Board::text).collect();
            for engine in ["dense", "sorted"] {
                let starts = options("start", &starts);
                let command = format!(
                    "count tiles:{rows}x{columns} --metric {metric} --engine {engine}{starts}"
                );
                let result = sandbox.json(&command);
                assert_eq!(layers(&result), sizes(&plain), "{command}");
                let mut found = antipodes(&result);
                found.dedup();
                assert_eq!(found.len(), deepest.len().min(1000), "{command}");
                assert!(found.iter().all(|board| deepest.contains(board)), "{command}");
            }
        }
    }
}

#[test]
fn slow_large_boards_of_every_key_width_match_a_plain_search() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(2));
    for (rows, columns) in
        [(4, 3), (6, 2), (4, 4), (3, 6), (6, 7), (8, 8), (10, 10), (2, 300), (32, 32)]
    {
        for (metric, depth) in [("single", 7), ("multi", 2)] {
            let start = Board::shuffled(rows, columns, &mut random);
            let plain =
                plain_search(vec![start.clone()], depth + 1, |board| board.successors(metric));
            let start = options("start", &[start]);
            let result = sandbox.json(&format!("count tiles:{rows}x{columns} --metric {metric} --max-depth {depth} --memory 64MiB{start}"));
            assert_eq!(layers(&result), sizes(&plain), "{rows}x{columns} {metric}");
            let deepest: Vec<String> = plain[depth].iter().map(Board::text).collect();
            assert!(antipodes(&result).iter().all(|board| deepest.contains(board)));
        }
    }
}

#[test]
fn symmetry_counts_classes_only_where_it_holds() {
    let sandbox = Sandbox::new();
    // Transposing, and renaming the tiles so that the solved board stays as it is.
    let image = |board: &Board| {
        let name = |tile: u16| [0, 1, 4, 7, 2, 5, 8, 3, 6][usize::from(tile)];
        Board { columns: 3, tiles: (0..9).map(|c| name(board.tiles[c % 3 * 3 + c / 3])).collect() }
    };
    let solved = Board { columns: 3, tiles: vec![1, 2, 3, 4, 5, 6, 7, 8, 0] };
    let plain = plain_search(vec![solved], usize::MAX, |board| board.successors("single"));
    let classes = |layer: &Vec<Board>| layer.iter().filter(|b| b.tiles <= image(b).tiles).count();
    let result = sandbox.json("count tiles:3x3 --engine sorted --classes symmetry");
    assert_eq!(result["classes"], serde_json::json!(plain.iter().map(classes).collect::<Vec<_>>()));

    let off = sandbox.json("count tiles:3x3 --engine sorted --symmetry off");
    assert!(off.get("classes").is_none() && layers(&off) == sizes(&plain));
    assert_eq!(sandbox.json("count tiles:3x3 --engine sorted --after U")["symmetry_order"], 1);
}

#[test]
fn slow_a_bound_is_proved_up_to_the_optimum_and_refuted_above_it() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(3));
    for ((rows, columns), metric) in
        [(1, 5), (2, 3), (4, 2), (3, 3)].into_iter().flat_map(|s| [(s, "single"), (s, "multi")])
    {
        let goal = Board::shuffled(rows, columns, &mut random);
        let plain = plain_search(vec![goal.clone()], usize::MAX, |board| board.successors(metric));
        for _ in 0..4 {
            let optimum = random.usize(..plain.len());
            let start = random.choice(&plain[optimum]).unwrap().clone();
            let ends = options("start", &[start]) + &options("goal", std::slice::from_ref(&goal));
            let puzzle = format!("tiles:{rows}x{columns} --metric {metric}{ends}");
            assert_eq!(sandbox.json(&format!("prove {puzzle} --bound {optimum}"))["proved"], true);

            let result = sandbox
                .json_with(1, &format!("prove {puzzle} --bound {}", optimum + random.usize(1..5)));
            assert_eq!((&result["proved"], &result["length"]), (&false.into(), &optimum.into()));
            let after = sandbox.json(&format!(
                "count tiles:{rows}x{columns} --start '{}' --after {} --max-depth 0",
                result["start"].as_str().unwrap(),
                result["moves"]
            ));
            assert_eq!(antipodes(&after), [goal.text()]);
        }
    }
}

#[test]
fn a_proof_under_symmetry_names_real_moves() {
    // The two antipodes are mirror images, so the search keeps one of each pair of states.
    let command = "prove tiles:3x3 --start 647/85-/321 --start 867/254/3-1 --bound 32";
    let result = Sandbox::new().json_with(1, command);
    let tiles = result["start"].as_str().unwrap().chars().filter(|&c| c != '/');
    let start =
        Board { columns: 3, tiles: tiles.map(|c| c.to_digit(10).unwrap_or(0) as u16).collect() };
    let moves = result["moves"].as_str().unwrap();
    assert_eq!(moves.len(), 31);
    assert_eq!(
        moves.chars().try_fold(start, |board, letter| board.step(letter)).unwrap().text(),
        "123/456/78-"
    );

    let symmetric =
        "prove tiles:3x3 --start 123/456/78- --goal 647/85-/321 --goal 867/254/3-1 --bound 32";
    let result = Sandbox::new().json_with(1, symmetric);
    assert!(result["length"] == 31 && result["symmetry_order"] == 2);
}

#[test]
fn the_stored_b_files_go_on_from_the_published_terms() {
    // The last terms that the OEIS has for the two planes.
    for (file, depth, term, depths) in [
        (include_str!("../../data/oeis/b090032.txt"), 21, published("tiles:6x6")[21], 25),
        (include_str!("../../data/oeis/b090377.txt"), 17, 11_318_926, 22),
        (include_str!("../../data/oeis/b090378.txt"), 15, 5_017_901, 20),
    ] {
        assert_eq!(
            (file.lines().nth(depth), file.lines().count()),
            (Some(&*format!("{depth} {term}")), depths)
        );
    }
}

#[test]
fn the_stored_table_of_the_3x5_board_is_the_published_one() {
    let stored = serde_json::from_str(include_str!("../../data/tables/tiles-3x5.json")).unwrap();
    assert_eq!(layers(&stored), published("tiles:3x5"));
}

#[test]
fn slow_masks_that_differ_or_hide_the_blank_match_a_plain_search() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(9));
    for case in 0..60 {
        let (rows, columns) = [(2, 3), (3, 2), (2, 4)][case % 3];
        let (start, metric) =
            (Board::shuffled(rows, columns, &mut random), ["single", "multi"][case % 2]);
        let successors = |board: &Board| board.successors(metric);
        let reached = plain_search(vec![start.clone()], usize::MAX, successors);
        let mut mask = || {
            let board = random.choice(&reached[reached.len() / 2]).unwrap();
            String::from_iter(
                board
                    .text()
                    .chars()
                    .map(|mark| if mark != '/' && random.bool() { '?' } else { mark }),
            )
        };
        let (goals, counted_mask) = (Vec::from_iter((0..=case % 2).map(|_| mask())), mask());
        let matches = |mask: &str, board: &Board| {
            mask.chars().zip(board.text().chars()).all(|pair| pair.0 == '?' || pair.0 == pair.1)
        };
        let is_goal = |board: &Board| goals.iter().any(|goal| matches(goal, board));
        let puzzle = format!("tiles:{rows}x{columns} --metric {metric} --start '{}'", start.text());
        let with_goals =
            goals.iter().fold(puzzle.clone(), |text, goal| format!("{text} --goal '{goal}'"));

        let found = counted(&sandbox.json(&format!("solve {with_goals} --count-solutions")));
        assert_eq!(found, plain_count(vec![start.clone()], is_goal, successors), "{with_goals}");
        let engine = random.choice(["dense", "sorted"]).unwrap();
        let count = format!("count {puzzle} --matching '{counted_mask}' --engine {engine}");
        let expected = matching_sizes(&reached, |board| matches(&counted_mask, board));
        assert_eq!(layers(&sandbox.json(&count)), expected, "{count}");
        let cases = sandbox.run(&format!("cases {puzzle} --matching '{counted_mask}'")).stdout;
        let plain = reached.iter().flatten().filter(|board| matches(&counted_mask, board));
        let mut plain = Vec::from_iter(plain.map(Board::text));
        let mut cases = Vec::from_iter(cases.lines());
        plain.sort();
        cases.sort();
        assert_eq!(cases, plain, "{count}");
        let to_goal = layers(&sandbox.json(&format!("count {with_goals} --to-goal")));
        let expected = sizes(&plain_search_to_goal(&reached, is_goal, successors));
        assert!(are_in_proportion(&to_goal, &expected), "{with_goals}: {to_goal:?} {expected:?}");
    }
}

#[test]
fn slow_the_walking_distance_hides_no_solution_in_the_multi_metric() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(10));
    for case in 0..24 {
        let (rows, columns) = [(4, 4), (3, 3), (2, 4), (4, 4), (5, 3), (4, 2)][case % 6];
        let goal = Board::shuffled(rows, columns, &mut random);
        let reached = plain_search(vec![goal.clone()], 11, |board| board.successors("multi"));
        let start = random.choice(&reached[10 - case % 3]).unwrap();
        let solve = format!(
            "solve tiles:{rows}x{columns} --metric multi --start '{}' --goal '{}' --all",
            start.text(),
            goal.text()
        );
        let found = sandbox.json(&solve);
        let plain = plain_count(
            vec![start.clone()],
            |board| *board == goal,
            |board| board.successors("multi"),
        );
        let listed = found["solutions"].as_array().unwrap().len().to_string();
        assert!(found["heuristic"] == "walking", "{solve}");
        assert_eq!(
            (found["length"].as_u64().map(|length| length as usize), listed),
            plain,
            "{solve}"
        );
    }
}

#[test]
fn the_walking_distance_is_used_only_if_its_tables_fit_the_memory() {
    let (sandbox, solve) = (Sandbox::new(), "solve tiles:3x5 --metric multi --after 'U2 L2 D R'");
    for (memory, method) in [("16MiB", "bidirectional BFS"), ("64MiB", "IDA*")] {
        let found = sandbox.json(&format!("{solve} --memory {memory} --threads 1"));
        assert!(found["length"] == 4 && found["method"] == method, "{found}");
    }
    sandbox.refuses(3, &format!("{solve} --memory 16MiB --heuristic walking"), "needs --memory");
}
