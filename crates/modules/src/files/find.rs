//! `find`: list the files in folders that meet conditions.

use std::collections::HashSet;

use super::stat;
use crate::prelude::*;
use crate::system::common::warn_that;
use kspray_data::python::{Encoding, Regex, wildcard};
use kspray_host::{Algorithm, Details, Expansion, FileKind, Node, Tree, text};

options! {
    /// Lists what meets all the given conditions in some directories, in the result's `files`.
    pub struct Find {
        /// The directories to search.
        paths | name | path: Vec<HostPath>,
        /// Patterns, one of which a name must match.
        patterns | pattern: Vec<String>,
        /// Patterns that a name must not match.
        excludes | exclude: Vec<String>,
        /// The patterns are regular expressions, matched from the name's start.
        use_regex: bool = false,
        /// The kind of thing to find.
        file_type: FileType = "file",
        /// Search the directories below too.
        recurse: bool = false,
        /// With `recurse`, the most levels to search.
        depth: Option<u32>,
        /// Include names that start with a dot.
        hidden: bool = false,
        /// Search the directories that links point to.
        follow: bool = false,
        /// At least this old, or at most if negative. The units are s, m, h, d and w.
        age: Option<String>,
        /// The time that `age` is about.
        age_stamp: Stamp = "mtime",
        /// At least this large, or at most if negative. The units are b, k, m, g and t.
        size: Option<String>,
        /// The permissions to look for.
        mode: Option<Mode>,
        /// The permissions must be exactly `mode`. Otherwise one shared bit will do.
        exact_mode: bool = true,
        /// A regular expression that the start of one of a file's lines must match.
        contains: Option<Regex>,
        /// Look for `contains` anywhere in the whole file.
        read_whole_file: bool = false,
        /// The encoding of the files, for `contains`.
        encoding: Encoding = "utf-8",
        /// Add each file's `checksum`.
        get_checksum: bool = false,
        /// The kind of checksum.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Stop after this many, shallowest first.
        limit: Option<usize>,
    }
}

choices! {
    pub enum FileType {
        Any = "any",
        Directory = "directory",
        File = "file",
        Link = "link",
    }
}

choices! {
    pub enum Stamp {
        Accessed = "atime",
        Changed = "ctime",
        Modified = "mtime",
    }
}

const AGES: [(char, i64); 5] = [
    ('s', 1),
    ('m', 60),
    ('h', 3600),
    ('d', 86_400),
    ('w', 604_800),
];

const SIZES: [(char, i64); 5] = [
    ('b', 1),
    ('k', 1 << 10),
    ('m', 1 << 20),
    ('g', 1 << 30),
    ('t', 1 << 40),
];

/// A signed amount with an optional unit.
fn amount(option: &str, text: Option<&str>, units: &[(char, i64)]) -> Result<Option<i64>> {
    let Some(text) = text.map(str::to_lowercase) else {
        return Ok(None);
    };
    let split = units
        .iter()
        .find_map(|(unit, factor)| Some((text.strip_suffix(*unit)?, *factor)));
    let (number, factor) = split.unwrap_or((&text, 1));
    let number = number.parse::<i64>().ok();
    let amount = number.and_then(|number| number.checked_mul(factor));
    (amount.map(Some)).attempt(|| format!("failed to process {option}: `{text}`"))
}

fn within(actual: f64, bound: Option<i64>) -> bool {
    bound.is_none_or(|bound| match bound {
        ..0 => actual <= -(bound as f64),
        0.. => actual >= bound as f64,
    })
}

fn any_matches(patterns: &[Regex], name: &str) -> Result<bool> {
    patterns.iter().try_fold(false, |found, pattern| {
        Ok(found || pattern.match_start(name)?.is_some())
    })
}

type Match = (String, Details);

