//! `unarchive`: unpack a tar or zip archive on the host.

use itertools::Itertools;

use crate::files::reach;
use crate::net::{download, with_scratch_file};
use crate::prelude::*;
use kspray_contract::extras::read_extras;
use kspray_host::platform::{Batch, Reading, parse_listing};
use kspray_host::{Change, Details, Direction, Input, Node, Source, Wording, failure, text};

options! {
    /// Unpacks a tar or zip archive into a directory, unless that already has its content.
    pub struct Unarchive {
        /// The archive. With `remote_src`, it may be a URL that the host downloads.
        src: String,
        /// The directory, which must exist.
        dest: HostPath,
        /// `src` is on the host, not on the controller.
        remote_src: Option<bool>,
        /// The opposite of `remote_src`.
        copy: Option<bool>,
        /// Do nothing if this path exists.
        creates: Option<HostPath>,
        /// Unpack only these members.
        include: Vec<String>,
        /// Members or patterns to leave out.
        exclude: Vec<String>,
        /// More arguments for tar or unzip.
        extra_opts: Vec<String>,
        /// Keep files that are newer than the archive's.
        keep_newer: bool = false,
        /// List the members in the result's `files`.
        list_files: bool = false,
        /// Check the certificate of an https URL.
        validate_certs: bool = true,
        /// Decrypt the archive if it is a vault.
        decrypt: bool = true,
        /// The host's own tools do the reading.
        io_buffer_size: Moot<u64>,
    } + { attributes: Attributes }
}

const HANDLERS: [(&[u8], &str); 5] = [
    (b"PK", "ZipArchive"),
    (b"\x1f\x8b", "TgzArchive"),
    (b"BZh", "TarBzipArchive"),
    (b"\xfd7zXZ", "TarXzArchive"),
    (b"\x28\xb5\x2f\xfd", "TarZstdArchive"),
];

fn require_folder(dest: &Found) -> Result<()> {
    if !dest.is_directory() {
        bail!("dest '{}' must be an existing dir", dest.path);
    }
    Ok(())
}

built_in!(Unarchive);

impl Module for Unarchive {
    const ABOUT: About = About::new(
        "ansible.builtin.unarchive",
        "src: app-3.1.tar.gz\ndest: /opt/app\nextra_opts: [--strip-components=1]",
    )
    .exclusive(&[&["include", "exclude"], &["copy", "remote_src"]])
    .source_in("files")
    .sends(reach::src_unless_remote);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let creates = self
            .creates
            .as_ref()
            .filter(|path| !path.as_str().is_empty());
        let is_remote = self
            .remote_src
            .or(self.copy.map(|copy| !copy))
            .unwrap_or(false);
        let dest = (!is_remote).then(|| Look::at(&self.dest).follow(true));
        let (is_created, dest) = context.probe(&(creates.map(Exists::at), dest)).await?;
        if let (Some(true), Some(creates)) = (is_created, creates) {
            return Ok(Outcome::skipped(&format!(
                "skipped, since {creates} exists"
            )));
        }

        if let Some(dest) = dest {
            require_folder(&dest)?;
            let path = context.source(&self.src)?;
            let source = Source::of_file(
                &path,
                self.decrypt.then(|| context.scope.templar().keyring()),
            )?;
            return self.unpack("receive", Some(source.into()), context).await;
        }
        let on_host = |path: HostPath| {
            format!(
                r#"archive={} && {{ [ -f "$archive" ] || ! echo "the archive does not exist" >&2; }}"#,
                path.word()
            )
        };
        if !self.src.contains("://") {
            return self
                .unpack(&on_host(HostPath::expanding(&self.src)), None, context)
                .await;
        }
        let fetch_and_unpack = |path: String| async move {
            download(context, &self.src, self.validate_certs, Some(&path)).await?;
            self.unpack(&on_host(path.into()), None, context).await
        };
        with_scratch_file(context, None, "archive", fetch_and_unpack).await
    }
}

impl Unarchive {
    /// `obtain` is shell text that sets `$archive`, and may read `input`.
    async fn unpack(
        &self,
        obtain: &str,
        input: Option<Input>,
        context: &Context,
    ) -> Result<Outcome> {
        let step = |is_wanted: bool, script: &str| {
            format!("{{ {}\n}} || exit", if is_wanted { script } else { ":" })
        };
        let mut batch = Batch::new(&context.environment)?;
        let look = Look::at(&self.dest).follow(true);
        look.add_to(&mut batch);
        batch.add(&step(
            true,
            &format!(
                "{}{}begin && {obtain}",
                include_str!("unarchive.sh"),
                self.settings(context.check_mode)
            ),
        ));
        batch.add(r#"head -c 6 "$archive""#);
        batch.add(&step(true, "compare"));
        batch.add(&step(!context.check_mode, "install"));
        batch.add(&step(
            !self.attributes.is_empty(),
            &format!("describe {}", Details::format()),
        ));
        batch.add(&step(self.list_files, "list"));
        let mut replies = batch.send(&context.session()?, input.as_ref()).await?;
        let dest = look.parse(&mut replies)?;
        require_folder(&dest)?;
        let is_unreadable = replies.finished.len() == 2;
        let Some([_, magic, differs, installed, listing, members]) =
            replies.finished.drain(..).collect_array()
        else {
            // Playbooks look for Ansible's words about an archive that cannot be read.
            let attempt = match is_unreadable {
                true => format!("Failed to find handler for \"{}\"", self.src),
                false => format!("cannot unpack {} into {}", self.src, dest.path),
            };
            return Err(failure(attempt, &replies.rest));
        };

        let handler = HANDLERS
            .iter()
            .find(|(start, _)| magic.stdout.starts_with(start))
            .map_or("TarArchive", |(_, name)| name);
        let mut plan = Plan::reporting(
            map! { "handler" => handler, "src" => &self.src, "dest" => self.dest.as_str() },
        );
        let verdict = if context.check_mode {
            differs
        } else {
            installed
        };
        if !text(&verdict.stdout).is_empty() {
            plan.add(Change::Foretold(Wording {
                direction: Direction::Change,
                text: format!("unpack an archive into {}", dest.path),
            }));
        }
        let mut unpacked: Vec<_> = parse_listing(&listing.stdout)?
            .into_iter()
            .map(|(name, details)| Node::new(&name, details).found_in(&dest))
            .collect();
        read_extras(
            unpacked
                .iter_mut()
                .map(|it| (it, &self.attributes))
                .collect(),
            context,
        )
        .await?;
        plan.set_all_attributes(&unpacked, &self.attributes);
        if self.list_files {
            plan.field("files", text(&members.stdout).lines().collect::<Value>());
        }
        plan.describe(&dest);
        plan.apply(context).await
    }

    fn settings(&self, check_mode: bool) -> String {
        let words = |words: &[String], before: &str| {
            words
                .iter()
                .map(|word| format!(" {before}{}", quote(word)))
                .join("")
        };
        let (extra, included) = (words(&self.extra_opts, ""), words(&self.include, ""));
        let overwrite = if self.keep_newer { "-uo" } else { "-o" };
        let not_zipped = if self.exclude.is_empty() {
            String::new()
        } else {
            format!(" -x{}", words(&self.exclude, ""))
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
            unless(!check_mode, "yes"),
            unless(!self.keep_newer, "yes"),
            unless(!is_absolute, "yes"),
            quote(escapes.map_or("", String::as_str)),
            words(&self.exclude, "--exclude="),
        )
    }
}
