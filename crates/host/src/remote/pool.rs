//! Every connection of a run, by host and credentials.

use std::sync::Arc;

use futures::future::join_all;
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::Session;
use super::host::Host;
use super::launch::Identity;
use crate::transport::{Connection, Connector, Counters, Prompter, Settings, Target, Traffic};
use kspray_data::Result;

/// Every connection and shell of a run. Cheap to clone.
#[derive(Clone)]
pub struct Pool {
    connector: Arc<Connector>,
    hosts: Arc<Mutex<IndexMap<String, Named>>>,
}

/// One inventory host. Its variables can change, so it may have several connections.
#[derive(Default)]
struct Named {
    counters: Arc<Counters>,
    connections: Vec<Arc<Host>>,
}

impl Pool {
    pub fn new(prompter: Arc<dyn Prompter>) -> Self {
        Self {
            connector: Connector::new(prompter).into(),
            hosts: Arc::default(),
        }
    }

    /// Reads the connection and become settings (`ansible_become` included) of the host that the
    /// inventory calls `host`. Runs for each task, so it is cheap; the first request connects.
    pub fn session(&self, host: &str, settings: &dyn Settings) -> Result<Session> {
        let target = Target::read(host, settings)?;
        let identity = Identity::read(settings, target.login())?;
        let mut hosts = self.hosts.lock();
        let named = hosts.entry(host.to_owned()).or_default();
        let is_same = |host: &&Arc<Host>| host.connection.target == target;
        let known = named.connections.iter().find(is_same).cloned();
        let host = known.unwrap_or_else(|| {
            let (connector, counters) = (self.connector.clone(), named.counters.clone());
            let host = Arc::new(Host::new(Connection::new(target, connector, counters)));
            named.connections.push(host.clone());
            host
        });
        Ok(Session::new(host, identity))
    }

    /// By inventory name.
    pub fn traffic(&self) -> Vec<(String, Traffic)> {
        self.hosts
            .lock()
            .iter()
            .map(|(name, named)| (name.clone(), named.counters.read()))
            .collect()
    }

    /// Ends running commands, then closes every shell and connection.
    pub async fn close(&self) {
        let all: Vec<Arc<Host>> = self
            .hosts
            .lock()
            .values()
            .flat_map(|named| named.connections.clone())
            .collect();
        join_all(all.iter().map(|host| host.close())).await;
        self.connector.close().await;
    }
}
