//! Every option that a command accepts takes effect, or is refused.

use crate::common::*;
use serde_json::json;

#[test]
fn an_option_that_cannot_take_effect_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:2x3 --distances --run run");
    for (arguments, cause) in [
        ("count tiles:2x2 --scale log", "--scale applies only"),
        ("prove tiles:2x2 --bound 1 --scale log --format csv", "--scale applies only"),
        ("records sokoban --cells 3 --scale log", "--scale applies only"),
        ("export run --scale log", "--scale applies only"),
        ("export run --layer 1 --scale log", "cannot be used with"),
        ("resume run --scale log", "--scale applies only"),
        ("resume run --boards", "--boards applies only"),
        ("count tiles:2x2 --join-within 1m", "needs --hosts or --slurm"),
        ("count tiles:2x2 --each-limit 1m --slurm", "cannot be used with"),
        ("count tiles:2x2 --time-limit 60", "write 60s or 60m"),
        ("solve tiles:4x4 --after U --engine dense", "only counts"),
        ("solve crystal --count-sets", "not to solve"),
        ("solve tiles:2x3 --after U --run run --heuristic manhattan", "look-up"),
        ("replay tiles:2x2 U --heuristic manhattan", "does not apply to replay"),
    ] {
        sandbox.refuses(2, arguments, cause);
    }
}

#[test]
fn slow_a_solve_uses_the_heuristic_and_the_engine_that_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("level.xsb", "#######\n#@ $ .#\n#######\n");
    let deepening = "breadth-first iterative deepening";
    for (arguments, method, heuristic) in [
        ("tiles:4x4 --after ULD --heuristic manhattan", deepening, json!("manhattan")),
        ("tiles:4x4 --after ULD --engine sorted", deepening, json!("manhattan")),
        ("tiles:4x4 --after ULD --heuristic patterns", "IDA*", json!("patterns")),
        (
            "tiles:2x3 --after ULD --heuristic patterns --engine sorted",
            deepening,
            json!("patterns"),
        ),
        (
            "tiles:2x3 --after ULD --metric multi --heuristic manhattan",
            deepening,
            json!("manhattan"),
        ),
        ("tiles:2x3 --after ULD", "bidirectional BFS", json!(null)),
        ("level.xsb --heuristic matching", deepening, json!("matching")),
    ] {
        let result = sandbox.json(&format!("solve {arguments}"));
        assert_eq!(
            [&result["method"], &result["heuristic"], &result["length"]],
            [&json!(method), &heuristic, &json!(3)],
            "{arguments}"
        );
    }
    sandbox.json("solve tiles:4x4 --after ULD --run run");
    assert_eq!(sandbox.json("resume run")["moves"], "URD");
    sandbox.refuses(2, "solve tiles:4x4 --after ULD --run run --heuristic manhattan", "another --");
}

#[test]
fn no_output_overwrites_another_or_an_input() {
    let sandbox = Sandbox::new();
    sandbox.write("group.g", "Group((1,2,3),(1,2));");
    std::os::unix::fs::symlink("proof.cert", sandbox.path("link")).unwrap();
    let prove = "prove tiles:2x2 --after U --bound 1";
    sandbox.json(&format!("{prove} --certificate proof.cert --run run"));
    let read = || {
        ["proof.cert", "group.g", "run/manifest.json"]
            .map(|name| std::fs::read(sandbox.path(name)).unwrap())
    };
    let before = read();
    for arguments in [
        &format!("{prove} --certificate new --output ./new"),
        &format!("{prove} --certificate proof.cert --output link"),
        "solve tiles:2x2 --certificate new --output run/../new",
        "resume run --output proof.cert",
        "check proof.cert --output proof.cert",
        "count group.g --output group.g",
        "solve group.g --certificate group.g",
        "count tiles:2x2 --run new --output new",
        "export run --output run/manifest.json",
    ] {
        sandbox.refuses(2, arguments, "would overwrite");
    }
    assert!(read() == before && !sandbox.path("new").exists());
    assert_eq!(sandbox.run("export run --output run/table.txt").status, 0);
}

#[test]
fn a_job_begins_by_showing_how_its_input_was_read() {
    let sandbox = Sandbox::new();
    for (arguments, lines) in [
        (
            "count cube3 --max-depth 1 --engine sorted",
            &["generators (6): ", "symmetry group of order 48"][..],
        ),
        (
            "solve tiles:2x2 --start 1-/32",
            &["start: 1-/32", "goal: 12/3-", "generators (4): U, D, L, R"],
        ),
        ("solve tiles:2x2 --start 21/3-", &["start: 21/3-", "goal: 12/3-"]),
        ("count tiles:2x2 --time-limit 5M", &["the time limit is in 5m"]),
    ] {
        let shown = sandbox.run(arguments).stderr;
        assert!(lines.iter().all(|line| shown.contains(line)), "{shown}");
        assert_eq!(sandbox.run(&format!("{arguments} --quiet")).stderr, "");
    }
}

#[test]
fn a_count_gives_its_generators_its_mean_and_its_symmetry() {
    let sandbox = Sandbox::new();
    // The twelve states of this board form a ring.
    let ring = sandbox.json("count tiles:2x2 --engine sorted");
    assert!(ring["mean_distance"] == 3.0 && ring["symmetry_order"] == 2);
    let plain = sandbox.json("count lrx:5 --max-depth 2 --symmetry off");
    assert!(plain["mean_distance"].is_null() && plain["symmetry_order"] == 1);
    assert_eq!(plain["generators"], json!(["L", "R", "X"]));
}

#[test]
fn the_runs_of_the_default_folder_are_listed_and_removed() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("runs list")["runs"], json!([]));
    for name in ["a", "b", "c"] {
        sandbox.json(&format!("count tiles:3x3 --max-depth 4 --run default-runs/{name}"));
    }
    sandbox.write("default-runs/b/manifest.json", "damaged");
    sandbox.write("default-runs/notes.txt", "the user's own");
    let runs = sandbox.json("runs list")["runs"].clone();
    assert!(
        runs[0]["job"] == "count tiles:3x3"
            && runs[0]["depth"] == 4
            && runs[1]["state"] == "unreadable"
    );
    sandbox.refuses(2, "runs remove a notes.txt", "there is no run");
    sandbox.json("runs remove a");

    let lock = std::fs::File::open(sandbox.path("default-runs/c/strata.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.refuses(2, "runs remove c", "in use");
    sandbox.json("runs remove --all");
    assert_eq!(sandbox.list("default-runs"), ["c", "notes.txt"]);
}

#[test]
fn a_damaged_run_is_never_taken_for_a_no() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:2x3 --distances --run table");
    for name in sandbox.list("table/data") {
        sandbox.write(&format!("table/data/{name}"), "");
    }
    sandbox.refuses(3, "solve tiles:2x3 --after U --run table", "start the job again");
    for (job, run) in
        [("solve tiles:2x3 --after U", "a"), ("prove tiles:2x3 --after U --bound 1", "b")]
    {
        sandbox.json(&format!("{job} --run {run}"));
        sandbox.write(&format!("{run}/manifest.json"), "{");
        sandbox.refuses(3, &format!("{job} --run {run}"), "start the job again");
        sandbox.refuses(3, &format!("resume {run}"), "start the job again");
    }
}
