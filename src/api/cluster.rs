//! One run on several machines.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use strata_cluster::net::{Hosts, Rendezvous, Secret};

use super::error::Result;

const DEFAULT_JOIN_TIME: Duration = Duration::from_secs(120);

/// This process's place among several that share a count or a proof. All must run the same job with
/// the same `secret`, and each gets the whole table. Traffic between them is not encrypted.
///
/// A job cannot return while one of its peers is lost. It calls `on_lost` with the reason, which must
/// end the process. The run survives that as it does a crash.
#[derive(Clone)]
pub struct Cluster {
    rendezvous: Rendezvous,
    shares_directory: bool,
}

impl Cluster {
    /// Process number `index`, from 0, of those in a hosts file: a `host:port` on each line.
    ///
    /// # Errors
    /// If a line is no address, or there is no such process. The message uses `file_name`.
    pub fn from_hosts(
        file_name: &str,
        contents: &[u8],
        index: usize,
        secret: &[u8],
        on_lost: fn(&str) -> !,
    ) -> Result<Self> {
        Ok(Self::new(Hosts::read(file_name, contents, index)?, secret, on_lost, false))
    }

    /// This task of a Slurm job step. Its run is `process-I` within the job's directory.
    ///
    /// # Errors
    /// If the variables that `srun` sets are missing or contradict each other.
    pub fn from_slurm(secret: &[u8], on_lost: fn(&str) -> !) -> Result<Self> {
        Ok(Self::new(Hosts::of_slurm(|name| std::env::var(name).ok())?, secret, on_lost, true))
    }

    fn new(hosts: Hosts, secret: &[u8], exit: fn(&str) -> !, shares_directory: bool) -> Self {
        let rendezvous = Rendezvous {
            hosts,
            secret: Secret::new(secret),
            join_timeout: DEFAULT_JOIN_TIME,
            say: |_| {},
            exit,
        };
        Self { rendezvous, shares_directory }
    }

    /// How long to wait for the others. The default is two minutes.
    pub fn join_within(mut self, time: Duration) -> Self {
        self.rendezvous.join_timeout = time;
        self
    }

    /// Calls `report` for each process that is turned away, with the reason.
    pub(crate) fn on_refused(mut self, report: fn(&str)) -> Self {
        self.rendezvous.say = report;
        self
    }

    /// The number of this process, from 0.
    pub fn index(&self) -> usize {
        self.rendezvous.hosts.part().index
    }

    /// The number of processes.
    pub fn processes(&self) -> usize {
        self.rendezvous.hosts.part().count
    }

    /// This process's run directory, given the job's.
    pub(crate) fn folder(&self, directory: &Path) -> PathBuf {
        if self.shares_directory {
            directory.join(format!("process-{}", self.index()))
        } else {
            directory.to_owned()
        }
    }

    pub(super) fn shared(&self) -> Arc<dyn strata_cluster::Cluster> {
        Arc::new(self.rendezvous.clone())
    }
}
