//! The controller's store of downloads: `blobs/SHA256`, and in `keys/` which artifact each is.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::blob::Blob;
use kspray_data::error::Attempt;
use kspray_data::{Result, checksum, files};

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let folder = files::xdg_folder("XDG_CACHE_HOME", "~/.cache").join("kspray/artifacts-v1");
        for part in ["blobs", "keys"] {
            fs::create_dir_all(folder.join(part))
                .attempt(|| format!("cannot create the cache {}", folder.display()))?;
        }
        Ok(Self { folder })
    }

    /// A damaged entry counts as missing, and so is fetched again.
    pub async fn get(&self, key: &str) -> Option<Blob> {
        let entry = fs::read_to_string(self.entry(key)).ok()?;
        let blob = self.blob(entry.split_once(' ')?.0).ok()?;
        blob.is_intact().await.ok()?.then_some(blob)
    }

    pub fn scratch_file(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(&self.folder)
            .attempt(|| format!("cannot write in the cache {}", self.folder.display()))
    }

    pub fn put(&self, key: &str, file: NamedTempFile, sha256: String) -> Result<Blob> {
        let mut entry = self.scratch_file()?;
        let store = || -> std::io::Result<_> {
            file.persist(self.folder.join("blobs").join(&sha256))?;
            writeln!(entry, "{sha256} {key}")?;
            entry.persist(self.entry(key))?;
            self.blob(&sha256)
        };
        store().attempt(|| format!("cannot keep {key} in the cache {}", self.folder.display()))
    }

    fn entry(&self, key: &str) -> PathBuf {
        self.folder
            .join("keys")
            .join(checksum::sha256(key.as_bytes()))
    }

    fn blob(&self, sha256: &str) -> std::io::Result<Blob> {
        let path = self.folder.join("blobs").join(sha256);
        Ok(Blob {
            size: fs::metadata(&path)?.len(),
            path,
            offset: 0,
            sha256: sha256.to_owned(),
        })
    }
}
