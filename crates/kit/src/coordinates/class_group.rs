//! The group under which classes are counted: symmetries, and optionally inversion.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{BitFields, Map, Values};

/// A function from states to states that no map describes.
pub type Transform = Arc<dyn Fn(&[u32]) -> Values + Send + Sync>;

#[derive(Clone)]
pub struct ClassGroup {
    pub fields: BitFields,
    /// A group, with the identity.
    pub symmetries: Vec<Map>,
    /// Inversion, if classes are closed under it. It must commute with the symmetries.
    pub invert: Option<Transform>,
    /// If states are cosets, this gives the representative of an image's coset.
    pub normalise: Option<Transform>,
}

impl ClassGroup {
    /// The memory for each code and symmetry.
    pub const ENTRY_BYTES: u64 = 14;

    /// `symmetries` may be empty, for the trivial group.
    pub fn new(fields: &BitFields, mut symmetries: Vec<Map>) -> Self {
        if symmetries.is_empty() {
            symmetries.push(Map::in_place(fields, |_, value| value));
        }
        Self { fields: fields.clone(), symmetries, invert: None, normalise: None }
    }

    pub fn order(&self) -> u64 {
        (self.symmetries.len() as u64) << u32::from(self.invert.is_some())
    }

    /// How the image of `from` under each symmetry compares with `state`.
    fn compare<'a>(&'a self, from: &'a [u32], state: &'a [u32]) -> impl Iterator<Item = Ordering> {
        self.symmetries.iter().map(move |symmetry| {
            let image = symmetry.image(&self.fields, from);
            match &self.normalise {
                Some(normalise) => normalise(&image.collect::<Values>())[..].cmp(state),
                None => image.cmp(state.iter().copied()),
            }
        })
    }

    pub fn stabiliser_order(&self, state: &[u32]) -> u64 {
        let fixing = |from: &[u32]| self.compare(from, state).filter(|order| order.is_eq()).count();
        (fixing(state) + self.invert.as_ref().map_or(0, |invert| fixing(&invert(state)))) as u64
    }

    /// True if no symmetry makes `state` less.
    pub fn is_least(&self, state: &[u32]) -> bool {
        self.compare(state, state).all(Ordering::is_ge)
    }

    /// True if no symmetry makes the inverse of `state` less than `state`.
    pub fn is_least_beside_inverse(&self, state: &[u32]) -> bool {
        let is_least =
            |invert: &Transform| self.compare(&invert(state), state).all(Ordering::is_ge);
        self.invert.as_ref().is_none_or(is_least)
    }
}
