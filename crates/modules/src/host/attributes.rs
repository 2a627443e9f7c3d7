//! The options that every module with a file takes: owner, group, mode, SELinux label and flags.

use super::{FileKind, Found, Metadata, Mode};
use crate::declare::options;
use kspray_data::Map;
use kspray_host::remote::quote;

options! {
    #[derive(Clone, Debug, Default)]
    pub struct Attributes {
        /// The owning user, by name or number.
        owner: Option<String>,
        /// The owning group, by name or number.
        group: Option<String>,
        /// Permissions, such as '0644' or u=rw,go=r. A new file otherwise follows the umask.
        mode: Option<Mode>,
        /// The user part of the SELinux label.
        seuser: Option<String>,
        /// The role part of the SELinux label.
        serole: Option<String>,
        /// The type part of the SELinux label.
        setype: Option<String>,
        /// The level part of the SELinux label.
        selevel: Option<String>,
        /// Flags for chattr, such as +i.
        attributes | attr: Option<String>,
        /// Write in place if the file cannot be replaced, as with a bind mount.
        unsafe_writes: bool = false,
    }
}

/// Commands that set attributes, and the values before and after them.
#[derive(Default)]
pub struct Adjustment {
    pub commands: Vec<String>,
    pub before: Map,
    pub after: Map,
}

impl Adjustment {
    fn note(&mut self, name: &str, before: &str, after: &str) {
        self.before.insert(name, before);
        self.after.insert(name, after);
    }
}

fn differing<'a>(wanted: &'a Option<String>, name: &str, number: u32) -> Option<&'a str> {
    wanted
        .as_deref()
        .filter(|wanted| !wanted.is_empty() && *wanted != name && wanted.parse() != Ok(number))
}

impl Attributes {
    pub fn with_mode(bits: u32) -> Self {
        Self {
            mode: Some(Mode::Bits(bits)),
            ..Self::default()
        }
    }

    /// Whether nothing is asked for.
    pub fn is_empty(&self) -> bool {
        self.mode.is_none() && self.initialize("", None).is_empty()
    }

    /// The bits that the path should have. `is_directory` counts only if nothing is there yet.
    pub fn final_mode(&self, current: Option<&Metadata>, is_directory: bool, umask: u32) -> u32 {
        let (bits, is_directory) = match current {
            Some(current) => (current.mode(), current.kind() == FileKind::Directory),
            None => (
                if is_directory { 0o777 } else { 0o666 } & !umask,
                is_directory,
            ),
        };
        self.mode
            .as_ref()
            .map_or(bits, |mode| mode.resolve(bits, is_directory, umask))
    }

    /// `owner:group` for chown, if either is asked for.
    pub fn ownership(&self) -> Option<String> {
        let named = |name| differing(name, "", u32::MAX);
        ownership(named(&self.owner), named(&self.group))
    }

    /// Whether a file would get another owner or group, which takes its set-id bits and capabilities.
    pub fn gives_away(&self, old: &Metadata) -> bool {
        differing(&self.owner, &old.owner, old.uid)
            .or(differing(&self.group, &old.group, old.gid))
            .is_some()
    }

    /// The bits of a file that takes the place of `old`.
    pub fn mode_after(&self, old: &Metadata, umask: u32) -> u32 {
        let mut old = old.clone();
        if self.gives_away(&old) && old.kind() != FileKind::Directory {
            old.raw_mode &= if old.raw_mode & 0o010 == 0 {
                !0o4000
            } else {
                !0o6000
            };
        }
        self.final_mode(Some(&old), false, umask)
    }

