//! Hash distribution in a cluster: sends each successor to the process that owns its key.
//!
//! A fixed hash maps every key to one of [`SLOTS`] slots, and each process owns a range of slots.
//! So each process holds its share of every layer, however skewed the keys are, and does its own
//! duplicate detection.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use strata_cluster::{PARCEL_BYTES, Pausable, out_of_step};
use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::{Key, Space};

use super::PassContext;
use super::block::BlockKind;
use super::bucket::{BucketFiles, Entry};
use super::budget::QUEUED_BLOCKS;
use super::cursor::{PassCursor, PassResult};
use super::pass::{Codec, Pass};
use super::set::{RecordSet, Source};
use super::stream::Stream;

const SLOT_BITS: u32 = 16;
const SLOTS: usize = 1 << SLOT_BITS;

/// A round begins after this long even if it is not full, since the others wait for it.
const MAX_WAIT: Duration = Duration::from_millis(10);

/// The receiving process, and the bytes: a stream number, an [`Entry`] and a block. A stream is
/// ascending, and ends with a block of no records.
type Message = (usize, Vec<u8>);

/// The mask of the bits that decide a record's owner: all except the payload and the lowest three
/// tenths of the key bits that the starts use. Neighbouring keys then have the same owner, which
/// keeps their deltas short.
pub fn owner_mask<K: Key>(space: &dyn Space<Key = K>) -> K {
    let (low, bits) = (
        space.payload().bits(),
        K::BITS - space.starts().into_iter().max().map_or(K::BITS, K::leading_zeros),
    );
    K::zeroed().wrapping_sub(K::placed(1, low + bits.saturating_sub(low) * 3 / 10))
}

/// The slot of a key, from its bits within `owner_mask`. This hash is part of the stored format.
#[inline(always)]
fn slot<K: Key>(record: K, owner_mask: K) -> usize {
    let mix =
        |hash: u64, &word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = bytemuck::cast_slice(&[record & owner_mask]).iter().fold(0, mix);
    (mix(0, &(hash ^ hash >> 32)) >> (64 - SLOT_BITS)) as usize
}

/// Sends the records of `sources` from `cursor` on, and adds the records from each process to that
/// process's set in `inbox`. Returns once every process has finished sending or has paused.
pub fn distribute<K: Key>(
    context: PassContext<K>,
    (sources, owner_mask): (&[Source<K>], K),
    cursor: &mut PassCursor,
    codecs: &mut [Codec],
    inbox: &mut [RecordSet],
) -> Pausable<()> {
    let ((queue, queued), streams) =
        (channel::bounded(QUEUED_BLOCKS * inbox.len()), AtomicU32::new(0));
    let send = move || {
        Pass::new(context, "sending", sources).run(cursor, codecs, &|codec, stream| {
            split_by_owner(
                context,
                owner_mask,
                stream,
                codec,
                streams.fetch_add(1, Relaxed),
                &queue,
            )
            .map(|()| PassResult::default())
        })
    };
    let (sent, delivered) = threads::beside(send, || deliver(context, queued, inbox))?;
    delivered?;
    sent.map(drop)
}

/// Turns one stream into blocks for each owner.
fn split_by_owner<K: Key>(
    context: PassContext<K>,
    owner_mask: K,
    stream: &mut Stream<K>,
    Codec { encoder, decoder }: &mut Codec,
    number: u32,
    queue: &Sender<Message>,
) -> Result<()> {
    let PassContext { payload, budget, peers, .. } = context;
    let mut blocks: Vec<Vec<K>> =
        (0..peers.part.count).map(|_| Vec::with_capacity(budget.block_records)).collect();
    let mut send = |owner: usize, block: &mut Vec<K>| {
        let packed =
            if block.is_empty() { &[] } else { encoder.encode(block, payload, BlockKind::Sent) };
        let message =
            [&number.to_le_bytes(), bytemuck::bytes_of(&Entry::of(block, packed)), packed].concat();
        block.clear();
        queue.send((owner, message)).map_err(|_| out_of_step())
    };
    while let Some(batch) = stream.next(decoder)? {
        for &record in batch {
            let owner = slot(record, owner_mask) * blocks.len() / SLOTS;
            blocks[owner].push(record);
            if blocks[owner].len() == budget.block_records {
                send(owner, &mut blocks[owner])?;
            }
        }
    }
    for (owner, block) in blocks.iter_mut().enumerate() {
        if !block.is_empty() {
            send(owner, block)?;
        }
        send(owner, block)?;
    }
    Ok(())
}

/// Takes part in exchange rounds until every process has finished sending. The last byte of a
/// parcel says whether its sender has finished.
fn deliver<K: Key>(
    context: PassContext<K>,
    queued: Receiver<Message>,
    inbox: &mut [RecordSet],
) -> Result<()> {
    let mut open: HashMap<(usize, u32), BucketFiles<K>> = HashMap::new();
    loop {
        let (mut parcels, deadline) = (vec![Vec::new(); inbox.len()], Instant::now() + MAX_WAIT);
        let is_finished = loop {
            match queued.recv_deadline(deadline) {
                Ok((owner, message)) => {
                    parcels[owner].extend(message);
                    if parcels[owner].len() >= PARCEL_BYTES {
                        break false;
                    }
                }
                Err(end) => break end == RecvTimeoutError::Disconnected,
            }
        };
        parcels.iter_mut().for_each(|parcel| parcel.push(is_finished.into()));

        let mut all_are_finished = true;
        for (from, mut parcel) in context.peers.exchange(parcels)?.into_iter().enumerate() {
            all_are_finished &= parcel.pop() == Some(1);
            let mut rest = &parcel[..];
            while !rest.is_empty() {
                let mut take = |bytes: usize| rest.split_off(..bytes).ok_or_else(out_of_step);
                let stream = (from, bytemuck::pod_read_unaligned(take(4)?));
                let entry: Entry<K> = bytemuck::pod_read_unaligned(take(size_of::<Entry<K>>())?);
                if entry.records > 0 {
                    let files = open.entry(stream).or_insert_with(|| BucketFiles::new(context));
                    files.append(entry, take(entry.bytes as usize)?)?;
                    // There may be more streams than a process may have open files.
                    files.release_file()?;
                } else if let Some(files) = open.remove(&stream) {
                    inbox[from].buckets.extend(files.finish()?);
                }
            }
        }
        if all_are_finished {
            return Ok(());
        }
    }
}
