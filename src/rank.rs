//! Ranking and unranking: minimal perfect hash functions for combinatorial objects.
//!
//! An [`Encoder`] numbers its objects from 0 to `count() - 1` without gaps. That number is the
//! object's *rank*, and it is what lets a state stand for one bit of an array.
//!
//! ```
//! use strata::rank::{Encoder, Permutations, RankError};
//!
//! let orders = Permutations::<u64>::new(4)?;
//! assert_eq!(orders.count(), 24);
//! assert_eq!(orders.rank(&[3, 2, 1, 0])?, 23);
//!
//! let mut order = [0; 4];
//! orders.unrank(1, &mut order)?;
//! assert_eq!(order, [0, 1, 3, 2]);
//!
//! // 21! needs 66 bits.
//! assert!(Permutations::<u64>::new(21).is_err());
//! assert!(Permutations::<u128>::new(21).is_ok());
//! # Ok::<(), RankError>(())
//! ```

pub use strata_core::rank::{
    Combinations, Encoder, Index, MAX_ELEMENTS, MixedRadix, Multisets, Parity, Permutations,
    RankError,
};
