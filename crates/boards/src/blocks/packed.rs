//! Sliding blocks for the sorted engine. A key has the first cell of each piece, its *anchor*, with those
//! of identical pieces in ascending order. Cells are numbered as if each row had one more, so that no
//! piece slides from one row into the next.

use strata_core::bits::ones;
use strata_core::space::{Capabilities, Goal, Graph, Key, MoveId, Moves, Space, StateSet, Vector};
use strata_kit::coordinates::BitFields;
use strata_kit::grid::Direction;

use super::Blocks;
use super::board::{EMPTY, Marks, WALL};

pub struct PackedBlocks<K> {
    blocks: Blocks,
    fields: BitFields,
    stride: u32,
    floor: u128,
    /// The cells of each piece if its anchor is cell 0, and those of its directions, in a row and in a
    /// column.
    shapes: Vec<(u128, [bool; 2])>,
    /// For each goal: the anchor of each piece that it names, and the cells that must be empty.
    goals: Vec<(Vec<(usize, u32)>, u128)>,
    key: std::marker::PhantomData<K>,
}

pub fn fields(blocks: &Blocks) -> BitFields {
    BitFields::new(vec![(blocks.grid.rows * (blocks.grid.columns + 1)) as u32; blocks.pieces.len()])
}

impl<K: Key> PackedBlocks<K> {
    pub fn new(blocks: Blocks) -> Self {
        let (fields, stride) = (fields(&blocks), blocks.grid.columns as u32 + 1);
        let mut this = Self {
            blocks,
            fields,
            stride,
            floor: 0,
            shapes: Vec::new(),
            goals: Vec::new(),
            key: Default::default(),
        };
        let Blocks { pieces, starts, goals, .. } = &this.blocks;
        let shapes = pieces.iter().map(|piece| {
            let cells = this.cells(&starts[0], |mark| mark == piece.label);
            (
                cells >> cells.trailing_zeros(),
                [Direction::Left, Direction::Up].map(|one| piece.directions.contains(&one)),
            )
        });
        let goal = |goal: &Marks| {
            let anchors = pieces
                .iter()
                .map(|piece| this.cells(goal, |mark| mark == piece.label).trailing_zeros());
            (
                anchors.enumerate().filter(|&(_, anchor)| anchor < u128::BITS).collect(),
                this.cells(goal, |mark| mark == EMPTY),
            )
        };
        let floor = this.cells(&starts[0], |mark| mark != WALL);
        (this.shapes, this.goals, this.floor) =
            (shapes.collect(), goals.iter().map(goal).collect(), floor);
        this
    }

    fn cells(&self, marks: &Marks, is_wanted: impl Fn(char) -> bool) -> u128 {
        let columns = self.blocks.grid.columns;
        marks
            .0
            .iter()
            .enumerate()
            .filter(|&(_, &mark)| is_wanted(mark))
            .map(|(cell, _)| 1 << (cell + cell / columns))
            .sum()
    }

    /// The key of `anchors`, of which only that of the piece `moved` may be out of order.
    #[inline(always)]
    fn key(&self, anchors: &mut [u32], moved: usize) -> K {
        anchors[self.blocks.pieces[moved].alike.clone()].sort_unstable();
        self.fields.pack(anchors)
    }

    fn anchors(&self, marks: &Marks) -> Vec<u32> {
        let anchor = |piece: &super::Piece| {
            let first = marks.0.iter().position(|&mark| mark == piece.label);
            first.map_or(u128::BITS, |cell| cell as u32 + cell as u32 / (self.stride - 1))
        };
        let mut anchors: Vec<u32> = self.blocks.pieces.iter().map(anchor).collect();
        self.blocks.pieces.iter().for_each(|piece| anchors[piece.alike.clone()].sort_unstable());
        anchors
    }

    fn anchors_of(&self, vector: &[u32]) -> Vec<u32> {
        vector.iter().map(|cell| cell + cell / (self.stride - 1)).collect()
    }

    fn occupied(&self, anchors: &[u32]) -> u128 {
        self.shapes.iter().zip(anchors).fold(0, |cells, (shape, anchor)| cells | shape.0 << anchor)
    }

    /// `None` if a piece is off the floor, or on another.
    fn marks(&self, anchors: &[u32]) -> Option<Marks> {
        let mut marks = Vec::from_iter(
            self.blocks.starts[0].0.iter().map(|&mark| if mark == WALL { WALL } else { EMPTY }),
        );
        for ((piece, shape), anchor) in self.blocks.pieces.iter().zip(&self.shapes).zip(anchors) {
            for cell in ones(shape.0).map(|offset| anchor + offset) {
                let mark = marks
                    .get_mut((cell - cell / self.stride) as usize)
                    .filter(|mark| **mark == EMPTY)?;
                *mark = (self.floor >> cell & 1 == 1).then_some(piece.label)?;
            }
        }
        Some(Marks(marks))
    }
}

