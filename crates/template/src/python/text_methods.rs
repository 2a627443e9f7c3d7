//! The methods of Python's `str`.

use super::format;
use crate::call::{Arg, Call};
use crate::item::{Dict, Item, checked_length, checked_size};
use kspray_data::error::Attempt;
use kspray_data::python::split_lines;
use kspray_data::{Result, Text, bail};

pub const NAMES: &[&str] = &[
    "capitalize",
    "casefold",
    "center",
    "count",
    "decode",
    "encode",
    "endswith",
    "expandtabs",
    "find",
    "format",
    "format_map",
    "hex",
    "index",
    "isalnum",
    "isalpha",
    "isascii",
    "isdecimal",
    "isdigit",
    "isidentifier",
    "islower",
    "isnumeric",
    "isprintable",
    "isspace",
    "istitle",
    "isupper",
    "join",
    "ljust",
    "lower",
    "lstrip",
    "partition",
    "removeprefix",
    "removesuffix",
    "replace",
    "rfind",
    "rindex",
    "rjust",
    "rpartition",
    "rsplit",
    "rstrip",
    "split",
    "splitlines",
    "startswith",
    "strip",
    "swapcase",
    "title",
    "translate",
    "upper",
    "zfill",
];

pub fn call(text: &Text, name: &str, call: &Call) -> Result<Item> {
    let all = |test: fn(char) -> bool| call.just(!text.is_empty() && text.chars().all(test));
    Ok(match name {
        "lower" | "casefold" => call.just(text.to_lowercase())?,
        "upper" => call.just(text.to_uppercase())?,
        "capitalize" => call.just(capitalize(text))?,
        "title" => call.just(title(text))?,
        "swapcase" => call.just(text.chars().map(swap_case).collect::<String>())?,
        "isalnum" => all(char::is_alphanumeric)?,
        "isalpha" => all(char::is_alphabetic)?,
        "isdecimal" | "isdigit" => all(|c| c.is_ascii_digit())?,
        "isnumeric" => all(char::is_numeric)?,
        "isspace" => all(char::is_whitespace)?,
        "isascii" => call.just(text.is_ascii())?,
        "isprintable" => call.just(!text.contains(char::is_control))?,
        "isidentifier" if text.starts_with(char::is_numeric) => false.into(),
        "isidentifier" => all(|c| c.is_alphanumeric() || c == '_')?,
        "islower" => call.just(is_lower(text))?,
        "isupper" => call.just(is_upper(text))?,
        "istitle" => {
            call.just(text.contains(char::is_uppercase) && title(text) == text.as_str())?
        }
        "encode" | "decode" => {
            check_encoding(call.bind(["encoding", "errors"])?[0].str_or("utf-8")?)?;
            text.clone().into()
        }
        "strip" | "lstrip" | "rstrip" => {
            strip(text, name, call.bind(["chars"])?[0].optional_str()?).into()
        }
        "removeprefix" => text
            .strip_prefix(call.only("prefix")?.str()?)
            .unwrap_or(text)
            .into(),
        "removesuffix" => text
            .strip_suffix(call.only("suffix")?.str()?)
            .unwrap_or(text)
            .into(),
        "split" | "rsplit" => split(text, name == "rsplit", call)?,
        "splitlines" => split_lines(text, call.bind(["keepends"])?[0].flag()?).into(),
        "partition" | "rpartition" => {
            partition(text, name == "rpartition", call.only("sep")?.str()?)?
        }
        "join" => {
            let items = call.only("iterable")?.items()?;
            let parts: Vec<_> = items.iter().map(Item::str).collect::<Result<_>>()?;
            join(&parts, text)?.into()
        }
        "replace" => {
            let [old, new, count] = call.bind(["old", "new", "count"])?;
            replace(text, old.str()?, new.str()?, count)?.into()
        }
        "center" | "ljust" | "rjust" => {
            let [width, fill] = call.bind(["width", "fillchar"])?;
            pad(text, name, width.size_or(0)?, fill.str_or(" ")?).into()
        }
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            let width = call.bind(["width"])?[0].size_or(0)?;
            let digits = pad(digits, "rjust", width.saturating_sub(sign.len()), "0");
            format!("{sign}{digits}").into()
        }
        "hex" => call.just(hex::encode(kspray_data::python::to_bytes(text)))?,
        "translate" => translate(text, call.only("table")?.dict()?)?.into(),
        "expandtabs" => {
            let size = call.bind(["tabsize"])?[0].size_or(8)?;
            checked_size(size as i128 * text.matches('\t').count() as i128)?;
            expand_tabs(text, size).into()
        }
        "format" => {
            let named = Dict::from_pairs(call.named.iter().cloned())?;
            format::braces(text, call.positional, &named)?.into()
        }
        "format_map" => format::braces(text, &[], call.only("mapping")?.dict()?)?.into(),
        _ => search(text, name, call)?,
    })
}

