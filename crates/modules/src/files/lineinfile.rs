//! `lineinfile`: make sure that a line is in a file, or is not.

use super::edit::{self, Presence};
use super::placement::Care;
use crate::prelude::*;
use kspray_data::python::{Encoding, Regex};

options! {
    /// Adds, replaces or removes one line of a text file.
    pub struct LineInFile {
        /// The file.
        path | dest | destfile | name: HostPath,
        /// Whether the line should be there.
        state: Presence = "present",
        /// The line.
        line | value: Option<String>,
        /// Finds the line to replace (the last that matches) or the lines to remove.
        regexp | regex: Option<Regex>,
        /// As `regexp`, but plain text.
        search_string: Option<String>,
        /// Fill \1 and the like in `line` from the match. If nothing matches, nothing changes.
        backrefs: bool = false,
        /// A new line goes after the last that matches this, or at `EOF`, the default.
        insertafter: Option<Regex>,
        /// A new line goes before the last that matches this, or at `BOF`.
        insertbefore: Option<Regex>,
        /// Use the first match, not the last.
        firstmatch: bool = false,
        /// Make the file if it is missing.
        create: bool = false,
        /// The file's encoding.
        encoding: Encoding = "utf-8",
    } + { care: Care }
}

built_in!(LineInFile);

impl Module for LineInFile {
    const ABOUT: About = About::new(
        "ansible.builtin.lineinfile",
        "path: /etc/ssh/sshd_config\nregexp: ^#?PermitRootLogin\nline: PermitRootLogin no",
    )
    .edits()
    .exclusive(&[
        &["insertbefore", "insertafter"],
        &["regexp", "search_string"],
    ])
    .diff_form(kspray_contract::DiffForm::ContentThenAttributes)
    .manner(Manner::Probes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let found = context.probe(&self.care.look(&self.path)).await?;
        let text = edit::as_read(self.encoding.decode(found.bytes())?, context);
        self.plan(found, text)?.apply(context).await
    }
}

impl LineInFile {
    fn plan(&self, found: Found, text: String) -> Result<Plan> {
        let may_be_missing = self.create || self.state == Presence::Absent;
        edit::require_file(&found, "Destination", may_be_missing)?;
        let mut lines = edit::lines(&text);
        let count = lines.len();
        let message = match self.state {
            Presence::Present => self.put(&mut lines)?.into(),
            Presence::Absent if !found.exists() => {
                return Ok(Plan::reporting(map! { "msg" => "file not present" }));
            }
            Presence::Absent => {
                lines = self.without_matches(lines)?;
                format!("{} line(s) removed", count - lines.len())
            }
        };
        let content = match lines.concat() {
            edited if edited == text => found.bytes().into(),
            edited => self.encoding.encode(&edited)?,
        };
        let mut plan = self.care.save(&found, content, &message, false)?;
        let backup = plan.outcome.fields.remove("backup_file");
        plan.field("backup", backup.unwrap_or("".into()));
        if self.state == Presence::Absent {
            plan.field("found", count - lines.len());
        }
        Ok(plan)
    }

    /// `None` if the task has nothing to search by.
    fn is_sought(&self, line: &str) -> Result<Option<bool>> {
        match &self.regexp {
            Some(regexp) => regexp.is_match(line).map(Some),
            None => Ok(self.search_string.as_ref().map(|text| line.contains(text))),
        }
    }

    fn position(
        &self,
        lines: &[String],
        fits: impl Fn(&str) -> Result<bool>,
    ) -> Result<Option<usize>> {
        for step in 0..lines.len() {
            let index = if self.firstmatch {
                step
            } else {
                lines.len() - 1 - step
            };
            if fits(&lines[index])? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn without_matches(&self, lines: Vec<String>) -> Result<Vec<String>> {
        if self.regexp.is_none() && self.search_string.is_none() && self.line.is_none() {
            bail!("one of line, search_string, or regexp is required with state=absent");
        }
        let mut kept = Vec::new();
        for line in lines {
            let is_given_line = || self.line.as_deref() == Some(bare(&line));
            if !self.is_sought(&line)?.unwrap_or_else(is_given_line) {
                kept.push(line);
            }
        }
        Ok(kept)
    }

    /// Says what it did, should that be a change.
    fn put(&self, lines: &mut Vec<String>) -> Result<&'static str> {
        let Some(mut wanted) = self.line.clone() else {
            bail!("line is required with state=present");
        };
        if self.backrefs && self.regexp.is_none() {
            bail!("regexp is required with backrefs=true");
        }
        let backrefs = self.regexp.as_ref().filter(|_| self.backrefs);
        let sought = self.position(lines, |line| Ok(self.is_sought(line)? == Some(true)))?;
        if let (Some(regexp), Some(index)) = (backrefs, sought)
            && let Some(found) = regexp.search(&lines[index])?
        {
            wanted = found.expand(&wanted)?;
        }
        if let Some(index) = sought.or_else(|| lines.iter().rposition(|line| bare(line) == wanted))
        {
            edit::end_line(&mut wanted);
            lines[index] = wanted;
            return Ok("line replaced");
        }
        if backrefs.is_none() {
            let index = match (&self.insertafter, &self.insertbefore) {
                (Some(place), _) | (_, Some(place)) if place.as_str() == "BOF" => Some(0),
                (Some(after), _) if after.as_str() != "EOF" && !after.as_str().is_empty() => self
                    .position(lines, |line| after.is_match(line))?
                    .map(|index| index + 1),
                (_, Some(before)) if !before.as_str().is_empty() => {
                    self.position(lines, |line| before.is_match(line))?
                }
                _ => None,
            };
            let index = index.unwrap_or(lines.len());
            lines[..index].last_mut().map(edit::end_line);
            lines.insert(index, wanted + "\n");
        }
        Ok("line added")
    }
}

fn bare(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}
