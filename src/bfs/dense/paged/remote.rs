//! Rows in a cluster. Each process owns a range of the rows of both sides, and requests other rows
//! from their owners.

use std::ops::Range;

use super::file::RowFile;
use crate::cluster::{PARCEL_BYTES, Part, Peers, out_of_step};
use crate::error::Result;

/// The rows that a process owns. Moves tend to connect nearby rows, so a contiguous range keeps
/// most moves within one process.
pub fn rows_of(Part { index, count }: Part, rows: usize) -> Range<usize> {
    rows * index / count..rows * (index + 1) / count
}

/// Fetches the `wanted` rows from other processes, and serves their requests, until no process
/// wants more.
pub fn fetch(peers: &Peers, source: &RowFile, wanted: Vec<(usize, &mut [u64])>) -> Result<()> {
    let (count, row_words) = (peers.part.count, source.row_words);
    let ends: Vec<usize> =
        (0..count).map(|index| rows_of(Part { index, count }, source.rows()).end).collect();
    let mut lists: Vec<Vec<(usize, &mut [u64])>> = ends.iter().map(|_| Vec::new()).collect();
    for (row, buffer) in
        wanted.into_iter().flat_map(|(first, buffer)| (first..).zip(buffer.chunks_mut(row_words)))
    {
        lists[ends.partition_point(|&end| end <= row)].push((row, buffer));
    }

    let at_once = (PARCEL_BYTES / 8 / row_words).max(1);
    let most = lists.iter().map(Vec::len).max().unwrap_or(0).div_ceil(at_once);
    let mut lists: Vec<_> = lists.iter_mut().map(|list| list.chunks_mut(at_once)).collect();
    for _ in 0..peers.all_gather(most)?.into_iter().max().unwrap_or(0) {
        let now: Vec<_> = lists.iter_mut().map(|list| list.next().unwrap_or_default()).collect();
        let ask = |rows: &&mut [(usize, &mut [u64])]| {
            rows.iter().flat_map(|(row, _)| (*row as u32).to_le_bytes()).collect()
        };
        let asked = peers.exchange(now.iter().map(ask).collect())?;
        let answers = asked.iter().map(|rows| answer(source, rows)).collect::<Result<_>>()?;
        for (rows, packed) in
            now.into_iter().zip(peers.exchange(answers)?).filter(|(rows, _)| !rows.is_empty())
        {
            let bytes = 8 * row_words * rows.len();
            let plain =
                zstd::bulk::decompress(&packed, bytes).ok().filter(|plain| plain.len() == bytes);
            for ((row, buffer), found) in
                rows.iter_mut().zip(plain.ok_or_else(out_of_step)?.chunks(8 * row_words))
            {
                bytemuck::cast_slice_mut(buffer).copy_from_slice(found);
                source.holds(*row, buffer).then_some(()).ok_or_else(out_of_step)?;
            }
        }
    }
    Ok(())
}

/// The reply to another process's request for `rows`. Most layers leave a row nearly empty or
/// nearly full, so the reply is compressed.
fn answer(source: &RowFile, rows: &[u8]) -> Result<Vec<u8>> {
    let rows: Vec<usize> =
        rows.as_chunks().0.iter().map(|&row| u32::from_le_bytes(row) as usize).collect();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    if !rows.iter().all(|row| source.own.contains(row)) {
        return Err(out_of_step());
    }
    let mut words = vec![0; rows.len() * source.row_words];
    let mut rest = &mut words[..];
    for run in rows.chunk_by(|a, b| a + 1 == *b) {
        source.read(
            run[0],
            rest.split_off_mut(..run.len() * source.row_words).expect("the buffer holds all rows"),
        )?;
    }
    Ok(zstd::bulk::compress(bytemuck::cast_slice(&words), 1).expect("memory for one parcel"))
}

/// Sends all processes the population, the checksum and the changed flag of each of this process's
/// rows.
pub fn share_stats(peers: &Peers, file: &mut RowFile) -> Result<()> {
    const AT_ONCE: usize = PARCEL_BYTES / 8;
    let (count, rows) = (peers.part.count, file.rows());
    if count == 1 {
        return Ok(());
    }
    for round in 0..rows.div_ceil(count).div_ceil(AT_ONCE) {
        let now = |index| rows_of(Part { index, count }, rows).skip(round * AT_ONCE).take(AT_ONCE);
        let entry = |row: usize| {
            [file.stats.counts[row] << 1 | u32::from(file.stats.changed[row]), file.checksums[row]]
        };
        let own: Vec<[u32; 2]> = now(peers.part.index).map(entry).collect();
        for (from, parcel) in
            peers.exchange(vec![bytemuck::cast_slice(&own).to_vec(); count])?.iter().enumerate()
        {
            if parcel.len() != 8 * now(from).len() {
                return Err(out_of_step());
            }
            for (row, &entry) in now(from).zip(parcel.as_chunks::<8>().0) {
                let [number, checksum]: [u32; 2] = bytemuck::cast(entry);
                (file.stats.counts[row], file.stats.changed[row], file.checksums[row]) =
                    (number >> 1, number & 1 == 1, checksum);
            }
        }
    }
    Ok(())
}
