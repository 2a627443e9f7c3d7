//! The task's options and rsync's, as one set of rules.

use super::Synchronize;
use crate::prelude::*;
use crate::system::common::head_and_tail;
use kspray_data::python::{Regex, wildcard};

#[derive(Clone, Default)]
pub struct Rules {
    pub recursive: bool,
    pub dirs: bool,
    pub links: bool,
    pub copy_links: bool,
    pub perms: bool,
    pub times: bool,
    pub owner: bool,
    pub group: bool,
    pub checksum: bool,
    pub delete: bool,
    pub delete_excluded: bool,
    pub existing_only: bool,
    pub ignore_existing: bool,
    pub chown: (Option<String>, Option<String>),
    /// Each change of mode, and whether it is only for folders (true) or only for files (false).
    chmod: Vec<(Option<bool>, Mode)>,
    filters: Vec<Filter>,
}

#[derive(Clone)]
struct Filter {
    includes: bool,
    only_folders: bool,
    pattern: Regex,
}

impl Filter {
    fn new(includes: bool, pattern: &str) -> Result<Self> {
        let (pattern, inside) = pattern
            .strip_suffix("/***")
            .map_or((pattern, ""), |folder| (folder, "(/.*)?"));
        let is_anchored = pattern.starts_with('/');
        let start = if is_anchored { r"\A" } else { r"(\A|/)" };
        let body = wildcard::translate(pattern.trim_matches('/'), "[^/]");
        let regex = format!(r"(?s){start}{body}{inside}\Z");
        Ok(Self {
            includes,
            only_folders: pattern.ends_with('/'),
            pattern: Regex::new(&regex)?,
        })
    }
}

impl Rules {
    pub fn of(task: &Synchronize) -> Result<Self> {
        let or_archive = |option: Option<bool>| option.unwrap_or(task.archive);
        let mut rules = Self {
            recursive: or_archive(task.recursive),
            dirs: task.dirs,
            links: or_archive(task.links),
            copy_links: task.copy_links,
            perms: or_archive(task.perms),
            times: or_archive(task.times),
            owner: or_archive(task.owner),
            group: or_archive(task.group),
            checksum: task.checksum,
            delete: task.delete,
            existing_only: task.existing_only,
            ..Self::default()
        };
        for option in &task.rsync_opts {
            rules.take(option.trim())?;
        }
        if rules.delete && !rules.recursive && !rules.dirs {
            bail!("`delete` needs `recursive`");
        }
        Ok(rules)
    }

    fn take(&mut self, option: &str) -> Result<()> {
        let (name, value) = option.split_once(['=', ' ']).unwrap_or((option, ""));
        let value = value.trim_matches(['"', '\'']);
        let named = |name: &str| Some(name.to_owned()).filter(|name| !name.is_empty());
        match name {
            "--exclude" | "--include" => {
                self.filters.push(Filter::new(name == "--include", value)?)
            }
            "--chown" => {
                let (owner, group) = head_and_tail(value, ":");
                self.chown = (named(owner), group.and_then(named));
            }
            "--chmod" => {
                for change in value.split(',') {
                    let for_folders = change
                        .starts_with(['D', 'F'])
                        .then(|| change.starts_with('D'));
                    let mode = Mode::read(&change.trim_start_matches(['D', 'F']).into())?;
                    self.chmod.push((for_folders, mode));
                }
            }
            "--delete" | "--delete-after" | "--delete-before" | "--delete-during" => {
                self.delete = true
            }
            "--delete-excluded" => (self.delete, self.delete_excluded) = (true, true),
            "--checksum" | "-c" => self.checksum = true,
            "--copy-links" | "-L" => self.copy_links = true,
            "--existing" => self.existing_only = true,
            "--ignore-existing" => self.ignore_existing = true,
            "--no-owner" | "--no-o" => self.owner = false,
            "--no-group" | "--no-g" => self.group = false,
            "--no-perms" | "--no-p" => self.perms = false,
            "--no-times" | "--no-t" => self.times = false,
            // These are about rsync's own output and transport, or are what happens anyway.
            "--no-motd" | "--quiet" | "-q" | "--verbose" | "-v" | "--progress" | "--compress"
            | "-z" | "--partial" => {}
            "--omit-dir-times" | "-O" | "--numeric-ids" | "--mkpath" => {}
            _ => {
                let error = Error::new(format!("`synchronize` does not support rsync's `{name}`"));
                return Err(error.hint("run rsync itself with `command`"));
            }
        }
        Ok(())
    }

    /// An exact copy of what these rules would read.
    pub fn for_staging(&self) -> Self {
        Self {
            recursive: self.recursive,
            dirs: self.dirs,
            links: self.links,
            copy_links: self.copy_links,
            perms: true,
            times: true,
            filters: self.filters.clone(),
            ..Self::default()
        }
    }

    pub fn without_owners(&self) -> Self {
        Self {
            owner: false,
            group: false,
            ..self.clone()
        }
    }

    /// Whether a path, or a folder above it, is left out. The first pattern that matches decides.
    pub fn excludes(&self, path: &str, is_folder: bool) -> bool {
        let parents = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        parents.chain([(path, is_folder)]).any(|(path, is_folder)| {
            let matches = |filter: &&Filter| {
                (is_folder || !filter.only_folders)
                    && filter.pattern.is_match(path).unwrap_or(false)
            };
            let deciding = self.filters.iter().find(matches);
            deciding.is_some_and(|filter| !filter.includes)
        })
    }

    /// Whether something below the source's folder is copied.
    pub fn selects(&self, path: &str, is_folder: bool) -> bool {
        (self.recursive || !path.contains('/')) && !self.excludes(path, is_folder)
    }

    /// Of the destination's `paths` that the source lacks, those to remove. A folder stays if it holds
    /// something excluded.
    pub fn deletions(&self, paths: Vec<(String, bool)>) -> Vec<String> {
        let is_kept = |(path, is_folder): &(String, bool)| {
            !self.delete_excluded && self.excludes(path, *is_folder)
        };
        let (kept, doomed): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_kept);
        let holders: std::collections::HashSet<&str> = kept
            .iter()
            .flat_map(|(path, _)| path.match_indices('/').map(|(end, _)| &path[..end]))
            .collect();
        let is_reached = |path: &String| self.recursive || !path.contains('/');
        doomed
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| is_reached(path) && !holders.contains(path.as_str()))
            .collect()
    }

    /// The mode for a copy of something with the `source` mode. Without `perms`, one that exists keeps its own.
    pub fn mode(&self, source: u32, is_folder: bool, umask: u32) -> u32 {
        let changes = self.chmod.iter().filter(|(for_folders, _)| {
            for_folders.is_none_or(|for_folders| for_folders == is_folder)
        });
        let mode = changes.fold(source & 0o7777, |mode, (_, change)| {
            change.resolve(mode, is_folder, umask)
        });
        if self.perms {
            mode
        } else {
            mode & 0o777 & !umask
        }
    }
}
