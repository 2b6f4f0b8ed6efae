//! `--disk`: the most that a run holds at any moment.

use std::path::Path;
use std::process::Child;

use crate::common::*;

fn bytes_in(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

/// The exit status of a job, and the most that its run was seen to hold. The job is stopped for each
/// look, so that the files are those of one moment.
fn watch(mut child: Child, run: &Path) -> (i32, u64) {
    let mut most = 0;
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return (status.code().unwrap(), most);
        }
        signal(&child, "STOP");
        most = most.max(bytes_in(run));
        signal(&child, "CONT");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

#[test]
fn slow_compressed_layers_fit_where_raw_arrays_do_not() {
    // Two raw arrays take 40 MB. The first limit on memory would hold them, and the second would not.
    for memory in ["1GiB", "32MiB"] {
        let sandbox = Sandbox::new();
        let count = format!(
            "count tiles:3x4 --disk 32MB --memory {memory} --checkpoint-every 0s --run run"
        );
        let (status, most) = watch(sandbox.spawn(&count), &sandbox.path("run"));
        assert!(status == 0 && (15_000_000..=32_000_000).contains(&most), "{status} {most}");
        assert_eq!(layers(&sandbox.json("export run")), published("tiles:3x4"));
    }
}

#[test]
fn slow_a_deep_reversible_graph_needs_room_for_two_layers_only() {
    // All states so far would take 60 MB, compressed or not, in the middle of the search.
    for memory in ["1GiB", "24MiB"] {
        let sandbox = Sandbox::new();
        let count =
            format!("count lrx:12 --disk 30MB --memory {memory} --checkpoint-every 0s --run run");
        let (status, most) = watch(sandbox.spawn(&count), &sandbox.path("run"));
        assert!(status == 0 && (10_000_000..=30_000_000).contains(&most), "{status} {most}");
        assert_eq!(layers(&sandbox.json("export run")), published("lrx:12"));
    }
}

#[test]
fn slow_a_job_that_outgrows_its_budget_stops_and_resumes_with_a_larger_one() {
    for (job, puzzle) in [
        ("tiles:3x4 --engine dense --memory 32MiB", "tiles:3x4"),
        ("pancake:11 --engine dense --memory 16MiB", "pancake:11"),
        ("cube2 --engine sorted --symmetry off --memory 16MiB", "cube2"),
    ] {
        let sandbox = Sandbox::new();
        let (status, most) = watch(
            sandbox.spawn(&format!("count {job} --disk 3MB --run run")),
            &sandbox.path("run"),
        );
        assert!(status == 3 && most <= 3_000_000, "{job}: {status} {most}");
        sandbox.refuses(3, "resume run", "outgrown its --disk of 3.00 MB");
        assert_eq!(sandbox.json("verify run")["intact"], true);
        let (results, outcome) = sandbox.json_lines("resume run --disk 1GB");
        assert!(
            layers(&results[0]) == published(puzzle) && outcome.stderr.contains("resuming after"),
            "{job}"
        );
    }
}

#[test]
fn a_damaged_segment_is_named() {
    let sandbox = Sandbox::new();
    sandbox.json("count tiles:3x4 --engine dense --disk 20MB --max-depth 20 --run run");
    for name in sandbox.list("run/data") {
        let name = format!("run/data/{name}");
        let intact = std::fs::read(sandbox.path(&name)).unwrap();
        for at in [0, intact.len() - 1] {
            let mut damaged = intact.clone();
            damaged[at] ^= 4;
            sandbox.write(&name, damaged);
            assert_eq!(sandbox.json_with(1, "verify run")["damaged"].as_array().unwrap().len(), 1);
        }
        sandbox.refuses(3, "resume run --max-depth 22", &name);
        sandbox.write(&name, intact);
    }
    assert_eq!(layers(&sandbox.json("resume run --max-depth 22")), published("tiles:3x4")[..=22]);
}

#[test]
fn info_gives_the_least_disk_and_warns_of_less() {
    let sandbox = Sandbox::new();
    let info = sandbox.json("info tiles:2x7 --memory 256MiB --disk 1GB");
    let bytes = |field: &str| info[field].as_u64().unwrap();
    assert!(
        bytes("least_disk_bytes") < bytes("disk_bytes")
            && bytes("disk_bytes") < bytes("written_bytes")
    );
    assert!(info["warnings"].to_string().contains("--disk is"));
    sandbox.refuses(2, "count tiles:3x3 --disk 1KB", "at least 1MB");
}