/// The directories that were searched and showed nothing, and that are not open to everyone.
fn maybe_closed(root: &str, nodes: &[Node], depth: Option<u32>) -> Vec<String> {
    let parents: HashSet<_> = nodes
        .iter()
        .filter_map(|node| Some(node.path.rsplit_once('/')?.0))
        .collect();
    let is_doubtful = |node: &&Node| {
        node.metadata().kind() == FileKind::Directory
            && node.metadata().mode() & 0o555 != 0o555
            && depth.is_none_or(|depth| node.path.split('/').count() < depth as usize)
            && !parents.contains(&*node.path)
    };
    let full = |node: &Node| format!("{}/{}", root.trim_end_matches('/'), node.path);
    nodes.iter().filter(is_doubtful).map(full).collect()
}

async fn closed_among(paths: Vec<String>, context: &Context) -> Result<Vec<String>> {
    let questions = Vec::from_iter(paths.iter().map(|path| tools::may_list(&path.into())));
    let answered = paths.into_iter().zip(context.probe(&questions).await?);
    let closed = answered.filter(|(_, may_list)| *may_list != Some(true));
    Ok(closed.map(|(path, _)| path).collect())
}

built_in!(Find);

impl Module for Find {
    const ABOUT: About = About::new(
        "ansible.builtin.find",
        "paths: /var/log\npatterns: '*.gz'\nage: 4w\nrecurse: true",
    )
    .one_of(&[&["paths"]])
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let age = amount("age", self.age.as_deref(), &AGES)?;
        let size = amount("size", self.size.as_deref(), &SIZES)?;
        let regex = |pattern: &String| match self.use_regex {
            true => Regex::new(pattern),
            false => wildcard::fnmatch(pattern),
        };
        let compile = |patterns: &[String]| patterns.iter().map(regex).collect::<Result<Vec<_>>>();
        let (patterns, excludes) = (compile(&self.patterns)?, compile(&self.excludes)?);
        if self.limit == Some(0) {
            bail!("limit cannot be 0 (use None for unlimited)");
        }

        let depth = if self.recurse {
            self.depth.filter(|depth| *depth > 0)
        } else {
            Some(1)
        };
        let search = |path: &HostPath| {
            let tree = Tree::under(path).depth(depth).enter_links(self.follow);
            let expanded = Expansion(path.clone());
            (expanded, tools::may_list(path), tree.partial())
        };
        let clock = age.map(|_| Program::new("date").arg("+%s"));
        let searches: Vec<_> = self.paths.iter().map(search).collect();
        let (trees, now) = context.probe(&(searches, clock)).await?;
        // The host's clock is read in whole seconds, and no file is younger than now.
        let now: f64 = now
            .and_then(|now| text(&now.stdout).parse().ok())
            .unwrap_or_default();

        let (mut matches, mut skipped, mut examined) = (Vec::<Match>::new(), Map::new(), 0);
        let mut doubtful = Vec::new();
        for (path, may_list, mut nodes) in trees {
            if may_list == Some(false) {
                doubtful.push(path.clone());
            } else if may_list.is_none() {
                warn_that(format!("`find` skipped {path}, which is not a directory"));
                skipped.insert(&path, format!("'{path}' is not a directory"));
            }
            doubtful.extend(maybe_closed(&path, &nodes, depth));
            examined += nodes.len();
            nodes.sort_by_key(|node| {
                let is_folder = node.metadata().kind() == FileKind::Directory;
                (node.path.matches('/').count(), is_folder)
            });
            for node in nodes {
                let is_named = (patterns.is_empty() || any_matches(&patterns, node.name())?)
                    && !any_matches(&excludes, node.name())?;
                if is_named
                    && self.fits(&node, size)
                    && within((now - self.stamp(&node)).max(0.0), age)
                {
                    let full = format!("{}/{}", path.trim_end_matches('/'), node.path);
                    matches.push((full, node.details));
                }
            }
        }
        if let (Some(contains), FileType::File) = (&self.contains, self.file_type) {
            matches = self.containing(contains, matches, context).await?;
        }
        let mut message = if skipped.is_empty() {
            "All paths examined"
        } else {
            "Not all paths examined, check warnings for details"
        };
        for path in closed_among(doubtful, context).await? {
            warn_that(format!("`find` skipped {path}, which it may not read"));
            skipped.insert(&path, format!("[Errno 13] Permission denied: '{path}'"));
        }
        if let Some(limit) = self.limit.filter(|limit| matches.len() >= *limit) {
            matches.truncate(limit);
            message = "Limit of matches reached";
        }
        let files = self.describe(&matches, context).await?;
        Ok(Outcome::unchanged(
            map! { "files" => files, "matched" => matches.len(), "examined" => examined, "msg" => message, "skipped_paths" => skipped },
        ))
    }
}

