//! Where a key holds each variable: as the place of its value in its alphabet, in as few bits as that takes.

use crate::analysis::Alphabets;
use crate::model::{State, Task, Value, Variable};

#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u32,
    /// 0 for a variable that never changes.
    pub bits: u32,
}

impl Field {
    #[inline(always)]
    pub fn mask(self) -> u64 {
        (1 << self.bits) - 1
    }

    #[inline(always)]
    pub fn get(self, words: &[u64]) -> u64 {
        let word = self.offset as usize / 64;
        let pair = u128::from(*words.get(word + 1).unwrap_or(&0)) << 64 | u128::from(words[word]);
        (pair >> (self.offset % 64)) as u64 & self.mask()
    }

    #[inline(always)]
    pub fn set(self, words: &mut [u64], code: u64) {
        let (word, change) =
            (self.offset as usize / 64, u128::from(self.get(words) ^ code) << (self.offset % 64));
        words[word] ^= change as u64;
        if let Some(above) = words.get_mut(word + 1) {
            *above ^= (change >> 64) as u64;
        }
    }
}

pub struct Layout {
    pub alphabets: Alphabets,
    /// The field of each variable that is not derived, from the lowest bits up. The translator of planning
    /// tasks puts related variables side by side, and its order compresses best.
    fields: Vec<Field>,
    pub bits: u32,
}

impl Layout {
    pub fn new(task: &Task) -> Self {
        let alphabets = Alphabets::new(task);
        let width = task.variables.width() as Variable;
        let (mut fields, mut offset) = (vec![Field { offset: 0, bits: 0 }; width as usize], 0);
        for variable in 0..width {
            if let bits @ 1.. = alphabets.of(variable).len().next_power_of_two().ilog2() {
                fields[variable as usize] = Field { offset, bits };
                offset += bits;
            }
        }
        Self { alphabets, fields, bits: offset }
    }

    #[inline(always)]
    pub fn field(&self, variable: Variable) -> Field {
        self.fields[variable as usize]
    }

    /// Writes a state into the zeroed `words` of a key, unless it has a value that is never reached.
    pub fn pack(&self, state: &[Value], words: &mut [u64]) -> Option<()> {
        for (variable, &value) in (0..).zip(state) {
            self.field(variable).set(words, self.alphabets.code(variable, value)?);
        }
        Some(())
    }

    /// Overwrites the first `values`.
    #[inline]
    pub fn unpack_into(&self, words: &[u64], values: &mut [Value]) {
        for ((variable, field), value) in (0..).zip(&self.fields).zip(values) {
            *value = self.alphabets.of(variable)[field.get(words) as usize];
        }
    }

    pub fn unpack(&self, words: &[u64]) -> State {
        let mut state = vec![0; self.fields.len()];
        self.unpack_into(words, &mut state);
        state
    }
}
