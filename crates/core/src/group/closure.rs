//! The closure of a set under some maps.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub type OrderedSet<T> = IndexSet<T, FxBuildHasher>;

/// The `seeds` and all that they lead to, or `None` if that is more than `most`. `images` appends what
/// one item leads to.
///
/// The order is breadth-first, with the images of each item as they were appended. Stored runs number
/// their rows and columns in this order.
pub fn closure<T: Hash + Eq>(
    seeds: impl IntoIterator<Item = T>,
    most: usize,
    mut images: impl FnMut(&T, &mut Vec<T>),
) -> Option<OrderedSet<T>> {
    let (mut found, mut next, mut new) = (OrderedSet::from_iter(seeds), 0, Vec::new());
    while let Some(item) = found.get_index(next) {
        images(item, &mut new);
        found.extend(new.drain(..));
        if found.len() > most {
            return None;
        }
        next += 1;
    }
    Some(found)
}

#[cfg(test)]
#[test]
fn the_order_is_breadth_first() {
    let doubles = |most| closure([1, 0], most, |&n, out| out.extend([2 * n % 7, 3 * n % 7]));
    assert_eq!(Vec::from_iter(doubles(7).unwrap()), [1, 0, 2, 3, 4, 6, 5]);
    assert!(doubles(6).is_none());
}
