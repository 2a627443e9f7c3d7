//! `wait_for`: wait for a port, a file or some text.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use itertools::Itertools;
use tokio::time::sleep;

use crate::prelude::*;
use crate::system::common::not_an_option;
use kspray_data::python::{Flags, Regex};
use kspray_host::{FileKind, text};

choices! {
    pub enum State { Started = "started", Present = "present", Stopped = "stopped", Absent = "absent", Drained = "drained" }
}

options! {
    /// Waits for a port or a file, as the host sees them, or just waits.
    pub struct WaitFor {
        /// The name or address to connect to.
        host: String = "127.0.0.1",
        /// The TCP port.
        port: Option<u16>,
        /// The file.
        path: Option<HostPath>,
        /// Wait for it to be there, to be gone, or to have no connections.
        state: State = "started",
        /// A pattern that the file, or what the port says first, must hold.
        search_regex: Option<String>,
        /// Seconds before giving up. Without a port or path, the time to wait.
        timeout: u64 = 300,
        /// Seconds before the first try.
        delay: u64 = 0,
        /// The most seconds between tries.
        sleep: u64 = 1,
        /// Seconds that one try may take.
        connect_timeout: u64 = 5,
        /// The TCP states that count as a connection for `drained`.
        active_connection_states: Vec<String> = "ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT",
        /// Addresses whose connections do not count for `drained`.
        exclude_hosts: Vec<String>,
        /// The message on a timeout.
        msg: Option<String>,
    }
}

/// In the order of the kernel's numbers, from 1.
const TCP_STATES: [&str; 9] = [
    "ESTABLISHED",
    "SYN_SENT",
    "SYN_RECV",
    "FIN_WAIT1",
    "FIN_WAIT2",
    "TIME_WAIT",
    "CLOSE",
    "CLOSE_WAIT",
    "LAST_ACK",
];

built_in!(WaitFor);

impl Module for WaitFor {
    const ABOUT: About = About::new("ansible.builtin.wait_for", "port: 5432\ntimeout: 60")
        .exclusive(&[&["port", "path"]])
        .no_check_mode()
        .only_observes()
        .demands(Demand::Waits);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (start, limit) = (Instant::now(), Duration::from_secs(self.timeout));
        let flags = Flags {
            multiline: true,
            ..Flags::default()
        };
        let compile = |pattern| Regex::with_flags(pattern, flags);
        let pattern = self.search_regex.as_deref().map(compile).transpose()?;
        sleep(Duration::from_secs(self.delay)).await;
        let mut fields = map! {
            "state" => self.state.as_str(), "port" => self.port, "path" => self.path.as_ref().map(HostPath::as_str),
            "search_regex" => self.search_regex.clone(), "match_groups" => Vec::<Value>::new(), "match_groupdict" => Map::new(),
        };
        if self.port.is_none() && self.path.is_none() {
            sleep(limit).await;
        } else {
            // Most waits are short, so the first tries come quickly.
            let mut pause = Duration::from_millis(50);
            while !self.is_over(context, pattern.as_ref(), &mut fields).await? {
                if start.elapsed() >= limit {
                    let message = self.msg.clone().unwrap_or_else(|| self.timeout_message());
                    return Err(Error::new(message)
                        .with_fields(map! { "elapsed" => start.elapsed().as_secs() }));
                }
                sleep(pause.min(limit.saturating_sub(start.elapsed()))).await;
                pause = (pause * 3 / 2).min(Duration::from_secs(self.sleep.max(1)));
            }
        }
        fields.insert("elapsed", start.elapsed().as_secs());
        Ok(Outcome::unchanged(fields))
    }
}

