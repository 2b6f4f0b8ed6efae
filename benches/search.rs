//! Whole runs of the binary, with each instruction set. One that the processor lacks means its best.

use std::process::{Command, Stdio};

use criterion::{BenchmarkId, Criterion, SamplingMode};

const JOBS: &[&str] = &[
    "count tiles:3x3",
    "count tiles:3x4",
    "count tiles:3x4 --metric multi",
    "count tiles:4x4 --max-depth 22",
    "count tiles:6x6 --max-depth 17",
    "prove crystal --bound 87",
];

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("strata");
    group.sampling_mode(SamplingMode::Flat);
    for job in JOBS {
        for isa in ["avx512", "avx2", "portable"] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_strata"));
            command.args(job.split(' ')).env("STRATA_ISA", isa);
            command.stdout(Stdio::null()).stderr(Stdio::null());
            group.bench_function(BenchmarkId::new(*job, isa), |bencher| {
                bencher.iter(|| assert!(command.status().is_ok_and(|status| status.success())));
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
