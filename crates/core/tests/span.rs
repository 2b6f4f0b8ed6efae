//! The span is that of the whole process, so this test has a process to itself.

use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use strata_core::machine::threads::{self, span::Span};

const UNIT: Duration = Duration::from_millis(20);

fn compute(units: u32) {
    let now = || Duration::from(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).unwrap());
    let end = now() + UNIT * units;
    while now() < end {}
}

fn phase(cores: usize, tasks: &[u32]) {
    threads::map(cores, tasks, |&units| {
        compute(units);
        Ok(())
    })
    .unwrap();
}

/// The work and the critical path, in whole units.
fn measure(job: impl FnOnce()) -> [u32; 2] {
    Span::begin();
    job();
    let span = Span::so_far().unwrap();
    [span.work, span.critical_path].map(|time| time.div_duration_f64(UNIT).round() as u32)
}

#[test]
fn tasks_of_known_length_give_their_work_and_their_critical_path() {
    assert_eq!(measure(|| phase(8, &[1; 16])), [16, 2]);
    // The long task comes last, when every core has had a short one.
    assert_eq!(measure(|| phase(4, &[1, 1, 1, 1, 3])), [7, 4]);
    assert_eq!(measure(|| phase(1, &[1, 2])), [3, 3]);

    let with_serial_phase = || {
        phase(4, &[1; 4]);
        compute(3);
        phase(4, &[2; 4]);
    };
    assert_eq!(measure(with_serial_phase), [15, 6]);
    let with_helper = || threads::beside(|| compute(2), || phase(4, &[1; 4])).unwrap().0;
    assert_eq!(measure(with_helper), [6, 3]);
    let waiting = || {
        threads::map(2, 0..2, |_| {
            std::thread::sleep(3 * UNIT);
            Ok(())
        })
        .unwrap();
    };
    assert_eq!(measure(waiting), [0, 0]);
}
