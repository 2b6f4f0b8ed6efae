//! Run directories: kills, deeper searches, looking on, and what is refused.

use std::fs;
use std::path::PathBuf;

use crate::common::*;
use fastrand::Rng;

/// Kills the job at random moments, with other resources each time, until it gets to its end.
fn survives_kills(job: &str, memories: &[&str], seed: u64) {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
    let undisturbed = sandbox.json(job);
    let log = || fs::read_to_string(sandbox.path("run/log.txt")).unwrap_or_default();
    // If the job outruns the kills, it is started afresh.
    while !log().contains("resuming after") {
        let _ = fs::remove_dir_all(sandbox.path("run"));
        let mut command = format!("{job} --run run");
        loop {
            let (memory, threads) = (random.choice(memories).unwrap(), random.usize(1..4));
            let options = format!("--checkpoint-every 0s --memory {memory} --threads {threads}");
            if !kill_during_search(sandbox.command(&format!("{command} {options}")), &mut random) {
                break;
            }
            command = if random.bool() { "resume run".into() } else { format!("{job} --run run") };
        }
    }
    assert_eq!(sandbox.json("export run"), undisturbed);
    assert_eq!(sandbox.json("resume run"), undisturbed);
}

#[test]
fn slow_the_dense_engine_survives_kills_in_memory_and_in_files() {
    survives_kills("count tiles:3x4", &["16MiB", "1GiB"], 1);
    survives_kills("count tiles:3x4 --metric multi", &["32MiB", "1GiB"], 2);
}

#[test]
fn slow_the_sorted_engine_survives_kills() {
    survives_kills("count tiles:4x4 --max-depth 22", &["16MiB", "64MiB"], 3);
    survives_kills("count crystal --max-depth 17 --count-sets", &["16MiB", "64MiB"], 4);
}

#[test]
fn slow_records_survive_kills() {
    survives_kills("records sokoban --cells 12", &["16MiB", "64MiB"], 5);
}

#[test]
fn a_finished_run_goes_deeper_without_starting_again() {
    let expected = published("tiles:3x3");
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        let count = format!("count tiles:3x3 --engine {engine} --run run");
        let result = sandbox.json(&format!("{count} --max-depth 10"));
        assert!(layers(&result) == expected[..=10] && result["complete"] == false);
        assert_eq!(sandbox.json("resume run"), result);
        assert_eq!(layers(&sandbox.json(&format!("{count} --max-depth 4"))), expected[..=4]);

        fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
        let deeper = sandbox.run("resume moved --max-depth 30").stderr;
        assert!(deeper.contains("depth 11:") && !deeper.contains("depth 10:"), "{deeper}");
        fs::rename(sandbox.path("moved"), sandbox.path("run")).unwrap();
        assert_eq!(layers(&sandbox.json(&format!("{count} --max-depth 31"))), expected);
        let result = sandbox.json(&count);
        assert!(layers(&result) == expected && result["complete"] == true);
        assert_eq!(antipodes(&result), ["647/85-/321", "867/254/3-1"]);
    }
}

#[test]
fn slow_a_running_job_can_be_watched_but_not_joined() {
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.spawn("count tiles:5x5 --max-depth 40 --memory 64MiB --threads 1 --run run");
    let depth = || {
        serde_json::from_str::<serde_json::Value>(&sandbox.run("status run --format json").stdout)
            .ok()?["depth"]
            .as_u64()
    };
    wait_for(depth);
    let (status, table) = (sandbox.json("status run"), sandbox.json("export run"));
    let second = sandbox.run("resume run");
    child.kill().unwrap();
    child.wait().unwrap();

    assert!(status["state"] == "running" && status["depth"].is_u64());
    assert!(!layers(&table).is_empty() && published("tiles:5x5").starts_with(&layers(&table)));
    assert_eq!(table["complete"], false);
    assert!(second.status == 2 && second.stderr.contains("in use"));
    assert_eq!(sandbox.json("status run")["state"], "stopped");
}

