//! The published crystal level: its heuristic Hα + Hβ, and its keys. `docs/crystal.md` defines the
//! terms.
//!
//! A *mask* has a bit for each cell of the 5×5 core: the diagonal, then the cells below it, then
//! their transposes. An abstract cell is 7 times its row plus its column.

use super::keys::ones;
use super::{Checked, Failure, HeuristicCache, on_threads, require};

const POINTS: usize = 17;

/// A mask has an entry for each of the 24 cells of the rim, and then for each of its points.
const ENTRIES: usize = 24 + POINTS;

/// A table has only the masks that are at least their transpose.
const TABLE_BYTES: usize = 1024 * 1025 / 2 * 32 * ENTRIES;

const fn transpose_mask(mask: u32) -> u32 {
    mask & 31 | (mask >> 5 & 1023) << 15 | (mask >> 15) << 5
}

/// Precomputed data for a cell of the board.
#[derive(Clone, Copy, Default)]
struct Cell {
    number: u8,
    abstracted: u8,
    /// Which of the 25 remainders it has.
    remainder: u8,
    mask: u32,
}

pub struct Published<'a> {
    /// The distance tables d and dN.
    tables: [&'a [u8]; 2],
    /// Indexed by 16 times the row plus the column.
    cells: [Cell; 256],
    /// For each abstract cell: its bit or 0, its number along the rim, and its four rays.
    bits: [u32; 49],
    rim_numbers: [usize; 49],
    rays: Vec<[Vec<usize>; 4]>,
    /// The cell of each bit of a mask.
    core: Vec<u16>,
    targets: u32,
}

/// The fixtures of a level that is claimed to be the published one.
pub struct Layout<'a> {
    pub rows: u16,
    pub columns: u16,
    pub targets: &'a [u16],
    pub gates: &'a [u16],
    pub exit: u16,
}

pub fn transpose(cell: u16) -> u16 {
    cell.swap_bytes()
}

impl<'a> Published<'a> {
    pub fn new(level: Layout, points: usize, tables: Vec<&'a [u8]>) -> Checked<Self> {
        let below = || (3..8).flat_map(|row| (3..row).map(move |column| row << 8 | column));
        let core: Vec<u16> = (3..8)
            .map(|line| line << 8 | line)
            .chain(below())
            .chain(below().map(transpose))
            .collect();
        let mask = |cell: u16| core.iter().position(|&at| at == cell).map_or(0, |bit| 1 << bit);
        let is_target = |cell: &u16| (cell >> 8).abs_diff(5).max((cell & 255).abs_diff(5)) == 2;
        let is_laid_out = (level.rows, level.columns, level.exit, points)
            == (11, 11, 0x0a0a, POINTS)
            && level.gates == [0x090a, 0x0a09]
            && level.targets.len() == 16
            && level.targets.iter().all(is_target);
        require(is_laid_out, "it uses the published heuristic on another level")?;
        let tables = <[&[u8]; 2]>::try_from(tables)
            .ok()
            .filter(|both| both.iter().all(|table| table.len() == TABLE_BYTES));
        let tables = tables.ok_or(Failure::Rejected("its tables have the wrong size".into()))?;

        let cell = |at: usize| {
            let [row, column] = [at / 16, at % 16].map(|line| line.min(10));
            let [near_row, near_column] = [row, column].map(|line| line.clamp(2, 8) - 2);
            Cell {
                number: (11 * row + column) as u8,
                abstracted: (7 * near_row + near_column) as u8,
                remainder: (5 * (row - near_row) + column - near_column) as u8,
                mask: mask((row << 8 | column) as u16),
            }
        };
        let bits: [u32; 49] =
            std::array::from_fn(|a| mask(((a / 7 + 2) << 8 | (a % 7 + 2)) as u16));
        let rays = |a: usize| {
            let (row, column) = (a / 7, a % 7);
            let (in_column, in_row) = (|row| 7 * row + column, |column| 7 * row + column);
            let up = (0..row).rev().map(in_column).collect();
            let left = (0..column).rev().map(in_row).collect();
            [up, (row + 1..7).map(in_column).collect(), left, (column + 1..7).map(in_row).collect()]
        };
        Ok(Self {
            tables,
            cells: std::array::from_fn(cell),
            rim_numbers: std::array::from_fn(|a| bits[..a].iter().filter(|&&bit| bit == 0).count()),
            rays: (0..49).map(rays).collect(),
            targets: level.targets.iter().map(|&cell| mask(cell)).sum(),
            bits,
            core,
        })
    }

