//! The types that YAML 1.1 gives to unquoted text.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Text, Value};

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("^(?:{text})$")).expect("a valid pattern")
}

static INT: LazyLock<Regex> = LazyLock::new(|| {
    pattern("[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)")
});
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*",
    )
});
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}|([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[Tt]|[ \t]+)([0-9]{1,2})(:[0-9]{2}:[0-9]{2})(?:\.([0-9]*))?(?:[ \t]*(Z|([-+])([0-9]{1,2})(:[0-9]{2})?))?",
    )
});

/// `None` for what stays text, which includes whole numbers beyond 64 bits.
pub fn resolve(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => f64::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => f64::NEG_INFINITY.into(),
        ".nan" | ".NaN" | ".NAN" => f64::NAN.into(),
        _ if !looks_numeric(text) => return None,
        _ if !text.starts_with('0')
            && !text.starts_with(['-', '+'])
            && let Ok(number) = text.parse() =>
        {
            Value::Int(number)
        }
        _ if INT.is_match(text) => int(text)?.into(),
        _ if FLOAT.is_match(text) => float(text)?.into(),
        _ => return None,
    })
}

/// Marks a date or a time, and spells it as Python's `isoformat` does. Other text stays as it is.
pub fn time_or_text(text: Text) -> Text {
    let Some(found) = looks_numeric(&text)
        .then(|| TIMESTAMP.captures(&text))
        .flatten()
    else {
        return text;
    };
    let part = |index| found.get(index).map(|it| it.as_str());
    let Some(year) = part(1) else {
        return text.clone().time();
    };
    let [month, day, hour, rest, fraction] =
        [2, 3, 4, 5, 6].map(|index| part(index).unwrap_or_default());
    let mut iso = format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}");
    let microseconds = format!(".{fraction:0<6.6}");
    if microseconds != ".000000" {
        iso += &microseconds;
    }
    if part(7).is_some() {
        let (sign, hours) = (part(8).unwrap_or("+"), part(9).unwrap_or("0"));
        iso += &format!("{sign}{hours:0>2}{}", part(10).unwrap_or(":00"));
    }
    text.derive(iso).time()
}

/// Whether a reader would take this text, unquoted, for something else.
pub fn needs_quotes(text: &str) -> bool {
    matches!(text, "<<" | "=")
        || resolve(text).is_some()
        || looks_numeric(text) && (INT.is_match(text) || TIMESTAMP.is_match(text))
}

fn looks_numeric(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
}

fn unsigned(text: &str) -> (i64, String) {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (sign, text.trim_start_matches(['-', '+']).replace('_', ""))
}

fn int(text: &str) -> Option<i64> {
    let (sign, digits) = unsigned(text);
    let size = if let Some(binary) = digits.strip_prefix("0b") {
        i64::from_str_radix(binary, 2).ok()?
    } else if let Some(hex) = digits.strip_prefix("0x") {
        i64::from_str_radix(hex, 16).ok()?
    } else if digits.starts_with('0') {
        i64::from_str_radix(&digits, 8).ok()?
    } else {
        digits.split(':').try_fold(0i64, |sum, part| {
            sum.checked_mul(60)?.checked_add(part.parse().ok()?)
        })?
    };
    Some(sign * size)
}

fn float(text: &str) -> Option<f64> {
    let (sign, digits) = unsigned(text);
    let size = digits.split(':').try_fold(0.0, |sum, part| {
        Some(sum * 60.0 + part.parse::<f64>().ok()?)
    })?;
    Some(sign as f64 * size)
}
