//! `timezone`: the zone of the system clock.

use super::common::{given, line_diff, not_an_option, text_file};
use crate::prelude::*;
use kspray_host::text;

choices! {
    pub enum HardwareClock { Local = "local", Utc = "UTC" }
}

options! {
    /// Sets the time zone.
    pub struct Timezone {
        /// The zone, such as Europe/Paris.
        name: Option<String>,
        /// Which time the hardware clock keeps.
        hwclock | rtc: Option<HardwareClock>,
    }
}

const ZONES: &str = "/usr/share/zoneinfo/";

built_in!(Timezone);

impl Planned for Timezone {
    const ABOUT: About = About::new("community.general.timezone", "name: Europe/Paris")
        .one_of(&[&["name", "hwclock"]])
        .for_linux();
    type Probe = (Look, Look, Look, Content, Query<bool>);

    fn probe(&self) -> Self::Probe {
        (
            Look::at("/etc/localtime").checksum(),
            Look::at(format!("{ZONES}{}", given(&self.name).unwrap_or_default())).checksum(),
            text_file("/etc/timezone"),
            Content::of("/etc/adjtime"),
            tools::has_bus_client("timedatectl"),
        )
    }

    fn plan(&self, (current, zone, label, adjtime, has_timedatectl): Seen<Self>) -> Result<Plan> {
        let mut plan = Plan::new();
        if let Some(name) = given(&self.name) {
            if zone.checksum.is_none() || not_an_option("name", name)?.contains("..") {
                bail!("given timezone \"{name}\" is not available");
            }
            let old = match &current.link {
                Some(target) => target
                    .rsplit_once("zoneinfo/")
                    .map_or(&**target, |(_, name)| name),
                None if current.checksum == zone.checksum => name,
                None => label.text()?.trim(),
            };
            if old != name || current.checksum != zone.checksum {
                plan.diff(line_diff("name", old, name));
                if has_timedatectl {
                    plan.run(Program::new("timedatectl").args(["set-timezone", name]));
                } else {
                    plan.link(&current, &zone.path, false, &Attributes::default());
                }
            }
            // Debian keeps the name a second time. Ansible leaves that to timedatectl, if there is one.
            if label.exists() && !has_timedatectl {
                plan.write(Write::new(&label, format!("{name}\n")))?;
            }
        }
        let is_local = text(&adjtime.unwrap_or_default()).ends_with("LOCAL");
        let differs = |clock: &HardwareClock| (*clock == HardwareClock::Local) != is_local;
        if let Some(clock) = self.hwclock.filter(differs) {
            let either = |from_local, from_utc| if is_local { from_local } else { from_utc };
            plan.diff(line_diff("hwclock", either("local", "UTC"), clock.as_str()));
            plan.run(match has_timedatectl {
                true => Program::new("timedatectl").args(["set-local-rtc", either("no", "yes")]),
                false => {
                    Program::new("hwclock").args(["--systohc", either("--utc", "--localtime")])
                }
            });
        }
        Ok(plan)
    }
}
