//! Frontier search on tiles, for counts by the sorted engine. A record takes fewer bits than it
//! would with one field per cell.
//!
//! From the most significant bit down, a record holds the blank's cell, the Lehmer code of the
//! tiles, and the used-operator bits. The tiles are read along the short side of the board, and a
//! tile's *digit* counts the smaller tiles after it. A move along that side keeps all digits. A
//! move across takes one tile past a few others, and changes only the digits of those tiles.

use std::hint::select_unpredictable as select;

use super::Tiles;
use super::rules::{self, Board, Metric};
use crate::machine::cpu::Isa;
use crate::puzzles::grid::{Direction, Grid};
use crate::space::{Capabilities, Graph, Key, Multiplicity, Payload, Space, Tally};

pub const MAX_CELLS: usize = 64;

/// The used-operator bits: one for each direction, set if moving the blank that way would lead back
/// to a parent.
const USED_OPERATOR_BITS: u32 = 4;

/// The most records that are expanded together.
const BATCH: usize = 256;

fn bits_for(values: usize) -> u32 {
    values.next_power_of_two().ilog2()
}

pub fn key_bits(cells: usize) -> u32 {
    USED_OPERATOR_BITS + (1..=cells).map(bits_for).sum::<u32>()
}

pub struct FrontierTiles<K> {
    tiles: Tiles,
    /// The board with its short side as the width. Cells are numbered on this.
    upright: Grid,
    /// The tile that each piece is. The first start has them in order, so most digits are 0 near it.
    tile_of: Vec<u16>,
    digits: Vec<Field>,
    blank_offset: u32,
    /// For each cell of the blank, a slide for each direction in which it can go.
    slides: Vec<Vec<Slide<K>>>,
    transposition: Option<Transposition>,
}

#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    mask: u64,
}

struct Slide<K> {
    /// The used-operator bit that rules this slide out, and the used-operator bits of its
    /// successors.
    operator: u64,
    used_operators: u64,
    steps: Vec<Step<K>>,
}

/// A step of the blank to the next cell.
struct Step<K> {
    to: usize,
    /// The value to XOR into the blank's field.
    blank: K,
    /// The bit offset of the digits that change. `swaps` has the fields, relative to that offset,
    /// of each pair of neighbours that change places; it is empty for a move along the short side.
    offset: u32,
    swaps: Vec<[Field; 2]>,
}

/// The transposition symmetry. A class is stored as its state whose blank is below the diagonal. If
/// the blank is on the diagonal, it is stored as the state with the lesser key.
struct Transposition {
    /// The image of each piece and of each cell under transposition.
    names: [u8; MAX_CELLS],
    cells: [u8; MAX_CELLS],
}

/// The pieces in reading order on the upright board, and the blank's cell.
type Unpacked = ([u8; MAX_CELLS], usize);

impl Field {
    #[inline(always)]
    fn get(self, word: u64) -> u64 {
        word >> self.offset & self.mask
    }
}

impl<K: Key> Step<K> {
    /// Swaps the moving tile with one neighbour after another, in all `keys` at once. Of two
    /// neighbouring tiles, the first is the larger exactly if its digit is the larger.
    #[inline(always)]
    fn apply(&self, keys: &mut [K], words: &mut [u64; BATCH]) {
        let words = &mut words[..if self.swaps.is_empty() { 0 } else { keys.len() }];
        for (word, key) in words.iter_mut().zip(&*keys) {
            *word = key.bits_from(self.offset);
        }
        for &[first, second] in &self.swaps {
            for word in &mut *words {
                let (a, b) = (first.get(*word), second.get(*word));
                let is_larger = u64::from(a as i64 > b as i64);
                *word ^= (a ^ (b + 1 - is_larger)) << first.offset
                    | (b ^ (a - is_larger)) << second.offset;
            }
        }
        for (word, key) in words.iter().zip(&mut *keys) {
            *key = *key ^ K::placed(word ^ key.bits_from(self.offset), self.offset);
        }
        for key in keys {
            *key = *key ^ self.blank;
        }
    }
}

/// Transposes the used-operator bits: up and down are exchanged with left and right.
#[inline(always)]
fn transposed_operators(used_operators: u64) -> u64 {
    (used_operators << 2 | used_operators >> 2) % (1 << USED_OPERATOR_BITS)
}

