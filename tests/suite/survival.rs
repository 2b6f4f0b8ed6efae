//! What a run must live through: limits, damage, other processes and later releases.

use std::fs;
use std::process::Stdio;

use crate::common::sokoban::Board;
use crate::common::*;
use fastrand::Rng;

#[test]
fn a_job_that_cannot_fit_is_refused_at_once() {
    let sandbox = Sandbox::new();
    for (puzzle, states) in
        [("tiles:5x5", "7.7e24 states"), ("pancake:20", "2,432,902,008,176,640,000 states")]
    {
        sandbox.refuses(3, &format!("count {puzzle} --run run"), states);
        assert!(!sandbox.path("run").exists());
    }
}

#[test]
fn slow_a_file_that_cannot_grow_stops_the_run_until_it_can() {
    for (options, blocks) in [
        ("--engine sorted --max-depth 30", 200),
        ("--memory 16MiB", 60),
        ("--checkpoint-every 0s", 200),
    ] {
        let sandbox = Sandbox::new();
        let outcome = finish(&mut sandbox.limited(
            &format!("ulimit -f {blocks}"),
            &format!("count tiles:3x4 {options} --run run"),
        ));
        assert!(
            outcome.status == 3 && outcome.stderr.contains("strata resume run"),
            "{}",
            outcome.stderr
        );
        let found = layers(&sandbox.json("resume run --max-depth 20 --checkpoint-every 1h"));
        assert_eq!(found, published("tiles:3x4")[..=20]);
    }
}

#[test]
fn verify_names_every_damaged_file_and_a_file_of_another_run() {
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        for (run, start) in [("run", ""), ("other", "--after U")] {
            sandbox.json(&format!(
                "count tiles:2x4 {start} --engine {engine} --max-depth 12 --run {run}"
            ));
        }
        assert_eq!(sandbox.json("verify run")["intact"], true);
        let files = |run| {
            let mut paths: Vec<_> = fs::read_dir(sandbox.path(run))
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .collect();
            paths.sort();
            paths
        };
        for (own, other) in files("run/data").iter().zip(files("other/data")) {
            fs::copy(other, own).unwrap();
        }
        let verdict = sandbox.json_with(1, "verify run");
        assert_eq!(verdict["damaged"].as_array().unwrap().len(), files("run/data").len());
        sandbox.refuses(3, "resume run --max-depth 40", "is damaged");

        fs::remove_file(sandbox.path("run/manifest.json")).unwrap();
        assert_eq!(sandbox.json_with(1, "verify run")["damaged"][0]["file"], "run/manifest.json");
    }
}

