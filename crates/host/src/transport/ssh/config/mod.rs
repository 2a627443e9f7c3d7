//! ssh's options for one host, from its arguments and configuration files.

mod arguments;
mod files;
mod keywords;
mod line;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;

pub use arguments::Arguments;
pub use files::Files;
use line::Line;

use crate::transport::target::LOCAL_USER;
use kspray_data::{Error, Result};

/// Options that add up. Of any other, the first value counts.
const LISTS: [&str; 3] = ["identityfile", "certificatefile", "sendenv"];

pub struct Options {
    /// The host as it was named.
    pub alias: String,
    lines: HashMap<String, Vec<Line>>,
}

impl Options {
    fn add(&mut self, line: &Line) {
        // A template that rendered to nothing leaves `-o ProxyJump=`.
        if line.words.iter().all(String::is_empty) {
            return;
        }
        let is_proxy = line.keyword == "proxyjump" || line.keyword == "proxycommand";
        if is_proxy && self.names_a_proxy() {
            return;
        }
        let lines = self.lines.entry(line.keyword.clone()).or_default();
        let is_new = lines.iter().all(|known| known.words != line.words);
        if lines.is_empty() || LISTS.contains(&line.keyword.as_str()) && is_new {
            lines.push(line.clone());
        }
    }

    /// `none` counts: it asks for a direct connection.
    pub fn names_a_proxy(&self) -> bool {
        self.lines.contains_key("proxyjump") || self.lines.contains_key("proxycommand")
    }

    fn line(&self, keyword: &str) -> Option<&Line> {
        self.lines.get(keyword)?.first()
    }

    pub fn word(&self, keyword: &str) -> Option<&str> {
        self.words(keyword).next()
    }

    pub fn words(&self, keyword: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.lines
            .get(keyword)
            .into_iter()
            .flatten()
            .flat_map(|line| &line.words)
            .map(String::as_str)
    }

    /// The rest of the line as it was written, for a command.
    pub fn text(&self, keyword: &str) -> Option<&str> {
        self.line(keyword).map(|line| line.text.as_str())
    }

    pub fn parsed<T>(
        &self,
        keyword: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(line) = self.line(keyword) else {
            return Ok(None);
        };
        let complaint = || {
            Error::new(format!(
                "the ssh option `{}` must be {wanted}, not `{}`",
                line.spelling, line.text
            ))
            .at(line.place)
        };
        parse(&line.words[0].to_lowercase())
            .map(Some)
            .ok_or_else(complaint)
    }

    pub fn flag(&self, keyword: &str, default: bool) -> Result<bool> {
        let parse = |word: &str| match word {
            "yes" | "true" => Some(true),
            "no" | "false" => Some(false),
            _ => None,
        };
        Ok(self.parsed(keyword, "yes or no", parse)?.unwrap_or(default))
    }

    /// A time such as `90` or `1m30s`. `none` is zero.
    pub fn seconds(&self, keyword: &str) -> Result<Option<u64>> {
        let part = |part: &str| {
            let digits = part.trim_end_matches(char::is_alphabetic);
            let units = [
                ("", 1),
                ("s", 1),
                ("m", 60),
                ("h", 3600),
                ("d", 86_400),
                ("w", 604_800),
            ];
            let (_, unit) = units
                .into_iter()
                .find(|(name, _)| *name == &part[digits.len()..])?;
            Some(u64::from(digits.parse::<u32>().ok()?) * unit)
        };
        self.parsed(keyword, "a time", |word| match word {
            "none" => Some(0),
            _ => word.split_inclusive(char::is_alphabetic).map(part).sum(),
        })
    }

    pub fn host(&self) -> String {
        let expand = |name: &str| {
            name.split("%%")
                .map(|part| part.replace("%h", &self.alias))
                .collect::<Vec<_>>()
                .join("%")
        };
        let host = self
            .word("hostname")
            .map_or_else(|| self.alias.clone(), expand);
        // An IPv6 zone is an interface's name, in which case counts.
        if host.contains('%') {
            host
        } else {
            host.to_lowercase()
        }
    }

    pub fn port(&self) -> Result<u16> {
        Ok(self
            .parsed("port", "a port number", |word| {
                word.parse().ok().filter(|port| *port > 0)
            })?
            .unwrap_or(22))
    }

    pub fn user(&self) -> &str {
        self.word("user").unwrap_or_else(|| &LOCAL_USER)
    }

    /// An option in force that only the system's ssh can honour.
    pub fn foreign(&self) -> Option<&str> {
        let is_on = |line: &&Line| {
            !["no", "false", "none"].contains(&line.words[0].to_lowercase().as_str())
        };
        let line = keywords::FOREIGN
            .split_whitespace()
            .find_map(|keyword| self.line(keyword).filter(is_on))?;
        Some(&line.spelling)
    }
}
