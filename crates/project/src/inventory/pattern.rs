//! Host patterns, such as `web:&prod:!db[0]`.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::graph::{ALL, IMPLICIT};
use super::settings::Mismatch;
use super::{HostId, Inventory, names};
use kspray_data::{Error, Result, python, warnings};

static TERM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:[^\s:\[\]]|\[[^\]]*\])+").expect("a valid regex"));
static SUBSCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.+)\[(?:(-?[0-9]{1,18})|([0-9]{1,18})[:-]([0-9]{0,18}))\]$")
        .expect("a valid regex")
});

impl Inventory {
    /// The hosts that a pattern matches, in Ansible's order. Warns of parts that match nothing.
    pub fn select(&self, pattern: &str) -> Result<Vec<HostId>> {
        self.select_all(&[pattern])
    }

    /// The same for a list of patterns, whose terms count as those of one.
    pub fn select_all(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<HostId>> {
        let (mut wanted, mut required, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for term in patterns.iter().flat_map(|pattern| terms(pattern.as_ref())) {
            match (term.strip_prefix('&'), term.strip_prefix('!')) {
                (Some(rest), _) => required.push(rest),
                (_, Some(rest)) => excluded.push(rest),
                _ => wanted.push(term),
            }
        }
        let mut hosts = IndexSet::new();
        if wanted.is_empty() && !(required.is_empty() && excluded.is_empty()) {
            hosts.extend(self.graph.members(ALL));
        }
        for term in wanted {
            // A host's own name wins over a group's, and over anything that it could be read as.
            match self.graph.find_host(term) {
                Some(host) => hosts.extend([host]),
                None => hosts.extend(self.match_term(term)?),
            }
        }
        for (terms, keep) in [(required, true), (excluded, false)] {
            for term in terms {
                let matched = self.match_term(term)?;
                hosts.retain(|host| matched.contains(host) == keep);
            }
        }
        Ok(hosts.into_iter().collect())
    }

    fn match_term(&self, term: &str) -> Result<IndexSet<HostId>> {
        let Some(parts) = SUBSCRIPT.captures(term).filter(|_| !term.starts_with('~')) else {
            return self.match_name(term);
        };
        let hosts = self.match_name(&parts[1])?;
        let number = |index: usize| parts.get(index)?.as_str().parse::<i64>().ok();
        let count = hosts.len() as i64;
        let (first, last) = match (number(2), number(3).unwrap_or(0), number(4)) {
            (Some(index), ..) if index < 0 => (count + index, count + index),
            // Ansible reads an end of 0 as no end at all.
            (Some(index), ..) | (None, index, Some(0)) => (index, index),
            (None, first, last) => (first, last.unwrap_or(count)),
        };
        let chosen = (0..)
            .zip(hosts)
            .filter(|(index, _)| (first..=last).contains(index));
        Ok(chosen.map(|(_, host)| host).collect())
    }

    fn match_name(&self, name: &str) -> Result<IndexSet<HostId>> {
        let (groups, named): (Vec<_>, Vec<_>) = match wildcard(name)? {
            Some(matches) => {
                let groups = self.graph.groups().filter(|(_, it)| matches(&it.name));
                let hosts = self.graph.hosts().filter(|host| matches(self.name(*host)));
                (groups.map(|(id, _)| id).collect(), hosts.collect())
            }
            None => {
                let (group, host) = (self.graph.find_group(name), self.graph.find_host(name));
                let host = host.filter(|_| group.is_none() || name.contains('.'));
                (Vec::from_iter(group), Vec::from_iter(host))
            }
        };
        let members = groups.iter().flat_map(|group| self.graph.members(*group));
        let mut hosts: IndexSet<_> = members.chain(named).collect();
        if hosts.is_empty() {
            hosts.extend(self.graph.find_localhost(name));
            if hosts.contains(&IMPLICIT) {
                self.graph.name_implicit_host(name);
            }
        }
        if hosts.is_empty() && groups.is_empty() {
            self.report_mismatch(name)?;
        }
        Ok(hosts)
    }

    fn report_mismatch(&self, name: &str) -> Result<()> {
        let mismatch = || {
            let groups = self.graph.groups().map(|(_, group)| &group.name);
            let known = groups.chain(self.graph.hosts().map(|host| self.name(host)));
            Error::new(format!("no host or group matches `{name}`")).suggest(name, known)
        };
        match self.settings.mismatch {
            Mismatch::Fail => return Err(mismatch()),
            Mismatch::Warn => warnings::warn(mismatch()),
            Mismatch::Ignore => {}
        }
        Ok(())
    }
}

/// Commas separate terms; in a pattern without any, colons and spaces outside brackets do.
fn terms(pattern: &str) -> Vec<&str> {
    let pattern = pattern.trim();
    if pattern.contains(',') {
        let terms = pattern.split(',').map(str::trim);
        return terms.filter(|term| !term.is_empty()).collect();
    }
    if names::is_ipv6(pattern) || names::split_port(pattern).1.is_some() {
        return vec![pattern];
    }
    TERM.find_iter(pattern).map(|term| term.as_str()).collect()
}

type Matcher = Box<dyn Fn(&str) -> bool>;

/// The test for a `~regex` or a shell wildcard; `None` for a plain name.
fn wildcard(name: &str) -> Result<Option<Matcher>> {
    if let Some(expression) = name.strip_prefix('~') {
        let regex = python::Regex::new(expression)
            .map_err(|error| error.during(format!("in the host pattern `{name}`")))?;
        return Ok(Some(Box::new(move |name| {
            matches!(regex.match_start(name), Ok(Some(_)))
        })));
    }
    if !name.contains(['*', '?', '[']) {
        return Ok(None);
    }
    // To the glob crate, `**` is about folders.
    let mut single: Vec<char> = name.chars().collect();
    single.dedup_by(|a, b| *a == '*' && *b == '*');
    let glob = glob::Pattern::new(&String::from_iter(single)).ok();
    Ok(glob.map(|glob| Box::new(move |name: &str| glob.matches(name)) as Matcher))
}
