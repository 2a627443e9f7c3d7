//! Filters for paths, as Python's `os.path` has them.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Table;
use crate::call::Call;
use crate::item::Item;
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::python::Regex;
use kspray_data::{Result, bail, files};

pub const FILTERS: Table = &[
    ("basename", |input, call| {
        call.just(split(input.str()?, &['/']).1)
    }),
    ("dirname", |input, call| {
        call.just(split(input.str()?, &['/']).0)
    }),
    ("splitext", |input, call| {
        call.just(split_extension(input.str()?))
    }),
    ("normpath", |input, call| call.just(normal(input.str()?))),
    ("realpath", |input, call| {
        call.just(real(Path::new(input.str()?), 0).as_path())
    }),
    ("relpath", relative),
    ("path_join", |input, call| call.just(join(input)?)),
    ("commonpath", |input, call| call.just(common(input)?)),
    ("expanduser", |input, call| {
        call.just(expand_user(input.str()?))
    }),
    ("expandvars", |input, call| {
        call.just(files::expand_variables(input.str()?))
    }),
    ("fileglob", |input, call| {
        call.just(glob(Path::new(input.str()?))?)
    }),
    ("win_basename", |input, call| {
        call.just(split(drive(input.str()?).1, &['/', '\\']).1)
    }),
    ("win_dirname", |input, call| {
        let (drive, rest) = drive(input.str()?);
        call.just(format!("{drive}{}", split(rest, &['/', '\\']).0))
    }),
    ("win_splitdrive", |input, call| {
        call.just(Item::tuple(<[&str; 2]>::from(drive(input.str()?))))
    }),
];

fn split<'a>(path: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (head, tail) = path.split_at(path.rfind(separators).map_or(0, |index| index + 1));
    let trimmed = head.trim_end_matches(separators);
    (if trimmed.is_empty() { head } else { trimmed }, tail)
}

fn split_extension(path: &str) -> Item {
    let name = split(path, &['/']).1.trim_start_matches('.');
    let extension = name.rfind('.').map_or(0, |dot| name.len() - dot);
    Item::tuple(<[&str; 2]>::from(path.split_at(path.len() - extension)))
}

fn drive(path: &str) -> (&str, &str) {
    let mut separators = path.match_indices(['/', '\\']).map(|(index, _)| index);
    if separators.next_tuple() == Some((0, 1)) {
        return path.split_at(separators.nth(1).unwrap_or(path.len()));
    }
    path.split_at(if path.get(1..2) == Some(":") { 2 } else { 0 })
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn normal(path: &str) -> String {
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for part in parts(path) {
        if part != ".." || root.is_empty() && kept.last().is_none_or(|last| *last == "..") {
            kept.push(part);
        } else {
            kept.pop();
        }
    }
    if root.is_empty() && kept.is_empty() {
        ".".into()
    } else {
        format!("{root}{}", kept.join("/"))
    }
}

/// Follows the links of a path that need not exist.
fn real(path: &Path, links: usize) -> PathBuf {
    const MOST_LINKS: usize = 16;
    let absolute = std::env::current_dir().unwrap_or_default().join(path);
    absolute.components().fold(PathBuf::new(), |folder, part| {
        let path = files::normalize(&folder.join(part));
        match path.read_link() {
            Ok(target) if links < MOST_LINKS => real(&folder.join(target), links + 1),
            _ => path,
        }
    })
}

fn relative(input: &Item, call: &Call) -> Result<Item> {
    let [path, start] = [input.str()?, call.bind(["start"])?[0].str_or(".")?]
        .map(|path| files::normalize(Path::new(path)));
    let shared = path.iter().zip(&start).take_while(|(a, b)| a == b).count();
    let up = start.iter().skip(shared).map(|_| "..".as_ref());
    let path: PathBuf = up.chain(path.iter().skip(shared)).collect();
    Ok(normal(&path.to_string_lossy()).into())
}

fn join(input: &Item) -> Result<String> {
    if input.one_or_many().is_empty() {
        bail!("there is no path to join");
    }
    let mut joined = String::new();
    for part in input.one_or_many() {
        if part.str()?.starts_with('/') {
            joined.clear();
        } else if !joined.is_empty() && !joined.ends_with('/') {
            joined.push('/');
        }
        joined += part.str()?;
    }
    Ok(joined)
}

fn common(input: &Item) -> Result<String> {
    let items = input.sequence()?;
    let paths: Vec<&str> = items.iter().map(Item::str).collect::<Result<_>>()?;
    let mut absolute = paths.iter().map(|path| path.starts_with('/'));
    let Ok(is_absolute) = absolute.all_equal_value() else {
        bail!("it needs paths that are all absolute or all relative");
    };
    let mut shared = parts(paths[0]).collect_vec();
    for path in paths {
        let pairs = parts(path).zip(&shared);
        shared.truncate(pairs.take_while(|(a, b)| a == *b).count());
    }
    let root = if is_absolute { "/" } else { "" };
    Ok(format!("{root}{}", shared.join("/")))
}

fn expand_user(path: &str) -> String {
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let home = match first.strip_prefix('~') {
        Some("") => std::env::home_dir().map(|home| home.to_string_lossy().into_owned()),
        Some(name) => crate::file::users()
            .find(|user| user[0] == name)
            .map(|user| user[5].to_owned()),
        None => None,
    };
    match home {
        None => path.into(),
        Some(home) if rest.is_empty() => home,
        Some(home) => format!("{}{rest}", home.trim_end_matches('/')),
    }
}

/// The files that match a shell pattern.
pub fn glob(pattern: &Path) -> Result<Vec<Item>> {
    trace::volatile();
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let (text, _) = Regex::new(r"\*+")?.sub(&pattern.to_string_lossy(), "*", 0)?;
    let invalid = || format!("invalid pattern `{text}`");
    let paths: Vec<PathBuf> = match pattern.parent().filter(|folder| files::is_built_in(folder)) {
        Some(folder) => {
            let pattern = glob::Pattern::new(&text).attempt(invalid)?;
            let is_match = |path: &PathBuf| pattern.matches_path_with(path, options);
            let listed = files::list(folder).into_iter().flatten();
            listed.filter(is_match).collect()
        }
        None => glob::glob_with(&text, options)
            .attempt(invalid)?
            .flatten()
            .collect(),
    };
    let found = paths.iter().filter(|path| files::is_file(path));
    Ok(found.map(|path| path.as_path().into()).collect())
}
