//! The parts of Python's behaviour that show through Ansible.

mod bytes;
mod encoding;
mod literal;
mod print;
mod regex;
mod regex_syntax;
pub mod wildcard;

use std::cmp::Ordering;

pub use bytes::{
    each_character, from_bytes, from_characters, from_code_point, may_hold_bytes, to_bytes,
};
pub use encoding::Encoding;
pub use literal::{literal_eval, literal_or_json, unescape};
pub use print::{float_repr, repr, text_repr};
pub use regex::{Flags, Match, Regex};

use super::{Map, Value};

/// As `str.splitlines`.
pub fn split_lines(mut rest: &str, keep_ends: bool) -> Vec<&str> {
    let is_break = |c| {
        matches!(
            c,
            '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}'
        )
    };
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let end = rest.find(is_break).unwrap_or(rest.len());
        let next = end
            + if rest[end..].starts_with("\r\n") {
                2
            } else {
                rest[end..].chars().next().map_or(0, char::len_utf8)
            };
        lines.push(&rest[..if keep_ends { next } else { end }]);
        rest = &rest[next..];
    }
    lines
}

/// A mapping's entries as written, or sorted by key.
pub fn entries(map: &Map, sorted: bool) -> Vec<(&Value, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    if sorted {
        entries.sort_by(|(a, _), (b, _)| key_order(a, b));
    }
    entries
}

/// Numbers come before text, where Python would refuse to compare them.
fn key_order(a: &Value, b: &Value) -> Ordering {
    let number = |key: &Value| key.to_float().unwrap_or(f64::from(key.is_truthy()));
    match (a.as_str(), b.as_str()) {
        (None, None) => number(a).total_cmp(&number(b)),
        (a, b) => a.cmp(&b),
    }
}
