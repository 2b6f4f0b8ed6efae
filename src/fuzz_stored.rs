//! Fuzz tests: the readers of run directories and certificates, on mutated copies of stored
//! samples.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::Value;
use strata_core::error::Error;
use strata_core::fuzz;
use strata_core::machine::Tuning;
use strata_report::{Format, Scale};
use strata_run::*;

use crate::catalogue::CATALOGUE;

/// The files of each stopped run that the tests keep, by their paths within it.
fn stopped_runs() -> Vec<Vec<(PathBuf, Vec<u8>)>> {
    let list = |folder: &Path| {
        let mut paths: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let files = |run: PathBuf| {
        let paths =
            [vec![run.join("manifest.json"), run.join("strata.lock")], list(&run.join("data"))];
        let read =
            |path: &PathBuf| (path.strip_prefix(&run).unwrap().into(), fs::read(path).unwrap());
        paths.iter().flatten().map(read).collect()
    };
    let runs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/runs");
    list(&runs).into_iter().map(files).collect()
}

/// Reads a run in every way, and advances it by one step. Returns whether `verify` passes it, and
/// whether that step succeeds.
fn open(files: &[(PathBuf, Vec<u8>)], changed: usize, contents: &[u8]) -> [bool; 2] {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    fs::create_dir(path.join("data")).unwrap();
    for (at, (name, bytes)) in files.iter().enumerate() {
        fs::write(path.join(name), if at == changed { contents } else { bytes }).unwrap();
    }
    let is_intact = verify(path, CATALOGUE).is_ok_and(|found| found.damaged.is_empty());
    let _ = status(path, CATALOGUE);
    let _ = report_of(path, CATALOGUE).map(|(report, _)| {
        [Format::Table, Format::Html].map(|format| report.render(format, Scale::Log))
    });
    let step = resume(path, Settings::default(), CATALOGUE).and_then(|request| {
        request.cancel.cancel();
        complete(&Request { certificate: None, tuning: &Tuning::TINY, ..request })
    });
    [is_intact, matches!(step, Ok(_) | Err(Error::Stopped(_)))]
}

/// Changes one value somewhere within `value`.
fn mutate(value: &mut Value, random: &mut Rng) {
    let descends = random.u8(..8) > 0;
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            // The larger a part is, the more there is to get wrong in it.
            let weigh = |field: &Value| field.to_string().len().ilog2() as usize;
            let mut at = random.usize(..=fields.values().map(weigh).sum::<usize>());
            let mut fields = fields.values_mut().skip_while(|field| {
                at.checked_sub(weigh(field) + 1).inspect(|&rest| at = rest).is_some()
            });
            fields.next().into_iter().for_each(|field| mutate(field, random));
        }
        Value::Array(items) if !items.is_empty() => {
            let at = random.usize(..items.len());
            match random.u8(..3) {
                _ if descends => mutate(&mut items[at], random),
                0 => items.clear(),
                1 => drop(items.remove(at)),
                _ => items.push(items[at].clone()),
            }
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::String(text) if descends && !text.is_empty() => {
            *text = String::from_utf8_lossy(&fuzz::mutate(text.as_bytes(), random)).into();
        }
        Value::Number(number) if random.bool() => {
            *value = (number.as_u64().unwrap_or(0) ^ 1 << random.u32(..10)).into();
        }
        _ if descends => *value = random.choice(fuzz::NUMBERS).unwrap().into(),
        _ => *value = Value::Null,
    }
}

fn meaning_of(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok()
}

#[test]
fn slow_any_change_to_a_file_is_noticed() {
    for files in stopped_runs() {
        let make = |random: &mut Rng| {
            let at =
                random.choice((0..files.len()).filter(|&at| at != 1).collect::<Vec<_>>()).unwrap();
            let bytes = if random.u8(..8) == 0 {
                files[at].1.clone()
            } else {
                fuzz::mutate(&files[at].1, random)
            };
            (at, fuzz::Bytes(bytes))
        };
        fuzz::run(40, make, |(at, bytes)| {
            let [is_intact, _] = open(&files, *at, &bytes.0);
            // Nothing relies on the unfinished words of an array that was being changed in place.
            let (path, old) = &files[*at];
            let manifest = meaning_of(&files[0].1).unwrap();
            let array = &manifest["body"]["run"]["state"]["checkpoint"]["dense"]["partial"][1];
            let is_partial =
                array["file"].as_u64().is_some_and(|id| path.ends_with(format!("{id:08}")));
            let used =
                if is_partial { 8 * array["words"].as_u64().unwrap() as usize } else { old.len() };
            let is_same = bytes.0.len() == old.len() && bytes.0[..used] == old[..used];
            // White space outside the manifest's body is covered by no checksum, and means nothing.
            assert!(is_intact == is_same || *at == 0 && meaning_of(&bytes.0) == Some(manifest));
            is_intact
        });
    }
}

#[test]
fn slow_a_manifest_with_a_repaired_checksum_causes_no_panic() {
    for files in stopped_runs() {
        let body = &meaning_of(&files[0].1).unwrap()["body"];
        let make = |random: &mut Rng| {
            let mut body = body.clone();
            mutate(&mut body, random);
            fuzz::Bytes(strata_store::seal(&body))
        };
        fuzz::run(100, make, |manifest| open(&files, 0, &manifest.0)[1]);
    }
}

/// Regression cases that the fuzz test above has found.
#[test]
fn impossible_numbers_in_a_manifest_are_refused() {
    for (pointer, value) in [
        ("/run/state/checkpoint/meet/sides/0/depth", u32::MAX),
        ("/run/state/checkpoint/sorted/depth", u32::MAX),
        ("/run/state/checkpoint/dense/layers", u32::MAX),
        ("/run/state/checkpoint/dense/preview/0", u32::MAX),
        ("/run/state/checkpoint/survey/findings/0/champions/0/lengths/0", u32::MAX),
        ("/run/settings/threads", 0),
        ("/run/settings/threads", u32::MAX),
    ] {
        let forge = |files: Vec<(PathBuf, Vec<u8>)>| {
            let mut body = meaning_of(&files[0].1)?["body"].take();
            *body.pointer_mut(pointer)? = value.into();
            Some(open(&files, 0, &strata_store::seal(&body))[1])
        };
        assert_eq!(stopped_runs().into_iter().find_map(forge), Some(false), "{pointer}");
    }
}

#[test]
fn a_certificate_with_a_repaired_checksum_causes_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("certificate");
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/certificates")).unwrap()
    {
        let sample = fs::read(entry.unwrap().path()).unwrap();
        let parts: Vec<_> = sample[..sample.len() - 4].splitn(3, |&byte| byte == b'\n').collect();
        let make = |random: &mut Rng| {
            let (mut header, mut blocks) = (meaning_of(parts[1]).unwrap(), parts[2].to_vec());
            match random.u8(..4) {
                0 if !blocks.is_empty() => blocks = fuzz::mutate(&blocks, random),
                _ => mutate(&mut header, random),
            }
            let bytes = [parts[0], header.to_string().as_bytes(), &blocks].join(&b'\n');
            fuzz::Bytes([&bytes[..], &crc32fast::hash(&bytes).to_be_bytes()].concat())
        };
        fuzz::run(300, make, |bytes| {
            fs::write(&path, &bytes.0).unwrap();
            strata_check::check(
                &path,
                strata_check::CheckOptions {
                    memory: strata_core::machine::MIN_MEMORY as usize,
                    threads: 1,
                    say: &|_| {},
                    is_cancelled: &|| false,
                },
            )
            .is_ok()
        });
    }
}
