//! `--memory` from the first byte, and the disk that `info` promises to be enough.

use crate::common::*;

#[test]
fn slow_large_puzzles_stay_within_their_memory() {
    let sandbox = Sandbox::new();
    // One generator of order 16 * 27 * 25 * 13, and so a table of 70,201 layers.
    let mut points = 1..;
    let cycle = |length| format!("{:?}", Vec::from_iter(points.by_ref().take(length)));
    let cycles = [16, 27, 25, 13].map(cycle).concat().replace('[', "(").replace(']', ")");
    sandbox.write("deep.g", format!("G := Group({cycles});"));
    for (job, mebibytes) in [
        ("sl-fundamental-roots:2,1009 --max-depth 4", 16),
        ("cnot:12 --max-depth 2", 16),
        ("cnot:8 --max-depth 3", 16),
        ("reversals:181 --max-depth 1", 40),
        ("burnt-pancake:300 --max-depth 1", 32),
        ("tiles:32x32 --max-depth 8", 16),
        ("deep.g --engine sorted", 16),
    ] {
        let peak =
            peak_memory(&mut sandbox.command(&format!("count {job} --memory {mebibytes}MiB")));
        assert!(peak <= mebibytes << 10, "{job}: {peak} KiB");
    }
    sandbox.refuses(3, "count reversals:181 --max-depth 1 --memory 16MiB", "MiB or more");
}

#[test]
fn slow_matrices_without_tables_match_a_plain_search() {
    let sandbox = Sandbox::new();
    for (name, size, modulus, depth) in
        [("sl-fundamental-roots:2,1009", 2, 1009, 7), ("cnot:12", 12, 2, 2)]
    {
        // A move adds a row to another, or subtracts it.
        let successors = |matrix: &Vec<Vec<u32>>| {
            let pairs = (0..size).flat_map(|to| (0..size).map(move |from| (to, from)));
            let added = |(to, from): (usize, usize)| {
                [1, modulus - 1].map(|factor| {
                    let mut next = matrix.clone();
                    (0..size).for_each(|at| {
                        next[to][at] = (next[to][at] + factor * matrix[from][at]) % modulus
                    });
                    next
                })
            };
            pairs.filter(|(to, from)| to != from).flat_map(added).collect()
        };
        let identity =
            (0..size).map(|row| (0..size).map(|at| u32::from(row == at)).collect()).collect();
        let plain = plain_search(vec![identity], depth + 1, successors);
        let count = format!("count {name} --max-depth {depth} --distances --run {size}");
        assert_eq!(layers(&sandbox.json(&count)), sizes(&plain), "{name}");

        let row = |row: &Vec<u32>| Vec::from_iter(row.iter().map(u32::to_string)).join(" ");
        let start = Vec::from_iter(plain[depth][0].iter().map(row)).join(" / ");
        for run in [String::new(), format!("--run {size}")] {
            assert_eq!(
                sandbox.json(&format!("solve {name} --start '{start}' {run}"))["length"],
                depth
            );
        }
    }
}

#[test]
fn a_run_keeps_the_encoding_that_its_memory_chose() {
    let sandbox = Sandbox::new();
    for puzzle in ["cnot:8", "sl-fundamental-roots:3,31"] {
        let ample = sandbox.json(&format!("count {puzzle} --max-depth 3"));
        sandbox.json(&format!("count {puzzle} --max-depth 2 --memory 16MiB --run {puzzle}"));
        let lean = sandbox.json(&format!("resume {puzzle} --max-depth 3 --memory 1GiB"));
        assert!(layers(&lean) == layers(&ample) && lean["symmetry_order"] == 1, "{puzzle}");
        assert_ne!(ample["symmetry_order"], 1);
    }
}

#[test]
fn a_file_that_is_too_large_is_refused_before_it_is_built_on() {
    let sandbox = Sandbox::new();
    sandbox.write("big.pegs", format!("{}\n", "o".repeat(200)).repeat(200) + ".");
    let outcome = finish(&mut sandbox.limited("ulimit -v 1000000", "count big.pegs"));
    assert!(outcome.status == 2 && outcome.stderr.contains("holes"), "{}", outcome.stderr);
    sandbox.write("many.txt", "123/4-5\n".repeat(1_800_000));
    sandbox.refuses(3, "solve tiles:2x3 --batch many.txt --memory 16MiB", "MiB or more");
}

#[test]
fn slow_the_least_disk_suffices() {
    for job in [
        "burnt-pancake:8",
        "cube-corners",
        "tiles:2x5 --metric single",
        "cube3 --moves U,R --memory 16MiB",
        "cube3 --max-depth 5 --symmetry off --memory 16MiB",
        "transpositions:9 --engine sorted --symmetry off --memory 16MiB",
    ] {
        let sandbox = Sandbox::new();
        let least = &sandbox.json(&format!("info {job}"))["least_disk_bytes"];
        sandbox.json(&format!("count {job} --run run --disk {least} --checkpoint-every 0.1s"));
    }
}

#[test]
fn the_disk_budget_is_for_a_whole_range() {
    let sandbox = Sandbox::new();
    let count = |sizes: &str| {
        sandbox.run(&format!("count lrx:{sizes} --max-depth 19 --engine sorted --symmetry off --disk 2MB --run {sizes}"))
    };
    assert_eq!(count("28..28").status, 0);
    let outcome = count("20..28");
    assert!(
        outcome.status == 3 && outcome.stderr.contains("outgrown its --disk"),
        "{}",
        outcome.stderr
    );
}
