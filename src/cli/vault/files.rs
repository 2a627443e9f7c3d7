//! Reads, writes and edits the files of `kspray vault`, so that none is ever half written.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use crate::report;
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, bail, files, settings};

/// Stands for stdin or stdout.
pub const STANDARD: &str = "-";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Private,
    /// That of the file which is replaced.
    Kept,
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path != Path::new(STANDARD) {
        return files::read(path);
    }
    files::read_all(std::io::stdin()).attempt(|| "cannot read stdin")
}

/// Replaces the file that `path` leads to, keeping its owner.
pub fn write(path: &Path, bytes: &[u8], mode: Mode) -> Result<()> {
    if path == Path::new(STANDARD) {
        report::print_bytes(bytes);
        return Ok(());
    }
    let replace = || -> std::io::Result<()> {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return std::fs::write(path, bytes);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        new.write_all(bytes)?;
        if let Some(old) = old {
            // Only root can give a file away; for anyone else the new file is their own.
            let _ = std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
            if mode == Mode::Kept {
                new.as_file().set_permissions(old.permissions())?;
            }
        }
        new.as_file().sync_all()?;
        new.persist(path)?;
        Ok(())
    };
    replace().attempt(|| format!("cannot write {}", files::shown(path)))
}

/// What the user's editor makes of `text`. The plain copy has the name of `path`, in a private folder.
pub fn edited(path: &Path, text: &[u8], config: &Map) -> Result<Vec<u8>> {
    let folder = tempfile::Builder::new()
        .prefix("kspray-vault-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()?;
    let copy = folder
        .path()
        .join(path.file_name().unwrap_or("vault".as_ref()));
    write(&copy, text, Mode::Private)?;
    let variables = ["ANSIBLE_EDITOR", "EDITOR"].map(|name| std::env::var(name).ok());
    let editor = variables
        .into_iter()
        .flatten()
        .chain(settings::EDITOR.get(config))
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or("vi".into());
    let words = shlex::split(&editor).unwrap_or_default();
    let (program, arguments) = words
        .split_first()
        .attempt(|| format!("cannot read the editor's command `{editor}`"))?;
    let status = crate::cli::block_on(async {
        // Ctrl-C is for the editor. If it ended kspray, the plain copy would stay.
        let _caught = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
        Command::new(program)
            .args(arguments)
            .arg(&copy)
            .status()
            .attempt(|| format!("cannot start the editor `{editor}`"))
    })?;
    if !status.success() {
        let name = files::shown(path);
        bail!("the editor ended with {status}, so {name} was not changed");
    }
    files::read(&copy)
}
