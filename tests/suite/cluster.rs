//! Runs of several real processes, on the loopback address.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::thread::sleep;
use std::time::Duration;

use crate::common::sokoban::Board;
use crate::common::*;
use fastrand::Rng;
use serde_json::Value;

struct Cluster {
    sandbox: Sandbox,
    ports: Vec<u16>,
}

/// A process that does not outlive a test that fails.
struct Process(Child, String);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Free ports in a row, below those that the system hands out to callers.
fn free_ports(count: u16) -> Vec<u16> {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    loop {
        let first = 10_000
            + (std::process::id() % 16) as u16 * 600
            + NEXT.fetch_add(count, Ordering::Relaxed);
        if (first..first + count).all(|port| TcpListener::bind(("127.0.0.1", port)).is_ok()) {
            return (first..first + count).collect();
        }
    }
}

fn wait_until(is_so: impl Fn() -> bool) {
    wait_for(|| is_so().then_some(()));
}

impl Cluster {
    fn new(count: u16) -> Self {
        let (sandbox, ports) = (Sandbox::new(), free_ports(count));
        sandbox.write(
            "hosts",
            ports.iter().map(|port| format!("127.0.0.1:{port}\n")).collect::<String>(),
        );
        Self { sandbox, ports }
    }

    /// `{}` in `job` stands for the number of the process.
    fn command(&self, process: usize, job: &str) -> Command {
        let job = job.replace("{}", &process.to_string());
        let mut command =
            self.sandbox.command(&format!("{job} --hosts hosts --process {process} --format json"));
        command.env("STRATA_SECRET", "a test's own secret");
        command
    }

    fn spawn(&self, name: &str, command: &mut Command) -> Process {
        let file = |kind| {
            Stdio::from(fs::File::create(self.sandbox.path(&format!("{name}.{kind}"))).unwrap())
        };
        Process(command.stdout(file("out")).stderr(file("err")).spawn().unwrap(), name.into())
    }

    fn start(&self, job: &str) -> Vec<Process> {
        (0..self.ports.len())
            .map(|at| self.spawn(&at.to_string(), &mut self.command(at, job)))
            .collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.sandbox.path(name)).unwrap_or_default()
    }

    fn end(&self, process: &mut Process) -> Outcome {
        let status = process.0.wait().unwrap().code().unwrap_or(-1);
        let [stdout, stderr] =
            ["out", "err"].map(|kind| self.read(&format!("{}.{kind}", process.1)));
        Outcome { status, stdout, stderr }
    }

    /// What process 0 prints. All must end with `status`, and the others print nothing.
    fn result(&self, mut processes: Vec<Process>, status: i32) -> Value {
        let outcomes: Vec<_> = processes.iter_mut().map(|process| self.end(process)).collect();
        for (at, outcome) in outcomes.iter().enumerate() {
            assert!(
                outcome.status == status && outcome.stdout.is_empty() == (at > 0),
                "{at}: {}\n{}",
                outcome.status,
                outcome.stderr
            );
        }
        serde_json::from_str(&outcomes[0].stdout).unwrap()
    }

    fn run(&self, job: &str) -> Value {
        self.result(self.start(job), 0)
    }

    /// Waits until process 0 has reported so many layers, or has failed or printed its result.
    fn wait_for_layers(&self, layers: usize) {
        wait_until(|| {
            let progress = self.read("0.err");
            progress.matches(" in all, ").count() >= layers
                || progress.contains("error")
                || !self.read("0.out").is_empty()
        });
    }

    /// Each of `processes` must end with `status` and say `message`.
    fn all_say(&self, processes: &mut [Process], status: i32, message: &str) {
        for outcome in processes.iter_mut().map(|process| self.end(process)) {
            let is_right = outcome.status == status
                && outcome.stderr.contains(message)
                && !outcome.stderr.contains("panicked");
            assert!(
                is_right && outcome.stdout.is_empty(),
                "{}\n{}",
                outcome.status,
                outcome.stderr
            );
        }
    }

    fn name(&self, process: usize) -> String {
        format!("process {process} (127.0.0.1:{})", self.ports[process])
    }
}

