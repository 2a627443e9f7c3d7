//! HTTP CONNECT, SOCKS5 and `ProxyCommand`.

use std::net::IpAddr;
use std::process::Stdio;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::FutureExt;
use futures::future::BoxFuture;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

use super::{Stream, endpoint};
use crate::transport::child;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, secrets};

const LONGEST_HTTP_REPLY: usize = 16 << 10;

#[derive(PartialEq, Eq, Hash)]
pub struct Proxy {
    is_socks: bool,
    pub host: String,
    pub port: u16,
    login: Option<(String, String)>,
}

impl Proxy {
    pub fn parse(url: &str) -> Result<Self> {
        // The message leaves the URL out, since it may hold a password.
        let malformed = || {
            Error::new(
                "the SSH proxy must be http://[user:password@]host:port or socks5://[user:password@]host:port",
            )
        };
        let url = Url::parse(url).map_err(|_| malformed())?;
        let (is_socks, usual_port) = match url.scheme() {
            "http" => (false, 80),
            "socks5" | "socks5h" => (true, 1080),
            _ => return Err(malformed()),
        };
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let written = url.password().unwrap_or_default();
        [written, &decoded(written)]
            .into_iter()
            .for_each(secrets::register);
        Ok(Self {
            is_socks,
            host: url
                .host_str()
                .ok_or_else(malformed)?
                .trim_matches(['[', ']'])
                .into(),
            port: url.port().unwrap_or(usual_port),
            login: (!url.username().is_empty())
                .then(|| (decoded(url.username()), decoded(written))),
        })
    }

    /// Has the proxy at the other end of `stream` connect it to `host`, whose name the proxy resolves.
    pub async fn ask(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        if self.is_socks {
            self.socks(stream, host, port).await
        } else {
            self.http(stream, &endpoint(host, port)).await
        }
    }

    async fn http(&self, stream: &mut TcpStream, target: &str) -> Result<()> {
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        if let Some((user, password)) = &self.login {
            let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
            request += &format!("Proxy-Authorization: Basic {login}\r\n");
        }
        stream.write_all((request + "\r\n").as_bytes()).await?;
        // Byte by byte, since the server's greeting follows at once.
        let mut reply = Vec::new();
        while !reply.ends_with(b"\n\r\n")
            && !reply.ends_with(b"\n\n")
            && reply.len() < LONGEST_HTTP_REPLY
        {
            reply.push(stream.read_u8().await.attempt(|| "it hung up")?);
        }
        let reply = String::from_utf8_lossy(&reply);
        let status = reply.lines().next().unwrap_or_default();
        let refusal = Error::new(format!("it answered `{}`", status.escape_debug()));
        match status.split(' ').nth(1) {
            Some(code) if code.starts_with('2') => Ok(()),
            Some("401" | "407") => {
                Err(refusal.hint("check the user and password in the proxy's URL"))
            }
            Some("403") => Err(refusal.hint("many proxies allow CONNECT only to port 443")),
            _ => Err(refusal),
        }
    }

    /// RFC 1928, with the login of RFC 1929.
    async fn socks(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        let counted = |text: &str| -> Result<Vec<u8>> {
            let length = u8::try_from(text.len()).attempt(|| "a name is too long for SOCKS")?;
            Ok([&[length], text.as_bytes()].concat())
        };
        let greeting: &[u8] = match self.login {
            Some(_) => &[5, 2, 0, 2],
            None => &[5, 1, 0],
        };
        stream.write_all(greeting).await?;
        let choice = stream.read_u16().await.attempt(|| "it hung up")?;
        match (choice.to_be_bytes(), &self.login) {
            ([5, 0], _) => {}
            ([5, 2], Some((user, password))) => {
                let login = [vec![1], counted(user)?, counted(password)?].concat();
                stream.write_all(&login).await?;
                if stream.read_u16().await? & 0xff != 0 {
                    bail!("it refused the user and password");
                }
            }
            ([5, _], _) => bail!("it wants a login: give a user and password in its URL"),
            _ => bail!("it does not speak SOCKS5"),
        }
        let address = match host.parse() {
            Ok(IpAddr::V4(address)) => [&[1][..], &address.octets()].concat(),
            Ok(IpAddr::V6(address)) => [&[4][..], &address.octets()].concat(),
            Err(_) => [vec![3], counted(host)?].concat(),
        };
        let request = [&[5, 1, 0][..], &address, &port.to_be_bytes()].concat();
        stream.write_all(&request).await?;
        let reply = stream.read_u32().await.attempt(|| "it hung up")?;
        let bound = match reply.to_be_bytes() {
            [_, 0, _, 1] => 4,
            [_, 0, _, 4] => 16,
            [_, 0, _, _] => stream.read_u8().await?.into(),
            [_, 2, ..] => bail!("its rules forbid the connection"),
            [_, 3 | 4 | 6, ..] => bail!("it cannot reach the host"),
            [_, 5, ..] => bail!("the host refused its connection"),
            [_, code, ..] => bail!("it failed with code {code}"),
        };
        stream.read_exact(&mut vec![0; bound + 2]).await?;
        Ok(())
    }
}

/// A running `ProxyCommand`. Dropping it ends the command.
pub struct Helper {
    _child: tokio::process::Child,
    /// What it printed, once it has ended.
    pub printed: BoxFuture<'static, String>,
}

/// A child's input and output as one stream.
pub fn pipes(child: &mut tokio::process::Child) -> Stream {
    let (stdout, stdin) = child.stdout.take().zip(child.stdin.take()).expect("piped");
    Box::new(tokio::io::join(stdout, stdin))
}

pub fn run(command: &str) -> Result<(Stream, Helper)> {
    let mut shell = child::deaf_to_interrupts(command.strip_prefix("exec ").unwrap_or(command));
    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = shell
        .kill_on_drop(true)
        .spawn()
        .attempt(|| "cannot start the ProxyCommand")?;
    let stream = pipes(&mut child);
    let mut stderr = child.stderr.take().expect("piped");
    let printed = tokio::spawn(async move {
        let mut start = Vec::new();
        let _ = (&mut stderr).take(2000).read_to_end(&mut start).await;
        let _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
        String::from_utf8_lossy(&start).trim().to_owned()
    });
    let helper = Helper {
        _child: child,
        printed: printed.map(Result::unwrap_or_default).boxed(),
    };
    Ok((stream, helper))
}
