//! Ways to start a process on a host: SSH, the system's ssh, a container engine, a plugin, or locally.

mod child;
mod container;
mod kubectl;
mod process;
mod settings;
pub mod ssh;
mod target;
mod traffic;

use std::sync::Arc;

use tokio::io::AsyncWriteExt;

pub use process::{Event, Events, Input, Process};
pub use settings::Settings;
pub use ssh::{Connector, Stream};
pub use target::Target;
pub use traffic::{Counters, Traffic, count};

use kspray_data::{Error, Result, bail};

/// Asks the person at the terminal. `report` implements it, and pauses the live display.
pub trait Prompter: Send + Sync {
    /// `None` without a terminal. Blocks.
    fn ask(&self, question: &str, secret: bool) -> Option<String>;
}

/// The way to one host. It opens when first used, and again after it was lost.
pub struct Connection {
    pub target: Target,
    pub counters: Arc<Counters>,
    ssh: ssh::Client,
}

impl Connection {
    pub fn new(target: Target, connector: Arc<Connector>, counters: Arc<Counters>) -> Self {
        Self {
            target,
            ssh: ssh::Client::new(connector, counters.clone()),
            counters,
        }
    }

    /// Gives `command` to the login shell.
    pub async fn start(&self, command: &str, terminal: bool) -> Result<Process> {
        let process = match &self.target {
            Target::Local { folder } => {
                child::spawn(child::apart(child::local(folder.as_deref(), command)))?
            }
            Target::Container(container) => {
                let (exec, credentials) = container.exec(Some(command), false)?;
                let mut process = child::spawn(child::apart(exec))?;
                // The file lasts as long as the process does.
                process.events = process.events.flat_map(move |event, events| {
                    let _kept = &credentials;
                    events.push_back(event);
                });
                process
            }
            Target::Plugin(plugin) => {
                let (carrier, opening) = plugin.carrier(command)?;
                let mut process = child::spawn(child::apart(carrier.into()))?;
                process.input.write_all(&opening).await?;
                process
            }
            Target::Ssh(login) => self.ssh.start(login, command, terminal).await?,
        };
        Ok(process.counted(&self.counters))
    }

    /// Runs `command`, or else a shell, on the user's own input and output.
    pub async fn attach(&self, command: Option<&str>, terminal: bool) -> Result<i32> {
        match &self.target {
            Target::Local { .. } => {
                let command = command.unwrap_or(r#"exec "${SHELL:-sh}""#);
                child::attach(child::local(None, command)).await
            }
            Target::Container(container) => {
                let (exec, _credentials) = container.exec(command, terminal)?;
                child::attach(exec).await
            }
            Target::Plugin(plugin) => {
                bail!("the connection `{}` cannot carry a terminal", plugin.name)
            }
            Target::Ssh(login) => self.ssh.attach(login, command, terminal).await,
        }
    }

    /// Has the host connect on to a port.
    pub async fn forward(&self, host: &str, port: u16) -> Result<Stream> {
        match &self.target {
            Target::Ssh(login) => self.ssh.forward(login, host, port).await,
            _ => bail!("only an SSH connection can carry a port"),
        }
    }

    pub fn behind(&self) -> Option<ssh::Behind> {
        self.ssh.behind()
    }

    /// The error, if this exit is the carrier's own failure and not the command's.
    pub fn failure(&self, status: i32, printed: &str) -> Option<Error> {
        let program = match &self.target {
            // 127 is from the shell that would have started ssh.
            Target::Ssh(_)
                if (status == 255 || status == 127 && printed.starts_with(ssh::STARTER))
                    && self.ssh.uses_openssh() =>
            {
                "ssh"
            }
            Target::Container(container) if container.has_failed(status, printed) => {
                container.engine()
            }
            Target::Plugin(plugin) if status == 255 => &plugin.name,
            _ => return None,
        };
        let printed = printed.trim();
        Some(Error::unreachable(format!("{program} failed: {printed}")))
    }

    pub async fn close(&self) {
        self.ssh.close().await;
    }
}
