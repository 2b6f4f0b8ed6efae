//! The sockets under timely, which has no timeouts and panics on an error. Timely's bytes travel in
//! checksummed frames, interleaved with heartbeats and control frames, and timely never sees a
//! failure.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel;
use strata_core::error::{Context, Error, Result};
use strata_core::machine::cancel::CancelToken;
use timely::communication::allocator::zero_copy::stream::Stream;

use super::Rendezvous;
use crate::PARCEL_BYTES;

const HEARTBEAT: Duration = Duration::from_secs(2);
const MAX_SILENCE: Duration = Duration::from_secs(40);

/// How soon a request to stop is passed on, and how long a failure notice is given to reach the
/// peers.
const NOTICE_DELAY: Duration = Duration::from_millis(200);

/// How long a failure notice may wait behind data that is still being sent.
const MAX_NOTICE_TIME: Duration = Duration::from_secs(10);

/// A frame is its kind, the length and the CRC-32 of its body, and the body.
const HEAD_BYTES: usize = 9;
const DATA: u8 = 0;
const ALIVE: u8 = 1;
/// A request to stop. The body is its reason.
const STOP: u8 = 2;
/// A failure. The body says why the run cannot go on, so that all processes blame the same one.
const FAILED: u8 = 3;
const GOODBYE: u8 = 4;

pub struct Net {
    wires: Vec<Option<Wire>>,
    rendezvous: Rendezvous,
    cancel: CancelToken,
    sent: AtomicU64,
    has_failed: AtomicBool,
}

struct Wire {
    socket: TcpStream,
    /// Whether `GOODBYE` has been sent. A writer must hold this lock.
    is_closed: Mutex<bool>,
}

impl Net {
    pub fn start(
        sockets: Vec<Option<TcpStream>>,
        rendezvous: &Rendezvous,
        cancel: &CancelToken,
    ) -> Result<Arc<Self>> {
        for socket in sockets.iter().flatten() {
            socket.set_read_timeout(Some(MAX_SILENCE)).context("set up", "a socket".as_ref())?;
        }
        let wires = sockets
            .into_iter()
            .map(|socket| Some(Wire { socket: socket?, is_closed: false.into() }));
        let (rendezvous, cancel) = (rendezvous.clone(), cancel.clone());
        let net = Arc::new(Self {
            wires: wires.collect(),
            rendezvous,
            cancel,
            sent: 0.into(),
            has_failed: false.into(),
        });
        // A write to an unresponsive peer can block, so each peer has its own heartbeat thread.
        for link in net.links().into_iter().flatten() {
            thread::Builder::new()
                .spawn(move || link.heartbeat())
                .context("start", "a thread".as_ref())?;
        }
        Ok(net)
    }

    pub fn links(self: &Arc<Self>) -> Vec<Option<Link>> {
        let link = |peer: usize| self.wires[peer].is_some().then(|| Link::new(self, peer));
        (0..self.wires.len()).map(link).collect()
    }

    pub fn bytes_sent(&self) -> u64 {
        self.sent.load(Relaxed)
    }

    /// Tells the others that this process ends with `error`.
    pub fn give_up(self: &Arc<Self>, error: &Error) {
        let hosts = &self.rendezvous.hosts;
        self.fail(&format!("{} has failed: {error}", hosts.name(hosts.index)));
    }

    /// Sends `reason` to all peers if this is the first failure, and returns whether it is.
    fn fail(self: &Arc<Self>, reason: &str) -> bool {
        if self.has_failed.swap(true, Relaxed) {
            return false;
        }
        let (sending, all_sent) = channel::bounded::<()>(0);
        for link in self.links().into_iter().flatten() {
            let (reason, sending) = (reason.to_owned(), sending.clone());
            let _ = thread::Builder::new().spawn(move || {
                let _ = link.try_send(FAILED, reason.as_bytes());
                drop(sending);
            });
        }
        drop(sending);
        // A write to a silent peer may never end.
        let _ = all_sent.recv_timeout(MAX_NOTICE_TIME);
        thread::sleep(NOTICE_DELAY);
        true
    }
}

