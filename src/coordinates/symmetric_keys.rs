//! Symmetry for the sorted engine: a class is stored as its least key.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::symmetries::Least;
use super::{BitFields, ClassGroup, LeastImage, Map, Values};
use crate::space::{Key, Tally};

/// The classes that a count reports.
#[derive(Clone)]
pub enum Counted {
    Nothing,
    /// Those under a group that contains the symmetries of the search.
    Supergroup(ClassGroup),
    /// Those under a subgroup of the symmetries of the search.
    Subgroup(ClassGroup),
}

pub struct SymmetricKeys {
    fields: BitFields,
    symmetries: Vec<Map>,
    /// The numbers of the symmetries under which some states have no image.
    partial: Vec<usize>,
    least: Option<LeastImage>,
    counted: Counted,
    /// Into how many classes of the subgroup a class with a trivial stabiliser splits.
    index: OnceLock<u64>,
}

impl SymmetricKeys {
    /// `symmetries` are those of the search, and are empty if it uses none.
    pub fn new(fields: &BitFields, symmetries: Vec<Map>, counted: Counted) -> Self {
        let least = (!symmetries.is_empty()).then(|| LeastImage::new(fields, &symmetries));
        let partial = (0..symmetries.len()).filter(|&at| symmetries[at].is_partial()).collect();
        Self { fields: fields.clone(), symmetries, partial, least, counted, index: OnceLock::new() }
    }

    pub fn fields(&self) -> &BitFields {
        &self.fields
    }

    pub fn has_classes(&self) -> bool {
        !matches!(self.counted, Counted::Nothing)
    }

    /// Whether `state` has an image under each symmetry, as every reachable state has.
    pub fn act_on(&self, state: &[u32]) -> bool {
        self.partial.iter().all(|&at| self.symmetries[at].apply(&self.fields, state).is_some())
    }

    /// Replaces each of `keys` by that of its class. If there are symmetries, this says how, and
    /// clears any payload.
    #[inline(always)]
    pub fn canonicalise<K: Key>(&self, keys: &mut [K]) -> Vec<Least> {
        self.least.as_ref().map(|least| least.canonicalise(keys)).unwrap_or_default()
    }

    /// The numbers of the symmetries that map one state to another.
    pub fn mapping(&self, from: &[u32], to: &[u32]) -> impl Iterator<Item = usize> {
        let maps =
            |&at: &usize| self.symmetries[at].image(&self.fields, from).eq(to.iter().copied());
        (0..self.symmetries.len()).filter(maps)
    }

    pub fn canonical<K: Key>(&self, key: K) -> K {
        let mut keys = [key];
        self.canonicalise(&mut keys);
        keys[0]
    }

    /// The states of the class of `state`.
    pub fn class(&self, state: Values) -> BTreeSet<Values> {
        let images = self.symmetries.iter().map(|map| map.image(&self.fields, &state).collect());
        images.chain([state.clone()]).collect()
    }

    /// By the orbit-stabiliser theorem, the size of a class is the number of symmetries divided by
    /// the number that fix one of its states.
    #[inline(never)]
    pub fn tally<K: Key>(&self, keys: &[K]) -> Tally {
        let mut sum = Tally { states: keys.len() as u64, classes: keys.len() as u64 };
        let mut stabilisers = Vec::new();
        if let Some(least) = &self.least {
            stabilisers = least.canonicalise(&mut keys.to_vec());
            let order = self.symmetries.len() as u64;
            let size =
                |stabiliser| if stabiliser == 1 { order } else { order / u64::from(stabiliser) };
            sum.states = stabilisers.iter().map(|found| size(found.stabiliser)).sum();
        }
        let is_free = |at: usize| stabilisers.get(at).is_none_or(|found| found.stabiliser == 1);
        let state = |at: usize| self.fields.unpack(keys[at]);
        sum.classes = self.count_classes(keys.len(), &is_free, &state);
        sum
    }

    /// The counted classes of so many `keys`. Each has a `state`, whose stabiliser may be trivial.
    fn count_classes(
        &self,
        keys: usize,
        is_free: &dyn Fn(usize) -> bool,
        state: &dyn Fn(usize) -> Values,
    ) -> u64 {
        match &self.counted {
            Counted::Nothing => keys as u64,
            // Each larger class is counted at its least state.
            Counted::Supergroup(group) => {
                let is_larger = group.symmetries.len() > self.symmetries.len().max(1);
                if !is_larger && group.invert.is_none() {
                    return keys as u64;
                }
                let is_least = |state: &Values| {
                    (!is_larger || group.is_least(state)) && group.is_least_beside_inverse(state)
                };
                (0..keys).map(state).filter(is_least).count() as u64
            }
            Counted::Subgroup(group) => {
                let parts = |at: usize| {
                    self.class(state(at)).iter().filter(|state| group.is_least(state)).count()
                        as u64
                };
                let count = |at| {
                    if is_free(at) { *self.index.get_or_init(|| parts(at)) } else { parts(at) }
                };
                (0..keys).map(count).sum()
            }
        }
    }
}
