//! Unpacks an archive on a host, in one round trip. See unarchive.sh.

use itertools::Itertools;

use crate::platform::{Batch, Reading, parse_listing};
use crate::remote::{Session, quote};
use crate::{Attributes, Details, Found, HostPath, Input, Look, Node, Source, failure, text};
use kspray_data::Result;

pub enum Origin {
    Sent(Source),
    Host(HostPath),
}

pub struct Unpacking<'a> {
    /// What errors call the archive.
    pub name: &'a str,
    pub dest: &'a HostPath,
    pub include: &'a [String],
    pub exclude: &'a [String],
    pub extra_opts: &'a [String],
    /// Those that the caller will set, and that so make no difference here.
    pub attributes: &'a Attributes,
    pub keep_newer: bool,
    pub lists: bool,
    pub only_compares: bool,
}

pub struct Unpacked {
    /// The archive's first bytes.
    pub start: Vec<u8>,
    pub differs: bool,
    /// Its members as the host has them, if there are attributes to set.
    pub paths: Vec<Found>,
    /// A line for each, if it `lists`.
    pub members: String,
}

impl Unpacking<'_> {
    /// Gives what `dest` was, which may be why it failed.
    pub async fn run(
        &self,
        origin: Origin,
        environment: &[(String, String)],
        session: &Session,
    ) -> Result<(Found, Result<Unpacked>)> {
        let (obtain, input) = match origin {
            Origin::Sent(source) => ("receive".into(), Some(Input::from(source))),
            Origin::Host(path) => {
                let check = r#"{ [ -f "$archive" ] || ! echo "the archive does not exist" >&2; }"#;
                (format!("archive={} && {check}", path.word()), None)
            }
        };
        let step = |is_wanted: bool, script: &str| {
            format!("{{ {}\n}} || exit", if is_wanted { script } else { ":" })
        };
        let (library, settings) = (include_str!("unarchive.sh"), self.settings());
        let describe = format!("describe {}", Details::format());
        let (mut batch, look) = (Batch::new(environment)?, Look::at(self.dest).follow(true));
        look.add_to(&mut batch);
        let begin = format!("{library}{settings}begin && {obtain}");
        batch.add(&step(true, &begin));
        batch.add(r#"head -c 6 "$archive""#);
        batch.add(&step(true, "compare"));
        batch.add(&step(!self.only_compares, "install"));
        batch.add(&step(!self.attributes.is_empty(), &describe));
        batch.add(&step(self.lists, "list"));
        let mut replies = batch.send(session, input.as_ref()).await?;
        let dest = look.parse(&mut replies)?;
        // Playbooks look for Ansible's words about an archive that cannot be read.
        let attempt = match replies.finished.len() {
            2 => format!("Failed to find handler for \"{}\"", self.name),
            _ => format!("cannot unpack {} into {}", self.name, dest.path),
        };
        let printed = replies.finished.into_iter().map(|it| it.stdout);
        let Some([_, start, differs, installed, listing, members]) = printed.collect_array() else {
            return Ok((dest, Err(failure(attempt, &replies.rest))));
        };
        let found = |(name, details): (String, _)| Node::new(&name, details).found_in(&dest);
        let changes = if self.only_compares {
            differs
        } else {
            installed
        };
        let unpacked = Unpacked {
            start,
            differs: !text(&changes).is_empty(),
            paths: parse_listing(&listing)?.into_iter().map(found).collect(),
            members: text(&members),
        };
        Ok((dest, Ok(unpacked)))
    }

    fn settings(&self) -> String {
        let words = |words: &[String], before: &str| {
            let option = |word: &String| format!(" {before}{}", quote(word));
            words.iter().map(option).join("")
        };
        let (extra, included) = (words(self.extra_opts, ""), words(self.include, ""));
        let overwrite = if self.keep_newer { "-uo" } else { "-o" };
        let not_zipped = if self.exclude.is_empty() {
            String::new()
        } else {
            format!(" -x{}", words(self.exclude, ""))
        };
        // Attributes that the task sets are compared later. Only root unpacks the archive's owners.
        let unless = |is_set: bool, format: &'static str| if is_set { "" } else { format };
        let owners = [
            unless(self.attributes.owner.is_some(), ":%u"),
            unless(self.attributes.group.is_some(), ":%g"),
        ]
        .concat();
        let ignored = [
            (self.attributes.owner.is_some(), "|Uid"),
            (self.attributes.group.is_some(), "|Gid"),
            (self.attributes.mode.is_some(), "|Mode"),
        ];
        let ignored = ignored.map(|(is_set, word)| unless(!is_set, word)).concat();
        let is_short = |option: &str, letters: &[char]| {
            !option.starts_with("--") && option.starts_with('-') && option.contains(letters)
        };
        let options = || self.extra_opts.iter();
        let is_absolute = options().any(|it| is_short(it, &['P']) || it.starts_with("--abs"));
        let escapes = options().find(|it| {
            is_short(it, &[':', 'd']) || it.starts_with("-C") || it.starts_with("--dir")
        });
        format!(
            r#"dest={} compared=%F:%s{} ignored='Nothing{ignored}' checking={} keep={} absolute={} escapes={}
            if [ "$(id -u)" = 0 ]; then compared=$compared{owners}; else ignored="$ignored|Uid|Gid"; fi
            untar() {{ tar "$@" $format -f "$archive"{extra}{}{included}; }}
            unpack_zip() {{ unzip -q {overwrite}{extra} "$archive"{included}{not_zipped} -d "$1"; }}
            "#,
            self.dest.word(),
            unless(self.attributes.mode.is_some(), ":%a"),
            unless(!self.only_compares, "yes"),
            unless(!self.keep_newer, "yes"),
            unless(!is_absolute, "yes"),
            quote(escapes.map_or("", String::as_str)),
            words(self.exclude, "--exclude="),
        )
    }
}
