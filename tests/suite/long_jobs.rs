//! What helps with a job of days: its status, a warning before it, and the cache of tables.

use crate::common::*;
use serde_json::Value;

#[test]
fn slow_status_shows_what_a_running_job_is_doing() {
    let sandbox = Sandbox::new();
    let mut job =
        sandbox.spawn("count tiles:6x6 --max-depth 30 --run run --memory 64MiB --threads 1");
    let status = wait_for(|| {
        let status: Value =
            serde_json::from_str(&sandbox.run("status run --format json").stdout).ok()?;
        (status["depth"].as_u64() >= Some(17) && status["seconds_left"].is_number())
            .then_some(status)
    });
    let text = wait_for(|| {
        Some(sandbox.run("status run").stdout).filter(|text| text.contains("time left   about"))
    });
    job.kill().and_then(|()| job.wait()).unwrap();

    let layers = published("tiles:6x6");
    let number = |field: &str| status[field].as_f64().expect(field);
    assert_eq!(status["states"], layers[..=number("depth") as usize].iter().sum::<u64>());
    assert!(number("states_per_second") > 0.0 && number("seconds_left") > 0.0);
    assert!((8e6..68e6).contains(&number("memory_bytes")) && number("disk_bytes") > 1e5);
    assert!(text.contains("states/s") && text.contains("memory"), "{text}");
    let stopped = sandbox.json("status run");
    assert!(
        stopped["state"] == "stopped"
            && stopped["seconds_left"].is_null()
            && stopped["memory_bytes"].is_null()
    );
}

#[test]
fn info_warns_of_what_will_not_fit() {
    let sandbox = Sandbox::new();
    for (job, warning) in [
        ("cube3", "states, which need more than"),
        ("cube3 --max-depth 13", "may need"),
        ("tiles:5x5 --max-depth 9 --memory 100TiB", "lower --memory"),
        ("crystal --bound 93 --memory 64MiB", "the tables need --memory"),
    ] {
        let outcome = sandbox.run(&format!("info {job} --run run --format json"));
        assert!(
            outcome.status == 0
                && outcome.stderr.starts_with("warning: ")
                && outcome.stdout.contains(warning),
            "{job}: {}",
            outcome.stderr
        );
    }
    assert_eq!(sandbox.run("info tiles:3x4").stderr, "");
    assert!(!sandbox.path("run").exists());
}

#[test]
fn cached_tables_are_listed_and_removed_and_nothing_else_is() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| {
        finish(sandbox.command(&format!("{arguments} --format json")).env("STRATA_CACHE", "cache"))
    };
    let tables = || {
        serde_json::from_str::<Value>(&run("cache list").stdout).unwrap()["tables"]
            .as_array()
            .unwrap()
            .clone()
    };
    let prove = || run("prove tiles:3x3 --start 647/85-/321 --bound 31 --heuristic patterns");
    assert!(tables().is_empty() && prove().stderr.contains("building"));
    sandbox.write("cache/notes.txt", "the user's own file, which is no table");

    let all = tables();
    let name = all[0]["name"].as_str().unwrap();
    assert_eq!(
        (all.len(), &all[0]["bytes"]),
        (2, &sandbox.path("cache").join(name).metadata().unwrap().len().into())
    );
    assert_eq!(
        ["notes.txt", "../cache/notes.txt"].map(|name| run(&format!("cache remove {name}")).status),
        [2; 2]
    );
    assert_eq!(run(&format!("cache remove {name}")).status, 0);
    assert_eq!(tables(), all[1..]);
    assert_eq!(prove().stderr.matches("building").count(), 1);
    run("cache remove --all");
    assert!(tables().is_empty() && sandbox.path("cache/notes.txt").exists());
}
