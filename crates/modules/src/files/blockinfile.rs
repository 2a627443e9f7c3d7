//! `blockinfile`: keep a block of lines between two markers.

use super::edit::{self, Presence};
use super::placement::Care;
use crate::prelude::*;
use kspray_data::python::Encoding;
use kspray_data::python::Regex;

options! {
    /// Adds, updates or removes a block of lines between two marker lines.
    pub struct BlockInFile {
        /// The file.
        path | dest | destfile | name: HostPath,
        /// Whether the block should be there.
        state: Presence = "present",
        /// The lines. Without any, the block is removed.
        block | content: String = "",
        /// The marker line, with {mark} where the first and last differ.
        marker: String = "# {mark} ANSIBLE MANAGED BLOCK",
        /// What {mark} is in the first marker.
        marker_begin: String = "BEGIN",
        /// What {mark} is in the last marker.
        marker_end: String = "END",
        /// A new block goes after the last line that matches this, or at `EOF`, the default.
        insertafter: Option<Regex>,
        /// A new block goes before the last line that matches this, or at `BOF`.
        insertbefore: Option<Regex>,
        /// Keep an empty line after the block, unless it ends the file.
        append_newline: bool = false,
        /// Keep an empty line before the block, unless it starts the file.
        prepend_newline: bool = false,
        /// Make the file if it is missing.
        create: bool = false,
        /// The file's encoding.
        encoding: Encoding = "utf-8",
    } + { care: Care }
}

built_in!(BlockInFile);

impl Planned for BlockInFile {
    const ABOUT: About = About::new(
        "ansible.builtin.blockinfile",
        "path: /etc/hosts\nblock: |\n  10.0.0.5 db\n  10.0.0.6 cache",
    )
    .edits()
    .exclusive(&[&["insertbefore", "insertafter"]])
    .diff_form(kspray_contract::DiffForm::ContentThenAttributes)
    .manner(Manner::Probes);
    type Probe = Look;

    fn probe(&self) -> Look {
        self.care.look(&self.path)
    }

    fn plan(&self, found: Found) -> Result<Plan> {
        let is_present = self.state == Presence::Present;
        edit::require_file(&found, "Path", self.create)?;
        if !found.exists() && !is_present {
            let message = format!("File {} not present", found.path);
            return Ok(Plan::reporting(map! { "msg" => message }));
        }
        let original = self.encoding.decode(found.bytes())?;
        let mut lines = edit::lines(&original);
        let markers = [&self.marker_begin, &self.marker_end]
            .map(|mark| self.marker.replace("{mark}", mark) + "\n");
        let place = |marker: &String| lines.iter().rposition(|line| line == marker);
        let mut index = match markers.each_ref().map(place) {
            [Some(first), Some(last)] => {
                lines.drain(first.min(last)..=first.max(last));
                first.min(last)
            }
            _ => self.new_place(&original, &lines)?,
        };
        lines[..index].last_mut().map(edit::end_line);
        if is_present && self.prepend_newline && index > 0 && lines[index - 1] != "\n" {
            lines.insert(index, "\n".into());
            index += 1;
        }
        if is_present && self.append_newline && lines.get(index).is_some_and(|line| line != "\n") {
            lines.insert(index, "\n".into());
        }
        let has_block = is_present && !self.block.is_empty();
        if has_block {
            let mut block = self.block.clone();
            edit::end_line(&mut block);
            let [begin, end] = markers;
            lines.insert(index, begin + &block + &end);
        }
        let message = match (found.exists(), has_block) {
            (false, _) => "File created",
            (true, true) => "Block inserted",
            (true, false) => "Block removed",
        };
        let content = self.encoding.encode(&lines.concat())?;
        self.care.save(&found, content, message, true)
    }
}

impl BlockInFile {
    fn new_place(&self, original: &str, lines: &[String]) -> Result<usize> {
        let (landmark, is_after) = match (&self.insertafter, &self.insertbefore) {
            (Some(after), _) if after.as_str() != "EOF" => (after, true),
            (_, Some(before)) if before.as_str() == "BOF" => return Ok(0),
            (_, Some(before)) => (before, false),
            _ => return Ok(lines.len()),
        };
        let flags = landmark.as_str().strip_prefix("(?");
        let flags = flags.and_then(|rest| Some(rest.split_once(')')?.0));
        let mut line = None;
        if flags.is_some_and(|it| it.contains('m') && it.chars().all(char::is_alphabetic)) {
            let range = landmark.search(original)?.map(|found| found.range());
            let edge = range.map(|it| if is_after { it.end } else { it.start });
            line = edge.map(|edge| original[..edge].matches('\n').count());
        } else {
            for (index, text) in lines.iter().enumerate() {
                if landmark.is_match(text)? {
                    line = Some(index);
                }
            }
        }
        Ok(line.map_or(lines.len(), |line| {
            lines.len().min(line + usize::from(is_after))
        }))
    }
}
