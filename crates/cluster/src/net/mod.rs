//! The TCP transport, which exchanges parcels through timely dataflow. Losing a peer ends the
//! process, and the run resumes as after a crash.

mod dataflow;
mod handshake;
mod hosts;
mod link;
mod mesh;
mod slurm;

pub use handshake::Secret;
pub use hosts::Hosts;

use std::sync::Arc;
use std::time::Duration;

use strata_core::error::{Error, Result};
use strata_core::machine::cancel::CancelToken;

use super::{Cluster, Fields, Parcels, Part, Transport};
use dataflow::Dataflow;
use link::Net;

/// How a process finds the others.
#[derive(Clone)]
pub struct Rendezvous {
    pub hosts: Hosts,
    pub secret: Secret,
    /// How long the process waits for the others to join.
    pub join_timeout: Duration,
    /// Shows a message to the user.
    pub say: fn(&str),
    /// Ends the process, since the run cannot go on for this reason.
    pub exit: fn(&str) -> !,
}

struct Connected(Arc<Net>, Dataflow);

impl Cluster for Rendezvous {
    fn part(&self) -> Part {
        self.hosts.part()
    }

    fn local_processes(&self) -> usize {
        self.hosts.local_processes()
    }

    fn connect(&self, fields: Fields, cancel: &CancelToken) -> Result<Box<dyn Transport>> {
        let net = Net::start(mesh::connect(self, fields)?, self, cancel)?;
        Ok(Box::new(Connected(Arc::clone(&net), Dataflow::start(&net, self.part())?)))
    }
}

impl Transport for Connected {
    fn round(&self, parcels: Parcels) -> Result<Parcels> {
        self.1.round(parcels)
    }

    fn bytes_sent(&self) -> u64 {
        self.0.bytes_sent()
    }

    fn end(self: Box<Self>, error: Option<&Error>) {
        match error {
            None | Some(Error::Stopped(_)) => self.1.finish(),
            Some(error) => self.0.give_up(error),
        }
    }
}
