//! `--list-hosts`, `--list-tasks`, `--list-tags` and `--syntax-check`, in Ansible's layout.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;

use crate::report;
use kspray_data::{Result, Text, Value};
use kspray_engine as engine;
use kspray_project::playbook::{Loader, Play, Playbook, Step};
use kspray_project::vars::Store;

pub struct Listing {
    pub hosts: bool,
    pub tasks: bool,
    pub tags: bool,
}

impl Listing {
    pub fn print(
        &self,
        playbooks: &[Playbook],
        loader: &Loader,
        store: &Arc<Store>,
        options: &engine::Options,
    ) -> Result<()> {
        let mut out = String::new();
        for playbook in playbooks {
            let _ = writeln!(out, "\nplaybook: {}", playbook.name);
            if !(self.hosts || self.tasks || self.tags) {
                continue;
            }
            for (number, play) in (1..).zip(&playbook.plays) {
                let (_, scope) = engine::layers_of(play, loader, store)?;
                let patterns = play.patterns(&scope)?;
                let tags = sorted(&play.inherited.tags).into_iter().join(",");
                let (named, name) = (patterns.join(","), play.name(&scope));
                let _ = writeln!(out, "\n  play #{number} ({named}): {name}\tTAGS: [{tags}]");
                if self.hosts {
                    let hosts = engine::hosts_of(play, &scope, store, options.limit.as_deref())?;
                    let (patterns, count) = (Value::from(patterns), hosts.len());
                    let _ = writeln!(out, "    pattern: {patterns}\n    hosts ({count}):");
                    for host in hosts {
                        let _ = writeln!(out, "      {}", store.name(host));
                    }
                }
                self.write_tasks(&mut out, play, options);
            }
        }
        report::print(&out);
        Ok(())
    }

    fn write_tasks(&self, out: &mut String, play: &Play, options: &engine::Options) {
        let tasks = play.sections.iter().flat_map(|it| Step::tasks(it, false));
        let tasks = Vec::from_iter(tasks.filter(|task| options.tags.keeps(&task.inherited.tags)));
        if self.tasks {
            out.push_str("    tasks:\n");
            for task in &tasks {
                let name = task
                    .name
                    .as_deref()
                    .map_or_else(|| task.call.name.to_string(), |name| task.title(Some(name)));
                let tags = sorted(&task.inherited.tags).into_iter().join(", ");
                let _ = writeln!(out, "      {name}\tTAGS: [{tags}]");
            }
        }
        if self.tags {
            let tags = sorted(tasks.iter().flat_map(|task| &task.inherited.tags));
            let _ = writeln!(out, "      TASK TAGS: [{}]", tags.into_iter().join(", "));
        }
    }
}

fn sorted<'a>(tags: impl IntoIterator<Item = &'a Text>) -> BTreeSet<&'a str> {
    tags.into_iter().map(Text::as_str).collect()
}
