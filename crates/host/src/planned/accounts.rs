//! The users and groups that a plan adds, changes or removes, as edits of the name service's rows.

use super::paths::UNKNOWN_ID;
use crate::{Database, GroupChange, Rows, UserChange};

enum Edit {
    Add(String),
    Remove,
    /// By the field's position.
    Set(usize, String),
    /// Whether this user is in the group.
    Member(String, bool),
}

#[derive(Default)]
pub(super) struct Accounts(Vec<(Database, String, Edit)>);

impl Accounts {
    fn edit(&mut self, database: Database, name: &str, edit: Edit) {
        self.0.push((database, name.into(), edit));
    }

    pub fn add_group(&mut self, change: &GroupChange) {
        let name = &change.name;
        let gid = change.after.map(|after| after.gid.unwrap_or(UNKNOWN_ID));
        let edit = match (&change.before, gid) {
            (_, None) => Edit::Remove,
            (None, Some(gid)) => Edit::Add(format!("{name}:x:{gid}:")),
            (_, Some(gid)) => Edit::Set(2, gid.to_string()),
        };
        self.edit(Database::Group, name, edit);
    }

    /// Gives the home folder, if it makes one.
    pub fn add_user(&mut self, change: &UserChange) -> Option<String> {
        let name = &change.name;
        let Some(after) = &change.after else {
            self.edit(Database::Passwd, name, Edit::Remove);
            self.edit(Database::Shadow, name, Edit::Remove);
            return None;
        };
        let old_home = || change.before.as_ref()?.home.clone();
        let home = after.home.clone().or_else(old_home);
        let home = home.unwrap_or(format!("/home/{name}"));
        if change.before.is_none() {
            let mut add = |database, row| self.edit(database, name, Edit::Add(row));
            let row = format!("{name}:x:{UNKNOWN_ID}:{UNKNOWN_ID}::{home}:/bin/sh");
            add(Database::Passwd, row);
            add(Database::Shadow, format!("{name}:!::0:99999:7:::"));
            if after.primary.is_none() && !change.way.has_namesake {
                add(Database::Group, format!("{name}:x:{UNKNOWN_ID}:"));
            }
        }
        let passwd = [
            after.uid.map(|uid| uid.to_string()),
            after.primary.as_ref().map(|group| group.gid.to_string()),
            after.comment.clone(),
            after.home.clone(),
            after.shell.clone(),
        ];
        let ages = after.ages.map(|days| days.map(|days| days.to_string()));
        let fields = ((2..).zip(passwd).map(|field| (Database::Passwd, field)))
            .chain((3..).zip(ages).map(|field| (Database::Shadow, field)))
            .chain([(Database::Shadow, (1, after.hash.clone()))]);
        for (database, (index, value)) in fields {
            (value.into_iter())
                .for_each(|value| self.edit(database, name, Edit::Set(index, value)));
        }
        for (groups, is_member) in change.regrouping().into_iter().zip([true, false]) {
            for group in groups {
                let edit = Edit::Member(name.clone(), is_member);
                self.edit(Database::Group, group, edit);
            }
        }
        change.way.makes_home.then_some(home)
    }

    /// Says whether a row holds a number that the host has yet to choose.
    pub fn correct(&self, read: &Rows, rows: &mut Vec<String>) -> bool {
        let is_read = |(database, ..): &&(Database, _, _)| *database == read.database;
        for (_, name, edit) in self.0.iter().filter(is_read) {
            let is_its_row = |row: &String| row.split(':').next() == Some(name);
            let position = rows.iter().position(is_its_row);
            let fields = position.iter().flat_map(|it| rows[*it].split(':'));
            let mut fields = Vec::from_iter(fields.map(String::from));
            match (edit, position) {
                (Edit::Add(row), None) => {
                    let is_named = |key: &String| key == name || row.split(':').nth(2) == Some(key);
                    rows.extend(read.key.as_ref().is_none_or(is_named).then(|| row.clone()));
                }
                (Edit::Remove, Some(position)) => drop(rows.remove(position)),
                (Edit::Set(index, value), Some(position)) if *index < fields.len() => {
                    fields[*index].clone_from(value);
                    rows[position] = fields.join(":");
                }
                (Edit::Member(user, is_member), Some(position)) if fields.len() == 4 => {
                    let others = fields[3]
                        .split(',')
                        .filter(|it| !it.is_empty() && it != user);
                    fields[3] = itertools::join(others.chain(is_member.then_some(&**user)), ",");
                    rows[position] = fields.join(":");
                }
                _ => {}
            }
        }
        rows.iter().any(|row| row.contains(&UNKNOWN_ID.to_string()))
    }
}