    /// What turns the attributes that were `found` into these, on the path in the shell word `word`.
    pub fn adjust(&self, found: &Found, word: &str) -> Adjustment {
        let mut change = Adjustment::default();
        let Some(current) = &found.metadata else {
            return change;
        };
        let owner = differing(&self.owner, &current.owner, current.uid);
        let group = differing(&self.group, &current.group, current.gid);
        owner.inspect(|owner| change.note("owner", &current.owner, owner));
        group.inspect(|group| change.note("group", &current.group, group));
        let chown = ownership(owner, group).map(|who| format!("chown -h -- {who} {word}"));
        let mode = match self.mode {
            Some(_) => self.mode_after(current, found.umask),
            None => current.mode(),
        };
        // chown clears the set-id bits.
        let loses_bits = chown.is_some() && self.mode.is_some() && mode & 0o6000 != 0;
        change.commands.extend(chown);
        if current.kind() != FileKind::Link && (mode != current.mode() || loses_bits) {
            change.note(
                "mode",
                &format!("0{:03o}", current.mode()),
                &format!("0{mode:03o}"),
            );
            // With fewer than five digits, GNU chmod keeps a folder's set-id bits.
            change.commands.push(format!("chmod {mode:05o} {word}"));
        }
        if let Some(label) = &found.label {
            let mut parts = self.label_parts().into_iter().zip(label.splitn(4, ':'));
            if parts.any(|(wanted, part)| {
                wanted.is_some_and(|wanted| wanted != part && wanted != "_default")
            }) {
                change.note(
                    "secontext",
                    label,
                    &self.label_parts().map(|part| part.unwrap_or("*")).join(":"),
                );
                change.commands.extend(self.relabel(word));
            }
        }
        if let Some(wanted) = &self.attributes {
            let current = found.flags.as_deref().unwrap_or_default();
            if !has_flags(current, wanted) {
                change.note("attributes", current, wanted);
                change.commands.extend(self.chattr(word));
            }
        }
        change
    }

    /// The commands for a path that was just made. A link takes no `mode`.
    pub fn initialize(&self, word: &str, mode: Option<u32>) -> Vec<String> {
        let chown = self
            .ownership()
            .map(|who| format!("chown -h -- {who} {word}"));
        let chmod = mode.map(|mode| format!("chmod {mode:05o} {word}"));
        [chown, chmod, self.relabel(word), self.chattr(word)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The commands for the SELinux label and the flags, which wait until a new file is in place.
    pub fn label_and_flags(&self, word: &str) -> impl Iterator<Item = String> {
        self.relabel(word).into_iter().chain(self.chattr(word))
    }

    fn label_parts(&self) -> [Option<&str>; 4] {
        [&self.seuser, &self.serole, &self.setype, &self.selevel].map(Option::as_deref)
    }

    fn relabel(&self, word: &str) -> Option<String> {
        let parts = self.label_parts();
        let mut commands = Vec::new();
        if parts.contains(&Some("_default")) {
            commands.push(format!("restorecon -F {word}"));
        }
        for (flag, part) in ["-u", "-r", "-t", "-l"].into_iter().zip(parts) {
            let part = part.filter(|part| *part != "_default");
            commands.extend(part.map(|part| format!("chcon -h {flag} {} {word}", quote(part))));
        }
        (!commands.is_empty()).then(|| {
            format!(
                "if [ -e /sys/fs/selinux/enforce ]; then {}; fi",
                commands.join(" && ")
            )
        })
    }

    fn chattr(&self, word: &str) -> Option<String> {
        let flags = self.attributes.as_deref()?;
        let operator = if flags.starts_with(['+', '-', '=']) {
            ""
        } else {
            "="
        };
        Some(format!("chattr {operator}{} {word}", quote(flags)))
    }
}

fn ownership(owner: Option<&str>, group: Option<&str>) -> Option<String> {
    match (owner, group) {
        (owner, Some(group)) => Some(quote(&format!("{}:{group}", owner.unwrap_or_default()))),
        (owner, None) => owner.map(quote),
    }
}

fn has_flags(current: &str, wanted: &str) -> bool {
    let letters = wanted.trim_start_matches(['+', '-', '=']);
    let has_all = letters.chars().all(|letter| current.contains(letter));
    match wanted.chars().next() {
        Some('+') => has_all,
        Some('-') => !letters.chars().any(|letter| current.contains(letter)),
        // `e` says how the file is stored, and stays whatever is asked.
        _ => {
            has_all
                && current
                    .chars()
                    .all(|letter| letter == 'e' || letters.contains(letter))
        }
    }
}