pub fn check_encoding(name: &str) -> Result<()> {
    match name.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" | "ascii" => Ok(()),
        _ => bail!("unsupported encoding `{name}`"),
    }
}

/// The methods that look for something between `start` and `end`.
fn search(text: &str, name: &str, call: &Call) -> Result<Item> {
    let [wanted, start, end] = call.bind(["sub", "start", "end"])?;
    let bound = |bound: Arg| -> Result<Option<usize>> {
        let length = || text.chars().count();
        Ok(bound.optional_int()?.map(|at| {
            at.try_into()
                .unwrap_or_else(|_| length().saturating_sub(at.unsigned_abs() as usize))
        }))
    };
    let offset = |index| char_offset(text, index);
    let start = bound(start)?.unwrap_or(0);
    let part = text
        .get(offset(start)..bound(end)?.map_or(text.len(), offset))
        .unwrap_or_default();
    if name.ends_with("with") {
        let options = match wanted.required()? {
            Item::Tuple(options) => options,
            only => std::slice::from_ref(only),
        };
        let options = options.iter().map(Item::str).collect::<Result<Vec<_>>>()?;
        let fits = |option: &str| match name {
            "startswith" => part.starts_with(option),
            _ => part.ends_with(option),
        };
        return Ok(options.into_iter().any(fits).into());
    }
    let found = if name.starts_with('r') {
        part.rfind(wanted.str()?)
    } else {
        part.find(wanted.str()?)
    };
    let found = found.map(|offset| start + part[..offset].chars().count());
    Ok(match name {
        "count" => part.matches(wanted.str()?).count().into(),
        "find" | "rfind" => found.map_or(Item::Int(-1), Item::from),
        _ => found.attempt(|| "substring not found")?.into(),
    })
}

/// Where the character at `index` starts, or else the end of the text.
pub fn char_offset(text: &str, index: usize) -> usize {
    let found = text.char_indices().nth(index);
    found.map_or(text.len(), |(offset, _)| offset)
}

pub fn is_lower(text: &str) -> bool {
    text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)
}

pub fn is_upper(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

pub fn split_first_char(text: &str) -> (&str, &str) {
    text.split_at(text.chars().next().map_or(0, char::len_utf8))
}

fn swap_case(c: char) -> String {
    if c.is_uppercase() {
        c.to_lowercase().to_string()
    } else {
        c.to_uppercase().to_string()
    }
}

pub fn capitalize(text: &str) -> String {
    let (first, rest) = split_first_char(text);
    // One letter may become several, as `ß` does.
    let first = first.to_uppercase();
    let (first, more) = split_first_char(&first);
    format!("{first}{}{}", more.to_lowercase(), rest.to_lowercase())
}

fn title(text: &str) -> String {
    text.split_inclusive(|c: char| !c.is_lowercase() && !c.is_uppercase())
        .map(capitalize)
        .collect()
}

pub fn strip<'a>(text: &'a str, method: &str, characters: Option<&str>) -> &'a str {
    let stripped =
        |c: char| characters.map_or(c.is_whitespace(), |characters| characters.contains(c));
    match method {
        "lstrip" => text.trim_start_matches(stripped),
        "rstrip" => text.trim_end_matches(stripped),
        _ => text.trim_matches(stripped),
    }
}

