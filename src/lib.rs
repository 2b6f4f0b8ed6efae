//! Strata enumerates state spaces.

pub mod rank;
