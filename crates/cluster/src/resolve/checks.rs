//! Checks of single values that several areas share.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::Problems;
use kspray_data::secrets;

impl Problems<'_> {
    /// It is safe as it is in a unit file and a script.
    pub(super) fn check_path(&mut self, field: &str, path: &str) {
        static PATH: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(/[A-Za-z0-9_.:+@-]+)+/?$").expect("a valid pattern"));
        if !PATH.is_match(path) || path.split('/').any(|part| part == "..") {
            self.add(
                field,
                format!("`{field}` cannot be `{path}`"),
                "give an absolute path of letters, digits and `_.:+@-`",
            );
        }
    }

    pub(super) fn check_certificates(&mut self, field: &str, pem: &str) {
        let blocks: Vec<_> = x509_parser::pem::Pem::iter_from_buffer(pem.as_bytes())
            .take(1000)
            .collect();
        let is_certificate = |block: &Result<x509_parser::pem::Pem, _>| {
            block
                .as_ref()
                .is_ok_and(|block| block.label == "CERTIFICATE" && block.parse_x509().is_ok())
        };
        if blocks.is_empty() || !blocks.iter().all(is_certificate) {
            self.add(
                field,
                format!("`{field}` is not a list of PEM certificates"),
                "paste them after `|`, with no key, or write `{file: PATH}`",
            );
        }
    }

    /// The message never quotes it, since it may hold a password.
    pub(super) fn web_address(&mut self, field: &str, given: &str) -> Option<Url> {
        let address = Url::parse(given)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        match &address {
            Some(address) => address.password().into_iter().for_each(secrets::register),
            None => self.add(
                field,
                format!("`{field}` is not a web address"),
                "start it with `http://` or `https://`",
            ),
        }
        address
    }

    /// Whether `given` has any text.
    pub(super) fn require(&mut self, field: &str, given: &str) -> bool {
        if given.is_empty() {
            self.add(field, format!("`{field}` is missing"), "add it");
        }
        !given.is_empty()
    }

    pub(super) fn check_duration(&mut self, field: &str, given: &str) {
        static DURATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$").expect("a valid pattern")
        });
        if !DURATION.is_match(given) {
            self.add(
                field,
                format!("`{given}` is not a duration"),
                "write it like `90s`, `60m` or `1h30m`",
            );
        }
    }
}

/// Whether it has only ASCII letters, digits and some `marks`.
pub(super) fn is_made_of(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}

/// A Kubernetes quantity such as `500m` or `1.5Gi`.
pub(super) fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let power = |units: [&str; 5]| Some(units.iter().position(|it| *it == unit)? as i32 + 1);
    let factor = match unit {
        "" => 1.0,
        "m" => 0.001,
        _ if let Some(power) = power(["Ki", "Mi", "Gi", "Ti", "Pi"]) => 1024_f64.powi(power),
        _ => 1000_f64.powi(power(["k", "M", "G", "T", "P"])?),
    };
    let number: f64 = number.parse().ok()?;
    (number >= 0.0).then_some(number * factor)
}
