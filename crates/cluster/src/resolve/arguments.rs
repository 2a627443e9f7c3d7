//! A program's `extraArgs`.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Problems;
use super::checks::is_made_of;

/// Values by the flag's name, without dashes.
pub type Arguments = BTreeMap<String, String>;

/// Refuses the flags in `managed`, where a name may end in `*`.
pub(super) fn resolve(
    given: &IndexMap<String, String>,
    section: &str,
    managed: &[&str],
    problems: &mut Problems,
) -> Arguments {
    let mut arguments = Arguments::new();
    for (written, value) in given {
        let field = format!("{section}.extraArgs.{written}");
        let name = flag_name(written);
        let is_ours = |flag: &&str| {
            flag.strip_suffix('*')
                .map_or(name == *flag, |start| name.starts_with(start))
        };
        if name.is_empty() || !is_made_of(&name, "-.") {
            problems.add(
                &field,
                format!("`{written}` is not the name of a flag"),
                "write each argument as `name: value`",
            );
        } else if value.contains(char::is_control) {
            problems.add(
                &field,
                format!("the value of `{name}` has a line break"),
                "write it on one line",
            );
        } else if managed.iter().any(is_ours) {
            let message =
                format!("`{section}.extraArgs` cannot set `{name}`, which kspray manages");
            problems.add(&field, message, "remove it, and use the spec's own field if there is one: see `kspray cluster schema`");
        } else {
            arguments.insert(name, value.clone());
        }
    }
    arguments
}

/// Kubernetes's programs read `_` as `-`.
pub(super) fn flag_name(written: &str) -> String {
    written.trim_start_matches('-').replace('_', "-")
}

pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let items = list.split(',').map(str::trim);
    items.filter(|item| !item.is_empty())
}

/// As Go's flags read a switch.
pub(super) fn is_off(value: &str) -> bool {
    ["false", "f", "0"].contains(&value.to_lowercase().as_str())
}

pub(super) fn of<V: ToString>(pairs: impl IntoIterator<Item = (&'static str, V)>) -> Arguments {
    pairs
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_string()))
        .collect()
}
