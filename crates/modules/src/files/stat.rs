//! `stat`: describe a path.

use crate::files::reach;
use crate::host::{Algorithm, Batch, Details, FileKind, Probe, Replies, parse_listing, text};
use crate::prelude::*;

options! {
    /// Describes a path in the result's `stat`.
    pub struct Stat {
        /// The path.
        path | dest | name: HostPath,
        /// Describe what a link points to.
        follow: bool = false,
        /// Add a file's `checksum`.
        get_checksum: bool = true,
        /// The kind of checksum.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Add `mimetype` and `charset`, if the host has the file program.
        get_mime | mime | mime_type | "mime-type": bool = true,
        /// Add `attributes`, `attr_flags` and `version`, if the host has lsattr.
        get_attributes | attr | attributes: bool = true,
    }
}

const FLAG_NAMES: [(char, &str); 20] = [
    ('A', "noatime"),
    ('a', "append"),
    ('c', "compressed"),
    ('C', "nocow"),
    ('d', "nodump"),
    ('D', "dirsync"),
    ('e', "extents"),
    ('E', "encrypted"),
    ('h', "blocksize"),
    ('i', "immutable"),
    ('I', "indexed"),
    ('j', "journalled"),
    ('N', "inline"),
    ('s', "zero"),
    ('S', "synchronous"),
    ('t', "notail"),
    ('T', "blockroot"),
    ('u', "undelete"),
    ('X', "compressedraw"),
    ('Z', "compresseddirty"),
];

pub struct Questions {
    /// The second is for the path's metadata.
    all: Vec<Shell>,
    reads_content: bool,
}

impl Probe for Questions {
    type Seen = Vec<Output>;

    fn ask(&self, batch: &mut Batch) {
        self.all.ask(batch);
    }

    fn read(&self, replies: &mut Replies) -> Result<Vec<Output>> {
        let seen = self.all.read(replies)?;
        if self.reads_content
            && let Some((_, details)) = parse_listing(&seen[1].stdout)?.pop()
        {
            replies.require_whole(details.metadata.size)?;
        }
        Ok(seen)
    }
}

impl Planned for Stat {
    const ABOUT: About = About::new(
        "ansible.builtin.stat",
        "path: /etc/app/app.conf\nget_checksum: false",
    )
    .manner(Manner::Probes)
    .touches(reach::PATH);
    type Probe = Questions;

