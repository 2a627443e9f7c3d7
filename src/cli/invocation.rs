//! The command line as plugins know it: by the names that Ansible's `CLIARGS` has.

use std::sync::OnceLock;

use clap::ArgMatches;

use kspray_data::{Map, Value, map, settings};

static GIVEN: OnceLock<ArgMatches> = OnceLock::new();

/// Each Ansible's name, then that of kspray's argument.
const TEXTS: [(&str, &str); 12] = [
    ("subset", "limit"),
    ("remote_user", "user"),
    ("connection", "connection"),
    ("private_key_file", "private_key"),
    ("become_user", "become_user"),
    ("become_method", "become_method"),
    ("start_at_task", "start_at_task"),
    ("ssh_common_args", "ssh_common_args"),
    ("ssh_extra_args", "ssh_extra_args"),
    ("module_name", "module_name"),
    ("timeout", "timeout"),
    ("forks", "forks"),
];
const SWITCHES: [(&str, &str); 12] = [
    ("check", "check"),
    ("diff", "diff"),
    ("become", "becomes"),
    ("ask_pass", "ask_pass"),
    ("become_ask_pass", "ask_become_pass"),
    ("flush_cache", "flush_cache"),
    ("force_handlers", "force_handlers"),
    ("step", "step"),
    ("syntax", "syntax_check"),
    ("listhosts", "list_hosts"),
    ("listtasks", "list_tasks"),
    ("listtags", "list_tags"),
];
const LISTS: [(&str, &str); 5] = [
    ("args", "playbooks"),
    ("inventory", "inventory"),
    ("tags", "tags"),
    ("skip_tags", "skip_tags"),
    ("extra_vars", "extra_vars"),
];

pub fn remember(all: &ArgMatches) {
    let _ = GIVEN.set(all.subcommand().map_or(all, |(_, own)| own).clone());
}

pub fn flags(config: &Map) -> Map {
    let given = |name| -> Vec<Value> {
        let words = GIVEN.get().and_then(|all| all.try_get_raw(name).ok()?);
        let words = words.into_iter().flatten();
        words
            .map(|word| word.to_string_lossy().as_ref().into())
            .collect()
    };
    let mut flags = map! {
        "verbosity" => given("verbose").pop().and_then(|count| count.to_int()).unwrap_or(0),
        "connection" => settings::ansible_connection.value(config),
        "become_method" => settings::ansible_become_method.value(config),
        "remote_user" => settings::ansible_user.get(config),
        "timeout" => settings::ansible_timeout.value(config),
        "forks" => settings::DEFAULT_FORKS.value(config),
        "inventory" => settings::DEFAULT_HOST_LIST.value(config),
        "tags" => vec!["all"],
    };
    for (name, own) in TEXTS {
        let is_number = matches!(name, "timeout" | "forks");
        let typed = given(own)
            .pop()
            .map(|it| if is_number { it.to_int().into() } else { it });
        let value = typed.or_else(|| flags.get(name).cloned());
        flags.insert(name, value);
    }
    for (name, own) in SWITCHES {
        flags.insert(name, given(own).iter().any(|it| it.to_bool() == Some(true)));
    }
    for (name, own) in LISTS {
        if !given(own).is_empty() || !flags.contains(name) {
            flags.insert(name, given(own));
        }
    }
    flags
}
