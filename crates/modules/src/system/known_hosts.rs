//! `known_hosts`: keep a host's key in a known_hosts file.

use itertools::Itertools;

use super::common::{Presence, given, joined, text_file};
use crate::prelude::*;
use kspray_host::transport::ssh::{hashed_name, names_host};

options! {
    /// Adds or removes a host's keys in a known_hosts file.
    pub struct KnownHosts {
        /// The host, or `[host]:port`.
        name | host: String,
        /// A line as the file holds it, with the host's name first. Without one, `absent` removes all its keys.
        key: Option<String>,
        /// The file. Its directory must exist.
        path: HostPath = "~/.ssh/known_hosts",
        /// Write a hash in place of the name.
        hash_host: bool = false,
        /// Whether the key should be there.
        state: Presence = "present",
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// `@cert-authority` or `@revoked`.
    marker: Option<&'a str>,
    names: &'a str,
    kind: &'a str,
    key: &'a str,
}

impl<'a> Entry<'a> {
    fn for_host(line: &'a str, host: &str) -> Option<Self> {
        let mut words = line.split_whitespace().peekable();
        let marker = words.next_if(|word| word.starts_with('@'));
        let (names, kind, key) = words.next_tuple()?;
        (!names.starts_with('#') && names_host(names, host)).then_some(Self {
            marker,
            names,
            kind,
            key,
        })
    }

    /// Two hashes of one name differ by their salt.
    fn is_same(self, other: Self, is_hashed: bool) -> bool {
        let has_name = if is_hashed || other.names.starts_with('|') {
            self.names.starts_with('|')
        } else {
            self.names == other.names
        };
        has_name && (self.marker, self.kind, self.key) == (other.marker, other.kind, other.key)
    }
}

built_in!(KnownHosts);

impl Planned for KnownHosts {
    const ABOUT: About = About::new(
        "ansible.builtin.known_hosts",
        "name: git.example.org\nkey: \"{{ lookup('file', 'git.known_host') }}\"",
    )
    .edits();
    type Probe = Look;

    fn probe(&self) -> Look {
        text_file(&self.path)
    }

    fn plan(&self, found: Found) -> Result<Plan> {
        let host = self.name.to_lowercase();
        let before: Vec<String> = found.text()?.lines().map(String::from).collect();
        let mut lines = before.clone();
        match (given(&self.key), self.state) {
            (Some(keys), _) => self.edit(&mut lines, keys, &host)?,
            (None, Presence::Present) => bail!("No key specified when adding a host"),
            (None, Presence::Absent) => lines.retain(|line| {
                Entry::for_host(line, &host).is_none_or(|entry| entry.marker.is_some())
            }),
        }
        let mut plan = Plan::reporting(map! {
            "name" => &self.name,
            "key" => self.key.clone(),
            "path" => &found.path,
            "hash_host" => self.hash_host,
            "state" => self.state.as_str(),
        });
        if lines != before {
            plan.write(Write::new(&found, joined(lines)))?;
        }
        plan.describe(&found);
        Ok(plan)
    }
}

impl KnownHosts {
    fn edit(&self, lines: &mut Vec<String>, keys: &str, host: &str) -> Result<()> {
        if host.contains(',') {
            bail!(
                "Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file."
            );
        }
        // ssh-keyscan prints several keys, with comments between them.
        let keys = keys.lines().map(str::trim);
        for line in keys.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let wanted = Entry::for_host(line, host).ok_or_else(|| {
                Error::new("Host parameter does not match hashed host field in supplied key")
                    .with_fields(map! { "rc" => 1 })
            })?;
            let holds = |line: &String, fits: &dyn Fn(Entry) -> bool| {
                Entry::for_host(line, host).is_some_and(fits)
            };
            let has_key = |it: Entry| (it.marker, it.key) == (wanted.marker, wanted.key);
            let is_same = |it: Entry| it.is_same(wanted, self.hash_host);
            // A host has one key of a kind, but may have many authorities.
            let is_rival =
                |it: Entry| it.marker.or(wanted.marker).is_none() && it.kind == wanted.kind;
            if self.state == Presence::Absent {
                lines.retain(|line| !holds(line, &has_key));
            } else if !lines.iter().any(|line| holds(line, &is_same)) {
                lines.retain(|line| !holds(line, &is_rival));
                let names = if self.hash_host {
                    hashed_name(host)?
                } else {
                    wanted.names.into()
                };
                let (marker, rest) = line.split_at(wanted.marker.map_or(0, str::len));
                lines.push(marker.to_owned() + &rest.replacen(wanted.names, &names, 1));
            }
        }
        Ok(())
    }
}
