//! Writes many new files of one folder with one `chmod` and one `mv`, where each would take its own.

use itertools::Itertools;

use super::steps::{LONGEST_REQUEST, Steps};
use super::write::INLINE_LIMIT;
use super::{EXIT_ON_SIGNALS, operand, printf, stage_in};
use crate::{Change, Changes, Write};

/// With fewer, the folder that they are staged in costs more than it saves.
const FEWEST: usize = 4;

pub(super) struct NewFile<'a> {
    pub changes: &'a Changes,
    write: &'a Write,
    content: &'a [u8],
    name: String,
}

impl<'a> NewFile<'a> {
    /// If that is all that the changes do.
    fn of(changes: &'a Changes) -> Option<Self> {
        let ([Change::File(write)], []) = (&changes.list[..], &changes.then.list[..]) else {
            return None;
        };
        let (found, attributes) = (&write.before, &write.attributes);
        let name = found.path.rsplit('/').next().filter(|it| !it.is_empty())?;
        let is_plain = found.has_parent()
            && !(found.exists() || write.model().exists() || write.is_edit)
            && write.validate.is_none()
            && attributes.label_and_flags("").next().is_none();
        Some(Self {
            changes,
            write,
            content: (write.bytes()).filter(|it| is_plain && it.len() <= INLINE_LIMIT)?,
            name: operand(name),
        })
    }

    /// Its folder, owners and mode.
    fn kind(&self) -> (&str, Option<String>, u32) {
        let (found, attributes) = (&self.write.before, &self.write.attributes);
        let mode = attributes.final_mode(None, false, found.umask);
        (found.parent(), attributes.ownership(), mode)
    }

    /// The files of one kind that `all` starts with, if they are enough.
    pub fn leading(all: &[&'a Changes]) -> Option<Vec<Self>> {
        let (first, mut bytes) = (Self::of(all.first()?)?, 0);
        let files = all.iter().map_while(|changes| Self::of(changes));
        let alike = Vec::from_iter(files.take_while(|file| {
            bytes += file.content.len();
            bytes <= LONGEST_REQUEST
                && file.kind() == first.kind()
                && file.changes.then.environment == first.changes.then.environment
        }));
        (alike.len() >= FEWEST).then_some(alike)
    }
}

impl Steps {
    pub(super) fn write_new(&mut self, files: &[NewFile]) {
        let (folder, owners, mode) = files[0].kind();
        let fill = |file: &NewFile| format!("{} >{}", printf(file.content), file.name);
        let chown = owners.map(|who| format!(r#"chown -- {who} "$@";"#));
        let script = format!(
            r#"(cd -P {} || exit; {}; set -eC; t=$PWD/$t; trap 'rm -rf "$t"' EXIT; {EXIT_ON_SIGNALS}
            umask 077; mkdir "$t"; cd "$t"; {}; set -- {}
            {} chmod {mode:o} "$@"; mv -f "$@" ..; cd ..; for p; do ks_label "$p"; done)"#,
            operand(folder),
            stage_in("."),
            files.iter().map(fill).join("; "),
            files.iter().map(|file| &file.name).join(" "),
            chown.unwrap_or_default(),
        );
        self.shell(format!("cannot write into {folder}"), script);
    }
}
