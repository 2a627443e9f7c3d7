//! Text and bytes as shell words.

use std::fmt::Write;

/// Quotes text as one shell word.
pub fn quote(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:,+@".contains(&byte);
    if !text.is_empty() && text.bytes().all(plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Whether a shell can hold a variable of this name.
pub(crate) fn is_variable_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    name.bytes().all(is_allowed) && name.starts_with(|first: char| !first.is_ascii_digit())
}

/// One word on one line, for a shell that has the prelude.
pub(super) fn quote_on_one_line(text: &str) -> String {
    quote(text).replace('\n', r#"'"$ks_nl"'"#)
}

/// A word that, as the format of `printf`, prints exactly `bytes`.
pub(super) fn printf_format(bytes: &[u8]) -> String {
    let mut word = String::from("'");
    for (index, &byte) in bytes.iter().enumerate() {
        let is_option = index == 0 && byte == b'-';
        if matches!(byte, b' '..=b'~') && !b"'%\\".contains(&byte) && !is_option {
            word.push(byte.into());
        } else {
            let _ = write!(word, "\\{byte:03o}");
        }
    }
    word + "'"
}

/// Shell source without its comment lines and indentation, which the host would read for nothing.
pub(super) fn compact(source: &str) -> String {
    let lines = source.lines().map(str::trim_start);
    itertools::join(lines.filter(|line| !line.starts_with('#')), "\n")
}
