//! What `copy` and `template` share: putting one file at `dest`.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use futures::FutureExt;

use crate::prelude::*;
use crate::system::common::given;
use kspray_host::{Algorithm, FileKind, Source};

const LARGE: u64 = 4 << 20;

options! {
    pub struct Placement {
        /// The path on the host. A directory gets the source's name added; with a final slash it is made if missing.
        dest: HostPath,
        /// Replace a file that differs. If false, only a missing file is written.
        force: bool = true,
        /// If `dest` is a link, write to what it points to. Otherwise the link is replaced.
        follow: bool = false,
        /// The mode of directories that have to be made.
        directory_mode: Option<Mode>,
        /// The SHA-1 that the content must have.
        checksum: Option<String>,
    } + { care: Care }
}

options! {
    pub struct Care {
        /// Keep the old file, under a name with the time in it.
        backup: bool = false,
        /// A command that must accept the new file, named by %s, before it is put in place.
        validate: Option<String>,
    } + { attributes: Attributes }
}

impl Care {
    pub fn write(&self, write: Write) -> Write {
        write
            .attributes(&self.attributes)
            .validate(self.validate.as_deref())
            .backup(self.backup)
    }
}

/// The mode that `preserve` stands for. Built-in files have none of their own.
pub fn local_mode(path: &Path) -> u32 {
    path.metadata()
        .map_or(0o644, |metadata| metadata.permissions().mode() & 0o7777)
}

pub fn preserving(attributes: &Attributes, source_mode: impl FnOnce() -> u32) -> Attributes {
    match attributes.mode {
        Some(Mode::Preserve) => Attributes {
            mode: Some(Mode::Bits(source_mode())),
            ..attributes.clone()
        },
        _ => attributes.clone(),
    }
}

impl Placement {
    /// `name` is the source's, if it has one.
    pub fn look(&self, name: Option<&str>, context: &Context) -> Look {
        let mut look = match name {
            Some(name) if self.dest.as_str().ends_with('/') => Look::at(self.dest.join(name)),
            Some(name) => Look::at(&self.dest).or_inside(name),
            None => Look::at(&self.dest),
        };
        if context.diff {
            look = look.content_up_to(Source::diff_limit() + 1);
        }
        look.follow(self.follow).for_setting(&self.care.attributes)
    }

    pub fn folder_attributes(&self) -> Attributes {
        Attributes {
            mode: self.directory_mode.clone(),
            attributes: None,
            ..self.care.attributes.clone()
        }
    }

    /// `origin` is the controller's file that the content came from.
    pub async fn send(
        &self,
        source: Source,
        origin: Option<&Path>,
        context: &Context,
    ) -> Result<Outcome> {
        let name = origin.and_then(Path::file_name).map(OsStr::to_string_lossy);
        let size = source.size()?;
        let look = (self.look(name.as_deref(), context)).may_be_large(size > LARGE);
        let look = if self.force { look.checksum() } else { look };
        let hashing = source.checksum(Algorithm::Sha1).shared();
        let _ = hashing.clone().now_or_never();
        let found = context.probe(&look).await?;
        // A file of another size is sent while it is still being hashed.
        let may_match = found.metadata.as_ref().is_some_and(|old| old.size == size);
        let checksum = match may_match || self.checksum.is_some() {
            true => hashing.clone().await?,
            false => String::new(),
        };
        let needs_target =
            found.kind() == Some(FileKind::Link) && (origin.is_none() || self.care.backup);
        let target = needs_target.then(|| Look::at(&found.path).follow(true));
        let target = context.probe(&target).await?;
        if origin.is_none()
            && (target.as_ref().unwrap_or(&found).is_directory() || found.path.ends_with('/'))
        {
            bail!("can not use content with a dir as dest");
        }
        let attributes = preserving(&self.care.attributes, || origin.map_or(0o644, local_mode));
        let write = Write::new(&found, source.clone()).backing_up(target.as_ref());
        let mut plan = self.plan(&found, write, &checksum, &attributes)?;
        if plan.outcome.fields.contains("md5sum") {
            let md5 = source.bytes().map(|bytes| Algorithm::Md5.hash(bytes));
            plan.field("md5sum", md5.transpose()?);
            plan.field("src", origin);
        }
        let mut outcome = plan.apply(context).await?;
        if let Some(field) = outcome.fields.get_mut("checksum") {
            *field = hashing.await?.into();
        }
        Ok(outcome)
    }

    pub fn plan(
        &self,
        found: &Found,
        write: Write,
        checksum: &str,
        attributes: &Attributes,
    ) -> Result<Plan> {
        let mut plan = Plan::reporting(map! { "dest" => &found.path });
        if !self.force && found.exists() {
            return Ok(plan);
        }
        if let Some(expected) = given(&self.checksum).filter(|expected| *expected != checksum) {
            let fields = map! { "checksum" => checksum, "expected_checksum" => expected };
            let message = "Copied file does not match the expected checksum. Transfer failed.";
            return Err(Error::new(message).with_fields(fields));
        }
        plan.field("checksum", checksum);
        if found.kind() == Some(FileKind::File) && found.checksum.as_deref() == Some(checksum) {
            plan.field("path", &found.path);
            plan.set_attributes(found, attributes);
        } else {
            if !found.has_parent() && self.dest.as_str().ends_with('/') {
                plan.make_parents(found, &self.folder_attributes());
            }
            let write = self.care.write(write).attributes(attributes);
            plan.write(write.only_if_missing(!self.force))?;
            plan.field("md5sum", Value::Null);
        }
        plan.describe(found);
        Ok(plan)
    }
}
