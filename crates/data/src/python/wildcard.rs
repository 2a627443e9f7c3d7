//! Shell patterns as regular expressions.

use crate::Result;
use crate::python::Regex;

/// Python's `fnmatch`: the whole text must match, and `*` also matches a slash.
pub fn fnmatch(pattern: &str) -> Result<Regex> {
    Regex::new(&format!(r"(?s)\A{}\Z", translate(pattern, ".")))
}

/// `any` is what `?` and each character of `*` match. `**` matches anything.
pub fn translate(pattern: &str, any: &str) -> String {
    let (mut regex, mut rest) = (String::new(), pattern);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        match letter {
            '*' if rest.starts_with('*') => {
                rest = rest.trim_start_matches('*');
                regex += ".*";
            }
            '*' => regex.extend([any, "*"]),
            '?' => regex += any,
            '[' if let Some((set, after)) = split_set(rest) => {
                regex += &set;
                rest = after;
            }
            _ => regex += &Regex::escape(letter.encode_utf8(&mut [0; 4])),
        }
    }
    regex
}

/// The set that starts just after a `[`, and what follows it. A `]` at its start is a member.
fn split_set(text: &str) -> Option<(String, &str)> {
    let (negation, text) = text
        .strip_prefix('!')
        .map_or(("", text), |rest| ("^", rest));
    let (end, _) = text.match_indices(']').find(|(index, _)| *index > 0)?;
    let members = text[..end].split('-').map(Regex::escape);
    Some((
        format!("[{negation}{}]", itertools::join(members, "-")),
        &text[end + 1..],
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_python_does() {
        for (pattern, name, matches) in [
            ("*.log", "a.log", true),
            ("*.log", "a.log.1", false),
            ("[!a-c]?", "d\n", true),
            ("[]^]x", "^x", true),
            ("a[", "a[", true),
            ("a**b", "a/x/b", true),
        ] {
            assert_eq!(
                fnmatch(pattern).unwrap().is_match(name).unwrap(),
                matches,
                "{pattern}"
            );
        }
    }
}
