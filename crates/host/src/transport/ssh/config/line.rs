//! One line of an ssh configuration file, or one `-o` argument.

use super::keywords;
use kspray_data::{Error, Place, Result};

#[derive(Clone)]
pub struct Line {
    pub spelling: String,
    pub keyword: String,
    pub text: String,
    pub words: Vec<String>,
    pub place: Option<Place>,
}

impl Line {
    pub fn new(spelling: &str, value: &str) -> Self {
        Self {
            spelling: spelling.into(),
            keyword: keywords::canonical(spelling),
            text: value.into(),
            words: vec![value.into()],
            place: None,
        }
    }

    /// `None` for a blank line or a comment.
    pub fn parse(line: &str, place: Option<Place>) -> Result<Option<Self>> {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(None);
        }
        let (spelling, rest) = line.split_at(line.find([' ', '\t', '=']).unwrap_or(line.len()));
        let rest = rest.trim_start();
        let text = rest.strip_prefix('=').unwrap_or(rest).trim_start();
        let unclosed = || {
            let message = format!("the ssh option `{spelling}` has a quote that is not closed");
            Error::new(message).at(place)
        };
        Ok(Some(Self {
            words: split(text).ok_or_else(unclosed)?,
            place,
            ..Self::new(spelling, text)
        }))
    }
}

/// Unlike in a shell, a backslash before an ordinary character stays, as in `DOMAIN\user`.
fn split(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (' ' | '\t', None) => words.extend(word.take()),
            ('#', None) if word.is_none() => break,
            ('"' | '\'', None) => (quote, word) = (Some(character), Some(word.unwrap_or_default())),
            _ if quote == Some(character) => quote = None,
            ('\\', _) => {
                let escaped = characters
                    .next_if(|&next| "\"'\\".contains(next) || next == ' ' && quote.is_none());
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
