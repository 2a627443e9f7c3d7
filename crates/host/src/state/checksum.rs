//! Checksums on the controller.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use aws_lc_rs::digest;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use super::Source;
use super::source::cannot_read;
use kspray_data::Result;
use kspray_data::error::Attempt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// In hexadecimal.
    pub fn hash(self, mut content: impl Read) -> Result<String> {
        let mut context = digest::Context::new(match self {
            Self::Md5 => {
                let mut context = md5::Context::new();
                std::io::copy(&mut content, &mut context)?;
                return Ok(hex::encode(*context.finalize()));
            }
            Self::Sha1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
            Self::Sha224 => &digest::SHA224,
            Self::Sha256 => &digest::SHA256,
            Self::Sha384 => &digest::SHA384,
            Self::Sha512 => &digest::SHA512,
        });
        let mut buffer = [0; 32 << 10];
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(hex::encode(context.finish())),
                count => context.update(&buffer[..count]),
            }
        }
    }
}

/// Device, inode, size and the time of the last change.
type Version = (u64, u64, u64, i64, i64);
type Cache = HashMap<(Version, Algorithm), Shared<BoxFuture<'static, Result<String>>>>;

impl Source {
    /// A large file is read once a run, however many hosts it goes to.
    pub async fn checksum(&self, algorithm: Algorithm) -> Result<String> {
        static KNOWN: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
        const SMALL: u64 = 64 << 10;
        let file = match self {
            Self::File(path) => Some(path.metadata().attempt(|| cannot_read(path))?),
            _ => None,
        };
        let Some(file) = file.filter(|file| file.len() > SMALL) else {
            return algorithm.hash(self.open()?);
        };
        let version = (
            file.dev(),
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec(),
        );
        // The hashing goes on if the task that began it is dropped, as look-ahead's are.
        let start = || {
            let source = self.clone();
            let hashing = tokio::task::spawn_blocking(move || algorithm.hash(source.open()?));
            let ended = async { hashing.await.attempt(|| "cannot hash a file")? };
            ended.boxed().shared()
        };
        let hash = KNOWN
            .lock()
            .entry((version, algorithm))
            .or_insert_with(start)
            .clone();
        hash.await
    }
}
