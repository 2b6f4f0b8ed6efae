//! How far the work within a layer is, for a display on another thread.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam::utils::CachePadded;

#[derive(Default)]
pub struct Meter {
    phase: Mutex<Option<Phase>>,
    done: CachePadded<AtomicU64>,
}

#[derive(Clone, Copy)]
struct Phase {
    name: &'static str,
    work: u64,
    began: Instant,
}

pub struct Reading {
    pub phase: &'static str,
    /// The share of the phase that is done, from 0 to 1.
    pub share: f64,
    pub time_left: Option<Duration>,
}

impl Meter {
    /// Begins a phase of `work` units.
    pub fn begin(&self, name: &'static str, work: u64) {
        let mut phase = self.phase.lock().expect("nothing panics under the lock");
        *phase = Some(Phase { name, work, began: Instant::now() });
        self.done.store(0, Relaxed);
    }

    pub fn add(&self, work: usize) {
        self.done.fetch_add(work as u64, Relaxed);
    }

    pub fn read(&self) -> Option<Reading> {
        let phase = (*self.phase.lock().expect("nothing panics under the lock"))?;
        let share = (self.done.load(Relaxed) as f64 / phase.work.max(1) as f64).min(1.0);
        let left = phase.began.elapsed().as_secs_f64() * (1.0 - share) / share;
        Some(Reading {
            phase: phase.name,
            share,
            time_left: Duration::try_from_secs_f64(left).ok(),
        })
    }
}
