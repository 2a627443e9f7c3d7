//! `fetch`: copy a file from the host to the controller.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::io::AsyncWriteExt;

use crate::prelude::*;
use kspray_data::files::{self, shown};
use kspray_host::{Algorithm, Expansion, Source};

options! {
    /// Copies a file from the host to the controller, as dest/HOST/src.
    pub struct Fetch {
        /// The file on the host.
        src: HostPath,
        /// A directory on the controller. A relative one starts at the playbook's.
        dest: String,
        /// `dest` is the file itself or, with a final slash, its directory.
        flat: bool = false,
        /// Fail if the file is missing or cannot be read.
        fail_on_missing: bool = true,
        /// Fail if what arrived differs from what the host had a moment before.
        validate_checksum: bool = true,
    }
}

/// A path on the controller that the user wrote.
pub fn on_controller(path: &str, context: &Context) -> Result<PathBuf> {
    let base = context.scope.variable("playbook_dir")?;
    let base = base.map(|folder| PathBuf::from(folder.to_string()));
    let base = base
        .filter(|it| !files::is_built_in(it))
        .unwrap_or_default();
    Ok(files::normalize(&base.join(files::expand_home(path))))
}

/// What the umask leaves of `bits`. Only setting it reads it, and other threads would see that.
pub fn local_default_mode(folder: &Path, bits: u32) -> Result<u32> {
    let sample = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(bits))
        .tempfile_in(folder)?;
    Ok(sample.as_file().metadata()?.permissions().mode() & 0o777)
}

built_in!(Fetch);

impl Module for Fetch {
    const ABOUT: About = About::new(
        "ansible.builtin.fetch",
        "src: /etc/os-release\ndest: collected",
    )
    .no_check_mode();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let expanded = Expansion(self.src.clone());
        let (src, found) = context
            .probe(&(expanded, Look::at(&self.src).follow(true).checksum()))
            .await?;
        let Some(remote_checksum) = &found.checksum else {
            let message = match found.exists() {
                false => "the remote file does not exist, not transferring, ignored",
                true if found.is_directory() => {
                    "remote path is a directory, fetch cannot work on directories"
                }
                true => "no read permission on remote file, not transferring",
            };
            return Ok(Outcome {
                failed: self.fail_on_missing,
                ..Outcome::unchanged(map! { "file" => src, "msg" => message })
            });
        };
        let dest = self.destination(&src, context)?;
        let local = Source::File(dest.clone());
        let changed = !dest.is_file() || local.checksum(Algorithm::Sha1).await? != *remote_checksum;
        let mut fields = map! { "dest" => &*dest, "file" => src, "checksum" => remote_checksum };
        if changed {
            let checksum = self.download(&found, &dest, context).await?;
            fields.merge(&map! { "checksum" => checksum, "remote_checksum" => remote_checksum, "remote_md5sum" => Value::Null });
        }
        let md5 = match local.size()? <= 16 << 20 {
            true => Some(local.checksum(Algorithm::Md5).await?),
            false => None,
        };
        fields.insert("md5sum", md5);
        Ok(Outcome::new(changed, fields))
    }
}

impl Fetch {
    /// `src` comes from the host, so it may only choose a place inside the folder that the user named.
    fn destination(&self, src: &str, context: &Context) -> Result<PathBuf> {
        let dest = on_controller(&self.dest, context)?;
        let (folder, rest) = match self.flat {
            true if self.dest.ends_with('/') => {
                (dest, src.rsplit('/').next().unwrap_or_default().to_owned())
            }
            true if dest.is_dir() => bail!(
                "dest is an existing directory, use a trailing slash if you want to fetch src into that directory"
            ),
            true => return Ok(dest),
            false => (
                files::normalize(&dest.join(context.host.trim_start_matches('/'))),
                src.trim_start_matches('/').to_owned(),
            ),
        };
        let path = files::normalize(&folder.join(rest));
        if !path.starts_with(&folder) || path == folder {
            bail!(
                "Detected directory traversal, expected to be contained in '{}' but got '{}'",
                folder.display(),
                path.display()
            );
        }
        Ok(path)
    }

    /// Returns the checksum of what arrived.
    async fn download(&self, found: &Found, dest: &Path, context: &Context) -> Result<String> {
        let staged = tools::receive::stage_beside(dest)?;
        let file = tokio::fs::File::from_std(staged.reopen()?);
        let mut sink = tokio::io::BufWriter::with_capacity(1 << 20, file);
        tools::transfer::fetch(&found.path, &mut sink, &context.session()?).await?;
        sink.flush().await?;
        let arrived = Source::File(staged.path().into());
        let checksum = arrived.checksum(Algorithm::Sha1).await?;
        if self.validate_checksum && found.checksum.as_ref() != Some(&checksum) {
            return Err(Error::new("checksum mismatch").with_fields(
                map! { "checksum" => checksum, "remote_checksum" => found.checksum.clone() },
            ));
        }
        let mode = match dest.metadata() {
            Ok(old) => old.permissions().mode(),
            Err(_) => local_default_mode(dest.parent().unwrap_or(dest), 0o666)?,
        };
        staged
            .as_file()
            .set_permissions(PermissionsExt::from_mode(mode))?;
        staged
            .persist(dest)
            .attempt(|| format!("cannot write {}", shown(dest)))?;
        Ok(checksum)
    }
}
