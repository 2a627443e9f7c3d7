//! The lines of a run's log.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use kspray_data::{Result, Value, secrets};
use kspray_host::Delta;
use kspray_host::remote::Session;
use kspray_host::transport::Settings;

/// The settings that a task can choose, and that hold no secret. The last spelling is the usual one.
const CHOSEN: [&[&str]; 10] = [
    &["ansible_connection"],
    &["ansible_ssh_host", "ansible_host"],
    &["ansible_ssh_port", "ansible_port"],
    &["ansible_ssh_user", "ansible_user"],
    &["ansible_private_key_file", "ansible_ssh_private_key_file"],
    &["ansible_become"],
    &["ansible_become_user"],
    &["ansible_become_method"],
    &["ansible_become_exe"],
    &["ansible_become_flags"],
];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Run(Header),
    Way(Way),
    /// Steps are numbered in the order of their lines.
    Step(Step),
    Done(usize),
    /// It lost a race, and changed nothing.
    Void(usize),
    /// What a step's package manager did. `replaced` have another version.
    Packages {
        step: usize,
        added: Vec<String>,
        removed: Vec<String>,
        replaced: Vec<String>,
    },
    Undone(Vec<usize>),
    End(u8),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    /// Where kspray was started.
    pub folder: PathBuf,
    /// Such as `run site.yml`, without options.
    pub command: String,
    pub inventory: Vec<String>,
    /// Its `group_vars` may say how hosts are reached.
    pub playbook_folder: Option<PathBuf>,
}

/// A machine, as one user. Ways are numbered in the order of their lines.
#[derive(Clone, Serialize, Deserialize)]
pub struct Way {
    /// As the inventory or `delegate_to` names it.
    pub target: String,
    pub is_local: bool,
    /// A digest of /etc/machine-id.
    pub machine: Option<u64>,
    settings: BTreeMap<String, Option<String>>,
}

/// One request's changes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// The task's own host.
    pub host: String,
    pub task: String,
    pub way: usize,
    /// The number of its first delta among those of its way.
    pub first: u64,
    pub is_secret: bool,
    pub deltas: Vec<Delta>,
    #[serde(skip)]
    pub is_done: bool,
    #[serde(skip)]
    pub is_undone: bool,
    #[serde(skip)]
    pub replaced_packages: Vec<String>,
}

impl Way {
    pub(super) fn new(target: &str, session: &Session, settings: &dyn Settings) -> Self {
        let setting = |names: &[&str]| {
            let value = settings.get(names).ok()?.map(|value| value.to_string());
            let is_secret = value.as_deref().is_some_and(secrets::is_in);
            (!is_secret).then_some((names[names.len() - 1].to_owned(), value))
        };
        Self {
            target: target.into(),
            is_local: session.is_local(),
            machine: crate::replay::machine_of(session),
            settings: CHOSEN.into_iter().filter_map(setting).collect(),
        }
    }

    /// The same for all names of the controller.
    pub fn machine_name(&self) -> &str {
        if self.is_local {
            "localhost"
        } else {
            &self.target
        }
    }

    /// Its own settings, and `others` for the rest, such as passwords and bastions.
    pub fn settings<'a>(&'a self, others: &'a dyn Settings) -> impl Settings + 'a {
        struct Both<'a>(&'a Way, &'a dyn Settings);

        impl Settings for Both<'_> {
            fn get(&self, names: &[&str]) -> Result<Option<Value>> {
                match names.iter().find_map(|name| self.0.settings.get(*name)) {
                    Some(own) => Ok(own.as_ref().map(Value::from)),
                    None => self.1.get(names),
                }
            }

            fn plugins(&self) -> Option<&std::sync::Arc<kspray_python::Plugins>> {
                self.1.plugins()
            }
        }

        Both(self, others)
    }
}