#[test]
fn a_default_run_is_named_and_deleted_only_after_success() {
    let sandbox = Sandbox::new();
    let runs = || {
        fs::read_dir(sandbox.path("default-runs"))
            .unwrap()
            .map(|run| run.unwrap().path())
            .collect::<Vec<_>>()
    };
    assert!(sandbox.run("count tiles:2x3").stderr.contains("default-runs"));
    assert!(runs().is_empty());

    sandbox.json("count tiles:2x3 --run default-runs/mine");
    sandbox.json("resume default-runs/mine");
    fs::remove_dir_all(sandbox.path("default-runs/mine"))
        .expect("a run with --run is kept anywhere");

    if cfg!(target_os = "linux") {
        sandbox.refuses(3, "count tiles:2x3 --output /dev/full", "cannot write /dev/full");
        let result = sandbox.json(&format!("resume '{}'", runs()[0].display()));
        assert!(layers(&result) == published("tiles:2x3") && runs().is_empty());
    }
}

fn snapshot(folder: PathBuf) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| {
        if path.is_dir() { snapshot(path) } else { vec![(path.clone(), fs::read(path).unwrap())] }
    };
    paths.into_iter().flat_map(read).collect()
}

#[test]
fn another_job_or_somebodys_files_are_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:3x3 --max-depth 5 --run run");
    for (folder, file) in [("own", "thesis.tex"), ("site", "manifest.json")] {
        fs::create_dir(sandbox.path(folder)).unwrap();
        fs::write(sandbox.path(folder).join(file), "{}").unwrap();
    }
    let before = snapshot(sandbox.path(""));
    for (arguments, cause) in [
        ("count tiles:2x3 --run run", "another puzzle"),
        ("count tiles:3x3 --metric multi --run run", "another --metric"),
        ("count tiles:3x3 --after U --run run", "another start"),
        ("count tiles:3x3 --engine sorted --run run", "another --engine"),
        ("prove tiles:3x3 --bound 3 --run run", "another command"),
        ("count tiles:3x3 --run own", "not a Strata run"),
        ("count tiles:3x3 --run site", "not a Strata run"),
        ("count tiles:3x3 --run own/thesis.tex", "is a file"),
        ("resume own", "not a Strata run"),
        ("status nowhere", "not a Strata run"),
    ] {
        sandbox.refuses(2, arguments, cause);
    }
    assert!(snapshot(sandbox.path("")) == before);
}

#[test]
fn a_damaged_file_is_named_and_never_counted() {
    let mut random = Rng::with_seed(5);
    for engine in ["dense", "sorted"] {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("count tiles:3x3 --engine {engine} --max-depth 15 --run run"));
        let mut files = snapshot(sandbox.path("run/data"));
        files.push((
            sandbox.path("run/manifest.json"),
            fs::read(sandbox.path("run/manifest.json")).unwrap(),
        ));
        for (path, bytes) in &files {
            let name = path.strip_prefix(sandbox.path("")).unwrap().display().to_string();
            let flipped = |at: usize| {
                let mut bytes = bytes.clone();
                bytes[at] ^= 4;
                bytes
            };
            let (cut, last) = (bytes[..bytes.len() / 2].to_vec(), bytes.len() - 1);
            for damaged in [flipped(0), flipped(random.usize(20..last)), flipped(last), cut] {
                fs::write(path, damaged).unwrap();
                assert_eq!(sandbox.json_with(1, "verify run")["damaged"][0]["file"], name);
                sandbox.refuses(3, "resume run --max-depth 40", &format!("{name} is damaged"));
            }
            fs::remove_file(path).unwrap();
            sandbox.refuses(
                3,
                "count tiles:3x3 --run run",
                &format!("{name} is damaged: it is missing"),
            );
            files.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        }
        assert_eq!(layers(&sandbox.json("resume run --max-depth 40")), published("tiles:3x3"));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:2x2 --run run");
    let path = sandbox.path("run/manifest.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"format\":3", "\"format\":4"))
        .unwrap();
    sandbox.refuses(2, "resume run", "has format 4");
}
