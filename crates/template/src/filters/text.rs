//! Filters that reshape text.

use itertools::Itertools;

use super::Table;
use crate::call::Call;
use crate::item::{Dict, Item, checked_size};
use crate::python::{self, Time, text_methods};
use kspray_data::python::split_lines;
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
        let (text, [characters]) = (input.text()?, call.bind(["chars"])?);
        Ok(text_methods::strip(&text, "strip", characters.optional_str()?).into())
    }),
    ("center", |input, call| {
        let (text, [width]) = (input.text()?, call.bind(["width"])?);
        Ok(text_methods::pad(&text, "center", width.size_or(80)?, " ").into())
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
        let text = input.text()?;
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        call.just(words.filter(|word| !word.is_empty()).count())
    }),
    ("to_datetime", |input, call| {
        let (text, [format]) = (input.str()?, call.bind(["format"])?);
        Ok(Time::parse(text, format.str_or("%Y-%m-%d %H:%M:%S")?)?.into())
    }),
    ("strftime", strftime),
];

fn title(input: &Item, call: &Call) -> Result<Item> {
    let text = input.text()?;
    let words = text.split_inclusive(|c: char| c.is_whitespace() || "-({[<".contains(c));
    let titled = words
        .map(text_methods::split_first_char)
        .map(|(first, rest)| first.to_uppercase() + &rest.to_lowercase());
    call.just(titled.collect::<String>())
}

fn replace(input: &Item, call: &Call) -> Result<Item> {
    let [old, new, count] = call.bind(["old", "new", "count"])?;
    let text = input.text()?;
    let (old, new) = (old.required()?.text()?, new.required()?.text()?);
    Ok(text_methods::replace(&text, &old, &new, count)?.into())
}

fn indent(input: &Item, call: &Call) -> Result<Item> {
    let [width, first, blank] = call.bind(["width", "first", "blank"])?;
    let indentation = match width.item {
        Some(Item::Text(text)) => text.to_string(),
        _ => " ".repeat(width.size_or(4)?),
    };
    let (text, first, blank) = (format!("{}\n", input.str()?), first.flag()?, blank.flag()?);
    let lines = split_lines(&text, false);
    checked_size(indentation.len() as i128 * lines.len() as i128)?;
    let mut lines = lines.into_iter().enumerate().map(|(index, line)| {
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
    let kept = match (split_words.flag()?, start.rsplit_once(' ')) {
        (false, Some((whole_words, _))) => whole_words,
        _ => &start,
    };
    Ok(format!("{kept}{end}").into())
}

/// The quoting ends up in files, so it is Python's, character for character.
fn quote(input: &Item, call: &Call) -> Result<Item> {
    let text = match input {
        Item::None => "".into(),
        _ => input.text()?,
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    let is_safe = !text.is_empty() && text.chars().all(is_plain);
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
    let line = |text: &str| match text {
        "" => String::new(),
        _ => format!("{text}{newline}"),
    };
    let bare_mark = mark.trim_end();
    let prefix = match prefix.str_or(bare_mark)? {
        prefix if prefix == newline => newline.into(),
        prefix => line(prefix),
    };
    let mut out = line(beginning.str_or(opening)?) + &prefix.repeat(prefix_count.size_or(1)?);
    let body = input.str()?.replace(newline, &format!("{newline}{mark}"));
    let (empty_line, bare_line) = (format!("{mark}{newline}"), format!("{bare_mark}{newline}"));
    out += &format!("{mark}{body}").replace(&empty_line, &bare_line);
    out += &format!("{newline}{}", postfix.str_or(bare_mark)?).repeat(postfix_count.size_or(1)?);
    let closing = end.str_or(closing)?;
    if !closing.is_empty() {
        out.extend([newline, closing]);
    }
    Ok(out.into())
}

fn strftime(input: &Item, call: &Call) -> Result<Item> {
    let [second, utc] = call.bind(["second", "utc"])?;
    let second = second.optional(|second| {
        super::numbers::to_float(second).ok_or_else(|| second.expected("a count of seconds"))
    })?;
    if second.is_none() {
        crate::trace::chance();
    }
    let format = match utc.flag()? && call.scope.dialect() >= crate::Dialect::V2_22 {
        true => &input.str()?.replace("%Z", "UTC"),
        false => input.str()?,
    };
    Ok(Time::format_instant(format, second, utc.flag()?)?.into())
}
