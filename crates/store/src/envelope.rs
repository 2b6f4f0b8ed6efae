//! A JSON document under a format version and a checksum.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strata_core::error::{Error, Result, refuse};

/// The version of everything in a run directory. Each format only adds fields to the one before, so
/// all are read alike.
const FORMAT: u32 = 3;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    /// The checksum of the bytes of `body`, exactly as they are in the file.
    crc32: u32,
    #[serde(borrow)]
    body: &'a RawValue,
}

pub fn seal(body: &impl Serialize) -> Vec<u8> {
    let mut sealed = serde_json::to_vec(body).expect("stored types are plain data");
    // The body may be large, so it is not copied.
    let head = format!(r#"{{"format":{FORMAT},"crc32":{},"body":"#, crc32fast::hash(&sealed));
    sealed.splice(..0, head.bytes());
    sealed.push(b'}');
    sealed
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
    let Envelope { crc32, body } = serde_json::from_slice(bytes).map_err(damaged)?;
    if crc32fast::hash(body.get().as_bytes()) != crc32 {
        return Err(Error::damaged(path, "its checksum does not match"));
    }
    serde_json::from_str(body.get()).map_err(damaged)
}
