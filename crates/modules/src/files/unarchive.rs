//! `unarchive`: unpack a tar or zip archive on the host.

use crate::files::reach;
use crate::net::{download, with_scratch_file};
use crate::prelude::*;
use crate::system::common::given_path;
use kspray_contract::extras::read_extras;
use kspray_host::platform::tools::unarchive::{Origin, Unpacking};
use kspray_host::{Change, Direction, Wording};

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
        let creates = given_path(&self.creates);
        let is_remote = self.remote_src.unwrap_or(self.copy == Some(false));
        let dest = (!is_remote).then(|| Look::at(&self.dest).follow(true));
        let (is_created, dest) = context.probe(&(creates.map(Exists::at), dest)).await?;
        if let (Some(true), Some(creates)) = (is_created, creates) {
            let reason = format!("skipped, since {creates} exists");
            return Ok(Outcome::skipped(&reason));
        }

        if let Some(dest) = dest {
            require_folder(&dest)?;
            let path = context.source(&self.src)?;
            let source = context.load(&path, self.decrypt)?;
            return self.unpack(Origin::Sent(source), context).await;
        }
        if !self.src.contains("://") {
            let path = HostPath::expanding(&self.src);
            return self.unpack(Origin::Host(path), context).await;
        }
        let fetch_and_unpack = |path: String| async move {
            download(context, &self.src, self.validate_certs, Some(&path)).await?;
            self.unpack(Origin::Host(path.into()), context).await
        };
        with_scratch_file(context, None, "archive", fetch_and_unpack).await
    }
}

impl Unarchive {
    async fn unpack(&self, origin: Origin, context: &Context) -> Result<Outcome> {
        let unpacking = Unpacking {
            name: &self.src,
            dest: &self.dest,
            include: &self.include,
            exclude: &self.exclude,
            extra_opts: &self.extra_opts,
            attributes: &self.attributes,
            keep_newer: self.keep_newer,
            lists: self.list_files,
            only_compares: context.check_mode,
        };
        let session = context.session()?;
        let (dest, done) = unpacking
            .run(origin, &context.environment, &session)
            .await?;
        require_folder(&dest)?;
        let mut done = done?;
        let handler = HANDLERS
            .iter()
            .find(|(start, _)| done.start.starts_with(start))
            .map_or("TarArchive", |(_, name)| name);
        let mut plan = Plan::reporting(
            map! { "handler" => handler, "src" => &self.src, "dest" => self.dest.as_str() },
        );
        if done.differs {
            plan.add(Change::Foretold(Wording {
                direction: Direction::Change,
                text: format!("unpack an archive into {}", dest.path),
            }));
        }
        let wanted = done.paths.iter_mut().map(|it| (it, &self.attributes));
        read_extras(wanted.collect(), context).await?;
        plan.set_all_attributes(&done.paths, &self.attributes);
        if self.list_files {
            plan.field("files", done.members.lines().collect::<Value>());
        }
        plan.describe(&dest);
        plan.apply(context).await
    }
}
