//! JSON as Python reads and writes it.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Value, python};
use crate::error::Attempt;
use crate::{Error, Result};

/// Parses data: nothing in it is trusted.
pub fn parse(text: &str) -> Result<Value> {
    let text = long_numbers_quoted(text.trim_start_matches('\u{feff}'));
    serde_json::from_str(&surrogates_read(&text))
        .map_err(|error| Error::parse(format!("invalid JSON: {error}")))
}

/// Python writes a byte that is not UTF-8 as a lone surrogate, which serde refuses.
fn surrogates_read(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"\\\\|\\u(?i:(d[89ab][0-9a-f]{2})(?-i:\\u)(d[c-f][0-9a-f]{2})|(dc[89a-f][0-9a-f]))",
        )
        .expect("valid")
    });
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| {
        let unit = |group| u32::from_str_radix(found.get(group)?.as_str(), 16).ok();
        let pair = || Some(0x10000 + ((unit(1)? & 0x3ff) << 10 | unit(2)? & 0x3ff));
        (unit(3).or_else(pair).and_then(python::from_code_point))
            .unwrap_or_else(|| found[0].to_owned())
    })
}

/// A whole number past 64 bits, such as a key's modulus, keeps its digits as text, as it does in YAML.
fn long_numbers_quoted(json: &str) -> Cow<'_, str> {
    static LONG: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]{19}").expect("valid"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"?|(-?[1-9][0-9]*)([.eE][-+.eE0-9]*)?|0[-+.eE0-9]*"#)
            .expect("valid")
    });
    if !LONG.is_match(json) {
        return json.into();
    }
    TOKEN.replace_all(json, |token: &Captures| {
        match (token.get(1), token.get(2)) {
            (Some(whole), None) if whole.as_str().parse::<i64>().is_err() => {
                format!("\"{}\"", whole.as_str())
            }
            _ => token[0].to_owned(),
        }
    })
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub indent: Option<usize>,
    pub sort_keys: bool,
    pub ensure_ascii: bool,
}

/// What `json.dumps` does unless it is told otherwise.
pub const ASCII: Style = Style {
    indent: None,
    sort_keys: false,
    ensure_ascii: true,
};

/// For people to read.
pub const NICE: Style = Style {
    indent: Some(4),
    sort_keys: true,
    ensure_ascii: false,
};

/// Python's `json.dumps`.
pub fn dump(value: &Value, style: Style) -> String {
    let comma = if style.indent.is_some() { "," } else { ", " };
    dump_separated(value, style, [comma, ": "])
}

/// `json.dumps` with its `separators`: the one between items, and the one after a key.
pub fn dump_separated(value: &Value, style: Style, [comma, colon]: [&str; 2]) -> String {
    let mut writer = Writer {
        text: String::new(),
        style,
        comma,
        colon,
        depth: 0,
    };
    writer.value(value);
    writer.text
}

/// Any serialisable thing as data. `Value` itself implements `Serialize` and `Deserialize`.
pub fn to_value(data: &impl serde::Serialize) -> Result<Value> {
    serde_json::to_value(data)
        .and_then(serde_json::from_value)
        .attempt(|| "cannot convert to a value")
}

struct Writer<'a> {
    text: String,
    style: Style,
    comma: &'a str,
    colon: &'a str,
    depth: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Null | Value::Omit => self.text += "null",
            Value::Bool(flag) => self.text += if *flag { "true" } else { "false" },
            Value::Int(_) | Value::Float(_) => {
                self.text += &value
                    .to_string()
                    .replace("inf", "Infinity")
                    .replace("nan", "NaN")
            }
            Value::Text(text) => self.string(text),
            Value::Encrypted(text) => {
                self.value(&crate::map! { super::serialize::VAULT_KEY => text }.into())
            }
            Value::List(list) => self.collection(['[', ']'], list.iter(), Self::value),
            Value::Map(map) => {
                let entries = python::entries(map, self.style.sort_keys);
                self.collection(['{', '}'], entries.into_iter(), |writer, (key, value)| {
                    match key.as_str() {
                        Some(key) => writer.string(key),
                        None => writer.string(&dump(key, Style::default())),
                    }
                    writer.text += writer.colon;
                    writer.value(value);
                });
            }
        }
    }

    fn collection<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl ExactSizeIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        let is_empty = items.len() == 0;
        self.text.push(open);
        self.depth += 1;
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.text += self.comma;
            }
            self.new_line();
            write(self, item);
        }
        self.depth -= 1;
        if !is_empty {
            self.new_line();
        }
        self.text.push(close);
    }

    fn new_line(&mut self) {
        if let Some(indent) = self.style.indent {
            self.text.push('\n');
            self.text
                .extend(std::iter::repeat_n(' ', indent * self.depth));
        }
    }

    fn string(&mut self, text: &str) {
        self.text.push('"');
        if self.style.ensure_ascii {
            python::each_character(text, |c| match c {
                Ok(c) => self.character(c),
                Err(surrogate) => self.text += &format!("\\u{surrogate:04x}"),
            });
        } else {
            text.chars().for_each(|c| self.character(c));
        }
        self.text.push('"');
    }

    fn character(&mut self, c: char) {
        match c {
            '"' => self.text += "\\\"",
            '\\' => self.text += "\\\\",
            '\n' => self.text += "\\n",
            '\r' => self.text += "\\r",
            '\t' => self.text += "\\t",
            '\x08' => self.text += "\\b",
            '\x0c' => self.text += "\\f",
            _ if c < ' ' || c > '~' && self.style.ensure_ascii => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = write!(self.text, "\\u{unit:04x}");
                }
            }
            _ => self.text.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_keep_every_digit() {
        let long = "7".repeat(617);
        let json = format!(
            r#"[{long}, -9223372036854775809, 9223372036854775807, "\" {long}", 0.{long}, 1.5e0000000000000000000001]"#
        );
        assert_eq!(
            dump(&parse(&json).unwrap(), Style::default()),
            format!(
                r#"["{long}", "-9223372036854775809", 9223372036854775807, "\" {long}", 0.7777777777777778, 15.0]"#
            )
        );
    }

    #[test]
    fn writes_as_python_does() {
        let value = parse(r#"{"b": [1, 2.0, 1e20, null], "a": {}, "é": "😀\n"}"#).unwrap();
        let ascii = Style {
            ensure_ascii: true,
            ..Style::default()
        };
        assert_eq!(
            dump(&value, ascii),
            r#"{"b": [1, 2.0, 1e+20, null], "a": {}, "\u00e9": "\ud83d\ude00\n"}"#
        );
        let nice = Style {
            indent: Some(1),
            sort_keys: true,
            ensure_ascii: false,
        };
        assert_eq!(
            dump(&parse(r#"{"b": [1], "a": []}"#).unwrap(), nice),
            "{\n \"a\": [],\n \"b\": [\n  1\n ]\n}"
        );
    }
}
