//! Reads what `stat` tells of a path.

use super::{Batch, Reading, Replies, parse_listing};
use crate::remote::{Output, quote};
use crate::{Described, Details, Status, text};
use kspray_data::{Result, bail};

impl Reading for Status {
    fn add_to(&self, batch: &mut Batch) {
        let (follow, is_there, is_plain) = match self.follow {
            true => ("-L", r#"[ -e "$p" ]"#, ""),
            false => ("", r#"[ -e "$p" ] || [ -L "$p" ]"#, r#"[ ! -L "$p" ] && "#),
        };
        batch.add(&format!(
            r#"p={}; there=; if {is_there}; then there=yes; fi; printf %s {}"#,
            self.path.word(),
            self.path.expansion(quote)
        ));
        // Outside an open folder, only its own message tells a missing path from one that is out of reach.
        batch.add(&format!(
            r#"if [ "$there" ] || [ -L "$p" ] || [ ! -x "${{p%/*}}/." ] ; then LC_ALL=C stat {follow} -c {} "$p"; fi"#,
            Details::format().replace("%n", "")
        ));
        let checksum = self.checksum.map(|algorithm| {
            let program = algorithm.program();
            format!(r#"if {is_plain}[ -f "$p" ] && [ -r "$p" ]; then ks_read {program}; fi"#)
        });
        for script in [
            Some(r#"[ -r "$p" ] && printf r; [ -w "$p" ] && printf w; [ -x "$p" ] && printf x"#),
            (!self.follow).then_some(r#"if [ -L "$p" ]; then readlink "$p"; printf '\0'; if [ -e "$p" ]; then readlink -f "$p"; else ks_resolve "$p"; fi; fi"#),
            checksum.as_deref(),
            (self.mime).then_some(r#"command -v file >/dev/null && file -b --mime-type --mime-encoding "$p""#),
            (self.flags).then_some(r#"command -v lsattr >/dev/null && lsattr -vd "$p""#),
        ] {
            let script = script.unwrap_or(":");
            batch.add(&format!(r#"if [ "$there" ]; then {script}; fi"#));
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
