//! Content on its way to a host.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::OnceLock;

use futures::FutureExt;
use tokio::io::AsyncReadExt;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::remote::{Output, Session};
use kspray_data::Map;
use kspray_data::error::Attempt;
use kspray_data::files::{self, shown};
use kspray_data::python::to_bytes;
use kspray_data::settings::MAX_FILE_SIZE_FOR_DIFF;
use kspray_data::vault::Keyring;
use kspray_data::{Result, Text};

const BUFFER: usize = 128 << 10;

#[derive(Clone, Debug)]
pub enum Source {
    Bytes(Arc<[u8]>),
    /// Never shown in a diff.
    Secret(Arc<[u8]>),
    /// A plain file on the controller, streamed in constant memory.
    File(PathBuf),
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl From<String> for Source {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        Self::Bytes(to_bytes(text).into())
    }
}

impl From<&Text> for Source {
    fn from(text: &Text) -> Self {
        let bytes = to_bytes(text).into();
        if text.is_secret() {
            Self::Secret(bytes)
        } else {
            Self::Bytes(bytes)
        }
    }
}

pub(super) fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", shown(path))
}

static DIFF_LIMIT: OnceLock<u64> = OnceLock::new();

impl Source {
    /// Larger files get no diff.
    pub fn diff_limit() -> u64 {
        *DIFF_LIMIT.get_or_init(|| MAX_FILE_SIZE_FOR_DIFF.value(&Map::new()))
    }

    /// For the whole process, before any module runs.
    pub fn choose_diff_limit(config: &Map) {
        DIFF_LIMIT.get_or_init(|| MAX_FILE_SIZE_FOR_DIFF.value(config));
    }

    /// One of the user's files or a built-in role's. With a keyring, a vault is decrypted.
    pub fn of_file(path: &Path, keyring: Option<&Keyring>) -> Result<Self> {
        const VAULT: &[u8] = b"$ANSIBLE_VAULT;";
        if files::is_built_in(path) {
            return Ok(files::read(path)?.into());
        }
        let file = Self::File(path.into());
        match keyring {
            Some(keyring) if file.start(VAULT.len() as u64)? == VAULT => {
                Ok(Self::Secret(keyring.read(path)?.into()))
            }
            _ => Ok(file),
        }
    }

    /// The same content, in memory if it is small enough for a diff.
    pub fn loaded_if_small(self) -> Result<Self> {
        match &self {
            Self::File(path) if self.size()? <= Self::diff_limit() => Ok(files::read(path)?.into()),
            _ => Ok(self),
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Bytes(bytes) | Self::Secret(bytes) => Some(bytes),
            Self::File(_) => None,
        }
    }

    /// At most the first `limit` bytes.
    pub fn start(&self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn size(&self) -> Result<u64> {
        match self {
            Self::Bytes(bytes) | Self::Secret(bytes) => Ok(bytes.len() as u64),
            Self::File(path) => Ok(path.metadata().attempt(|| cannot_read(path))?.len()),
        }
    }

    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Bytes(bytes) | Self::Secret(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::File(path) => Box::new(std::fs::File::open(path).attempt(|| cannot_read(path))?),
        })
    }
}

/// Writes the stdin of a request, on a thread that may block.
#[derive(Clone)]
pub struct Input(Arc<Producer>);

type Producer = dyn Fn(&mut dyn Write) -> Result<()> + Send + Sync;

impl From<Source> for Input {
    fn from(source: Source) -> Self {
        Self::new(move |sink| {
            let mut sink = BufWriter::with_capacity(BUFFER, sink);
            Ok(io::copy(&mut source.open()?, &mut sink).map(drop)?)
        })
    }
}

impl Input {
    pub fn new(produce: impl Fn(&mut dyn Write) -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(produce))
    }

    /// Runs `script` with this as its stdin. If producing fails, the script gets SIGTERM.
    pub async fn feed(&self, session: &Session, script: &str) -> Result<Output> {
        let (near, far) = tokio::io::duplex(4 * BUFFER);
        let (produce, bridge) = (self.0.clone(), SyncIoBridge::new(near));
        let producer = tokio::task::spawn_blocking(move || {
            let mut sink = BufWriter::with_capacity(BUFFER, bridge);
            produce(&mut sink).map_err(io::Error::other)?;
            sink.flush().map(|()| &[][..])
        });
        let verdict = StreamReader::new(producer.map(|ended| ended?).into_stream());
        session.feed(script, &mut far.chain(verdict)).await
    }
}
