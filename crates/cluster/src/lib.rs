//! One run on several machines. Engines see only [`Peers`]: a few collective operations, which all
//! processes call in the same order. A single process calls them too, at no cost.
//!
//! Every exchange is one all-to-all round of bounded size that ends for all processes or for none,
//! so no process can run ahead of a slow peer and fill its memory. A *parcel* is the message from
//! one process to another in a round.

#[cfg(feature = "net")]
pub mod net;
mod pause;

pub use pause::{Halt, JointlyPausable, LocalPause, Pausable};

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::machine::cancel::CancelToken;

/// About the most that a process should send to another in one round.
pub const PARCEL_BYTES: usize = 256 << 10;

/// The memory for each peer: timely's buffers in both directions, and the parcels. Half this amount
/// is added once, for the networking code and its threads.
const PEER_BYTES: u64 = 6 << 20;

/// A process's index, and the number of processes in its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Default for Part {
    fn default() -> Self {
        ALONE.part
    }
}

impl Part {
    pub fn is_single_process(self) -> bool {
        self.count == 1
    }

    /// Which of so many `rows` the process owns. Moves tend to connect nearby rows, so a
    /// contiguous range keeps most moves within one process.
    pub fn share_of(self, rows: usize) -> Range<usize> {
        rows * self.index / self.count..rows * (self.index + 1) / self.count
    }

    pub fn memory(self) -> u64 {
        if self.is_single_process() { 0 } else { PEER_BYTES * self.count as u64 - PEER_BYTES / 2 }
    }
}

/// A parcel for each process, or from each.
pub type Parcels = Vec<Vec<u8>>;

/// The values on which all processes must agree, under the names that users know.
pub type Fields = Vec<(&'static str, serde_json::Value)>;

/// Connects to the other processes of a run.
pub trait Cluster: Send + Sync {
    fn part(&self) -> Part;

    /// How many of the processes run on this machine, this one included.
    fn local_processes(&self) -> usize;

    /// Waits for all others, which must have the same `fields`. From then on a request to stop
    /// reaches them all.
    fn connect(&self, fields: Fields, cancel: &CancelToken) -> Result<Box<dyn Transport>>;
}

pub trait Transport: Send + Sync {
    fn round(&self, parcels: Parcels) -> Result<Parcels>;

    fn bytes_sent(&self) -> u64;

    /// Shuts down together with the other processes, or else tells them of the `error` that ends
    /// this one.
    fn end(self: Box<Self>, error: Option<&Error>);
}

pub struct Peers {
    pub part: Part,
    others: Option<Box<dyn Transport>>,
    all_refuse: AtomicBool,
}

pub static ALONE: Peers = Peers::alone();

impl Peers {
    pub const fn alone() -> Self {
        Self { part: Part { index: 0, count: 1 }, others: None, all_refuse: AtomicBool::new(false) }
    }

    pub fn connect(cluster: &dyn Cluster, fields: Fields, cancel: &CancelToken) -> Result<Self> {
        let part = cluster.part();
        Ok(Self {
            part,
            others: (!part.is_single_process())
                .then(|| cluster.connect(fields, cancel))
                .transpose()?,
            all_refuse: false.into(),
        })
    }

    /// An input error that every process raises after the same round. It is not sent to the peers,
    /// which might otherwise receive it first and report it as a peer's failure.
    pub fn refusal(&self, message: String) -> Error {
        self.all_refuse.store(true, Relaxed);
        Error::Input(message)
    }

    /// See [`Transport::end`].
    pub fn end(self, error: Option<&Error>) {
        let error = if self.all_refuse.load(Relaxed) { None } else { error };
        self.others.into_iter().for_each(|others| others.end(error));
    }

    pub fn bytes_sent(&self) -> u64 {
        self.others.as_ref().map_or(0, |others| others.bytes_sent())
    }

    /// Sends each process its parcel, and returns the parcel from each.
    pub fn exchange(&self, parcels: Parcels) -> Result<Parcels> {
        assert_eq!(parcels.len(), self.part.count);
        match &self.others {
            Some(others) => others.round(parcels),
            None => Ok(parcels),
        }
    }

    /// All-gather: sends a small `value` to every process, and returns the value of each.
    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        if self.part.is_single_process() {
            return Ok(vec![value]);
        }
        let own = serde_json::to_vec(&value).expect("plain data");
        let read = |parcel: Vec<u8>| serde_json::from_slice(&parcel).map_err(|_| out_of_step());
        self.exchange(vec![own; self.part.count])?.into_iter().map(read).collect()
    }

    pub fn sum(&self, number: u64) -> Result<u64> {
        Ok(self.all_gather(number)?.into_iter().sum())
    }

    pub fn any(&self, condition: bool) -> Result<bool> {
        Ok(self.all_gather(condition)?.contains(&true))
    }

    pub fn barrier(&self) -> Result<()> {
        self.all_gather(()).map(drop)
    }
}

/// The error for a parcel that does not fit the current round.
pub fn out_of_step() -> Error {
    Error::Inconsistent("the processes are out of step".into())
}
