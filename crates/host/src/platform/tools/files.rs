//! Questions about paths and their content.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::platform::{Query, in_chunks, operand, parse_sums, quote_name};
use crate::remote::{Output, quote};
use crate::{Algorithm, HostPath, Printout, Program, text};

/// The path from the root, without a final slash. Links stay as they are.
pub fn absolute(path: &HostPath) -> Query<String> {
    let script = r#"case $p in /*) ;; *) p=$PWD/$p;; esac; printf %s "${p%/}""#;
    Query::printed(format!("p={}; {script}", path.word()))
}

/// The path without links, if it exists.
pub fn real_path(path: &HostPath) -> Query<Option<String>> {
    let script = format!(r#"p={}; [ -e "$p" ] && readlink -f "$p""#, path.word());
    Query::new(script, |it| Ok((it.status == 0).then(|| text(&it.stdout))))
}

pub fn are_same(one: &HostPath, other: &HostPath) -> Query<bool> {
    Query::succeeds(format!("[ {} -ef {} ]", one.word(), other.word()))
}

/// Whether the user may list the folder. `None` if it is no folder.
pub fn may_list(path: &HostPath) -> Query<Option<bool>> {
    let script = r#"[ -d "$p" ] && echo && [ -r "$p" ] && [ -x "$p" ]"#;
    Query::new(format!("p={}; {script}", path.word()), |output| {
        Ok((!output.stdout.is_empty()).then_some(output.status == 0))
    })
}

/// Each match, or the pattern itself if there is none.
pub fn expand(patterns: &[HostPath]) -> Query<Vec<String>> {
    let words = patterns.iter().map(HostPath::glob).join(" ");
    let script = format!(r#"for p in {words}; do printf '%s\0' "$p"; done"#);
    Query::new(script, |output| {
        let printed = String::from_utf8_lossy(&output.stdout);
        Ok(printed.split_terminator('\0').map(String::from).collect())
    })
}

/// `None` whatever the reason that it cannot be read.
pub fn content(path: &str) -> Query<Option<Vec<u8>>> {
    let parse = |output: Output| Ok((output.status == 0).then_some(output.stdout));
    Query::new(format!("cat {}", operand(path)), parse)
}

/// Each line of the readable files that the patterns match, after its file's path. One program reads them all.
pub fn lines(patterns: &[&str]) -> Query<Vec<(String, String)>> {
    let words = (patterns.iter().map(|it| HostPath::from(*it).glob())).join(" ");
    // The paths come first, since the colon after one may not be the line's first.
    let script = format!(r#"set -- {words}; printf '%s\n' "$@" ''; grep -asH '' "$@""#);
    Query::new(script, |output| {
        let printed = text(&output.stdout);
        let (paths, lines) = printed.split_once("\n\n").unwrap_or_default();
        let paths: HashSet<_> = paths.lines().collect();
        let split = |line: &str| {
            let mut colons = line.rmatch_indices(':').map(|it| it.0);
            let end = colons.find(|end| paths.contains(&line[..*end]))?;
            Some((line[..end].into(), line[end + 1..].into()))
        };
        Ok(lines.lines().filter_map(split).collect())
    })
}

/// Files by path, each with its content if that could be read.
pub type Files = Vec<(String, Option<Vec<u8>>)>;

/// The files directly in a folder.
pub fn files_in(folder: &HostPath) -> Query<Files> {
    each_file(&format!(
        r#"d={}; [ ! -d "$d" ] || for p in "$d"/* "$d"/.*"#,
        folder.word()
    ))
}

/// `head` is the start of a loop over `$p`.
pub(super) fn each_file(head: &str) -> Query<Files> {
    let separator = format!("{:032x}", fastrand::u128(..));
    let print = format!(r#"printf '%s\0' "$p"; cat "$p"; printf '%s{separator}' $(($? > 0))"#);
    let script = format!(r#"{head}; do if [ -f "$p" ]; then {print}; fi; done"#);
    Query::new(script, move |output| {
        let (mut files, mut start) = (Vec::new(), 0);
        for end in memchr::memmem::find_iter(&output.stdout, &separator) {
            let mut fields = output.stdout[start..end].splitn(2, |byte| *byte == 0);
            let path = String::from_utf8_lossy(fields.next().unwrap_or_default());
            let content = fields.next().and_then(|rest| rest.strip_suffix(b"0"));
            files.push((path.into(), content.map(Vec::from)));
            start = end + separator.len();
        }
        Ok(files)
    })
}

/// The checksum of a file that may be large, or why it has none.
pub fn digest(algorithm: Algorithm, path: &HostPath) -> Query<kspray_data::Result<String>> {
    let (algorithm, word) = (algorithm.name(), path.word());
    let script = format!("[ -f {word} ] && ks_quickly {algorithm} {word}");
    Query::new(script, |output| {
        let printed = output.or_fail("cannot compute the checksum");
        Ok(printed.map(|it| text(&it.stdout).split(' ').take(1).collect()))
    })
}

/// The checksums of those that can be read, by path.
pub fn digests(algorithm: Algorithm, paths: &[&str]) -> Query<HashMap<String, String>> {
    let sum = format!("{} --", algorithm.program());
    let commands = in_chunks(&sum, paths.iter().map(|path| quote_name(path)));
    Query::new(commands.join("\n"), |it| Ok(parse_sums(&it.stdout)))
}

/// Makes a file or a folder for its owner alone, by default in the temporary folder, and gives its path.
pub fn make_private(inside: Option<&HostPath>, name: &str, is_folder: bool) -> Query<String> {
    let folder = inside.map_or(r#""${TMPDIR:-/tmp}""#.into(), HostPath::word);
    let (kind, make) = match is_folder {
        true => ("directory", "mkdir "),
        false => ("file", "set -C; true >"),
    };
    let script = format!(
        r#"(cd {folder} && t=${{PWD%/}}/{} && {{ umask 077; {make}"$t"; }} && printf %s "$t")"#,
        quote(name)
    );
    Query::new(script, move |output| {
        let made = output.or_fail(format!("cannot make a temporary {kind}"))?;
        Ok(String::from_utf8_lossy(&made.stdout).into())
    })
}

impl Printout {
    pub fn of(program: &Program) -> Self {
        Self(format!("({})", program.script()))
    }

    pub fn is_in(&self, file: &HostPath) -> Query<bool> {
        Query::succeeds(format!("{{ {}\n}} | cmp -s - {}", self.0, file.word()))
    }
}
