//! `group`: a group of users.

use super::accounts::{GroupEntry, Tools, own_entries};
use super::common::{Presence, not_an_option, refuse};
use crate::prelude::*;

options! {
    /// Adds, changes or removes a group.
    pub struct Group {
        /// The group's name.
        name: String,
        /// Whether it exists.
        state: Presence = "present",
        /// Its number.
        gid: Option<u32>,
        /// Give a new group a number from the system's range.
        system: bool = false,
        /// Allow a number that another group has.
        non_unique: bool = false,
        /// Remove it even if it is a user's primary group.
        force: bool = false,
        /// The lowest number for a new group.
        gid_min: Option<u32>,
        /// The highest number for a new group.
        gid_max: Option<u32>,
        /// Change the host's own files with libuser's commands, whatever a directory says.
        local: bool = false,
    }
}

impl Module for Group {
    const ABOUT: About =
        About::new("ansible.builtin.group", "name: deploy\nsystem: true").manner(Manner::Probes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let name = not_an_option("name", &self.name)?;
        let (entry, groupadd) = context
            .probe(&(
                own_entries(self.local, "group", Some(name)),
                Which::is("groupadd"),
            ))
            .await?;
        let mut entry = GroupEntry::read(&entry);
        let tools = Tools::choose(self.local, groupadd.is_some());
        let mut plan = Plan::reporting(map! { "name" => name, "state" => self.state.as_str() });
        let numbered = |program| {
            Program::new(program)
                .option("-g", self.gid)
                .arg_if(self.non_unique && self.gid.is_some(), "-o")
        };
        match (self.state, &entry) {
            (Presence::Absent, None) => {}
            (Presence::Absent, Some(_)) => {
                refuse("with `local`", &[("force", self.force && self.local)])?;
                let program = match tools {
                    Tools::Shadow => Program::new("groupdel").arg_if(self.force, "-f"),
                    Tools::Busybox => Program::new("delgroup"),
                    Tools::Libuser => Program::new("lgroupdel"),
                };
                plan.run(program.arg(name))
            }
            (Presence::Present, None) if tools != Tools::Shadow => {
                let (program, system) = if self.local {
                    ("lgroupadd", "-r")
                } else {
                    ("addgroup", "-S")
                };
                refuse(
                    &format!("with {program}"),
                    &[
                        ("non_unique", self.non_unique),
                        ("gid_min", self.gid_min.is_some()),
                        ("gid_max", self.gid_max.is_some()),
                    ],
                )?;
                plan.run(numbered(program).arg_if(self.system, system).arg(name));
            }
            (Presence::Present, None) => {
                let limit =
                    |key, number: Option<u32>| number.map(|number| format!("GID_{key}={number}"));
                let program = numbered("groupadd").arg_if(self.system, "-r");
                plan.run(
                    program
                        .option("-K", limit("MIN", self.gid_min))
                        .option("-K", limit("MAX", self.gid_max))
                        .arg(name),
                );
            }
            (Presence::Present, Some(entry)) if self.gid.is_none_or(|gid| gid == entry.gid) => {}
            (Presence::Present, Some(_)) => {
                refuse(
                    "for an existing group without groupmod",
                    &[("gid", tools == Tools::Busybox)],
                )?;
                refuse(
                    "with `local`",
                    &[("non_unique", self.non_unique && self.local)],
                )?;
                plan.run(numbered(if self.local { "lgroupmod" } else { "groupmod" }).arg(name));
            }
        }
        let mut outcome = plan.apply(context).await?;
        if outcome.changed && !context.check_mode {
            entry = GroupEntry::read(
                &context
                    .probe(&own_entries(self.local, "group", Some(name)))
                    .await?,
            );
        }
        if let Some(entry) = entry {
            outcome
                .fields
                .merge(&map! { "gid" => entry.gid, "system" => self.system });
        }
        Ok(outcome)
    }
}
