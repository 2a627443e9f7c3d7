//! Reads ssh configuration files: `Host`, `Match` and `Include`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::line::Line;
use super::{Arguments, Options, keywords};
use crate::transport::ssh::pattern::list_matches;
use crate::transport::target::LOCAL_USER;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Source, bail, files, warnings};

const DEEPEST_INCLUDE: usize = 16;

/// Each file is read, and each `Match exec` command run, once a run.
#[derive(Default)]
pub struct Files {
    parsed: HashMap<PathBuf, Arc<[Line]>>,
    commands: HashMap<String, bool>,
}

/// One reading of the files for one host.
struct Pass<'a> {
    files: &'a mut Files,
    options: &'a mut Options,
    /// What `Host` patterns are compared with.
    name: String,
    is_final: bool,
    wants_final: bool,
}

impl Files {
    pub fn options(&mut self, host: &str, arguments: &Arguments) -> Result<Options> {
        let mut options = Options {
            alias: host.into(),
            lines: HashMap::new(),
        };
        arguments.lines.iter().for_each(|line| options.add(line));
        let (user, system) = (files::expand_home("~/.ssh"), PathBuf::from("/etc/ssh"));
        let sources = match arguments.file.as_deref() {
            Some("none") => Vec::new(),
            Some(file) => vec![(files::expand_home(file), &user)],
            None => [
                (user.join("config"), &user),
                (system.join("ssh_config"), &system),
            ]
            .into_iter()
            .filter(|(file, _)| file.exists())
            .collect(),
        };
        let mut pass = Pass {
            files: self,
            options: &mut options,
            name: host.into(),
            is_final: false,
            wants_final: false,
        };
        let read_all = |pass: &mut Pass| {
            (sources.iter()).try_for_each(|(file, folder)| pass.read(file, folder, 0))
        };
        read_all(&mut pass)?;
        if pass.wants_final {
            (pass.name, pass.is_final) = (pass.options.host(), true);
            let host_name = Line::new("HostName", &pass.name.replace('%', "%%"));
            pass.options.add(&host_name);
            read_all(&mut pass)?;
        }
        Ok(options)
    }

    fn lines(&mut self, path: &Path) -> Result<Arc<[Line]>> {
        if let Some(lines) = self.parsed.get(path) {
            return Ok(lines.clone());
        }
        let text = String::from_utf8_lossy(&files::read(path)?)
            .trim_start_matches('\u{feff}')
            .to_owned();
        let source = Source::keep(path, text, false);
        let parse = |(index, line)| Line::parse(line, Some(source.place(index + 1, 1))).transpose();
        let parsed = source.text.lines().enumerate().filter_map(parse);
        let lines: Arc<[Line]> = parsed.collect::<Result<_>>()?;
        // The file may be meant for a newer ssh, so an unknown option is only a warning.
        let excuses = lines.iter().filter(|line| line.keyword == "ignoreunknown");
        let excuses = itertools::join(excuses.flat_map(|line| &line.words), ",").to_lowercase();
        let is_excused = |line: &Line| list_matches(excuses.split(','), &line.keyword);
        for line in lines.iter().filter(|line| !is_excused(line)) {
            keywords::check(line).unwrap_or_else(warnings::warn);
        }
        self.parsed.insert(path.into(), lines.clone());
        Ok(lines)
    }
}

impl Pass<'_> {
    /// `folder` is where relative includes start.
    fn read(&mut self, path: &Path, folder: &Path, depth: usize) -> Result<()> {
        let mut active = true;
        for line in self.files.lines(path)?.iter() {
            let at_line = |error: Error| error.at(line.place);
            match line.keyword.as_str() {
                "host" => active = list_matches(line.words.iter().map(String::as_str), &self.name),
                "match" => active = self.matches(line).map_err(at_line)?,
                "include" if active => self.include(&line.words, folder, depth).map_err(at_line)?,
                _ if active => self.options.add(line),
                _ => {}
            }
        }
        Ok(())
    }

    fn include(&mut self, patterns: &[String], folder: &Path, depth: usize) -> Result<()> {
        if depth == DEEPEST_INCLUDE {
            bail!("ssh configuration files include each other more than {DEEPEST_INCLUDE} deep");
        }
        for pattern in patterns {
            let pattern = folder.join(self.options.path(pattern)?);
            let visible = glob::MatchOptions {
                require_literal_leading_dot: true,
                ..glob::MatchOptions::new()
            };
            let found = glob::glob_with(&pattern.to_string_lossy(), visible)
                .attempt(|| "cannot read this `Include`")?;
            for path in found.flatten().filter(|path| path.is_file()) {
                self.read(&path, folder, depth + 1)?;
            }
        }
        Ok(())
    }

    fn matches(&mut self, line: &Line) -> Result<bool> {
        let mut all = true;
        let mut words = line.words.iter();
        while let Some(word) = words.next() {
            let (criterion, joined) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let wanted = !criterion.starts_with('!');
            let criterion = criterion.trim_start_matches('!').to_lowercase();
            self.wants_final |= criterion == "final";
            let found = match criterion.as_str() {
                "all" => true,
                "canonical" | "final" => self.is_final,
                _ => {
                    let value = joined.or_else(|| words.next().map(String::as_str));
                    let value = value.attempt(|| format!("`Match {criterion}` needs a value"))?;
                    // Once the line has failed, no command is run for it.
                    all && self.criterion(&criterion, value)?
                }
            };
            all &= found == wanted;
        }
        Ok(all)
    }

    fn criterion(&mut self, criterion: &str, value: &str) -> Result<bool> {
        let among = |text: &str| list_matches(value.split(','), text);
        let among_hosts =
            |host: &str| list_matches(value.to_lowercase().split(','), &host.to_lowercase());
        Ok(match criterion {
            "host" => among_hosts(&self.options.host()),
            "originalhost" => among_hosts(&self.options.alias),
            "user" => among(self.options.user()),
            "localuser" => among(&LOCAL_USER),
            "tagged" => among(self.options.word("tag").unwrap_or_default()),
            "sessiontype" => among("exec"),
            "exec" => *self
                .files
                .commands
                .entry(self.options.command(value)?)
                .or_insert_with_key(|command| {
                    let status = Command::new("/bin/sh")
                        .args(["-c", command])
                        .stdin(Stdio::null())
                        .stdout(Stdio::null())
                        .status();
                    status.is_ok_and(|status| status.success())
                }),
            _ => {
                let error = Error::new(format!("`Match {criterion}` is not supported"));
                return Err(error.hint("`-c openssh` leaves this file to the system's ssh"));
            }
        })
    }
}
