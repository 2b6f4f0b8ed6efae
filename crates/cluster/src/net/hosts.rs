//! The addresses of a run's processes, and the file that lists them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use strata_core::error::{Error, Result, refuse};
use strata_core::text::decode_lines;

use crate::Part;

pub const MAX_PROCESSES: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hosts {
    /// Each as `host:port`.
    pub(super) addresses: Vec<String>,
    pub(super) index: usize,
}

impl Hosts {
    /// Reads the file `name`: a `host:port` on each line, but for blank lines and comments after `#`.
    pub fn read(name: &str, bytes: &[u8], index: usize) -> Result<Self> {
        let mut addresses: Vec<String> = Vec::new();
        let text = decode_lines(bytes.into());
        for (number, line) in (1..).zip(text.lines()) {
            let address = line.split('#').next().unwrap_or("").trim().to_lowercase();
            let fault = match address.rsplit_once(':') {
                _ if address.is_empty() => continue,
                _ if addresses.contains(&address) => {
                    "is there twice; give each process its own port"
                }
                _ if addresses.len() == MAX_PROCESSES => {
                    &format!("is one more than the {MAX_PROCESSES} that a run may have")
                }
                _ if address
                    .parse()
                    .is_ok_and(|address: SocketAddr| address.ip().is_unspecified()) =>
                {
                    "stands for every address of a machine; name the one to listen on"
                }
                Some((host, port)) if is_host(host) && matches!(port.parse::<u16>(), Ok(1..)) => {
                    addresses.push(address);
                    continue;
                }
                _ => "is not one host and port, such as node1:7000 or [::1]:7000",
            };
            refuse!("{name}:{number}: {:?} {fault}", address.chars().take(100).collect::<String>());
        }
        match addresses.len() {
            0 => refuse!("{name} has no line with a host and a port"),
            count if index >= count => {
                refuse!("`process()` {index}: {name} lists the processes 0 to {}", count - 1)
            }
            _ => Ok(Self { addresses, index }),
        }
    }

    pub fn part(&self) -> Part {
        Part { index: self.index, count: self.addresses.len() }
    }

    /// How many processes have the same host as this one. All loopback addresses are one host.
    pub fn local_processes(&self) -> usize {
        fn host(address: &str) -> &str {
            match address.parse::<SocketAddr>() {
                Ok(address) if address.ip().is_loopback() => "localhost",
                _ => address.rsplit_once(':').map_or(address, |(host, _)| host),
            }
        }
        let own = host(&self.addresses[self.index]);
        self.addresses.iter().filter(|address| host(address) == own).count()
    }

    /// A process as messages name it.
    pub(super) fn name(&self, process: usize) -> String {
        format!("process {process} ({})", self.addresses[process])
    }

    /// The addresses at which a process listens.
    pub(super) fn resolve(&self, process: usize) -> Result<Vec<SocketAddr>> {
        self.resolve_by(process, |address| Ok(address.to_socket_addrs()?.collect()), route_to)
    }

    /// Debian and Ubuntu resolve a machine's own name to 127.0.1.1, which other machines cannot reach.
    /// If the run has any, such a name stands for the address from which this machine reaches them.
    fn resolve_by(
        &self,
        process: usize,
        look_up: impl Fn(&str) -> io::Result<Vec<SocketAddr>>,
        route_to: impl Fn(SocketAddr) -> Option<IpAddr>,
    ) -> Result<Vec<SocketAddr>> {
        let unknown = |cause| Error::Input(format!("cannot find {}: {cause}", self.name(process)));
        let address = &self.addresses[process];
        let found = look_up(address).map_err(unknown)?;
        let is_name = address.parse::<SocketAddr>().is_err() && !address.starts_with("localhost:");
        let is_remote = |address: &SocketAddr| !address.ip().is_loopback();
        let Some(port) =
            found.first().filter(|first| is_name && !is_remote(first)).map(SocketAddr::port)
        else {
            return Ok(found);
        };
        if found.iter().any(is_remote) {
            return Ok(found.into_iter().filter(is_remote).collect());
        }
        let mut others = self
            .addresses
            .iter()
            .filter_map(|other| look_up(other).ok())
            .flatten()
            .filter(is_remote);
        Ok(others.find_map(route_to).map_or(found, |own| vec![SocketAddr::new(own, port)]))
    }
}

/// This machine's address on its route to `other`. Nothing is sent.
fn route_to(other: SocketAddr) -> Option<IpAddr> {
    let any: IpAddr =
        if other.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(other).and_then(|()| socket.local_addr()).ok().map(|own| own.ip())
}

fn is_host(host: &str) -> bool {
    let is_name =
        !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    is_name || format!("{host}:1").parse::<SocketAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let clean = Hosts::read("h", b"a.example:7000\n[::1]:7001\n", 1).unwrap();
        let text = "\u{feff}# Our nodes\r\n\r\n A.example:7000\t# the first\r[::1]:7001";
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &wide] {
            assert_eq!(Hosts::read("h", bytes, 1).unwrap(), clean);
        }
    }

    #[test]
    fn a_name_that_resolves_to_loopback_is_reachable_from_other_machines() {
        let resolved = |hosts: &str| {
            let look_up = |address: &str| {
                let address = address.replace("own", "127.0.1.1").replace("other", "192.0.2.2");
                Ok(vec![address.replace("localhost", "127.0.0.1").parse().unwrap()])
            };
            let hosts = Hosts::read("h", hosts.as_bytes(), 0).unwrap();
            hosts.resolve_by(0, look_up, |_| "192.0.2.1".parse().ok()).unwrap()[0].to_string()
        };
        assert_eq!(resolved("own:7\nown:8\nother:7"), "192.0.2.1:7");
        assert_eq!(resolved("other:7\nown:7"), "192.0.2.2:7");
        // What is meant to stay on the machine does.
        assert_eq!(resolved("own:7\nown:8"), "127.0.1.1:7");
        assert_eq!(resolved("localhost:7\nother:7"), "127.0.0.1:7");
        assert_eq!(resolved("127.0.1.1:7\nother:7"), "127.0.1.1:7");
    }

    #[test]
    fn processes_on_one_host_are_counted() {
        let hosts = b"a:1\nb:1\na:2\n127.0.0.1:1\n[::1]:2\nlocalhost:3";
        let counts = (0..6).map(|index| Hosts::read("h", hosts, index).unwrap().local_processes());
        assert!(counts.eq([2, 1, 2, 3, 3, 3]));
    }

    #[test]
    fn a_fault_names_its_line() {
        for (text, message) in [
            ("a:1\n\nb", "h:3: \"b\" is not one host and port"),
            ("a:1 b:2", "h:1: \"a:1 b:2\" is not one"),
            ("a:65536", "is not one"),
            ("a:0", "is not one"),
            ("::1:7000", "is not one"),
            ("a:1\nA:1", "h:2: \"a:1\" is there twice"),
            ("0.0.0.0:7000", "every address"),
            ("# nothing", "has no line"),
            ("a:1", "`process()` 1: h lists the processes 0 to 0"),
        ] {
            let error = Hosts::read("h", text.as_bytes(), 1).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
