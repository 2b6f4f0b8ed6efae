//! Builds a full mesh: each process connects to those with a lower index, and accepts connections
//! from those with a higher one.

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam::channel;
use strata_core::error::{Error, Result, refuse};

use super::Rendezvous;
use super::handshake::{self, Greeting, JobField, Verdict};
use super::hosts::MAX_PROCESSES;
use crate::{Fields, Part};

const POLL: Duration = Duration::from_millis(5);
const MAX_RETRY_INTERVAL: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Once a process with the right secret but another job has been refused, the right process has
/// only this long to join.
const TIMEOUT_AFTER_MISMATCH: Duration = Duration::from_secs(15);

/// A socket to each other process. The listener is closed once all are connected.
pub fn connect(rendezvous: &Rendezvous, fields: Fields) -> Result<Vec<Option<TcpStream>>> {
    let (hosts, began) = (&rendezvous.hosts, Instant::now());
    let Part { index, count } = hosts.part();
    let own = [JobField::version(), JobField::new("number of processes", &count)];
    let fields = own
        .into_iter()
        .chain(fields.iter().map(|(name, value)| JobField::new(name, value)))
        .collect();
    let listener = TcpListener::bind(&hosts.resolve(index)?[..])
        .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
        .map_err(|cause| {
            Error::Lost(format!("{} cannot listen on its address: {cause}", hosts.name(index)))
        })?;

    let mut greeting = Greeting { from: index, to: index, fields };
    let mut sockets = Vec::new();
    for earlier in 0..index {
        greeting.to = earlier;
        sockets.push(Some(call(rendezvous, &greeting, began)?));
    }
    sockets.resize_with(count, || None);
    answer_all(rendezvous, &listener, greeting, &mut sockets, began)?;
    Ok(sockets)
}

fn call(rendezvous: &Rendezvous, greeting: &Greeting, began: Instant) -> Result<TcpStream> {
    let (name, addresses) =
        (rendezvous.hosts.name(greeting.to), rendezvous.hosts.resolve(greeting.to)?);
    for address in addresses.iter().cycle() {
        let attempt = TcpStream::connect_timeout(address, CONNECT_TIMEOUT).and_then(|socket| {
            Ok((handshake::call(&socket, &rendezvous.secret, greeting)?, socket))
        });
        match attempt {
            Ok((Verdict::Accepted(()), socket)) => return Ok(socket),
            Ok((Verdict::WrongSecret, _)) => {
                refuse!("{name} refuses this process: it has another secret in STRATA_SECRET")
            }
            Ok((Verdict::Differs(what), _)) => {
                refuse!("{name} refuses this process: it has {what}")
            }
            Err(cause) if began.elapsed() >= rendezvous.join_timeout => {
                return Err(Error::Lost(format!("cannot reach {name}: {cause}")));
            }
            Err(_) => std::thread::sleep((began.elapsed() / 4).clamp(POLL, MAX_RETRY_INTERVAL)),
        }
    }
    refuse!("{name} has no address")
}

/// Each call is answered on a thread of its own, so that a stray one holds up no other.
fn answer_all(
    rendezvous: &Rendezvous,
    listener: &TcpListener,
    greeting: Greeting,
    sockets: &mut [Option<TcpStream>],
    began: Instant,
) -> Result<()> {
    let later = greeting.from + 1..sockets.len();
    let shared = Arc::new((
        rendezvous.secret.clone(),
        greeting,
        Mutex::new(later.clone().collect::<Vec<_>>()),
    ));
    let ((report, reports), mut join_timeout, mut mismatch) =
        (channel::unbounded(), rendezvous.join_timeout, None);
    while let Some(absent) = later.clone().find(|&process| sockets[process].is_none()) {
        if began.elapsed() >= join_timeout {
            let name = rendezvous.hosts.name(absent);
            return Err(match mismatch {
                Some(what) => Error::Input(format!(
                    "{name} has not joined; a process was refused, since it has {what}"
                )),
                None => Error::Lost(format!(
                    "{name} has not joined in {}",
                    humantime::format_duration(join_timeout)
                )),
            });
        }
        while Arc::strong_count(&shared) <= 2 * MAX_PROCESSES
            && let Ok((socket, from)) = listener.accept()
        {
            let (shared, report) = (Arc::clone(&shared), report.clone());
            // Without a thread the call is dropped, and a real peer calls again.
            let _ = std::thread::Builder::new().spawn(move || {
                let (secret, greeting, free) = &*shared;
                let admit = |process| {
                    free.lock().is_ok_and(|mut free| {
                        free.extract_if(.., |free| *free == process).count() > 0
                    })
                };
                let _ = report.send((
                    handshake::answer(&socket, secret, greeting, admit),
                    socket,
                    from,
                ));
            });
        }
        let Ok((verdict, socket, from)) = reports.recv_timeout(POLL) else { continue };
        match verdict {
            Ok(Verdict::Accepted(process)) => sockets[process] = Some(socket),
            Ok(Verdict::WrongSecret) => (rendezvous.say)(&format!(
                "refused a process at {}: it has another secret",
                from.ip()
            )),
            Ok(Verdict::Differs(what)) => {
                (rendezvous.say)(&format!("refused a process at {}: it has {what}", from.ip()));
                (join_timeout, mismatch) =
                    (join_timeout.min(began.elapsed() + TIMEOUT_AFTER_MISMATCH), Some(what));
            }
            Err(_stray) => {}
        }
    }
    Ok(())
}
