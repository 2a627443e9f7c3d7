//! Filters that reshape text.

use itertools::Itertools;

use super::Table;
use crate::call::Call;
use crate::item::{Dict, Item, checked_size};
use crate::python::{self, Time, text_methods};
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("lower", |input, call| {
        call.just(input.text()?.to_lowercase())
    }),
    ("upper", |input, call| {
        call.just(input.text()?.to_uppercase())
    }),
    ("capitalize", |input, call| {
        call.just(text_methods::capitalize(&input.text()?))
    }),
    ("title", title),
    ("trim", |input, call| {
        Ok(text_methods::strip(
            &input.text()?,
            "strip",
            call.bind(["chars"])?[0].optional_str()?,
        )
        .into())
    }),
    ("center", |input, call| {
        Ok(text_methods::pad(
            &input.text()?,
            "center",
            call.bind(["width"])?[0].size_or(80)?,
            " ",
        )
        .into())
    }),
    ("split", |input, call| {
        text_methods::split(input.str()?, false, call)
    }),
    ("replace", replace),
    ("indent", indent),
    ("format", format),
    ("truncate", truncate),
    ("quote", quote),
    ("comment", comment),
    ("wordcount", |input, call| {
        call.just(
            input
                .text()?
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty())
                .count(),
        )
    }),
    ("to_datetime", |input, call| {
        Ok(Time::parse(
            input.str()?,
            call.bind(["format"])?[0].str_or("%Y-%m-%d %H:%M:%S")?,
        )?
        .into())
    }),
    ("strftime", strftime),
];

fn title(input: &Item, call: &Call) -> Result<Item> {
    let text = input.text()?;
    call.just(
        text.split_inclusive(|c: char| c.is_whitespace() || "-({[<".contains(c))
            .map(|word| {
                let (first, rest) = word.split_at(word.chars().next().map_or(0, char::len_utf8));
                first.to_uppercase() + &rest.to_lowercase()
            })
            .collect::<String>(),
    )
}

fn replace(input: &Item, call: &Call) -> Result<Item> {
    let [old, new, count] = call.bind(["old", "new", "count"])?;
    Ok(text_methods::replace(
        &input.text()?,
        &old.required()?.text()?,
        &new.required()?.text()?,
        count,
    )?
    .into())
}

fn indent(input: &Item, call: &Call) -> Result<Item> {
    let [width, first, blank] = call.bind(["width", "first", "blank"])?;
    let indentation = match width.item {
        Some(Item::Text(text)) => text.to_string(),
        _ => " ".repeat(width.size_or(4)?),
    };
    let (text, first, blank) = (format!("{}\n", input.str()?), first.flag()?, blank.flag()?);
    checked_size(
        indentation.len() as i128 * kspray_data::python::split_lines(&text, false).len() as i128,
    )?;
    let mut lines = kspray_data::python::split_lines(&text, false)
        .into_iter()
        .enumerate()
        .map(|(index, line)| {
            let is_indented = if index == 0 {
                first
            } else {
                blank || !line.is_empty()
            };
            format!("{}{line}", if is_indented { &indentation } else { "" })
        });
    Ok(lines.join("\n").into())
}

fn format(input: &Item, call: &Call) -> Result<Item> {
    let values = match (call.positional, call.named) {
        (positional, []) => Item::tuple(positional),
        ([], named) => Dict::from_pairs(named.iter().cloned())?.into(),
        _ => bail!("it takes positional or named arguments, but not both"),
    };
    Ok(python::percent(&input.text()?, &values)?.into())
}

fn truncate(input: &Item, call: &Call) -> Result<Item> {
    let [length, split_words, end, leeway] = call.bind(["length", "killwords", "end", "leeway"])?;
    let (length, end) = (length.size_or(255)?, end.str_or("...")?);
    let Some(room) = length.checked_sub(end.chars().count()) else {
        bail!("the length is shorter than the ending");
    };
    if input.length()? <= length + leeway.size_or(5)? {
        return Ok(input.clone());
    }
    let start: String = input.str()?.chars().take(room).collect();
    let whole_words = start.rsplit_once(' ').map_or(&*start, |(words, _)| words);
    Ok(format!(
        "{}{end}",
        if split_words.flag()? {
            &start
        } else {
            whole_words
        }
    )
    .into())
}

/// The quoting ends up in files, so it is Python's, character for character.
fn quote(input: &Item, call: &Call) -> Result<Item> {
    let text = if matches!(input, Item::None) {
        "".into()
    } else {
        input.text()?
    };
    let is_safe = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    call.just(if is_safe {
        text.to_string()
    } else {
        format!("'{}'", text.replace('\'', r#"'"'"'"#))
    })
}

fn comment(input: &Item, call: &Call) -> Result<Item> {
    let [
        style,
        decoration,
        beginning,
        end,
        prefix,
        prefix_count,
        postfix,
        postfix_count,
        newline,
    ] = call.bind([
        "style",
        "decoration",
        "beginning",
        "end",
        "prefix",
        "prefix_count",
        "postfix",
        "postfix_count",
        "newline",
    ])?;
    let (opening, mark, closing) = match style.str_or("plain")? {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        other => bail!("unknown style `{other}`; there are plain, c, cblock, erlang and xml"),
    };
    let (mark, newline) = (decoration.str_or(mark)?, newline.str_or("\n")?);
    let line = |text: &str| {
        if text.is_empty() {
            String::new()
        } else {
            format!("{text}{newline}")
        }
    };
    let prefix = prefix.str_or(mark.trim_end())?;
    let mut out = line(beginning.str_or(opening)?);
    out += &if prefix == newline {
        newline.into()
    } else {
        line(prefix)
    }
    .repeat(prefix_count.size_or(1)?);
    let body = format!(
        "{mark}{}",
        input.str()?.replace(newline, &format!("{newline}{mark}"))
    );
    out += &body.replace(
        &format!("{mark}{newline}"),
        &format!("{}{newline}", mark.trim_end()),
    );
    out +=
        &format!("{newline}{}", postfix.str_or(mark.trim_end())?).repeat(postfix_count.size_or(1)?);
    let closing = end.str_or(closing)?;
    Ok(if closing.is_empty() {
        out
    } else {
        out + newline + closing
    }
    .into())
}

fn strftime(input: &Item, call: &Call) -> Result<Item> {
    let [second, utc] = call.bind(["second", "utc"])?;
    let second = second
        .given()
        .map(|second| {
            super::numbers::to_float(second).ok_or_else(|| second.expected("a count of seconds"))
        })
        .transpose()?;
    if second.is_none() {
        crate::trace::chance();
    }
    let format = match utc.flag()? && call.scope.dialect() >= crate::Dialect::V2_22 {
        true => &input.str()?.replace("%Z", "UTC"),
        false => input.str()?,
    };
    Ok(Time::format_instant(format, second, utc.flag()?)?.into())
}
