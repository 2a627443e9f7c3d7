//! What the system, package and network modules share.

use crate::prelude::*;
use kspray_data::error::Kind;

choices! {
    pub enum Presence { Present = "present", Absent = "absent" }
}

/// A configuration file to edit, through a link if it is one.
pub fn text_file(path: impl Into<HostPath>) -> Look {
    Look::at(path).follow(true).content()
}

/// Lines as a file holds them.
pub fn joined<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    let ended = |line: S| format!("{}\n", line.as_ref());
    lines.into_iter().map(ended).collect()
}

/// The file with `entry` in place of the first line that `keep` drops, or else at its end.
pub fn with_entry(
    file: &str,
    mut entry: Option<String>,
    keep: impl Fn(&str) -> Option<String>,
) -> String {
    let edit = |line| keep(line).or_else(|| entry.take());
    joined(file.lines().filter_map(edit)) + &joined(entry)
}

/// The change of a value that is one line.
pub fn line_diff(name: &str, before: &str, after: &str) -> Diff {
    Diff::new(name, format!("{before}\n"), format!("{after}\n"))
}

/// What comes before `separator`, and what comes after it if it is there.
pub fn head_and_tail<'a>(text: &'a str, separator: &str) -> (&'a str, Option<&'a str>) {
    let (head, tail) = text.split_once(separator).unzip();
    (head.unwrap_or(text), tail)
}

pub fn warn_that(message: impl std::fmt::Display) {
    kspray_data::warnings::warn(Error::new(message));
}

/// Fails if any of the named options is in use.
pub fn refuse(why: &str, options: &[(&str, bool)]) -> Result<()> {
    let Some((name, _)) = options.iter().find(|(_, is_used)| *is_used) else {
        return Ok(());
    };
    let message = format!("the option `{name}` is not supported {why}");
    Err(Error::new(message).of_kind(Kind::Unsupported))
}

/// Keeps a value from adding lines of its own to a file.
pub fn one_line<'a>(option: &str, value: &'a str) -> Result<&'a str> {
    if value.contains(['\n', '\r', '\0']) {
        bail!("`{option}` must be one line");
    }
    Ok(value)
}

/// Keeps a name from being taken for a program's option.
pub fn not_an_option<'a>(option: &str, value: &'a str) -> Result<&'a str> {
    if value.is_empty() || value.starts_with('-') {
        bail!("`{option}` cannot be empty or start with a dash: `{value}`");
    }
    one_line(option, value)
}

/// An option that holds further arguments, split as a shell would.
pub fn words(option: &str, line: Option<&str>) -> Result<Vec<String>> {
    shlex::split(line.unwrap_or_default()).attempt(|| format!("`{option}` has an open quote"))
}

/// An option's text, unless it is empty.
pub fn given(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|text| !text.is_empty())
}

pub fn given_path(option: &Option<HostPath>) -> Option<&HostPath> {
    option.as_ref().filter(|path| !path.as_str().is_empty())
}

/// Result fields without those that have no value.
pub fn without_nulls(mut fields: Map) -> Map {
    fields.entries_mut().retain(|_, value| !value.is_null());
    fields
}
