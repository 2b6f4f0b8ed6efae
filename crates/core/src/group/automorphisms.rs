//! The automorphisms of a structure, by individualisation and refinement, as in McKay's nauty.
//!
//! A structure is a set of coloured vertices with labelled triples of them. Refinement recolours each
//! vertex by the colours in its triples, until that splits no more cells. Colours are hashes, so those
//! of two colourings can be compared directly. Every automorphism is verified before it is returned.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Permutation;

/// The search gives up after visiting this many triples and vertices, which takes about a second.
const MAX_STEPS: usize = 1 << 27;

#[derive(Default)]
pub struct Structure {
    colours: Vec<u64>,
    triples: Vec<(u8, [u32; 3])>,
}

/// Automorphisms, one for each way in which they permute the first vertices.
pub struct Automorphisms {
    /// The identity comes first.
    pub elements: Vec<Permutation<u32>>,
    /// False if this is only a subgroup, because the search met a limit.
    pub is_complete: bool,
}

fn mix(a: u64, b: u64) -> u64 {
    let x = (a ^ a >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9).wrapping_add(b);
    let x = (x ^ x >> 29).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 32
}

impl Structure {
    /// The most memory that a structure of this size takes, with the search for its
    /// [`automorphisms`](Self::automorphisms).
    pub fn bytes_to_search(triples: usize, vertices: usize, max_order: usize) -> u64 {
        // A triple is in a list, in a hash set and with the caller. An element is kept twice.
        (64 * triples + 8 * max_order * vertices) as u64
    }

    /// Adds `count` vertices of one colour, and returns the number of the first.
    pub fn add_vertices(&mut self, count: usize, colour: u64) -> u32 {
        self.colours.resize(self.colours.len() + count, mix(colour + 1, 0));
        (self.colours.len() - count) as u32
    }

    pub fn add_triple(&mut self, label: u8, vertices: [u32; 3]) {
        self.triples.push((label, vertices));
    }

    pub fn add_pair(&mut self, label: u8, first: u32, second: u32) {
        self.add_triple(label, [first, second, second]);
    }

    /// The automorphisms, up to those that fix each of the first `primary` vertices. No colour may
    /// occur both among those and among the others. At most `max_order` are returned.
    pub fn automorphisms(&self, primary: usize, max_order: usize) -> Automorphisms {
        let mut search =
            Search { structure: self, primary, steps: 0, path: Vec::new(), triples: None };
        let mut group = Subgroup::new(self.colours.len(), primary, max_order);
        let is_complete = search.find_generators(&mut group).unwrap_or(false);
        Automorphisms { elements: group.elements, is_complete }
    }
}

/// A group of permutations, in which two are the same if they agree on the first vertices.
#[derive(Clone)]
pub struct Subgroup {
    pub elements: Vec<Permutation<u32>>,
    generators: Vec<Permutation<u32>>,
    primary: usize,
    max_order: usize,
}

impl Subgroup {
    pub fn new(degree: usize, primary: usize, max_order: usize) -> Self {
        let elements = vec![Permutation::identity(degree)];
        Self { elements, generators: Vec::new(), primary, max_order }
    }

    /// Adds a generator, unless the group would become too large or get an element that is not
    /// `allowed`. Returns whether it has.
    pub fn extend(&mut self, generator: &[u32], allowed: &dyn Fn(&[u32]) -> bool) -> bool {
        let key = |element: &[u32]| element[..self.primary].to_vec();
        let mut known: FxHashSet<Vec<u32>> = self.elements.iter().map(|e| key(e)).collect();
        if known.contains(&key(generator)) {
            return true;
        }
        let (order, mut next) = (self.elements.len(), 0);
        self.generators.push(generator.to_vec().into());
        while next < self.elements.len() {
            for generator in &self.generators {
                let images = self.elements[next].iter().map(|&vertex| generator[vertex as usize]);
                if !known.insert(images.clone().take(self.primary).collect()) {
                    continue;
                }
                let product: Permutation<u32> = images.collect();
                if known.len() > self.max_order || !allowed(&product) {
                    self.elements.truncate(order);
                    self.generators.pop();
                    return false;
                }
                self.elements.push(product);
            }
            next += 1;
        }
        true
    }
}