const FIVE: &str = "count tiles:5x5 --max-depth 21 --run run{} --threads 1";

/// This takes years, so a signal always finds it searching.
const ENDLESS: &str = "count tiles:5x5 --max-depth 40 --run run{} --threads 1";

#[test]
fn slow_any_number_of_processes_finds_the_same_table() {
    let (_, crystal) =
        rows(include_str!("../data/crystal.tsv")).find(|row| row.0[0] == "--bound 85").unwrap();
    for count in 1..=4 {
        let cluster = Cluster::new(count);
        for (puzzle, engines) in [
            ("tiles:3x4", &["dense"][..]),
            ("pancake:11", &["dense"]),
            ("hanoi:4x10", &["dense"]),
            ("pancake:9", &["sorted"]),
            ("tiles:2x5", &["sorted"]),
            ("tiles:3x3 --metric multi", &["dense", "sorted"]),
            ("tiles:2x2", &["dense", "sorted"]),
        ] {
            let alone = cluster.sandbox.json(&format!("count {puzzle}"));
            for engine in engines {
                let result = cluster
                    .run(&format!("count {puzzle} --engine {engine} --threads {}", 1 + count % 2));
                assert_eq!(layers(&result), published(puzzle), "{puzzle} {engine} {count}");
                if *layers(&result).last().unwrap() <= 1000 {
                    assert_eq!(antipodes(&result), antipodes(&alone));
                }
            }
        }
        // Rows of piece orders under symmetry, fibres, and cosets as coordinates.
        for job in [
            "topspin:11 --max-depth 13",
            "cube3 --moves U,R --max-depth 8",
            "cube3 --moves U,D,R2,L2,F2,B2 --subgroup U2,D2,R2,L2,F2,B2",
        ] {
            let count = format!("count {job} --classes symmetry --engine");
            let [dense, sorted] = [
                cluster.run(&format!("{count} dense")),
                cluster.sandbox.json(&format!("{count} sorted")),
            ];
            assert!(
                dense["layers"] == sorted["layers"] && dense["classes"] == sorted["classes"],
                "{job}"
            );
        }
        let classes = "count cube2 --classes symmetry+inverse --engine";
        let alone = cluster.sandbox.json(&format!("{classes} sorted"));
        assert_eq!(cluster.run(&format!("{classes} dense"))["classes"], alone["classes"]);
        let proof = cluster.run("prove crystal --bound 85 --count-sets --classes symmetry");
        assert_eq!(
            (classes_of(&proof), &proof["set_classes"], &proof["proved"]),
            (crystal.clone(), &185_205.into(), &true.into())
        );
        assert_eq!(fs::read_dir(cluster.sandbox.path("default-runs")).unwrap().count(), 0);
    }
}

#[test]
fn slow_processes_fetch_the_paged_rows_of_each_other() {
    for (count, threads) in [(2, 2), (3, 1)] {
        let cluster = Cluster::new(count);
        let memory = 18 + 6 * count;
        for (puzzle, disk) in [
            ("lrx:12", 20_000),
            ("pancake:11", if count == 2 { 7000 } else { 6000 }),
            ("tiles:3x4", 20_000),
        ] {
            let job = format!(
                "count {puzzle} --engine dense --disk {disk}KB --memory {memory}MiB --threads {threads}"
            );
            assert_eq!(layers(&cluster.run(&job)), published(puzzle), "{job}");
        }
    }
}

#[test]
fn slow_a_directed_space_is_counted_and_a_bound_refuted() {
    let (cluster, level) = (Cluster::new(3), "######|#    #|# $$ #|# .@.#|#    #|######");
    cluster.sandbox.write("level.xsb", level.replace('|', "\n"));
    let plain = Board::read(level, false).layers("moves");
    assert_eq!(layers(&cluster.run("count level.xsb")), sizes(&plain));

    let result = cluster.result(
        cluster.start("prove tiles:3x3 --start 647/85-/321 --bound 33 --checkpoint-every 0s"),
        1,
    );
    let replay =
        cluster.sandbox.json(&format!("replay tiles:3x3 --start 647/85-/321 {}", result["moves"]));
    assert_eq!((&replay["solved"], &replay["length"]), (&true.into(), &31.into()));
}

