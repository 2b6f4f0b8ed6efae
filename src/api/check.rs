//! Checking a certificate.

use std::path::PathBuf;

use strata_check::{CheckOptions, Established, Failure};
use strata_core::error::{Error, StopReason};
use strata_core::machine::{MIB, Resources};
use strata_run::observer::Event;

use super::error::{Result, invalid};
use super::options::{Options, option_methods};

/// Checks a certificate with code that shares nothing with the search.
#[must_use = "nothing is checked until `run` is called"]
pub struct Check {
    path: PathBuf,
    options: Options,
}

/// Whether a certificate holds.
#[derive(Debug, Clone)]
pub enum Checked {
    /// It establishes this.
    Valid(Established),
    /// It does not establish its claim, for this reason.
    Rejected(String),
}

impl Check {
    /// A check of the certificate in this file.
    pub fn new(certificate: impl Into<PathBuf>) -> Self {
        Self { path: certificate.into(), options: Options::default() }
    }

    option_methods!(resources);

    /// Reads the whole certificate. A check keeps no run, so one that is cancelled starts again.
    pub fn run(self) -> Result<Checked> {
        let Self { path, options } = self;
        let (settings, name) = (options.settings(None)?, path.display());
        if !path.is_file() {
            invalid!("there is no file {name}");
        }
        let resources = Resources::new(settings.memory, settings.threads);
        let means = CheckOptions {
            memory: resources.working_memory() as usize,
            threads: resources.threads,
            say: &|line| {
                options.observer.iter().for_each(|observer| observer.notify(Event::Message(line)))
            },
            is_cancelled: &|| options.cancel.reason().is_some(),
        };
        let error = match strata_check::check(&path, means) {
            Ok(established) => return Ok(Checked::Valid(established)),
            Err(Failure::Rejected(reason)) => return Ok(Checked::Rejected(reason)),
            Err(Failure::Newer(format)) => {
                invalid!(
                    "{name} has format {format}, and this Strata reads formats 1 and 2; upgrade Strata"
                )
            }
            Err(Failure::Memory(bytes)) => {
                let needed = Resources::memory_for(bytes as u64).div_ceil(MIB);
                Error::OutOfResources(format!("checking {name} needs `memory()` {needed}MiB"))
            }
            Err(Failure::Cancelled) => {
                Error::Stopped(options.cancel.reason().unwrap_or(StopReason::Cancelled))
            }
            Err(Failure::Io(source)) => Error::Io { action: "read", path, source },
        };
        Err(error.into())
    }
}
