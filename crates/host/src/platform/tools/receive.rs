//! Puts a host's files on the controller. Nothing that the host says can lead outside the target folder:
//! names are checked, nothing is written through a link, and the tar gives only the content asked for.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use parking_lot::Mutex;
use tokio_util::io::SyncIoBridge;

use crate::failure;
use crate::platform::{operand, printf};
use crate::remote::Session;
use kspray_data::error::Attempt;
use kspray_data::files::shown;
use kspray_data::{Result, bail};

const STAGED: &str = ".kspray.staged.";

/// A file to receive.
pub struct Wanted {
    /// From the target folder.
    pub name: String,
    pub mode: u32,
    pub mtime: Option<i64>,
}

/// The place of `name` in `target`, if every folder on the way is a real one or is still missing.
pub fn inside(target: &Path, name: &str) -> Result<PathBuf> {
    let mut path = target.to_owned();
    for part in name.split('/').filter(|_| !name.is_empty()) {
        if matches!(part, "" | "." | "..") || path != target && path.is_symlink() {
            let (name, target) = (name.escape_debug(), shown(target));
            bail!("the host's name `{name}` leads outside {target}");
        }
        path.push(part);
    }
    Ok(path)
}

/// A private file beside `dest`, whose folder is made if need be. It is locked while it is in use.
pub fn stage_beside(dest: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = dest.parent().unwrap_or(dest);
    let stage = || {
        std::fs::create_dir_all(folder)?;
        sweep(folder);
        let staged = tempfile::Builder::new()
            .prefix(STAGED)
            .tempfile_in(folder)?;
        // Where locks do not work, nothing is swept either.
        let _ = staged.as_file().lock();
        std::io::Result::Ok(staged)
    };
    stage().attempt(|| format!("cannot write {}", shown(dest)))
}

/// Removes what a killed run left, once for each folder.
fn sweep(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let mut swept = SWEPT.lock();
    if !swept.insert(folder.into()) {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_staged = entry.file_name().to_string_lossy().starts_with(STAGED)
            && entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_staged && std::fs::File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Brings files of the host's folder `origin`, by their names from `./`, in one stream. Links are followed.
pub async fn receive(
    origin: &str,
    target: &Path,
    wanted: HashMap<String, Wanted>,
    session: &Session,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let names = printf(format!("{}\0", wanted.keys().join("\0")).as_bytes());
    let script = format!("cd {} && {names} | xargs -0 tar -chf -", operand(origin));
    let (mut near, far) = tokio::io::duplex(1 << 20);
    let (archive, target) = (SyncIoBridge::new(far), target.to_owned());
    let unpacking = tokio::task::spawn_blocking(move || unpack(archive, &target, wanted));
    let output = session
        .stream(&script, &mut tokio::io::empty(), &mut near)
        .await;
    drop(near);
    let unpacked = unpacking.await.attempt(|| "cannot unpack the stream")?;
    match (output, unpacked) {
        (Ok(output), _) if output.status != 0 => {
            Err(failure(format!("cannot read {origin}"), &output))
        }
        (Err(error), _) if error.kind == kspray_data::error::Kind::Unreachable => Err(error),
        (output, unpacked) => unpacked.and(output.map(drop)),
    }
}

/// Takes the content of each wanted member from one tar or several in a row, and refuses anything else.
fn unpack(stream: impl Read, target: &Path, mut wanted: HashMap<String, Wanted>) -> Result<()> {
    let mut archive = tar::Archive::new(std::io::BufReader::with_capacity(1 << 18, stream));
    archive.set_ignore_zeros(true);
    let mut received: HashMap<String, PathBuf> = HashMap::new();
    let member = |bytes: &[u8]| {
        let name = String::from_utf8_lossy(bytes);
        format!("./{}", name.trim_start_matches("./"))
    };
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = member(&entry.path_bytes());
        let escaped = name.escape_debug();
        let Some(file) = wanted.remove(&name) else {
            bail!("the host sent `{escaped}`, which was not asked for");
        };
        let path = inside(target, &file.name)?;
        let mut staged = stage_beside(&path)?;
        let earlier = entry
            .link_name_bytes()
            .and_then(|link| received.get(&member(&link)));
        let is_whole = match (entry.header().entry_type(), earlier) {
            (tar::EntryType::Regular, _) => {
                std::io::copy(&mut entry, staged.as_file_mut())? == entry.size()
            }
            (tar::EntryType::Link, Some(earlier)) => fs::copy(earlier, staged.path()).is_ok(),
            _ => false,
        };
        if !is_whole {
            bail!("the host did not send the content of `{escaped}`");
        }
        let permissions = PermissionsExt::from_mode(file.mode);
        staged.as_file().set_permissions(permissions)?;
        if let Some(time) = file.mtime.and_then(|time| {
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(time.try_into().ok()?))
        }) {
            staged.as_file().set_modified(time)?;
        }
        staged
            .persist(&path)
            .attempt(|| format!("cannot write {}", shown(&path)))?;
        received.insert(name, path);
    }
    match wanted.keys().next() {
        Some(name) => bail!("the host did not send `{}`", name.escape_debug()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn tar_of(name: &str, kind: tar::EntryType, link: &str) -> Vec<u8> {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(link).unwrap();
        header.set_entry_type(kind);
        header.set_size(0);
        header.set_cksum();
        header.as_bytes().to_vec()
    }

    #[test]
    fn a_hostile_tar_writes_nothing_outside() {
        use tar::EntryType::{Link, Regular, Symlink};
        let scratch = tempfile::tempdir().unwrap();
        let (target, outside) = (
            scratch.path().join("target"),
            scratch.path().join("outside"),
        );
        fs::create_dir(&target).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("secret"), "").unwrap();
        symlink(&outside, target.join("link")).unwrap();
        for (asked, sent, kind, link) in [
            ("a", "../outside/a", Regular, ""),
            ("../outside/a", "../outside/a", Regular, ""),
            ("link/a", "link/a", Regular, ""),
            ("a", "a", Symlink, "../outside"),
            ("a", "a", Link, "../outside/secret"),
        ] {
            let wanted = HashMap::from([(
                format!("./{asked}"),
                Wanted {
                    name: asked.into(),
                    mode: 0o644,
                    mtime: None,
                },
            )]);
            assert!(
                unpack(&tar_of(sent, kind, link)[..], &target, wanted).is_err(),
                "{sent}"
            );
            assert_eq!(
                fs::read_dir(&outside).unwrap().count() + fs::read_dir(&target).unwrap().count(),
                2,
                "{sent}"
            );
        }
    }
}
