//! File systems that lack a call, or on which it fails. A seccomp filter plays their part.
#![cfg(target_os = "linux")]

use crate::common::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Runs `work` in a thread in which `calls` fail with `errno`, as they do in all that it starts.
fn with_failing<R: Send>(calls: &[libc::c_long], errno: i32, work: impl FnOnce() -> R + Send) -> R {
    with_failing_where(calls, &[], errno, work)
}

/// The same for only the calls that match one of `rules`, if any are given.
fn with_failing_where<R: Send>(
    calls: &[libc::c_long],
    rules: &[SeccompRule],
    errno: i32,
    work: impl FnOnce() -> R + Send,
) -> R {
    let rules = calls.iter().map(|&call| (call, rules.to_vec())).collect();
    let (failure, machine) =
        (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, failure, machine.unwrap());
    let program: BpfProgram = filter.unwrap().try_into().unwrap();
    let filtered = || {
        seccompiler::apply_filter(&program).unwrap();
        work()
    };
    std::thread::scope(|scope| scope.spawn(filtered).join().unwrap())
}

#[test]
fn a_run_works_without_locks_and_says_so() {
    for errno in [libc::ENOLCK, libc::ENOSYS] {
        let sandbox = Sandbox::new();
        with_failing(&[libc::SYS_flock], errno, || {
            let outcome = sandbox.run("count tiles:2x3 --max-depth 4 --run run --quiet");
            assert_eq!(
                outcome.stderr.matches("has no file locks").count(),
                1,
                "{}",
                outcome.stderr
            );
            assert_eq!(sandbox.json("status run")["state"], "finished");
            assert_eq!(sandbox.json("verify run")["intact"], true);
            assert_eq!(layers(&sandbox.json("resume run --max-depth 99")), published("tiles:2x3"));
            let mut solve = sandbox.command("solve tiles:2x3 --after UL --heuristic patterns");
            assert_eq!(finish(solve.env("STRATA_CACHE", "cache")).status, 0);
        });
    }
}

#[test]
fn arrays_in_files_work_without_reserved_space_and_say_so() {
    with_failing(&[libc::SYS_fallocate], libc::EOPNOTSUPP, || {
        let sandbox = Sandbox::new();
        // This has no room for the tables of rows, so its arrays are mapped.
        let (results, outcome) =
            sandbox.json_lines("count hanoi:4x14 --max-depth 6 --engine dense --memory 16MiB");
        assert_eq!(layers(&results[0]), published("hanoi:4x10")[..=6]);
        assert!(outcome.stderr.contains("cannot reserve disk space"), "{}", outcome.stderr);
    });
}

#[test]
fn rows_in_files_use_direct_transfers_and_work_without_them() {
    let flag = libc::O_DIRECT as u64;
    let is_direct =
        SeccompCondition::new(2, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(flag), flag);
    let (rules, sandbox) = ([SeccompRule::new(vec![is_direct.unwrap()]).unwrap()], Sandbox::new());
    let count = "count pancake:11 --engine dense --memory 16MiB";
    with_failing_where(&[libc::SYS_openat], &rules, libc::EINVAL, || {
        assert_eq!(layers(&sandbox.json(count)), published("pancake:11"));
    });
    with_failing_where(&[libc::SYS_openat], &rules, libc::EIO, || {
        sandbox.refuses(3, count, "cannot create")
    });
}

#[test]
fn an_easy_level_never_waits_for_the_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("levels.xsb", "######\n#@$ .#\n######\n\n".repeat(3));
    for folder in ["default-runs", "kept"] {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
    }
    with_failing(&[libc::SYS_fsync, libc::SYS_fdatasync], libc::EIO, || {
        for run in ["", "--run kept"] {
            let (results, outcome) = sandbox.json_lines(&format!("solve levels.xsb {run}"));
            assert_eq!(results.len(), 3, "{}", outcome.stderr);
        }
        sandbox.refuses(3, "solve levels.xsb --level 1 --run named", "cannot sync");
    });
    assert_eq!(sandbox.json("resume kept/level-2")["length"], 2);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_solution_is_printed_before_its_files_are_deleted() {
    let sandbox = Sandbox::new();
    let (results, outcome) = with_failing(&[libc::SYS_rmdir], libc::EIO, || {
        sandbox.json_lines("solve tiles:2x3 --after UL")
    });
    assert!(results[0]["length"] == 2 && outcome.stderr.contains("cannot remove"));
}

#[test]
fn a_full_disk_is_named_when_it_is_the_certificates() {
    let sandbox = Sandbox::new();
    // The draft of the certificate is made a link to a device that is always full. The proof is
    // held up meanwhile by the lock of its table.
    let prove = "prove tiles:2x3 --after UL --bound 2 --heuristic patterns --certificate proof";
    let command = || {
        let mut command = sandbox.command(prove);
        command.env("STRATA_CACHE", "cache");
        command
    };
    assert_eq!(finish(&mut command()).status, 0);
    std::fs::remove_file(sandbox.path("proof")).unwrap();
    let names = sandbox.list("cache");
    let lock = std::fs::File::open(sandbox.path("cache").join(&names[1])).unwrap();
    lock.lock().unwrap();
    std::fs::remove_file(sandbox.path("cache").join(&names[0])).unwrap();

    let mut child = command().stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()))
        .map(Result::unwrap);
    lines.find(|line| line.contains("the heuristic is")).unwrap();
    std::os::unix::fs::symlink("/dev/full", sandbox.path("proof.strata-part")).unwrap();
    drop(lock);
    assert!(lines.any(|line| line.contains("the disk of the certificate is full")));
    assert_eq!(child.wait().unwrap().code(), Some(3));
}
