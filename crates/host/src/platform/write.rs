//! The atomic write: staged beside the destination, private until it is complete, then renamed.

use itertools::Itertools;

use super::steps::Steps;
use super::{Claim, operand, printf, split_words, stage_in};
use crate::remote::quote;
use crate::{Backup, FileKind, Filling, Printout, Write};
use kspray_data::{Result, bail};

/// Larger content is streamed, and not written into the request.
pub(super) const INLINE_LIMIT: usize = 32 << 10;

impl Write {
    /// Gives the staged file `$t` what the old one had, then what was asked for.
    fn dress(&self, target: &str) -> String {
        let attributes = &self.attributes;
        let old = self.model().metadata.as_ref();
        let old = old.filter(|old| old.kind() == FileKind::File);
        let chown = |word| (attributes.ownership()).map(|who| format!("chown -- {who} {word}"));
        let mut commands = Vec::new();
        if let Some(old) = old {
            let mode = attributes.mode_after(old, self.before.umask);
            let inherit = |from: &str, to: &str, mode: u32| {
                format!("ks_inherit {from} {to} {}:{} {mode:o}", old.uid, old.gid)
            };
            let (staged, model) = (r#""$t""#, r#""$t~""#);
            if attributes.gives_away(old) || old.mode() & !mode & 0o066 != 0 {
                // Those who lose their rights must never have them on the new content.
                commands.push(format!("ks_fill && true >{model} && ks_filled"));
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
            let mode = attributes.final_mode(None, false, self.before.umask);
            commands.push(format!(r#"chmod {mode:o} "$t""#));
        }
        if let (Some(_), Some(label)) = (old, &self.model().label) {
            // Some file systems have one fixed label.
            let label = quote(label);
            commands.push(format!(r#"{{ chcon {label} "$t" 2>/dev/null || :; }}"#));
        }
        commands.join(" && ")
    }
}

/// Shell text that runs a `validate` command on the staged file `$t`.
pub(super) fn validation(command: &str) -> Result<String> {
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

impl Steps {
    /// `brought` is a staged file that has the content already.
    pub(super) fn write(&mut self, write: &Write, brought: Option<&str>) -> Result<()> {
        let (found, attributes) = (&write.before, &write.attributes);
        let attempt = format!("cannot write {}", found.path);
        let (target, folder) = (operand(&found.path), operand(found.parent()));
        if !found.has_parent() {
            let script = match write.make_parents {
                true => format!("mkdir -p {folder}"),
                // An earlier step may make it.
                false => format!(
                    "[ -d {folder} ] || ! echo Destination directory {} does not exist >&2",
                    quote(found.parent())
                ),
            };
            self.shell(&attempt, script);
        }
        let mut stage = stage_in(&folder);
        if attributes.unsafe_writes {
            let elsewhere = stage_in(r#""${TMPDIR:-/tmp}""#);
            stage += &format!("; [ -w {folder} ] || {{ {elsewhere}; }}");
        }
        let claim = write.is_edit.then(|| Claim::on_file(found));
        stage.extend(claim.iter().map(|it| format!("; {}", it.name_staged())));
        stage += "; ks_fill";
        let mut filled = String::from("ks_filled");
        filled.extend(claim.iter().map(|it| format!(" && {{ {}; }}", it.check())));
        let (fill, input) = match (&write.content, write.bytes()) {
            _ if let Some(path) = brought => (format!(r#"mv -f {} "$t""#, operand(path)), None),
            (_, Some(bytes)) if bytes.len() <= INLINE_LIMIT => {
                (format!(r#"{} >"$t" || ks_explain"#, printf(bytes)), None)
            }
            (Filling::Copied(path), _) => (format!(r#"cat {} >"$t""#, operand(path)), None),
            (Filling::Printed(Printout(script)), _) => (format!("{{ {script}\n}} >\"$t\""), None),
            (Filling::Sent(source), _) => (r#"cat >"$t""#.into(), Some(source)),
        };
        let script = format!("{stage}; {fill} && {filled}");
        match input {
            Some(source) => self.feed(&attempt, script, source.clone()),
            None => self.shell(&attempt, script),
        }
        let claimed = |script: String| match claim {
            Some(_) => format!("{{ {script}; }} || ks_unless_evicted"),
            None => script,
        };
        let mut dress = write.dress(&target);
        if write.bytes().is_some_and(|bytes| !bytes.is_empty()) {
            // If a rival has just removed the staged file, cp has made an empty one.
            dress += r#" && { [ -s "$t" ] || ! rm -f "$t"; }"#;
        }
        self.shell(&attempt, claimed(dress));
        if let Some(command) = &write.validate {
            self.shell("failed to validate", claimed(validation(command)?));
        }
        if let Some(backup) = &write.backup {
            self.back_up(backup);
        }
        let mut rename = match found.kind() {
            Some(FileKind::Link) => format!(r#"ks_replace "$t" {target}"#),
            _ => format!(r#"mv -f "$t" {target}"#),
        };
        if attributes.unsafe_writes {
            rename = format!(r#"{rename} || {{ cat <"$t" >{target} && rm "$t"; }}"#);
        }
        let mut commands = vec![format!("{{ {}; }}", claimed(rename)), "trap - EXIT".into()];
        if !found.exists() {
            commands.push(format!("ks_label {target}"));
        }
        commands.extend(attributes.label_and_flags(&target));
        self.shell(attempt, commands.join(" && "));
        Ok(())
    }

    pub(super) fn back_up(&mut self, Backup { of, to }: &Backup) {
        let script = format!("ks_back_up {} {}", operand(of), operand(to));
        self.shell(format!("cannot back up {of}"), script);
    }
}
