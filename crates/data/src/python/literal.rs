//! Python's `ast.literal_eval`.

use crate::{Map, Value};

const DEEPEST: usize = 100;

/// The value of a Python literal, or `None` if the text is not one. Tuples and sets become lists.
/// Text in the result is untrusted.
pub fn literal_eval(text: &str) -> Option<Value> {
    read(text, false)
}

/// `literal_eval` that also knows JSON's `true`, `false` and `null`.
pub fn literal_or_json(text: &str) -> Option<Value> {
    read(text, true)
}

fn read(text: &str, json_words: bool) -> Option<Value> {
    let mut reader = Reader {
        rest: text,
        depth: 0,
        json_words,
    };
    let value = reader.tuple(None)?;
    reader.rest.is_empty().then_some(value)
}

/// Reads the backslash escapes of a Python string. Unknown ones stay as they are.
pub fn unescape(text: &str) -> Option<String> {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out += before;
        let code =
            |digits: &str, radix| super::from_code_point(u32::from_str_radix(digits, radix).ok()?);
        let length = match after.chars().next() {
            Some('\n') => 1,
            Some(c) if let Some(index) = "\\'\"abfnrtv".find(c) => {
                out.push(b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index] as char);
                1
            }
            Some(c) if let Some(index) = "xuU".find(c) => {
                let end = 1 + (2 << index);
                out += &code(after.get(1..end)?, 16)?;
                end
            }
            Some('0'..='7') => {
                let end = after.chars().take(3).take_while(|c| c.is_digit(8)).count();
                out += &code(&after[..end], 8)?;
                end
            }
            _ => {
                out.push('\\');
                0
            }
        };
        rest = &after[length..];
    }
    Some(out + rest)
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
    json_words: bool,
}

impl Reader<'_> {
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self
                .rest
                .split_once('\n')
                .map_or("", |(_, rest)| rest)
                .trim_start();
        }
    }

    fn eat(&mut self, token: char) -> bool {
        self.skip_space();
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn ends(&mut self, close: Option<char>) -> bool {
        self.skip_space();
        close.map_or(self.rest.is_empty(), |close| self.eat(close))
    }

    /// The items after those in `items`, up to `close`.
    fn items(&mut self, mut items: Vec<Value>, close: Option<char>) -> Option<Value> {
        while !self.ends(close) {
            if !items.is_empty() {
                self.eat(',').then_some(())?;
                if self.ends(close) {
                    break;
                }
            }
            items.push(self.value()?);
        }
        Some(items.into())
    }

    fn tuple(&mut self, close: Option<char>) -> Option<Value> {
        let first = self.value()?;
        if self.ends(close) {
            Some(first)
        } else {
            self.items(vec![first], close)
        }
    }

    fn dict_or_set(&mut self) -> Option<Value> {
        let mut map = Map::new();
        while !self.eat('}') {
            let key = self
                .value()
                .filter(|key| !matches!(key, Value::Map(_) | Value::List(_)))?;
            if !self.eat(':') {
                return map.is_empty().then(|| self.items(vec![key], Some('}')))?;
            }
            map.insert(key, self.value()?);
            if !self.eat(',') && !self.rest.starts_with('}') {
                return None;
            }
        }
        Some(map.into())
    }

    fn value(&mut self) -> Option<Value> {
        self.depth += 1;
        let value = if self.depth > DEEPEST {
            None
        } else if self.eat('[') {
            self.items(Vec::new(), Some(']'))
        } else if self.eat('{') {
            self.dict_or_set()
        } else if self.eat('(') {
            if self.eat(')') {
                Some(Vec::<Value>::new().into())
            } else {
                self.tuple(Some(')'))
            }
        } else if let Some(mut text) = self.string() {
            while let Some(more) = self.string() {
                text += &more;
            }
            Some(text.into())
        } else {
            self.word()
        };
        self.depth -= 1;
        value
    }

    fn string(&mut self) -> Option<String> {
        self.skip_space();
        let quoted = self
            .rest
            .strip_prefix(['r', 'R', 'u', 'U', 'b', 'B'])
            .unwrap_or(self.rest);
        let quote = ["'''", "\"\"\"", "'", "\""]
            .into_iter()
            .find(|quote| quoted.starts_with(quote))?;
        let body = &quoted[quote.len()..];
        let mut characters = body.char_indices();
        let end = loop {
            match characters.next()? {
                (_, '\\') => drop(characters.next()),
                (_, '\n') if quote.len() == 1 => return None,
                (index, _) if body[index..].starts_with(quote) => break index,
                _ => {}
            }
        };
        let text = if self.rest.starts_with(['r', 'R']) {
            body[..end].into()
        } else {
            unescape(&body[..end])?
        };
        self.rest = &body[end + quote.len()..];
        Some(text)
    }

    fn word(&mut self) -> Option<Value> {
        let end = self
            .rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"+-._".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        match word {
            "True" => Some(true.into()),
            "False" => Some(false.into()),
            "None" => Some(Value::Null),
            "true" | "false" if self.json_words => Some((word == "true").into()),
            "null" if self.json_words => Some(Value::Null),
            _ => number(word),
        }
    }
}

fn number(word: &str) -> Option<Value> {
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || digits.ends_with('_')
        || digits.contains("__")
    {
        return None;
    }
    let digits = digits.replace('_', "").to_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            return Some(Value::Int(
                sign * i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?,
            ));
        }
    }
    if digits.bytes().all(|digit| digit.is_ascii_digit()) {
        let number: i64 = digits.parse().ok()?;
        return (number == 0 || !digits.starts_with('0')).then_some(Value::Int(sign * number));
    }
    Some(Value::Float(sign as f64 * digits.parse::<f64>().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::python::repr;

    #[test]
    fn reads_literals_and_nothing_else() {
        for (text, value) in [
            (
                "[1, -2.5, 0x1f, 1e-7, None, True,]",
                "[1, -2.5, 31, 1e-07, None, True]",
            ),
            ("{ 'a': (1,), \"b\": (2), }", "{'a': [1], 'b': 2}"),
            ("1,2 # remark", "[1, 2]"),
            (r"'a\n' u'\x41' r'\d'", r"'a\nA\\d'"),
        ] {
            assert_eq!(
                literal_eval(text).map(|value| repr(&value)).as_deref(),
                Some(value)
            );
        }
        for text in [
            "",
            "true",
            "0644",
            "1.2.3",
            "[1 2]",
            "[,]",
            "'a",
            "a,b",
            "{1: 2, 3}",
            "1-2",
            &"[".repeat(9999),
        ] {
            assert_eq!(literal_eval(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn reads_what_repr_writes(text in any::<String>(), number in proptest::num::f64::NORMAL) {
            let value = Value::from(vec![Value::from(text), number.into()]);
            prop_assert_eq!(literal_eval(&repr(&value)), Some(value));
        }
    }
}
