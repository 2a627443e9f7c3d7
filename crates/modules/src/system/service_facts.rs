//! `service_facts`: every service and its state.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::prelude::*;
use kspray_host::text;

options! {
    /// Describes the host's services in the fact `services`.
    pub struct ServiceFacts {}
}

const SCRIPTS: &str = r#"if [ -x /sbin/openrc ]; then source=openrc; else source=sysv; fi
for p in /etc/init.d/*; do
    case $p in */functions* | */rc | */rcS | */skeleton) continue ;; esac
    [ -x "$p" ] || continue
    if [ -d /run/systemd/system ]; then state=unit
    elif "$p" status >/dev/null 2>&1; then state=running
    else state=stopped; fi
    echo "$source $state ${p##*/}"
done"#;

built_in!(ServiceFacts);

impl Planned for ServiceFacts {
    const ABOUT: About = About::new("ansible.builtin.service_facts", "{}")
        .only_observes()
        .for_linux();
    type Probe = (Shell, Shell, Shell, Shell);

    fn probe(&self) -> Self::Probe {
        let list = |what| {
            Shell::new(format!(
                "[ -d /run/systemd/system ] && systemctl {what} --type service --all --no-legend --plain --full"
            ))
        };
        (
            list("list-units"),
            list("list-unit-files"),
            Shell::new(
                "[ -d /run/systemd/system ] && systemctl show --state active --value -p Names '*.service'",
            ),
            Shell::new(SCRIPTS),
        )
    }

    fn plan(&self, (units, files, active, scripts): Seen<Self>) -> Result<Plan> {
        let [units, files, active, scripts] =
            [units, files, active, scripts].map(|output| text(&output.stdout));
        let active: HashSet<_> = active.split_whitespace().collect();
        let files: HashMap<&str, &str> = files
            .lines()
            .filter_map(|line| line.split_whitespace().next_tuple())
            .collect();
        let mut states: BTreeMap<_, _> = files
            .iter()
            .map(|(name, status)| {
                (
                    *name,
                    (
                        if name.contains("@.") {
                            "unknown"
                        } else if active.contains(name) {
                            "active"
                        } else {
                            "inactive"
                        },
                        *status,
                    ),
                )
            })
            .collect();
        for (name, load, activity, detail) in units
            .lines()
            .filter_map(|line| line.split_whitespace().next_tuple())
        {
            let trouble = [load, activity]
                .into_iter()
                .find(|word| ["not-found", "masked", "failed"].contains(word));
            let status = trouble.or(files.get(name).copied()).unwrap_or(activity);
            states.insert(
                name,
                (
                    if detail == "running" {
                        "running"
                    } else {
                        "stopped"
                    },
                    status,
                ),
            );
        }
        let mut services = Map::new();
        for (source, mut state, name) in scripts
            .lines()
            .filter_map(|line| line.splitn(3, ' ').next_tuple())
        {
            if state == "unit" {
                let is_running = active.contains(&*format!("{name}.service"));
                state = if is_running { "running" } else { "stopped" };
            }
            services.insert(
                name,
                map! { "name" => name, "state" => state, "source" => source },
            );
        }
        for (name, (state, status)) in states {
            services.insert(name, map! { "name" => name, "state" => state, "status" => status, "source" => "systemd" });
        }
        Ok(Plan::reporting(
            map! { "ansible_facts" => map! { "services" => services } },
        ))
    }
}
