//! Writes certificates. `docs/certificates.md` has the format; the checker reads it with its own code.

use std::path::Path;

use serde_json::json;
use strata_core::error::{Error, Result, refuse};
use strata_engines::bfs::LayerSearch;
use strata_kit::Evidence;
use strata_pdb::Tables;
use strata_store::Draft;

use super::request::Request;

/// The maximum size of the keys of one block, in bytes. The format limits it.
const BLOCK_BYTES: usize = 1 << 17;

struct Writer {
    draft: Draft,
    checksum: crc32fast::Hasher,
    zstd: zstd::bulk::Compressor<'static>,
}

/// Writes the certificate of a successful proof. It holds the layers of `engine`. Without an engine
/// it has no layers, and the checker must find an invariant.
pub fn write(
    path: &Path,
    request: &Request,
    tables: Option<&Tables>,
    engine: Option<&mut dyn LayerSearch>,
) -> Result<Draft> {
    let (job, puzzle) = (&request.job, &*request.puzzle);
    let Some(certifiable) = puzzle.certifiable() else {
        refuse!("`certificate()` does not apply to {}", job.puzzle.name);
    };
    let Evidence { rules, starts, tables } = certifiable.evidence(tables)?;
    let solution = job.solution_at_bound(puzzle).map(|solution| {
        let start = job.puzzle.starts.iter().position(|start| *start == solution.start);
        (start, certifiable.move_names(puzzle.notation().split_moves(&solution.moves)))
    });
    let key_bytes = engine.as_ref().map_or(8, |engine| engine.key_bytes());
    let mut header = json!({
        "name": job.puzzle.label(),
        "puzzle": rules,
        "starts": starts,
        "bound": job.bound().filter(|&bound| bound < u32::MAX),
        "solution": solution,
        "by_invariant": engine.is_none(),
        "key_words": key_bytes / 8,
        "table_bytes": tables.iter().map(|table| table.len()).collect::<Vec<_>>(),
    });
    if let Some(costs) = engine.as_ref().and_then(|engine| engine.layer_costs()) {
        header["layer_costs"] = costs.into();
    }
    let zstd =
        zstd::bulk::Compressor::new(3).map_err(|cause| Error::OutOfResources(cause.to_string()))?;
    let mut writer =
        Writer { draft: Draft::create(path)?, checksum: crc32fast::Hasher::new(), zstd };
    writer.write(format!("strata-certificate {}\n{header}\n", certifiable.format()).as_bytes())?;
    tables.iter().try_for_each(|table| writer.write(table))?;

    if let Some(engine) = engine {
        let (full, mut keys, mut at) = (BLOCK_BYTES / key_bytes * key_bytes, Vec::new(), 0);
        engine.export(&mut |depth, records| {
            request.cancel.check()?;
            for record in records.chunks(key_bytes) {
                if keys.len() == full || depth != at {
                    writer.write_block(at, &keys, key_bytes)?;
                    keys.clear();
                    at = depth;
                }
                keys.extend(record.iter().rev());
            }
            Ok(())
        })?;
        writer.write_block(at, &keys, key_bytes)?;
    }
    writer.draft.write(&writer.checksum.finalize().to_be_bytes())?;
    Ok(writer.draft)
}

impl Writer {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.draft.write(bytes)
    }

    /// `keys` have their most significant byte first.
    fn write_block(&mut self, depth: usize, keys: &[u8], key_bytes: usize) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let (count, unit, zeros) =
            (keys.len() / key_bytes, if key_bytes < 256 { 1 } else { 8 }, vec![0; key_bytes]);
        let (mut plain, mut before) = (vec![0; count], &zeros[..]);
        for (at, key) in keys.chunks(key_bytes).enumerate() {
            let kept = key.iter().zip(before).take_while(|(a, b)| a == b).count() / unit * unit;
            plain[at] = ((key_bytes - kept) / unit) as u8;
            plain.extend_from_slice(&key[kept..]);
            before = key;
        }
        let packed = self.zstd.compress(&plain).expect("memory for one block");
        let numbers = [depth, count, packed.len()].map(|number| (number as u64).to_be_bytes());
        self.write(&[numbers.as_flattened(), &keys[..key_bytes], &packed].concat())
    }
}
