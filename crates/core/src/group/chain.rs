//! A stabiliser chain, by the Schreier–Sims method.
//!
//! Each level has a *base point*, and holds the orbit of that point under the subgroup that fixes
//! the earlier base points, with a transversal. The product of the orbits' sizes never exceeds the
//! group's order, and equals it once the chain is complete. So a chain that reaches a known upper
//! bound on the order is complete however it was built, and randomised Schreier–Sims often reaches
//! the bound with a few elements. Otherwise the deterministic algorithm sifts every Schreier
//! generator. Either way the result is exact.

use num_bigint::BigUint;

use super::{BaseImageRanking, Permutation};

/// Construction gives up beyond this many bytes of point images, or steps (a few seconds).
pub const MAX_CHAIN_BYTES: u64 = 40 << 20;
const MAX_STEPS: usize = 1 << 30;

/// The randomised phase ends when this many elements per point have sifted to the identity in a
/// row. If an orbit lacks one point, only about one random element in `degree` reveals that.
const IDLE_SIFTS_PER_POINT: usize = 8;

pub struct StabiliserChain {
    degree: usize,
    levels: Vec<Level>,
    images: usize,
    max_bytes: u64,
    steps: usize,
}

struct Level {
    base: u16,
    generators: Vec<Permutation>,
    /// The orbit and its inverse transversal: each point with an element that maps it to the base
    /// point. The base point itself comes first, and its element, the identity, is left empty.
    orbit: Vec<(u16, Permutation)>,
    /// Each point's index in `orbit`. Empty while the orbit holds only the base point.
    places: Vec<Option<u16>>,
}

impl Level {
    fn new(base: u16) -> Self {
        Self {
            base,
            generators: Vec::new(),
            orbit: vec![(base, Permutation::default())],
            places: Vec::new(),
        }
    }

    /// One step of sifting: applies to `images` the transversal element that maps `point` to the
    /// base point. `None` if `point` is not in the orbit.
    fn strip(&self, point: u16, images: &mut [u16]) -> Option<()> {
        if point != self.base {
            let back = &self.orbit[usize::from((*self.places.get(usize::from(point))?)?)].1;
            images.iter_mut().for_each(|image| *image = back[usize::from(*image)]);
        }
        Some(())
    }

    /// The product of the transversal element that maps the base point to `orbit[at]`, and then
    /// `generator`.
    fn transversal_times(&self, at: usize, generator: &Permutation) -> Permutation {
        let mut product = generator.clone();
        for (&from, &to) in self.orbit[at].1.iter().zip(generator) {
            product[usize::from(from)] = to;
        }
        product
    }
}

impl StabiliserChain {
    /// The approximate memory use of the chain.
    pub fn bytes(&self) -> u64 {
        (self.images * size_of::<u16>()) as u64
    }

    /// Builds the chain of the group that `generators` generate on `degree` points, with a base
    /// that begins with `prefix`. `at_most` is a known upper bound on the group's order. `None` if
    /// construction exceeds the limit on memory or steps.
    pub fn new(
        degree: usize,
        generators: &[Permutation],
        prefix: &[u16],
        at_most: Option<&BigUint>,
    ) -> Option<Self> {
        Self::within(MAX_CHAIN_BYTES, degree, generators, prefix, at_most)
    }

    /// The same with a lower limit on memory.
    pub fn within(
        max_bytes: u64,
        degree: usize,
        generators: &[Permutation],
        prefix: &[u16],
        at_most: Option<&BigUint>,
    ) -> Option<Self> {
        let levels = || prefix.iter().map(|&base| Level::new(base)).collect();
        let empty = || Self { degree, levels: levels(), images: 0, max_bytes, steps: 0 };
        if let (Some(at_most), false) = (at_most, generators.is_empty()) {
            let mut chain = empty();
            chain.extend_randomly(generators, at_most)?;
            if chain.order() == *at_most {
                return Some(chain);
            }
        }
        let mut chain = empty();
        generators.iter().try_for_each(|generator| chain.add_and_complete(0, generator.clone()))?;
        Some(chain)
    }

    pub fn order(&self) -> BigUint {
        self.base_image_count(self.levels.len())
    }

    /// The number of distinct images of the first `count` base points under the group.
    pub fn base_image_count(&self, count: usize) -> BigUint {
        self.levels[..count].iter().map(|level| level.orbit.len()).product()
    }

    /// A ranking of the images of the first `count` base points. `None` if the ranks exceed 64
    /// bits.
    pub fn ranking(&self, count: usize) -> Option<BaseImageRanking> {
        BaseImageRanking::new(
            self.degree,
            self.levels[..count].iter().map(|level| &level.orbit[..]),
        )
    }

    /// The element `g` for which the `keys` of the points that it maps to the base points are least,
    /// in the order of the base. The keys of one orbit must be distinct.
    pub fn least_element(&self, keys: &[u32]) -> Permutation {
        let mut element = Permutation::identity(self.degree);
        let mut moved_keys = keys.to_vec();
        for level in self.levels.iter().filter(|level| level.orbit.len() > 1) {
            let points = level.orbit.iter().map(|&(point, _)| point);
            let least = points.min_by_key(|&point| moved_keys[usize::from(point)]);
            level.strip(least.expect("an orbit has a point"), &mut element);
            element.iter().zip(keys).for_each(|(&to, &key)| moved_keys[usize::from(to)] = key);
        }
        element
    }

    /// Every element is equally likely, since each is one product of inverse transversal elements.
    pub fn random_element(&self, random: &mut fastrand::Rng) -> Permutation {
        let mut element = Permutation::identity(self.degree);
        for level in &self.levels {
            level.strip(level.orbit[random.usize(..level.orbit.len())].0, &mut element);
        }
        element
    }