/// One thread's end of the wire to one peer.
pub struct Link {
    net: Arc<Net>,
    peer: usize,
    /// The last frame's body, and how much of it has been read.
    body: Vec<u8>,
    used: usize,
}

impl Link {
    fn new(net: &Arc<Net>, peer: usize) -> Self {
        Self { net: Arc::clone(net), peer, body: Vec::new(), used: 0 }
    }

    fn wire(&self) -> &Wire {
        self.net.wires[self.peer].as_ref().expect("a link is to another process")
    }

    /// Sends a frame, and returns whether the wire is still open.
    fn send(&self, kind: u8, body: &[u8]) -> bool {
        self.try_send(kind, body).unwrap_or_else(|cause| {
            // The reader may be about to learn the real reason.
            thread::sleep(HEARTBEAT);
            self.lose(&cause)
        })
    }

    fn try_send(&self, kind: u8, body: &[u8]) -> io::Result<bool> {
        let Wire { socket, is_closed } = self.wire();
        let numbers = [body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes);
        let frame = [&[kind], numbers.as_flattened(), body].concat();
        let mut is_closed = is_closed.lock().expect("nothing panics under the lock");
        if !*is_closed {
            (&*socket).write_all(&frame)?;
        }
        self.net.sent.fetch_add(frame.len() as u64, Relaxed);
        *is_closed |= kind == GOODBYE;
        Ok(!*is_closed)
    }

    fn heartbeat(&self) {
        let (mut last, mut has_told, mut is_open) = (Instant::now(), false, true);
        while is_open {
            thread::sleep(NOTICE_DELAY);
            if let Some(cause) = self.net.cancel.reason()
                && !has_told
            {
                (has_told, is_open) =
                    (true, self.send(STOP, &serde_json::to_vec(&cause).expect("plain data")));
            } else if last.elapsed() >= HEARTBEAT {
                (last, is_open) = (Instant::now(), self.send(ALIVE, &[]));
            }
        }
    }

    /// Reads a frame, and returns its kind.
    fn receive(&mut self) -> io::Result<u8> {
        let (mut body, mut head) = (std::mem::take(&mut self.body), [0; HEAD_BYTES]);
        let mut socket = &self.wire().socket;
        socket.read_exact(&mut head)?;
        let [length, checksum]: [u32; 2] = bytemuck::pod_read_unaligned(&head[1..]);
        body.resize(PARCEL_BYTES.min(length as usize), 0);
        socket.read_exact(&mut body)?;
        if crc32fast::hash(&body) != checksum || head[0] > GOODBYE {
            return Err(io::Error::other("what it sent was damaged on the way"));
        }
        (self.used, self.body) = (if head[0] == DATA { 0 } else { body.len() }, body);
        Ok(head[0])
    }

    fn lose(&self, cause: &io::Error) -> ! {
        let cause = match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                format!("it has been silent for {} s", MAX_SILENCE.as_secs())
            }
            ErrorKind::UnexpectedEof => "it has closed its connection".into(),
            _ => cause.to_string(),
        };
        self.end(&format!("lost {}: {cause}", self.net.rendezvous.hosts.name(self.peer)))
    }

    fn end(&self, reason: &str) -> ! {
        if self.net.fail(reason) {
            (self.net.rendezvous.exit)(reason);
        }
        // Another thread is ending the process.
        loop {
            thread::park();
        }
    }
}

impl Read for Link {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.used == self.body.len() {
            match self.receive().unwrap_or_else(|cause| self.lose(&cause)) {
                STOP => drop(
                    serde_json::from_slice(&self.body)
                        .map(|cause| self.net.cancel.cancel_for(cause)),
                ),
                FAILED => self.end(&String::from_utf8_lossy(&self.body)),
                GOODBYE => return Ok(0),
                _ => {}
            }
        }
        let length = (&self.body[self.used..]).read(into)?;
        self.used += length;
        Ok(length)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(PARCEL_BYTES);
        self.send(DATA, &bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(&self.net, self.peer))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.wire().socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, _how: Shutdown) -> io::Result<()> {
        self.send(GOODBYE, &[]);
        Ok(())
    }
}
