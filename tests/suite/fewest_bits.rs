//! The size of the dense engine's arrays, and the layouts that make them small: in memory, in files,
//! resumed, with distances and with classes.

use std::collections::BTreeSet;

use crate::common::*;
use strata::DistanceTable;

const THREE_COLOUR_CUBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/three-colour-cube.tws");

/// The arrays that `job` plans, divided by two bits for each class of so many `states`.
fn share_of_two_bits(sandbox: &Sandbox, job: &str, states: f64, symmetries: u64) -> f64 {
    let plan = sandbox.json(&format!("info {job} --memory 16GiB"));
    assert!(plan["engine"] == "dense" && plan["symmetry_order"] == symmetries, "{job}: {plan}");
    plan["array_bytes"].as_f64().unwrap() * 4.0 * symmetries as f64 / states
}

#[test]
fn arrays_take_about_two_bits_for_each_class() {
    let (sandbox, factorial) = (Sandbox::new(), |n: u32| (1..=n).map(f64::from).product::<f64>());
    let cube = factorial(12) * factorial(8) / 2.0 * 2048.0 * 2187.0;
    for (job, states, symmetries) in [
        ("lrx:13", factorial(13), 2),
        ("topspin:15", factorial(15) / 2.0, 2),
        ("cube3 --moves U,D,R2,L2,F2,B2", factorial(8) * factorial(8) * 12.0, 16),
        ("cube3 --moves U,F2,R", factorial(7) * 729.0 * factorial(9) / 2.0, 2),
        ("cube3 --subgroup U,R", cube / 73_483_200.0, 4),
        ("cube3 --subgroup U2,D2,R2,L2,F2,B2", cube / 663_552.0, 48),
        ("hanoi:4x20", 4f64.powi(20), 6),
        // A bipartite space needs half as many bits.
        ("tiles:4x4", factorial(16) / 4.0, 2),
    ] {
        let share = share_of_two_bits(&sandbox, job, states, symmetries);
        assert!((1.0..1.15).contains(&share), "{job}: {share}");
    }
}

#[test]
fn the_three_colour_cube_keeps_all_its_symmetries() {
    let share = share_of_two_bits(&Sandbox::new(), THREE_COLOUR_CUBE, 10_863_756_288_000.0, 48);
    assert!((1.0..1.15).contains(&share), "{share}");
}

#[test]
fn a_count_says_why_it_has_the_sorted_engine() {
    let sandbox = Sandbox::new();
    for (job, cause) in [
        ("cube3 --max-depth 3", "no ranks"),
        ("pancake:13 --max-depth 4 --memory 4GiB", "--engine dense does so anyway"),
        ("hanoi:4x20 --max-depth 4 --memory 20MiB", "needs --memory"),
        ("pancake:14 --max-depth 7 --memory 1GiB --disk 20MB", "a larger --disk"),
    ] {
        let why = &sandbox.json(&format!("info {job}"))["why_sorted"];
        assert!(why.as_str().unwrap().contains(cause), "{job}: {why}");
        assert!(sandbox.run(&format!("count {job}")).stderr.contains(cause), "{job}");
    }
    for job in ["pancake:11", "pancake:11 --engine sorted"] {
        assert!(sandbox.json(&format!("info {job}"))["why_sorted"].is_null(), "{job}");
    }
}

/// These cosets need the twists as a coordinate of their own.
#[test]
fn slow_the_cosets_of_the_squares_group_begin_alike_on_both_engines() {
    let count = |more: &str| {
        layers(&Sandbox::new().json(&format!(
            "count cube3 --subgroup U2,D2,R2,L2,F2,B2 --max-depth 3 --memory 4GiB {more}"
        )))
    };
    assert_eq!(count("--engine dense"), count("--engine sorted --symmetry off"));
}