    /// Tests whether some element maps the first base points to `images`. If none does, the error
    /// is the length of the longest prefix of `images` for which one does.
    pub fn sift_base_image(&self, images: &[u16]) -> Result<(), usize> {
        let mut images = images.to_vec();
        for (at, level) in self.levels[..images.len()].iter().enumerate() {
            level.strip(images[at], &mut images[at..]).ok_or(at)?;
        }
        Ok(())
    }

    /// Sifts `element` through the levels from `first` on, and leaves the residue in it. Returns
    /// the level at which sifting fails, which may be a newly added one, or `None` if the element
    /// sifts to the identity.
    fn sift(&mut self, first: usize, element: &mut [u16]) -> Option<usize> {
        for (at, level) in self.levels.iter().enumerate().skip(first) {
            let point = element[usize::from(level.base)];
            self.steps += if point == level.base { 1 } else { self.degree };
            if level.strip(point, element).is_none() {
                return Some(at);
            }
        }
        let (moved, _) = (0..).zip(&*element).find(|(point, image)| point != *image)?;
        self.levels.push(Level::new(moved));
        Some(self.levels.len() - 1)
    }

    /// Adds a generator to a level, and closes its orbit.
    fn extend(&mut self, at: usize, generator: Permutation) -> Option<()> {
        let level = &mut self.levels[at];
        level.generators.push(generator);
        self.images += self.degree;
        let mut next = 0;
        while let Some(&(point, _)) = level.orbit.get(next) {
            for generator in &level.generators {
                let image = generator[usize::from(point)];
                if image != level.base
                    && level.places.get(usize::from(image)).is_none_or(Option::is_none)
                {
                    let back = level.transversal_times(next, generator).inverse();
                    level.places.resize(self.degree, None);
                    level.places[usize::from(image)] = Some(level.orbit.len() as u16);
                    level.orbit.push((image, back));
                    self.images += self.degree;
                }
            }
            if (self.images * size_of::<u16>()) as u64 > self.max_bytes || self.steps > MAX_STEPS {
                return None;
            }
            next += 1;
        }
        Some(())
    }

    /// Randomised Schreier–Sims: sifts random elements until they stop extending the chain, or its
    /// order reaches `at_most`.
    fn extend_randomly(&mut self, generators: &[Permutation], at_most: &BigUint) -> Option<()> {
        let mut idle = 0;
        for mut element in super::random_elements(generators) {
            idle += 1;
            if let Some(at) = self.sift(0, &mut element) {
                self.extend(at, element)?;
                idle = 0;
            } else if idle > IDLE_SIFTS_PER_POINT * self.degree
                || self.steps > MAX_STEPS
                || idle == 1 && self.order() == *at_most
            {
                break;
            }
        }
        Some(())
    }

    /// Deterministic Schreier–Sims: adds `element`, which must fix the base points before level
    /// `at`, to the group of that level, and sifts the new Schreier generators so that this level
    /// and the later ones stay complete.
    fn add_and_complete(&mut self, at: usize, element: Permutation) -> Option<()> {
        if self.sift(at, &mut element.clone()).is_none() {
            return (self.steps <= MAX_STEPS).then_some(());
        }
        let known = self.levels[at].orbit.len();
        self.extend(at, element)?;
        let generators = self.levels[at].generators.len();
        for point in 0..self.levels[at].orbit.len() {
            for generator in if point < known { generators - 1 } else { 0 }..generators {
                let level = &self.levels[at];
                let mut schreier = level.transversal_times(point, &level.generators[generator]);
                level
                    .strip(schreier[usize::from(level.base)], &mut schreier)
                    .expect("a closed orbit");
                self.add_and_complete(at + 1, schreier)?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn order_and_membership_agree_with_listing_the_group() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..300 {
            let degree = random.usize(1..8);
            let identity: Permutation = (0..degree as u16).collect();
            let mut draw = |whole: bool| {
                let mut element = identity.clone();
                let from = if whole { 0 } else { random.usize(..degree) };
                let to = if whole { degree } else { random.usize(from..=degree) };
                random.shuffle(&mut element[from..to]);
                element
            };
            let generators = [draw(false), draw(false), draw(false)];
            let (mut group, mut open) = (BTreeSet::new(), vec![identity.clone()]);
            while let Some(element) = open.pop() {
                if group.insert(element.clone()) {
                    open.extend(
                        generators.iter().map(|g| element.iter().map(|&p| g[p as usize]).collect()),
                    );
                }
            }

            let symmetric: BigUint = (1..=degree).product();
            for (prefix, at_most) in [(0, None), (degree, Some(&symmetric)), (degree / 2, None)] {
                let chain = StabiliserChain::new(degree, &generators, &identity[..prefix], at_most)
                    .unwrap();
                assert_eq!(chain.order(), group.len().into());
                let base_images: BTreeSet<_> =
                    group.iter().map(|element| &element[..prefix]).collect();
                assert_eq!(chain.base_image_count(prefix), base_images.len().into());
                let ranking = chain.ranking(prefix).unwrap();
                assert_eq!(ranking.count() as usize, base_images.len());
                for rank in 0..ranking.count() {
                    let (mut points, mut again) = (identity[..prefix].to_vec(), [0]);
                    ranking.apply(rank, &mut points);
                    let mut images: Vec<_> =
                        ranking.digit_levels().map(|(at, _)| points[at]).collect();
                    ranking.rank_all(&mut images, &mut again);
                    assert!(base_images.contains(&points[..]) && again == [rank]);
                }
                let images = &draw(true)[..prefix];
                assert_eq!(chain.sift_base_image(images).is_ok(), base_images.contains(images));
            }
        }
    }
}
