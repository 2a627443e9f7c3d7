//! Runs scripts for facts as one request, and holds what they printed.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::failure;
use crate::platform::Query;
use crate::remote::quote;

#[derive(Default)]
pub struct Reading {
    sections: IndexMap<String, String>,
    files: IndexMap<String, String>,
}

impl Reading {
    /// Every mount, and each of the tables as the section `sourceN`.
    pub fn of_mounts(tables: &[&str], seconds: u64) -> Query<Self> {
        let read =
            |(path, index): (&&str, _)| format!("section source{index}; cat -- {}", quote(path));
        let mounts = include_str!("mounts.sh");
        let tables = tables.iter().zip(0..).map(read).join("\n");
        Self::take(&format!("mounted=.\n{mounts}{tables}"), seconds)
    }

    /// `seconds` bounds each command that can hang.
    pub(super) fn take(scripts: &str, seconds: u64) -> Query<Self> {
        let mark = format!("{:032x}", fastrand::u128(..));
        let (start, finish) = (include_str!("start.sh"), include_str!("finish.sh"));
        let script = format!("mark={mark} seconds={seconds}\n{start}{scripts}\n{finish}");
        Query::new(script, move |output| {
            let reading = Self::parse(&String::from_utf8_lossy(&output.stdout), &mark);
            match reading.sections.contains_key("end") {
                true => Ok(reading),
                false => Err(failure("cannot gather facts", &output)),
            }
        })
    }

    pub(super) fn parse(printed: &str, mark: &str) -> Self {
        let mut reading = Self::default();
        for part in printed.split(&format!("\n{mark}")).skip(1) {
            let (name, text) = part.split_once('\n').unwrap_or((part, ""));
            *reading.sections.entry(name.into()).or_default() += text;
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
