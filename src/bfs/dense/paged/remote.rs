//! Rows in a cluster. Each process owns a range of the rows of both sides, and requests other rows
//! from their owners.

use std::ops::Range;

use super::segment::RowEntry;
use super::side::{Codes, Side};
use super::step::Step;
use crate::cluster::{PARCEL_BYTES, Part, Peers, out_of_step};
use crate::error::Result;

/// The rows that a process owns. Moves tend to connect nearby rows, so a contiguous range keeps
/// most moves within one process.
pub fn rows_of(Part { index, count }: Part, rows: usize) -> Range<usize> {
    rows * index / count..rows * (index + 1) / count
}

/// Fetches the source rows of `step` that other processes own, and serves their requests, until no
/// process wants more.
pub fn fetch(peers: &Peers, source: &Side, mut step: Option<&mut Step>) -> Result<()> {
    let (count, rows) = (peers.part.count, source.rows());
    if count == 1 {
        return Ok(());
    }
    // For each process, the rows that are wanted of it in each round, with their numbers in the step.
    let mut rounds: Vec<Vec<Vec<(usize, usize)>>> = vec![Vec::new(); count];
    let ends: Vec<usize> =
        (0..count).map(|index| rows_of(Part { index, count }, rows).end).collect();
    let mut bytes = 0;
    for (at, &(row, _)) in step.iter().flat_map(|step| step.loads.iter().enumerate()) {
        let rounds = &mut rounds[ends.partition_point(|&end| end <= row)];
        if !source.own.contains(&row) {
            if rounds.is_empty() || bytes >= PARCEL_BYTES {
                rounds.push(Vec::new());
                bytes = 0;
            }
            rounds.last_mut().expect("just added").push((row, at));
            bytes += source.entry(row).length as usize + size_of::<u32>();
        }
    }

    let most = rounds.iter().map(Vec::len).max().unwrap_or(0);
    for round in 0..peers.all_gather(most)?.into_iter().max().unwrap_or(0) {
        let wanted = rounds.iter().map(|rounds| rounds.get(round).map_or(&[][..], Vec::as_slice));
        let ask = |rows: &[(usize, usize)]| {
            rows.iter().flat_map(|&(row, _)| (row as u32).to_le_bytes()).collect()
        };
        let asked = peers.exchange(wanted.clone().map(ask).collect())?;
        let answers = asked.iter().map(|rows| answer(source, rows)).collect::<Result<_>>()?;
        for (rows, answer) in wanted.zip(peers.exchange(answers)?) {
            let mut codes = &answer[..];
            for &(_, at) in rows {
                let place = step.as_mut().expect("it wants rows").sources.foreign(at);
                place.copy_from_slice(codes.split_off(..place.len()).ok_or_else(out_of_step)?);
            }
        }
    }
    Ok(())
}

/// The codes of the `rows` that another process asks for.
fn answer(source: &Side, rows: &[u8]) -> Result<Vec<u8>> {
    let (rows, mut codes) = (rows.as_chunks().0, Codes::default());
    for row in rows.iter().map(|&row| u32::from_le_bytes(row) as usize) {
        source.own.contains(&row).then_some(()).ok_or_else(out_of_step)?;
        codes.request(source, row, PARCEL_BYTES);
    }
    codes.read()?;
    Ok((0..rows.len()).map(|at| codes.get(at)).collect::<Result<Vec<_>>>()?.concat())
}

/// Sends all processes the entry and the changed flag of each of this process's rows.
pub fn share_stats(peers: &Peers, side: &mut Side) -> Result<()> {
    const AT_ONCE: usize = PARCEL_BYTES / size_of::<RowEntry>();
    let (count, rows) = (peers.part.count, side.rows());
    if count == 1 {
        return Ok(());
    }
    for round in 0..rows.div_ceil(count).div_ceil(AT_ONCE) {
        let now = |index| rows_of(Part { index, count }, rows).skip(round * AT_ONCE).take(AT_ONCE);
        let with_flag = |row: usize| {
            let entry = side.entry(row);
            RowEntry { count: entry.count << 1 | u32::from(side.stats.changed[row]), ..entry }
        };
        let own: Vec<RowEntry> = now(peers.part.index).map(with_flag).collect();
        for (from, parcel) in
            peers.exchange(vec![bytemuck::cast_slice(&own).to_vec(); count])?.iter().enumerate()
        {
            if parcel.len() != size_of::<RowEntry>() * now(from).len() {
                return Err(out_of_step());
            }
            for (row, entry) in now(from).zip(bytemuck::pod_collect_to_vec::<u8, RowEntry>(parcel))
            {
                side.set(row, RowEntry { count: entry.count >> 1, ..entry }, entry.count & 1 == 1);
            }
        }
    }
    Ok(())
}
