//! Checksums in hexadecimal: of what is in memory, and in published lists.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use itertools::Itertools;

pub fn sha1(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// From a lone digest, lines of `DIGEST NAME`, or lines of `ALGORITHM (NAME) = DIGEST`.
pub fn listed_digest<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    if let Ok(digest) = list.split_whitespace().exactly_one() {
        return Some(digest);
    }
    list.lines().find_map(|line| {
        let (listed, digest) = match line
            .split_once(" (")
            .and_then(|(_, rest)| rest.rsplit_once(") = "))
        {
            Some(pair) => pair,
            None => line
                .trim()
                .split_once(' ')
                .map(|(digest, listed)| (listed, digest))?,
        };
        (listed
            .trim_start_matches([' ', '*'])
            .trim_start_matches("./")
            == name)
            .then_some(digest.trim())
    })
}

#[cfg(test)]
mod tests {
    use super::listed_digest;

    #[test]
    fn digests_are_found_in_each_layout() {
        for list in [
            "ab\n",
            "00  other\r\nab  tool\r\n",
            "ab *./tool",
            "SHA256 (x) = 00\nSHA256 (tool) = ab",
        ] {
            assert_eq!(listed_digest(list, "tool"), Some("ab"), "{list}");
        }
        assert_eq!(listed_digest("ab  tool.sig", "tool"), None);
    }
}
