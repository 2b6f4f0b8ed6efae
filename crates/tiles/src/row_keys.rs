//! Permutations as rows of bits: the row key picks the row, and the order of the pieces within each
//! class picks the bit.
//!
//! The pieces are numbered class by class. A permutation's *row key* says which class stands in
//! each position. A move acts on positions, so it takes all permutations with one row key to one
//! other row key, and reorders their bits by a shuffle.

use std::sync::OnceLock;

use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::rank::shuffle::{Classes, Renaming, Shuffles};
use strata_core::rank::{Encoder, Multisets};
use strata_core::space::Edge;

/// The row keys for some classes of pieces, and the effect of a list of moves on each.
pub struct RowKeys {
    shuffles: Shuffles,
    /// Each move as `new[i] = old[move[i]]`.
    moves: Vec<Vec<usize>>,
    /// Every row key, ascending, at two bits per position with the first position most significant.
    /// Row keys that differ only in their last positions are then neighbours in memory. A plan needs only
    /// their number, so they are listed when first used.
    packed: OnceLock<Vec<u32>>,
    /// The edge of each row key under each move. Empty if that table is too large to keep.
    edges: Vec<Edge>,
}

impl RowKeys {
    /// The number of row keys for `classes`.
    pub fn count(classes: Classes) -> u32 {
        Multisets::new(&classes.sizes).expect("classes are small").count()
    }

    pub fn new(classes: Classes, renamings: &[Renaming], moves: Vec<Vec<usize>>) -> Self {
        Self {
            shuffles: Shuffles::with_symmetries(classes, renamings),
            moves,
            packed: OnceLock::new(),
            edges: Vec::new(),
        }
    }

    fn len(&self) -> usize {
        Self::count(self.shuffles.classes()) as usize
    }

    fn packed(&self) -> &[u32] {
        self.packed.get_or_init(|| {
            let mut packed = Vec::with_capacity(self.len());
            list(self.shuffles.classes().sizes, 0, &mut packed);
            packed
        })
    }

    /// The memory that [`tabulate`](Self::tabulate) takes.
    pub fn table_bytes(&self) -> u64 {
        (self.len() * self.moves.len() * size_of::<Edge>()) as u64
    }

    /// Finds all edges once, and keeps a table of them.
    pub fn tabulate(&mut self, threads: usize) -> Result<()> {
        const TASK: usize = 1 << 13;
        let moves = self.moves.len();
        let mut edges = vec![Edge { row: 0, shuffle: Default::default() }; self.len() * moves];
        threads::map(threads, edges.chunks_mut(TASK).enumerate(), |(task, edges)| {
            for (at, edge) in (task * TASK..).zip(edges) {
                *edge = self.find_edge(at / moves, at % moves);
            }
            Ok(())
        })?;
        self.edges = edges;
        Ok(())
    }

    pub fn shuffles(&self) -> &Shuffles {
        &self.shuffles
    }

    /// An upper bound on the memory held, in bytes.
    pub fn bytes(&self) -> u64 {
        (self.len() * size_of::<u32>() + size_of_val(&*self.edges)) as u64 + self.shuffles.bytes()
    }

    /// The row key that move `by` turns `row_key` into, and the shuffle σ that it applies to the
    /// row.
    #[inline(always)]
    pub fn edge(&self, row_key: u32, by: usize) -> Edge {
        match self.edges.get(row_key as usize * self.moves.len() + by) {
            Some(&edge) => edge,
            None => self.find_edge(row_key as usize, by),
        }
    }

    fn find_edge(&self, row_key: usize, by: usize) -> Edge {
        let (mut class_at, mut nth_at, mut counts) = ([0; 16], [0; 16], [0; 3]);
        for (position, class) in self.classes_of(row_key).enumerate() {
            (class_at[position], nth_at[position]) = (class, counts[class]);
            counts[class] += 1;
        }
        let sources = &self.moves[by];
        let moved = sources.iter().fold(0, |moved, &from| moved << 2 | class_at[from] as u32);
        let shuffle = self
            .shuffles
            .shuffle_of_move(sources.iter().map(|&from| (class_at[from], nth_at[from])));
        Edge { row: self.rank(moved), shuffle }
    }

    /// The row key of a permutation, and its bit within that row.
    pub fn locate(&self, pieces: &[usize]) -> (u32, u64) {
        let firsts = self.first_pieces();
        let (mut row_key, mut orders) = (0, [vec![], vec![], vec![]]);
        for &piece in pieces {
            let class = firsts.partition_point(|&first| first <= piece) - 1;
            row_key = row_key << 2 | class as u32;
            orders[class].push(piece - firsts[class]);
        }
        (self.rank(row_key), self.shuffles.bit([&orders[0], &orders[1], &orders[2]]))
    }

    /// The inverse of [`locate`](Self::locate), except that twins come in ascending order.
    pub fn pieces(&self, row_key: u32, bit: u64) -> Vec<usize> {
        let (firsts, mut orders) = (self.first_pieces(), self.shuffles.orders(bit));
        self.classes_of(row_key as usize).map(|c| firsts[c] + orders[c].remove(0)).collect()
    }

    /// The lowest piece of each class. The twins are the two lowest pieces of class 2.
    pub fn first_pieces(&self) -> [usize; 3] {
        let sizes = self.shuffles.classes().sizes;
        [0, sizes[0], sizes[0] + sizes[1]]
    }

    fn classes_of(&self, row_key: usize) -> impl Iterator<Item = usize> {
        let packed = self.packed()[row_key] as usize;
        (0..self.shuffles.classes().pieces()).rev().map(move |shift| packed >> (2 * shift) & 3)
    }

    fn rank(&self, packed: u32) -> u32 {
        self.packed().binary_search(&packed).expect("every row key is listed") as u32
    }
}

/// Appends, in ascending order, all row keys that start with `prefix` and have `left[class]` more
/// pieces of each class.
fn list(left: [usize; 3], prefix: u32, out: &mut Vec<u32>) {
    if left == [0; 3] {
        out.push(prefix);
    }
    for class in (0..3).filter(|&class| left[class] > 0) {
        let mut left = left;
        left[class] -= 1;
        list(left, prefix << 2 | class as u32, out);
    }
}
