//! Crystal levels. A cell is 256 times its row plus its column, and a state is the player's cell and
//! then the crystals' in any order.

use serde::Deserialize;

use super::keys::SetKey;
use super::published::{self, Layout, Published, transpose};
use super::{Checked, HeuristicCache, Rules, are_distinct, has, require};

#[derive(Deserialize)]
pub struct Level {
    pub rows: u16,
    pub columns: u16,
    pub targets: Vec<u16>,
    pub gates: Vec<u16>,
    pub exit: u16,
    /// Whether one key stands for a state and its transpose.
    transposed: bool,
    /// Whether the heuristic and the keys are those of the published level.
    published: bool,
}

pub struct Crystal<'a> {
    level: Level,
    published: Option<Published<'a>>,
    /// True if every neighbour of the exit is a gate.
    is_sealed: bool,
    /// The places of a key are the cells in reading order. The player is numbered among the
    /// occupied ones.
    key: SetKey,
}

const DIRECTIONS: [(&str, i16); 4] = [("U", -256), ("D", 256), ("L", -1), ("R", 1)];

impl Level {
    fn covers(&self, cell: u16) -> bool {
        cell >> 8 < self.rows && cell & 255 < self.columns
    }

    fn step(&self, cell: u16, step: i16) -> Option<u16> {
        cell.checked_add_signed(step).filter(|&next| self.covers(next))
    }

    pub fn rules<'a>(self, start: &[u16], tables: Vec<&'a [u8]>) -> Checked<Crystal<'a>> {
        let fixtures = [&self.targets[..], &self.gates, &[self.exit]].concat();
        let is_sound = self.rows < 256 && self.columns < 256 && !start.is_empty();
        require(
            is_sound && fixtures.iter().all(|&cell| self.covers(cell)) && are_distinct(&fixtures),
            "its level is malformed",
        )?;
        let is_own_image =
            |cells: &[u16]| cells.iter().all(|&cell| cells.contains(&transpose(cell)));
        let is_symmetric = self.rows == self.columns
            && [&self.targets[..], &self.gates, &[self.exit]].into_iter().all(is_own_image);
        require(is_symmetric || !self.transposed, "it uses a symmetry that the level lacks")?;

        let Self { rows, columns, exit, .. } = self;
        let layout = Layout { rows, columns, targets: &self.targets, gates: &self.gates, exit };
        let published =
            self.published.then(|| Published::new(layout, start.len(), tables)).transpose()?;
        let mut beside =
            DIRECTIONS.iter().filter_map(|direction| self.step(self.exit, direction.1));
        let is_sealed = beside.all(|cell| self.gates.contains(&cell));
        let places = usize::from(self.rows) * usize::from(self.columns);
        let key = SetKey { stretch: start.len().min(63), players: start.len(), places };
        Ok(Crystal { level: self, published, is_sealed, key })
    }
}

impl Crystal<'_> {
    fn is_open(&self, state: &[u16]) -> bool {
        self.level.targets.iter().all(|&target| has(&state[1..], target))
    }

    fn pack_without_symmetry(
        &self,
        cells: impl Iterator<Item = u16>,
        key: &mut [u64],
    ) -> Option<()> {
        let place = |cell: u16| {
            usize::from(cell >> 8) * usize::from(self.level.columns) + usize::from(cell & 255)
        };
        let places: Vec<usize> = cells.map(place).collect();
        self.key.pack(
            places.iter().filter(|&&place| place < places[0]).count(),
            places.into_iter(),
            key,
        )
    }
}

