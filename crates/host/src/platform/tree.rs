//! Reads all that lies in a folder.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Batch, Reading, Replies, parse_sums};
use crate::{Details, Metadata, Node, Tree, text};
use kspray_data::error::Attempt;
use kspray_data::python::from_bytes;
use kspray_data::{Result, bail};

impl Details {
    /// For `stat -c`, as a shell word. No path that `find` prints holds `//`, so that ends a name.
    pub fn format() -> String {
        format!("'%Z|%x|%y|%z|%b|%o|%t|%T|{}|%n//'", Metadata::FORMAT)
    }

    fn parse(record: &str) -> Option<(String, Self)> {
        let (ctime, accessed, modified, changed, blocks, block_size, major, minor, metadata, name) =
            record.splitn(10, '|').collect_tuple()?;
        let metadata = Metadata::parse(metadata)?;
        let exact = |seconds: i64, date: &str| {
            let fraction =
                (date.find('.')).and_then(|at| date[at..].split(' ').next()?.parse().ok());
            seconds as f64 + fraction.unwrap_or(0.0)
        };
        let major = u64::from_str_radix(major, 16).ok()?;
        let minor = u64::from_str_radix(minor, 16).ok()?;
        let details = Self {
            atime: exact(metadata.atime, accessed),
            mtime: exact(metadata.mtime, modified),
            ctime: exact(ctime.parse().ok()?, changed),
            blocks: blocks.parse().ok()?,
            block_size: block_size.parse().ok()?,
            device_type: major << 8 | minor & 0xff | (minor & !0xff) << 12,
            metadata,
        };
        Some((name.into(), details))
    }
}

/// What `stat` printed in `Details::format`, with each name.
pub fn parse_listing(printed: &[u8]) -> Result<Vec<(String, Details)>> {
    let parse = |record: &str| {
        Details::parse(record).attempt(|| format!("cannot understand this from stat: {record}"))
    };
    let printed = from_bytes(printed);
    printed.split_terminator("//\n").map(parse).collect()
}

impl Reading for Tree {
    fn add_to(&self, batch: &mut Batch) {
        let follows = self.follow || self.enter_links;
        let follow = if follows { " -L" } else { "" };
        let depth = self.depth.map(|depth| format!(" -maxdepth {depth}"));
        let depth = depth.unwrap_or_default();
        let mut find = |action: String| {
            let root = self.root.word();
            batch.add(&format!(r#"p={root}; if [ -d "$p" ]; then (cd "$p" && find{follow} . -mindepth 1{depth} {action}); fi"#));
        };
        let stat = format!("-c {} {{}} +", Details::format());
        if self.follow {
            // Only links that point nowhere are still of type `l`.
            // busybox loses the output of one search with two actions.
            find(format!("! -type l -exec stat -L {stat}"));
            find(format!("-type l -exec stat {stat}"));
        } else {
            find(format!("-exec stat {stat}"));
        }
        if let Some(algorithm) = self.checksums {
            find(format!("-type f -exec {} {{}} +", algorithm.program()));
        }
        if self.links {
            find(r#"-type l -exec sh -c 'for p; do printf "%s\0" "$p"; readlink "$p"; printf "\0"; done' sh {} +"#.into());
        }
    }

    fn parse(&self, replies: &mut Replies) -> Result<Vec<Node>> {
        let mut printed = |is_asked: bool| {
            if !is_asked {
                return Ok(Vec::new());
            }
            let output = replies.take()?;
            if output.status != 0 && !self.partial {
                bail!("cannot list {}: {}", self.root, text(&output.stderr));
            }
            Ok(output.stdout)
        };
        let listing = parse_listing(&[printed(true)?, printed(self.follow)?].concat())?;
        let mut sums = parse_sums(&printed(self.checksums.is_some())?);
        let links = from_bytes(&printed(self.links)?);
        let links: HashMap<&str, &str> = links.split('\0').tuples().collect();
        let target = |name: &str| links.get(name)?.strip_suffix('\n');
        let node = |(name, details): (String, Details)| Node {
            checksum: sums.remove(&name),
            link: target(&name).map(String::from),
            ..Node::new(&name, details)
        };
        let nodes = listing.into_iter().map(node);
        Ok(nodes.sorted_by(|a, b| a.path.cmp(&b.path)).collect())
    }
}
