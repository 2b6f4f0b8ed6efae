//! Rows in a cluster. Each process owns a range of the rows of both sides, and requests other rows
//! from their owners. One thread does that for all its workers, and answers the other processes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};
use strata_cluster::{PARCEL_BYTES, Part, Peers, out_of_step};
use strata_core::error::Result;
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads::{self, Core};

use super::reader::{CodeReader, Stored};
use super::segment::{RowEntry, Segment};
use super::side::{Place, RowIndex};
use super::sizes::Sizes;
use super::writer::Storage;

/// How long a process waits for an order of its own before it looks at those of the others.
const POLL: Duration = Duration::from_micros(200);

/// Rows that a worker waits for.
struct Order {
    /// Each with the length of its code.
    rows: Vec<(usize, usize)>,
    codes: Vec<u8>,
    reply: Sender<Vec<u8>>,
}

/// The way from a worker to its process's [`Server`].
pub struct Remote(Sender<Order>);

impl Remote {
    /// Puts the `codes` of some foreign `rows`, each with its length, one after another.
    pub fn fetch(&self, rows: &[(usize, usize)], codes: &mut [u8]) -> Result<()> {
        let (reply, replied) = channel::bounded(1);
        let order = Order { rows: rows.to_vec(), codes: vec![0; codes.len()], reply };
        self.0.send(order).map_err(|_| out_of_step())?;
        codes.copy_from_slice(&replied.recv().map_err(|_| out_of_step())?);
        Ok(())
    }
}

/// What a process tells the others before each exchange.
#[derive(Serialize, Deserialize)]
struct Report {
    rounds: usize,
    is_done: bool,
    is_pausing: bool,
}

/// A row of another process, its length, and where it goes: the number of its order, and its offset there.
type Wanted = [usize; 4];

pub struct Server<'a> {
    pub peers: &'a Peers,
    pub storage: &'a Storage<'a>,
    pub sizes: &'a Sizes,
    /// Of the source.
    pub index: &'a RowIndex,
    pub segments: &'a dyn Fn() -> Arc<Vec<Segment>>,
    /// Once it is set in one process, it is set in all.
    pub is_pausing: &'a AtomicBool,
}

