//! The keys of the tiles' frontier search, and their transposition.
//!
//! From the most significant bit down, a key holds the blank's cell, the Lehmer code of the tiles, and
//! some bits for a payload. A tile's *digit* counts the smaller tiles after it.

use std::ops::Range;

use strata_core::space::Key;

pub const MAX_CELLS: usize = 64;

/// This many keys are transposed together, one in each byte of a vector.
pub const LANES: usize = 32;

/// For each place, a digit or a piece of each key.
pub type Lanes = [[u8; LANES]; MAX_CELLS];

/// The pieces in reading order, and the blank's cell.
pub type Unpacked = ([u8; MAX_CELLS], usize);

/// The image of each piece and of each cell under transposition.
pub struct Transposition {
    pub names: [u8; MAX_CELLS],
    pub cells: [u8; MAX_CELLS],
}

impl Transposition {
    /// The image of a `place` in the order of the tiles, with the blank in the cell `blank`.
    #[inline(always)]
    fn place(&self, place: usize, blank: usize) -> usize {
        let cell = self.cells[(place + usize::from(place >= blank)) % MAX_CELLS];
        usize::from(cell - u8::from(cell > self.cells[blank])) % MAX_CELLS
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u32,
    pub mask: u64,
}

impl Field {
    #[inline(always)]
    pub fn get(self, word: u64) -> u64 {
        word >> self.offset & self.mask
    }
}

pub fn bits_for(values: usize) -> u32 {
    values.next_power_of_two().ilog2()
}

pub struct LehmerCode {
    pub digits: Vec<Field>,
    pub blank_offset: u32,
    /// Adjacent digits that lie within 32 bits, with the offset of those bits.
    windows: Vec<(u32, Range<usize>)>,
}

impl LehmerCode {
    pub fn new(cells: usize, payload_bits: u32) -> Self {
        let (mut digits, mut windows) = (Vec::new(), Vec::<(u32, Range<usize>)>::new());
        let mut offset = payload_bits;
        for values in 1..cells {
            let (place, end) = (cells - 1 - values, offset + bits_for(values));
            match windows.last_mut().filter(|window| end - window.0 <= u32::BITS) {
                Some((_, places)) => places.start = place,
                None => windows.push((offset, place..place + 1)),
            }
            digits.insert(0, Field { offset, mask: (1 << bits_for(values)) - 1 });
            offset = end;
        }
        Self { digits, blank_offset: offset, windows }
    }

    #[inline(always)]
    pub fn blank<K: Key>(&self, record: K) -> usize {
        record.bits_from(self.blank_offset) as usize
    }

    #[inline(always)]
    pub fn pack<K: Key>(&self, (pieces, blank): Unpacked) -> K {
        let (mut key, mut later) = (K::placed(blank as u64, self.blank_offset), u64::MAX);
        for (&piece, field) in pieces.iter().zip(&self.digits) {
            later ^= 1 << piece;
            key.or_bits((later & ((1 << piece) - 1)).count_ones().into(), field.offset);
        }
        key
    }

