//! Runs the library on a thread of its own. The calling thread waits without the GIL, shows the progress
//! and watches for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use strata::{CancelToken, Event, Observer};

use crate::errors::{exception, with_keywords};

const POLL: Duration = Duration::from_millis(100);

/// How long an interrupt waits for the job's checkpoint. One that takes longer goes on behind.
const WAIT_FOR_SAVING: Duration = Duration::from_millis(600);

/// The interrupted jobs that have not ended yet.
static SAVING: AtomicUsize = AtomicUsize::new(0);

/// What has happened since the last report.
#[pyclass(frozen, get_all)]
#[derive(Default)]
pub struct Progress {
    warnings: Vec<String>,
    /// What the job is doing, and how much of that is done.
    activity: Option<(String, f64)>,
}

#[derive(Default)]
struct Inbox(Mutex<Progress>);

impl Observer for Inbox {
    fn notify(&self, event: Event) {
        let mut progress = self.0.lock().expect("nothing panics under the lock");
        match event {
            Event::Warning(line) => progress.warnings.push(with_keywords(line)),
            Event::Activity(now) => {
                progress.activity = Some((format!("{}: {now}", now.layer), now.share))
            }
            _ => {}
        }
    }
}

/// How a job is stopped and observed.
pub struct Link {
    pub cancel: CancelToken,
    pub observer: Arc<dyn Observer>,
}

/// Waits until every interrupted job has saved its work.
#[pyfunction]
pub fn finish_saving(py: Python) -> PyResult<()> {
    while SAVING.load(SeqCst) > 0 {
        py.detach(|| std::thread::sleep(POLL / 10));
        py.check_signals()?;
    }
    Ok(())
}

/// For a forked child, which has neither its parent's jobs nor a right to their locks.
#[pyfunction]
pub fn forget_parent() {
    SAVING.store(0, SeqCst);
    strata::forget_inherited_locks();
}

/// Runs `work` that has no progress to show.
pub fn call<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&CancelToken) -> Result<T, strata::Error> + Send + 'static,
) -> PyResult<T> {
    wait_for(py, &|_| Ok(()), move |link| work(&link.cancel))
}

/// Runs a job, and calls `show` with its [`Progress`].
pub fn run<T: Send + 'static>(
    show: &Bound<PyAny>,
    work: impl FnOnce(Link) -> Result<T, strata::Error> + Send + 'static,
) -> PyResult<T> {
    // It may be the same job again, whose directory is still locked.
    finish_saving(show.py())?;
    wait_for(show.py(), &|progress| show.call1((progress,)).map(drop), work)
}

fn wait_for<T: Send + 'static>(
    py: Python,
    show: &dyn Fn(Progress) -> PyResult<()>,
    work: impl FnOnce(Link) -> Result<T, strata::Error> + Send + 'static,
) -> PyResult<T> {
    let (cancel, inbox, (sender, receiver)) =
        (CancelToken::new(), Arc::new(Inbox::default()), mpsc::channel());
    let link = Link { cancel: cancel.clone(), observer: Arc::clone(&inbox) as _ };
    std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || sender.send(catch_unwind(AssertUnwindSafe(|| work(link)))).ok())?;
    let receiver = Mutex::new(receiver);
    let receive = |limit| py.detach(|| receiver.lock().expect("has one user").recv_timeout(limit));
    let interruption = loop {
        let received = receive(POLL);
        let mut progress =
            std::mem::take(&mut *inbox.0.lock().expect("nothing panics under the lock"));
        progress.warnings.extend(strata::take_file_system_warnings());
        let shown = show(progress);
        match received {
            Ok(Ok(result)) => return shown.and(result.map_err(exception)),
            Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "Strata has met a bug of its own; standard error says where",
                ));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(interruption) = shown.and_then(|()| py.check_signals()) {
            break interruption;
        }
    };
    cancel.cancel();
    if receive(WAIT_FOR_SAVING).is_err() {
        SAVING.fetch_add(1, SeqCst);
        let receiver = receiver.into_inner().expect("has one user");
        std::thread::spawn(move || {
            drop(receiver.recv());
            SAVING.fetch_sub(1, SeqCst);
        });
    }
    Err(interruption)
}
