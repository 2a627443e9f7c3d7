//! The services that a plan starts, stops, enables or masks.

use std::collections::HashMap;

use crate::{Packager, Service, ServiceState, Turn};

#[derive(Clone, Copy, Default)]
struct Planned {
    is_masked: Option<bool>,
    is_enabled: Option<bool>,
    is_running: Option<bool>,
}

#[derive(Default)]
pub(super) struct Services(HashMap<String, Planned>);

fn key(name: &str) -> &str {
    name.strip_suffix(".service").unwrap_or(name)
}

impl Services {
    pub fn add(&mut self, name: &str, turn: Turn) {
        let planned = self.0.entry(key(name).into()).or_default();
        match turn {
            Turn::Masked(is_so) => planned.is_masked = Some(is_so),
            Turn::Enabled(is_so) => planned.is_enabled = Some(is_so),
            Turn::Running(is_so) => planned.is_running = Some(is_so),
            Turn::Restarted | Turn::Reloaded => {}
        }
    }

    /// A unit that is missing may come with a planned file, which `unit_file` says can be enabled or
    /// not, or with a package.
    pub fn correct(
        &self,
        read: &ServiceState,
        service: &mut Service,
        unit_file: Option<bool>,
        packager: Option<Packager>,
    ) {
        let planned = self.0.get(key(&read.name)).copied().unwrap_or_default();
        let activity = |is_running| if is_running { "active" } else { "inactive" };
        let enablement = |is_enabled| if is_enabled { "enabled" } else { "disabled" };
        match service {
            Service::Unit(unit) => {
                let is_missing = (unit.properties.get("LoadState"))
                    .is_some_and(|it| it.as_str() == Some("not-found"));
                if is_missing && (unit_file.is_some() || packager.is_some()) {
                    // Debian's packages start what they install.
                    let is_on = unit_file.is_none() && packager == Some(Packager::Apt);
                    unit.properties.insert("LoadState", "loaded");
                    unit.properties.insert("ActiveState", activity(is_on));
                    unit.enablement = match unit_file {
                        Some(false) => "static",
                        _ => enablement(is_on),
                    }
                    .into();
                }
                match (planned.is_masked, planned.is_enabled) {
                    (Some(true), _) => unit.enablement = "masked".into(),
                    (_, Some(is_enabled)) => unit.enablement = enablement(is_enabled).into(),
                    (Some(false), None) => unit.enablement = enablement(false).into(),
                    (None, None) => {}
                }
                if let Some(is_running) = planned.is_running {
                    unit.properties.insert("ActiveState", activity(is_running));
                }
            }
            Service::Script(Some(script)) => {
                script.is_running = planned.is_running.unwrap_or(script.is_running);
                match planned.is_enabled {
                    Some(true) => {
                        script.levels = ["2", "3", "4", "5", "default"].map(String::from).into()
                    }
                    Some(false) => script.levels.clear(),
                    None => {}
                }
            }
            Service::Script(None) => {}
        }
    }
}
