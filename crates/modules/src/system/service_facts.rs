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
        let mut states = BTreeMap::new();
        for (&name, &status) in &files {
            let state = match active.contains(name) {
                _ if name.contains("@.") => "unknown",
                true => "active",
                false => "inactive",
            };
            states.insert(name, (state, status));
        }
        let running_if = |is_running| if is_running { "running" } else { "stopped" };
        let units = units.lines().map(str::split_whitespace);
        for (name, load, activity, detail) in units.filter_map(|mut words| words.next_tuple()) {
            let trouble = [load, activity]
                .into_iter()
                .find(|word| ["not-found", "masked", "failed"].contains(word));
            let status = trouble.or(files.get(name).copied()).unwrap_or(activity);
            states.insert(name, (running_if(detail == "running"), status));
        }
        let mut services = Map::new();
        let scripts = scripts.lines().map(|line| line.splitn(3, ' '));
        for (source, mut state, name) in scripts.filter_map(|mut words| words.next_tuple()) {
            if state == "unit" {
                state = running_if(active.contains(&*format!("{name}.service")));
            }
            let service = map! { "name" => name, "state" => state, "source" => source };
            services.insert(name, service);
        }
        for (name, (state, status)) in states {
            services.insert(name, map! { "name" => name, "state" => state, "status" => status, "source" => "systemd" });
        }
        Ok(Plan::reporting(
            map! { "ansible_facts" => map! { "services" => services } },
        ))
    }
}
