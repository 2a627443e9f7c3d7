//! Python's `re`: its patterns, its order of matches and its replacement syntax.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;

use super::regex_syntax::translate;
use crate::{Error, Result};

const MOST_CACHED: usize = 2000;
const MOST_BACKTRACKS: usize = 50_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
}

/// Cheap to clone, and to make again: compiled patterns are cached.
#[derive(Clone, Debug)]
pub struct Regex(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    flags: Flags,
    names: Vec<(String, usize)>,
    usual: fancy_regex::Regex,
    /// For text that ends with a newline.
    before_newline: OnceLock<Result<fancy_regex::Regex>>,
}

pub struct Match<'t> {
    regex: Regex,
    text: &'t str,
    groups: Vec<Option<Range<usize>>>,
}

fn compile(
    source: &str,
    flags: Flags,
    final_newline: bool,
) -> Result<(fancy_regex::Regex, Vec<(String, usize)>)> {
    let invalid = |why: String| Error::new(format!("invalid regular expression `{source}`: {why}"));
    let letters = [
        (flags.ignore_case, 'i'),
        (flags.multiline, 'm'),
        (flags.dot_all, 's'),
    ];
    let letters: String = letters
        .into_iter()
        .filter_map(|(set, letter)| set.then_some(letter))
        .collect();
    let translation = translate(source, &letters, final_newline).map_err(invalid)?;
    let regex = fancy_regex::RegexBuilder::new(&translation.pattern)
        .backtrack_limit(MOST_BACKTRACKS)
        .build();
    Ok((
        regex.map_err(|error| invalid(error.to_string()))?,
        translation.names,
    ))
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Self> {
        Self::with_flags(pattern, Flags::default())
    }

    pub fn with_flags(pattern: &str, flags: Flags) -> Result<Self> {
        static CACHE: LazyLock<Mutex<HashMap<(String, Flags), Regex>>> =
            LazyLock::new(Mutex::default);
        let cache = || CACHE.lock();
        let key = (pattern.to_owned(), flags);
        if let Some(regex) = cache().get(&key) {
            return Ok(regex.clone());
        }
        let (usual, names) = compile(pattern, flags, false)?;
        let regex = Self(Arc::new(Compiled {
            source: pattern.into(),
            flags,
            names,
            usual,
            before_newline: OnceLock::new(),
        }));
        let mut cache = cache();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.insert(key, regex.clone());
        Ok(regex)
    }

    /// `re.escape`
    pub fn escape(text: &str) -> String {
        let special = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c);
        text.chars()
            .flat_map(|c| special(c).then_some('\\').into_iter().chain([c]))
            .collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0.source
    }

    fn search_from<'t>(&self, text: &'t str, start: usize) -> Result<Option<Match<'t>>> {
        let Compiled {
            source,
            flags,
            usual,
            before_newline,
            ..
        } = &*self.0;
        let engine = if text.ends_with('\n') && !flags.multiline && source.contains('$') {
            before_newline
                .get_or_init(|| Ok(compile(source, *flags, true)?.0))
                .as_ref()
                .map_err(Error::clone)?
        } else {
            usual
        };
        let found = engine
            .captures_from_pos(text, start)
            .map_err(|error| Error::new(format!("cannot match `{source}`: {error}")))?;
        Ok(found.map(|found| Match {
            regex: self.clone(),
            text,
            groups: found
                .iter()
                .map(|group| group.map(|group| group.range()))
                .collect(),
        }))
    }

    /// `re.search`
    pub fn search<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.search_from(text, 0)
    }

    /// Whether `re.search` finds anything.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        Ok(self.search(text)?.is_some())
    }

    /// `re.match`: only at the start of the text.
    pub fn match_start<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        Ok(self.search(text)?.filter(|found| found.range().start == 0))
    }

    /// `re.finditer`. Unlike in Rust, an empty match may follow another match directly.
    pub fn find_all<'t>(&self, text: &'t str) -> Result<Vec<Match<'t>>> {
        let (mut all, mut start) = (Vec::new(), 0);
        while start <= text.len()
            && let Some(found) = self.search_from(text, start)?
        {
            start = found.range().end;
            if found.range().is_empty() {
                start += text[start..].chars().next().map_or(1, char::len_utf8);
            }
            all.push(found);
        }
        Ok(all)
    }

    /// `re.subn`: the new text and the number of replacements. A `count` of 0 replaces all.
    pub fn sub(&self, text: &str, replacement: &str, count: usize) -> Result<(String, usize)> {
        let mut all = self.find_all(text)?;
        if count > 0 {
            all.truncate(count);
        }
        let (mut out, mut done) = (String::new(), 0);
        for found in &all {
            out += &text[done..found.range().start];
            out += &found.expand(replacement)?;
            done = found.range().end;
        }
        Ok((out + &text[done..], all.len()))
    }
}