impl WaitFor {
    async fn is_over(
        &self,
        context: &Context,
        pattern: Option<&Regex>,
        fields: &mut Map,
    ) -> Result<bool> {
        let said = match (&self.path, self.port.unwrap_or_default()) {
            (Some(_), _) if self.state == State::Drained => bail!("`state: drained` needs a port"),
            (Some(path), _) => {
                let look = Look::at(path).follow(true);
                let look = if pattern.is_some() {
                    look.content()
                } else {
                    look
                };
                let found = context.probe(&look).await?;
                let is_there = found.exists() && found.kind() != Some(FileKind::Link);
                if is_there && self.wants_it_there() {
                    fields.merge(&found.fields());
                }
                is_there.then(|| found.content.unwrap_or_default())
            }
            (None, port) if self.state == State::Drained => {
                return self.is_drained(context, port).await;
            }
            (None, port) => self.connect(context, port, pattern.is_some()).await?,
        };
        let mut is_there = said.is_some();
        if let (Some(said), Some(pattern)) = (said, pattern) {
            let said = String::from_utf8_lossy(&said);
            let found = pattern.search(&said)?;
            is_there = found.is_some();
            if let Some(found) = found {
                let groups = pattern.as_str().split("(?P<").skip(1);
                let names = groups.filter_map(|rest| Some(rest.split_once('>')?.0));
                let named = names.filter_map(|name| Some((name, found.group(name).ok()?)));
                fields.insert("match_groups", found.groups());
                fields.insert("match_groupdict", Map::from_iter(named));
            }
        }
        Ok(is_there == self.wants_it_there())
    }

    fn wants_it_there(&self) -> bool {
        matches!(self.state, State::Started | State::Present)
    }

    async fn connect(&self, context: &Context, port: u16, listen: bool) -> Result<Option<Vec<u8>>> {
        let host = not_an_option("host", &self.host)?;
        let seconds = self.connect_timeout.min(self.timeout).max(1);
        context
            .probe(&tools::connect(host, port, seconds, listen))
            .await
    }

    async fn is_drained(&self, context: &Context, port: u16) -> Result<bool> {
        let address = |text: &String| {
            text.parse::<IpAddr>()
                .attempt(|| format!("`state: drained` needs an address, not `{text}`"))
        };
        let own = address(&self.host)?;
        let excluded: Vec<_> = self.exclude_hosts.iter().map(address).try_collect()?;
        let states = &self.active_connection_states;
        if let Some(unknown) = states.iter().find(|it| !TCP_STATES.contains(&it.as_str())) {
            let error = Error::new(format!("`{unknown}` is not a TCP state"));
            return Err(error.suggest(unknown, TCP_STATES));
        }
        let table = Program::new("cat").args(["/proc/net/tcp", "/proc/net/tcp6"]);
        let table = text(&context.probe(&table).await?.stdout);
        let is_active = |line: &str| {
            let (_, local, remote, state) = line.split_whitespace().next_tuple()?;
            let ((address, own_port), (peer, _)) = (endpoint(local)?, endpoint(remote)?);
            let state = TCP_STATES.get(usize::from_str_radix(state, 16).ok()?.checked_sub(1)?)?;
            let is_ours = own_port == port && (own.is_unspecified() || own == address);
            Some(is_ours && !excluded.contains(&peer) && states.iter().any(|it| it == state))
        };
        Ok(!table.lines().any(|line| is_active(line) == Some(true)))
    }

    fn timeout_message(&self) -> String {
        let target = self.path.as_ref().map_or_else(
            || format!("{}:{}", self.host, self.port.unwrap_or_default()),
            HostPath::to_string,
        );
        let is_file = self.path.is_some();
        let awaited = match (self.wants_it_there(), &self.search_regex, is_file) {
            _ if self.state == State::Drained => format!("{target} to drain"),
            (false, _, true) => format!("{target} to be absent."),
            (false, _, false) => format!("{target} to stop."),
            (true, Some(pattern), _) => format!("search string {pattern} in {target}"),
            (true, None, true) => format!("file {target}"),
            (true, None, false) => target,
        };
        format!("Timeout when waiting for {awaited}")
    }
}

/// The kernel prints an address as little-endian words.
fn endpoint(text: &str) -> Option<(IpAddr, u16)> {
    let (address, port) = text.split_once(':')?;
    let mut bytes = hex::decode(address).ok()?;
    bytes.chunks_mut(4).for_each(<[u8]>::reverse);
    let address = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from))
        .ok()?;
    Some((address.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}
