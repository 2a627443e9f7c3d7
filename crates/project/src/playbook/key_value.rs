//! `key=value` arguments, where quotes and templates hold words together.

use std::ops::Range;

use kspray_data::{Error, Map, Result, Text};

/// The `key=value` words of a line, and what is left of it.
#[derive(Debug, Default)]
pub struct Split {
    pub pairs: Map,
    pub rest: Option<Text>,
}

/// Takes every `key=value` word.
pub fn split(line: &Text) -> Result<Split> {
    let (words, balanced) = words(line);
    if !balanced {
        let error = Error::parse("a quote or template in these arguments is never closed");
        return Err(error.at(line.place()));
    }
    Ok(take_pairs(line, &words, |_| true))
}

/// Takes only the words whose key is one of `options`. The rest is a command, and keeps its spacing.
pub fn split_command(line: &Text, options: &[&str]) -> Split {
    take_pairs(line, &words(line).0, |key| options.contains(&key))
}

fn take_pairs(line: &Text, words: &[Range<usize>], wanted: impl Fn(&str) -> bool) -> Split {
    let mut pairs = Map::new();
    let mut rest = String::new();
    let mut done = 0;
    for word in words {
        let (gap, text) = (&line[done..word.start], &line[word.clone()]);
        done = word.end;
        if text == "\\" && line[done..].starts_with('\n') {
            done += 1;
            rest.push_str(gap);
        } else if let Some((key, value)) = pair(text).filter(|(key, _)| wanted(key)) {
            pairs.insert(line.derive(key), line.derive(unescape(unquote(value))));
            rest.extend(gap.matches('\n'));
        } else {
            rest.push_str(gap);
            rest.push_str(text);
        }
    }
    rest.push_str(&line[done..]);
    let rest = Some(rest.trim_start_matches(' ')).filter(|rest| !rest.trim().is_empty());
    Split {
        pairs,
        rest: rest.map(|rest| line.derive(rest)),
    }
}

/// Splits at the first `=` that is outside any template.
fn pair(word: &str) -> Option<(&str, &str)> {
    let (key, value) = word
        .match_indices('=')
        .map(|(at, _)| word.split_at(at))
        .find(|(key, _)| words(key).1)?;
    (!key.is_empty() && !key.ends_with('\\')).then(|| (key, &value[1..]))
}

/// The words of a line, and whether all its quotes and templates were closed.
fn words(line: &str) -> (Vec<Range<usize>>, bool) {
    let bytes = line.as_bytes();
    let (mut words, mut start) = (Vec::new(), None);
    let (mut quote, mut depth, mut at) = (None, 0_usize, 0);
    while at < bytes.len() {
        let byte = bytes[at];
        if quote.is_none() && depth == 0 && matches!(byte, b' ' | b'\n') {
            words.extend(start.take().map(|start| start..at));
            at += 1;
            continue;
        }
        start.get_or_insert(at);
        at += 1;
        match (byte, bytes.get(at)) {
            (b'\\', Some(b'"' | b'\'')) => at += 1,
            (b'"' | b'\'', _) if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => {}
            (b'{', Some(b'{' | b'%' | b'#')) => (depth, at) = (depth + 1, at + 1),
            (b'}' | b'%' | b'#', Some(b'}')) if depth > 0 => (depth, at) = (depth - 1, at + 1),
            _ => {}
        }
    }
    words.extend(start.map(|start| start..bytes.len()));
    (words, quote.is_none() && depth == 0)
}

fn unquote(value: &str) -> &str {
    let inner = |quote| {
        let inner = value.strip_prefix(quote)?.strip_suffix(quote)?;
        (!inner.ends_with('\\')).then_some(inner)
    };
    inner('"').or_else(|| inner('\'')).unwrap_or(value)
}

/// Reads Python's escapes. Any other backslash stays, so that regular expressions work.
fn unescape(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    let mut rest = value;
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, length) = escape(after).unwrap_or(('\\', 0));
        text.push_str(before);
        text.push(character);
        rest = &after[length..];
    }
    text + rest
}

fn escape(after: &str) -> Option<(char, usize)> {
    let hexadecimal = |digits: usize| {
        let code = u32::from_str_radix(after.get(1..=digits)?, 16).ok()?;
        Some((char::from_u32(code)?, digits + 1))
    };
    let character = match after.chars().next()? {
        'x' => return hexadecimal(2),
        'u' => return hexadecimal(4),
        'U' => return hexadecimal(8),
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        same @ ('\\' | '\'' | '"') => same,
        _ => return None,
    };
    Some((character, 1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use kspray_data::map;

    #[test]
    fn quotes_and_templates_hold_words_together() {
        let line = r#"a=1 b="x y" c={{ d | default('e f') }}/g h='' i=j=k m="1\n\d" {{ n == 1 }}"#;
        let found = split(&line.into()).unwrap();
        let pairs = map! {
            "a" => "1", "b" => "x y", "c" => "{{ d | default('e f') }}/g",
            "h" => "", "i" => "j=k", "m" => "1\n\\d",
        };
        assert_eq!(found.pairs, pairs);
        assert_eq!(found.rest.unwrap().as_str(), "{{ n == 1 }}");
        assert!(split(&"a='b".into()).is_err());
    }

    #[test]
    fn a_command_keeps_all_but_its_options() {
        let line = "chdir=/tmp X=1  echo 'creates=no' \\\n  it's\n";
        let found = split_command(&line.into(), &["chdir", "creates"]);
        assert_eq!(found.pairs, map! { "chdir" => "/tmp" });
        assert_eq!(
            found.rest.unwrap().as_str(),
            "X=1  echo 'creates=no'   it's\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_values_come_back(values in prop::collection::vec("[a-c é=\n'{}%]{0,8}", 1..4)) {
            let words = values.iter().enumerate().map(|(index, value)| format!("k{index}=\"{value}\""));
            let found = split(&itertools::join(words, " ").into()).unwrap();
            let found: Vec<_> = found.pairs.iter().map(|(_, value)| value.to_string()).collect();
            prop_assert_eq!(found, values);
        }

        #[test]
        fn a_command_without_options_is_unchanged(line in "[a-c][a-cé =\n'\"{}%#]{0,24}") {
            let found = split_command(&line.as_str().into(), &["chdir"]);
            prop_assert_eq!(found.rest.unwrap().to_string(), line);
        }
    }
}
