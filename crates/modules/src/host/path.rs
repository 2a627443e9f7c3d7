//! Paths on a host.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::declare::OptionType;
use kspray_data::python::to_bytes;
use kspray_data::{Result, Value, bail};
use kspray_host::remote::quote;

/// As an option's type, a path in which the host expands `~` and `$NAME`, as Ansible does.
/// One made with `from` is literal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostPath {
    text: String,
    expands: bool,
}

/// As `quote`, for a name that may stand for bytes that are not UTF-8.
pub fn quote_name(name: &str) -> String {
    let (quoted, mut word) = (quote(name), String::new());
    for chunk in to_bytes(&quoted).utf8_chunks() {
        word += chunk.valid();
        for byte in chunk.invalid() {
            word += &format!(r#"'"$(printf '\{byte:o}')"'"#);
        }
    }
    word
}

/// A literal path as one shell word that no tool takes for an option.
pub fn operand(path: &str) -> String {
    if path.starts_with('-') {
        quote_name(&format!("./{path}"))
    } else {
        quote_name(path)
    }
}

impl HostPath {
    /// A path that the user wrote.
    pub fn expanding(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            expands: true,
        }
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn join(&self, name: &str) -> Self {
        Self {
            text: format!("{}/{name}", self.text.trim_end_matches('/')),
            ..*self
        }
    }

    /// One shell word that no tool takes for an option.
    pub fn word(&self) -> String {
        let prefix = if self.text.starts_with('-') { "./" } else { "" };
        format!("{prefix}{}", self.expansion(quote_name))
    }

    /// One shell word in which `*`, `?` and `[...]` match names.
    pub fn glob(&self) -> String {
        let prefix = if self.text.starts_with('-') { "./" } else { "" };
        let escape = |letter: char| match letter {
            '\n' => "'\n'".into(),
            _ if letter.is_alphanumeric() || !letter.is_ascii() || "*?[]!-/.".contains(letter) => {
                letter.to_string()
            }
            _ => format!("\\{letter}"),
        };
        format!(
            "{prefix}{}",
            self.expansion(|text| text.chars().map(escape).collect())
        )
    }

    /// The last part, without any slash at its end.
    pub fn file_name(&self) -> &str {
        self.text
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default()
    }

    /// One shell word, with `literal` writing the parts that the host does not expand.
    pub fn expansion(&self, literal: impl Fn(&str) -> String) -> String {
        static EXPANDED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)^(~[\w.-]*(?:/|$))|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}")
                .expect("a valid pattern")
        });
        if !self.expands || !self.text.contains(['~', '$']) {
            return literal(&self.text);
        }
        let (mut word, mut done) = (String::new(), 0);
        for found in EXPANDED.captures_iter(&self.text) {
            let whole = found.get_match();
            if whole.start() > done {
                word += &literal(&self.text[done..whole.start()]);
            }
            match (found.get(2), found.get(3)) {
                // A variable that is not set stays as it was written.
                (Some(name), _) => word += &format!(r#""${{{0}-\${0}}}""#, name.as_str()),
                (_, Some(name)) => word += &format!(r#""${{{0}-"\${{{0}}}"}}""#, name.as_str()),
                _ => word += whole.as_str(),
            }
            done = whole.end();
        }
        if done < self.text.len() {
            word += &literal(&self.text[done..]);
        }
        word
    }
}

impl fmt::Display for HostPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<String> for HostPath {
    fn from(text: String) -> Self {
        Self {
            text,
            expands: false,
        }
    }
}

impl From<&str> for HostPath {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for HostPath {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&HostPath> for HostPath {
    fn from(path: &HostPath) -> Self {
        path.clone()
    }
}

impl OptionType for HostPath {
    fn type_name() -> String {
        "path".into()
    }

    fn read(value: &Value) -> Result<Self> {
        let text = String::read(value)?;
        if text.contains('\0') {
            bail!("a path cannot hold a NUL character");
        }
        Ok(Self::expanding(text))
    }
}