pub fn replace(text: &str, old: &str, new: &str, count: Arg) -> Result<String> {
    let count = count.int_or(-1)?.try_into().unwrap_or(usize::MAX);
    if new.len() > old.len() {
        checked_size(text.matches(old).take(count).count() as i128 * new.len() as i128)?;
    }
    Ok(text.replacen(old, new, count))
}

pub fn join(parts: &[&str], separator: &str) -> Result<String> {
    let size = |part: &&str| (part.len() + separator.len()) as i128;
    checked_size(parts.iter().map(size).sum())?;
    Ok(parts.join(separator))
}

pub fn split(text: &str, from_right: bool, call: &Call) -> Result<Item> {
    let [separator, most] = call.bind(["sep", "maxsplit"])?;
    let most = usize::try_from(most.int_or(-1)?).map_or(usize::MAX, |most| most + 1);
    let mut parts: Vec<&str> = match separator.optional_str()? {
        Some("") => bail!("the separator is empty"),
        Some(separator) if from_right => text.rsplitn(most, separator).collect(),
        Some(separator) => text.splitn(most, separator).collect(),
        None => words(text, from_right, most),
    };
    checked_length(parts.len() as i128)?;
    if from_right {
        parts.reverse();
    }
    Ok(parts.into())
}

fn words(mut rest: &str, from_right: bool, most: usize) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        let split = if from_right {
            rest = rest.trim_end();
            rest.rsplit_once(char::is_whitespace)
                .map(|(rest, word)| (word, rest))
        } else {
            rest = rest.trim_start();
            rest.split_once(char::is_whitespace)
        };
        let Some((word, after)) = split.filter(|_| words.len() + 1 < most) else {
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            return words;
        };
        words.push(word);
        rest = after;
    }
}

fn partition(text: &str, from_right: bool, separator: &str) -> Result<Item> {
    if separator.is_empty() {
        bail!("the separator is empty");
    }
    let found = if from_right {
        text.rsplit_once(separator)
    } else {
        text.split_once(separator)
    };
    Ok(Item::tuple(match found {
        Some((before, after)) => [before, separator, after],
        None if from_right => ["", "", text],
        None => [text, "", ""],
    }))
}

pub fn pad(text: &str, method: &str, width: usize, fill: &str) -> String {
    let missing = width.saturating_sub(text.chars().count());
    let left = match method {
        "ljust" => 0,
        "rjust" => missing,
        // An odd space goes left only when the width is odd too.
        _ => missing / 2 + (missing & width & 1),
    };
    format!("{}{text}{}", fill.repeat(left), fill.repeat(missing - left))
}

fn expand_tabs(text: &str, size: usize) -> String {
    let (mut out, mut column) = (String::new(), 0);
    for c in text.chars() {
        if c == '\t' {
            out += &" ".repeat(size - column % size.max(1));
        } else {
            out.push(c);
        }
        let restarts = matches!(c, '\t' | '\n' | '\r');
        column = if restarts { 0 } else { column + 1 };
    }
    out
}

/// `table` maps a character's number to text, to another number, or to `none`, which drops it.
fn translate(text: &str, table: &Dict) -> Result<String> {
    let mut out = String::new();
    for c in text.chars() {
        match table.get(&(c as usize).into())? {
            None => out.push(c),
            Some(Item::None) => {}
            Some(Item::Text(other)) => out += &other,
            Some(number) => out += &format::percent("%c", &number)?,
        }
        checked_size(out.len() as i128)?;
    }
    Ok(out)
}