    /// Decodes from the last digit back: each digit increments the later pieces that are not smaller
    /// than it, in one vector operation.
    #[inline(always)]
    pub fn unpack<K: Key>(&self, record: K) -> Unpacked {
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

    /// The transposed state, without a payload.
    #[inline(always)]
    pub fn transposed<K: Key>(&self, record: K, transposition: &Transposition) -> K {
        let ((pieces, blank), mut image) = (self.unpack(record), [0; MAX_CELLS]);
        for (place, &piece) in pieces[..self.digits.len()].iter().enumerate() {
            image[transposition.place(place, blank)] =
                transposition.names[usize::from(piece) % MAX_CELLS];
        }
        self.pack((image, transposition.cells[blank].into()))
    }

    /// The same for up to [`LANES`] `keys` that have their blank in the cell `blank`.
    #[inline(always)]
    pub fn transpose_all<K: Key>(
        &self,
        keys: &[K],
        blank: usize,
        transposition: &Transposition,
        [pieces, image]: &mut [Lanes; 2],
    ) -> [K; LANES] {
        let tiles = self.digits.len();
        for (offset, places) in &self.windows {
            let mut words = [0; LANES];
            for (word, key) in words.iter_mut().zip(keys) {
                *word = key.bits_from(*offset) as u32;
            }
            for place in places.clone() {
                let (shift, mask) =
                    (self.digits[place].offset - offset, self.digits[place].mask as u32);
                let mut digits = [0; LANES];
                for lane in 0..LANES {
                    digits[lane] = (words[lane] >> shift & mask) as u8;
                }
                pieces[place] = digits;
            }
        }
        for place in (0..tiles).rev() {
            let digit = pieces[place];
            for later in &mut pieces[place + 1..tiles] {
                let mut piece = *later;
                for lane in 0..LANES {
                    piece[lane] += u8::from(piece[lane] >= digit[lane]);
                }
                *later = piece;
            }
        }
        for (place, pieces) in pieces[..tiles].iter().enumerate() {
            // Reading eight pieces at once keeps the loads from waiting for the stores.
            let names = image[transposition.place(place, blank)].as_chunks_mut::<8>().0;
            for (names, &pieces) in names.iter_mut().zip(pieces.as_chunks::<8>().0) {
                for (name, piece) in names.iter_mut().zip(pieces) {
                    *name = transposition.names[usize::from(piece) % MAX_CELLS];
                }
            }
        }
        // The digits are added up in memory. The compiler would vectorise a sum in registers across the
        // places, which is far slower than across the keys.
        let digits = pieces;
        for (place, &later) in image[..tiles].iter().enumerate() {
            digits[place] = [0; LANES];
            for (digit, &piece) in digits[..place].iter_mut().zip(&*image) {
                let mut sum = *digit;
                for lane in 0..LANES {
                    sum[lane] += u8::from((later[lane] as i8) < piece[lane] as i8);
                }
                *digit = sum;
            }
        }
        let mut images = [K::placed(transposition.cells[blank].into(), self.blank_offset); LANES];
        for (offset, places) in &self.windows {
            let mut words = [0; LANES];
            for place in places.clone() {
                // This keeps the compiler from vectorising across the places.
                std::hint::black_box(());
                let (digit, shift) = (digits[place], self.digits[place].offset - offset);
                for lane in 0..LANES {
                    words[lane] |= u32::from(digit[lane]) << shift;
                }
            }
            for (image, word) in images.iter_mut().zip(words) {
                *image = *image | K::placed(word.into(), *offset);
            }
        }
        images
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strata_core::space::Wide;

    #[test]
    fn many_keys_are_transposed_as_their_boards_are() {
        let mut random = fastrand::Rng::with_seed(3);
        for side in (2..=8).cycle().take(70) {
            let (tiles, blank) = (side * side - 1, random.usize(..side * side));
            let mut order = || {
                let mut pieces: [u8; MAX_CELLS] = std::array::from_fn(|piece| piece as u8);
                random.shuffle(&mut pieces[..tiles]);
                pieces
            };
            let cells = std::array::from_fn(|cell| (cell % side * side + cell / side) as u8);
            let (transposition, code) =
                (Transposition { names: order(), cells }, LehmerCode::new(tiles + 1, 4));
            let (mut keys, mut expected) = (Vec::<Wide<8>>::new(), Vec::<Wide<8>>::new());
            for _ in 0..=blank % LANES {
                let (pieces, mut image) = (order(), [0; MAX_CELLS]);
                let mut board: Vec<_> = pieces[..tiles].iter().map(Some).collect();
                board.insert(blank, None);
                let turned = (0..=tiles).filter_map(|cell| board[usize::from(cells[cell])]);
                for (name, &piece) in image.iter_mut().zip(turned) {
                    *name = transposition.names[usize::from(piece)];
                }
                keys.push(code.pack((pieces, blank)));
                expected.push(code.pack((image, cells[blank].into())));
            }
            let mut lanes = [[[0; LANES]; MAX_CELLS]; 2];
            let found = code.transpose_all(&keys, blank, &transposition, &mut lanes);
            assert_eq!(found[..keys.len()], expected);
            assert_eq!(code.transposed(keys[0], &transposition), expected[0]);
        }
    }
}