#[test]
fn slow_each_process_stores_its_share() {
    for (job, most) in [(FIVE, 0.45), ("count pancake:11 --max-depth 9 --run run{}", 0.34)] {
        let cluster = Cluster::new(3);
        cluster.run(job);
        cluster.sandbox.json(&job.replace("{}", ""));
        let disk = |run: &str| {
            cluster.sandbox.json(&format!("status run{run}"))["disk_bytes"].as_f64().unwrap()
        };
        for part in ["0", "1", "2"] {
            assert!(
                (0.25..most).contains(&(disk(part) / disk(""))),
                "{job}: {} of {}",
                disk(part),
                disk("")
            );
            assert_eq!(cluster.sandbox.json(&format!("verify run{part}"))["intact"], true);
            assert_eq!(
                cluster.sandbox.json(&format!("export run{part}"))["layers"],
                cluster.sandbox.json("export run")["layers"]
            );
        }
    }
}

#[test]
fn slow_a_killed_process_is_named_and_the_run_resumes() {
    let mut random = Rng::with_seed(1);
    for (job, puzzle, step, depth) in
        [(ENDLESS, "tiles:5x5", 5, 21), ("count tiles:3x4 --run run{}", "tiles:3x4", 11, 53)]
    {
        let (cluster, job) =
            (Cluster::new(3), format!("{job} --checkpoint-every 0s --memory 32MiB"));
        for round in 1..=4 {
            let (mut processes, victim) = (cluster.start(&job), random.usize(..3));
            cluster.wait_for_layers(step);
            sleep(Duration::from_millis(random.u64(..3 * round * round)));
            drop(processes.remove(victim));
            for outcome in processes.iter_mut().map(|process| cluster.end(process)) {
                let is_named = outcome.stderr.contains(&format!("lost {}", cluster.name(victim)));
                let has_outrun_the_kill = outcome.status == 0 && puzzle == "tiles:3x4";
                assert!(
                    outcome.status == 3 && is_named || has_outrun_the_kill,
                    "{}",
                    outcome.stderr
                );
            }
            if cluster.read("0.err").contains(&format!("depth {}:", depth - 4)) {
                break;
            }
        }
        let found = layers(
            &cluster.run(&format!("resume run{{}} --checkpoint-every 5m --max-depth {depth}")),
        );
        assert_eq!(found, published(puzzle)[..=depth]);
        assert!(cluster.read("run0/log.txt").contains("resuming after") || puzzle == "tiles:3x4");
    }
}

#[test]
fn slow_a_process_that_has_committed_more_than_another_falls_back() {
    let job = "count hanoi:4x10 --run run{} --checkpoint-every 0s";
    // It is tried again until process 1 fails to commit what process 0 has committed.
    let cluster = wait_for(|| {
        let cluster = Cluster::new(2);
        let checkpoint_id = |run| {
            let manifest = cluster.read(&format!("run{run}/manifest.json"));
            serde_json::from_str::<Value>(&manifest).unwrap()["body"]["run"]["stamp"].take()
        };
        let (mut processes, blocker) =
            (cluster.start(job), cluster.sandbox.path("run1/manifest.new"));
        cluster.wait_for_layers(2);
        wait_until(|| fs::create_dir(&blocker).is_ok());
        if cluster.end(&mut processes[1]).status == 0 {
            return None;
        }
        cluster.all_say(&mut processes[1..], 3, "start all processes again");
        if cluster.end(&mut processes[0]).status != 0 {
            cluster.all_say(
                &mut processes[..1],
                3,
                &format!("{} has failed: cannot create", cluster.name(1)),
            );
        }
        fs::remove_dir(&blocker).unwrap();
        (checkpoint_id(0) != checkpoint_id(1)).then_some(cluster)
    });
    assert_eq!(layers(&cluster.run(job)), published("hanoi:4x10"));
}

