//! What modules have found out about a host.

use kspray_data::{Map, Value};

/// A host must not choose how it, or the controller, is reached next.
const STEERING_PREFIXES: &[&str] = &[
    "ansible_become",
    "ansible_ssh_",
    "ansible_sudo",
    "ansible_su_",
    "ansible_doas",
    "ansible_docker_",
    "ansible_podman_",
    "ansible_paramiko",
    "kspray_",
];
const STEERING: &[&str] = &[
    "ansible_connection",
    "ansible_host",
    "ansible_host_key_checking",
    "ansible_password",
    "ansible_port",
    "ansible_private_key_file",
    "ansible_shell_executable",
    "ansible_timeout",
    "ansible_user",
    "ansible_async_dir",
    "ansible_remote_tmp",
    "ansible_facts",
];

#[derive(Clone, Default)]
pub struct Facts {
    /// By the names that modules return, which are also variables.
    returned: Map,
    /// The variable `ansible_facts`.
    namespaced: Map,
}

impl Facts {
    /// Left by `gather_facts`, and not by `setup`, which may have been asked for only a few.
    pub const GATHERED: &str = "_ansible_facts_gathered";

    pub fn add(&mut self, facts: &Map) {
        for (key, value) in facts {
            let Some(name) = key.as_str().filter(|name| !steers(name)) else {
                continue;
            };
            self.returned.insert(key, value);
            let short = name
                .strip_prefix("ansible_")
                .filter(|short| *short != "local");
            self.namespaced
                .insert(short.map_or_else(|| key.clone(), Value::from), value);
        }
    }

    pub fn returned(&self) -> &Map {
        &self.returned
    }

    pub fn namespaced(&self) -> &Map {
        &self.namespaced
    }

    pub fn were_gathered(&self) -> bool {
        self.returned.contains(Self::GATHERED)
    }
}

fn steers(name: &str) -> bool {
    let is_prefixed = STEERING_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        && !name.starts_with("ansible_ssh_host_key_");
    is_prefixed
        || STEERING.contains(&name)
        || (name.starts_with("ansible_") && name.ends_with("_interpreter"))
}
