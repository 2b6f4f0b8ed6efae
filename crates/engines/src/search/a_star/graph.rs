//! The states that A* has reached, and their form in a checkpoint.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_core::space::{Cost, Estimate};
use strata_store::{DataFile, Files, RunDir};

pub const NO_PARENT: u32 = u32::MAX;

/// What a state takes beside its words: its node, and its places in the hash table and in the queue.
const STATE_BYTES: u64 = 16 + 10 + 16;

/// A file is verified so many bytes at a time.
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub cost: Cost,
    pub parent: u32,
    /// 1 if it needs no expansion at this cost.
    pub is_closed: u32,
}

/// The greatest comes first: that with the least f, and then the highest priority and the latest state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Queued {
    /// The bitwise complement of f.
    promise: Cost,
    priority: u32,
    number: u32,
}

#[derive(Default)]
pub struct Graph {
    pub width: usize,
    states: Vec<u16>,
    pub nodes: Vec<Node>,
    numbers: HashTable<u32>,
    pub open: BinaryHeap<Queued>,
}

/// An array that grows is briefly there twice, so this is half as much again as they hold.
fn memory(states: u64, width: u64) -> u64 {
    states.saturating_mul(STATE_BYTES.saturating_add(width.saturating_mul(2))).saturating_mul(3) / 2
}

fn hash(state: &[u16]) -> u64 {
    FxBuildHasher.hash_one(state)
}

impl Graph {
    pub fn state(&self, number: u32) -> &[u16] {
        &self.states[number as usize * self.width..][..self.width]
    }

    /// The number of `state`, unless it has been reached as cheaply before. It stays closed until it
    /// is [opened](Self::open).
    pub fn reach(&mut self, state: &[u16], cost: Cost, parent: u32) -> Option<u32> {
        let Self { width, states, nodes, numbers, .. } = self;
        let known = |&number: &u32| &states[number as usize * *width..][..*width];
        let entry = numbers.entry(
            hash(state),
            |number| known(number) == state,
            |number| hash(known(number)),
        );
        let (number, node) =
            (*entry.or_insert(nodes.len() as u32).get(), Node { cost, parent, is_closed: 1 });
        match nodes.get_mut(number as usize) {
            Some(earlier) if earlier.cost <= cost => return None,
            Some(earlier) => *earlier = node,
            None => {
                states.extend_from_slice(state);
                nodes.push(node);
            }
        }
        Some(number)
    }

    /// No solution costs less than `least`.
    pub fn open(&mut self, number: u32, estimate: Estimate, least: Cost) {
        let node = &mut self.nodes[number as usize];
        node.is_closed = 0;
        let promise = !least.max(node.cost + estimate.remaining);
        self.open.push(Queued { promise, priority: estimate.priority, number });
    }

    /// The f and the number of the first state in the queue.
    pub fn most_promising(&self) -> Option<(Cost, u32)> {
        self.open.peek().map(|first| (!first.promise, first.number))
    }

    pub fn bytes(&self) -> u64 {
        memory(self.nodes.len().max(self.open.len()) as u64, self.width as u64)
    }

    fn parts(&self) -> [&[u8]; 3] {
        use bytemuck::cast_slice;
        [cast_slice(&self.nodes), cast_slice(self.open.as_slice()), cast_slice(&self.states)]
    }

    pub fn stored_bytes(&self) -> u64 {
        self.parts().iter().map(|part| part.len() as u64).sum()
    }

    /// Writes the nodes, the queue, the states, and then the `knowledge` of the space.
    pub fn store(&self, run: &RunDir, knowledge: &[u8]) -> Result<(StoredGraph, DataFile)> {
        let (mut writer, mut checksum) = (run.create_file()?, crc32fast::Hasher::new());
        for part in self.parts().into_iter().chain([knowledge]) {
            checksum.update(part);
            writer.write(part)?;
        }
        let (file, crc32) = (writer.finish()?, checksum.finalize());
        let [width, nodes, queued] =
            [self.width, self.nodes.len(), self.open.len()].map(|count| count as u32);
        Ok((StoredGraph { file: file.id(), crc32, width, nodes, queued }, file))
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct StoredGraph {
    file: u64,
    crc32: u32,
    width: u32,
    nodes: u32,
    queued: u32,
}

impl StoredGraph {
    /// The memory that the graph takes once it is read.
    pub fn memory(&self) -> u64 {
        memory(self.nodes.max(self.queued).into(), self.width.into())
    }

    pub fn verify(&self, files: &Files) -> Result<()> {
        let file = files.get(self.file)?;
        let (mut reader, mut chunk) = (file.reader(CHUNK_BYTES), Vec::new());
        let mut checksum = crc32fast::Hasher::new();
        while reader.bytes_left() > 0 {
            reader.read(reader.bytes_left().min(CHUNK_BYTES as u64) as usize, &mut chunk)?;
            checksum.update(&chunk);
        }
        if checksum.finalize() == self.crc32 { Ok(()) } else { Err(file.mismatch()) }
    }

    /// The graph, and the knowledge of its space.
    pub fn read(&self, files: &Files) -> Result<(Graph, Vec<u8>)> {
        self.verify(files)?;
        let mut rest = files.get(self.file)?;
        let [width, count, queued] =
            [self.width, self.nodes, self.queued].map(|count| count as usize);
        let nodes: Vec<Node> = take(&mut rest, count)?;
        let open: Vec<Queued> = take(&mut rest, queued)?;
        let states: Vec<u16> = take(&mut rest, count * width)?;
        let length = rest.bytes() as usize;
        let knowledge = take(&mut rest, length)?;
        if open.iter().any(|queued| queued.number >= self.nodes) || width == 0 && count > 0 {
            return Err(rest.mismatch());
        }
        let state = |&number: &u32| &states[number as usize * width..][..width];
        let mut numbers = HashTable::with_capacity(count);
        for number in 0..self.nodes {
            numbers.insert_unique(hash(state(&number)), number, |number| hash(state(number)));
        }
        Ok((Graph { width, states, nodes, numbers, open: open.into() }, knowledge))
    }
}

/// Reads so many items from the front of `file`, which then stands for the rest.
fn take<T: Pod>(file: &mut DataFile, count: usize) -> Result<Vec<T>> {
    let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
    let rest = file.bytes().checked_sub(bytes).and_then(|rest| file.slice(bytes, rest));
    let (rest, mut items) = (rest.ok_or_else(|| file.mismatch())?, bytemuck::zeroed_vec(count));
    file.read_at(0, bytemuck::cast_slice_mut(&mut items))?;
    *file = rest;
    Ok(items)
}
