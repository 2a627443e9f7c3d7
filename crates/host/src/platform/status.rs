//! Reads what `stat` tells of a path.

use super::{Batch, Reading, Replies, parse_listing};
use crate::remote::{Output, quote};
use crate::{Described, Details, Status, text};
use kspray_data::{Result, bail};

pub(super) const LIBRARY: &str = include_str!("status.sh");

impl Reading for Status {
    fn add_to(&self, batch: &mut Batch) {
        let follow = if self.follow { "-L" } else { "''" };
        let (word, expansion) = (self.path.word(), self.path.expansion(quote));
        batch.add(&format!("ks_find {word} {follow}; printf %s {expansion}"));
        let format = Details::format().replace("%n", "");
        batch.add(&format!("ks_details {format}"));
        let checksum =
            (self.checksum).map(|algorithm| format!("ks_digest {}", algorithm.program()));
        for script in [
            Some("ks_access"),
            (!self.follow).then_some("ks_target"),
            checksum.as_deref(),
            self.mime.then_some("ks_mime"),
            self.flags.then_some("ks_flags"),
        ] {
            batch.add(script.unwrap_or(":"));
        }
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        let (path, listing, access) = (replies.take()?, replies.take()?, replies.take()?);
        let (link, checksum) = (replies.take()?, replies.take()?);
        let (mime, flags) = (replies.take()?, replies.take()?);
        let has_failed = |output: &&Output| {
            output.status != 0 && !text(&output.stderr).ends_with("No such file or directory")
        };
        if let Some(failed) = [&listing, &checksum].into_iter().find(has_failed) {
            bail!("cannot read {}: {}", self.path, text(&failed.stderr));
        }
        let Some((_, details)) = parse_listing(&listing.stdout)?.pop() else {
            return Ok(None);
        };
        if self.checksum.is_some() {
            replies.require_whole(details.metadata.size)?;
        }
        let halves = |output: &Output, between| {
            (text(&output.stdout).split_once(between)).map(|(a, b)| (a.into(), b.into()))
        };
        let flags = text(&flags.stdout);
        let mut flags = flags.split_whitespace();
        Ok(Some(Described {
            path: text(&path.stdout),
            details,
            access: text(&access.stdout),
            link: halves(&link, "\n\0"),
            checksum: (text(&checksum.stdout).split_whitespace().next()).map(String::from),
            mime: halves(&mime, "; charset="),
            flags: (flags.next().zip(flags.next()))
                .map(|(version, letters)| (version.into(), letters.replace('-', ""))),
        }))
    }
}
