//! The commands that set a path's attributes. `word` is the path as a shell word.

use crate::remote::quote;
use crate::{Attributes, Mode};

impl Mode {
    /// With fewer than five digits, GNU chmod keeps a folder's set-id bits.
    pub(super) fn for_chmod(&self) -> Option<String> {
        match self {
            Mode::Bits(bits) => Some(format!("{bits:05o}")),
            Mode::Symbolic(clauses) => Some(clauses.clone()),
            Mode::Preserve => None,
        }
    }
}

impl Attributes {
    /// `owner:group` for chown, if either is asked for.
    pub(super) fn ownership(&self) -> Option<String> {
        match self.owners() {
            [owner, Some(group)] => Some(quote(&format!("{}:{group}", owner.unwrap_or_default()))),
            [owner, None] => owner.map(quote),
        }
    }

    /// The commands that set them all, with `mode` in place of their own. A link takes none.
    pub(super) fn initialize(&self, word: &str, mode: Option<u32>) -> Vec<String> {
        let chown = |who| format!("chown -h -- {who} {word}");
        let chmod = mode.map(|mode| format!("chmod {mode:05o} {word}"));
        let basic = self.ownership().map(chown).into_iter().chain(chmod);
        basic.chain(self.label_and_flags(word)).collect()
    }

    /// The commands for the SELinux label and the flags, which wait until a new file is in place.
    pub(super) fn label_and_flags(&self, word: &str) -> impl Iterator<Item = String> {
        self.relabel(word).into_iter().chain(self.chattr(word))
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
        let all = (!commands.is_empty()).then(|| commands.join(" && "))?;
        Some(format!("if [ -e /sys/fs/selinux/enforce ]; then {all}; fi"))
    }

    fn chattr(&self, word: &str) -> Option<String> {
        let flags = self.attributes.as_deref()?;
        let has_operator = flags.starts_with(['+', '-', '=']);
        let operator = if has_operator { "" } else { "=" };
        Some(format!("chattr {operator}{} {word}", quote(flags)))
    }
}
