//! The changes of paths that need no content.

use indexmap::IndexMap;
use itertools::Itertools;

use super::steps::Steps;
use super::{Claim, for_each_chunk, operand, quote_name, stage_in};
use crate::{Adjustment, Attributes, FileKind, Found, Mode, Time};

impl Steps {
    pub(super) fn remove(&mut self, paths: &[Found]) {
        let attempt = format!("cannot remove {}", naming(paths.iter().map(|it| &it.path)));
        let words = paths.iter().map(|found| operand(&found.path));
        for script in for_each_chunk(words, |words| format!("rm -rf {words}")) {
            match paths {
                [found] if found.is_read_whole && found.content.is_some() => {
                    self.shell_claiming(&attempt, &Claim::on_file(found), &script);
                }
                _ => self.shell(&attempt, script),
            }
        }
    }

    /// One fork for all the paths that need the same change.
    pub(super) fn adjust(&mut self, paths: &[(Found, Adjustment)]) {
        let mut by_commands: IndexMap<Vec<String>, Vec<&String>> = IndexMap::new();
        for (Found { path, .. }, Adjustment { wanted, .. }) in paths {
            let mode = (wanted.mode.as_ref()).map(|mode| mode.resolve(0, false, 0));
            let commands = wanted.initialize(r#""$@""#, mode);
            by_commands.entry(commands).or_default().push(path);
        }
        for (commands, paths) in by_commands {
            let named = naming(paths.iter().copied());
            let attempt = format!("cannot set the attributes of {named}");
            let script = |words: &str| format!("set -- {words}; {}", commands.join(" && "));
            let words = paths.iter().map(|path| operand(path));
            self.shell_each(&attempt, for_each_chunk(words, script));
        }
    }

    pub(super) fn touch(&mut self, found: &Found, attributes: &Attributes) {
        let word = operand(&found.path);
        let mode =
            (attributes.mode.as_ref()).map(|_| attributes.final_mode(None, false, found.umask));
        let mut commands = vec![format!("true >>{word}")];
        commands.extend(attributes.initialize(&word, mode));
        let attempt = format!("cannot touch {}", found.path);
        self.shell(attempt, commands.join(" && "));
    }

    pub(super) fn link(
        &mut self,
        found: &Found,
        target: &str,
        is_hard: bool,
        attributes: &Attributes,
    ) {
        let (word, flag) = (operand(&found.path), if is_hard { "" } else { "-s" });
        let link = format!("ln {flag} -- {}", quote_name(target));
        let mut commands = vec![match found.kind() {
            None => format!("{link} {word}"),
            Some(FileKind::Directory) => format!("rmdir {word} && {link} {word}"),
            Some(_) => format!(
                r#"{}; {link} "$t" && {{ ks_replace "$t" {word} || ! rm -f "$t"; }}"#,
                stage_in(&operand(found.parent()))
            ),
        }];
        commands.extend(attributes.initialize(&word, None));
        self.shell(format!("cannot link {}", found.path), commands.join(" && "));
    }

    pub(super) fn set_times(&mut self, path: &str, modified: Option<Time>, accessed: Option<Time>) {
        let times = match modified == accessed {
            true => vec![("", modified)],
            false => vec![(" -m", modified), (" -a", accessed)],
        };
        for (which, time) in times {
            let when = match time {
                None => continue,
                Some(Time::Now) => String::new(),
                Some(Time::At(seconds)) => format!(" -d @{seconds}"),
            };
            let script = format!("touch -c{which}{when} {}", operand(path));
            self.shell(format!("cannot set the times of {path}"), script);
        }
    }

    pub(super) fn make_folders(&mut self, path: &str, attributes: &Attributes) {
        // Another task may make the same folder at the same moment.
        let mkdir = |option: &str| format!(r#"{{ mkdir{option} "$d" || [ -d "$d" ]; }}"#);
        let chmod = |mode| format!(r#"chmod -- {mode} "$d""#);
        let (make, set_mode) = match &attributes.mode {
            // mkdir's own mode saves a fork, but a set-group-id folder passes its bit on.
            Some(Mode::Bits(bits @ ..=0o777)) => {
                let chmod = chmod(format!("{bits:05o}"));
                let set_mode = format!(r#"{{ [ ! -g "$d" ] || {chmod}; }}"#);
                (mkdir(&format!(" -m {bits:o}")), Some(set_mode))
            }
            Some(mode) => (mkdir(""), mode.for_chmod().map(chmod)),
            None => (mkdir(""), None),
        };
        let mut commands = vec![make];
        commands.extend(attributes.initialize(r#""$d""#, None));
        commands.extend(set_mode);
        let parents = path.match_indices('/').map(|(end, _)| &path[..end]);
        let folders = parents.chain([path]).filter(|folder| !folder.is_empty());
        let folders = folders.map(operand).join(" ");

        let script = format!(
            r#"for d in {folders}; do [ -d "$d" ] || {{ {}; }} || exit; done"#,
            commands.join(" && ")
        );
        self.shell(format!("cannot make the directory {path}"), script);
    }
}

/// For an error, which goes on with the host's own words.
fn naming<'a>(paths: impl Iterator<Item = &'a String>) -> &'a str {
    paths.exactly_one().map_or("some paths", String::as_str)
}
