//! The atomic write: staged beside the destination, private until it is complete, then renamed.

use itertools::Itertools;

use super::source::printf;
use super::{Attributes, Claim, FileKind, Found, Plan, Source, operand, split_words, stage_in};
use crate::Diff;
use kspray_data::checksum::sha1;
use kspray_data::{Result, bail};
use kspray_host::remote::quote;

/// Larger content is streamed, and not written into the request.
const INLINE_LIMIT: usize = 32 << 10;

/// What a file should hold. `found` comes from a `Look` with `content` or `checksum`.
pub struct Write<'a> {
    found: &'a Found,
    /// What the new file takes its owner, mode and the like from.
    model: &'a Found,
    content: Filling,
    attributes: Option<&'a Attributes>,
    validate: Option<&'a str>,
    /// The path that the backup's name starts with.
    backup: Option<&'a str>,
    /// What the backup is a copy of.
    backed_up: &'a Found,
    make_parents: bool,
    is_edit: bool,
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
            model: found,
            content,
            attributes: None,
            validate: None,
            backup: None,
            backed_up: found,
            make_parents: false,
            is_edit: found.is_read_whole,
        }
    }

    pub fn attributes(self, attributes: &'a Attributes) -> Self {
        Self {
            attributes: Some(attributes),
            ..self
        }
    }

    /// If a link is replaced, the new file is no more open than `target`, whose content it may hold.
    pub fn modelled_on(self, target: &'a Found) -> Self {
        Self {
            model: target,
            ..self
        }
        .backing_up(Some(target))
    }

    /// If a link is replaced, the backup has what it led to.
    pub fn backing_up(self, target: Option<&'a Found>) -> Self {
        Self {
            backed_up: target.unwrap_or(self.backed_up),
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
        let backup = backup.then_some(&*self.found.path);
        Self { backup, ..self }
    }

    /// Puts the backup of a linked file beside the link.
    pub fn backup_unresolved(self) -> Self {
        let backup = self.backup.and(Some(&*self.found.unresolved));
        Self { backup, ..self }
    }

    /// The write is meant only for a file that is missing, so it must still be.
    pub fn only_if_missing(self, is_so: bool) -> Self {
        let is_edit = self.is_edit || is_so;
        Self { is_edit, ..self }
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
            .model
            .metadata
            .as_ref()
            .filter(|old| old.kind() == FileKind::File);
        let chown = |word| (attributes.ownership()).map(|who| format!("chown -- {who} {word}"));
        let mut commands = Vec::new();
        if let Some(old) = old {
            let mode = attributes.mode_after(old, self.found.umask);
            let inherit = |from: &str, to: &str, mode: u32| {
                format!("ks_inherit {from} {to} {}:{} {mode:o}", old.uid, old.gid)
            };
            let (staged, model) = (r#""$t""#, r#""$t~""#);
            if attributes.gives_away(old) || old.mode() & !mode & 0o066 != 0 {
                // Those who lose their rights must never have them on the new content.
                commands.push(format!(
                    "ks_fill && true >{model} && ks_filled {:03o}",
                    self.found.umask
                ));
                let (first, then) = match attributes.gives_away(old) {
                    true => (None, chown(model)),
                    false => (chown(model), None),
                };
                commands.extend(first);
                commands.push(inherit(target, model, old.mode()));
                commands.extend(then);
                commands.push(format!("chmod {mode:o} {model}"));
                commands.push(format!(
                    r#"ks_inherit {model} {staged} "$(stat -c %u:%g {model})" {mode:o}"#
                ));
                commands.push(format!("rm -f {model}"));
            } else {
                // This fails for one who may not keep the owner that was asked for.
                commands.extend(chown(staged));
                commands.push(inherit(target, staged, old.mode()));
                commands.extend((mode != old.mode()).then(|| format!("chmod {mode:o} {staged}")));
            }
        } else {
            commands.extend(chown(r#""$t""#));
            let mode = attributes.final_mode(None, false, self.found.umask);
            commands.push(format!(r#"chmod {mode:o} "$t""#));
        }
        if let (Some(_), Some(label)) = (old, &self.model.label) {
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
        if write.model.is_directory() {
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
        let claim = write.is_edit.then(|| Claim::on_file(found));
        stage.extend(claim.iter().map(|it| format!("; {}", it.name_staged())));
        stage += "; ks_fill";
        let mut filled = format!("ks_filled {:03o}", found.umask);
        filled.extend(claim.iter().map(|it| format!(" && {{ {}; }}", it.check())));
        match (&write.content, write.bytes()) {
            (_, Some(bytes)) if bytes.len() <= INLINE_LIMIT => self.shell(
                &attempt,
                format!(
                    r#"{stage}; {} >"$t" || ks_explain && {filled}"#,
                    printf(bytes)
                ),
            ),
            (Filling::Printed(script), _) => self.shell(
                &attempt,
                format!("{stage}; {{ {script}\n}} >\"$t\" && {filled}"),
            ),
            (Filling::Sent(source), _) => self.feed(
                &attempt,
                format!(r#"{stage}; cat >"$t" && {filled}"#),
                source.clone(),
            ),
        }
        let claimed = |script: String| match claim {
            Some(_) => format!("{{ {script}; }} || ks_unless_evicted"),
            None => script,
        };
        let mut dress = write.dress(attributes, &target);
        if write.bytes().is_some_and(|bytes| !bytes.is_empty()) {
            // If a rival has just removed the staged file, cp has made an empty one.
            dress += r#" && { [ -s "$t" ] || ! rm -f "$t"; }"#;
        }
        self.shell(&attempt, claimed(dress));
        if let Some(command) = write.validate {
            self.shell("failed to validate", claimed(validation(command)?));
        }
        if let Some(path) = write.backup {
            self.back_up_as(write.backed_up, path);
        }
        // Without -T, mv would move the file into a folder that the old link points to.
        let flags = if found.kind() == Some(FileKind::Link) {
            "-fT"
        } else {
            "-f"
        };
        let mut rename = format!(r#"mv {flags} "$t" {target}"#);
        if attributes.unsafe_writes {
            rename = format!(r#"{rename} || {{ cat <"$t" >{target} && rm "$t"; }}"#);
        }
        let mut commands = vec![format!("{{ {}; }}", claimed(rename)), "trap - EXIT".into()];
        if !found.exists() {
            commands.push(format!("ks_label {target}"));
        }
        commands.extend(attributes.label_and_flags(&target));
        self.shell(attempt, commands.join(" && "));
        Ok(true)
    }

    /// Copies a file, if it is there, to a name with the time in it, given in the field `backup_file`.
    pub fn back_up(&mut self, found: &Found) {
        self.back_up_as(found, &found.path);
    }

    fn back_up_as(&mut self, found: &Found, path: &str) {
        if found.kind() == Some(FileKind::File) {
            let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d@%H:%M:%S");
            // Ansible puts a process id here, which keeps two backups of one second apart.
            let copy = format!("{path}.{}.{now}~", fastrand::u32(1000..4_000_000));
            self.shell(
                format!("cannot back up {}", found.path),
                format!("ks_back_up {} {}", operand(&found.path), operand(&copy)),
            );
            self.field("backup_file", copy);
        }
    }
}