impl<K: Key> FrontierTiles<K> {
    /// `names` is the relabelling of the tiles under transposition, if that symmetry is to be used.
    pub fn new(tiles: Tiles, names: Option<Vec<u16>>) -> Self {
        let upright = tiles.rules.upright().grid;
        let mut blank_offset = USED_OPERATOR_BITS;
        let field = |values| {
            let offset = blank_offset;
            blank_offset += bits_for(values);
            Field { offset, mask: (1 << bits_for(values)) - 1 }
        };
        let mut digits: Vec<Field> = (1..upright.cells()).map(field).collect();
        digits.reverse();
        let tile_of = rules::order(&tiles.rules.upright_board(&tiles.starts[0]));
        let mut this = Self {
            tiles,
            upright,
            tile_of,
            digits,
            blank_offset,
            slides: Vec::new(),
            transposition: None,
        };
        this.slides = (0..upright.cells()).map(|cell| this.slides_from(cell)).collect();
        this.transposition = names.map(|names| {
            let name = |piece| {
                this.tile_of.get(piece).map_or(0, |&tile| this.piece_of(names[usize::from(tile)]))
            };
            Transposition {
                names: std::array::from_fn(name),
                cells: std::array::from_fn(|cell| upright.transpose(cell) as u8),
            }
        });
        this
    }

    fn slides_from(&self, cell: usize) -> Vec<Slide<K>> {
        let slide = |direction: Direction| {
            let mut from = cell;
            let ray = self.upright.ray(cell, direction).take(self.tiles.rules.reach());
            let steps: Vec<_> =
                ray.map(|to| self.step(std::mem::replace(&mut from, to), to)).collect();
            let (own, opposite) = (1 << direction as u32, 1 << (direction as u32 ^ 1));
            // In the `multi` metric, a second move along the same line leads to nothing new.
            let used_operators =
                if self.tiles.rules.metric == Metric::Multi { own | opposite } else { opposite };
            (!steps.is_empty()).then_some(Slide { operator: own, used_operators, steps })
        };
        Direction::ALL.into_iter().filter_map(slide).collect()
    }

    fn step(&self, from: usize, to: usize) -> Step<K> {
        let mut fields = self.digits[from.min(to)..from.max(to)].to_vec();
        let offset = fields[fields.len() - 1].offset;
        fields.iter_mut().for_each(|field| field.offset -= offset);
        let mut swaps: Vec<[Field; 2]> = fields.array_windows().copied().collect();
        if to > from {
            swaps.reverse();
        }
        Step { to, blank: K::placed((from ^ to) as u64, self.blank_offset), offset, swaps }
    }

    fn piece_of(&self, tile: u16) -> u8 {
        self.tile_of.iter().position(|&other| other == tile).expect("a tile of the board") as u8
    }

    #[inline(always)]
    fn blank(&self, record: K) -> usize {
        record.bits_from(self.blank_offset) as usize
    }

    #[inline(always)]
    fn pack(&self, (pieces, blank): Unpacked) -> K {
        let (mut key, mut later) = (K::placed(blank as u64, self.blank_offset), u64::MAX);
        for (&piece, field) in pieces.iter().zip(&self.digits) {
            later ^= 1 << piece;
            key.or_bits((later & ((1 << piece) - 1)).count_ones().into(), field.offset);
        }
        key
    }

    /// Decodes the Lehmer code from the last digit back: each digit increments the later pieces
    /// that are not smaller than it, in one vector operation.
    #[inline(always)]
    fn unpack(&self, record: K) -> Unpacked {
        const AFTER: [[u8; MAX_CELLS]; 2] = [[0; MAX_CELLS], [1; MAX_CELLS]];
        let (mut pieces, mut digits) = ([0; MAX_CELLS], [0; MAX_CELLS]);
        for (digit, field) in digits.iter_mut().zip(&self.digits) {
            *digit = (record.bits_from(field.offset) & field.mask) as u8;
        }
        pieces.copy_from_slice(&digits);
        for (at, &digit) in digits[..self.digits.len()].iter().enumerate().rev() {
            let is_after = &AFTER.as_flattened()[MAX_CELLS - 1 - at..][..MAX_CELLS];
            for (piece, is_after) in pieces.iter_mut().zip(is_after) {
                *piece += u8::from(*piece >= digit) & is_after;
            }
        }
        (pieces, self.blank(record))
    }

    /// The transposed state, without used-operator bits.
    #[inline(always)]
    fn transposed(&self, record: K, Transposition { names, cells }: &Transposition) -> K {
        let ((pieces, blank), mut image) = (self.unpack(record), [0; MAX_CELLS]);
        let new_blank = usize::from(cells[blank]);
        for (place, &piece) in pieces[..self.digits.len()].iter().enumerate() {
            let cell = usize::from(cells[(place + usize::from(place >= blank)) % MAX_CELLS]);
            image[(cell - usize::from(cell > new_blank)) % MAX_CELLS] =
                names[usize::from(piece) % MAX_CELLS];
        }
        self.pack((image, new_blank))
    }