impl Find {
    fn stamp(&self, node: &Node) -> f64 {
        match self.age_stamp {
            Stamp::Accessed => node.details.atime,
            Stamp::Changed => node.details.ctime,
            Stamp::Modified => node.details.mtime,
        }
    }

    fn fits(&self, node: &Node, size: Option<i64>) -> bool {
        let (metadata, kind) = (node.metadata(), node.metadata().kind());
        let wanted_bits = self.mode.as_ref().map(|mode| mode.resolve(0, false, 0));
        let is_wanted_kind = matches!(
            (self.file_type, kind),
            (FileType::Any, _)
                | (FileType::File, FileKind::File)
                | (FileType::Directory, FileKind::Directory)
                | (FileType::Link, FileKind::Link)
        );
        is_wanted_kind
            && (self.hidden || !node.name().starts_with('.'))
            && (kind != FileKind::File || within(metadata.size as f64, size))
            && wanted_bits.is_none_or(|bits| match self.exact_mode {
                true => metadata.mode() == bits,
                false => metadata.mode() & bits != 0,
            })
    }

    /// Reads the candidates, a few megabytes to a round trip.
    async fn containing(
        &self,
        contains: &Regex,
        candidates: Vec<Match>,
        context: &Context,
    ) -> Result<Vec<Match>> {
        const ROUND: u64 = 8 << 20;
        let (mut kept, mut candidates) = (Vec::new(), candidates.into_iter().peekable());
        while candidates.peek().is_some() {
            let (mut round, mut bytes) = (Vec::new(), 0);
            while let Some(next) = candidates
                .next_if(|(_, details)| round.is_empty() || bytes + details.metadata.size < ROUND)
            {
                bytes += next.1.metadata.size;
                round.push(next);
            }
            let reads: Vec<_> = round.iter().map(|(path, _)| tools::content(path)).collect();
            for (candidate, read) in round.into_iter().zip(context.probe(&reads).await?) {
                let content = self.encoding.decode(&read.unwrap_or_default());
                let content = content.unwrap_or_default().replace("\r\n", "\n");
                let is_found = match self.read_whole_file {
                    true => contains.is_match(&content)?,
                    false => content
                        .split_inclusive('\n')
                        .try_fold(false, |found, line| {
                            Ok::<_, Error>(found || contains.match_start(line)?.is_some())
                        })?,
                };
                kept.extend(is_found.then_some(candidate));
            }
        }
        Ok(kept)
    }

    async fn describe(&self, matches: &[Match], context: &Context) -> Result<Vec<Map>> {
        let hashed = matches
            .iter()
            .filter(|(_, details)| self.get_checksum && details.metadata.kind() == FileKind::File);
        let hashed = Vec::from_iter(hashed.map(|(path, _)| path.as_str()));
        let sums = (!hashed.is_empty()).then(|| tools::digests(self.checksum_algorithm, &hashed));
        let sums = context.probe(&sums).await?.unwrap_or_default();
        let describe = |(path, details): &Match| {
            let mut fields = map! { "path" => path, "pw_name" => "", "gr_name" => "" };
            fields.merge(&stat::describe(details));
            sums.get(path).map(|sum| fields.insert("checksum", sum));
            fields
        };
        Ok(matches.iter().map(describe).collect())
    }
}
