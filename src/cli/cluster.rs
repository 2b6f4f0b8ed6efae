//! The options that make a process one of several.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::output::complain;
use super::puzzle::Selection;
use crate::cluster::Cluster;
use crate::cluster::net::{Hosts, Meeting, Secret};
use crate::error::{Error, Result, refuse};
use crate::job::Order;

pub const HOW_TO_RESUME: &str = "to go on: start all processes again";

#[derive(clap::Args)]
#[command(next_help_heading = "Several machines")]
pub struct ClusterOptions {
    /// Be one of the processes that this file lists, each as host:port on a line. All need the same
    /// STRATA_SECRET in their environment
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,

    /// Which of them this is, from 0. Process 0 prints the result
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,

    /// Take both from srun, and keep the run in process-I within --run
    #[arg(long, conflicts_with_all = ["hosts", "process"])]
    slurm: bool,

    /// How long to wait for the others [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = super::duration::read)]
    join_within: Option<Duration>,
}

impl ClusterOptions {
    pub fn read(&self) -> Result<Option<Arc<dyn Cluster>>> {
        let hosts = match (&self.hosts, self.process) {
            (Some(path), Some(index)) => {
                Hosts::read(&path.to_string_lossy(), &super::read_input(path)?, index)?
            }
            _ if self.slurm => Hosts::of_slurm(|name| std::env::var(name).ok())?,
            _ if self.join_within.is_some() => refuse!("--join-within needs --hosts or --slurm"),
            _ => return Ok(None),
        };
        let Some(secret) = std::env::var_os("STRATA_SECRET").filter(|secret| !secret.is_empty())
        else {
            refuse!("set STRATA_SECRET to one long, random text for all processes");
        };
        let secret = Secret::new(secret.as_encoded_bytes());
        Ok(Some(Arc::new(Meeting {
            hosts,
            secret,
            patience: self.join_within.unwrap_or(Duration::from_secs(120)),
            say: complain,
            leave,
        })))
    }

    /// The same, for a command that may have been given several levels.
    pub fn read_for(&self, selection: &Selection) -> Result<Option<Arc<dyn Cluster>>> {
        self.read()?
            .map(|cluster| selection.require_one("several processes").map(|()| cluster))
            .transpose()
    }

    pub fn hosts_file(&self) -> Option<&Path> {
        self.hosts.as_deref()
    }

    /// Under Slurm all processes get one command, and may share their disk.
    pub fn folder(&self, run: PathBuf, cluster: Option<&dyn Cluster>) -> PathBuf {
        match cluster.filter(|_| self.slurm) {
            Some(cluster) => run.join(format!("process-{}", cluster.part().index)),
            None => run,
        }
    }

    pub fn add_to(&self, order: Order, cluster: Option<Arc<dyn Cluster>>) -> Order {
        let path = order.path.map(|run| self.folder(run, cluster.as_deref()));
        Order { path, cluster, ..order }
    }
}

fn leave(reason: &str) -> ! {
    complain(&format!("error: {reason}\n{HOW_TO_RESUME}"));
    std::process::exit(Error::Lost(String::new()).exit_status().into())
}
