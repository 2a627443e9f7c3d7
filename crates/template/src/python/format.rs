//! `'%s' % x` and `'{}'.format(x)`.

use std::sync::LazyLock;

use regex::Regex;

use super::access;
use super::format_spec::{self, Spec};
use crate::item::{Dict, Item};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn replace_all(
    regex: &Regex,
    text: &str,
    mut replace: impl FnMut(&regex::Captures) -> Result<String>,
) -> Result<String> {
    let (mut out, mut done) = (String::new(), 0);
    for found in regex.captures_iter(text) {
        out += &text[done..found.get_match().start()];
        out += &replace(&found)?;
        done = found.get_match().end();
    }
    Ok(out + &text[done..])
}

pub fn percent(text: &str, values: &Item) -> Result<String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)%(?:\(([^)]*)\))?([-+ #0]*)(\*|[0-9]{1,6})?(?:\.(\*|[0-9]{0,3}))?[hlL]?(.?)")
    });
    let mut remaining = match values {
        Item::Tuple(items) => items.iter(),
        _ => std::slice::from_ref(values).iter(),
    };
    let out = replace_all(&FIELD, text, |field| {
        let (flags, kind) = (&field[2], field[5].chars().next());
        let kind = kind.attempt(|| "the format ends with `%`")?;
        if kind == '%' {
            return Ok("%".into());
        }
        let mut next = || {
            remaining
                .next()
                .attempt(|| "not enough values for the format")
        };
        let mut size = |index| -> Result<_> {
            Ok(match field.get(index).map(|part| part.as_str()) {
                Some("*") => Some(next()?.int()?.clamp(0, u16::MAX.into()) as usize),
                digits => digits.map(|digits| digits.parse().unwrap_or(0)),
            })
        };
        let (width, precision) = (size(3)?.unwrap_or(0), size(4)?);
        let item = match field.get(1) {
            Some(key) => values
                .dict()?
                .field(key.as_str())
                .attempt(|| format!("no value named `{}` for the format", key.as_str()))?,
            None => next()?.clone(),
        };
        let (kind, item) = match (kind, item) {
            ('s', item) => ('s', item.text()?.into()),
            ('r' | 'a', item) => ('s', item.repr()?.into()),
            ('d' | 'i' | 'u', Item::Float(number)) => ('d', Item::Int(number as i128)),
            ('i' | 'u', item) => ('d', item),
            other => other,
        };
        let zeros = flags.contains('0') && !flags.contains('-') && kind != 's';
        let align = if flags.contains('-') {
            '<'
        } else if zeros {
            '='
        } else {
            '>'
        };
        let sign = "+ ".chars().find(|&flag| flags.contains(flag));
        Spec {
            fill: zeros.then_some('0'),
            align: Some(align),
            sign: sign.map_or("", format_spec::sign),
            alternate: flags.contains('#'),
            width,
            grouping: None,
            precision,
            kind: Some(kind),
        }
        .write(&item)
    })?;
    if remaining.next().is_some() && !matches!(values, Item::Dict(_) | Item::List(_)) {
        bail!("too many values for the format");
    }
    Ok(out)
}

pub fn braces(text: &str, positional: &[Item], named: &Dict) -> Result<String> {
    Fields {
        positional,
        named,
        used: 0,
    }
    .fill(text)
}

struct Fields<'a> {
    positional: &'a [Item],
    named: &'a Dict,
    used: usize,
}

impl Fields<'_> {
    fn fill(&mut self, text: &str) -> Result<String> {
        static FIELD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"\{\{|\}\}|\{([^{}!:]*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]")
        });
        replace_all(&FIELD, text, |field| {
            let Some(name) = field.get(1) else {
                return field[0]
                    .get(1..)
                    .filter(|brace| !brace.is_empty())
                    .map(String::from)
                    .attempt(|| "a single brace in the format");
            };
            let item = self.value(name.as_str())?;
            let item = match field.get(2).map(|conversion| conversion.as_str()) {
                Some("s") => item.text()?.into(),
                Some(_) => item.repr()?.into(),
                None => item,
            };
            let spec = self.fill(field.get(3).map_or("", |spec| spec.as_str()))?;
            match &item {
                _ if spec.is_empty() => Ok(item.text()?.to_string()),
                Item::Time(time) => Ok(time.format(&spec)),
                Item::None | Item::List(_) | Item::Tuple(_) | Item::Dict(_) => {
                    bail!("a '{}' cannot have the format `{spec}`", item.type_name())
                }
                _ => Spec::parse(&spec)?.write(&item),
            }
        })
    }

    /// A field such as ``, `0`, `name.part` or `0[key]`.
    fn value(&mut self, name: &str) -> Result<Item> {
        let mut parts = name
            .split(['.', '['])
            .map(|part| part.trim_end_matches(']'));
        let first = match parts.next().unwrap_or_default() {
            "" => {
                self.used += 1;
                self.positional.get(self.used - 1).cloned()
            }
            first if let Ok(index) = first.parse::<usize>() => self.positional.get(index).cloned(),
            first => self.named.field(first),
        };
        let first = first.attempt(|| format!("no value for `{{{name}}}`"))?;
        parts.try_fold(first, |owner, part| access::path(&owner, &part.into()))
    }
}
