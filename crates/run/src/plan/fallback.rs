//! Why a count gets the sorted engine, and what would give it the dense one.

use std::fmt;

use indicatif::BinaryBytes;

#[derive(Debug, Clone)]
pub enum Fallback {
    /// The puzzle has no encoding for the dense engine.
    NoEncoding,
    NoRowsForCluster,
    /// The dense engine's refusal, which names the memory that it needs.
    Memory(String),
    /// The dense engine's arrays take so many bytes of disk, and the job has only so many.
    Disk {
        needed: u64,
        room: u64,
    },
    /// The job visits so small a part of the arrays that the sorted engine is predicted to be faster.
    Slower {
        array_bytes: u64,
    },
}

impl fmt::Display for Fallback {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::NoEncoding => write!(
                out,
                "the states have no ranks that fit a bit array; a smaller puzzle or a part of this one may have some"
            ),
            Self::NoRowsForCluster => write!(
                out,
                "the bit arrays have no rows to divide among processes; a single process can use them"
            ),
            Self::Memory(ref refusal) => write!(out, "{refusal}"),
            Self::Disk { needed, room } => write!(
                out,
                "the dense engine needs {} of disk, and has {}; give it a larger `disk()`, or a `directory()` on a larger disk",
                BinaryBytes(needed),
                BinaryBytes(room)
            ),
            Self::Slower { array_bytes } => write!(
                out,
                "sweeping {} of bit arrays is predicted to take longer; `engine()` dense does so anyway",
                BinaryBytes(array_bytes)
            ),
        }
    }
}