impl<'t> Match<'t> {
    /// In bytes.
    pub fn range(&self) -> Range<usize> {
        self.groups[0].clone().unwrap_or_default()
    }

    pub fn as_str(&self) -> &'t str {
        &self.text[self.range()]
    }

    /// A group by number or name; `None` if it took no part in the match.
    pub fn group(&self, name: &str) -> Result<Option<&'t str>> {
        let named = self.regex.0.names.iter().find(|(known, _)| known == name);
        let number = named.map(|(_, number)| *number).or(name.parse().ok());
        match number.and_then(|number| self.groups.get(number)) {
            Some(range) => Ok(range.clone().map(|range| &self.text[range])),
            None => Err(Error::new(format!(
                "`{}` has no group `{name}`",
                self.regex.as_str()
            ))),
        }
    }

    /// Every group but the whole match.
    pub fn groups(&self) -> Vec<Option<&'t str>> {
        self.groups[1..]
            .iter()
            .map(|range| range.clone().map(|range| &self.text[range]))
            .collect()
    }

    /// Fills in `\1`, `\g<name>` and escapes such as `\n`.
    pub fn expand(&self, template: &str) -> Result<String> {
        let bad = |why: &str| Error::new(format!("invalid replacement `{template}`: {why}"));
        let (mut out, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('\\') {
            out += before;
            let leading = |most, radix| {
                after
                    .chars()
                    .take(most)
                    .take_while(|c| c.is_digit(radix))
                    .count()
            };
            let c = after
                .chars()
                .next()
                .ok_or_else(|| bad("it ends with a backslash"))?;
            let mut length = c.len_utf8();
            if c == '0' || leading(3, 8) == 3 {
                length = leading(3, 8);
                out.push(
                    u8::from_str_radix(&after[..length], 8)
                        .map_err(|_| bad("octal escape out of range"))? as char,
                );
            } else if c.is_ascii_digit() {
                length = leading(2, 10);
                out += self.group(&after[..length])?.unwrap_or_default();
            } else if let Some((name, _)) = after
                .strip_prefix("g<")
                .and_then(|rest| rest.split_once('>'))
            {
                length = name.len() + 3;
                out += self.group(name)?.unwrap_or_default();
            } else if let Some(index) = "\\abfnrtv".find(c) {
                out.push(b"\\\x07\x08\x0c\n\r\t\x0b"[index] as char);
            } else if c.is_ascii_alphabetic() {
                return Err(bad(&format!("bad escape \\{c}")));
            } else {
                out.extend(['\\', c]);
            }
            rest = &after[length..];
        }
        Ok(out + rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitutes_as_python_does() {
        for (pattern, replacement, text, expected) in [
            ("(.*)", r"<\1>", "abc", "<abc><>"),
            ("c$", "!", "abc\n", "ab!\n"),
            (r"c\Z", "!", "abc\n", "abc\n"),
            (r"(?P<a>\w)(\w)(?P=a)\2", r"\g<a>\g<2>0\n", "abab", "ab0\n"),
            (r"[[\]&&a-c-]", "", "[a]&-d", "d"),
            (r"\<a{,2}{x}", "$1", "<aa{x}", "$1"),
            ("(?i)(?<=A)b|(x)", r"\1\.", "aB", r"a\."),
            (r"[\w-]+", "x", "a-b c", "x x"),
        ] {
            assert_eq!(
                Regex::new(pattern)
                    .unwrap()
                    .sub(text, replacement, 0)
                    .unwrap()
                    .0,
                expected,
                "{pattern}"
            );
        }
        assert!(Regex::new(r"\p{L}").is_err());
        assert!(Regex::new("a").unwrap().sub("a", r"\1", 0).is_err());
    }
}
