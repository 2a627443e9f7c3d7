//! `capabilities`: the privileges that a program's file carries.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::common::{Presence, line_diff, not_an_option};
use crate::prelude::*;
use kspray_host::{failure, text};

options! {
    /// Gives a file a capability, or takes it away, with setcap.
    pub struct Capabilities {
        /// The file.
        path | key: String,
        /// Such as cap_net_bind_service+ep. To remove one, its name is enough.
        capability | cap: String,
        /// Whether the file has it.
        state: Presence = "present",
    }
}

/// Each capability with its flags, from clauses such as `cap_a,cap_b=ep`.
fn flags_by_name(clauses: &str) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for clause in clauses.to_lowercase().split_whitespace() {
        let (names, flags) = clause.split_once(['=', '+']).unwrap_or((clause, ""));
        let flags = String::from_iter(flags.chars().filter(char::is_ascii_alphabetic).sorted());
        let names = names.split(',').filter(|name| !name.is_empty());
        all.extend(names.map(|name| (name.into(), flags.clone())));
    }
    all
}

built_in!(Capabilities);

impl Planned for Capabilities {
    const ABOUT: About = About::new(
        "community.general.capabilities",
        "path: /usr/local/bin/server\ncapability: cap_net_bind_service+ep",
    )
    .for_linux();
    type Probe = Program;

    fn probe(&self) -> Program {
        Program::new("getcap").args(["--", &self.path])
    }

    fn plan(&self, shown: Output) -> Result<Plan> {
        let path = not_an_option("path", &self.path)?;
        if shown.status != 0 || !shown.stderr.is_empty() {
            let attempt = format!("Unable to get capabilities of {path}");
            return Err(failure(attempt, &shown));
        }
        let before = flags_by_name(text(&shown.stdout).strip_prefix(path).unwrap_or_default());
        let mut after = before.clone();
        for (name, flags) in flags_by_name(&self.capability) {
            match self.state {
                Presence::Absent => after.remove(&name),
                Presence::Present if flags.is_empty() => {
                    bail!("`{name}` needs flags, as in `{name}+ep`")
                }
                Presence::Present => after.insert(name, flags),
            };
        }
        let mut plan = Plan::reporting(map! { "state" => self.state.as_str() });
        if after != before {
            let clause = |(name, flags)| format!("{name}={flags}");
            let [before, after] = [before, after].map(|all| all.into_iter().map(clause).join(" "));
            plan.diff(line_diff(path, &before, &after));
            let clauses = if after.is_empty() { "-r" } else { &after };
            plan.run(Program::new("setcap").args([clauses, path]));
            plan.field("msg", "capabilities changed");
        }
        Ok(plan)
    }
}
