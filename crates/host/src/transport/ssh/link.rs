//! One open SSH connection.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use russh::client::{ChannelOpenHandle, DisconnectReason, Handle, Handler, Msg, Session};
use russh::keys::{PublicKey, PublicKeyOrCertificate};
use russh::{Channel, ChannelOpenFailure, Disconnect};
use tokio::net::UnixStream;

use super::hop::Hop;
use super::proxy::Helper;
use super::trust::{Expected, Strictness, Verdict};
use super::{Stream, channel, endpoint};
use kspray_data::{Error, Result};

const SILENT: &str = "it stopped answering";
const CLOSED: &str = "the other end closed it";

pub struct Link {
    pub hop: Arc<Hop>,
    pub handle: Handle<Listener>,
    pub heard: Arc<Heard>,
    pub bastion: Option<Arc<Link>>,
    pub _helper: Option<parking_lot::Mutex<Helper>>,
}

/// What russh's task learns, for the tasks that use the connection.
#[derive(Default)]
pub struct Heard {
    pub new_key: OnceLock<PublicKey>,
    pub bad_key: OnceLock<Error>,
    /// Set if the key has changed, and only the lack of checking let it pass.
    pub changed_key: OnceLock<Error>,
    pub end: OnceLock<String>,
}

pub struct Listener {
    pub expected: Expected,
    pub forwarded_agent: Option<PathBuf>,
    pub heard: Arc<Heard>,
}

/// russh would accept these channels, which we never ask for, and keep each in memory.
macro_rules! refuse_channels {
    ($($method:ident($($detail:ty),*);)*) => {$(
        async fn $method(&mut self, _: Channel<Msg>, $(_: $detail,)* _: ChannelOpenHandle, _: &mut Session) -> Result<(), russh::Error> {
            Ok(())
        }
    )*};
}

impl Handler for Listener {
    type Error = russh::Error;

    refuse_channels! {
        server_channel_open_session();
        server_channel_open_x11(&str, u32);
        server_channel_open_direct_tcpip(&str, u32, &str, u32);
        server_channel_open_forwarded_tcpip(&str, u32, &str, u32);
        server_channel_open_direct_streamlocal(&str);
        server_channel_open_forwarded_streamlocal(&str);
    }

    async fn check_server_key(
        &mut self,
        shown: &PublicKeyOrCertificate,
    ) -> Result<bool, russh::Error> {
        Ok(match self.expected.judge(shown) {
            Ok(Verdict::Known) => true,
            Ok(Verdict::Changed(error)) => {
                let _ = self.heard.changed_key.set(error);
                self.forwarded_agent = None;
                true
            }
            Ok(Verdict::New(key)) => {
                let _ = self.heard.new_key.set(key.clone());
                self.expected.accept(key);
                matches!(
                    self.expected.trust.strictness,
                    Strictness::AcceptNew | Strictness::Off
                )
            }
            Err(error) => {
                let _ = self.heard.bad_key.set(error);
                false
            }
        })
    }

    /// sshd sends these just after a login, and holds its next packet back until TCP has
    /// acknowledged them. Any packet of ours does that at once, and so saves 40 ms.
    async fn openssh_ext_host_keys_announced(
        &mut self,
        _: Vec<PublicKey>,
        session: &mut Session,
    ) -> Result<(), russh::Error> {
        session.send_keepalive(true)
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), russh::Error> {
        match &self.forwarded_agent {
            Some(socket) if let Ok(mut agent) = UnixStream::connect(socket).await => {
                reply.accept().await;
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut agent, &mut channel.into_stream()).await
                });
            }
            _ => {
                reply
                    .reject(ChannelOpenFailure::AdministrativelyProhibited)
                    .await
            }
        }
        Ok(())
    }

    async fn disconnected(
        &mut self,
        reason: DisconnectReason<russh::Error>,
    ) -> Result<(), russh::Error> {
        let _ = self.heard.end.set(match reason {
            DisconnectReason::ReceivedDisconnect(info) => {
                format!("the server ended it: {}", info.message.escape_debug())
            }
            DisconnectReason::Error(error) => explained(&error),
        });
        Ok(())
    }
}

pub fn explained(error: &russh::Error) -> String {
    match error {
        russh::Error::KeepaliveTimeout => SILENT.into(),
        russh::Error::Disconnect | russh::Error::HUP => CLOSED.into(),
        russh::Error::IO(error) => match error.kind() {
            ErrorKind::TimedOut => SILENT.into(),
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
                CLOSED.into()
            }
            _ => error.to_string(),
        },
        other => other.to_string(),
    }
}

impl Link {
    pub fn is_open(&self) -> bool {
        !self.handle.is_closed() && self.bastion.as_deref().is_none_or(Link::is_open)
    }

    /// Why the connection ended, naming the first hop that did.
    pub fn lost(&self) -> Error {
        let why = self.heard.end.get().map_or(CLOSED, String::as_str);
        match &self.bastion {
            Some(bastion) if !bastion.is_open() => bastion
                .lost()
                .note(format!("it is the bastion on the way to {}", self.hop)),
            Some(bastion) => Error::unreachable(format!(
                "lost the connection to {} through {}: {why}",
                self.hop, bastion.hop
            )),
            None => Error::unreachable(format!("lost the connection to {}: {why}", self.hop)),
        }
    }

    /// Has the server connect on to a port.
    pub async fn forward(&self, host: &str, port: u16) -> Result<Stream> {
        let failure =
            |why| Error::unreachable(format!("{} {why} {}", self.hop, endpoint(host, port)));
        match self.handle.channel_open_direct_tcpip(host, port.into(), "127.0.0.1", 0).await {
            Ok(channel) => Ok(channel::stream(channel)),
            Err(russh::Error::ChannelOpenFailure(ChannelOpenFailure::AdministrativelyProhibited)) => {
                Err(failure("may not forward to").hint("see AllowTcpForwarding and PermitOpen in its sshd_config"))
            }
            Err(russh::Error::ChannelOpenFailure(_)) => Err(failure("cannot connect to").hint("check that the address is right as seen from there, and that something listens on the port")),
            Err(_) => Err(self.lost()),
        }
    }

    pub async fn close(&self) {
        let goodbye = async {
            let _ = self
                .handle
                .disconnect(Disconnect::ByApplication, "", "")
                .await;
            // The program may be about to exit, and a server logs a connection that just breaks off.
            while !self.handle.is_closed() {
                tokio::time::sleep(std::time::Duration::from_millis(1)).await;
            }
        };
        let _ = tokio::time::timeout(std::time::Duration::from_secs(1), goodbye).await;
    }
}
