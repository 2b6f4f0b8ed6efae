//! A JSON document under a format version and a checksum.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result, refuse};

/// The version of everything in a run directory. Each format only adds fields to the one before, so
/// all are read alike.
const FORMAT: u32 = 3;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    /// The checksum of the bytes of `body`, exactly as they are in the file.
    crc32: u32,
    #[serde(borrow)]
    body: &'a RawValue,
}

pub fn seal(body: &impl Serialize) -> Vec<u8> {
    let body = serde_json::value::to_raw_value(body).expect("stored types are plain data");
    let crc32 = crc32fast::hash(body.get().as_bytes());
    serde_json::to_vec(&Envelope { format: FORMAT, crc32, body: &body }).expect("valid JSON")
}

pub fn unseal<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let damaged = |cause: serde_json::Error| Error::damaged(path, cause);
    let Version { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    if !(1..=FORMAT).contains(&format) {
        let path = path.display();
        refuse!(
            "{path} has format {format}, and this Strata reads formats 1 to {FORMAT}; upgrade Strata"
        );
    }
    let Envelope { crc32, body, .. } = serde_json::from_slice(bytes).map_err(damaged)?;
    if crc32fast::hash(body.get().as_bytes()) != crc32 {
        return Err(Error::damaged(path, "its checksum does not match"));
    }
    serde_json::from_str(body.get()).map_err(damaged)
}
