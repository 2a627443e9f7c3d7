//! The host that a task runs on, and the settings by which it is reached.

use std::sync::Arc;

use super::items::{Frame, HostTask};
use super::result::Delegate;
use kspray_data::{Error, Result, Value};
use kspray_host::transport::Settings;
use kspray_project::inventory::HostId;
use kspray_project::playbook::Task;
use kspray_project::vars::{Store, Subject, View};
use kspray_python::Plugins;
use kspray_template::{Scope, Templar};

/// The keywords that stand for connection variables.
const KEYWORDS: [(&str, &str); 8] = [
    ("ansible_become", "become"),
    ("ansible_become_exe", "become_exe"),
    ("ansible_become_flags", "become_flags"),
    ("ansible_become_method", "become_method"),
    ("ansible_become_user", "become_user"),
    ("ansible_connection", "connection"),
    ("ansible_port", "port"),
    ("ansible_user", "remote_user"),
];

#[derive(Clone)]
pub struct Target {
    pub name: Arc<str>,
    pub delegate: Option<Delegate>,
    pub settings: HostSettings,
}

/// A variable wins over the task's keyword, which wins over the command line and ansible.cfg.
#[derive(Clone)]
pub struct HostSettings {
    view: View,
    scope: Scope,
    /// Keywords are rendered for the task's own host, also when it delegates.
    task: Option<(Arc<Task>, Scope)>,
}

impl Target {
    pub fn own(work: &HostTask, frame: &Frame) -> Target {
        let task = Some((work.task.clone(), frame.scope.clone()));
        let settings = HostSettings {
            view: frame.view.clone(),
            scope: frame.scope.clone(),
            task,
        };
        Target {
            name: work.name.clone(),
            delegate: None,
            settings,
        }
    }

    pub fn of(work: &HostTask, frame: &Frame) -> Result<Target> {
        let own = Target::own(work, frame);
        let Some(named) = work.task.inherited.keyword("delegate_to", &frame.scope)? else {
            return Ok(own);
        };
        let name: Arc<str> = named.to_string().trim().into();
        if name.is_empty() {
            let mut written = work.task.inherited.definitions("delegate_to");
            return Err(
                Error::new("`delegate_to` names no host").at(written.find_map(Value::place))
            );
        }
        let host = frame.view.store.read().inventory.find(&name);
        let view = View {
            subject: host.map_or(Subject::Stranger, Subject::Host),
            pending: None,
            ..frame.view.clone()
        };
        let mut known = frame.item.clone();
        if host.is_none() {
            known.insert("inventory_hostname", name.clone());
        }
        let settings = HostSettings {
            scope: frame.scope_of(&view).with(known),
            view,
            ..own.settings
        };
        let setting = |name| settings.get(&[name]).ok().flatten();
        let address = setting("ansible_host")
            .map(|address| address.to_string())
            .filter(|address| **address != *name);
        // 2.22 shows only an address that the connection uses.
        let connection = || {
            setting("ansible_connection")
                .unwrap_or_default()
                .to_string()
        };
        let address =
            address.filter(|_| !work.has_uniform_results() || !connection().ends_with("local"));
        Ok(Target {
            delegate: Some(Delegate {
                name: name.clone(),
                host,
                address,
            }),
            name,
            settings,
        })
    }

    pub fn host(&self, own: HostId) -> Option<HostId> {
        self.delegate
            .as_ref()
            .map_or(Some(own), |delegate| delegate.host)
    }
}

impl HostTask {
    /// The same variables, and `ansible_delegated_vars`.
    pub(super) fn delegated_frame(&self, frame: &Frame, to: &Delegate) -> Frame {
        let subject = to.host.map_or(Subject::Stranger, Subject::Host);
        let view = View {
            delegate: Some((to.name.clone(), subject)),
            ..frame.view.clone()
        };
        Frame {
            scope: frame.scope_of(&view).with(frame.item.clone()),
            view,
            ..frame.clone()
        }
    }
}

impl HostSettings {
    /// Outside any play.
    pub fn of(store: &Arc<Store>, host: HostId, templar: &Templar) -> Self {
        Self::of_subject(store, Subject::Host(host), templar)
    }

    pub fn of_subject(store: &Arc<Store>, subject: Subject, templar: &Templar) -> Self {
        let view = View::of(store, subject);
        Self {
            scope: templar.scope(Arc::new(view.clone())),
            view,
            task: None,
        }
    }
}

impl Settings for HostSettings {
    fn get(&self, names: &[&str]) -> Result<Option<Value>> {
        for written in names.iter().filter_map(|name| self.view.defined(name)) {
            match self.scope.resolve(&written)? {
                Value::Omit | Value::Null => {}
                value => return Ok(Some(value)),
            }
        }
        if let Some((task, scope)) = &self.task
            && let Some((_, keyword)) = KEYWORDS.iter().find(|it| names.contains(&it.0))
            && let Some(value) = task.inherited.keyword(keyword, scope)?
        {
            return Ok(Some(value));
        }
        let default = names
            .iter()
            .find_map(|name| self.view.store.connection_defaults.get(name));
        default.map(|value| self.scope.resolve(value)).transpose()
    }

    fn plugins(&self) -> Option<&Arc<Plugins>> {
        Some(self.scope.templar().plugins())
    }
}
