//! Whole arrays in a cluster. Each process fills its own rows, and after a layer sends those that
//! have changed to the processes that pull from them. A process's copies of foreign rows are its
//! *halo*. A copy that is out of date lacks only states that were pulled before.

use bitvec::vec::BitVec;
use strata_cluster::{PARCEL_BYTES, Part, Peers, out_of_step};
use strata_core::error::Result;
use strata_core::space::Rows;

use super::codec::{Codec, Effort};
use super::puller::PreparedRows;
use super::pulls::RowStats;

/// Fewer and larger rounds waste less time on waiting for the slowest process.
const ROUND_BYTES: usize = 2 * PARCEL_BYTES;

pub struct Halo {
    /// For each side and each process, which of this process's rows it pulls from.
    wanted: [Vec<BitVec>; 2],
}

impl Halo {
    pub fn new(space: &dyn Rows, part: Part) -> Self {
        let rows = space.layout().rows.map(|rows| rows as usize);
        let wanted_by = |side: usize, index: usize| {
            let (own, mut edges) = (part.share_of(rows[side]), Vec::new());
            let mut wanted = BitVec::repeat(false, own.len());
            if index != part.index {
                for row in (Part { index, ..part }).share_of(rows[1 - side]) {
                    edges.clear();
                    space.edges(1 - side, row as u32, &mut edges);
                    let sources = edges.iter().map(|edge| edge.row as usize);
                    sources
                        .filter(|source| own.contains(source))
                        .for_each(|source| wanted.set(source - own.start, true));
                }
            }
            wanted
        };
        let of_side = |side| (0..part.count).map(|index| wanted_by(side, index)).collect();
        Self { wanted: [0, 1].map(of_side) }
    }

    /// Sends the changed own rows of `side`, and puts the received ones into its `array`. Then those
    /// are the only foreign rows that count as changed.
    pub fn exchange(
        &self,
        peers: &Peers,
        rows: &PreparedRows,
        side: usize,
        array: &mut [u64],
        stats: &mut RowStats,
    ) -> Result<()> {
        let (own, row_words) = (peers.part.share_of(stats.changed.len()), rows.row_words);
        stats.changed[..own.start].fill(false);
        stats.changed[own.end..].fill(false);
        let mut codec = Codec::new(rows.isa, row_words);
        let mut unsent: Vec<_> =
            self.wanted[side].iter().map(|wanted| wanted.iter_ones().peekable()).collect();
        let mut parcels = vec![Vec::new(); peers.part.count];
        loop {
            // A parcel is a number and a code for each row, and then whether its sender has more.
            for (parcel, unsent) in parcels.iter_mut().zip(&mut unsent) {
                parcel.clear();
                while let (..ROUND_BYTES, Some(at)) = (parcel.len(), unsent.peek()) {
                    let row = own.start + at;
                    if stats.changed[row] {
                        parcel.extend((row as u32).to_le_bytes());
                        let bits = &array[row * row_words..][..row_words];
                        codec.encode(bits, stats.counts[row] as usize, Effort::Fast, parcel);
                    }
                    unsent.next();
                }
            }
            let has_more = unsent.iter_mut().any(|unsent| unsent.peek().is_some());
            parcels.iter_mut().for_each(|parcel| parcel.push(has_more.into()));

            parcels = peers.exchange(parcels)?;
            let mut is_done = true;
            for parcel in &parcels {
                let (&has_more, mut rest) = parcel.split_last().ok_or_else(out_of_step)?;
                is_done &= has_more == 0;
                while !rest.is_empty() {
                    let (row, codes) = rest.split_first_chunk().ok_or_else(out_of_step)?;
                    let row = u32::from_le_bytes(*row) as usize;
                    let bits = array.chunks_mut(row_words).nth(row).filter(|_| !own.contains(&row));
                    rest = bits
                        .and_then(|bits| codec.decode_first(codes, bits))
                        .ok_or_else(out_of_step)?;
                    stats.changed[row] = true;
                }
            }
            if is_done {
                return Ok(());
            }
        }
    }
}
