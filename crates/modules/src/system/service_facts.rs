//! `service_facts`: every service and its state.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::prelude::*;
use kspray_host::text;

options! {
    /// Describes the host's services in the fact `services`.
    pub struct ServiceFacts {}
}

built_in!(ServiceFacts);

impl Planned for ServiceFacts {
    const ABOUT: About = About::new("ansible.builtin.service_facts", "{}")
        .only_observes()
        .for_linux();
    type Probe = (Exists, Vec<Program>, Query<String>);

    fn probe(&self) -> Self::Probe {
        let list = "--type service --all --no-legend --plain --full";
        let lines = [
            format!("list-units {list}"),
            format!("list-unit-files {list}"),
            "show --state active --value -p Names *.service".into(),
        ];
        let programs = lines.map(|line| Program::new("systemctl").args(line.split(' ')));
        (
            Exists::at("/run/systemd/system"),
            programs.into(),
            tools::init_scripts(),
        )
    }

    fn plan(&self, (has_systemd, lists, scripts): Seen<Self>) -> Result<Plan> {
        let lists = lists.iter().filter(|_| has_systemd);
        let (units, files, active) = lists
            .map(|it| text(&it.stdout))
            .collect_tuple()
            .unwrap_or_default();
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