    fn cell(&self, cell: u16) -> &Cell {
        &self.cells[usize::from((cell >> 4 | cell) as u8)]
    }

    /// The table index of the abstract state with `mask` and the player at `a`.
    fn entry(&self, mask: u32, a: usize) -> usize {
        let (mask, a) = if mask < transpose_mask(mask) {
            (transpose_mask(mask), a % 7 * 7 + a / 7)
        } else {
            (mask, a)
        };
        let slot = match self.bits[a] {
            0 => self.rim_numbers[a],
            bit => 24 + (mask & (bit - 1)).count_ones() as usize,
        };
        let upper = mask as usize >> 15;
        (upper * (upper + 1) / 2 * 32 + (mask as usize & 0x7fff)) * ENTRIES + slot
    }

    pub fn heuristic(&self, state: &[u16], cache: &mut HeuristicCache) -> u32 {
        // `remainders` has five bits for the number of crystals with each remainder.
        let (mut mask, mut remainders, player) = (0, 0_u128, self.cell(state[0]));
        for cell in state[1..].iter().map(|&cell| self.cell(cell)) {
            (mask, remainders) = (mask | cell.mask, remainders + (1 << (5 * cell.remainder)));
        }
        let north_west =
            state.iter().fold(false, |any, &cell| any | (cell >> 8 < 3) & (cell & 255 < 3));
        let alpha = self.tables[usize::from(north_west)]
            [self.entry(mask | player.mask, player.abstracted.into())];
        // The count of the remainder (0, 0) follows from the other counts, so its field is reused
        // for the player's remainder.
        let name = remainders & !(31 << 60) | u128::from(player.remainder) << 60;
        if cache.by_number.len() > 50_000 {
            cache.by_number.clear();
        }
        u32::from(alpha) + *cache.by_number.entry(name).or_insert_with(|| self.beta(state))
    }

    fn beta(&self, state: &[u16]) -> u32 {
        let remainder = |&cell: &u16| {
            [self.cell(cell).remainder / 5, self.cell(cell).remainder % 5].map(|r| i32::from(r) - 2)
        };
        let r: Vec<[i32; 2]> = state.iter().map(remainder).collect();
        let end = |point: usize, leaver: usize| if point == leaver { 2 } else { 0 };
        let walks = |leaver: usize| {
            (0..POINTS)
                .flat_map(|point| r[point].map(|from| (from - end(point, leaver)).abs()))
                .sum()
        };
        let totals: Vec<i32> = (0..POINTS).map(walks).collect();
        let fetching = |waiter: usize| {
            let detour = |helper: usize, leaver: usize, axis: usize| {
                let (from, via, to) = (r[helper][axis], r[waiter][axis], end(helper, leaver));
                totals[leaver] + (from - via).abs() + (via - to).abs() - (from - to).abs()
            };
            let pairs = (0..POINTS)
                .filter(|&helper| helper != waiter)
                .flat_map(|helper| (0..POINTS).map(move |leaver| (helper, leaver)));
            pairs
                .map(|(helper, leaver)| detour(helper, leaver, 0).min(detour(helper, leaver, 1)))
                .min()
        };
        let waiters = (1..POINTS).filter(|&point| r[point] != [0, 0] && r[point] != [2, 2]);
        waiters.map(fetching).chain([totals.iter().copied().min()]).max().flatten().unwrap_or(0)
            as u32
    }

    /// Checks that the tables are consistent. The abstraction is symmetric under transposition, so
    /// checking the stored masks covers all moves.
    pub fn check_tables(&self, threads: usize) -> Checked {
        require(self.tables[0][self.entry(self.targets, 48)] == 0, "a table is not 0 on the goal")?;
        let is_stored =
            |&mask: &u32| mask >= transpose_mask(mask) && mask.count_ones() as usize <= POINTS;
        let check_part = |thread: usize| {
            let masks = (thread..1024)
                .step_by(threads)
                .flat_map(|upper| (upper as u32) << 15..(upper as u32 + 1) << 15);
            require(
                masks.filter(is_stored).all(|mask| self.is_consistent_at(mask)),
                "a table falls by more than a move allows",
            )
        };
        on_threads(threads, check_part).map(drop)
    }

