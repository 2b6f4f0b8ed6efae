//! Ranking by a stabiliser chain: a minimal perfect hash of the *base images*, the sequences of
//! points to which the group can map the base points. The ranks have no gaps, however small the
//! group is among all permutations. A rank is a mixed-radix number, whose digits are the orbit
//! indices that sifting finds at each level.

use super::Permutation;

/// A rank of 64 bits has no more digits than this.
pub const MAX_DIGITS: usize = 64;

pub struct BaseImageRanking {
    degree: usize,
    digits: Vec<Digit>,
    count: u64,
}

/// A level whose orbit has more than one point.
struct Digit {
    /// The level's index in the chain, and its base point.
    level: usize,
    base: u16,
    radix: u64,
    /// The digit of each point of the orbit.
    places: Vec<u16>,
    /// For each value of the digit, the transversal element that maps its point to the base point
    /// (`back`), and that element's inverse (`forth`). Each element takes `degree` entries.
    back: Vec<u16>,
    forth: Vec<u16>,
}

impl BaseImageRanking {
    /// Each of `orbits` begins with its base point, and lists each other point with an element that
    /// maps it to the base point. `None` if the ranks need more than 64 bits.
    pub(super) fn new<'a>(
        degree: usize,
        orbits: impl Iterator<Item = &'a [(u16, Permutation)]>,
    ) -> Option<Self> {
        let (mut digits, mut count) = (Vec::new(), 1u64);
        for (level, orbit) in orbits.enumerate().filter(|(_, orbit)| orbit.len() > 1) {
            count = count.checked_mul(orbit.len() as u64)?;
            let mut back: Vec<u16> = (0..degree as u16).collect();
            orbit[1..].iter().for_each(|(_, element)| back.extend(element));
            let (mut places, mut forth) = (vec![0; degree], back.clone());
            (0..).zip(orbit).for_each(|(place, &(point, _))| places[usize::from(point)] = place);
            for (at, &image) in back.iter().enumerate() {
                forth[at - at % degree + usize::from(image)] = (at % degree) as u16;
            }
            digits.push(Digit {
                level,
                base: orbit[0].0,
                radix: orbit.len() as u64,
                places,
                back,
                forth,
            });
        }
        Some(Self { degree, digits, count })
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The index and the base point of each level that has a digit in the rank.
    pub fn digit_levels(&self) -> impl Iterator<Item = (usize, u16)> {
        self.digits.iter().map(|digit| (digit.level, digit.base))
    }

    /// Ranks several base images at once, so that their memory accesses overlap. `images` is a
    /// matrix with a row for each of the [`digit_levels`](Self::digit_levels) and a column for each
    /// of `ranks`. It is overwritten.
    #[inline(always)]
    pub fn rank_all(&self, mut images: &mut [u16], ranks: &mut [u64]) {
        ranks.fill(0);
        for digit in &self.digits {
            let (line, later) = std::mem::take(&mut images).split_at_mut(ranks.len());
            for (point, rank) in line.iter_mut().zip(&mut *ranks) {
                *point = digit.places[usize::from(*point)];
                *rank = *rank * digit.radix + u64::from(*point);
            }
            for other in later.chunks_exact_mut(ranks.len()) {
                for (image, &place) in other.iter_mut().zip(&*line) {
                    *image = digit.back[usize::from(place) * self.degree + usize::from(*image)];
                }
            }
            images = later;
        }
    }

    /// Unranks: applies to `points` an element whose base image has this rank.
    #[inline(always)]
    pub fn apply(&self, mut rank: u64, points: &mut [u16]) {
        for digit in self.digits.iter().rev() {
            let forth = &digit.forth[(rank % digit.radix) as usize * self.degree..];
            points.iter_mut().for_each(|point| *point = forth[usize::from(*point)]);
            rank /= digit.radix;
        }
    }
}
