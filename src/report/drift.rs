//! Which hosts differ from a playbook, and where.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::Style;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::lines::coloured;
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
                _ if entry.is_changed => (
                    &mut host.drifted,
                    entry
                        .changes
                        .iter()
                        .map(|it| it.wording.text.clone())
                        .collect(),
                ),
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
            coloured(
                &mut out,
                &Style::new().bold(),
                &format!("{name}: {}", host.state()),
            );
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
                    coloured(
                        &mut out,
                        &style,
                        &format!("  {sign} {task} ({place}): {}", details.join("; ")),
                    );
                }
            }
        }
        let counts = STATES.map(|state| format!("{} {state}", self.count(state)));
        out + &format!("Drift: {}.\n", counts.join(", "))
    }

    pub fn json(&self) -> String {
        let host = |(name, it): (&String, &Host)| {
            (
                name.clone(),
                json!({"state": it.state(), "drifted": it.drifted, "unknown": it.unknown}),
            )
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
            let _ = writeln!(
                out,
                "# HELP kspray_drift_{name} {help}\n# TYPE kspray_drift_{name} gauge"
            );
            out.extend(samples.iter().map(|(labels, value)| {
                format!("kspray_drift_{name}{{{playbook}{labels}}} {value}\n")
            }));
        };
        let hosts = self
            .0
            .iter()
            .map(|(name, host)| (format!(",host=\"{}\"", label(name)), host))
            .collect_vec();
        let states = hosts.iter().cartesian_product(STATES);
        let states = states.map(|((labels, host), state)| {
            (
                format!("{labels},state=\"{state}\""),
                (host.state() == state).into(),
            )
        });
        metric(
            "state",
            "1 for the state that the host is in.",
            states.collect(),
        );
        let count = |list: fn(&Host) -> usize| {
            hosts
                .iter()
                .map(|(labels, host)| (labels.clone(), list(host) as i64))
                .collect()
        };
        metric(
            "tasks",
            "Tasks that would change the host.",
            count(|host| host.drifted.len()),
        );
        metric(
            "unknown_tasks",
            "Tasks whose outcome cannot be told.",
            count(|host| host.unknown.len()),
        );
        metric(
            "timestamp_seconds",
            "When the hosts were checked.",
            vec![(String::new(), jiff::Timestamp::now().as_second())],
        );
        out
    }
}
