//! The options that make a process one of several.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::exit::{Exit, Result, refuse};
use super::input;
use super::selection::Selection;
use super::signals::RESUME_ALL_PROCESSES;
use super::terminal::{say, with_flags};
use super::values::read_duration;
use crate::Cluster;

#[derive(clap::Args)]
#[command(next_help_heading = "Several machines")]
pub struct ClusterOptions {
    /// Share the job among the processes in this file, which has a host:port on each line. Every
    /// process needs the same STRATA_SECRET in its environment
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,

    /// This process's index in the hosts file, from 0. Process 0 prints the result
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,

    /// Read the host list and this process's index from Slurm. Process I keeps its run in process-I
    /// within --run
    #[arg(long, conflicts_with_all = ["hosts", "process"])]
    slurm: bool,

    /// How long to wait for the other processes to start [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = read_duration)]
    join_within: Option<Duration>,
}

impl ClusterOptions {
    pub fn read(&self) -> Result<Option<Cluster>> {
        let secret = std::env::var_os("STRATA_SECRET").unwrap_or_default().into_encoded_bytes();
        let mut cluster = match (&self.hosts, self.process) {
            (Some(path), Some(index)) => Cluster::from_hosts(
                &path.to_string_lossy(),
                &input::read(path)?,
                index,
                &secret,
                exit_when_lost,
            )?,
            _ if self.slurm => Cluster::from_slurm(&secret, exit_when_lost)?,
            _ if self.join_within.is_some() => refuse!("--join-within needs --hosts or --slurm"),
            _ => return Ok(None),
        };
        if secret.is_empty() {
            refuse!("set STRATA_SECRET to one long, random text for all processes");
        }
        if let Some(time) = self.join_within {
            cluster = cluster.join_within(time);
        }
        Ok(Some(cluster.on_refused(|reason| say(&with_flags(reason)))))
    }

    /// The same, for a command that may have been given several levels.
    pub fn read_for(&self, selection: &Selection) -> Result<Option<Cluster>> {
        let cluster = self.read()?;
        if cluster.is_some() {
            selection.require_one("several processes")?;
        }
        Ok(cluster)
    }

    pub fn hosts_file(&self) -> Option<&Path> {
        self.hosts.as_deref()
    }
}

fn exit_when_lost(reason: &str) -> ! {
    say(&format!("error: {}\n{RESUME_ALL_PROCESSES}", with_flags(reason)));
    std::process::exit(Exit::FAILED.code().into())
}
