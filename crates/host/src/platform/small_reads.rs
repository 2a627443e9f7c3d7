//! The reads that are one piece of shell text each.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::program::SBIN;
use super::{Batch, Reading, Replies};
use crate::remote::{Output, quote};
use crate::{
    Content, Exists, Expansion, HostPath, LocalTime, Matches, Place, Places, Shell, Which, text,
};
use kspray_data::Result;

impl Reading for Shell {
    fn add_to(&self, batch: &mut Batch) {
        batch.add(&self.0);
    }

    fn parse(&self, replies: &mut Replies) -> Result<Output> {
        replies.take()
    }
}

impl Reading for Content {
    fn add_to(&self, batch: &mut Batch) {
        let word = self.0.word();
        batch.add(&format!(
            r#"p={word}; if [ -e "$p" ]; then printf +; cat "$p"; fi"#
        ));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        let printed = replies.stdout(|| format!("cannot read {}", self.0))?;
        Ok(printed.strip_prefix(b"+").map(Vec::from))
    }
}

impl Reading for Exists {
    fn add_to(&self, batch: &mut Batch) {
        batch.add(&format!("[ -e {} ]", self.0.word()));
    }

    fn parse(&self, replies: &mut Replies) -> Result<bool> {
        Ok(replies.take()?.status == 0)
    }
}

impl Reading for Matches {
    fn add_to(&self, batch: &mut Batch) {
        let (expansion, glob) = (self.0.expansion(quote), self.0.glob());
        batch.add(&format!("printf %s {expansion};ks_any {glob}"));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        let output = replies.take()?;
        Ok((text(&output.stdout), output.status == 0))
    }
}

impl Reading for Expansion {
    fn add_to(&self, batch: &mut Batch) {
        batch.add(&format!("printf %s {}", self.0.expansion(quote)));
    }

    fn parse(&self, replies: &mut Replies) -> Result<String> {
        Ok(text(&replies.take()?.stdout))
    }
}

impl Reading for Which {
    fn add_to(&self, batch: &mut Batch) {
        let name = quote(&self.0);
        batch.add(&format!(
            "p=$PATH; PATH=$PATH:{SBIN}; command -v -- {name}; PATH=$p"
        ));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        Ok(Some(text(&replies.take()?.stdout)).filter(|path| !path.is_empty()))
    }
}

impl Reading for LocalTime {
    fn add_to(&self, batch: &mut Batch) {
        let time = self.0.strftime("%Y-%m-%d %H:%M:%S");
        batch.add(&format!("date -d '{time}' +%s"));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        Ok(text(&replies.take()?.stdout).parse().ok())
    }
}

impl Reading for Places {
    fn add_to(&self, batch: &mut Batch) {
        let words = self.0.iter().map(HostPath::word).join(" ");
        batch.add(&format!("{}places {words}", include_str!("places.sh")));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen> {
        let printed = String::from_utf8(replies.take()?.stdout).unwrap_or_default();
        let mut fields = printed.split('\0');
        let link_counts = fields.next().unwrap_or_default();
        if link_counts.lines().any(|count| count != "1") {
            return Ok(Vec::new());
        }
        let place = |(given, found): (&str, &str)| {
            let path = PathBuf::from(found.strip_prefix(['d', 'f'])?);
            Some(Place {
                is_folder: found.starts_with('d'),
                is_behind_link: !Path::new(given).starts_with(&path),
                path,
            })
        };
        Ok(fields.tuples().map(place).collect())
    }
}