/// Each job goes some way in memory, and then on in files. The sorted engine without symmetry shares no
/// encoding with those.
#[test]
fn slow_reduced_rows_resume_in_files_with_their_classes() {
    let sandbox = Sandbox::new();
    for (job, symmetries, depth, memory) in [
        ("lrx:12", 2, 20, 32),
        ("topspin:13", 2, 14, 48),
        ("signed-reversals:9", 2, 4, 30),
        ("cube3 --moves U,D,R2,L2,F2,B2", 16, 6, 96),
        ("cube3 --moves U,R,F2 --omit CORNERS", 2, 9, 16),
        ("cube3 --moves U,R,F2 --subgroup U2,R2,F2", 2, 9, 32),
        ("hanoi:4x15", 6, 30, 48),
    ] {
        let (job, run) = (format!("count {job} --classes symmetry"), format!("run{depth}{memory}"));
        let sorted =
            sandbox.json(&format!("{job} --engine sorted --symmetry off --max-depth {depth}"));
        sandbox.json(&format!("{job} --engine dense --max-depth 2 --run {run}"));
        let dense = sandbox
            .json(&format!("resume {run} --max-depth {depth} --memory {memory}MiB --threads 2"));
        assert_eq!(dense["symmetry_order"], symmetries, "{job}");
        assert!(
            dense["layers"] == sorted["layers"] && dense["classes"] == sorted["classes"],
            "{job}"
        );
    }
}

/// Boards with a reflection, a transposition, four symmetries and eight, of which rows use a subgroup.
#[test]
fn slow_tiles_under_symmetry_match_a_plain_search() {
    let sandbox = Sandbox::new();
    for (number, (rows, columns, blanks, depth, symmetries)) in [
        (2, 2, &[0][..], 9, 2),
        (2, 3, &[1], 99, 2),
        (3, 3, &[2], 99, 2),
        (3, 3, &[4], 99, 2),
        (3, 3, &[7], 99, 2),
        (3, 3, &[0, 8], 99, 1),
        (3, 4, &[4], 13, 2),
        (4, 3, &[1], 13, 2),
    ]
    .into_iter()
    .enumerate()
    {
        let with_blank = |&blank: &usize| {
            let mut board = Vec::from_iter(1..rows * columns);
            board.insert(blank, 0);
            board
        };
        let slide = |board: &Vec<usize>| {
            let blank = board.iter().position(|&tile| tile == 0).unwrap();
            let distance = |cell: usize| {
                (cell / columns).abs_diff(blank / columns)
                    + (cell % columns).abs_diff(blank % columns)
            };
            let swapped = |cell| {
                let mut next = board.clone();
                next.swap(blank, cell);
                next
            };
            (0..board.len()).filter(|&cell| distance(cell) == 1).map(swapped).collect()
        };
        let starts = Vec::from_iter(blanks.iter().map(with_blank));
        let plain = plain_search(starts.clone(), depth, slide);
        let given = starts
            .iter()
            .map(|start| format!("--start '{}'", permutation::numbers(start.iter(), " ")));
        let count = format!(
            "count tiles:{rows}x{columns} {} --engine dense",
            permutation::numbers(given, " ")
        );
        for (kind, more) in ["", "--distances"].into_iter().enumerate() {
            let count = format!("{count} {more} --run run{number}-{kind}");
            sandbox.json(&format!("{count} --max-depth 3"));
            let result =
                sandbox.json(&format!("{count} --max-depth {} --memory 16MiB", plain.len() - 1));
            assert!(
                layers(&result) == sizes(&plain) && result["symmetry_order"] == symmetries,
                "{count}: {result}"
            );
        }

        let table = DistanceTable::open(sandbox.path(&format!("run{number}-1"))).unwrap();
        for (depth, layer) in (0..).zip(&plain) {
            let vectors = Vec::from_iter(layer.iter().flatten().map(|&tile| tile as u32));
            assert!(
                table.get_vectors(&vectors).unwrap().iter().all(|&found| found == Some(depth)),
                "{count}"
            );
        }
        let mut listed = Vec::new();
        let middle = plain.len() / 2;
        table
            .layer(middle, |states| {
                listed.extend(states);
                std::ops::ControlFlow::Continue(())
            })
            .unwrap();
        let distinct = BTreeSet::from_iter(&listed);
        assert!([listed.len(), distinct.len()] == [plain[middle].len(); 2], "{count}");
        assert!(
            table.get_many(&listed).unwrap().iter().all(|&found| found == Some(middle as u32)),
            "{count}"
        );
    }
}
