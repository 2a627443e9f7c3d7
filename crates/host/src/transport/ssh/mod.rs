//! SSH: from a host's variables and the user's ssh configuration to an open connection.
//!
//! `Login` is what the inventory says. `route` turns it into a chain of `Hop`s. The run's
//! `Connector` dials each hop into a `Link`, and a host's `Client` starts processes on its links.

mod algorithms;
mod attach;
mod auth;
mod channel;
mod client;
pub mod config;
mod connector;
mod dial;
mod hop;
mod keys;
mod known_hosts;
mod link;
mod login;
mod openssh;
mod pattern;
mod proxy;
mod questions;
mod route;
mod stall;
mod trust;

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};

pub use channel::SESSION_CUT;
pub use client::{Behind, Client};
pub use connector::Connector;
pub use known_hosts::{KnownHosts, hashed_name, names_host};
pub use login::Login;
pub use openssh::STARTER;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

const ALIVE_INTERVAL: Duration = Duration::from_secs(10);

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// Bytes to and from a port, by whatever way.
pub type Stream = Box<dyn Duplex>;

/// `host:port`, with brackets around an IPv6 address.
fn endpoint(host: &str, port: u16) -> String {
    if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    }
}
