//! The row kernels, which OR one row into another and reorder its bits on the way. Their vector
//! versions are chosen at run time, and tested against the portable ones.

pub mod shuffle;
pub mod transpose;