    fn probe(&self) -> Questions {
        let (follow, is_there) = if self.follow {
            ("-L", r#"[ -e "$p" ]"#)
        } else {
            ("", r#"[ -e "$p" ] || [ -L "$p" ]"#)
        };
        let start = format!(
            r#"p={}; there=; if {is_there}; then there=yes; fi; printf %s {}"#,
            self.path.word(),
            self.path.expansion(quote)
        );
        let when = |is_wanted: bool, script: &str| match is_wanted {
            true => Shell::new(format!(r#"if [ "$there" ]; then {script}; fi"#)),
            false => Shell::new(":"),
        };
        let is_plain = if self.follow {
            ""
        } else {
            r#"[ ! -L "$p" ] && "#
        };
        let all = vec![
            Shell::new(start),
            // Outside an open folder, only its own message tells a missing path from one that is out of reach.
            Shell::new(format!(
                r#"if [ "$there" ] || [ -L "$p" ] || [ ! -x "${{p%/*}}/." ] ; then LC_ALL=C stat {follow} -c {} "$p"; fi"#,
                Details::format().replace("%n", "")
            )),
            when(
                true,
                r#"[ -r "$p" ] && printf r; [ -w "$p" ] && printf w; [ -x "$p" ] && printf x"#,
            ),
            when(
                !self.follow,
                r#"if [ -L "$p" ]; then readlink "$p"; printf '\0'; if [ -e "$p" ]; then readlink -f "$p"; else ks_resolve "$p"; fi; fi"#,
            ),
            when(
                self.get_checksum,
                &format!(
                    r#"if {is_plain}[ -f "$p" ] && [ -r "$p" ]; then ks_read {}; fi"#,
                    self.checksum_algorithm.program()
                ),
            ),
            when(
                self.get_mime,
                r#"command -v file >/dev/null && file -b --mime-type --mime-encoding "$p""#,
            ),
            when(
                self.get_attributes,
                r#"command -v lsattr >/dev/null && lsattr -vd "$p""#,
            ),
        ];
        Questions {
            all,
            reads_content: self.get_checksum,
        }
    }

    fn plan(&self, seen: Vec<Output>) -> Result<Plan> {
        let [path, listing, access, link, checksum, mime, flags] = &seen[..] else {
            bail!("the host's reply is incomplete")
        };
        let has_failed = |output: &&Output| {
            output.status != 0 && !text(&output.stderr).ends_with("No such file or directory")
        };
        if let Some(failed) = [listing, checksum].into_iter().find(has_failed) {
            bail!("cannot read {}: {}", self.path, text(&failed.stderr));
        }
        let Some((_, details)) = parse_listing(&listing.stdout)?.pop() else {
            return Ok(Plan::reporting(
                map! { "stat" => map! { "exists" => false } },
            ));
        };
        let mut stat = map! { "exists" => true, "path" => text(&path.stdout) };
        stat.merge(&describe(&details));
        stat.merge(&map! { "blocks" => details.blocks, "block_size" => details.block_size, "device_type" => details.device_type });
        for (name, letter) in [
            ("readable", b'r'),
            ("writeable", b'w'),
            ("executable", b'x'),
        ] {
            stat.insert(name, access.stdout.contains(&letter));
        }
        if let Some((target, source)) = text(&link.stdout).split_once("\n\0") {
            stat.merge(&map! { "lnk_source" => source, "lnk_target" => target });
        }
        if let Some(checksum) = text(&checksum.stdout).split_whitespace().next() {
            stat.insert("checksum", checksum);
        }
        if self.get_mime {
            let mime = text(&mime.stdout);
            let (kind, charset) = mime
                .split_once("; charset=")
                .unwrap_or(("unknown", "unknown"));
            stat.merge(&map! { "mimetype" => kind, "charset" => charset });
        }
        if self.get_attributes {
            let flags = text(&flags.stdout);
            let mut words = flags.split_whitespace();
            let (version, letters) = (
                words.next(),
                words.next().unwrap_or_default().replace('-', ""),
            );
            let names = letters
                .chars()
                .filter_map(|letter| FLAG_NAMES.iter().find(|(known, _)| *known == letter));
            let names: Value = names.map(|(_, name)| *name).collect();
            stat.merge(
                &map! { "version" => version, "attributes" => names, "attr_flags" => letters },
            );
        }
        Ok(Plan::reporting(map! { "stat" => stat }))
    }
}

/// The fields that `stat` and `find` share.
pub fn describe(details: &Details) -> Map {
    let metadata = &details.metadata;
    let mut fields = map! {
        "mode" => format!("{:04o}", metadata.mode()),
        "isreg" => metadata.kind() == FileKind::File,
        "uid" => metadata.uid,
        "gid" => metadata.gid,
        "size" => metadata.size,
        "inode" => metadata.inode,
        "dev" => metadata.device,
        "nlink" => metadata.links,
        "atime" => details.atime,
        "mtime" => details.mtime,
        "ctime" => details.ctime,
    };
    for (name, kind) in [
        ("isfifo", 1),
        ("ischr", 2),
        ("isdir", 4),
        ("isblk", 6),
        ("islnk", 10),
        ("issock", 12),
    ] {
        fields.insert(name, metadata.raw_mode >> 12 == kind);
    }
    let bits = [
        "xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr",
    ]
    .into_iter()
    .zip(0..);
    for (name, bit) in bits.chain([("isgid", 10), ("isuid", 11)]) {
        fields.insert(name, metadata.raw_mode >> bit & 1 == 1);
    }
    for (field, name, number) in [
        ("pw_name", &metadata.owner, metadata.uid),
        ("gr_name", &metadata.group, metadata.gid),
    ] {
        if *name != number.to_string() {
            fields.insert(field, name);
        }
    }
    fields
}