impl Server<'_> {
    /// Runs `sweep` on other threads, and serves until it has ended in all processes.
    pub fn serve_during<R: Send>(
        &self,
        sweep: impl FnOnce(Option<&Remote>) -> Result<R> + Send,
    ) -> Result<R> {
        let ((sender, orders), has_failed) = (channel::unbounded(), &AtomicBool::new(false));
        let sweep = move || {
            let remote = Remote(sender);
            sweep(Some(&remote)).inspect_err(|_| has_failed.store(true, Relaxed))
        };
        let serve =
            || self.serve(orders, has_failed).inspect_err(|_| self.is_pausing.store(true, Relaxed));
        let (swept, served) = threads::beside(sweep, serve)?;
        served.and(swept)
    }

    fn serve(&self, incoming: Receiver<Order>, has_failed: &AtomicBool) -> Result<()> {
        let mut buffer = Mapped::in_small_pages(self.sizes.buffer_bytes())?;
        loop {
            let first = incoming.recv_timeout(POLL);
            if has_failed.load(Relaxed) {
                return Ok(());
            }
            let is_done = matches!(first, Err(RecvTimeoutError::Disconnected));
            let mut orders = Vec::from_iter(first.into_iter().chain(incoming.try_iter()));
            let wanted = self.requests(&orders);
            let rounds = wanted.iter().map(Vec::len).max().unwrap_or(0);
            let all = self.peers.all_gather(Report {
                rounds,
                is_done,
                is_pausing: self.is_pausing.load(Relaxed),
            })?;
            if all.iter().all(|report| report.is_done) {
                return Ok(());
            }
            self.is_pausing.fetch_or(all.iter().any(|report| report.is_pausing), Relaxed);
            if let Some(rounds @ 1..) = all.iter().map(|report| report.rounds).max() {
                self.exchange(rounds, &wanted, &mut orders, &mut buffer)?;
            }
            for Order { codes, reply, .. } in orders {
                reply.send(codes).expect("its worker waits");
            }
        }
    }

    /// For each process, the rows that are wanted of it in each round.
    fn requests(&self, orders: &[Order]) -> Vec<Vec<Vec<Wanted>>> {
        let count = self.peers.part.count;
        let ends = Vec::from_iter(
            (0..count).map(|index| Part { index, count }.share_of(self.index.rows()).end),
        );
        let (mut rounds, mut bytes) = (vec![Vec::new(); count], vec![PARCEL_BYTES; count]);
        for (number, order) in orders.iter().enumerate() {
            let mut offset = 0;
            for &(row, length) in &order.rows {
                let owner = ends.partition_point(|&end| end <= row);
                if bytes[owner] >= PARCEL_BYTES {
                    rounds[owner].push(Vec::new());
                    bytes[owner] = 0;
                }
                rounds[owner].last_mut().expect("just added").push([row, length, number, offset]);
                bytes[owner] += length + CodeReader::REQUEST_BYTES;
                offset += length;
            }
        }
        rounds
    }

    /// Fetches what is `wanted`, and answers the others, in so many `rounds`.
    fn exchange(
        &self,
        rounds: usize,
        wanted: &[Vec<Vec<Wanted>>],
        orders: &mut [Order],
        buffer: &mut [u8],
    ) -> Result<()> {
        let segments = (self.segments)();
        let (source, core) = (Stored { index: self.index, segments: &segments }, Core::OWN);
        let mut reader = CodeReader::new(self.storage, &core, None, buffer);
        // A parcel has the answer to the last request, and then the next request.
        let mut parcels = vec![Vec::new(); wanted.len()];
        for round in 0..=rounds {
            for (parcel, wanted) in parcels.iter_mut().zip(wanted) {
                let rows = wanted.get(round).into_iter().flatten();
                parcel.extend(rows.flat_map(|&[row, ..]| (row as u32).to_le_bytes()));
            }
            parcels = self.peers.exchange(parcels)?;
            for (parcel, wanted) in parcels.iter_mut().zip(wanted) {
                let (mut rest, answered) = (&parcel[..], wanted.get(round.wrapping_sub(1)));
                for &[_, length, order, offset] in answered.into_iter().flatten() {
                    let code = rest.split_off(..length).ok_or_else(out_of_step)?;
                    orders[order].codes[offset..][..length].copy_from_slice(code);
                }
                for row in rest.as_chunks().0.iter().map(|&row| u32::from_le_bytes(row) as usize) {
                    self.index.own.contains(&row).then_some(()).ok_or_else(out_of_step)?;
                    reader.request(source, row);
                }
                parcel.clear();
                while reader.pending() > 0 {
                    parcel.extend_from_slice(reader.next()?);
                }
            }
        }
        Ok(())
    }
}

/// Sends all processes the entry and the changed flag of each of this process's rows.
pub fn share_index(peers: &Peers, side: &mut RowIndex) -> Result<()> {
    const AT_ONCE: usize = PARCEL_BYTES / size_of::<RowEntry>();
    let (count, rows) = (peers.part.count, side.rows());
    if count == 1 {
        return Ok(());
    }
    for round in 0..rows.div_ceil(count).div_ceil(AT_ONCE) {
        let now = |index| Part { index, count }.share_of(rows).skip(round * AT_ONCE).take(AT_ONCE);
        let with_flag = |row: usize| {
            let entry = side.entry(row);
            RowEntry { count: entry.count << 1 | u32::from(side.stats.changed[row]), ..entry }
        };
        let own: Vec<RowEntry> = now(peers.part.index).map(with_flag).collect();
        let parcels = peers.exchange(vec![bytemuck::cast_slice(&own).to_vec(); count])?;
        for (from, parcel) in
            parcels.iter().enumerate().filter(|(from, _)| *from != peers.part.index)
        {
            if parcel.len() != size_of::<RowEntry>() * now(from).len() {
                return Err(out_of_step());
            }
            for (row, entry) in now(from).zip(bytemuck::pod_collect_to_vec::<u8, RowEntry>(parcel))
            {
                side.set(row, Place::new(0, entry), entry.count >> 1, entry.count & 1 == 1);
            }
        }
    }
    Ok(())
}
