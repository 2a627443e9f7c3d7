//! The atomic write: staged beside the destination, private until it is complete, then renamed.

use itertools::Itertools;

use super::source::printf;
use super::{Attributes, FileKind, Found, Plan, Source, operand, split_words, stage_in};
use crate::data::checksum::sha1;
use crate::modules::Diff;
use crate::remote::quote;
use crate::{Result, bail};

/// Larger content is streamed, and not written into the request.
const INLINE_LIMIT: usize = 32 << 10;

/// What a file should hold. `found` comes from a `Look` with `content` or `checksum`.
pub struct Write<'a> {
    found: &'a Found,
    content: Filling,
    attributes: Option<&'a Attributes>,
    validate: Option<&'a str>,
    backup: bool,
    make_parents: bool,
}

enum Filling {
    Sent(Source),
    /// Shell text that prints the content.
    Printed(String),
}

impl<'a> Write<'a> {
    /// Larger files get no diff, as in Ansible.
    pub const DIFF_LIMIT: u64 = 104_448;

    pub fn new(found: &'a Found, content: impl Into<Source>) -> Self {
        Self::filled(found, Filling::Sent(content.into()))
    }

    /// The content is what `script` prints on the host. It is written without a comparison.
    pub fn printed_by(found: &'a Found, script: String) -> Self {
        Self::filled(found, Filling::Printed(script))
    }

    fn filled(found: &'a Found, content: Filling) -> Self {
        Self {
            found,
            content,
            attributes: None,
            validate: None,
            backup: false,
            make_parents: false,
        }
    }

    pub fn attributes(self, attributes: &'a Attributes) -> Self {
        Self {
            attributes: Some(attributes),
            ..self
        }
    }

    /// A command that must accept the staged file, named by `%s`.
    pub fn validate(self, command: Option<&'a str>) -> Self {
        Self {
            validate: command.filter(|command| !command.is_empty()),
            ..self
        }
    }

    /// Keeps the old file, and names it in the result field `backup_file`.
    pub fn backup(self, backup: bool) -> Self {
        Self { backup, ..self }
    }

    pub fn make_parents(self, make_parents: bool) -> Self {
        Self {
            make_parents,
            ..self
        }
    }

    fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Filling::Sent(source) => source.bytes(),
            _ => None,
        }
    }

    fn is_in_place(&self) -> bool {
        let (Some(wanted), Some(metadata)) = (self.bytes(), &self.found.metadata) else {
            return false;
        };
        metadata.kind() == FileKind::File
            && match &self.found.checksum {
                Some(checksum) => *checksum == sha1(wanted),
                None => {
                    metadata.size == wanted.len() as u64
                        && self.found.content.as_deref() == Some(wanted)
                }
            }
    }

    fn diff(&self) -> Option<Diff> {
        let Filling::Sent(source) = &self.content else {
            return None;
        };
        let is_known = self.found.content.is_some() || !self.found.exists();
        is_known.then(|| source.diff(&self.found.path, self.found.bytes()))
    }

    /// Gives the staged file `$t` what the old one had, then what was asked for.
    fn dress(&self, attributes: &Attributes, target: &str) -> String {
        let old = self
            .found
            .metadata
            .as_ref()
            .filter(|old| old.kind() == FileKind::File);
        let mut commands = Vec::new();
        if let Some(old) = old {
            // Only root may give a file away, and Ansible goes on without.
            let is_ours = format!(r#"[ -O {target} ] && [ -G {target} ] && [ -G "$t" ]"#);
            let (uid, gid) = (old.uid, old.gid);
            commands.push(format!(
                r#"{{ {is_ours} || chown {uid}:{gid} "$t" || chgrp {gid} "$t" || :; }} 2>/dev/null"#
            ));
        }
        commands.extend(
            attributes
                .ownership()
                .map(|who| format!(r#"chown -- {who} "$t""#)),
        );
        commands.push(format!(
            r#"chmod {:o} "$t""#,
            attributes.final_mode(old, false, self.found.umask)
        ));
        if let (Some(_), Some(label)) = (old, &self.found.label) {
            // Some file systems have one fixed label.
            commands.push(format!(
                r#"{{ chcon {} "$t" 2>/dev/null || :; }}"#,
                quote(label)
            ));
        }
        commands.join(" && ")
    }
}

impl Source {
    /// What changes when this replaces `before`.
    pub fn diff(&self, path: &str, before: &[u8]) -> Diff {
        let too_large = format!("(more than {} bytes, not shown)\n", Write::DIFF_LIMIT);
        let shown = |bytes: &[u8]| match bytes {
            _ if bytes.len() as u64 > Write::DIFF_LIMIT => too_large.clone(),
            _ if bytes.contains(&0) => format!("(binary, SHA-1 {})\n", sha1(bytes)),
            _ => String::from_utf8_lossy(bytes).into_owned(),
        };
        match self {
            Source::Bytes(after) if after.len() as u64 <= Write::DIFF_LIMIT => {
                Diff::new(path, shown(before), shown(after))
            }
            Source::Secret(_) => Diff::new(path, "", "").concealed(),
            _ => Diff::new(path, "", too_large),
        }
    }
}

/// Shell text that runs a `validate` command on the staged file `$t`.
pub fn validation(command: &str) -> Result<String> {
    if !command.contains("%s") {
        bail!("validate must contain %s: {command}");
    }
    let words = split_words(command)?;
    let word = |word: &String| {
        word.split("%s")
            .map(|part| quote(&part.replace("%%", "%")))
            .join(r#""$t""#)
    };
    Ok(format!(
        r#"(PATH=$PATH:{}; exec {}) </dev/null"#,
        super::program::SBIN,
        words.iter().map(word).join(" ")
    ))
}

impl Plan {
    /// Writes the file if its content differs, and says whether it did. Sets its attributes either way.
    pub fn write(&mut self, write: Write) -> Result<bool> {
        let (found, defaults) = (write.found, Attributes::default());
        let attributes = write.attributes.unwrap_or(&defaults);
        if found.is_directory() {
            bail!("cannot write {}: it is a directory", found.path);
        }
        if write.is_in_place() {
            self.set_attributes(found, attributes);
            return Ok(false);
        }
        self.outcome.diffs.extend(write.diff());
        let (attempt, target, parent) = (
            format!("cannot write {}", found.path),
            operand(&found.path),
            found.parent(),
        );
        if !found.has_parent {
            let script = match write.make_parents {
                true => format!("mkdir -p {}", operand(parent)),
                // An earlier step may make it.
                false => format!(
                    "[ -d {} ] || ! echo Destination directory {} does not exist >&2",
                    operand(parent),
                    quote(parent)
                ),
            };
            self.shell(&attempt, script);
        }
        let mut stage = stage_in(&operand(parent));
        if attributes.unsafe_writes {
            stage += &format!(
                "; [ -w {} ] || {{ {}; }}",
                operand(parent),
                stage_in(r#""${TMPDIR:-/tmp}""#)
            );
        }
        stage += "; ks_fill";
        let restore = format!("ks_filled {:03o}", found.umask);
        let finish = format!(r#">"$t" && {restore}"#);
        match (&write.content, write.bytes()) {
            (_, Some(bytes)) if bytes.len() <= INLINE_LIMIT => self.shell(
                &attempt,
                format!(
                    r#"{stage}; {} >"$t" || ks_explain && {restore}"#,
                    printf(bytes)
                ),
            ),
            (Filling::Printed(script), _) => {
                self.shell(&attempt, format!("{stage}; {{ {script}\n}} {finish}"))
            }
            (Filling::Sent(source), _) => {
                self.feed(&attempt, format!("{stage}; cat {finish}"), source.clone())
            }
        }
        self.shell(&attempt, write.dress(attributes, &target));
        if let Some(command) = write.validate {
            self.shell("failed to validate", validation(command)?);
        }
        if write.backup {
            self.back_up(found);
        }
        // Without -T, mv would move the file into a folder that the old link points to.
        let flags = if found.kind() == Some(FileKind::Link) {
            "-fT"
        } else {
            "-f"
        };
        let mut rename = format!(r#"mv {flags} "$t" {target}"#);
        if attributes.unsafe_writes {
            rename = format!(r#"{{ {rename} || {{ cat "$t" >{target} && rm "$t"; }}; }}"#);
        }
        let mut commands = vec![rename, "trap - EXIT".into()];
        if !found.exists() {
            commands.push(format!("ks_label {target}"));
        }
        commands.extend(attributes.label_and_flags(&target));
        self.shell(attempt, commands.join(" && "));
        Ok(true)
    }

    /// Copies a file, if it is there, to a name with the time in it, given in the field `backup_file`.
    pub fn back_up(&mut self, found: &Found) {
        if found.kind() == Some(FileKind::File) {
            let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d@%H:%M:%S");
            // Ansible puts a process id here, which keeps two backups of one second apart.
            let copy = format!("{}.{}.{now}~", found.path, fastrand::u32(1000..4_000_000));
            self.shell(
                format!("cannot back up {}", found.path),
                format!("cp -p {} {}", operand(&found.path), operand(&copy)),
            );
            self.field("backup_file", copy);
        }
    }
}