impl Rules for Crystal<'_> {
    fn is_valid(&self, state: &[u16]) -> bool {
        let Level { gates, exit, .. } = &self.level;
        let is_barred = |cell: &u16| has(gates, *cell) || cell == exit;
        // The published heuristic assumes that the gates are passed once, and only by the player.
        let is_regular =
            || !state[1..].iter().any(is_barred) && (!is_barred(&state[0]) || self.is_open(state));
        state.len() == self.key.players
            && state.iter().all(|&cell| self.level.covers(cell))
            && are_distinct(state)
            && !has(&state[1..], *exit)
            && (self.published.is_none() || is_regular())
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        state[0] == self.level.exit
    }

    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        let (is_open, player, mut next) = (self.is_open(state), state[0], state.to_vec());
        for (name, step) in DIRECTIONS.into_iter().filter(|_| !self.is_goal(state)) {
            let onward = |&cell: &u16| {
                self.level.step(cell, step).filter(|to| is_open || !has(&self.level.gates, *to))
            };
            let mut ray = std::iter::successors(onward(&player), onward);
            if let Some(crystal) = ray.find_map(|cell| state.iter().position(|&at| at == cell)) {
                next.swap(0, crystal);
                visit(name, &next);
                next.swap(0, crystal);
            } else if let Some(cell) = onward(&player) {
                next[0] = cell;
                visit(name, &next);
                next[0] = player;
            }
        }
    }

    fn heuristic(&self, state: &[u16], cache: &mut HeuristicCache) -> u32 {
        if let Some(published) = &self.published {
            return published.heuristic(state, cache);
        }
        let distance =
            |a: u16, b: u16| u32::from((a >> 8).abs_diff(b >> 8) + (a & 255).abs_diff(b & 255));
        let nearest =
            |&cell: &u16| state.iter().map(|&point| distance(point, cell)).min().unwrap_or(0);
        let must_open =
            self.is_sealed && !self.is_goal(state) && !self.level.gates.contains(&state[0]);
        let filling =
            if must_open { self.level.targets.iter().map(nearest).sum::<u32>() + 2 } else { 0 };
        filling.max(nearest(&self.level.exit))
    }

    fn check_tables(&self, threads: usize) -> Checked {
        self.published.as_ref().map_or(Ok(()), |published| published.check_tables(threads))
    }

    fn key_bits(&self) -> (usize, usize) {
        if self.published.is_some() { (128, 17) } else { self.key.bits() }
    }

    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()> {
        if let Some(published) = &self.published {
            published.pack(state, self.level.transposed, key);
            return Some(());
        }
        let mut image = key.to_vec();
        self.pack_without_symmetry(state.iter().copied(), key)?;
        if self.level.transposed {
            self.pack_without_symmetry(state.iter().copied().map(transpose), &mut image)?;
            if *image < *key {
                key.copy_from_slice(&image);
            }
        }
        Some(())
    }

    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()> {
        let columns = usize::from(self.level.columns);
        let mut visit_as = |points: &mut [u16], player: usize| {
            points.get(player)?;
            points.swap(0, player);
            visit(points);
            points.swap(0, player);
            Some(())
        };
        if let Some(published) = &self.published {
            let mut points = published.unpack(key)?;
            return published::players(key).try_for_each(|player| visit_as(&mut points, player));
        }
        let (players, places) = self.key.unpack(key);
        let mut points: Vec<u16> = places
            .iter()
            .map(|place| ((place / columns) << 8 | (place % columns)) as u16)
            .collect();
        players.into_iter().try_for_each(|player| visit_as(&mut points, player))
    }

    fn describe(&self) -> (String, &'static str) {
        let place = |cell: &u16| format!("({},{})", (cell >> 8) + 1, (cell & 255) + 1);
        let gates: Vec<_> = self.level.gates.iter().map(place).collect();
        let gates = if gates.is_empty() { "none".into() } else { gates.join(" ") };
        (
            format!(
                "A crystal level. Gates: {gates}. Goal: the player on the exit, {}.",
                place(&self.level.exit)
            ),
            "moves",
        )
    }

    fn draw(&self, state: &[u16]) -> String {
        let Level { rows, columns, targets, gates, exit, .. } = &self.level;
        let mark = |cell: u16| match (
            state.iter().position(|&at| at == cell),
            usize::from(targets.contains(&cell)),
        ) {
            (Some(0), on_target) => ['@', '&'][on_target],
            (Some(_), on_target) => ['*', 'O'][on_target],
            _ if gates.contains(&cell) => '+',
            _ if cell == *exit => 'E',
            (None, on_target) => ['.', 'o'][on_target],
        };
        let row = |row: u16| (0..*columns).map(|column| mark(row << 8 | column)).collect();
        (0..*rows).map(row).collect::<Vec<String>>().join("/")
    }

    fn trusted(&self) -> Vec<String> {
        vec![match self.published {
            Some(_) => "The lemmas that every move is an abstract move or a walk that Hβ counts, and that Hβ never overestimates those walks.".into(),
            None => "The lemma that the heuristic `distance` never overestimates.".into(),
        }]
    }
}
