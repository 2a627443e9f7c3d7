//! known_hosts files: plain and hashed names, patterns, `@cert-authority` and `@revoked`.

use std::collections::HashMap;
use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use aws_lc_rs::hmac::{self, HMAC_SHA1_FOR_LEGACY_USE_ONLY as HMAC_SHA1};
use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use russh::keys::{PublicKey, PublicKeyBase64, parse_public_key_base64};

use super::pattern::list_matches;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Host,
    Authority,
    Revoked,
}

pub struct Known {
    pub role: Role,
    pub key: PublicKey,
    pub file: PathBuf,
    pub line: usize,
}

#[derive(Clone)]
struct Entry {
    role: Role,
    /// In base64: most keys of a large file are never needed.
    key: String,
    line: usize,
}

#[derive(Default)]
struct File {
    plain: HashMap<String, Vec<Entry>>,
    patterns: Vec<(String, Entry)>,
    hashed: Vec<(hmac::Key, Vec<u8>, Entry)>,
    lines: usize,
    lacks_last_newline: bool,
}

/// Each file is read once a run.
#[derive(Default)]
pub struct KnownHosts(HashMap<PathBuf, File>);

fn salted(name: &str, salt: &[u8]) -> String {
    let hash = hmac::sign(&hmac::Key::new(HMAC_SHA1, salt), name.as_bytes());
    format!("|1|{}|{}", BASE64.encode(salt), BASE64.encode(hash))
}

pub fn hashed_name(name: &str) -> Result<String> {
    let mut salt = [0; 20];
    aws_lc_rs::rand::fill(&mut salt).map_err(Error::new)?;
    Ok(salted(name, &salt))
}

/// Whether the names or the hash at the start of a line stand for the host.
pub fn names_host(names: &str, host: &str) -> bool {
    match names.strip_prefix("|1|").and_then(|it| it.split_once('|')) {
        Some((salt, _)) => BASE64
            .decode(salt)
            .is_ok_and(|salt| salted(host, &salt) == names),
        None => list_matches(names.to_lowercase().split(','), host),
    }
}

impl KnownHosts {
    fn file(&mut self, path: &Path) -> Result<&mut File> {
        if !self.0.contains_key(path) {
            let bytes = match std::fs::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
                read => read.attempt(|| format!("cannot read {}", path.display()))?,
            };
            let mut file = File {
                lacks_last_newline: bytes.last().is_some_and(|byte| *byte != b'\n'),
                ..File::default()
            };
            let text = String::from_utf8_lossy(&bytes);
            for line in text.trim_start_matches('\u{feff}').lines() {
                file.add(line);
            }
            self.0.insert(path.into(), file);
        }
        Ok(self.0.get_mut(path).expect("just read"))
    }

    /// `name` is `host`, or `[host]:port`.
    pub fn find<'a>(
        &mut self,
        files: impl IntoIterator<Item = &'a PathBuf>,
        name: &str,
    ) -> Result<Vec<Known>> {
        let mut found = Vec::new();
        for path in files {
            let file = self.file(path)?;
            let patterns = file
                .patterns
                .iter()
                .filter(|(list, _)| list_matches(list.split(','), name))
                .map(|(_, entry)| entry);
            let hashed = file
                .hashed
                .iter()
                .filter(|(salt, hash, _)| hmac::sign(salt, name.as_bytes()).as_ref() == hash)
                .map(|(.., entry)| entry);
            let plain = file.plain.get(name).into_iter().flatten();
            for Entry { role, key, line } in plain.chain(patterns).chain(hashed) {
                found.extend(parse_public_key_base64(key).map(|key| Known {
                    role: *role,
                    key,
                    file: path.clone(),
                    line: *line,
                }));
            }
        }
        Ok(found)
    }

    /// The key counts for the rest of the run even if the file cannot be written.
    pub fn record(&mut self, path: &Path, name: &str, key: &PublicKey, hashed: bool) -> Result<()> {
        let name = if hashed {
            hashed_name(name)?
        } else {
            name.to_owned()
        };
        let line = format!("{name} {} {}\n", key.algorithm(), key.public_key_base64());
        let file = self.file(path)?;
        file.add(&line);
        let lacks_newline = std::mem::take(&mut file.lacks_last_newline);
        let start = if lacks_newline { "\n" } else { "" };
        let append = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(path.parent().unwrap_or(path))?;
            let mut file = OpenOptions::new().append(true).create(true).open(path)?;
            file.write_all(format!("{start}{line}").as_bytes())
        };
        append().attempt(|| format!("cannot add a host key to {}", path.display()))
    }
}

impl File {
    /// Like ssh, this passes over a line that it cannot read.
    fn add(&mut self, line: &str) -> Option<()> {
        self.lines += 1;
        let mut words = line.split_whitespace();
        let (role, names) = match words.next()? {
            "@cert-authority" => (Role::Authority, words.next()?),
            "@revoked" => (Role::Revoked, words.next()?),
            other if other.starts_with(['#', '@']) => return None,
            names => (Role::Host, names),
        };
        let entry = Entry {
            role,
            key: words.nth(1)?.into(),
            line: self.lines,
        };
        if let Some(hashed) = names.strip_prefix("|1|") {
            let (salt, hash) = hashed.split_once('|')?;
            let salt = hmac::Key::new(HMAC_SHA1, &BASE64.decode(salt).ok()?);
            self.hashed.push((salt, BASE64.decode(hash).ok()?, entry));
        } else if names.contains(['*', '?', '!']) {
            self.patterns.push((names.to_lowercase(), entry));
        } else {
            for name in names.split(',') {
                let entries = self.plain.entry(name.to_lowercase()).or_default();
                entries.push(entry.clone());
            }
        }
        Some(())
    }
}
