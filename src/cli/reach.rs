//! What `ssh` and `tunnel` share: connections to an inventory's hosts, outside any play.

use std::sync::Arc;

use super::connection::LoginArgs;
use super::project::{Project, ProjectArgs};
use crate::report::Terminal;
use kspray_data::{Result, Value};
use kspray_engine::HostSettings;
use kspray_host::transport::{Connection, Connector, Target};
use kspray_project::inventory::{HostId, ROUTE_KEY};
use kspray_project::vars::Store;

#[derive(Clone, Debug, clap::Args)]
pub struct ReachArgs {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    login: LoginArgs,
}

pub struct Fleet {
    pub project: Project,
    pub control_plane: Vec<HostId>,
    pub connector: Arc<Connector>,
    store: Arc<Store>,
}

impl ReachArgs {
    pub fn load(&self) -> Result<Fleet> {
        let project = self.project.load(true)?;
        let inventory = &project.inventory;
        let mut store = project.store()?;
        store.connection_defaults = self.login.defaults(&project.config)?;
        let groups = inventory.groups();
        let members = groups.get(kspray_cluster::LAYOUT.gateways);
        let names = members.map(Value::one_or_many).unwrap_or_default();
        let control_plane: Vec<_> = names
            .iter()
            .filter_map(|name| inventory.find(name.as_str()?))
            .collect();
        // Only in a cluster's inventory does the `bastion` group lead to the other hosts.
        if control_plane.is_empty() && !inventory.is_from_metadata() {
            store.extra.insert(ROUTE_KEY, Value::Null);
        }
        Ok(Fleet {
            project,
            control_plane,
            connector: Connector::new(Arc::new(Terminal)).into(),
            store: store.into(),
        })
    }
}

impl Fleet {
    pub fn find(&self, name: &str) -> Result<HostId> {
        let hint = Some("name the inventory with -i");
        let host = self.project.inventory.find(name);
        host.ok_or_else(|| self.project.no_such_host(name, hint))
    }

    pub fn connection(&self, host: HostId) -> Result<Connection> {
        let settings = HostSettings::of(&self.store, host, &self.project.templar);
        let target = Target::read(self.project.inventory.name(host), &settings)?;
        let connector = self.connector.clone();
        Ok(Connection::new(target, connector, Arc::default()))
    }
}
