//! Opens one hop: the way there, the handshake, the host key and the login.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use russh::client::{self, Handle};
use russh::keys::PublicKey;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{sleep, timeout};
use tokio_util::io::InspectReader;

use super::hop::{Hop, Via};
use super::link::{Heard, Link, Listener, explained};
use super::proxy::{self, Helper};
use super::stall::Stallable;
use super::trust::Strictness;
use super::{Connector, Stream, auth, endpoint};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result};

/// Once a server has greeted us, the rest of the handshake may be slow: both ends may be busy.
const KEY_EXCHANGE: Duration = Duration::from_secs(60);

/// A server past its `MaxStartups` hangs up before its greeting.
const TRIES_WHEN_DROPPED: u32 = 5;

enum Setback {
    NoWay(Error),
    Dropped(Error),
    NewKey(PublicKey),
    Final(Error),
}

/// `refused` is set if trying again cannot help, or would count against us.
pub struct Failure {
    pub error: Error,
    pub refused: bool,
}

pub async fn dial(
    connector: &Connector,
    hop: &Arc<Hop>,
    bastion: Option<Arc<Link>>,
) -> Result<Link, Failure> {
    let fail = |error: Error, refused| {
        let way = bastion.as_ref().map(|it| format!(" through {}", it.hop));
        let attempt = format!("cannot connect to {hop}{}", way.unwrap_or_default());
        let error = error.during(attempt).of_kind(Kind::Unreachable);
        Failure { error, refused }
    };
    let (mut attempts, mut drops, mut accepted) = (1, 1, None);
    loop {
        let is_own = !matches!(hop.via, Via::Command(_));
        let turn = connector
            .turn(is_own.then(|| (hop.host.clone(), hop.port)))
            .await;
        let setback = match handshake(connector, hop, bastion.as_deref(), accepted.clone()).await {
            Ok((mut handle, heard, helper)) => {
                auth::log_in(&mut handle, hop, connector, heard.changed_key.get())
                    .await
                    .map_err(|error| {
                        let refused = error.message.starts_with("permission denied");
                        fail(error, refused)
                    })?;
                // sshd counts a login as pending a little longer, but not once it answers a request.
                if turn.semaphore().available_permits() == 0 {
                    let _ = timeout(Duration::from_secs(1), handle.send_ping()).await;
                }
                return Ok(Link {
                    hop: hop.clone(),
                    handle,
                    heard,
                    bastion,
                    _helper: helper.map(Mutex::new),
                });
            }
            Err(setback) => setback,
        };
        drop(turn);
        match setback {
            Setback::NoWay(_) if attempts < hop.attempts => {
                attempts += 1;
                sleep(Duration::from_secs(1)).await;
            }
            Setback::Dropped(_) if drops < TRIES_WHEN_DROPPED => {
                drops += 1;
                sleep(Duration::from_millis(fastrand::u64(25..75) << drops)).await;
            }
            // The question is put between two connections, since a server would not wait for it.
            Setback::NewKey(key) => {
                let may_ask = hop.trust.strictness == Strictness::Ask && accepted.is_none();
                if !(may_ask && connector.questions.trusts(&hop.trust.name(), &key).await) {
                    return Err(fail(hop.trust.unknown(&key), true));
                }
                connector.record(hop, &key);
                accepted = Some(key);
            }
            Setback::NoWay(error) | Setback::Dropped(error) => return Err(fail(error, false)),
            Setback::Final(error) => return Err(fail(error, true)),
        }
    }
}

