//! From a host to the controller.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use super::{Rules, below, top_of};
use crate::files::fetch::local_default_mode;
use crate::files::local_tree;
use crate::prelude::*;
use kspray_data::files::shown;
use kspray_host::platform::tools::receive::{Wanted, inside, receive};
use kspray_host::{Algorithm, FileKind, Source, Tree};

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
    let look = if by_checksum { look.checksum() } else { look };
    let (root, nodes) = context.probe(&(look, tree)).await?;

    // By name in the target: the name for the host's tar, and what the host has.
    let mut sources: BTreeMap<String, (String, Found)> = BTreeMap::new();
    let (mut target, mut origin) = (dest, root.path.as_str());
    if !root.exists() {
        bail!("{} does not exist", root.path);
    } else if !root.is_directory() {
        let mut name = top.to_owned();
        if !is_folder && !dest.is_dir() {
            name = (dest.file_name().unwrap_or_default().to_string_lossy()).into();
            target = dest.parent().unwrap_or(dest);
        }
        origin = root.parent();
        let member = HostPath::from(&root.path).file_name().into();
        sources.insert(name, (member, root.clone()));
    } else if rules.recursive || rules.dirs {
        for node in &nodes {
            let source = (node.path.clone(), node.found_in(&root));
            sources.insert(below(top, &node.path), source);
        }
        sources.retain(|name, (_, found)| rules.selects(name, found.is_directory()));
        sources.insert(top.into(), (String::new(), root.clone()));
    }

    let umask = 0o777 & !local_default_mode(&std::env::temp_dir(), 0o777)?;
    let (mut changed, mut wanted, mut folder_modes) = (Vec::new(), HashMap::new(), Vec::new());
    for (name, (member, found)) in &sources {
        let (Some(metadata), path) = (&found.metadata, inside(target, name)?) else {
            continue;
        };
        let here = match name.is_empty() {
            true => path.metadata().ok(),
            false => path.symlink_metadata().ok(),
        };
        if here.is_some() && rules.ignore_existing || here.is_none() && rules.existing_only {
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
        if !is_in_place {
            changed.push(if name.is_empty() { "." } else { name }.to_owned());
        }
        if is_in_place || context.check_mode {
            continue;
        }
        let attempt = || format!("cannot write {}", shown(&path));
        if metadata.kind() == FileKind::File {
            let name = name.clone();
            wanted.insert(format!("./{member}"), Wanted { name, mode, mtime });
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
    receive(origin, target, wanted, &context.session()?).await?;
    for (path, mode) in folder_modes.iter().rev().filter(|it| !it.0.is_symlink()) {
        fs::set_permissions(path, PermissionsExt::from_mode(*mode))?;
    }
    if rules.delete && root.is_directory() && target.join(top).is_dir() {
        let is_wanted = |name: &str| sources.contains_key(name);
        changed.extend(delete(target, top, is_wanted, rules, context.check_mode)?);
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
    let present = present.map(|local| (below(top, &local.name), local.is_folder()));
    let deletions = rules.deletions(present.filter(|(name, _)| !is_wanted(name)).collect());
    for name in deletions.iter().rev().filter(|_| !check_mode) {
        let path = target.join(name);
        let removed = if path.is_dir() && !path.is_symlink() {
            fs::remove_dir_all(&path)
        } else {
            fs::remove_file(&path)
        };
        removed.attempt(|| format!("cannot remove {}", shown(&path)))?;
    }
    let line = |name| format!("*deleting {name}");
    Ok(deletions.iter().map(line).collect())
}
