//! Paths and bytes as shell words.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;

use crate::HostPath;
use crate::remote::quote;
use kspray_data::python::to_bytes;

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
    /// One shell word that no tool takes for an option.
    pub(crate) fn word(&self) -> String {
        let prefix = if self.text.starts_with('-') { "./" } else { "" };
        format!("{prefix}{}", self.expansion(quote_name))
    }

    /// One shell word in which `*`, `?` and `[...]` match names.
    pub(super) fn glob(&self) -> String {
        let prefix = if self.text.starts_with('-') { "./" } else { "" };
        let escape = |letter: char| match letter {
            '\n' => "'\n'".into(),
            _ if letter.is_alphanumeric() || !letter.is_ascii() || "*?[]!-/.".contains(letter) => {
                letter.to_string()
            }
            _ => format!("\\{letter}"),
        };
        let word = self.expansion(|text| text.chars().map(escape).collect());
        format!("{prefix}{word}")
    }

    /// One shell word, with `literal` writing the parts that the host does not expand.
    pub(super) fn expansion(&self, literal: impl Fn(&str) -> String) -> String {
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
            match found.get(2).or(found.get(3)) {
                Some(name) => word += &from_environment(name.as_str(), whole.as_str()),
                None => word += whole.as_str(),
            }
            done = whole.end();
        }
        if done < self.text.len() {
            word += &literal(&self.text[done..]);
        }
        word
    }
}

/// A shell word for a variable of the environment. Any other stays as it was `written`, even if the
/// shell has it, as bash has `UID`.
fn from_environment(name: &str, written: &str) -> String {
    let unless_exported = |text: &str| {
        format!(r"$(case $(export -p) in (*[tx]\ {name}=*) ;; (*) echo '{text}';; esac)")
    };
    // The value itself is not printed, since it would lose its last line ends.
    let (hidden, instead) = (unless_exported("*"), unless_exported(written));
    format!(r#""${{{name}##{hidden}}}{instead}""#)
}

/// A command that prints the bytes. It is built into every shell: no fork, and nothing in process lists.
pub fn printf(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains('\0')
    {
        return format!("printf %s {}", quote(text));
    }
    let escaped = bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "\\{byte:03o}");
        text
    });
    format!("printf '{escaped}'")
}