#[test]
fn slow_a_signal_to_one_process_stops_all_at_one_checkpoint() {
    let cluster = Cluster::new(3);
    let mut processes = cluster.start(ENDLESS);
    cluster.wait_for_layers(16);
    signal(&processes[2].0, "TERM");
    cluster.all_say(&mut processes, 143, "start all processes again");

    cluster.sandbox.refuses(2, "resume run1", "the part of process 1 of 3");
    fs::rename(cluster.sandbox.path("run1"), cluster.sandbox.path("moved")).unwrap();
    cluster.all_say(
        &mut cluster.start(&format!("{FIVE} --join-within 1m")),
        2,
        "no checkpoint in common",
    );
    fs::remove_dir_all(cluster.sandbox.path("run1")).unwrap();
    fs::rename(cluster.sandbox.path("moved"), cluster.sandbox.path("run1")).unwrap();
    let depth = cluster.sandbox.json("status run0")["depth"].as_u64().unwrap() as usize + 2;
    let found = layers(&cluster.run(&format!("resume run{{}} --max-depth {depth}")));
    assert_eq!(found, published("tiles:5x5")[..=depth]);
    assert!(cluster.read("0.err").contains("resuming after"));
}

#[test]
fn slow_a_silent_process_is_named() {
    let cluster = Cluster::new(3);
    let mut processes = cluster.start(ENDLESS);
    cluster.wait_for_layers(12);
    signal(&processes[2].0, "STOP");
    cluster.all_say(
        &mut processes[..2],
        3,
        &format!("lost {}: it has been silent for 40 s", cluster.name(2)),
    );
}

#[test]
#[cfg(target_os = "linux")]
fn slow_memory_stays_within_its_limit_beside_a_slow_process() {
    for (job, puzzle) in [(FIVE, "tiles:5x5"), ("count pancake:12 --run run{}", "pancake:12")] {
        let cluster = Cluster::new(3);
        let (mut processes, mut peak) = (cluster.start(&format!("{job} --memory 48MiB")), 0);
        cluster.wait_for_layers(3);
        while processes[0].0.try_wait().unwrap().is_none() {
            for name in ["STOP", "CONT"] {
                signal(&processes[1].0, name);
                sleep(Duration::from_millis(150));
            }
            peak = processes
                .iter()
                .filter_map(|process| resident_peak(&process.0))
                .fold(peak, u64::max);
        }
        assert!((16 << 10..=48 << 10).contains(&peak), "{job}: {peak} KiB");
        let found = layers(&cluster.result(processes, 0));
        assert!(found.len() > 14 && found == published(puzzle)[..found.len()]);
    }
}

#[test]
fn slow_misfits_and_strays_do_not_disturb_a_run() {
    let (cluster, job) = (Cluster::new(2), "count tiles:2x4");
    let first = cluster.spawn("0", &mut cluster.command(0, job));
    let call = || TcpStream::connect(("127.0.0.1", cluster.ports[0]));
    wait_until(|| call().is_ok());
    // It listens on its own address, and no other of this machine.
    assert!(
        !cfg!(target_os = "linux") || TcpListener::bind(("127.0.0.2", cluster.ports[0])).is_ok()
    );
    let _silent = call().unwrap();
    for junk in [&b"GET / HTTP/1.0\r\n\r\n"[..], &[&b"strata-handshake"[..], &[0xff; 200]].concat()]
    {
        call().unwrap().write_all(junk).unwrap();
    }

    let mut stranger =
        cluster.spawn("other", cluster.command(1, job).env("STRATA_SECRET", "another"));
    cluster.all_say(std::slice::from_mut(&mut stranger), 2, "another secret");
    for (other, difference) in [
        ("count tiles:2x3", "another puzzle"),
        ("count tiles:2x4 --metric multi", "another --metric"),
        ("count tiles:2x4 --max-depth 3", "another --max-depth"),
        ("count tiles:2x4 --engine sorted", "another --engine"),
    ] {
        cluster.all_say(
            &mut [cluster.spawn("other", &mut cluster.command(1, other))],
            2,
            difference,
        );
    }
    let second = cluster.spawn("1", &mut cluster.command(1, job));
    assert_eq!(layers(&cluster.result(vec![first, second], 0)), published("tiles:2x4"));
}

