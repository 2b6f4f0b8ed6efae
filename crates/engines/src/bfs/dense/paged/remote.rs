//! Rows in a cluster. Each process owns a range of the rows of both sides, and requests other rows
//! from their owners.

use strata_cluster::{PARCEL_BYTES, Part, Peers, out_of_step};
use strata_core::error::Result;

use super::segment::RowEntry;
use super::side::{Codes, Side};
use super::step::Step;

/// A row of another process, and where it goes: the number of its step, and its number there.
type Wanted = (usize, [usize; 2]);

/// Fetches the source rows of `steps` that other processes own, and serves their requests, until no
/// process wants more.
pub fn fetch(peers: &Peers, source: &Side, steps: &mut [Step]) -> Result<()> {
    if peers.part.is_single_process() {
        return Ok(());
    }
    let rounds = requests(peers.part.count, source, steps);
    let most = peers.all_gather(rounds.iter().map(Vec::len).max().unwrap_or(0))?;
    let Some(last @ 1..) = most.into_iter().max() else { return Ok(()) };
    // A parcel has the answer to the last request, and then the next request.
    let mut parcels = vec![Vec::new(); peers.part.count];
    for round in 0..=last {
        for (parcel, rounds) in parcels.iter_mut().zip(&rounds) {
            let wanted = rounds.get(round).into_iter().flatten();
            parcel.extend(wanted.flat_map(|&(row, _)| (row as u32).to_le_bytes()));
        }
        parcels = peers.exchange(parcels)?;
        for (parcel, rounds) in parcels.iter_mut().zip(&rounds) {
            let (mut rest, answered) = (&parcel[..], rounds.get(round.wrapping_sub(1)));
            for &(_, [step, at]) in answered.into_iter().flatten() {
                let place = steps[step].sources.foreign(at);
                place.copy_from_slice(rest.split_off(..place.len()).ok_or_else(out_of_step)?);
            }
            let asked = rest.to_vec();
            parcel.clear();
            answer(source, &asked, parcel)?;
        }
    }
    Ok(())
}

/// For each of so many processes, the rows that are wanted of it in each round.
fn requests(count: usize, source: &Side, steps: &[Step]) -> Vec<Vec<Vec<Wanted>>> {
    let ends: Vec<usize> =
        (0..count).map(|index| Part { index, count }.share_of(source.rows()).end).collect();
    let (mut rounds, mut bytes) = (vec![Vec::new(); count], vec![PARCEL_BYTES; count]);
    for (number, step) in steps.iter().enumerate() {
        for (at, &(row, _)) in step.loads.iter().enumerate() {
            if source.own.contains(&row) {
                continue;
            }
            let owner = ends.partition_point(|&end| end <= row);
            if bytes[owner] >= PARCEL_BYTES {
                rounds[owner].push(Vec::new());
                bytes[owner] = 0;
            }
            rounds[owner].last_mut().expect("just added").push((row, [number, at]));
            bytes[owner] += source.entry(row).length as usize + size_of::<u32>();
        }
    }
    rounds
}

/// Appends the codes of the `rows` that another process asks for.
fn answer(source: &Side, rows: &[u8], parcel: &mut Vec<u8>) -> Result<()> {
    let (rows, mut codes) = (rows.as_chunks().0, Codes::default());
    for row in rows.iter().map(|&row| u32::from_le_bytes(row) as usize) {
        source.own.contains(&row).then_some(()).ok_or_else(out_of_step)?;
        codes.request(source, row, PARCEL_BYTES);
    }
    codes.read()?;
    (0..rows.len()).try_for_each(|at| codes.get(at).map(|code| parcel.extend_from_slice(code)))
}

/// Sends all processes the entry and the changed flag of each of this process's rows.
pub fn share_stats(peers: &Peers, side: &mut Side) -> Result<()> {
    const AT_ONCE: usize = PARCEL_BYTES / size_of::<RowEntry>();
    let (count, rows) = (peers.part.count, side.rows());
    if count == 1 {
        return Ok(());
    }
    for round in 0..rows.div_ceil(count).div_ceil(AT_ONCE) {
        let now = |index| Part { index, count }.share_of(rows).skip(round * AT_ONCE).take(AT_ONCE);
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
