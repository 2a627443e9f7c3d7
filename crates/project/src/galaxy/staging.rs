//! A scratch folder beside the destination, so that an install is one rename and a failure leaves nothing.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::inventory::program;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail, files};

/// Of an archive, packed or not.
pub const MOST_BYTES: u64 = 1 << 30;

pub struct Staging(TempDir);

impl Staging {
    pub fn within(folder: &Path) -> Result<Self> {
        let made =
            fs::create_dir_all(folder).and_then(|()| TempDir::with_prefix_in(".kspray-", folder));
        let made = made.attempt(|| format!("cannot write to {}", files::shown(folder)));
        made.map(Staging)
    }

    /// A path that is free, and goes with the staging folder.
    pub fn fresh(&self) -> Result<PathBuf> {
        let parent = TempDir::new_in(&self.0)?.keep();
        Ok(files::normalize(&parent.join("content")))
    }

    /// A tar archive, which may be gzipped.
    pub fn unpack(&self, archive: &[u8]) -> Result<PathBuf> {
        let folder = self.fresh()?;
        let plain: Box<dyn Read> = match archive {
            [0x1f, 0x8b, ..] => {
                Box::new(BufReader::new(flate2::read::MultiGzDecoder::new(archive)))
            }
            _ => Box::new(archive),
        };
        let mut plain = plain.take(MOST_BYTES);
        let unpacked = tar::Archive::new(&mut plain).unpack(&folder);
        if plain.limit() == 0 {
            bail!("the archive holds more than {} GiB", MOST_BYTES >> 30);
        }
        unpacked.attempt(|| "it is not a whole .tar or .tar.gz archive")?;
        Ok(folder)
    }

    pub fn clone_git(&self, url: &str, revision: Option<&str>) -> Result<PathBuf> {
        let folder = self.fresh()?;
        program::output(git(&["clone", "--quiet", "--", url]).arg(&folder))?;
        if let Some(revision) = revision {
            if revision.starts_with('-') {
                bail!("`{revision}` is not a branch, a tag or a commit");
            }
            program::output(git(&["checkout", "--quiet", revision, "--"]).current_dir(&folder))?;
        }
        Ok(folder)
    }

    /// A clone's files without `.git`, and without those marked `export-ignore`.
    pub fn export_git(&self, clone: &Path) -> Result<PathBuf> {
        let archive = self.fresh()?;
        let mut export = git(&["archive", "--format=tar", "HEAD", "--output"]);
        program::output(export.arg(&archive).current_dir(clone))?;
        self.unpack(&files::read(&archive)?)
    }

    /// Puts `folder` in the place of whatever `destination` is.
    pub fn install(&self, folder: &Path, destination: &Path) -> Result<()> {
        let old = self.fresh()?;
        let swap = || {
            fs::create_dir_all(destination.parent().unwrap_or(destination))?;
            if !destination.is_symlink() && !destination.exists() {
                return fs::rename(folder, destination);
            }
            fs::rename(destination, &old)?;
            fs::rename(folder, destination).inspect_err(|_| drop(fs::rename(&old, destination)))
        };
        swap().attempt(|| format!("cannot write {}", files::shown(destination)))
    }
}

fn git(arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(arguments);
    command
}

/// Through such a link, a role could read or write the controller's own files.
pub fn refuse_links_out_of(folder: &Path) -> Result<()> {
    let top = folder.canonicalize()?;
    for entry in WalkDir::new(&top) {
        let entry = entry.attempt(|| "cannot read what was fetched")?;
        if !entry.path_is_symlink() {
            continue;
        }
        let (link, written) = (entry.path(), fs::read_link(entry.path())?);
        let target = link.parent().unwrap_or(&top).join(&written);
        // A link to nothing is judged by the part of its way that exists, and by its text.
        let reached = target
            .ancestors()
            .find_map(|part| part.canonicalize().ok())
            .unwrap_or_default();
        if written.is_absolute()
            || !reached.starts_with(&top)
            || !files::normalize(&target).starts_with(&top)
        {
            bail!(
                "its link {} points outside it, to {}",
                link.strip_prefix(&top).unwrap_or(link).display(),
                written.display()
            );
        }
    }
    Ok(())
}
