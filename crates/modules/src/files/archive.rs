//! `archive`: pack or compress files on the host.

use itertools::Itertools;

use crate::prelude::*;
use kspray_data::python::wildcard;
use kspray_host::platform::tools::{Format, Packing, expand, remove_packed};
use kspray_host::{FileKind, Filling, FindPackers, Node, Tree};

options! {
    /// Packs files and directories on the host into an archive, or compresses one file.
    pub struct Archive {
        /// Paths or patterns to pack.
        path: Vec<HostPath>,
        /// The archive. For one plain file, the default is its name with the format's ending.
        dest: Option<HostPath>,
        /// The format. All but `tar` need the program of that name on the host.
        format: Format = "gz",
        /// Paths or patterns to drop from `path`.
        exclude_path: Vec<HostPath>,
        /// Patterns of members to leave out.
        exclusion_patterns: Vec<String>,
        /// Make an archive of one plain file too, and not just a compressed copy.
        force_archive: bool = false,
        /// Remove what was packed.
        remove: bool = false,
    } + { attributes: Attributes }
}

fn has_archive_name(path: &str) -> bool {
    [
        ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".zip",
    ]
    .iter()
    .any(|ending| path.ends_with(ending))
}

/// The deepest folder above all the paths, with a final slash.
fn common_root<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let folder = |path: &'a str| &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let shared = |a: &'a str, b: &'a str| {
        let mut ends = a.rmatch_indices('/').map(|(slash, _)| &a[..=slash]);
        ends.find(|start| b.starts_with(start)).unwrap_or_default()
    };
    paths.map(folder).reduce(shared).unwrap_or_default()
}

built_in!(Archive);

impl Module for Archive {
    const ABOUT: About = About::new(
        "community.general.archive",
        "path: /var/log/app\ndest: /var/backups/app-logs.tar.gz",
    )
    .one_of(&[&["path"]]);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (mut expanded, excluded, packers) = context
            .probe(&(expand(&self.path), expand(&self.exclude_path), FindPackers))
            .await?;
        let is_pattern = |path: &str| path.contains(['*', '?']);
        expanded.retain(|path| {
            !(is_pattern(path) && self.path.iter().any(|written| written.as_str() == path))
        });
        let paths = expanded.iter().filter(|path| !excluded.contains(path));
        let paths = paths.sorted().dedup().collect_vec();
        let Some(first) = paths.first() else {
            bail!("Error, no source paths were found")
        };
        let beside_first = || format!("{first}.{}", self.format.ending()).into();
        let dest = self.dest.clone().unwrap_or_else(beside_first);
        let look = |&path: &&String| match packers.tar {
            true => (Look::at(path), Tree::under(path)),
            false => (Look::at(path), Tree::under(path).links()),
        };
        let looks = paths.iter().map(look).collect_vec();
        let probe = (looks, Look::at(dest).for_setting(&self.attributes));
        let (sources, dest) = context.probe(&probe).await?;

        let is_archive = self.force_archive
            || paths.len() > 1
            || self.path.iter().any(|path| is_pattern(path.as_str()))
            || sources[0].0.is_directory();
        if is_archive && self.dest.is_none() {
            bail!("Error, must specify \"dest\" when archiving multiple files or trees");
        }
        if let Some((holder, _)) = sources
            .iter()
            .find(|(source, _)| self.remove && dest.path.starts_with(&source.child("")))
        {
            bail!(
                "Error, created archive can not be contained in source paths when remove=true: {}",
                holder.path
            );
        }
        let root = common_root(paths.iter().map(|path| path.as_str()));
        let members = self.members(&sources, root, &dest)?;
        let missing = sources.iter().filter(|(source, _)| !source.exists());
        let missing = missing.map(|(source, _)| &source.path).collect_vec();
        let state = match missing.len() {
            count if count == sources.len() && !dest.exists() => "absent",
            count if count > 0 && sources.len() > 1 => "incomplete",
            _ if is_archive || !missing.is_empty() && has_archive_name(&dest.path) => "archive",
            _ => "compress",
        };
        let mut plan = Plan::reporting(map! {
            "dest" => &dest.path,
            "dest_state" => state,
            "archived" => members.iter().map(|member| format!("{root}{member}")).collect::<Value>(),
            "arcroot" => root,
            "missing" => missing.clone(),
            "expanded_paths" => expanded.clone(),
            "expanded_exclude_paths" => excluded,
        });

        let found = sources.iter().flat_map(|(source, nodes)| {
            let inside = nodes.iter().map(|node| node.found_in(source));
            inside.chain([source.clone()])
        });
        let packing = Packing {
            format: self.format,
            root,
            members: &members,
            is_archive,
            without_tar: (!packers.tar).then(|| found.collect()),
        };
        let producer = packing.printout()?;
        let comparison = (dest.exists() && missing.len() < sources.len())
            .then(|| producer.is_in(&(&dest.path).into()));
        let is_same = context.probe(&comparison).await? == Some(true);
        if is_same || missing.len() == sources.len() {
            plan.set_attributes(&dest, &self.attributes);
        } else {
            plan.write(
                Write::filled(&dest, Filling::Printed(producer)).attributes(&self.attributes),
            )?;
        }
        if self.remove {
            remove(&mut plan, &sources, root, &members);
        }
        plan.describe(&dest);
        plan.apply(context).await
    }
}

/// Removes the packed files, then the folders that this leaves empty.
fn remove(plan: &mut Plan, sources: &[(Found, Vec<Node>)], root: &str, members: &[String]) {
    let mut folders = Vec::new();
    for (source, inside) in sources.iter().filter(|(source, _)| source.is_directory()) {
        folders.push(source.path.clone());
        let is_folder = |node: &&Node| node.metadata().kind() == FileKind::Directory;
        let subfolders = inside.iter().filter(is_folder);
        folders.extend(subfolders.map(|node| source.child(&node.path)));
    }
    folders.sort();
    let files = members
        .iter()
        .map(|member| format!("{root}{member}"))
        .filter(|path| folders.binary_search(path).is_err());
    remove_packed(files, &folders).for_each(|change| plan.add(change));
}

impl Archive {
    /// Their names from `root`.
    fn members(
        &self,
        sources: &[(Found, Vec<Node>)],
        root: &str,
        dest: &Found,
    ) -> Result<Vec<String>> {
        let patterns = self.exclusion_patterns.iter();
        let patterns: Vec<_> = patterns.map(|it| wildcard::fnmatch(it)).try_collect()?;
        let mut members = Vec::new();
        for (source, inside) in sources.iter().filter(|(source, _)| source.exists()) {
            let paths = match source.is_directory() {
                true => inside.iter().map(|node| source.child(&node.path)).collect(),
                false => vec![source.path.clone()],
            };
            for path in paths.iter().filter(|path| **path != dest.path) {
                let member = path.strip_prefix(root).unwrap_or(path);
                let is_excluded = patterns.iter().try_fold(false, |found, pattern| {
                    Ok::<_, Error>(found || pattern.is_match(member)? || pattern.is_match(path)?)
                })?;
                members.extend((!is_excluded).then(|| member.to_owned()));
            }
        }
        Ok(members)
    }
}
