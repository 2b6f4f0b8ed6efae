//! The quickest way to make one move on a key: stretches of slots that go together are shifted, the
//! other slots that change are looked up, and the rest stays.

use super::fields::Fields;
use super::maps::{Maps, SLOTS_AT_ONCE};
use super::model::Move;
use crate::space::Key;

pub struct Recipe<K> {
    /// Its number among the maps.
    map: usize,
    still: K,
    stretches: Vec<Stretch>,
    /// The last is repeated to make fours.
    looked_up: Vec<[u8; 4]>,
}

struct Stretch {
    from: u32,
    to: u32,
    mask: u64,
}

impl<K: Key> Recipe<K> {
    pub fn new(fields: &Fields, action: &Move, map: usize) -> Self {
        let (from, mut still) = (|slot: usize| usize::from(action.from[slot]), K::zeroed());
        let (mut stretches, mut looked_up, mut slot) = (Vec::new(), Vec::new(), 0);
        while slot < fields.slots() {
            let mut bits = 0;
            let goes_along = |&later: &usize| {
                bits += fields.width(later);
                action.twist[later] == 0
                    && from(later) + slot == from(slot) + later
                    && fields.width(later) > 0
                    && bits < 64
            };
            let length = (slot..fields.slots()).take_while(goes_along).count();
            let last = slot + length.max(1) - 1;
            let mask = (1 << (slot..=last).map(|slot| fields.width(slot)).sum::<u32>()) - 1;
            match length {
                1.. if from(slot) == slot => still = still | K::placed(mask, fields.offset(last)),
                2.. => stretches.push(Stretch {
                    from: fields.offset(from(last)),
                    to: fields.offset(last),
                    mask,
                }),
                _ => looked_up.push(from(slot) as u8),
            }
            slot = last + 1;
        }
        let four = |slots: &[u8]| std::array::from_fn(|at| slots[at.min(slots.len() - 1)]);
        Self { map, still, stretches, looked_up: looked_up.chunks(4).map(four).collect() }
    }

    /// `shares` are as [`Maps::apply_one`] takes them.
    #[inline(always)]
    pub fn apply(&self, maps: &Maps<K>, shares: &[u32; SLOTS_AT_ONCE], key: K) -> K {
        let mut image = key & self.still | maps.apply_one(shares, &self.looked_up, self.map);
        for &Stretch { from, to, mask } in &self.stretches {
            image = image | K::placed(key.bits_from(from) & mask, to);
        }
        image
    }
}
