//! Runs the subjects' scripts as one request, and holds what they printed.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::prelude::*;
use kspray_host::failure;

#[derive(Default)]
pub struct Reading {
    sections: IndexMap<String, String>,
    files: IndexMap<String, String>,
}

impl Reading {
    /// `seconds` bounds each command that can hang.
    pub async fn take(context: &Context, seconds: u64, scripts: &str) -> Result<Self> {
        let mark = format!("{:032x}", fastrand::u128(..));
        let (start, finish) = (
            include_str!("scripts/start.sh"),
            include_str!("scripts/finish.sh"),
        );
        let script = format!("mark={mark} seconds={seconds}\n{start}{scripts}\n{finish}");
        let output = context.probe(&Shell::new(script)).await?;
        let reading = Self::parse(&String::from_utf8_lossy(&output.stdout), &mark);
        if !reading.sections.contains_key("end") {
            return Err(failure("cannot gather facts", &output));
        }
        Ok(reading)
    }

    pub(super) fn parse(printed: &str, mark: &str) -> Self {
        let mut reading = Self::default();
        for part in printed.split(&format!("\n{mark}")).skip(1) {
            let (name, text) = part.split_once('\n').unwrap_or((part, ""));
            reading
                .sections
                .entry(name.into())
                .or_default()
                .push_str(text);
        }
        let files = reading.sections.swap_remove("files").unwrap_or_default();
        let mut last = None;
        for (path, line) in files.lines().filter_map(|line| line.split_once(':')) {
            let entry = reading.files.entry(path.into());
            let is_same = last.replace(entry.index()) == Some(entry.index());
            let content = entry.or_default();
            // Two subjects may ask for one file.
            if !is_same {
                content.clear();
            }
            content.extend([line, "\n"]);
        }
        reading
    }

    /// What a script printed after `section NAME`, trimmed.
    pub fn section(&self, name: &str) -> &str {
        self.sections.get(name).map_or("", |text| text.trim())
    }

    /// The sections whose names start with `prefix`, by the rest of their names.
    pub fn sections<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.sections
            .iter()
            .filter_map(move |(name, text)| Some((name.strip_prefix(prefix)?, text.as_str())))
    }

    /// A file's text, trimmed. `None` if it is missing, empty or unreadable.
    pub fn file(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(|text| text.trim())
    }

    pub fn text(&self, path: &str) -> &str {
        self.file(path).unwrap_or_default()
    }

    /// The part between `prefix` and `suffix` of each file that was read.
    pub fn files_between<'a>(
        &'a self,
        prefix: &'a str,
        suffix: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        self.files
            .keys()
            .filter_map(move |path| path.strip_prefix(prefix)?.strip_suffix(suffix))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.section("exist").lines().any(|line| line == path)
    }

    /// The rest of each path reported by `exist` that starts with `prefix`.
    pub fn existing(&self, prefix: &str) -> Vec<&str> {
        self.section("exist")
            .lines()
            .filter_map(|line| line.strip_prefix(prefix))
            .collect()
    }
}

/// Lines of `name SEPARATOR value`, without spaces or quotes around either.
pub fn pairs(text: &str, separator: char) -> HashMap<&str, &str> {
    let split = text.lines().filter_map(|line| line.split_once(separator));
    split
        .map(|(name, value)| (name.trim(), value.trim().trim_matches(['"', '\''])))
        .collect()
}
