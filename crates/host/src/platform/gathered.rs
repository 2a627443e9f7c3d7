//! What look.sh reads for many probes at once.

use std::collections::HashMap;

use super::parse_sums;
use crate::{Metadata, text};

/// What look.sh prints in place of an answer that comes with the gathered ones.
pub const LATER: &str = "later";

/// By path. One that has vanished since its probe is missing.
#[derive(Default)]
pub struct Gathered {
    pub metadata: HashMap<String, Metadata>,
    pub labels: HashMap<String, String>,
    pub checksums: HashMap<String, String>,
}

impl Gathered {
    pub fn parse(printed: &[u8]) -> Self {
        let printed = text(printed);
        let (listing, sums) = printed.split_once('\0').unwrap_or_default();
        let mut gathered = Self {
            checksums: parse_sums(sums.as_bytes()),
            ..Self::default()
        };
        for (line, path) in listing.lines().filter_map(|line| line.rsplit_once('|')) {
            match Metadata::parse(line) {
                Some(metadata) => drop(gathered.metadata.insert(path.into(), metadata)),
                None => drop(gathered.labels.insert(path.into(), line.into())),
            }
        }
        gathered
    }
}
