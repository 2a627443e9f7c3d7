//! A tar of a host's files, made without tar: the controller writes the headers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use tar::{Builder, EntryType, Header};

use super::{operand, printf};
use crate::{FileKind, Found};
use kspray_data::Result;
use kspray_data::python::to_bytes;

const BLOCK: u64 = 512;

/// Shell text that prints the archive. Each name is also the path from the working folder.
pub fn print_tar<'a>(members: impl Iterator<Item = (&'a str, &'a Found)>) -> Result<String> {
    let mut commands = Vec::new();
    for (name, found) in members {
        let Some(about) = &found.metadata else {
            continue;
        };
        let (kind, size) = match about.kind() {
            FileKind::File => (EntryType::Regular, about.size),
            FileKind::Directory => (EntryType::Directory, 0),
            FileKind::Link => (EntryType::Symlink, 0),
            FileKind::Other => kspray_data::bail!(
                "{} is a special file, which needs tar on the host",
                found.path
            ),
        };
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(about.mode());
        header.set_uid(about.uid.into());
        header.set_gid(about.gid.into());
        header.set_mtime(about.mtime.max(0) as u64);
        header.set_username(&about.owner)?;
        header.set_groupname(&about.group)?;
        let (mut builder, bytes) = (Builder::new(Vec::new()), to_bytes(name));
        let path = OsStr::from_bytes(&bytes);
        match &found.link {
            Some(target) => {
                builder.append_link(&mut header, path, OsStr::from_bytes(&to_bytes(target)))
            }
            None => builder.append_data(&mut header, path, std::io::empty()),
        }?;
        commands.push(printf(builder.get_ref()));
        if size > 0 {
            // Zeros fill the last block, and stand in for what the file has lost since it was seen.
            commands.push(format!(
                "[ -r {0} ] && {{ head -c {size} {0}; cat /dev/zero; }} 2>/dev/null | head -c {1}",
                operand(name),
                size.next_multiple_of(BLOCK)
            ));
        }
    }
    commands.push(format!("head -c {} /dev/zero", 2 * BLOCK));
    let lines = commands
        .iter()
        .map(|command| format!("{command} || exit\n"));
    Ok(format!("({})", lines.collect::<String>()))
}