/// A refined colouring.
#[derive(Clone)]
struct Colouring {
    colours: Vec<u64>,
    /// A hash of the multiset of colours.
    signature: u64,
    /// The vertex to individualise next, unless all colours are distinct.
    target: Option<usize>,
    has_distinct_primaries: bool,
}

/// Its methods give `None` once the steps have run out.
struct Search<'a> {
    structure: &'a Structure,
    primary: usize,
    steps: usize,
    /// The colourings of the first path, on which each target is individualised in turn.
    path: Vec<Colouring>,
    triples: Option<FxHashSet<(u8, [u32; 3])>>,
}

impl Search<'_> {
    /// Returns whether `group` has taken all generators.
    fn find_generators(&mut self, group: &mut Subgroup) -> Option<bool> {
        let root = self.refine(self.structure.colours.clone())?;
        self.path.push(root);
        let mut levels = 0;
        while !self.path[levels].has_distinct_primaries {
            self.lengthen_path(levels)?;
            levels += 1;
        }
        // From the deepest level up, the group is the stabiliser of the targets before that level.
        for level in (0..levels).rev() {
            let Colouring { colours, target, .. } = self.path[level].clone();
            let target = target.expect("a level has a target");
            for image in (0..colours.len()).filter(|&vertex| colours[vertex] == colours[target]) {
                if group.elements.iter().any(|element| element[target] as usize == image) {
                    continue;
                }
                if let Some(found) = self.map_target(level, &colours, image)?
                    && !group.extend(&found, &|_| true)
                {
                    return Some(false);
                }
            }
        }
        Some(true)
    }

    fn lengthen_path(&mut self, level: usize) -> Option<()> {
        if self.path.len() == level + 1 {
            let Colouring { colours, target, .. } = self.path[level].clone();
            let next = self.individualise(colours, target.expect("a level has a target"))?;
            self.path.push(next);
        }
        Some(())
    }

    /// An automorphism that takes the colouring of `level` to `colours`, and its target to `image`.
    fn map_target(
        &mut self,
        level: usize,
        colours: &[u64],
        image: usize,
    ) -> Option<Option<Permutation<u32>>> {
        self.lengthen_path(level)?;
        let own = self.individualise(colours.to_vec(), image)?;
        let first = &self.path[level + 1];
        if own.signature != first.signature {
            return Some(None);
        }
        let Some(target) = first.target else { return Some(self.verified(&own.colours)) };
        let colour = first.colours[target];
        // Trying the target itself first gives the automorphism that moves the fewest vertices.
        let others = (0..colours.len()).filter(|&vertex| vertex != target);
        for image in [target].into_iter().chain(others).filter(|&v| own.colours[v] == colour) {
            if let Some(found) = self.map_target(level + 1, &own.colours, image)? {
                return Some(Some(found));
            }
        }
        Some(None)
    }

    /// The permutation from the end of the path to the discrete `colours`, if it is an automorphism.
    fn verified(&mut self, colours: &[u64]) -> Option<Permutation<u32>> {
        let Structure { colours: first, triples } = self.structure;
        let vertices: FxHashMap<u64, u32> = colours.iter().copied().zip(0..).collect();
        let end = &self.path.last()?.colours;
        let found: Permutation<u32> =
            end.iter().map(|colour| vertices.get(colour).copied()).collect::<Option<_>>()?;
        let known = self.triples.get_or_insert_with(|| triples.iter().copied().collect());
        let keeps_triples = triples.iter().all(|&(label, triple)| {
            known.contains(&(label, triple.map(|vertex| found[vertex as usize])))
        });
        let keeps_colours =
            found.iter().zip(first).all(|(&image, &old)| first[image as usize] == old);
        (keeps_triples && keeps_colours).then_some(found)
    }

    fn individualise(&mut self, mut colours: Vec<u64>, vertex: usize) -> Option<Colouring> {
        colours[vertex] = mix(colours[vertex], 1);
        self.refine(colours)
    }

    fn refine(&mut self, mut colours: Vec<u64>) -> Option<Colouring> {
        let (mut cells, mut sizes) = (0, FxHashMap::<u64, u32>::default());
        loop {
            // A vertex costs more than a triple, in time and in the memory of the path.
            self.steps += self.structure.triples.len() + 16 * colours.len();
            if self.steps > MAX_STEPS {
                return None;
            }
            sizes.clear();
            colours.iter().for_each(|&colour| *sizes.entry(colour).or_default() += 1);
            if std::mem::replace(&mut cells, sizes.len()) == sizes.len() {
                let signature =
                    colours.iter().fold(0, |sum: u64, &colour| sum.wrapping_add(colour));
                let is_shared = |vertex: usize| sizes[&colours[vertex]] > 1;
                // The primary vertices are moves, which are best told apart by what they act on.
                let mut triples =
                    self.structure.triples.iter().map(|(_, triple)| triple.map(|v| v as usize));
                let acted_on = triples.find(|&[first, second, _]| {
                    first < self.primary && is_shared(first) && is_shared(second)
                });
                let target = acted_on
                    .map(|triple| triple[1])
                    .or_else(|| (0..colours.len()).find(|&v| is_shared(v)));
                let has_distinct_primaries = !(0..self.primary).any(is_shared);
                return Some(Colouring { colours, signature, target, has_distinct_primaries });
            }
            let mut sums = vec![0u64; colours.len()];
            for &(label, triple) in &self.structure.triples {
                let hash =
                    triple.iter().fold(label.into(), |hash, &v| mix(hash, colours[v as usize]));
                for (place, vertex) in (0..).zip(triple) {
                    let sum = &mut sums[vertex as usize];
                    *sum = sum.wrapping_add(hash.rotate_left(21 * place));
                }
            }
            colours.iter_mut().zip(sums).for_each(|(colour, sum)| *colour = mix(*colour, sum));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::{Encoder, Permutations};

    fn graph(vertices: usize, edges: &[(u32, u32)]) -> Structure {
        let mut graph = Structure::default();
        graph.add_vertices(vertices, 0);
        edges.iter().for_each(|&(from, to)| graph.add_pair(0, from, to));
        graph
    }

    #[test]
    fn the_group_of_a_small_graph_agrees_with_trying_every_permutation() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let size = random.u32(1..=6);
            let mut edges: Vec<_> =
                (0..random.u32(..8)).map(|_| (random.u32(..size), random.u32(..size))).collect();
            if random.bool() {
                edges.extend(edges.clone().into_iter().map(|(from, to)| (to, from)));
            }
            edges.sort();
            edges.dedup();
            let all = Permutations::<u32>::new(size as usize).unwrap();
            let expected = (0..all.count()).filter_map(|rank| {
                let mut images = vec![0; size as usize];
                all.unrank(rank, &mut images).unwrap();
                let images: Vec<u32> = images.into_iter().map(|image| image as u32).collect();
                let is_kept = |&(a, b): &(u32, u32)| {
                    edges.contains(&(images[a as usize], images[b as usize]))
                };
                edges.iter().all(is_kept).then_some(images)
            });
            let mut expected: Vec<_> = expected.collect();
            let mut found = graph(size as usize, &edges).automorphisms(size as usize, 1000);
            expected.sort();
            found.elements.sort();
            assert!(
                found.is_complete && found.elements.iter().map(|one| &one[..]).eq(&expected),
                "{edges:?}"
            );
        }
    }

    #[test]
    fn a_group_past_the_limit_gives_a_subgroup() {
        let found = graph(9, &[]).automorphisms(9, 1000);
        assert!(!found.is_complete && found.elements.len() == 720);
    }
}
