//! Reads one path.

use itertools::Itertools;

use super::gathered::LATER;
use super::{Batch, Reading, Replies};
use crate::{Found, Look, Metadata, text};
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_data::python::from_bytes;

pub(super) const LIBRARY: &str = include_str!("look.sh");

impl Metadata {
    /// For `stat -c`, as in look.sh. Names may hold spaces, but no colon.
    pub(super) const FORMAT: &str = "%f:%u:%g:%s:%h:%i:%d:%X:%Y:%U:%G";

    pub(super) fn parse(line: &str) -> Option<Self> {
        let (mode, uid, gid, size, links, inode, device, atime, mtime, owner, group) =
            line.split(':').collect_tuple()?;
        let name_or = |name: &str, number: &str| {
            let is_nameless = name == "UNKNOWN" || name.starts_with('(');
            String::from(if is_nameless { number } else { name })
        };
        Some(Self {
            raw_mode: u32::from_str_radix(mode, 16).ok()?,
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            size: size.parse().ok()?,
            links: links.parse().ok()?,
            inode: inode.parse().ok()?,
            device: device.parse().ok()?,
            atime: atime.parse().ok()?,
            mtime: mtime.parse().ok()?,
            owner: name_or(owner, uid),
            group: name_or(group, gid),
        })
    }
}

impl Reading for Look {
    fn add_to(&self, batch: &mut Batch) {
        let inside = super::quote_name(self.inside.as_deref().unwrap_or_default());
        let follow = match (self.follow, self.follows_to_nowhere) {
            (true, true) => " always",
            (true, false) => " follow",
            (false, _) => "",
        };
        batch.add(&format!("ks_look {} {inside}{follow}", self.path.word()));
        if self.checksum {
            batch.add(match self.may_be_large {
                true => "ks_sum_large",
                false => "ks_sum",
            });
        }
        match self.content_limit {
            Some(u64::MAX) => batch.add(r#"if [ -f "$p" ]; then printf +; ks_read cat; fi"#),
            Some(limit) => batch.add(&format!(
                r#"if [ -f "$p" ]; then printf +; head -c {limit} "$p"; fi"#
            )),
            None => {}
        }
        if self.flags {
            batch.add(r#"lsattr -d "$p""#);
        }
    }

    fn parse(&self, replies: &mut Replies) -> Result<Found> {
        let attempt = || format!("cannot read {}", self.path);
        let first_word = |bytes: &[u8]| text(bytes).split_whitespace().next().map(String::from);
        let printed = from_bytes(&replies.stdout(attempt)?);
        let [link, unresolved, path, parent, near, real, rest] =
            printed.split('\0').collect_array().attempt(attempt)?;
        let mut lines = rest.lines();
        let umask = lines.next().unwrap_or_default();
        let (metadata, label) = match lines.next() {
            Some(LATER) => {
                let gathered = replies.gathered()?;
                let metadata = gathered.metadata.get(path).cloned();
                (metadata, gathered.labels.get(path).cloned())
            }
            Some(line) => (
                Some(Metadata::parse(line).attempt(attempt)?),
                lines.next().map(String::from),
            ),
            None => (None, None),
        };
        let dashed = path
            .strip_prefix("./")
            .filter(|_| self.path.as_str().starts_with('-'));
        let mut found = Found {
            path: dashed.unwrap_or(path).into(),
            metadata,
            label: label.filter(|label| label.contains(':')),
            unresolved: unresolved.into(),
            link: link.strip_suffix('\n').map(String::from),
            is_read_whole: self.content_limit == Some(u64::MAX),
            missing_parents: parent.len(),
            is_blocked: parent.contains('x'),
            alias: (!real.is_empty()).then(|| (near.into(), real.into())),
            umask: u32::from_str_radix(umask, 8).attempt(attempt)?,
            ..Found::default()
        };
        if self.checksum {
            replies.require_whole(found.metadata.as_ref().map_or(0, |it| it.size))?;
            found.checksum = match first_word(&replies.stdout(attempt)?) {
                Some(word) if word == LATER => replies.gathered()?.checksums.get(path).cloned(),
                word => word,
            };
        }
        if self.content_limit.is_some() {
            found.content = replies.stdout(attempt)?.strip_prefix(b"+").map(Vec::from);
            replies.require_whole(found.bytes().len() as u64)?;
        }
        if self.flags {
            found.flags = first_word(&replies.take()?.stdout).map(|flags| flags.replace('-', ""));
        }
        Ok(found)
    }
}
