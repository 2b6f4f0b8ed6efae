//! Permutations, with their cycles, parity and orbits.

use std::ops::{Deref, DerefMut};

use num_traits::AsPrimitive;

/// The type of a point: `u16`, or `u32` where there can be more than 65,536.
pub trait Point: AsPrimitive<usize> {
    fn of(index: usize) -> Self;
}

impl Point for u16 {
    #[inline(always)]
    fn of(index: usize) -> Self {
        index as Self
    }
}

impl Point for u32 {
    #[inline(always)]
    fn of(index: usize) -> Self {
        index as Self
    }
}

/// A permutation as the image of each point. It dereferences to those images.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Permutation<P = u16>(Vec<P>);

impl<P: Point> Permutation<P> {
    pub fn identity(degree: usize) -> Self {
        (0..degree).map(P::of).collect()
    }

    #[inline(always)]
    pub fn image(&self, point: usize) -> usize {
        self.0[point].as_()
    }

    /// This permutation, and then `second`.
    #[inline]
    pub fn then(&self, second: &Self) -> Self {
        self.iter().map(|point| second[point.as_()]).collect()
    }

    pub fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        self.iter().enumerate().for_each(|(from, to)| inverse[to.as_()] = P::of(from));
        inverse
    }

    /// Its cycles, without its fixed points. Each begins with its least point.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let (mut seen, mut all) = (vec![false; self.len()], Vec::new());
        for first in 0..self.len() {
            let (mut cycle, mut point) = (Vec::new(), first);
            while !std::mem::replace(&mut seen[point], true) {
                cycle.push(point);
                point = self.image(point);
            }
            if cycle.len() > 1 {
                all.push(cycle);
            }
        }
        all
    }

    /// The fewest transpositions of which it is the product.
    pub fn transpositions(&self) -> usize {
        self.cycles().iter().map(|cycle| cycle.len() - 1).sum()
    }

    /// 0 if it is even, and 1 if it is odd.
    pub fn parity(&self) -> usize {
        self.transpositions() % 2
    }

    /// What a map does to an ascending `orbit` that it keeps, with the points numbered from 0.
    pub fn on_orbit(orbit: &[usize], image: impl Fn(usize) -> usize) -> Self {
        let place = |&point: &usize| P::of(orbit.binary_search(&image(point)).expect("an orbit"));
        orbit.iter().map(place).collect()
    }
}

/// The orbits of so many `points` under some `generators`, where `image` takes a generator and a point.
/// Each orbit is ascending, and they are in the order of their least points.
pub fn orbits<G>(
    points: usize,
    generators: &[G],
    image: impl Fn(&G, usize) -> usize,
) -> Vec<Vec<usize>> {
    let (mut seen, mut all) = (vec![false; points], Vec::new());
    for first in 0..points {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        let (mut orbit, mut next) = (vec![first], 0);
        while let Some(&point) = orbit.get(next) {
            let images = generators.iter().map(|generator| image(generator, point));
            orbit.extend(images.filter(|&image| !std::mem::replace(&mut seen[image], true)));
            next += 1;
        }
        orbit.sort_unstable();
        all.push(orbit);
    }
    all
}

impl<P> Deref for Permutation<P> {
    type Target = [P];

    #[inline(always)]
    fn deref(&self) -> &[P] {
        &self.0
    }
}

impl<P> DerefMut for Permutation<P> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [P] {
        &mut self.0
    }
}

impl<P> From<Vec<P>> for Permutation<P> {
    fn from(images: Vec<P>) -> Self {
        Self(images)
    }
}

impl<P> FromIterator<P> for Permutation<P> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = P>>(images: I) -> Self {
        Self(images.into_iter().collect())
    }
}

impl<'a, P> IntoIterator for &'a Permutation<P> {
    type Item = &'a P;
    type IntoIter = std::slice::Iter<'a, P>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

#[cfg(test)]
#[test]
fn a_permutation_has_its_cycles_parity_and_orbits() {
    // (0 2 4)(1 3), and (3 5).
    let [a, b] = [vec![2u16, 3, 4, 1, 0, 5, 6], vec![0, 1, 2, 5, 4, 3, 6]].map(Permutation::from);
    assert_eq!(a.cycles(), [vec![0, 2, 4], vec![1, 3]]);
    assert_eq!(a.then(&b).cycles(), [vec![0, 2, 4], vec![1, 5, 3]]);
    assert_eq!([a.parity(), a.then(&b).parity()], [1, 0]);
    assert_eq!(a.then(&a.inverse()), Permutation::identity(7));
    assert_eq!(*Permutation::<u16>::on_orbit(&[1, 3, 5], |point| a.image(point)), [1, 0, 2]);
    assert_eq!(orbits(7, &[a, b], Permutation::image), [vec![0, 2, 4], vec![1, 3, 5], vec![6]]);
}
