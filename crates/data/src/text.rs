//! Shared text that remembers where it came from and how it may be used.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::Place;

/// Only the characters count in comparisons. New text is neither trusted nor secret.
#[derive(Clone, Default)]
pub struct Text {
    text: Arc<str>,
    place: Option<Place>,
    trusted: bool,
    secret: bool,
    verbatim: bool,
    time: bool,
    markup: bool,
}

impl Text {
    /// Marks text that the user wrote, which alone may be a template.
    pub fn trusted(self) -> Self {
        Self {
            trusted: true,
            ..self
        }
    }

    pub fn untrusted(self) -> Self {
        Self {
            trusted: false,
            ..self
        }
    }

    pub fn secret(self) -> Self {
        Self {
            secret: true,
            ..self
        }
    }

    /// Marks text that stays text where the 2.18 dialect would read it back as a list or mapping.
    pub fn verbatim(self) -> Self {
        Self {
            verbatim: true,
            ..self
        }
    }

    /// Marks ISO 8601 text that is a date or a time to templates and in YAML, and text to all else.
    pub fn time(self) -> Self {
        Self { time: true, ..self }
    }

    /// Marks text that the `escape` filter leaves alone.
    pub fn markup(self, markup: bool) -> Self {
        Self { markup, ..self }
    }

    pub fn at(self, place: impl Into<Option<Place>>) -> Self {
        Self {
            place: place.into(),
            ..self
        }
    }

    /// Other characters with the same place and marks, such as a part of this text.
    pub fn derive(&self, text: impl Into<Arc<str>>) -> Self {
        Self {
            text: text.into(),
            time: false,
            markup: false,
            ..*self
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn shared(&self) -> &Arc<str> {
        &self.text
    }

    pub fn place(&self) -> Option<Place> {
        self.place
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    pub fn is_secret(&self) -> bool {
        self.secret
    }

    pub fn is_verbatim(&self) -> bool {
        self.verbatim
    }

    pub fn is_markup(&self) -> bool {
        self.markup
    }

    pub fn is_time(&self) -> bool {
        self.time
    }

    pub fn is_template(&self) -> bool {
        let opens_tag = |pair: &[u8]| matches!(pair, b"{{" | b"{%" | b"{#");
        self.trusted
            && (self.text.as_bytes().windows(2).any(opens_tag) || self.text.starts_with("#jinja2:"))
    }
}

impl<T: Into<Arc<str>>> From<T> for Text {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            place: None,
            trusted: false,
            secret: false,
            verbatim: false,
            time: false,
            markup: false,
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.secret {
            f.write_str("<secret>")
        } else {
            write!(f, "{:?}", self.text)
        }
    }
}
