//! `authorized_key`: keep public keys in a user's authorized_keys.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::common::{Presence, given, joined, one_line};
use crate::net::download;
use crate::prelude::*;
use kspray_host::{Account, Database};

options! {
    /// Adds or removes the public keys that may log in as a user.
    pub struct AuthorizedKey {
        /// The user.
        user: String,
        /// The keys, one on a line; or an http, https or file URL at which the host finds them.
        key: String,
        /// Whether the keys should be there.
        state: Presence = "present",
        /// The options to put before each key, such as no-pty,from="10.0.0.1".
        key_options: Option<String>,
        /// The comment to put after each key.
        comment: Option<String>,
        /// Remove all other lines.
        exclusive: bool = false,
        /// The file, if not .ssh/authorized_keys in the user's home.
        path: Option<HostPath>,
        /// When writing, also make the file's directory, and keep it to the user.
        manage_dir: bool = true,
        /// If the file is a link, write to what it points to. Otherwise the link is replaced.
        follow: bool = false,
        /// Check the certificate of an https URL.
        validate_certs: bool = true,
    }
}

#[derive(Clone, Copy)]
struct Key<'a> {
    options: &'a str,
    kind: &'a str,
    blob: &'a str,
    comment: &'a str,
}

/// A word in which quotes hold spaces and commas together.
const QUOTED: &str = r#""(?:\\.|[^"\\])*""#;

impl<'a> Key<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            let kind = r"(?:ssh|ecdsa|sk|rsa-sha2|webauthn)-[\w@.-]+";
            Regex::new(&format!(
                r#"^\s*(?:((?:[^\s"\#]|{QUOTED})+)\s+)??({kind})\s+(\S+)\s*(.*?)\s*$"#
            ))
            .expect("a valid pattern")
        });
        let found = LINE.captures(line)?;
        let [options, kind, blob, comment] =
            [1, 2, 3, 4].map(|group| found.get(group).map_or("", |part| part.as_str()));
        Some(Self {
            options,
            kind,
            blob,
            comment,
        })
    }

    /// The order of options does not count.
    fn is_same(&self, other: &Self) -> bool {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r#"(?:[^,"]|{QUOTED})+"#)).expect("a valid pattern")
        });
        let options = |key: &Self| {
            let options = OPTION.find_iter(key.options).map(|option| option.as_str());
            options.sorted().collect_vec()
        };
        (self.kind, self.comment, options(self)) == (other.kind, other.comment, options(other))
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.options.is_empty() { "" } else { " " };
        write!(f, "{}{gap}", self.options)?;
        write!(f, "{} {} {}", self.kind, self.blob, self.comment)
    }
}

built_in!(AuthorizedKey);

impl Module for AuthorizedKey {
    const ABOUT: About = About::new(
        "ansible.posix.authorized_key",
        "user: app\nkey: \"{{ lookup('file', 'deploy.pub') }}\"",
    )
    .edits();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let given_keys = self.given_keys(context).await?;
        let entry = Database::Passwd.rows(Some(&self.user), false);
        let account = Account::read(&context.probe(&entry).await?);
        let path = match (&self.path, &account) {
            (Some(path), Some(_)) => path.clone(),
            // An earlier task may be about to make the user.
            (Some(path), None) if context.check_mode => path.clone(),
            (None, Some(account)) => HostPath::from(&account.home).join(".ssh/authorized_keys"),
            (_, None) => bail!("the user `{}` does not exist", self.user),
        };
        let look = Look::at(path).follow(self.follow).content();
        let found = context.probe(&look).await?;
        let before: Vec<String> = found.text()?.lines().map(String::from).collect();
        let lines = self.edit(before.clone(), &self.wanted(&given_keys)?);

        let mut plan = Plan::reporting(self.fields(&found));
        if lines != before {
            let private = |mode| Attributes {
                owner: account.as_ref().map(|account| account.uid.to_string()),
                group: account.as_ref().map(|account| account.gid.to_string()),
                ..Attributes::with_mode(mode)
            };
            if self.manage_dir && found.has_parent() {
                let folder = context.probe(&Look::at(found.parent())).await?;
                plan.set_attributes(&folder, &private(0o700));
            } else if self.manage_dir {
                plan.make_parents(&found, &private(0o700));
            }
            let write = Write::new(&found, joined(lines)).attributes(&private(0o600));
            plan.write(write.make_parents(true))?;
        }
        if self.path.is_some() {
            plan.describe(&found);
        }
        plan.apply(context).await
    }
}

impl AuthorizedKey {
    async fn given_keys(&self, context: &Context) -> Result<String> {
        let bytes = match self.key.trim().split_once("://") {
            Some(("http" | "https", _)) => {
                download(context, self.key.trim(), self.validate_certs, None).await?
            }
            Some(("file", path)) => context
                .probe(&Content::of(path))
                .await?
                .attempt(|| format!("the key file {path} does not exist"))?,
            _ => return Ok(self.key.clone()),
        };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn wanted<'a>(&'a self, text: &'a str) -> Result<Vec<Key<'a>>> {
        let checked = |name, text: Option<&'a str>| text.map(|it| one_line(name, it.trim()));
        let options = checked("key_options", self.key_options.as_deref()).transpose()?;
        let comment = checked("comment", given(&self.comment)).transpose()?;
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        // The line is not shown: it may be a private key, given by mistake.
        let read = |(number, line): (usize, &'a str)| {
            let key = Key::parse(line).attempt(|| {
                format!("invalid key specified: line {number} of `key` is no public key")
            })?;
            Ok(Key {
                options: options.unwrap_or(key.options),
                comment: comment.unwrap_or(key.comment),
                ..key
            })
        };
        (1..).zip(lines).map(read).collect()
    }

    fn edit(&self, mut lines: Vec<String>, wanted: &[Key]) -> Vec<String> {
        let holds =
            |line: &String, key: &Key| Key::parse(line).is_some_and(|there| there.blob == key.blob);
        let is_named = |line: &String| wanted.iter().any(|key| holds(line, key));
        if self.state == Presence::Absent {
            lines.retain(|line| !is_named(line));
            return lines;
        }
        lines.retain(|line| !self.exclusive || is_named(line));
        for key in wanted {
            // As in Ansible, a key that changes moves to the end.
            let is_outdated = |there: Key| there.blob == key.blob && !there.is_same(key);
            lines.retain(|line| !Key::parse(line).is_some_and(is_outdated));
            if !lines.iter().any(|line| holds(line, key)) {
                lines.push(key.to_string());
            }
        }
        lines
    }

    fn fields(&self, found: &Found) -> Map {
        map! {
            "user" => &self.user,
            "key" => &self.key,
            "state" => self.state.as_str(),
            "key_options" => self.key_options.clone(),
            "comment" => self.comment.clone(),
            "exclusive" => self.exclusive,
            "path" => self.path.as_ref().map(HostPath::as_str),
            "manage_dir" => self.manage_dir,
            "follow" => self.follow,
            "validate_certs" => self.validate_certs,
            "keyfile" => &found.path,
        }
    }
}
