//! From a host to the controller. Nothing that the host says can lead outside the target folder:
//! names are checked, nothing is written through a link, and the tar gives only the content asked for.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use tokio_util::io::SyncIoBridge;

use super::{Rules, below, top_of};
use crate::files::fetch::{local_default_mode, stage_beside};
use crate::files::local_tree::{self, LocalKind};
use crate::prelude::*;
use kspray_data::files::shown;
use kspray_host::{Algorithm, FileKind, Source, Tree, failure};

/// A file to receive.
struct Wanted {
    /// From the target folder.
    name: String,
    mode: u32,
    mtime: Option<i64>,
}

/// The place of `name` in `target`, if every folder on the way is a real one or is still missing.
fn inside(target: &Path, name: &str) -> Result<PathBuf> {
    let mut path = target.to_owned();
    for part in name.split('/').filter(|_| !name.is_empty()) {
        if matches!(part, "" | "." | "..") || path != target && path.is_symlink() {
            bail!(
                "the host's name `{}` leads outside {}",
                name.escape_debug(),
                shown(target)
            );
        }
        path.push(part);
    }
    Ok(path)
}

/// Says what changed. A single file goes into `dest` if that `is_folder`, and else becomes it.
pub async fn pull(
    src: &str,
    dest: &Path,
    is_folder: bool,
    rules: &Rules,
    context: &Context,
) -> Result<Vec<String>> {
    let (written, top) = (HostPath::expanding(src), top_of(src));
    let by_checksum = rules.checksum || !rules.times;
    let look = Look::at(&written).follow(true);
    let tree = Tree::under(&written)
        .follow(rules.copy_links)
        .links()
        .checksums(by_checksum.then_some(Algorithm::Sha1));
    let (root, nodes) = context
        .probe(&(if by_checksum { look.checksum() } else { look }, tree))
        .await?;

    // By name in the target: the name for the host's tar, and what the host has.
    let mut sources: BTreeMap<String, (String, Found)> = BTreeMap::new();
    let (mut target, mut origin) = (dest, root.path.as_str());
    if !root.exists() {
        bail!("{} does not exist", root.path);
    } else if !root.is_directory() {
        let is_renamed = !is_folder && !dest.is_dir();
        let name = if is_renamed {
            dest.file_name().unwrap_or_default().to_string_lossy()
        } else {
            top.into()
        };
        (target, origin) = (
            if is_renamed {
                dest.parent().unwrap_or(dest)
            } else {
                dest
            },
            root.parent(),
        );
        sources.insert(
            name.into(),
            (HostPath::from(&root.path).file_name().into(), root.clone()),
        );
    } else if rules.recursive || rules.dirs {
        sources.extend(nodes.iter().map(|node| {
            (
                below(top, &node.path),
                (node.path.clone(), node.found_in(&root)),
            )
        }));
        sources.retain(|name, (_, found)| rules.selects(name, found.is_directory()));
        sources.insert(top.into(), (String::new(), root.clone()));
    }

    let umask = 0o777 & !local_default_mode(&std::env::temp_dir(), 0o777)?;
    let (mut changed, mut wanted, mut folder_modes) = (Vec::new(), HashMap::new(), Vec::new());
    for (name, (member, found)) in &sources {
        let (Some(metadata), path) = (&found.metadata, inside(target, name)?) else {
            continue;
        };
        let here = if name.is_empty() {
            path.metadata()
        } else {
            path.symlink_metadata()
        }
        .ok();
        if if here.is_some() {
            rules.ignore_existing
        } else {
            rules.existing_only
        } {
            continue;
        }
        // A host may not hand out set-id programs on the controller.
        let mode = rules.mode(metadata.mode() & 0o1777, found.is_directory(), umask);
        let mode = here
            .as_ref()
            .filter(|here| !rules.perms && !here.is_symlink())
            .map_or(mode, |here| here.mode() & 0o7777);
        let mtime = rules.times.then_some(metadata.mtime);
        let is_in_place = match (metadata.kind(), &here) {
            (FileKind::Other, _) => continue,
            (FileKind::Link, _) if !rules.links => continue,
            (_, None) => false,
            (FileKind::Link, _) => {
                path.read_link().ok().as_deref() == found.link.as_deref().map(Path::new)
            }
            (_, Some(here)) if here.mode() & 0o7777 != mode => false,
            (FileKind::Directory, Some(here)) => here.is_dir(),
            (FileKind::File, Some(here)) => {
                let is_alike = here.is_file()
                    && here.len() == metadata.size
                    && mtime.is_none_or(|time| time == here.mtime());
                is_alike
                    && (!by_checksum
                        || found.checksum
                            == Some(Source::File(path.clone()).checksum(Algorithm::Sha1).await?))
            }
        };
        changed.extend((!is_in_place).then(|| {
            if name.is_empty() {
                ".".into()
            } else {
                name.clone()
            }
        }));
        if is_in_place || context.check_mode {
            continue;
        }
        let attempt = || format!("cannot write {}", shown(&path));
        if metadata.kind() == FileKind::File {
            wanted.insert(
                format!("./{member}"),
                Wanted {
                    name: name.clone(),
                    mode,
                    mtime,
                },
            );
            continue;
        }
        if here.is_some_and(|here| !here.is_dir()) {
            fs::remove_file(&path).attempt(attempt)?;
        }
        if let (FileKind::Link, Some(link)) = (metadata.kind(), &found.link) {
            symlink(link, &path).attempt(attempt)?;
        } else {
            fs::create_dir_all(&path).attempt(attempt)?;
            folder_modes.push((path, mode));
        }
    }
    receive(origin, target, wanted, context).await?;
    for (path, mode) in folder_modes
        .iter()
        .rev()
        .filter(|(path, _)| !path.is_symlink())
    {
        fs::set_permissions(path, PermissionsExt::from_mode(*mode))?;
    }
    if rules.delete && root.is_directory() && target.join(top).is_dir() {
        changed.extend(delete(
            target,
            top,
            |name| sources.contains_key(name),
            rules,
            context.check_mode,
        )?);
    }
    Ok(changed)
}