impl<K: Key> Space for PackedBlocks<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        let mut starts: Vec<K> =
            self.blocks.starts.iter().filter_map(|start| self.key_of(start)).collect();
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    fn successors(&self, key: K, out: &mut Vec<K>) {
        let anchors = self.fields.unpack(key);
        let (empty, mut next) = (self.floor & !self.occupied(&anchors), anchors.clone());
        for (piece, (&(shape, [in_row, in_column]), &anchor)) in
            self.shapes.iter().zip(&anchors).enumerate()
        {
            let free = empty | shape << anchor;
            let fitting = ones(shape).fold(u128::MAX, |fitting, offset| fitting & free >> offset);
            let beside = |cells: u128, is_allowed: bool, step: u32| {
                if is_allowed { cells << step | cells >> step } else { 0 }
            };
            let mut reached = 1 << anchor;
            while let more @ 1.. = (beside(reached, in_row, 1)
                | beside(reached, in_column, self.stride))
                & fitting
                & !reached
            {
                reached |= more;
                if self.blocks.counts_steps {
                    break;
                }
            }
            for to in ones(reached ^ 1 << anchor) {
                next.copy_from_slice(&anchors);
                next[piece] = to;
                out.push(self.key(&mut next, piece));
            }
        }
    }

    fn describe(&self, key: K) -> Vec<String> {
        self.list_entries(key)
    }

    fn graph(&self) -> Graph {
        if self.blocks.counts_steps && self.blocks.starts.len() == 1 {
            Graph::Bipartite
        } else {
            Graph::Reversible
        }
    }

    fn branching(&self) -> usize {
        let empty = self.blocks.starts[0].0.iter().filter(|&&mark| mark == EMPTY).count();
        1 + self.shapes.len() * if self.blocks.counts_steps { 4 } else { empty + 4 }
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        Capabilities { goal: Some(self), paths: Some(self), ..Capabilities::default() }
    }
}

impl<K: Key> Goal for PackedBlocks<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        let is_met = |(places, empty): &(Vec<(usize, u32)>, u128)| {
            places.iter().all(|&(piece, anchor)| self.fields.value(&key, piece) == anchor as usize)
                && self.occupied(&self.fields.unpack(key)) & empty == 0
        };
        self.goals.iter().any(is_met).then_some(key)
    }
}

/// The states that are its goals.
impl<K: Key> StateSet for PackedBlocks<K> {
    fn contains(&self, state: &[u32]) -> bool {
        let anchors = self.anchors_of(state);
        self.goals.iter().any(|(places, empty)| {
            places.iter().all(|&(piece, anchor)| anchors[piece] == anchor)
                && self.occupied(&anchors) & empty == 0
        })
    }
}

impl<K: Key> Moves for PackedBlocks<K> {
    type State = Marks;

    fn start_states(&self) -> Vec<Marks> {
        self.blocks.starts.clone()
    }

    fn read(&self, text: &str) -> Option<Marks> {
        self.blocks.read_state(text).ok()
    }

    fn write(&self, state: &Marks) -> String {
        self.blocks.write(state)
    }

    fn vector(&self, state: &Marks) -> Vector {
        self.anchors(state).into_iter().map(|anchor| anchor - anchor / self.stride).collect()
    }

    fn state_of(&self, vector: &[u32]) -> Option<Marks> {
        self.marks(&self.anchors_of(vector))
    }

    fn vector_of(&self, key: K) -> Vector {
        self.fields.unpack(key).into_iter().map(|anchor| anchor - anchor / self.stride).collect()
    }

    fn states(&self, key: K) -> Vec<Marks> {
        Vec::from_iter(self.marks(&self.fields.unpack(key)))
    }

    fn key_of(&self, state: &Marks) -> Option<K> {
        Some(self.fields.pack(&self.anchors(state)))
    }

    fn moves(&self, state: &Marks) -> Vec<(MoveId, Marks)> {
        (0..).zip(self.blocks.moves(state)).map(|(id, (_, next))| (id, next)).collect()
    }

    fn move_name(&self, state: &Marks, id: MoveId) -> String {
        self.blocks.moves(state).swap_remove(id as usize).0
    }
}
