//! What a path is to have besides content: owner, group, mode, SELinux label and flags.

use super::{FileKind, Found, Metadata, Mode};
use kspray_data::Map;

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub owner: Option<String>,
    pub group: Option<String>,
    pub mode: Option<Mode>,
    pub seuser: Option<String>,
    pub serole: Option<String>,
    pub setype: Option<String>,
    pub selevel: Option<String>,
    /// For chattr.
    pub attributes: Option<String>,
    pub unsafe_writes: bool,
}

/// What differs between a path's attributes and those that are asked for.
#[derive(Clone, Debug, Default)]
pub struct Adjustment {
    pub(crate) wanted: Attributes,
    /// As a diff shows them.
    pub before: Map,
    pub after: Map,
}

/// Sets them all, whatever the path has.
impl From<Attributes> for Adjustment {
    fn from(wanted: Attributes) -> Self {
        Self {
            wanted,
            ..Self::default()
        }
    }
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
        self.mode.is_none() && self.owners() == [None; 2] && !self.has_extras()
    }

    /// Whether an SELinux label or flags are asked for.
    pub fn has_extras(&self) -> bool {
        self.attributes.is_some() || self.label_parts() != [None; 4]
    }

    /// The bits that the path should have. `is_directory` counts only if nothing is there yet.
    pub fn final_mode(&self, current: Option<&Metadata>, is_directory: bool, umask: u32) -> u32 {
        let (bits, is_directory) = match current {
            Some(current) => (current.mode(), current.kind() == FileKind::Directory),
            None if is_directory => (0o777 & !umask, true),
            None => (0o666 & !umask, false),
        };
        self.mode
            .as_ref()
            .map_or(bits, |mode| mode.resolve(bits, is_directory, umask))
    }

    /// The owner and the group, each if it is asked for.
    pub fn owners(&self) -> [Option<&str>; 2] {
        [&self.owner, &self.group].map(|name| differing(name, "", u32::MAX))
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
            let group_may_run = old.raw_mode & 0o010 != 0;
            old.raw_mode &= if group_may_run { !0o6000 } else { !0o4000 };
        }
        self.final_mode(Some(&old), false, umask)
    }

    pub fn adjustment(&self, found: &Found) -> Option<Adjustment> {
        let (mut change, current) = (Adjustment::default(), found.metadata.as_ref()?);
        if let Some(owner) = differing(&self.owner, &current.owner, current.uid) {
            change.note("owner", &current.owner, owner);
            change.wanted.owner = Some(owner.into());
        }
        if let Some(group) = differing(&self.group, &current.group, current.gid) {
            change.note("group", &current.group, group);
            change.wanted.group = Some(group.into());
        }
        let mode = match self.mode {
            Some(_) => self.mode_after(current, found.umask),
            None => current.mode(),
        };
        // chown clears the set-id bits.
        let loses_bits = self.gives_away(current) && self.mode.is_some() && mode & 0o6000 != 0;
        if current.kind() != FileKind::Link && (mode != current.mode() || loses_bits) {
            let before = format!("0{:03o}", current.mode());
            change.note("mode", &before, &format!("0{mode:03o}"));
            change.wanted.mode = Some(Mode::Bits(mode));
        }
        if let Some(label) = &found.label {
            let mut parts = self.label_parts().into_iter().zip(label.splitn(4, ':'));
            if parts.any(|(wanted, part)| {
                wanted.is_some_and(|wanted| wanted != part && wanted != "_default")
            }) {
                let parts = self.label_parts();
                let wanted = parts.map(|it| it.unwrap_or("*")).join(":");
                change.note("secontext", label, &wanted);
                let to = &mut change.wanted;
                [to.seuser, to.serole, to.setype, to.selevel] =
                    parts.map(|it| it.map(String::from));
            }
        }
        if let Some(wanted) = &self.attributes {
            let current = found.flags.as_deref().unwrap_or_default();
            if !has_flags(current, wanted) {
                change.note("attributes", current, wanted);
                change.wanted.attributes = Some(wanted.clone());
            }
        }
        (!change.after.is_empty()).then_some(change)
    }

    pub(crate) fn label_parts(&self) -> [Option<&str>; 4] {
        [&self.seuser, &self.serole, &self.setype, &self.selevel].map(Option::as_deref)
    }
}

fn has_flags(current: &str, wanted: &str) -> bool {
    let letters = wanted.trim_start_matches(['+', '-', '=']);
    let has_all = letters.chars().all(|letter| current.contains(letter));
    match wanted.chars().next() {
        Some('+') => has_all,
        Some('-') => !letters.chars().any(|letter| current.contains(letter)),
        // `e` says how the file is stored, and stays whatever is asked.
        _ => has_all && current.chars().all(|it| it == 'e' || letters.contains(it)),
    }
}
