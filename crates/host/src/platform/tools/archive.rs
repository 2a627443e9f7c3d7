//! Packs a host's files into an archive there.

use std::collections::HashMap;

use itertools::Itertools;

use crate::platform::{for_each_chunk, in_chunks, operand, print_tar, quote_name};
use crate::{Change, Found, Printout};
use kspray_data::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bzip2,
    Gzip,
    Tar,
    Xz,
    Zip,
}

impl Format {
    pub fn ending(self) -> &'static str {
        ["bz2", "gz", "tar", "xz", "zip"][self as usize]
    }
}

pub struct Packing<'a> {
    pub format: Format,
    /// With a final slash, unless it is empty.
    pub root: &'a str,
    pub members: &'a [String],
    /// Otherwise the one member is only compressed.
    pub is_archive: bool,
    /// For a host that lacks tar: what is at each member's path.
    pub without_tar: Option<Vec<Found>>,
}

impl Packing<'_> {
    /// It is the same bytes for the same files.
    pub fn printout(&self) -> Result<Printout> {
        let Self {
            root,
            members,
            is_archive,
            ..
        } = *self;
        let own_tar = self.without_tar.as_ref().map(|all| {
            let by_path: HashMap<_, _> = all.iter().map(|found| (&found.path, found)).collect();
            let found = |name| by_path.get(&format!("{root}{name}")).copied();
            let present = (members.iter()).filter_map(|name| Some((&**name, found(name)?)));
            print_tar(present)
        });
        let own_tar = own_tar.transpose()?;
        let names = members.iter().map(|member| quote_name(member)).join(" ");
        let pack = match self.format {
            Format::Zip => r#"printf '%s\n' "$@" | zip -q -X - -@"#,
            _ if !is_archive && self.format != Format::Tar => r#"cat -- "$@""#,
            _ if let Some(script) = &own_tar => script,
            // busybox's tar may take no list.
            _ => {
                r#"if tar --null --version >/dev/null 2>&1; then for p; do printf '%s\0' "$p"; done | tar -cf - --no-recursion --null -T -; else tar -cf - --no-recursion -- "$@"; fi"#
            }
        };
        let compress = match self.format {
            Format::Gzip => "gzip -n",
            Format::Bzip2 => "bzip2",
            Format::Xz => "xz -z",
            Format::Tar | Format::Zip => "cat",
        };
        // Without pipefail, a failure on either side is told through a third descriptor.
        let folder = operand(if root.is_empty() { "." } else { root });
        Ok(Printout(format!(
            r#"{{ failed=$({{ {{ set -- {names}; cd {folder} && {pack} || echo 1 >&4; }} | {compress} >&3 || echo 1; }} 4>&1); }} 3>&1; [ -z "$failed" ]"#
        )))
    }
}

/// Removes the files, then those of the sorted folders that this leaves empty.
pub fn remove_packed(
    files: impl Iterator<Item = String>,
    folders: &[String],
) -> impl Iterator<Item = Change> {
    let files = in_chunks("rm -f", files.map(|it| operand(&it)));
    let folders = folders.iter().rev().map(|path| operand(path));
    let folders = for_each_chunk(folders, |all| format!("rmdir {all} 2>/dev/null || :"));
    (files.into_iter().chain(folders)).map(|it| Change::opaque("cannot remove what was packed", it))
}
