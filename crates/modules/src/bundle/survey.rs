//! The one probe of a bundle.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;

use super::{Entry, Kind, Options};
use crate::host::{
    Batch, Details, FindPackers, Found, HostPath, Metadata, Packers, Probe, Replies,
    for_each_chunk, parse_listing, parse_sums, text,
};
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_data::files::normalize;
use kspray_host::remote::quote;

pub struct Survey<'a> {
    pub dest: &'a HostPath,
    pub entries: &'a BTreeMap<String, Entry>,
    pub options: &'a Options,
}

/// What the host has at the destination.
pub struct Site {
    pub dest: String,
    /// The nearest folder that exists, without links, and the way from it to a `dest` that is missing.
    pub base: String,
    pub missing: String,
    /// How the name of a private folder starts.
    pub mark: String,
    pub umask: u32,
    pub packers: Packers,
    folders: HashMap<String, String>,
    metadata: HashMap<String, Metadata>,
    sums: HashMap<String, String>,
    links: HashMap<String, String>,
}

/// As the script names an entry.
fn local(path: &str) -> String {
    if path.is_empty() {
        ".".into()
    } else {
        format!("./{path}")
    }
}

impl Survey<'_> {
    fn paths(&self, wanted: impl Fn(&Entry) -> bool) -> impl Iterator<Item = String> {
        self.entries
            .values()
            .filter(move |entry| wanted(entry))
            .map(|entry| local(&entry.path))
    }

    fn calls(&self, command: &str, wanted: impl Fn(&Entry) -> bool) -> Vec<String> {
        for_each_chunk(self.paths(wanted).map(|path| quote(&path)), |words| {
            format!("{command} {words}")
        })
    }
}

fn is_folder(entry: &Entry) -> bool {
    matches!(entry.kind, Kind::Directory)
}

fn is_link(entry: &Entry) -> bool {
    matches!(entry.kind, Kind::Link(_))
}

impl Probe for Survey<'_> {
    type Seen = Site;

    fn ask(&self, batch: &mut Batch) {
        batch.is_costly = true;
        batch.add(&format!(
            "{}start=$PWD d={}; locate",
            include_str!("survey.sh"),
            self.dest.word()
        ));
        let is_hashed = |entry: &Entry| {
            matches!(entry.kind, Kind::File(_))
                && entry.stamp().is_none()
                && !self.options.trust_times
                && !self.options.keep_existing
        };
        let mut sums = self.calls("sums", is_hashed);
        for entry in self.entries.values() {
            if let (Kind::File(source), Some(stamp)) = (&entry.kind, entry.stamp()) {
                let size = source.size().unwrap_or_default();
                sums.push(format!(
                    "sum_unless_stamped {} {size} {stamp}",
                    quote(&local(&entry.path))
                ));
            }
        }
        let stat = self.calls(&format!("stat -c {}", Details::format()), |_| true);
        for commands in [
            self.calls("folders", is_folder),
            self.calls("links", is_link),
            stat,
            sums,
        ] {
            batch.add(&format!(
                "if cd \"$d\"; then :\n{}\nfi 2>/dev/null; cd \"$start\"",
                commands.join("\n")
            ));
        }
        FindPackers.ask(batch);
    }

    fn read(&self, replies: &mut Replies) -> Result<Site> {
        let attempt = || format!("cannot look into {}", self.dest);
        let located = text(&replies.stdout(attempt)?);
        let [dest, near, base, mark, umask] =
            located.split('\0').collect_array().attempt(attempt)?;
        let mut by_path = |wanted: fn(&Entry) -> bool| -> Result<HashMap<String, String>> {
            let printed = String::from_utf8_lossy(&replies.take()?.stdout).into_owned();
            let answers = self
                .paths(wanted)
                .zip(printed.split('\0').map(String::from));
            Ok(answers.filter(|(_, answer)| !answer.is_empty()).collect())
        };
        let missing = normalize(&Path::new("/").join(dest.strip_prefix(near).attempt(attempt)?));
        Ok(Site {
            dest: dest.into(),
            base: base.into(),
            mark: mark.into(),
            missing: missing.to_string_lossy().trim_matches('/').into(),
            umask: u32::from_str_radix(umask, 8).attempt(attempt)?,
            folders: by_path(is_folder)?,
            links: by_path(is_link)?,
            metadata: parse_listing(&replies.take()?.stdout)?
                .into_iter()
                .map(|(name, details)| (name, details.metadata))
                .collect(),
            sums: parse_sums(&replies.take()?.stdout),
            packers: FindPackers.read(replies)?,
        })
    }
}

impl Site {
    pub fn found(&self, entry: &Entry) -> Found {
        let key = local(&entry.path);
        Found {
            path: format!(
                "{}{}",
                self.dest.trim_end_matches('/'),
                if key == "." { "/" } else { &key[1..] }
            ),
            metadata: self.metadata.get(&key).cloned(),
            link: self
                .links
                .get(&key)
                .and_then(|link| link.strip_suffix('\n'))
                .map(String::from),
            checksum: self.sums.get(&key).cloned(),
            has_parent: true,
            umask: self.umask,
            ..Found::default()
        }
    }

    /// Where a folder of the bundle is, without links, if it exists.
    pub fn real_folder(&self, path: &str) -> Option<&str> {
        self.folders.get(&local(path)).map(String::as_str)
    }

    /// The nearest folder that exists above an entry, and the way from there to the entry.
    pub fn anchor(&self, path: &str) -> (&str, String) {
        let splits = path
            .rmatch_indices('/')
            .map(|(end, _)| (&path[..end], &path[end + 1..]));
        let existing = splits
            .chain([("", path)])
            .find_map(|(folder, rest)| Some((self.real_folder(folder)?, rest.into())));
        existing.unwrap_or_else(|| {
            (
                &self.base,
                format!("{}/{path}", self.missing).trim_matches('/').into(),
            )
        })
    }
}
