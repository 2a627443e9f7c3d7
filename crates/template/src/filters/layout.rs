//! Filters that fit text and values to a line width, as Python's `textwrap` and `pprint` do.

use itertools::Itertools;

use super::Table;
use crate::call::Call;
use crate::item::Item;
use crate::python::text_methods::char_offset;
use crate::trace;
use kspray_data::python::{Regex, split_lines, text_repr};
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("wordwrap", word_wrap),
    ("pprint", |input, call| match input {
        // Since 2.19, Ansible's lists and mappings are of types that `pprint` leaves alone.
        Item::List(_) | Item::Dict(_) if !call.is_older() => call.just(input.repr()?),
        _ => call.just(pretty(input, 0, 0)?),
    }),
];

const PRINT_WIDTH: usize = 80;

fn width_of(text: &str) -> usize {
    text.chars().count()
}

fn word_wrap(input: &Item, call: &Call) -> Result<Item> {
    let [width, break_long, separator, at_hyphens] = call.bind([
        "width",
        "break_long_words",
        "wrapstring",
        "break_on_hyphens",
    ])?;
    let wrapper = Wrapper {
        width: width.size_or(79)?,
        breaks_long_words: break_long.flag_or(true)?,
        breaks_at_hyphens: at_hyphens.flag_or(true)?,
    };
    if wrapper.width == 0 && !input.str()?.is_empty() {
        bail!("the width must be at least 1");
    }
    let separator = separator.str_or("\n")?;
    let paragraphs = split_lines(input.str()?, false)
        .into_iter()
        .map(|line| Ok(wrapper.wrap(line)?.join(separator)));
    paragraphs.process_results(|mut paragraphs| paragraphs.join(separator).into())
}

struct Wrapper {
    width: usize,
    breaks_long_words: bool,
    breaks_at_hyphens: bool,
}

impl Wrapper {
    /// Words and the runs of space between them, last first.
    fn pieces<'a>(&self, line: &'a str) -> Result<Vec<&'a str>> {
        const HYPHEN: &str = r#"(?:(?<=[^\d\W]{2})|(?<=[^\d\W]-[^\d\W]))-(?=[^\d\W]-?[^\d\W])|(?<=[\w!"'&.,?])-{2,}(?=\w)"#;
        let mut cuts = vec![0, line.len()];
        for space in Regex::new(r"[\t ]+")?.find_all(line)? {
            cuts.extend([space.range().start, space.range().end]);
        }
        if self.breaks_at_hyphens && line.contains('-') {
            for hyphen in Regex::new(HYPHEN)?.find_all(line)? {
                cuts.push(hyphen.range().end);
                cuts.extend((hyphen.as_str().len() > 1).then_some(hyphen.range().start));
            }
        }
        let cuts = cuts.into_iter().sorted().rev().dedup().tuple_windows();
        Ok(cuts.map(|(end, start)| &line[start..end]).collect())
    }

    fn wrap(&self, text: &str) -> Result<Vec<String>> {
        let is_space = |piece: &mut &str| piece.trim().is_empty();
        let (mut pieces, mut lines) = (self.pieces(text)?, Vec::new());
        while !pieces.is_empty() {
            if !lines.is_empty() {
                pieces.pop_if(is_space);
            }
            let (mut line, mut room) = (Vec::new(), self.width);
            while let Some(piece) = pieces.pop_if(|piece| piece.chars().nth(room).is_none()) {
                room -= width_of(piece);
                line.push(piece);
            }
            if let Some(long) = pieces.pop_if(|piece| {
                piece.chars().nth(self.width).is_some()
                    && (self.breaks_long_words || line.is_empty())
            }) {
                let (head, rest) = long.split_at(self.cut(long, room));
                line.extend((!head.is_empty()).then_some(head));
                pieces.extend((!rest.is_empty()).then_some(rest));
            }
            line.pop_if(is_space);
            lines.extend((!line.is_empty()).then(|| line.concat()));
        }
        Ok(lines)
    }

    /// Where to cut a word that is longer than a line.
    fn cut(&self, word: &str, room: usize) -> usize {
        if !self.breaks_long_words {
            return word.len();
        }
        let end = char_offset(word, room);
        match word[..end].rfind('-') {
            Some(hyphen) if self.breaks_at_hyphens && word[..hyphen].contains(|c| c != '-') => {
                hyphen + 1
            }
            _ => end,
        }
    }
}

