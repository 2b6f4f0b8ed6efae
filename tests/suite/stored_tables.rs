//! The tables of `data/tables` that take minutes to count, against what can be checked in seconds.

use serde_json::Value;

use crate::common::*;

fn stored(name: &str) -> Value {
    let path = format!("{}/data/tables/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The sorted engine shares no encoding with the dense one, which counted them.
fn assert_begins_as_sorted(table: &Value, job: &str, depth: usize) {
    let sorted = Sandbox::new()
        .json(&format!("count {job} --engine sorted --symmetry off --max-depth {depth}"));
    assert_eq!(layers(table)[..=depth], layers(&sorted), "{job}");
}

#[test]
fn top_spin_has_the_even_permutations_of_15() {
    let table = stored("topspin-15");
    assert_eq!(layers(&table).iter().sum::<u64>(), (3..=15).product::<u64>());
    assert_begins_as_sorted(&table, "topspin:15", 19);
}

#[test]
fn hanoi_has_every_placing_of_20_discs() {
    let table = stored("hanoi-4x20");
    assert_eq!(layers(&table).iter().sum::<u64>(), 4u64.pow(20));
    assert_begins_as_sorted(&table, "hanoi:4x20", 55);
}

#[test]
fn the_three_colour_cube_has_the_classes_that_norskog_counted() {
    let table = stored("three-colour-cube");
    // Bruce Norskog, "Some 3-color cube results", Domain of the Cube forum, 2011.
    assert_eq!(classes_of(&table).iter().sum::<u64>(), 226_331_259_372);
    // The placings and the twists of the corners, and those of the edges.
    assert_eq!(layers(&table).iter().sum::<u64>(), 70 * 2187 * 34_650 * 2048);
    assert_begins_as_sorted(
        &table,
        concat!(env!("CARGO_MANIFEST_DIR"), "/data/three-colour-cube.tws"),
        5,
    );
}
