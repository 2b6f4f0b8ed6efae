//! The handshake by which two processes authenticate each other and check that they belong to one
//! run.
//!
//! Each sends a fresh nonce. The caller then sends its greeting, and the listener its answer, each
//! with a MAC over both nonces and the message. So the secret is never sent, a replay fails, and a
//! process without the secret learns nothing of the run.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of the wire protocol. Any change to what goes over a link must raise it.
const PROTOCOL: u32 = 1;
const MAGIC: &[u8; 16] = b"strata-handshake";

const MAX_MESSAGE_BYTES: usize = 1 << 16;
const READ_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Secret([u8; 32]);

impl Secret {
    pub fn new(text: &[u8]) -> Self {
        Self(blake3::derive_key("Strata 2026 handshake", text))
    }
}

/// Something in which processes must agree: what users call it, and a hash of its value.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct JobField(String, String);

impl JobField {
    pub fn new(name: &str, value: &impl Serialize) -> Self {
        Self(name.into(), blake3::hash(&serde_json::to_vec(value).expect("plain data")).to_string())
    }

    pub(super) fn version() -> Self {
        Self::new("version of Strata", &(PROTOCOL, env!("CARGO_PKG_VERSION")))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Greeting {
    pub from: usize,
    pub to: usize,
    pub fields: Vec<JobField>,
}

pub enum Verdict<T> {
    Accepted(T),
    /// The other process does not have the secret.
    WrongSecret,
    /// The other process has the secret, but differs as described.
    Differs(String),
}

struct Handshake<'a> {
    socket: &'a TcpStream,
    secret: &'a Secret,
    /// The caller's nonce, and the listener's.
    nonces: [[u8; 32]; 2],
    is_listener: bool,
}

impl<'a> Handshake<'a> {
    fn begin(mut socket: &'a TcpStream, secret: &'a Secret, is_listener: bool) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(READ_TIMEOUT))?;
        let (mut own, mut magic, mut other) = ([0; 32], [0; 16], [0; 32]);
        getrandom::fill(&mut own).map_err(|cause| io::Error::other(cause.to_string()))?;
        socket.write_all(&[&MAGIC[..], &own].concat())?;
        socket.read_exact(&mut magic)?;
        if magic != *MAGIC {
            return Err(io::Error::other("what answers there is not Strata"));
        }
        socket.read_exact(&mut other)?;
        // A TCP connection to a free port on the same machine can connect to itself.
        if other == own {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        Ok(Self {
            socket,
            secret,
            nonces: if is_listener { [other, own] } else { [own, other] },
            is_listener,
        })
    }

    fn mac(&self, is_listener: bool, body: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(
            &self.secret.0,
            &[self.nonces.as_flattened(), &[is_listener.into()], body].concat(),
        )
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let body = serde_json::to_vec(message)?;
        let mac = self.mac(self.is_listener, &body);
        self.socket
            .write_all(&[&(body.len() as u32).to_le_bytes()[..], mac.as_bytes(), &body].concat())
    }

    /// Receives a message. Returns `None` if its MAC is wrong.
    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let (mut length, mut mac) = ([0; 4], [0; 32]);
        self.socket.read_exact(&mut length)?;
        self.socket.read_exact(&mut mac)?;
        let mut body = vec![0; MAX_MESSAGE_BYTES.min(u32::from_le_bytes(length) as usize)];
        self.socket.read_exact(&mut body)?;
        // Hashes are compared in constant time.
        Ok((self.mac(!self.is_listener, &body) == mac)
            .then(|| serde_json::from_slice(&body))
            .transpose()?)
    }
}

pub fn call(socket: &TcpStream, secret: &Secret, greeting: &Greeting) -> io::Result<Verdict<()>> {
    let mut handshake = Handshake::begin(socket, secret, false)?;
    handshake.send(greeting)?;
    Ok(match handshake.receive::<Option<String>>()? {
        None => Verdict::WrongSecret,
        Some(Some(difference)) => Verdict::Differs(difference),
        Some(None) => Verdict::Accepted(()),
    })
}

/// Answers a call, and returns the caller's index if it is accepted. `admit` claims that index, and
/// returns false if it is not free.
pub fn answer(
    socket: &TcpStream,
    secret: &Secret,
    own: &Greeting,
    admit: impl FnOnce(usize) -> bool,
) -> io::Result<Verdict<usize>> {
    let mut handshake = Handshake::begin(socket, secret, true)?;
    let Some(Greeting { from, to, fields }) = handshake.receive()? else {
        // This reply has an invalid MAC, from which the caller learns that the secrets differ.
        handshake.socket.write_all(&[0; 36])?;
        return Ok(Verdict::WrongSecret);
    };
    let difference = match own.fields.iter().find(|field| !fields.contains(field)) {
        Some(JobField(name, _)) => Some(format!("another {name}")),
        None if to != own.from => Some("another order of hosts".into()),
        None if !admit(from) => Some("the `process()` of another".into()),
        None => None,
    };
    handshake.send(&difference)?;
    Ok(difference.map_or(Verdict::Accepted(from), Verdict::Differs))
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn another_version_or_place_is_refused() {
        let (secret, listener) = (Secret::new(b"x"), TcpListener::bind("127.0.0.1:0").unwrap());
        let greeting = |from, to, field| Greeting { from, to, fields: vec![field] };
        let newer = JobField::new("version of Strata", &(PROTOCOL + 1, env!("CARGO_PKG_VERSION")));
        for (caller, expected) in [
            (greeting(1, 0, newer), Some("another version of Strata")),
            (greeting(1, 2, JobField::version()), Some("another order of hosts")),
            (greeting(7, 0, JobField::version()), Some("the `process()` of another")),
            (greeting(1, 0, JobField::version()), None),
        ] {
            let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            let own = greeting(0, 0, JobField::version());
            let verdict = std::thread::scope(|scope| {
                scope.spawn(|| {
                    answer(&listener.accept().unwrap().0, &secret, &own, |from| from == 1).unwrap()
                });
                call(&socket, &secret, &caller).unwrap()
            });
            match verdict {
                Verdict::Accepted(()) => assert_eq!(expected, None),
                Verdict::Differs(what) => assert_eq!(Some(&*what), expected),
                Verdict::WrongSecret => panic!("the secret is the same"),
            }
        }
    }
}