    /// Replaces each key by the canonical representative of its class, and adds the used-operator
    /// bits. All keys have their blank in the cell `blank`.
    #[inline(always)]
    fn canonicalise(&self, keys: &mut [K], blank: usize, used_operators: u64) {
        let transposition = self
            .transposition
            .as_ref()
            .filter(|transposition| usize::from(transposition.cells[blank]) >= blank);
        let Some(transposition) = transposition else {
            return keys.iter_mut().for_each(|key| *key = *key | K::placed(used_operators, 0));
        };
        for key in keys {
            let image = self.transposed(*key, transposition);
            let turn = self.blank(image) > blank || image < *key;
            let transposed =
                select(turn | (image == *key), transposed_operators(used_operators), 0);
            *key = select(turn, image, *key)
                | K::placed(select(turn, 0, used_operators) | transposed, 0);
        }
    }

    #[inline(always)]
    fn split(record: K) -> (K, u64) {
        let used_operators = record.bits_from(0) % (1 << USED_OPERATOR_BITS);
        (record ^ K::placed(used_operators, 0), used_operators)
    }
}

impl<K: Key> Space for FrontierTiles<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        let record = |start: &Board| {
            let (board, mut pieces) = (self.tiles.rules.upright_board(start), [0; MAX_CELLS]);
            pieces
                .iter_mut()
                .zip(rules::order(&board))
                .for_each(|(piece, tile)| *piece = self.piece_of(tile));
            let mut key = [self.pack((pieces, rules::blank(&board)))];
            self.canonicalise(&mut key, rules::blank(&board), 0);
            key[0]
        };
        self.tiles.starts.iter().map(record).collect()
    }

    fn successors(&self, record: K, out: &mut Vec<K>) {
        self.expand_all(&[record], out);
    }

    /// Sorted records come in long runs with the same blank, which are expanded in batches.
    fn expand_all(&self, mut records: &[K], out: &mut Vec<K>) -> usize {
        let (mut keys, mut words) = (records[..records.len().min(BATCH)].to_vec(), [0; BATCH]);
        Isa::best().run(
            #[inline(always)]
            || {
                while let Some(blank) = records.first().map(|&record| self.blank(record)) {
                    let alike = records
                        .iter()
                        .take(BATCH)
                        .take_while(|&&record| self.blank(record) == blank);
                    let batch;
                    (batch, records) = records.split_at(alike.count());
                    for slide in &self.slides[blank] {
                        let mut movers = 0;
                        for (key, used_operators) in batch.iter().map(|&record| Self::split(record))
                        {
                            keys[movers] = key;
                            movers += usize::from(used_operators & slide.operator == 0);
                        }
                        for step in &slide.steps {
                            step.apply(&mut keys[..movers], &mut words);
                            let first = out.len();
                            out.extend_from_slice(&keys[..movers]);
                            self.canonicalise(&mut out[first..], step.to, slide.used_operators);
                        }
                    }
                }
            },
        );
        0
    }

    fn describe(&self, record: K) -> Vec<String> {
        let key = Self::split(record).0;
        let image =
            self.transposition.as_ref().map(|transposition| self.transposed(key, transposition));
        let write = |key| {
            let (pieces, blank) = self.unpack(key);
            let mut board: Board = pieces[..self.digits.len()]
                .iter()
                .map(|&piece| self.tile_of[usize::from(piece)])
                .collect();
            board.insert(blank, 0);
            self.tiles.write(&self.tiles.rules.original_board(&board))
        };
        [key].into_iter().chain(image.filter(|&image| image != key)).map(write).collect()
    }

    fn graph(&self) -> Graph {
        self.tiles.graph()
    }

    fn branching(&self) -> usize {
        self.slides
            .iter()
            .map(|slides| slides.iter().map(|slide| slide.steps.len()).sum())
            .max()
            .unwrap_or(1)
    }

    fn payload(&self) -> Payload {
        Payload::UsedOperators(USED_OPERATOR_BITS)
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        Capabilities { multiplicity: Some(self), ..Capabilities::default() }
    }
}

impl<K: Key> Multiplicity for FrontierTiles<K> {
    fn has_classes(&self) -> bool {
        self.transposition.is_some()
    }

    /// A state that is its own transpose has symmetric used-operator bits. Few other states do, so
    /// that cheap test comes before the transposition.
    #[inline(always)]
    fn tally(&self, record: K, _scratch: &mut Vec<K>) -> Tally {
        let Some(transposition) = &self.transposition else {
            return Tally { states: 1, classes: 1 };
        };
        let ((key, used_operators), blank) = (Self::split(record), self.blank(record));
        let is_symmetric = usize::from(transposition.cells[blank]) == blank
            && transposed_operators(used_operators) == used_operators
            && self.transposed(key, transposition) == key;
        Tally { states: 2 - u64::from(is_symmetric), classes: 1 }
    }
}
