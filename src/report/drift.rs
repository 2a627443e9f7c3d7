//! Which hosts differ from a playbook, and where.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::Style;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::lines::{bold, coloured};
use kspray_engine::planning::{Forecast, Verdict};

#[derive(Default)]
struct Host {
    drifted: Vec<Finding>,
    unknown: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    task: String,
    place: String,
    /// The changes that a run would make, or why that cannot be told.
    details: Vec<String>,
}

pub struct Drift(BTreeMap<String, Host>);

const STATES: [&str; 3] = ["clean", "drifted", "unknown"];

impl Host {
    fn state(&self) -> &'static str {
        match (self.drifted.is_empty(), self.unknown.is_empty()) {
            (true, true) => "clean",
            (false, _) => "drifted",
            _ => "unknown",
        }
    }
}

impl Drift {
    pub fn of(forecast: &Forecast) -> Self {
        let mut hosts = BTreeMap::<_, Host>::new();
        for entry in &forecast.entries {
            let host = hosts.entry(entry.host.clone()).or_default();
            let (list, details) = match &entry.verdict {
                Verdict::Fails(why) | Verdict::Unreachable(why) => {
                    (&mut host.unknown, vec![why.clone()])
                }
                // A handler only follows from another task.
                _ if entry.is_handler || entry.is_inert => continue,
                Verdict::Undecided(why) => (&mut host.unknown, vec![why.clone()]),
                _ if entry.is_changed => {
                    let changes = entry.changes.iter().map(|it| it.wording.text.clone());
                    (&mut host.drifted, changes.collect())
                }
                _ => continue,
            };
            let (task, place) = (entry.task.clone(), entry.place.clone());
            list.push(Finding {
                task,
                place,
                details,
            });
        }
        Self(hosts)
    }

    pub fn has_drifted(&self) -> bool {
        self.count("drifted") > 0
    }

    /// A playbook that matches no host shows nothing to be clean.
    pub fn is_known(&self) -> bool {
        self.count("unknown") == 0 && !self.0.is_empty()
    }

    fn count(&self, state: &str) -> usize {
        self.0.values().filter(|host| host.state() == state).count()
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        for (name, host) in self.0.iter().filter(|it| it.1.state() != "clean") {
            bold(&mut out, &format!("{name}: {}", host.state()));
            for (sign, style, list) in [
                ('~', Style::new().yellow(), &host.drifted),
                ('?', Style::new().magenta(), &host.unknown),
            ] {
                for Finding {
                    task,
                    place,
                    details,
                } in list
                {
                    let line = format!("  {sign} {task} ({place}): {}", details.join("; "));
                    coloured(&mut out, &style, &line);
                }
            }
        }
        let counts = STATES.map(|state| format!("{} {state}", self.count(state)));
        out + &format!("Drift: {}.\n", counts.join(", "))
    }

    pub fn json(&self) -> String {
        let host = |(name, it): (&String, &Host)| {
            let about = json!({"state": it.state(), "drifted": it.drifted, "unknown": it.unknown});
            (name.clone(), about)
        };
        let hosts = serde_json::Map::from_iter(self.0.iter().map(host));
        format!("{:#}\n", json!({"version": 1, "hosts": hosts}))
    }

    pub fn prometheus(&self, playbook: &str) -> String {
        let label = |text: &str| {
            text.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        };
        let (mut out, playbook) = (String::new(), format!("playbook=\"{}\"", label(playbook)));
        let mut metric = |name: &str, help: &str, samples: Vec<(String, i64)>| {
            let name = format!("kspray_drift_{name}");
            let _ = writeln!(out, "# HELP {name} {help}\n# TYPE {name} gauge");
            for (labels, value) in samples {
                let _ = writeln!(out, "{name}{{{playbook}{labels}}} {value}");
            }
        };
        let hosts = self
            .0
            .iter()
            .map(|(name, host)| (format!(",host=\"{}\"", label(name)), host));
        let states = hosts.clone().cartesian_product(STATES);
        let states = states.map(|((labels, host), state)| {
            let is_so = host.state() == state;
            (format!("{labels},state=\"{state}\""), is_so.into())
        });
        let help = "1 for the state that the host is in.";
        metric("state", help, states.collect());
        let count = |list: fn(&Host) -> usize| {
            let sample = |(labels, host)| (labels, list(host) as i64);
            hosts.clone().map(sample).collect()
        };
        let help = "Tasks that would change the host.";
        metric("tasks", help, count(|host| host.drifted.len()));
        let help = "Tasks whose outcome cannot be told.";
        metric("unknown_tasks", help, count(|host| host.unknown.len()));
        let now = vec![(String::new(), jiff::Timestamp::now().as_second())];
        metric("timestamp_seconds", "When the hosts were checked.", now);
        out
    }
}
