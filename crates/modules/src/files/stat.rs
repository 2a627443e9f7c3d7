//! `stat`: describe a path.

use crate::prelude::*;
use kspray_host::{Algorithm, Details, FileKind, Status};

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
        /// Add `selinux_context`, as a list of its parts.
        get_selinux_context: bool = false,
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

built_in!(Stat);

impl Planned for Stat {
    const ABOUT: About = About::new(
        "ansible.builtin.stat",
        "path: /etc/app/app.conf\nget_checksum: false",
    )
    .manner(Manner::Probes)
    .only_observes();
    type Probe = (Status, Option<Look>);

    fn probe(&self) -> Self::Probe {
        let status = Status {
            path: self.path.clone(),
            follow: self.follow,
            checksum: self.get_checksum.then_some(self.checksum_algorithm),
            mime: self.get_mime,
            flags: self.get_attributes,
        };
        let label = (self.get_selinux_context).then(|| Look::at(&self.path).follow(self.follow));
        (status, label)
    }

    fn plan(&self, (seen, labelled): Seen<Self>) -> Result<Plan> {
        let Some(seen) = seen else {
            return Ok(Plan::reporting(
                map! { "stat" => map! { "exists" => false } },
            ));
        };
        let (details, mut stat) = (seen.details, map! { "exists" => true, "path" => seen.path });
        stat.merge(&describe(&details));
        stat.merge(&map! { "blocks" => details.blocks, "block_size" => details.block_size, "device_type" => details.device_type });
        for (name, letter) in [("readable", 'r'), ("writeable", 'w'), ("executable", 'x')] {
            stat.insert(name, seen.access.contains(letter));
        }
        if let Some((target, source)) = seen.link {
            stat.merge(&map! { "lnk_source" => source, "lnk_target" => target });
        }
        if let Some(checksum) = seen.checksum {
            stat.insert("checksum", checksum);
        }
        if self.get_mime {
            let (kind, charset) = (seen.mime).unwrap_or(("unknown".into(), "unknown".into()));
            stat.merge(&map! { "mimetype" => kind, "charset" => charset });
        }
        if self.get_attributes {
            let (version, letters) = seen.flags.unzip();
            let letters = letters.unwrap_or_default();
            let names = letters
                .chars()
                .filter_map(|letter| FLAG_NAMES.iter().find(|(known, _)| *known == letter));
            let names: Value = names.map(|(_, name)| *name).collect();
            stat.merge(
                &map! { "version" => version, "attributes" => names, "attr_flags" => letters },
            );
        }
        if let Some(Found { label, .. }) = labelled {
            let parts: Value = match label {
                Some(label) => label.splitn(4, ':').collect(),
                None => vec![Value::Null; 3].into(),
            };
            stat.insert("selinux_context", parts);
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
    fields.insert("disk_usage_bytes", details.blocks * 512);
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
