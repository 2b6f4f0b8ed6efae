//! The choice of engine, and plans that build nothing.

use crate::common::*;

/// In each of these, one engine is several times as fast as the other; see `scripts/engine_choice.py`.
#[test]
fn the_faster_engine_is_chosen() {
    let sandbox = Sandbox::new();
    sandbox.copy("ordinary", ".");
    for (job, engine) in [
        ("lights-out.tws", "dense"),
        ("hanoi:4x22 --start 3144442141441432131111 --max-depth 9", "sorted"),
        ("hanoi:4x22 --start 3144442141441432131111 --max-depth 60", "sorted"),
        ("pancake:13 --max-depth 6", "sorted"),
        ("cube3 --moves U,R --max-depth 7", "sorted"),
        ("hanoi:4x12", "dense"),
        ("pancake:11", "dense"),
        ("tiles:3x4", "dense"),
        ("cube2", "dense"),
    ] {
        assert_eq!(
            sandbox.json(&format!("info {job} --memory 4GiB --threads 2"))["engine"],
            engine,
            "{job}"
        );
    }
}

/// The rows of these would take more memory than the process may have.
#[test]
fn planning_builds_no_rows() {
    let sandbox = Sandbox::new();
    sandbox.copy("ordinary", ".");
    for job in ["cube3 --moves U,D,R2,L2,F2,B2", "stickers.tws", "pancake:15"] {
        let info = format!("info {job} --engine dense --memory 64GiB --threads 1");
        assert_eq!(finish(&mut sandbox.limited("ulimit -d 50000", &info)).status, 0, "{job}");
    }
    // A bit for each of 13! states, in up to three arrays.
    assert_eq!(
        sandbox.json("info pancake:13 --memory 8GiB")["disk_bytes"],
        6_227_020_800u64 / 8 * 3
    );
}

/// The estimate must fit a real run, and grow as the classes within each depth do (OEIS A080638).
#[test]
fn the_disk_estimate_of_a_count_to_some_depth_follows_its_classes() {
    let (sandbox, job) = (Sandbox::new(), "cube3 --classes symmetry --memory 8GiB --max-depth");
    sandbox.json(&format!("count {job} 7 --run run"));
    let stored = sandbox.json("status run")["disk_bytes"].as_f64().unwrap();
    let all = [(7, 2_273_804.0), (8, 30_035_907.0), (9, 396_647_119.0), (10, 5_235_211_266.0)];
    for (depth, classes) in all {
        let plan = sandbox.json(&format!("info {job} {depth}"));
        let ratio = plan["disk_bytes"].as_f64().unwrap() / (stored * classes / all[0].1);
        assert!((0.9..1.1).contains(&ratio), "{depth}: {ratio}");
    }
}