fn delete(
    target: &Path,
    top: &str,
    is_wanted: impl Fn(&str) -> bool,
    rules: &Rules,
    check_mode: bool,
) -> Result<Vec<String>> {
    let present = local_tree::list(&target.join(top), false)?.into_iter();
    let present = present.map(|local| {
        (
            below(top, &local.name),
            matches!(local.kind, LocalKind::Directory),
        )
    });
    let deletions = rules.deletions(present.filter(|(name, _)| !is_wanted(name)).collect());
    for path in deletions
        .iter()
        .rev()
        .filter(|_| !check_mode)
        .map(|name| target.join(name))
    {
        let removed = if path.is_dir() && !path.is_symlink() {
            fs::remove_dir_all(&path)
        } else {
            fs::remove_file(&path)
        };
        removed.attempt(|| format!("cannot remove {}", shown(&path)))?;
    }
    Ok(deletions
        .iter()
        .map(|name| format!("*deleting {name}"))
        .collect())
}

async fn receive(
    origin: &str,
    target: &Path,
    wanted: HashMap<String, Wanted>,
    context: &Context,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let (names, session) = (wanted.keys().cloned().collect_vec(), context.session()?);
    let (mut near, far) = tokio::io::duplex(1 << 20);
    let (archive, target) = (SyncIoBridge::new(far), target.to_owned());
    let unpacking = tokio::task::spawn_blocking(move || unpack(archive, &target, wanted));
    let output = tools::transfer::fetch_all(origin, &names, &mut near, &session).await;
    drop(near);
    match (
        output,
        unpacking.await.attempt(|| "cannot unpack the stream")?,
    ) {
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
        format!(
            "./{}",
            String::from_utf8_lossy(bytes).trim_start_matches("./")
        )
    };
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = member(&entry.path_bytes());
        let file = wanted.remove(&name).attempt(|| {
            format!(
                "the host sent `{}`, which was not asked for",
                name.escape_debug()
            )
        })?;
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
            bail!(
                "the host did not send the content of `{}`",
                name.escape_debug()
            );
        }
        staged
            .as_file()
            .set_permissions(PermissionsExt::from_mode(file.mode))?;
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
    wanted.keys().next().map_or(Ok(()), |name| {
        Err(Error::new(format!(
            "the host did not send `{}`",
            name.escape_debug()
        )))
    })
}

#[cfg(test)]
mod tests {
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
