//! The `config` look-up. kspray answers for the settings that it reads, and Ansible for all others.

use std::sync::LazyLock;

use super::{Table, each_text};
use crate::call::Call;
use crate::foreign::{self, Kind};
use crate::item::Item;
use kspray_data::{Error, Result, Value, files, warnings, yaml};

pub const LOOKUPS: Table = &[("config", |call| each_text(call, |name| setting(name, call)))];

/// Each setting's default and, where it is the default of a variable, that variable's name.
static KNOWN: LazyLock<Value> = LazyLock::new(|| {
    yaml::parse_data(
        "
CACHE_PLUGIN: [memory]
CACHE_PLUGIN_CONNECTION: [null]
CACHE_PLUGIN_TIMEOUT: [86400]
COLLECTIONS_PATHS: [[~/.ansible/collections, /usr/share/ansible/collections]]
DEFAULT_BECOME: [false, ansible_become]
DEFAULT_BECOME_METHOD: [sudo, ansible_become_method]
DEFAULT_BECOME_USER: [root, ansible_become_user]
DEFAULT_FORCE_HANDLERS: [false]
DEFAULT_FORKS: [5]
DEFAULT_GATHERING: [implicit]
DEFAULT_HASH_BEHAVIOUR: [replace]
DEFAULT_HOST_LIST: [[/etc/ansible/hosts]]
DEFAULT_LOG_PATH: [null]
DEFAULT_MANAGED_STR: [Ansible managed]
DEFAULT_NO_LOG: [false]
DEFAULT_PRIVATE_KEY_FILE: [null, ansible_ssh_private_key_file]
DEFAULT_REMOTE_PORT: [null, ansible_port]
DEFAULT_REMOTE_USER: [null, ansible_user]
DEFAULT_ROLES_PATH: [[~/.ansible/roles, /usr/share/ansible/roles, /etc/ansible/roles]]
DEFAULT_STRATEGY: [linear]
DEFAULT_TIMEOUT: [10, ansible_timeout]
DEFAULT_TRANSPORT: [ssh, ansible_connection]
DEFAULT_VAULT_IDENTITY_LIST: [[]]
DEFAULT_VAULT_PASSWORD_FILE: [null]
HOST_KEY_CHECKING: [true, ansible_host_key_checking]
INJECT_FACTS_AS_VARS: [true]
",
    )
    .expect("valid YAML")
});

fn known(name: &str, call: &Call) -> Option<Value> {
    let row = KNOWN.get(name).map(Value::one_or_many).unwrap_or_default();
    // Only Ansible's names are in capitals. Among the others is the become password.
    let own_name = row
        .get(1)
        .and_then(Value::as_str)
        .or((name == name.to_uppercase()).then_some(name))?;
    call.scope
        .templar()
        .config()
        .get(own_name)
        .cloned()
        .or_else(|| match row.first()? {
            Value::List(paths) => Some(
                paths
                    .iter()
                    .map(|path| Value::from(files::expand_home(path.to_string()).as_path()))
                    .collect(),
            ),
            default => Some(default.clone()),
        })
}

fn setting(name: &str, call: &Call) -> Result<Vec<Item>> {
    const FULL_NAME: &str = "ansible.builtin.config";
    let [on_missing, others @ ..] =
        call.options(["on_missing", "plugin_type", "plugin_name", "show_origin"])?;
    if let Some(value) =
        known(name, call).filter(|_| others.iter().all(|option| option.given().is_none()))
    {
        return Ok(vec![Item::plain(&value)]);
    }
    let missing = || Error::new(format!("kspray does not know the setting `{name}`"));
    match (
        call.scope
            .templar()
            .plugins()
            .require(Kind::Lookup, FULL_NAME, None, missing),
        on_missing.str_or("error")?,
    ) {
        (Ok(()), _) => {
            return foreign::call(
                Kind::Lookup,
                FULL_NAME,
                None,
                &Call {
                    positional: &[name.into()],
                    ..*call
                },
            )?
            .items();
        }
        (Err(_), "skip") => {}
        (Err(error), "warn") => warnings::warn(error),
        (Err(error), _) => return Err(error),
    }
    Ok(Vec::new())
}
