//! What a file is to hold.

use kspray_data::checksum::sha1;

use super::Backup;
use crate::{Attributes, FileKind, Found, Source};

#[derive(Clone)]
pub struct Write {
    /// From a `Look` with `content` or `checksum`.
    pub before: Found,
    pub content: Filling,
    pub attributes: Attributes,
    /// What the new file takes its owner, mode and the like from, if not from `before`.
    model: Option<Found>,
    /// What a backup is a copy of, if not of `before`.
    backed_up: Option<Found>,
    pub(crate) validate: Option<String>,
    pub backup: Option<Backup>,
    pub(crate) make_parents: bool,
    /// It is applied only if the content is still that of `before`.
    pub(crate) is_edit: bool,
}

#[derive(Clone)]
pub enum Filling {
    Sent(Source),
    /// That of this file of the host.
    Copied(String),
    Printed(Printout),
}

/// What the host's programs print, as the shell text that runs them.
#[derive(Clone, Default)]
pub struct Printout(pub(crate) String);

impl Write {
    pub fn new(found: &Found, content: impl Into<Source>) -> Self {
        Self::filled(found, Filling::Sent(content.into()))
    }

    /// Content that is not sent is written without a comparison.
    pub fn filled(found: &Found, content: Filling) -> Self {
        Self {
            before: found.clone(),
            content,
            attributes: Attributes::default(),
            model: None,
            backed_up: None,
            validate: None,
            backup: None,
            make_parents: false,
            is_edit: found.is_read_whole,
        }
    }

    pub fn attributes(mut self, attributes: &Attributes) -> Self {
        self.attributes = attributes.clone();
        self
    }

    /// If a link is replaced, the new file is no more open than `target`, whose content it may hold.
    pub fn modelled_on(mut self, target: &Found) -> Self {
        self.model = Some(target.clone());
        self.backing_up(Some(target))
    }

    /// If a link is replaced, a backup has what it led to.
    pub fn backing_up(mut self, target: Option<&Found>) -> Self {
        self.backed_up = target.cloned();
        self
    }

    /// A command that must accept the staged file, named by `%s`.
    pub fn validate(mut self, command: Option<&str>) -> Self {
        self.validate = command.filter(|it| !it.is_empty()).map(String::from);
        self
    }

    /// Keeps the old file. It comes after `backing_up`.
    pub fn backup(mut self, backup: bool) -> Self {
        let old = self.backed_up.as_ref().unwrap_or(&self.before);
        self.backup = Backup::of(old, &self.before.path).filter(|_| backup);
        self
    }

    /// Puts the backup of a linked file beside the link.
    pub fn backup_unresolved(mut self) -> Self {
        self.backup = (self.backup).and_then(|_| Backup::of(&self.before, &self.before.unresolved));
        self
    }

    /// The write is meant only for a file that is missing, so it must still be.
    pub fn only_if_missing(mut self, is_so: bool) -> Self {
        self.is_edit |= is_so;
        self
    }

    pub fn make_parents(mut self, make_parents: bool) -> Self {
        self.make_parents = make_parents;
        self
    }

    pub fn model(&self) -> &Found {
        self.model.as_ref().unwrap_or(&self.before)
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Filling::Sent(source) => source.bytes(),
            _ => None,
        }
    }

    /// Whether the file has the content already.
    pub fn is_in_place(&self) -> bool {
        let (Some(wanted), Some(metadata)) = (self.bytes(), &self.before.metadata) else {
            return false;
        };
        metadata.kind() == FileKind::File
            && match &self.before.checksum {
                Some(checksum) => *checksum == sha1(wanted),
                None => {
                    metadata.size == wanted.len() as u64
                        && self.before.content.as_deref() == Some(wanted)
                }
            }
    }
}
