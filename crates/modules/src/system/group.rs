//! `group`: a group of users.

use super::common::{Presence, not_an_option, refuse};
use crate::prelude::*;
use kspray_host::{Change, Database, GroupChange, GroupEntry, GroupNumber, GroupWay, Tools};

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

built_in!(Group);

impl Module for Group {
    const ABOUT: About = About::new("ansible.builtin.group", "name: deploy\nsystem: true")
        .manner(Manner::Probes)
        .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let name = not_an_option("name", &self.name)?;
        let question = Database::Group.rows(Some(name), self.local);
        let (rows, groupadd) = context
            .probe(&(question.clone(), Which::is("groupadd")))
            .await?;
        let mut entry = GroupEntry::read(&rows);
        let tools = Tools::choose(self.local, groupadd.is_some());
        let mut plan = Plan::reporting(map! { "name" => name, "state" => self.state.as_str() });
        let is_present = self.state == Presence::Present;
        let is_due = entry.as_ref().map_or(is_present, |entry| {
            !is_present || self.gid.is_some_and(|gid| gid != entry.gid)
        });
        if is_due {
            self.refuse_unsupported(tools, entry.is_some())?;
            plan.add(Change::Group(GroupChange {
                name: name.into(),
                tools,
                before: entry.clone(),
                after: is_present.then_some(GroupNumber { gid: self.gid }),
                way: GroupWay {
                    non_unique: self.non_unique,
                    system: self.system,
                    force: self.force,
                    gid_min: self.gid_min,
                    gid_max: self.gid_max,
                },
            }));
        }
        let mut outcome = plan.apply(context).await?;
        if outcome.changed && context.sees_changes() {
            entry = GroupEntry::read(&context.probe(&question).await?);
        }
        if let Some(entry) = entry {
            outcome.fields.insert("gid", entry.gid);
            outcome.fields.insert("system", self.system);
        }
        Ok(outcome)
    }
}

impl Group {
    fn refuse_unsupported(&self, tools: Tools, exists: bool) -> Result<()> {
        let non_unique = ("non_unique", self.non_unique);
        let lowest = ("gid_min", self.gid_min.is_some());
        let highest = ("gid_max", self.gid_max.is_some());
        match (self.state, exists, tools) {
            (Presence::Absent, _, Tools::Libuser) => {
                refuse("with `local`", &[("force", self.force)])
            }
            (Presence::Absent, ..) | (.., Tools::Shadow) => Ok(()),
            (_, true, Tools::Libuser) => refuse("with `local`", &[non_unique]),
            (_, true, _) => refuse("for an existing group without groupmod", &[("gid", true)]),
            (_, false, _) => {
                let program = if self.local { "lgroupadd" } else { "addgroup" };
                refuse(&format!("with {program}"), &[non_unique, lowest, highest])
            }
        }
    }
}
