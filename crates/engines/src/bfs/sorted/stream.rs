//! A multiway merge of sorted sets, as a tree of two-way unions and differences.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::space::Key;

use super::PassContext;
use super::block::Decoder;
use super::keys::KeyRange;
use super::reader::BlockReader;
use super::records::{self, MergeCounts};
use super::set::Source;

pub struct Stream<'a, K: Key> {
    context: PassContext<'a, K>,
    node: Node<'a, K>,
    buffer: Vec<K>,
    /// The part of the buffer, or of the slice in memory, that has not been consumed.
    ready: Range<usize>,
    /// Whether the stream has yielded a batch. It yields one before it pauses, so that a search
    /// always makes progress.
    has_begun: bool,
    /// The next key, if it has paused.
    paused_at: Option<K>,
}

enum Node<'a, K: Key> {
    Memory(&'a [K]),
    Disk(BlockReader<'a, K>),
    Merge(Operation, Box<[Stream<'a, K>; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union,
    Minus,
}

impl<'a, K: Key> Stream<'a, K> {
    /// The states within `range` that are in some source of `plus` and in none of `minus`.
    pub fn new(
        context: PassContext<'a, K>,
        plus: &[Source<'a, K>],
        minus: &[Source<'a, K>],
        range: KeyRange<K>,
    ) -> Self {
        let leaf = |source: &Source<'a, K>| {
            let (node, ready) = match *source {
                Source::Memory(all) => (Node::Memory(all), range.within(all, |&record| record)),
                Source::Disk(set) => {
                    (Node::Disk(BlockReader::new(context, &set.buckets, range)), 0..0)
                }
            };
            Self { context, node, buffer: Vec::new(), ready, has_begun: false, paused_at: None }
        };
        // Merging the two smallest first sends the fewest records through the most merges.
        let mut trees = Vec::new();
        let insert = |trees: &mut Vec<(u64, Self)>, records, tree| {
            trees.insert(trees.partition_point(|larger| larger.0 >= records), (records, tree));
        };
        plus.iter().for_each(|source| insert(&mut trees, source.records(), leaf(source)));
        let union = loop {
            match (trees.pop(), trees.pop()) {
                (Some((m, a)), Some((n, b))) => {
                    insert(&mut trees, m + n, a.merge(Operation::Union, b))
                }
                (Some((_, only)), None) => break only,
                (None, _) => break leaf(&Source::Memory(&[])),
            }
        };
        // The last sets are the newest, and have the most duplicates.
        minus.iter().rev().fold(union, |rest, source| rest.without(leaf(source)))
    }

    pub fn without(self, other: Self) -> Self {
        self.merge(Operation::Minus, other)
    }

    fn merge(self, operation: Operation, other: Self) -> Self {
        let context = self.context;
        let buffer = vec![K::zeroed(); context.budget.batch_records];
        let node = Node::Merge(operation, Box::new([self, other]));
        Self { context, node, buffer, ready: 0..0, has_begun: false, paused_at: None }
    }

    /// The next batch of records, or `None` at the end or when a checkpoint is due.
    pub fn next(&mut self, decoder: &mut Decoder) -> Result<Option<&[K]>> {
        let length = self.peek(decoder)?.len().min(self.context.budget.batch_records);
        let batch = self.ready.start..self.ready.start + length;
        if std::mem::replace(&mut self.has_begun, true)
            && length > 0
            && self.context.progress.is_due()
        {
            self.pause_at(self.records()[batch.start]);
            return Ok(None);
        }
        self.consume(length);
        Ok((length > 0).then(|| &self.records()[batch]))
    }

    /// Leaves `record` and all after it for later, even if it has yielded them.
    pub fn pause_at(&mut self, record: K) {
        self.paused_at = Some(record & !self.context.payload);
    }

    /// The key at which it paused, if it did.
    pub fn paused_at(&self) -> Option<K> {
        self.paused_at
    }

    fn records(&self) -> &[K] {
        if let Node::Memory(records) = self.node { records } else { &self.buffer }
    }

    /// The records that are ready. The slice is empty only at the end of the stream.
    fn peek(&mut self, decoder: &mut Decoder) -> Result<&[K]> {
        while self.ready.is_empty() {
            let ready = match &mut self.node {
                Node::Memory(_) => None,
                Node::Disk(reader) => reader.next(decoder, &mut self.buffer)?,
                Node::Merge(operation, inputs) => {
                    let length = fill(*operation, inputs, decoder, &mut self.buffer)?;
                    (length > 0).then_some(0..length)
                }
            };
            let Some(ready) = ready else { return Ok(&[]) };
            self.ready = ready;
        }
        Ok(&self.records()[self.ready.clone()])
    }

    fn consume(&mut self, records: usize) {
        self.ready.start += records;
        if !matches!(self.node, Node::Merge(..)) {
            self.context.progress.add(records);
        }
    }
}

/// Fills `buffer` from two streams, until it is full or they end. Returns the number of records
/// written.
fn fill<K: Key>(
    operation: Operation,
    [left, right]: &mut [Stream<K>; 2],
    decoder: &mut Decoder,
    buffer: &mut [K],
) -> Result<usize> {
    let (context, mut filled) = (left.context, 0);
    while filled < buffer.len() {
        let a = left.peek(decoder)?;
        if a.is_empty() && operation == Operation::Minus {
            break;
        }
        let (b, out) = (right.peek(decoder)?, &mut buffer[filled..]);
        if a.is_empty() && b.is_empty() {
            break;
        }
        let (l, r, n) = combine(operation, a, b, &context, out);
        left.consume(l);
        right.consume(r);
        filled += n;
    }
    Ok(filled)
}

/// One step of a merge. Sets often cover disjoint ranges of keys, so it first tries to copy or skip
/// a whole slice.
fn combine<K: Key>(
    operation: Operation,
    a: &[K],
    b: &[K],
    context: &PassContext<K>,
    out: &mut [K],
) -> MergeCounts {
    let PassContext { payload, members, .. } = *context;
    // As many records of `low` as fit, if they all come before `high`.
    let free_capacity = out.len();
    let stretch = |low: &[K], high: &[K]| {
        let length = low.len().min(free_capacity);
        let last = *low[..length].last()?;
        high.first().is_none_or(|&first| last | payload < first | payload).then_some(length)
    };
    match (stretch(a, b), stretch(b, a), operation) {
        (Some(n), ..) => {
            out[..n].copy_from_slice(&a[..n]);
            (n, 0, n)
        }
        (_, Some(n), Operation::Union) => {
            out[..n].copy_from_slice(&b[..n]);
            (0, n, n)
        }
        (_, Some(n), Operation::Minus) => (0, n, 0),
        (.., Operation::Union) => records::union(a, b, payload, out),
        (.., Operation::Minus) => records::minus(a, b, [payload, members], out),
    }
}
