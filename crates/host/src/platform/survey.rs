//! Reads all of a bundle's paths at once.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use super::{Batch, Reading, Replies, in_chunks, parse_listing, parse_sums};
use crate::remote::quote;
use crate::{Details, FindPackers, Site, Sought, Survey, text};
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_data::files::normalize;

impl Survey {
    fn paths(&self, wanted: impl Fn(Sought) -> bool) -> impl Iterator<Item = String> {
        let entries = self.entries.iter().filter(move |(_, kind)| wanted(*kind));
        entries.map(|(path, _)| Site::key(path))
    }

    fn calls(&self, command: &str, wanted: impl Fn(Sought) -> bool) -> Vec<String> {
        in_chunks(command, self.paths(wanted).map(|path| quote(&path)))
    }
}

impl Reading for Survey {
    fn add_to(&self, batch: &mut Batch) {
        let (library, dest) = (include_str!("survey.sh"), self.dest.word());
        batch.add(&format!("{library}start=$PWD d={dest}; locate"));
        let mut sums = self.calls("sums", |kind| kind == Sought::Checksum);
        for (path, kind) in &self.entries {
            if let Sought::ChecksumUnless { size, time } = kind {
                let path = quote(&Site::key(path));
                sums.push(format!("sum_unless_stamped {path} {size} {time}"));
            }
        }
        let stat = self.calls(&format!("stat -c {}", Details::format()), |_| true);
        for commands in [
            self.calls("folders", |kind| kind == Sought::Folder),
            self.calls("links", |kind| kind == Sought::Link),
            stat,
            sums,
        ] {
            batch.add(&format!(
                "if cd \"$d\"; then :\n{}\nfi 2>/dev/null; cd \"$start\"",
                commands.join("\n")
            ));
        }
        FindPackers.add_to(batch);
    }

    fn parse(&self, replies: &mut Replies) -> Result<Site> {
        let attempt = || format!("cannot look into {}", self.dest);
        let located = text(&replies.stdout(attempt)?);
        let [dest, near, base, blocked, mark, umask] =
            located.split('\0').collect_array().attempt(attempt)?;
        let mut by_path = |wanted: Sought| -> Result<HashMap<String, String>> {
            let printed = String::from_utf8_lossy(&replies.take()?.stdout).into_owned();
            let answers = self
                .paths(|kind| kind == wanted)
                .zip(printed.split('\0').map(String::from));
            Ok(answers.filter(|(_, answer)| !answer.is_empty()).collect())
        };
        let missing = normalize(&Path::new("/").join(dest.strip_prefix(near).attempt(attempt)?));
        Ok(Site {
            dest: dest.into(),
            base: base.into(),
            is_blocked: !blocked.is_empty(),
            mark: mark.into(),
            missing: missing.to_string_lossy().trim_matches('/').into(),
            umask: u32::from_str_radix(umask, 8).attempt(attempt)?,
            folders: by_path(Sought::Folder)?,
            links: by_path(Sought::Link)?,
            metadata: parse_listing(&replies.take()?.stdout)?
                .into_iter()
                .map(|(name, details)| (name, details.metadata))
                .collect(),
            sums: parse_sums(&replies.take()?.stdout),
            packers: FindPackers.parse(replies)?,
        })
    }
}
