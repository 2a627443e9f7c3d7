//! Python's `repr`.

use std::fmt::Write;

use itertools::Itertools;

use crate::Value;

pub fn repr(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Omit => "<<Omit>>".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => float_repr(*number),
        Value::Text(text) | Value::Encrypted(text) => text_repr(text),
        Value::List(list) => format!("[{}]", list.iter().map(repr).join(", ")),
        Value::Map(map) => {
            let mut entries = map
                .iter()
                .map(|(key, value)| format!("{}: {}", repr(key), repr(value)));
            format!("{{{}}}", entries.join(", "))
        }
    }
}

pub fn float_repr(number: f64) -> String {
    // Rust's `Debug` picks the same digits and the same notation, and differs only in the exponent.
    let text = format!("{number:?}").to_lowercase();
    match text
        .split_once('e')
        .map(|(digits, power)| (digits, power.parse::<i32>()))
    {
        Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
        _ => text,
    }
}

pub fn text_repr(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut out = String::from(quote);
    super::each_character(text, |c| {
        let c = match c {
            Ok(c) => c,
            Err(surrogate) => return out += &format!("\\u{surrogate:04x}"),
        };
        let invisible = c.is_control()
            || c.is_whitespace()
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{f0000}'..);
        let _ = match c {
            '\n' | '\r' | '\t' | '\\' => write!(out, "{}", c.escape_default()),
            _ if c == quote => write!(out, "\\{c}"),
            _ if c == ' ' || !invisible => out.write_char(c),
            ..='\u{ff}' => write!(out, "\\x{:02x}", c as u32),
            ..='\u{ffff}' => write!(out, "\\u{:04x}", c as u32),
            _ => write!(out, "\\U{:08x}", c as u32),
        };
    });
    out.push(quote);
    out
}
