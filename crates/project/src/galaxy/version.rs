//! Which versions of a collection a requirement allows.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;

use semver::Version;

use kspray_data::{Error, Result, Value};

/// Longer signs first.
const SIGNS: [(&str, &[Ordering]); 8] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">=", &[Equal, Greater]),
    ("<=", &[Less, Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("", &[Equal]),
];

/// Such as `>=1.2,!=1.5.0,<2`. A bare version means just that one, unlike in Cargo.
#[derive(Clone)]
pub struct Range {
    written: String,
    bounds: Vec<(&'static [Ordering], Version)>,
}

/// Also reads `1.2` and `v1.2.3`, as the tags of roles are written.
pub fn parse(text: &str) -> Option<Version> {
    let text = text.trim().trim_start_matches('v');
    ["", ".0", ".0.0"]
        .iter()
        .find_map(|zeros| Version::parse(&format!("{text}{zeros}")).ok())
}

/// The `version` of a manifest or a receipt, unless it is empty.
pub fn written_in(record: &Value) -> Option<String> {
    let version = record.get("version").filter(|version| version.is_truthy());
    version.map(Value::to_string)
}

impl Range {
    pub fn parse(written: &str) -> Result<Self> {
        let bound = |part: &str| {
            let (orders, rest) = SIGNS
                .iter()
                .find_map(|(sign, orders)| Some((*orders, part.strip_prefix(sign)?)))?;
            Some((orders, parse(rest)?))
        };
        let parts = written
            .split(',')
            .map(str::trim)
            .filter(|part| !["", "*"].contains(part));
        let bounds = parts.map(bound).collect::<Option<_>>().ok_or_else(|| {
            Error::parse(format!("`{written}` is not a range of versions"))
                .hint("write it as `1.2.3` or \">=1.2.0,<2.0.0\"")
        })?;
        let written = if written.is_empty() { "*" } else { written }.into();
        Ok(Range { written, bounds })
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.bounds
            .iter()
            .all(|(orders, bound)| orders.contains(&version.cmp_precedence(bound)))
    }

    pub fn pins(&self, version: &Version) -> bool {
        self.bounds
            .iter()
            .any(|(orders, bound)| *orders == [Equal] && bound == version)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_must_hold() {
        for (range, allowed, refused) in [
            ("1.2.0", "1.2.0", "1.2.1"),
            (">=1.2, <2", "1.10.0", "2.0.0"),
            ("*,!=1.5.0", "1.5.1", "1.5.0"),
            ("<=1.0.0", "1.0.0-rc1", "1.0.1"),
            ("> 1.0.0", "1.0.1", "1.0.0+build"),
        ] {
            let range = Range::parse(range).unwrap();
            assert!(range.allows(&parse(allowed).unwrap()), "{range}");
            assert!(!range.allows(&parse(refused).unwrap()), "{range}");
        }
        assert!(Range::parse("~1.2").is_err());
    }
}
