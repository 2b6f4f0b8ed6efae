//! A table of distances, found in memory and with no run directory: for tables of lower bounds.

use super::states::StateSweep;
use super::whole::{Step, Sweep};
use super::{new_bits, set_bit};
use crate::engine::Meter;
use crate::error::Result;
use crate::machine::cpu::Isa;
use crate::machine::memory::Mapped;
use crate::space::Ranked;

/// For each group of `1 << shift` consecutive ranks, the least distance of any from the starts, or
/// 255 if that is no less.
pub fn distances(space: Box<dyn Ranked>, shift: u32, threads: usize) -> Result<Mapped<u8>> {
    let mut table = Mapped::zeroed((space.ranks() >> shift) as usize)?;
    table.fill(u8::MAX);
    let mut sweep = StateSweep::new(space, threads);
    let array = || Mapped::<u64>::zeroed(sweep.layout().words(0) as usize);
    let (mut now, mut before) = (array()?, array()?);
    for start in sweep.starts() {
        set_bit(&mut now, start);
    }

    let mut populations = [Isa::best().population(&now), 0];
    for distance in 0..u8::MAX {
        if populations[0] == populations[1] {
            break;
        }
        for rank in new_bits(0, &now, &before) {
            let entry = &mut table[(rank >> shift) as usize];
            *entry = distance.min(*entry);
        }
        let step =
            Step { side: 0, source: &now, destination: &mut before, populations, done: &mut 0 };
        populations = [populations[1] + sweep.step(step, &Meter::default())?, populations[0]];
        std::mem::swap(&mut now, &mut before);
    }
    Ok(table)
}