    fn is_consistent_at(&self, mask: u32) -> bool {
        let ([direct, by_corner], bits) = (self.tables, &self.bits);
        let (outside, mut holds) = (POINTS - mask.count_ones() as usize, true);
        let values = |entry: usize| [direct[entry], by_corner[entry]];
        let is_valid = |&a: &usize| if bits[a] == 0 { outside >= 1 } else { mask & bits[a] != 0 };
        let mut own = [[0; 2]; 49];
        (0..49).filter(is_valid).for_each(|a| own[a] = values(self.entry(mask, a)));
        for a in (0..49).filter(is_valid) {
            let mut goes_to = |next: [u8; 2]| {
                holds &= (own[a][0] <= next[0].saturating_add(1))
                    & (own[a][1] <= next[1].saturating_add(1));
            };
            // How many points on the rim are not the player.
            let others = outside - usize::from(bits[a] == 0);
            for ray in self.rays[a].iter().filter(|ray| !ray.is_empty()) {
                if let Some(&point) = ray.iter().find(|&&b| mask & bits[b] != 0) {
                    goes_to(own[point]);
                    continue;
                }
                ray.iter().filter(|&&b| bits[b] == 0 && others >= 1).for_each(|&b| goes_to(own[b]));
                goes_to(values(self.entry(mask & !bits[a] | bits[ray[0]], ray[0])));
            }
        }
        holds && own[0][1] <= own[0][0]
    }

    /// From the most significant bit down, a key has: the mask; the k cells outside the core; and a
    /// payload bit for each point, those outside the core first. Cells are numbered in reading
    /// order. The ith outside cell has its low 3 bits in field i, and sets the bit 3k + i + cell /
    /// 8. Of a state and its transpose, the key encodes the one with the greater mask; ties go to
    /// the greater set of cells, and then to the lesser player.
    pub fn pack(&self, state: &[u16], transposed: bool, key: &mut [u64]) {
        let view = |turn: fn(u16) -> u16| {
            let cells = state.iter().map(|&cell| self.cell(turn(cell)));
            let (mask, board) = cells.fold((0, 0_u128), |(mask, board), cell| {
                (mask | cell.mask, board | 1 << cell.number)
            });
            (mask, board, !turn(state[0]))
        };
        let plain = view(|cell| cell);
        let is_turned = transposed && transpose_mask(plain.0) >= plain.0 && view(transpose) > plain;
        let cells =
            || state.iter().map(|&cell| self.cell(if is_turned { transpose(cell) } else { cell }));
        let (mask, mut outside) = cells().fold((0, 0_u128), |(mask, outside), cell| {
            (mask | cell.mask, outside | u128::from(cell.mask == 0) << cell.number)
        });
        let player = cells().next().copied().unwrap_or_default();
        let earlier =
            cells().filter(|cell| (cell.mask, cell.number) < (player.mask, player.number)).count();
        let (count, mut code) = (outside.count_ones(), 0_u128);
        for i in 0..count {
            let number = outside.trailing_zeros();
            code |= u128::from(number % 8) << (3 * i) | 1 << (3 * count + i + number / 8);
            outside &= outside - 1;
        }
        let whole = u128::from(mask) << 103 | code << POINTS | 1 << earlier;
        key.iter_mut().rev().zip([whole, whole >> 64]).for_each(|(word, part)| *word = part as u64);
    }

    /// The points of a key, in the order of their payload bits.
    pub fn unpack(&self, key: &[u64]) -> Option<[u16; POINTS]> {
        let whole = key.iter().fold(0, |whole, &word| whole << 64 | u128::from(word));
        let (mask, code) = ((whole >> 103) as u64, whole << 25 >> (25 + POINTS));
        let count = POINTS.checked_sub(mask.count_ones() as usize)?;
        let outside = ones((code >> (3 * count)) as u64).enumerate().map(|(i, bit)| {
            let number = 8 * (bit - i) + (code.unbounded_shr(3 * i as u32) & 7) as usize;
            ((number / 11) << 8 | (number % 11)) as u16
        });
        let (mut all, mut points) =
            (outside.chain(ones(mask).map(|bit| self.core[bit])), [0; POINTS]);
        points.iter_mut().try_for_each(|point| all.next().map(|cell| *point = cell))?;
        all.next().is_none().then_some(points)
    }
}

pub fn players(key: &[u64]) -> impl Iterator<Item = usize> {
    ones(key[key.len() - 1] & ((1 << POINTS) - 1))
}
