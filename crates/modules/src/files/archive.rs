//! `archive`: pack or compress files on the host.

use std::collections::HashMap;

use itertools::Itertools;

use super::wildcard;
use crate::prelude::*;
use kspray_host::platform::{for_each_chunk, operand, print_tar, quote_name};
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

choices! {
    pub enum Format {
        Bzip2 = "bz2",
        Gzip = "gz",
        Tar = "tar",
        Xz = "xz",
        Zip = "zip",
    }
}

/// Prints each match, or the pattern itself if there is none.
fn expand(patterns: &[HostPath]) -> Shell {
    Shell::new(format!(
        r#"for p in {}; do printf '%s\0' "$p"; done"#,
        patterns.iter().map(HostPath::glob).join(" ")
    ))
}

fn names(output: &Output) -> Vec<String> {
    String::from_utf8_lossy(&output.stdout)
        .split_terminator('\0')
        .map(String::from)
        .collect()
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
        let ends = a.rmatch_indices('/').map(|(slash, _)| &a[..=slash]);
        ends.into_iter()
            .find(|start| b.starts_with(start))
            .unwrap_or_default()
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
        let (expanded, excluded, packers) = context
            .probe(&(expand(&self.path), expand(&self.exclude_path), FindPackers))
            .await?;
        let (mut expanded, excluded) = (names(&expanded), names(&excluded));
        let is_pattern = |path: &str| path.contains(['*', '?']);
        expanded.retain(|path| {
            !(is_pattern(path) && self.path.iter().any(|written| written.as_str() == path))
        });
        let paths: Vec<&String> = expanded
            .iter()
            .filter(|path| !excluded.contains(path))
            .sorted()
            .dedup()
            .collect();
        let Some(first) = paths.first() else {
            bail!("Error, no source paths were found")
        };
        let dest = self
            .dest
            .clone()
            .unwrap_or_else(|| format!("{first}.{}", self.format.as_str()).into());
        let looks: Vec<_> = paths
            .iter()
            .map(|path| {
                (
                    Look::at(*path),
                    if packers.tar {
                        Tree::under(*path)
                    } else {
                        Tree::under(*path).links()
                    },
                )
            })
            .collect();
        let (sources, dest) = context
            .probe(&(looks, Look::at(dest).for_setting(&self.attributes)))
            .await?;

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
        let missing: Vec<&String> = sources
            .iter()
            .filter(|(source, _)| !source.exists())
            .map(|(source, _)| &source.path)
            .collect();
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

        let own_tar = (!packers.tar).then(|| {
            let inside = sources
                .iter()
                .flat_map(|(source, nodes)| nodes.iter().map(|node| node.found_in(source)));
            let all = inside.chain(sources.iter().map(|(source, _)| source.clone()));
            let by_path: HashMap<_, _> = all.map(|found| (found.path.clone(), found)).collect();
            print_tar(
                members
                    .iter()
                    .filter_map(|name| Some((&**name, by_path.get(&format!("{root}{name}"))?))),
            )
        });
        let producer = self.producer(root, &members, is_archive, own_tar.transpose()?);
        let comparison = (dest.exists() && missing.len() < sources.len()).then(|| {
            Shell::new(format!(
                "{{ {producer}\n}} | cmp -s - {}",
                operand(&dest.path)
            ))
        });
        let is_same = context
            .probe(&comparison)
            .await?
            .is_some_and(|compared| compared.status == 0);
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
        folders.extend(
            inside
                .iter()
                .filter(|node| node.metadata().kind() == FileKind::Directory)
                .map(|node| source.child(&node.path)),
        );
    }
    folders.sort();
    let files = members
        .iter()
        .map(|member| format!("{root}{member}"))
        .filter(|path| folders.binary_search(path).is_err());
    let mut commands = for_each_chunk(files.map(|path| operand(&path)), |words| {
        format!("rm -f {words}")
    });
    commands.extend(for_each_chunk(
        folders.iter().rev().map(|path| operand(path)),
        |words| format!("rmdir {words} 2>/dev/null || :"),
    ));
    commands
        .into_iter()
        .for_each(|command| plan.shell("cannot remove what was packed", command));
}

impl Archive {
    /// Their names from `root`.
    fn members(
        &self,
        sources: &[(Found, Vec<Node>)],
        root: &str,
        dest: &Found,
    ) -> Result<Vec<String>> {
        let patterns: Vec<_> = self
            .exclusion_patterns
            .iter()
            .map(|pattern| wildcard::fnmatch(pattern))
            .try_collect()?;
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

    /// Shell text that prints the archive: the same bytes for the same files. `own_tar` stands in for tar.
    fn producer(
        &self,
        root: &str,
        members: &[String],
        is_archive: bool,
        own_tar: Option<String>,
    ) -> String {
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
        format!(
            r#"{{ failed=$({{ {{ set -- {names}; cd {folder} && {pack} || echo 1 >&4; }} | {compress} >&3 || echo 1; }} 4>&1); }} 3>&1; [ -z "$failed" ]"#
        )
    }
}