fn sorted_pairs(item: &Item) -> Result<Vec<(Item, Item)>> {
    let pairs = item.dict()?.pairs();
    Ok(Item::sorted(pairs.clone(), false, |(key, _)| Ok(key.clone())).unwrap_or(pairs))
}

/// The brackets of a list, tuple or mapping, and each entry with the text before it.
type Contents = ([&'static str; 2], Vec<(String, Item)>);

fn contents(item: &Item) -> Result<Option<Contents>> {
    let bare = |items: Vec<Item>| items.into_iter().map(|it| (String::new(), it)).collect();
    Ok(Some(match item {
        Item::List(list) => (["[", "]"], bare(list.items())),
        Item::Tuple(items) if items.len() == 1 => (["(", ",)"], bare(items.to_vec())),
        Item::Tuple(items) => (["(", ")"], bare(items.to_vec())),
        Item::Dict(_) => {
            let entries = sorted_pairs(item)?
                .into_iter()
                .map(|(key, value)| Ok((key.repr()? + ": ", value)));
            (["{", "}"], entries.collect::<Result<_>>()?)
        }
        _ => return Ok(None),
    }))
}

fn on_one_line(item: &Item) -> Result<String> {
    let Some(([open, close], entries)) = contents(item)? else {
        return item.repr();
    };
    let entries = entries
        .into_iter()
        .map(|(label, each)| Ok(label + &trace::nested(|| on_one_line(&each))?));
    entries.process_results(|mut entries| format!("{open}{}{close}", entries.join(", ")))
}

/// `item` when it starts at column `indent`, and `after` more characters must fit on its last line.
fn pretty(item: &Item, indent: usize, after: usize) -> Result<String> {
    let line = on_one_line(item)?;
    if indent + width_of(&line) + after <= PRINT_WIDTH {
        return Ok(line);
    }
    if let Some(([open, close], entries)) = contents(item)? {
        let lines = entries.iter().enumerate().map(|(index, (label, each))| {
            let is_last = index + 1 == entries.len();
            let after = if is_last { after + close.len() } else { 1 };
            Ok(label.clone() + &pretty(each, indent + 1 + width_of(label), after)?)
        });
        let separator = format!(",\n{}", " ".repeat(indent + 1));
        return lines
            .process_results(|mut lines| format!("{open}{}{close}", lines.join(&separator)));
    }
    let Some(text) = item.as_str() else {
        return Ok(line);
    };
    let is_alone = indent == 0;
    let (indent, after) = (indent.max(1), after + usize::from(is_alone));
    let parts = literals(text, PRINT_WIDTH.saturating_sub(indent), after)?;
    Ok(match parts.len() {
        0 | 1 => line,
        _ if is_alone => format!("({})", parts.join("\n ")),
        _ => parts.join(&format!("\n{}", " ".repeat(indent))),
    })
}

/// Long text as adjacent string literals, cut after line breaks and spaces.
fn literals(text: &str, room: usize, after: usize) -> Result<Vec<String>> {
    let (lines, mut parts) = (split_lines(text, true), Vec::new());
    for (number, line) in lines.iter().enumerate() {
        let (words, mut part) = (Regex::new(r"\S+\s*|\s+")?.find_all(line)?, String::new());
        for (index, word) in words.iter().enumerate() {
            let is_last = number + 1 == lines.len() && index + 1 == words.len();
            let width = width_of(&text_repr(&format!("{part}{}", word.as_str())));
            if !part.is_empty() && width + usize::from(is_last) * after > room {
                parts.push(text_repr(&std::mem::take(&mut part)));
            }
            part += word.as_str();
        }
        parts.push(text_repr(&part));
    }
    Ok(parts)
}
