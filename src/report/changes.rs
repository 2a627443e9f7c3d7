//! After `--check --diff`: each change once, with the hosts that it would be made on.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Options, Reporter, lines};
use kspray_engine::{Event, Status};

pub struct Changes {
    diff_context: usize,
    /// By the task's title and the diff's text.
    hosts: IndexMap<(String, String), IndexSet<Arc<str>>>,
}

impl Changes {
    pub fn new(options: &Options) -> Self {
        Self {
            diff_context: options.diff_context,
            hosts: IndexMap::new(),
        }
    }
}

impl Reporter for Changes {
    fn handle(&mut self, event: &Event, out: &mut String) {
        match event {
            Event::ItemFinished(report) | Event::HostFinished(report)
                if report.status == Status::Changed && !report.looped =>
            {
                let diff = lines::each_diff(report, self.diff_context).collect();
                self.hosts
                    .entry((report.task.title.clone(), diff))
                    .or_default()
                    .insert(report.host.clone());
            }
            Event::Recap(_) => {
                lines::banner(out, "CHANGE SUMMARY");
                if self.hosts.is_empty() {
                    out.push_str("Nothing would change.\n");
                }
                for ((title, diff), hosts) in self.hosts.drain(..) {
                    let count = super::counted(hosts.len(), "host");
                    let heading =
                        format!("{title}, on {count}: {}", hosts.iter().sorted().join(", "));
                    lines::bold(out, &heading);
                    lines::diff(out, &diff);
                }
            }
            _ => {}
        }
    }
}
