//! Moves and symmetries, both called *maps*, and their action on a part of the state.

use strata_core::group::Permutation;
use strata_core::space::Key;

use super::{BitFields, Values};

/// In a move table: the move is not allowed if the coordinate has this value.
pub const FORBIDDEN: u32 = u32::MAX;

/// Each coordinate takes its new value from one coordinate, through a table.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Map {
    /// The source of each coordinate.
    pub from: Permutation<u32>,
    /// For the code of each source value, the value that its destination gets.
    pub values: Vec<u32>,
}

impl Map {
    /// `value(to, source_value)` gives the new value of the coordinate `to`.
    pub fn new(
        fields: &BitFields,
        from: Permutation<u32>,
        value: impl Fn(usize, u32) -> u32,
    ) -> Self {
        let mut values = vec![0; fields.codes()];
        for (to, &from) in from.iter().enumerate() {
            for (old, new) in (0..).zip(&mut values[fields.codes_of(from as usize)]) {
                *new = value(to, old);
            }
        }
        Self { from, values }
    }

    /// A map under which no coordinate changes places.
    pub fn in_place(fields: &BitFields, value: impl Fn(usize, u32) -> u32) -> Self {
        Self::new(fields, Permutation::identity(fields.len()), value)
    }

    /// The values of the image, of which some may be [`FORBIDDEN`].
    #[inline(always)]
    pub fn image(&self, fields: &BitFields, values: &[u32]) -> impl Iterator<Item = u32> {
        let value = |from: usize| self.values[fields.first_code(from) + values[from] as usize];
        self.from.iter().map(move |&from| value(from as usize))
    }

    /// The image, unless the move is forbidden.
    pub fn apply(&self, fields: &BitFields, values: &[u32]) -> Option<Values> {
        self.image(fields, values).map(|value| (value != FORBIDDEN).then_some(value)).collect()
    }

    /// This map, and then `second`.
    pub fn then(&self, fields: &BitFields, second: &Self) -> Self {
        Self::new(fields, second.from.then(&self.from), |to, value| {
            let via = second.from[to] as usize;
            match self.values[fields.first_code(self.from[via] as usize) + value as usize] {
                FORBIDDEN => FORBIDDEN,
                value => second.values[fields.first_code(via) + value as usize],
            }
        })
    }

    /// The map that undoes this one, unless two values have the same image.
    pub fn inverse(&self, fields: &BitFields) -> Option<Self> {
        let mut inverse =
            Self { from: self.from.inverse(), values: vec![FORBIDDEN; fields.codes()] };
        for (to, &from) in self.from.iter().enumerate() {
            let pairs = (0..).zip(&self.values[fields.codes_of(from as usize)]);
            for (old, &new) in pairs.filter(|&(_, &new)| new != FORBIDDEN) {
                let entry = &mut inverse.values[fields.first_code(to) + new as usize];
                if std::mem::replace(entry, old) != FORBIDDEN {
                    return None;
                }
            }
        }
        Some(inverse)
    }

    pub fn is_partial(&self) -> bool {
        self.values.contains(&FORBIDDEN)
    }

    /// True if the map changes nothing wherever it is allowed.
    pub fn is_identity(&self, fields: &BitFields) -> bool {
        (0..fields.len()).all(|at| {
            let mut pairs = (0..).zip(&self.values[fields.codes_of(at)]);
            self.from[at] as usize == at && pairs.all(|(old, &new)| new == old || new == FORBIDDEN)
        })
    }
}

/// A part of the state: for each coordinate, a function of its value. The coordinates for which
/// that is constant are left out.
#[derive(Clone)]
pub struct View {
    /// What each code of the whole state shows.
    shown: Vec<u32>,
    /// The coordinates that are not left out, ascending, and their fields.
    kept: Vec<usize>,
    fields: BitFields,
}

impl View {
    /// `show(at, value)` must take each of the numbers from 0 to its maximum.
    pub fn new(whole: &BitFields, show: impl Fn(usize, u32) -> u32) -> Self {
        let shown = Map::in_place(whole, show).values;
        let size = |at: usize| shown[whole.codes_of(at)].iter().max().map_or(1, |most| most + 1);
        let kept: Vec<usize> = (0..whole.len()).filter(|&at| size(at) > 1).collect();
        Self { fields: BitFields::new(kept.iter().map(|&at| size(at))), kept, shown }
    }

    pub fn fields(&self) -> &BitFields {
        &self.fields
    }

    fn shown_of(&self, whole: &BitFields, values: &[u32]) -> impl Iterator<Item = u32> {
        self.kept.iter().map(|&at| self.shown[whole.first_code(at) + values[at] as usize])
    }

    pub fn show(&self, whole: &BitFields, values: &[u32]) -> Values {
        self.shown_of(whole, values).collect()
    }

    /// What it shows, as a key.
    pub fn key<K: Key>(&self, whole: &BitFields, values: &[u32]) -> K {
        self.fields.pack_from(self.shown_of(whole, values))
    }

    /// The place of the coordinate `at` in what the view shows, unless it is left out.
    pub fn place_of(&self, at: usize) -> Option<usize> {
        self.kept.binary_search(&at).ok()
    }

    /// What each value of the coordinate `at` shows.
    pub fn shown_by_value(&self, whole: &BitFields, at: usize) -> &[u32] {
        &self.shown[whole.codes_of(at)]
    }

    /// The action of `map` on what the view shows, if it has one. That is forbidden where `map` is
    /// forbidden for all values that look alike.
    pub fn project(&self, whole: &BitFields, map: &Map) -> Option<Map> {
        self.project_codes(whole, map, |_, _| true)
    }

    /// The same among only the states of which another view, `given`, shows these `values`.
    pub fn project_given(
        &self,
        whole: &BitFields,
        map: &Map,
        given: &Self,
        values: &[u32],
    ) -> Option<Map> {
        self.project_codes(whole, map, |at, code| {
            given.place_of(at).is_none_or(|place| given.shown[code] == values[place])
        })
    }

    /// The same among the states in which each coordinate has a code that `occurs`.
    fn project_codes(
        &self,
        whole: &BitFields,
        map: &Map,
        occurs: impl Fn(usize, usize) -> bool,
    ) -> Option<Map> {
        let (mut places, mut values) = (Vec::new(), vec![FORBIDDEN; self.fields.codes()]);
        for &to in &self.kept {
            let from = map.from[to] as usize;
            let place = self.kept.binary_search(&from).ok()?;
            places.push(place as u32);
            for code in whole
                .codes_of(from)
                .filter(|&code| map.values[code] != FORBIDDEN && occurs(from, code))
            {
                let new = self.shown[whole.first_code(to) + map.values[code] as usize];
                let entry = self.fields.first_code(place) + self.shown[code] as usize;
                if ![FORBIDDEN, new].contains(&std::mem::replace(&mut values[entry], new)) {
                    return None;
                }
            }
        }
        Some(Map { from: places.into(), values })
    }
}
