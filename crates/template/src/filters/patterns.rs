//! Filters with regular expressions.

use super::Table;
use crate::call::{Arg, Call};
use crate::item::Item;
use kspray_data::python::{Flags, Regex};
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("regex_replace", replace),
    ("regex_search", search),
    ("regex_findall", find_all),
    ("regex_escape", escape),
];

pub fn pattern(source: &str, ignore_case: Arg, multiline: Arg) -> Result<Regex> {
    let flags = Flags {
        ignore_case: ignore_case.flag()?,
        multiline: multiline.flag()?,
        dot_all: false,
    };
    Regex::with_flags(source, flags)
}

fn replace(input: &Item, call: &Call) -> Result<Item> {
    let [
        source,
        replacement,
        ignore_case,
        multiline,
        count,
        mandatory,
    ] = call.bind([
        "pattern",
        "replacement",
        "ignorecase",
        "multiline",
        "count",
        "mandatory_count",
    ])?;
    let regex = pattern(source.str_or("")?, ignore_case, multiline)?;
    let (text, replaced) =
        regex.sub(&input.text()?, replacement.or("").str()?, count.size_or(0)?)?;
    match mandatory.size_or(0)? {
        wanted if wanted != 0 && wanted != replaced => bail!(
            "`{}` should match {wanted} times, but matches {replaced} times",
            regex.as_str()
        ),
        _ => Ok(text.into()),
    }
}

fn search(input: &Item, call: &Call) -> Result<Item> {
    let [source, ignore_case, multiline] = call.options(["regex", "ignorecase", "multiline"])?;
    let source = call
        .positional
        .first()
        .map_or_else(|| source.str(), Item::str)?;
    let text = input.text()?;
    let mut groups = Vec::new();
    for reference in call.positional.iter().skip(1) {
        let Some(name) = reference.str()?.strip_prefix('\\') else {
            bail!(r"a group is given as '\1' or '\g<name>', not {reference:?}")
        };
        let inner = name.strip_prefix("g<").and_then(|it| it.strip_suffix('>'));
        groups.push(inner.unwrap_or(name));
    }
    match pattern(source, ignore_case, multiline)?.search(&text)? {
        None => Ok(Item::None),
        Some(found) if groups.is_empty() => Ok(found.as_str().into()),
        Some(found) => groups.into_iter().map(|name| found.group(name)).collect(),
    }
}

fn find_all(input: &Item, call: &Call) -> Result<Item> {
    let [source, multiline, ignore_case] = call.bind(["regex", "multiline", "ignorecase"])?;
    let text = input.text()?;
    let all = pattern(source.str()?, ignore_case, multiline)?
        .find_all(&text)?
        .into_iter()
        .map(|found| match &found.groups()[..] {
            [] => found.as_str().into(),
            [only] => only.unwrap_or_default().into(),
            groups => Item::tuple(groups.iter().map(|group| group.unwrap_or_default())),
        });
    Ok(all.collect())
}

fn escape(input: &Item, call: &Call) -> Result<Item> {
    let text = input.text()?;
    let special = match call.bind(["re_type"])?[0].str_or("python")? {
        "python" => return Ok(Regex::escape(&text).into()),
        "posix_basic" => r"([].[^$*\\])",
        "posix_extended" => r"([].[^$*+?{}()|\\])",
        other => bail!("unsupported re_type `{other}`"),
    };
    Ok(Regex::new(special)?.sub(&text, r"\\\1", 0)?.0.into())
}