async fn handshake(
    connector: &Connector,
    hop: &Hop,
    bastion: Option<&Link>,
    accepted: Option<PublicKey>,
) -> Result<(Handle<Listener>, Arc<Heard>, Option<Helper>), Setback> {
    let mut expected = hop
        .trust
        .expected(&mut connector.known_hosts())
        .map_err(Setback::Final)?;
    accepted.into_iter().for_each(|key| expected.accept(key));
    let config = client::Config {
        client_id: russh::SshId::Standard(
            concat!("SSH-2.0-kspray_", env!("CARGO_PKG_VERSION")).into(),
        ),
        preferred: hop
            .algorithms
            .preferred(&expected.algorithms(), expected.has_authority()),
        keepalive_interval: Some(hop.alive_interval),
        keepalive_max: hop.alive_count,
        channel_buffer_size: 16,
        ..client::Config::default()
    };
    let silence = |what| {
        let error = Error::new(format!("{what} within {} s", hop.timeout.as_secs()));
        Setback::NoWay(
            error.hint("check the address, the port and firewalls; --timeout allows longer"),
        )
    };
    let (stream, mut helper) = timeout(hop.timeout, open(hop, bastion))
        .await
        .map_err(|_| silence("no answer"))?
        .map_err(Setback::NoWay)?;

    let greeting = Arc::new(Mutex::new(Vec::new()));
    let start = greeting.clone();
    let (reader, writer) = tokio::io::split(stream);
    let longest_silence = hop.alive_interval * (hop.alive_count as u32 + 1);
    let writer = Stallable::new(writer, move || sleep(longest_silence));
    let reader = InspectReader::new(reader, move |bytes| {
        let mut start = start.lock();
        let room = 256 - start.len();
        start.extend(bytes.iter().take(room));
    });
    let greeting = || String::from_utf8_lossy(&greeting.lock()).into_owned();
    let heard = Arc::new(Heard::default());
    let listener = Listener {
        expected,
        forwarded_agent: hop.forwarded_agent.clone(),
        heard: heard.clone(),
    };
    let mut exchange = pin!(client::connect_stream(
        config.into(),
        tokio::io::join(reader, writer),
        listener
    ));
    let result = match timeout(hop.timeout, &mut exchange).await {
        // A command may be asking for a password on the terminal.
        Err(_) if greeting().contains("SSH-") || helper.is_some() => {
            timeout(KEY_EXCHANGE, exchange).await
        }
        result => result,
    };
    let error = match result.map_err(|_| silence("no SSH handshake"))? {
        Ok(handle) => {
            if let Some(key) = heard.new_key.get() {
                connector.record(hop, key);
            }
            return Ok((handle, heard, helper));
        }
        Err(error) => error,
    };
    Err(
        match (heard.bad_key.get(), heard.new_key.get(), &mut helper) {
            (Some(error), ..) => Setback::Final(error.clone()),
            (_, Some(key), _) => Setback::NewKey(key.clone()),
            _ if let russh::Error::NoCommonAlgo { kind, theirs, .. } = &error => {
                let error = Error::new(format!(
                    "no algorithm in common for {kind:?}: the server has {}",
                    theirs.join(",").escape_debug()
                ));
                Setback::Final(error.hint("allow one with an ssh option, as in `-o HostKeyAlgorithms=+ssh-rsa`, or use `-c openssh`"))
            }
            _ if greeting().contains("SSH-") => Setback::NoWay(Error::new(format!(
                "the handshake failed: {}",
                explained(&error)
            ))),
            (.., Some(helper)) => {
                let printed = timeout(Duration::from_secs(1), &mut helper.printed)
                    .await
                    .unwrap_or_default();
                Setback::NoWay(Error::new(format!(
                    "its ProxyCommand ended without reaching an SSH server: {printed}"
                )))
            }
            _ => Setback::Dropped(match greeting().lines().next() {
                Some(line) => Error::new(format!(
                    "it answered `{}` in place of an SSH greeting",
                    line.escape_debug()
                )),
                None => Error::new("it hung up before its SSH greeting")
                    .hint("the server may be starting, overloaded, or blocking this address"),
            }),
        },
    )
}

async fn open(hop: &Hop, bastion: Option<&Link>) -> Result<(Stream, Option<Helper>)> {
    let stream: Stream = match &hop.via {
        Via::Direct => Box::new(tcp(&hop.host, hop.port, hop.ipv6).await?),
        Via::Jump { host, port, .. } => {
            let bastion = bastion.expect("opened for a jump");
            bastion.forward(host, *port).await?
        }
        Via::Command(command) => {
            return proxy::run(command).map(|(stream, helper)| (stream, Some(helper)));
        }
        Via::Proxy(proxy) => {
            let through = async {
                let mut stream = tcp(&proxy.host, proxy.port, None).await?;
                proxy.ask(&mut stream, &hop.host, hop.port).await?;
                Ok::<_, Error>(stream)
            };
            Box::new(through.await.map_err(|error| {
                error.during(format!("the proxy {}", endpoint(&proxy.host, proxy.port)))
            })?)
        }
    };
    Ok((stream, None))
}

/// Tries each address a quarter of a second after the last, so that a dead one costs little.
async fn tcp(host: &str, port: u16, ipv6: Option<bool>) -> Result<TcpStream> {
    let unknown = |error: Error| error.hint("check the name, or give the address as ansible_host");
    let addresses = resolve(host, port)
        .await
        .attempt(|| "cannot resolve the name")
        .map_err(unknown)?;
    let addresses =
        addresses.filter(|address| ipv6.is_none_or(|wanted| address.is_ipv6() == wanted));
    let connect = async |(address, rank): (_, u64)| {
        if rank > 0 {
            sleep(Duration::from_millis(250 * rank)).await;
        }
        TcpStream::connect::<std::net::SocketAddr>(address).await
    };
    let mut attempts = FuturesUnordered::new();
    for ranked in addresses.zip(0..) {
        attempts.push(connect(ranked));
    }
    let mut failure = Error::new("the name has no address of the wanted family");
    while let Some(attempt) = attempts.next().await {
        failure = match attempt {
            Ok(stream) => return Ok(stream.set_nodelay(true).map(|()| stream)?),
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                Error::new("connection refused")
                    .hint("check the port, and that the server is running")
            }
            Err(error) => Error::new(error)
                .hint("check the address; a private one needs a bastion or ProxyJump"),
        };
    }
    Err(failure)
}

/// musl knows only /etc/hosts and DNS. `getent` also has the system's other sources, such as mDNS.
async fn resolve(host: &str, port: u16) -> std::io::Result<std::vec::IntoIter<SocketAddr>> {
    let found = lookup_host((host, port))
        .await
        .map(|all| Vec::from_iter(all).into_iter());
    if found.is_ok() || cfg!(not(target_env = "musl")) {
        return found;
    }
    let asked = tokio::process::Command::new("getent")
        .args(["ahosts", "--", host])
        .output()
        .await;
    let printed = asked
        .map(|it| String::from_utf8_lossy(&it.stdout).into_owned())
        .unwrap_or_default();
    let streams = printed.lines().filter(|line| line.contains(" STREAM"));
    let address = |line: &str| Some(SocketAddr::new(line.split(' ').next()?.parse().ok()?, port));
    let all = Vec::from_iter(streams.filter_map(address));
    if all.is_empty() {
        found
    } else {
        Ok(all.into_iter())
    }
}
