//! The time of one unrank and one rank, for each encoder.

use std::hint::black_box;

use criterion::Criterion;
use strata::rank::{Combinations, Encoder, MixedRadix, Multisets, Parity, Permutations, RankError};

fn round_trip(criterion: &mut Criterion, name: &str, encoder: &impl Encoder<Index = u64>) {
    let (mut object, mut random) = (vec![0; encoder.width()], fastrand::Rng::with_seed(1));
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| {
            encoder.unrank(random.u64(..encoder.count()), &mut object)?;
            encoder.rank(black_box(&object))
        });
    });
}

fn main() -> Result<(), RankError> {
    let criterion = &mut Criterion::default().configure_from_args();
    round_trip(criterion, "permutations of 16", &Permutations::new(16)?);
    round_trip(criterion, "even permutations of 16", &Permutations::with_parity(16, Parity::Even)?);
    round_trip(criterion, "8 out of 40", &Combinations::new(40, 8)?);
    round_trip(criterion, "multiset 4, 4, 7", &Multisets::new(&[4, 4, 7])?);
    round_trip(criterion, "16 digits of radix 4", &MixedRadix::new(&[4; 16])?);
    criterion.final_summary();
    Ok(())
}
