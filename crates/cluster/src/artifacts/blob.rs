//! An artifact's bytes: a whole file of the cache, or a stretch of a bundle.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncReadExt, BufReader};

use kspray_data::error::Attempt;
use kspray_data::{Result, files};
use kspray_host::Algorithm;

const BUFFER: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Blob {
    pub path: PathBuf,
    pub offset: u64,
    pub size: u64,
    /// What its bytes should hash to, in hexadecimal.
    pub sha256: String,
}

impl Blob {
    pub fn open(&self) -> Result<Take<File>> {
        let open = || -> io::Result<_> {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.offset))?;
            Ok(file.take(self.size))
        };
        open().attempt(|| format!("cannot read {}", files::shown(&self.path)))
    }

    pub fn stream(&self) -> Result<impl AsyncRead + Send + Unpin + use<>> {
        let file = tokio::fs::File::from_std(self.open()?.into_inner());
        Ok(BufReader::with_capacity(BUFFER, file.take(self.size)))
    }

    pub async fn is_intact(&self) -> Result<bool> {
        Ok(hash(self.open()?).await? == self.sha256)
    }
}

pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub async fn sha256_of_file(path: &Path) -> Result<String> {
    hash(File::open(path)?).await
}

async fn hash(reader: impl Read + Send + 'static) -> Result<String> {
    let work = tokio::task::spawn_blocking(move || Algorithm::Sha256.hash(reader));
    work.await.attempt(|| "cannot compute a checksum")?
}