#[test]
fn slow_two_processes_share_one_cached_table() {
    let sandbox = Sandbox::new();
    let solve = || {
        let mut command = sandbox
            .command("solve tiles:2x7 --after ULLDLURRDLLLU --heuristic patterns --engine sorted");
        command
            .env("STRATA_CACHE", sandbox.path("cache"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let [first, second] = [solve(), solve()].map(|child| child.wait_with_output().unwrap());
    assert!(first.status.success() && first.stdout == second.stdout);
    let builds = String::from_utf8([first.stderr, second.stderr].concat())
        .unwrap()
        .matches("building")
        .count();
    assert!(builds > 0);
    let is_table = |entry: &fs::DirEntry| entry.metadata().unwrap().len() > 0;
    assert_eq!(
        builds,
        fs::read_dir(sandbox.path("cache")).unwrap().flatten().filter(is_table).count()
    );
}

#[test]
fn a_run_resumes_without_its_file_and_with_other_instructions() {
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        sandbox.write("lrx.gap", "Group((1,2,3,4,5,6,7,8,9), (1,2));");
        sandbox.json(&format!("count lrx.gap --engine {engine} --max-depth 14 --run run"));
        sandbox.write("lrx.gap", "Group((1,2));");
        sandbox.refuses(2, "count lrx.gap --run run", "another puzzle");
        fs::remove_file(sandbox.path("lrx.gap")).unwrap();
        assert_eq!(
            finish(sandbox.command("resume run --max-depth 22").env("STRATA_ISA", "portable"))
                .status,
            0
        );
        assert_eq!(layers(&sandbox.json("resume run --max-depth 99")), published("lrx:9"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn slow_memory_stays_within_its_limit() {
    let mut random = Rng::with_seed(1);
    let mut cycle = |points: usize| {
        let mut points: Vec<_> = (1..=points).map(|point| point.to_string()).collect();
        random.shuffle(&mut points);
        format!("({})", points.join(","))
    };
    let mut group = |points| {
        format!("Group({});", (0..100).map(|_| cycle(points)).collect::<Vec<_>>().join(",\n"))
    };
    let (narrow, wide) = (group(30), group(600));
    // The keys of a large board share all but the bits near its blank.
    for (job, mebibytes, threads, expected) in [
        ("tiles:5x5 --max-depth 21", 32, 2, published("tiles:5x5")[..=21].to_vec()),
        ("tiles:6x6 --max-depth 18", 64, 64, published("tiles:6x6")[..=18].to_vec()),
        // Random generators have no short relations, so no two words give one state.
        ("narrow.gap --max-depth 3", 64, 1, vec![1, 200, 200 * 199, 200 * 199 * 199]),
        ("narrow.gap --max-depth 3", 64, 64, vec![1, 200, 200 * 199, 200 * 199 * 199]),
        ("wide.gap --max-depth 2", 64, 64, vec![1, 200, 200 * 199]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("narrow.gap", &narrow);
        sandbox.write("wide.gap", &wide);
        let count = format!("count {job} --memory {mebibytes}MiB --threads {threads} --run run");
        let peak = peak_memory(&mut sandbox.limited("ulimit -n 256", &count));
        assert!((mebibytes << 8..=mebibytes << 10).contains(&peak), "{job}: {peak} KiB");
        assert_eq!(layers(&sandbox.json("export run")), expected);
    }
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory_and_time() {
    let sandbox = Sandbox::new();
    let many =
        |count: usize, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let set = "Set A 2 1\nSolved\nEnd\nMove M0\nA\n2 1\nEnd\n";
    for (name, contents, cause) in [
        ("large.xsb", " ".repeat(17 << 20), "16 MiB"),
        ("runs.sok", "999(999(999(999#)))|#@#".into(), "limit"),
        ("deep.slc", "<a>".repeat(1_000_000), "no level is drawn"),
        ("slots.tws", "Set A 4000000000 1\nSolved\nEnd".into(), "4096"),
        (
            "moves.tws",
            set.to_owned() + &many(100_000, &|n| format!("Move N{n}x\nA\n2 1\nEnd\n")),
            "16384",
        ),
        ("points.gap", "Group((1,4000000000));".into(), "4096"),
        ("deep.gap", format!("a := {};", "[".repeat(1_000_000)), "32"),
        ("deep.json", "[".repeat(1_000_000), "deep.json:1"),
    ] {
        sandbox.write(name, contents);
        let outcome = finish(
            &mut sandbox.limited("ulimit -t 10 && ulimit -d 400000", &format!("count {name}")),
        );
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause),
            "{name}: {}",
            outcome.stderr
        );
    }
}

/// These ended at their `--max-depth`, in the formats of segments and of keys and rows under symmetry.
/// Never make them anew.
#[test]
fn the_runs_of_format_2_go_deeper() {
    let sandbox = Sandbox::new();
    sandbox.copy("format-2", "runs");
    for (name, puzzle, depth) in [
        ("paged-layers", "tiles:3x4", 22),
        ("paged-totals", "pancake:10", 11),
        ("paged-coordinates", "cube-corners", 7),
        ("dense-coordinates", "hanoi:4x10", 30),
        ("sorted-symmetries", "cube-corners", 6),
    ] {
        assert_eq!(sandbox.json(&format!("verify runs/{name}"))["intact"], true);
        let (results, outcome) =
            sandbox.json_lines(&format!("resume runs/{name} --max-depth {depth} --disk 1GB"));
        assert!(outcome.stderr.contains("resuming after"), "{name}");
        assert_eq!(layers(&results[0]), published(puzzle)[..=depth], "{name}");
    }
}

/// These were stopped by the release that brought their format. Never make them anew.
#[test]
fn the_stopped_runs_of_earlier_releases_resume() {
    let sandbox = Sandbox::new();
    sandbox.copy("runs", "runs");
    let resume = |name: &str| {
        assert_eq!(sandbox.json(&format!("verify runs/{name}"))["intact"], true);
        let outcome = sandbox.run(&format!("resume runs/{name} --format json"));
        assert!(
            outcome.status == 0 && outcome.stderr.contains("resuming after"),
            "{}",
            outcome.stderr
        );
        serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap()
    };
    for (name, puzzle) in [
        ("dense-tiles", "tiles:2x3"),
        ("dense-paged", "pancake:8"),
        ("sorted-count", "tiles:3x3"),
        ("sorted-distances", "lrx:7"),
    ] {
        assert_eq!(layers(&resume(name)), published(puzzle));
    }
    // With three pegs, the states at distance d from a corner are 2 to the number of ones in d.
    assert!(
        layers(&resume("dense-ranked")).into_iter().eq((0..256_u32).map(|d| 1 << d.count_ones()))
    );
    let level = Board::read("######|#    #|# $$ #|# .@.#|#    #|######", false);
    let plain = level.layers("moves");
    assert_eq!(layers(&resume("sorted-directed")), sizes(&plain));
    assert_eq!(resume("both-ends")["length"], level.distance(&plain).unwrap());
    assert_eq!(resume("proof")["proved"], true);
    assert_eq!(resume("rising-bound")["length"], 26);
    assert_eq!(resume("records")["longest"], 22);
    assert_eq!(fs::read_dir(sandbox.path("runs")).unwrap().count(), 10);
}
