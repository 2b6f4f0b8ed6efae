//! Bit fields in keys. The words of a key are ordered from the most significant to the least.

/// Reads `width` bits, at most 64, starting at bit `offset`.
pub fn get(key: &[u64], offset: usize, width: usize) -> u64 {
    let word =
        |number: usize| key.len().checked_sub(number + 1).map_or(0, |at| u128::from(key[at]));
    let pair = word(offset / 64 + 1) << 64 | word(offset / 64);
    (pair >> (offset % 64) & ((1 << width) - 1)) as u64
}

/// Sets the bits of `value` from `offset` on.
pub fn put(key: &mut [u64], offset: usize, value: u64) {
    let pair = u128::from(value) << (offset % 64);
    for (word, part) in key.iter_mut().rev().skip(offset / 64).zip([pair, pair >> 64]) {
        *word |= part as u64;
    }
}

/// The number of bits needed to distinguish `count` values.
pub fn width(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}

pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// The layout of a key that holds a set of places and a player's number. From the lowest bit up:
/// the payload, in which bit `player % stretch` is set; the number `player / stretch`; and one bit
/// per place. If `stretch` is 0, there is no payload and the player's number is stored directly.
pub struct SetKey {
    pub stretch: usize,
    pub players: usize,
    pub places: usize,
}

impl SetKey {
    fn first_place(&self) -> usize {
        self.stretch + width(self.players.div_ceil(self.stretch.max(1)))
    }

    pub fn bits(&self) -> (usize, usize) {
        (self.first_place() + self.places, self.stretch)
    }

    pub fn pack(
        &self,
        player: usize,
        places: impl Iterator<Item = usize>,
        key: &mut [u64],
    ) -> Option<()> {
        put(key, 0, player.checked_rem(self.stretch).map_or(0, |bit| 1 << bit));
        put(key, self.stretch, (player / self.stretch.max(1)) as u64);
        places.for_each(|place| put(key, self.first_place() + place, 1));
        (player < self.players).then_some(())
    }

    /// The players' numbers, and the places in order.
    pub fn unpack(&self, key: &[u64]) -> (Vec<usize>, Vec<usize>) {
        let first = get(key, self.stretch, self.first_place() - self.stretch) as usize
            * self.stretch.max(1);
        let payload = if self.stretch == 0 { 1 } else { get(key, 0, self.stretch) };
        let places = (0..self.places).filter(|place| get(key, self.first_place() + place, 1) == 1);
        (ones(payload).map(|bit| first + bit).collect(), places.collect())
    }
}
