//! From the controller to a host, as a bundle.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{Rules, below};
use crate::files::local_tree::{self, Local, LocalKind};
use crate::prelude::*;
use kspray_contract::bundle::Bundle;
use kspray_data::files;
use kspray_host::{Change, Entry, FileKind, Source, Tree, text};

/// Says what changed. `top` is the folder inside `dest` that `src` becomes, if it is one.
pub async fn push(
    src: &Path,
    top: &str,
    dest: &str,
    rules: &Rules,
    context: &Context,
) -> Result<Vec<String>> {
    let (written, is_folder) = (HostPath::expanding(dest), files::is_dir(src));
    let present = (rules.delete && is_folder).then(|| Tree::under(written.join(top)));
    let there = Look::at(&written).follow(true);
    let user = Program::new("id").arg("-u");
    let (there, user, present) = context.probe(&(there, user, present)).await?;

    let (mut folder, mut locals) = (there.path.as_str(), Vec::new());
    if !is_folder {
        let is_renamed = !there.is_directory() && !dest.ends_with('/');
        let name = if is_renamed {
            HostPath::from(&there.path).file_name().to_owned()
        } else {
            top.into()
        };
        folder = if is_renamed { there.parent() } else { folder };
        locals.extend((!rules.excludes(top, false)).then(|| Local {
            name,
            path: src.into(),
            kind: LocalKind::File,
        }));
    } else if rules.recursive || rules.dirs {
        locals.push(Local {
            name: top.into(),
            path: src.into(),
            kind: LocalKind::Directory,
        });
        for local in local_tree::list(src, rules.copy_links)? {
            let name = below(top, &local.name);
            locals.push(Local { name, ..local });
        }
        locals.retain(|it| it.name.is_empty() || rules.selects(&it.name, it.is_folder()));
    }
    if locals.is_empty() {
        return Ok(Vec::new());
    }

    let names: HashSet<&str> = locals.iter().map(|local| local.name.as_str()).collect();
    let present = present.iter().flatten().map(|node| {
        let is_folder = node.metadata().kind() == FileKind::Directory;
        (below(top, &node.path), is_folder)
    });
    let surplus = present.filter(|(path, _)| !names.contains(path.as_str()));
    let deletions = rules.deletions(surplus.collect());

    let mut bundle = Bundle::new(folder);
    let is_sent = |local: &&Local| rules.links || !matches!(local.kind, LocalKind::Link(_));
    for local in locals.iter().filter(is_sent) {
        bundle = bundle.add(entry(local, rules, text(&user.stdout) == "0", there.umask)?);
    }
    bundle.options.trust_times = rules.times && !rules.checksum && !files::is_built_in(src);
    bundle.options.existing_only = rules.existing_only;
    bundle.options.keep_existing = rules.ignore_existing;
    let mut plan = bundle.plan(context).await?;
    if !deletions.is_empty() {
        let doomed = |path: &String| Found::missing(&there.child(path), there.umask);
        plan.add(Change::Remove(deletions.iter().map(doomed).collect()));
    }
    let outcome = plan.apply(context).await?;
    let copied = outcome.fields.get("changed_files");
    let copied = copied.map_or(&[][..], Value::one_or_many).iter();
    let deleted = deletions.iter().map(|path| format!("*deleting {path}"));
    Ok(copied.map(Value::to_string).chain(deleted).collect())
}

fn entry(local: &Local, rules: &Rules, is_root: bool, umask: u32) -> Result<Entry> {
    let is_folder = local.is_folder();
    let (entry, metadata) = match &local.kind {
        LocalKind::Directory => (Entry::directory(&local.name), local.path.metadata().ok()),
        LocalKind::File => (
            Entry::file(&local.name, Source::of_file(&local.path, None)?),
            local.path.metadata().ok(),
        ),
        LocalKind::Link(target) => (
            Entry::link(&local.name, target),
            local.path.symlink_metadata().ok(),
        ),
    };
    let id = |is_copied: bool, id: fn(&std::fs::Metadata) -> u32| {
        let metadata = metadata.as_ref().filter(|_| is_copied && is_root);
        metadata.map(|metadata| id(metadata).to_string())
    };
    let default_mode = if is_folder { 0o755 } else { 0o644 };
    let mode = metadata.as_ref().map_or(default_mode, MetadataExt::mode);
    let mode = rules.mode(mode, is_folder, umask);
    let attributes = Attributes {
        owner: rules.chown.0.clone().or(id(rules.owner, MetadataExt::uid)),
        group: rules.chown.1.clone().or(id(rules.group, MetadataExt::gid)),
        mode: rules.perms.then_some(Mode::Bits(mode)),
        ..Attributes::default()
    };
    let mtime = metadata
        .filter(|metadata| rules.times && metadata.is_file())
        .map(|metadata| metadata.mtime());
    Ok(entry.attributes(attributes).mode_if_new(mode).mtime(mtime))
}
