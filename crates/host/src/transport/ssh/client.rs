//! One host's SSH connection: resolved once, opened on demand and after a loss.

use std::process::Stdio;
use std::sync::Arc;

use russh::Channel;
use russh::client::Msg;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::connector::Line;
use super::hop::{Hop, Via};
use super::link::Link;
use super::openssh::OpenSsh;
use super::{Connector, Login, Stream, attach, channel, endpoint, proxy, route};
use crate::transport::{Counters, Event, Process, child, count};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, warnings};

pub struct Client {
    connector: Arc<Connector>,
    counters: Arc<Counters>,
    way: OnceCell<Way>,
    line: Line,
}

enum Way {
    Native(Arc<Hop>),
    OpenSsh(OpenSsh),
}

/// A host's place behind a bastion.
pub struct Behind {
    pub bastion: String,
    /// As the bastion knows the host.
    pub address: String,
    pub user: String,
}

impl Client {
    pub fn new(connector: Arc<Connector>, counters: Arc<Counters>) -> Self {
        Self {
            connector,
            counters,
            way: OnceCell::new(),
            line: Line::default(),
        }
    }

    async fn way(&self, login: &Login) -> Result<&Way> {
        let resolve = || {
            let files = &mut self.connector.files();
            if let Some(program) = &login.program {
                return Ok(Way::OpenSsh(OpenSsh::new(program, login, files)?));
            }
            let hop = route::resolve(files, login)?;
            let Some(option) = &hop.foreign else {
                return Ok(Way::Native(hop.into()));
            };
            warnings::warn(Error::new(format!(
                "hosts with the ssh option `{option}` are reached through the system's ssh"
            )));
            Ok(Way::OpenSsh(OpenSsh::new("ssh", login, files)?))
        };
        self.way
            .get_or_try_init(async || {
                resolve().map_err(|error: Error| error.of_kind(Kind::Unreachable))
            })
            .await
    }

    pub fn uses_openssh(&self) -> bool {
        matches!(self.way.get(), Some(Way::OpenSsh(_)))
    }

    pub fn behind(&self) -> Option<Behind> {
        let Way::Native(hop) = self.way.get()? else {
            return None;
        };
        let Via::Jump { bastion, host, .. } = &hop.via else {
            return None;
        };
        Some(Behind {
            bastion: bastion.to_string(),
            address: host.clone(),
            user: hop.user.clone(),
        })
    }

    pub async fn start(&self, login: &Login, command: &str, terminal: bool) -> Result<Process> {
        match self.way(login).await? {
            Way::Native(hop) => {
                let (link, channel) = self.session(hop).await?;
                channel::exec(link, channel, command, terminal).await
            }
            Way::OpenSsh(ssh) => {
                count(&self.counters.connections, 1);
                let mut turn = if ssh.is_proxied {
                    Some(self.connector.turn(None).await)
                } else {
                    None
                };
                let Process { input, events } = child::spawn(ssh.exec(command, terminal))?;
                // The first output shows that the login is over.
                let events = events.flat_map(move |event, events| {
                    turn.take_if(|_| !matches!(event, Event::Stderr(_)));
                    events.push_back(event);
                });
                Ok(Process { input, events })
            }
        }
    }

    pub async fn attach(
        &self,
        login: &Login,
        command: Option<&str>,
        terminal: bool,
    ) -> Result<i32> {
        match self.way(login).await? {
            Way::Native(hop) => {
                let (link, channel) = self.session(hop).await?;
                attach::attach(link, channel, command, terminal).await
            }
            Way::OpenSsh(ssh) => child::attach(ssh.attach(command, terminal)).await,
        }
    }

    pub async fn forward(&self, login: &Login, host: &str, port: u16) -> Result<Stream> {
        match self.way(login).await? {
            Way::Native(hop) => {
                let (link, _) = self.link(hop, 0).await?;
                let silence = || format!("{hop} got no answer from {}", endpoint(host, port));
                timeout(hop.timeout, link.forward(host, port))
                    .await
                    .ok()
                    .attempt(silence)?
            }
            Way::OpenSsh(ssh) => {
                let mut command = ssh.forward(&endpoint(host, port));
                let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
                let mut ssh = spawned.attempt(|| "cannot run the system's ssh")?;
                Ok(proxy::pipes(&mut ssh))
            }
        }
    }

    async fn link(&self, hop: &Arc<Hop>, index: usize) -> Result<(Arc<Link>, bool)> {
        let (link, is_new) = self.connector.link(&self.line, hop, index, false).await?;
        count(&self.counters.connections, is_new.into());
        Ok((link, is_new))
    }

    /// Nothing has been sent yet, so a connection that turns out to be dead is safely replaced.
    async fn session(&self, hop: &Arc<Hop>) -> Result<(Arc<Link>, Channel<Msg>)> {
        let mut index = 0;
        loop {
            let (link, is_new) = self.link(hop, index).await?;
            let mut opened = link.handle.channel_open_session().await;
            // sshd still counts a session whose end it read together with this request.
            if matches!(opened, Err(russh::Error::ChannelOpenFailure(_))) && !is_new {
                opened = link.handle.channel_open_session().await;
            }
            match opened {
                Ok(channel) => return Ok((link, channel)),
                // A server with a low `MaxSessions` gets another connection.
                Err(russh::Error::ChannelOpenFailure(_)) if !is_new => index += 1,
                Err(russh::Error::ChannelOpenFailure(_)) => {
                    link.close().await;
                    let error = Error::unreachable(format!("{hop} refused to open a session"));
                    return Err(error.hint("see MaxSessions in its sshd_config"));
                }
                Err(_) if is_new => return Err(link.lost()),
                Err(_) => link.close().await,
            }
        }
    }

    pub async fn close(&self) {
        self.line.close().await;
    }
}