#[test]
fn slow_what_cannot_work_is_refused() {
    let cluster = Cluster::new(2);
    let alone = |process, job: &str, status, message: &str| {
        cluster.all_say(
            &mut [cluster.spawn("alone", &mut cluster.command(process, job))],
            status,
            message,
        );
    };
    alone(0, "count tiles:2x3 --join-within 1s", 3, &format!("{} has not joined", cluster.name(1)));
    alone(1, "count tiles:2x3 --join-within 1s", 3, &format!("cannot reach {}", cluster.name(0)));
    alone(2, "count tiles:2x3", 2, "lists the processes 0 to 1");
    alone(0, "count tiles:1x5 --engine dense", 2, "no rows to divide");
    alone(0, "count tiles:2x3 --distances --run run", 2, "all states in one process");
    alone(0, "prove tiles:2x3 --bound 3 --certificate c", 2, "all states in one process");
    let outcome = finish(cluster.command(0, "count tiles:2x3").env_remove("STRATA_SECRET"));
    assert!(outcome.status == 2 && outcome.stderr.contains("set STRATA_SECRET"));
}

#[test]
fn slurm_gives_the_hosts_and_the_rank() {
    let cluster = Cluster::new(2);
    let task = |rank: &str| {
        let mut command =
            cluster.sandbox.command("count tiles:2x4 --slurm --run run --format json");
        command.envs([
            ("SLURM_PROCID", rank),
            ("SLURM_STEP_NODELIST", "127.0.0.1"),
            ("SLURM_STEP_TASKS_PER_NODE", "2"),
        ]);
        cluster.spawn(
            rank,
            command.env("STRATA_PORT", cluster.ports[0].to_string()).env("STRATA_SECRET", "x"),
        )
    };
    assert_eq!(layers(&cluster.result(vec![task("0"), task("1")], 0)), published("tiles:2x4"));
    assert_eq!(cluster.sandbox.json("status run/process-1")["process"], 1);
}

#[test]
fn the_script_starts_processes_on_loopback() {
    let sandbox = Sandbox::new();
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/loopback.sh"));
    script
        .args(["3", "count", "tiles:2x4", "--run", "run", "--format", "json"])
        .current_dir(sandbox.path(""));
    let outcome = finish(
        script
            .env("STRATA", env!("CARGO_BIN_EXE_strata"))
            .env("STRATA_PORT", free_ports(3)[0].to_string()),
    );
    assert_eq!(
        layers(&serde_json::from_str(&outcome.stdout).expect(&outcome.stderr)),
        published("tiles:2x4")
    );
    assert_eq!(sandbox.json("status run/process-2")["processes"], 3);
}

#[test]
fn the_parts_that_an_earlier_release_stored_go_on() {
    let cluster = Cluster::new(2);
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/parts");
    assert!(
        Command::new("cp")
            .args(["-R", kept])
            .arg(cluster.sandbox.path("parts"))
            .status()
            .unwrap()
            .success()
    );
    for (run, puzzle) in [("sorted", "tiles:3x3"), ("dense", "tiles:2x3")] {
        assert_eq!(
            layers(&cluster.run(&format!("resume parts/{run}/process-{{}} --max-depth 99"))),
            published(puzzle)
        );
        assert!(cluster.read("0.err").contains("resuming after depth 12"));
    }
}

#[test]
fn slow_layers_by_cost_and_a_cheapest_path_agree_with_one_process() {
    let cluster = Cluster::new(3);
    cluster.sandbox.write("lamps.sas", include_str!("../data/rules/lamps.sas"));
    for job in
        ["count lamps.sas", "count pancake:8 --cost f2=0,f3=0,f8=5", "count lx:8 --cost L=0,X=3"]
    {
        assert_eq!(layers(&cluster.run(job)), layers(&cluster.sandbox.json(job)), "{job}");
    }
    for puzzle in ["lamps.sas", "hanoi:4x6 --goal 444444 --cost 1-2=0,1-4=9"] {
        let refuted = cluster.result(cluster.start(&format!("prove {puzzle} --bound 999")), 1);
        assert_eq!(refuted["cost"], cluster.sandbox.json(&format!("solve {puzzle}"))["cost"]);
    }
}
