//! The encoders against plain enumeration, and seeded round trips on spaces too large for that.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strata::rank::{
    Combinations, Encoder, MAX_ELEMENTS, MixedRadix, Multisets, Parity, Permutations, RankError,
};

/// All sequences of `width` numbers below `base`, in lexicographic order.
fn sequences(width: usize, base: usize) -> Vec<Vec<usize>> {
    (0..width).fold(vec![vec![]], |all, _| {
        all.iter().flat_map(|s| (0..base).map(move |x| [&s[..], &[x]].concat())).collect()
    })
}

/// The encoder numbers exactly the `valid` ones of `candidates`, in their order.
fn assert_numbers(
    encoder: impl Encoder<Index = u32>,
    candidates: Vec<Vec<usize>>,
    valid: impl Fn(&[usize]) -> bool,
) {
    let (mut next, mut object) = (0, vec![9; encoder.width()]);
    for candidate in candidates {
        if valid(&candidate) {
            assert_eq!(encoder.rank(&candidate), Ok(next));
            encoder.unrank(next, &mut object).unwrap();
            assert_eq!(object, candidate);
            next += 1;
        } else {
            assert!(encoder.rank(&candidate).is_err(), "{candidate:?}");
        }
    }
    assert_eq!(encoder.count(), next);
    assert!(matches!(encoder.unrank(next, &mut object), Err(RankError::Rank { .. })));
    object.push(0);
    assert!(matches!(encoder.rank(&object), Err(RankError::Length { .. })));
}

fn parity(order: &[usize]) -> Parity {
    let inversions = (0..order.len()).flat_map(|i| (0..i).filter(move |&j| order[j] > order[i]));
    [Parity::Even, Parity::Odd][inversions.count() % 2]
}

#[test]
fn permutations_are_lexicographic() {
    for n in 0..=6 {
        let valid = |s: &[usize]| (0..n).all(|x| s.contains(&x));
        assert_numbers(Permutations::new(n).unwrap(), sequences(n, n + 1), valid);
        for wanted in [Parity::Even, Parity::Odd] {
            let encoder = Permutations::with_parity(n, wanted).unwrap();
            assert_numbers(encoder, sequences(n, n + 1), |s| valid(s) && parity(s) == wanted);
        }
    }
}

#[test]
fn combinations_are_colexicographic() {
    for (n, k) in (0..=6).flat_map(|n| (0..=6).map(move |k| (n, k))) {
        let mut candidates = sequences(k, n + 1);
        candidates.iter_mut().for_each(|s| s.reverse());
        let valid = |s: &[usize]| s.is_sorted_by(|a, b| a < b) && s.iter().all(|&x| x < n);
        assert_numbers(Combinations::new(n, k).unwrap(), candidates, valid);
    }
}

#[test]
fn multisets_are_lexicographic() {
    for copies in sequences(3, 3).into_iter().chain([vec![], vec![4, 1, 2]]) {
        let has = |s: &[usize], x: usize| s.iter().filter(|&&y| y == x).count() == copies[x];
        let candidates = sequences(copies.iter().sum(), 4);
        let valid = |s: &[usize]| (0..copies.len()).all(|x| has(s, x));
        assert_numbers(Multisets::new(&copies).unwrap(), candidates, valid);
    }
}

#[test]
fn mixed_radices_are_lexicographic() {
    for radices in sequences(3, 4).into_iter().chain([vec![]]) {
        let valid = |s: &[usize]| s.iter().zip(&radices).all(|(digit, radix)| digit < radix);
        assert_numbers(MixedRadix::new(&radices).unwrap(), sequences(radices.len(), 4), valid);
    }
}

#[test]
fn a_space_fits_exactly_when_its_count_does() {
    assert_eq!(Permutations::<u64>::new(20).unwrap().count(), 2_432_902_008_176_640_000);
    assert_eq!(
        Permutations::<u64>::new(21).unwrap_err().to_string(),
        "there are too many permutations of 21 elements for a 64-bit index; \
         use a wider index or fewer elements"
    );
    assert!(Permutations::<u32>::new(13).is_err());
    assert_eq!(Permutations::<u32>::with_parity(13, Parity::Odd).unwrap().count(), 3_113_510_400);
    assert!(Permutations::<u128>::new(34).is_ok());
    assert!(Permutations::<u128>::new(usize::MAX).is_err());

    assert_eq!(Combinations::<u64>::new(67, 33).unwrap().count(), 14_226_520_737_620_288_370);
    assert!(Combinations::<u64>::new(68, 34).is_err());
    assert_eq!(Combinations::<u32>::new(1000, 999).unwrap().count(), 1000);
    assert_eq!(
        Combinations::<u64>::new(MAX_ELEMENTS + 1, 1).unwrap_err(),
        RankError::TooManyElements
    );

    assert_eq!(Multisets::<u64>::new(&[33, 34]).unwrap().count(), 14_226_520_737_620_288_370);
    assert!(Multisets::<u64>::new(&[34, 34]).is_err());
    assert!(Multisets::<u64>::new(&[1, usize::MAX]).is_err());

    assert_eq!(MixedRadix::<u32>::new(&[65_535, 65_537]).unwrap().count(), u32::MAX);
    assert!(MixedRadix::<u32>::new(&[65_536, 65_536]).is_err());
    assert!(MixedRadix::<u32>::new(&[(1 << 32) + 2]).is_err());
}

/// Unranks two ranks, checks that they rank back, and returns the objects in rank order.
fn round_trip(encoder: impl Encoder<Index = u128>, seeds: [u128; 2]) -> [Vec<usize>; 2] {
    let mut ranks = seeds.map(|seed| seed % encoder.count());
    ranks.sort();
    ranks.map(|rank| {
        let mut object = vec![0; encoder.width()];
        encoder.unrank(rank, &mut object).unwrap();
        assert_eq!(encoder.rank(&object), Ok(rank));
        object
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(93),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn large_permutations(n in 2..=34usize, odd: bool, seeds: [u128; 2]) {
        prop_assert!(round_trip(Permutations::new(n).unwrap(), seeds).is_sorted());
        let wanted = if odd { Parity::Odd } else { Parity::Even };
        let objects = round_trip(Permutations::with_parity(n, wanted).unwrap(), seeds);
        prop_assert!(objects.is_sorted() && parity(&objects[0]) == wanted);
    }

    #[test]
    fn large_combinations(k in 0..=65usize, more in 0..=66usize, seeds: [u128; 2]) {
        let [low, high] = round_trip(Combinations::new(k + more, k).unwrap(), seeds);
        prop_assert!(low.iter().rev().le(high.iter().rev()));
    }

    #[test]
    fn large_multisets(
        copies in prop_oneof![
            prop::collection::vec(0..12usize, 0..6),
            prop::collection::vec(0..2usize, 33..35),
        ],
        seeds: [u128; 2],
    ) {
        prop_assert!(round_trip(Multisets::new(&copies).unwrap(), seeds).is_sorted());
    }

    #[test]
    fn large_radices(radices in prop::collection::vec(1..1000usize, 0..13), seeds: [u128; 2]) {
        prop_assert!(round_trip(MixedRadix::new(&radices).unwrap(), seeds).is_sorted());
    }
}
