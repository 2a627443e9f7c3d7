//! The journal on disk: a line with its version, then one encrypted JSON record a line.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{BufRead, BufReader, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::files;
use crate::error::Attempt;
use crate::{Result, bail};

const HEADER: &str = "kspray journal 1";

/// Journals of runs that nobody resumed are removed after this long.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct JournalFile {
    path: PathBuf,
    /// Locked for as long as the run lives.
    file: File,
    key: RandomizedNonceKey,
}

impl JournalFile {
    pub fn open(run: &str) -> Result<Self> {
        let state = files::xdg_folder("XDG_STATE_HOME", "~/.local/state").join("kspray");
        let folder = state.join("journals");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .attempt(|| format!("cannot make {}", folder.display()))?;
        remove_old(&folder);
        let path = folder.join(format!("{:016x}", super::fingerprint(run)));
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path);
        let file = file.attempt(|| format!("cannot open {}", path.display()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another kspray is running the same command");
        }
        Ok(Self {
            path,
            file,
            key: key(&state).attempt(|| format!("cannot use the key in {}", state.display()))?,
        })
    }

    /// `None` if no run has written here.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<Vec<T>>> {
        (&self.file).rewind()?;
        let lines: Vec<_> = BufReader::new(&self.file)
            .lines()
            .collect::<Result<_, _>>()?;
        let Some((header, lines)) = lines.split_first() else {
            return Ok(None);
        };
        if header != HEADER {
            bail!(
                "{} is not a journal that this kspray can read",
                self.path.display()
            );
        }
        let records: Vec<_> = lines.iter().map_while(|line| self.unseal(line)).collect();
        // A kill can tear the last line, but no other.
        if records.len() + 1 < lines.len() {
            bail!(
                "the journal {} is damaged, or its key has changed",
                self.path.display()
            );
        }
        Ok(Some(records))
    }

    pub fn replace<T: Serialize>(&self, records: &[T]) -> Result<()> {
        let lines: String = records
            .iter()
            .map(|record| self.seal(record))
            .collect::<Result<_>>()?;
        self.file.set_len(0)?;
        self.write(&format!("{HEADER}\n{lines}"))
    }

    pub fn append(&self, record: &impl Serialize) -> Result<()> {
        self.write(&self.seal(record)?)
    }

    pub fn remove(&self) {
        // One that stays behind only takes room until it expires.
        let _ = std::fs::remove_file(&self.path);
    }

    fn write(&self, text: &str) -> Result<()> {
        (&self.file)
            .write_all(text.as_bytes())
            .attempt(|| format!("cannot write {}", self.path.display()))
    }

    fn seal(&self, record: &impl Serialize) -> Result<String> {
        let mut bytes = serde_json::to_vec(record).attempt(|| "cannot store a result")?;
        let nonce = self
            .key
            .seal_in_place_append_tag(Aad::empty(), &mut bytes)
            .attempt(|| "cannot encrypt")?;
        bytes.extend(nonce.as_ref());
        Ok(BASE64_STANDARD.encode(bytes) + "\n")
    }

    fn unseal<T: DeserializeOwned>(&self, line: &str) -> Option<T> {
        let mut bytes = BASE64_STANDARD.decode(line).ok()?;
        let (sealed, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
        let plain = self
            .key
            .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed)
            .ok()?;
        serde_json::from_slice(plain).ok()
    }
}

/// The user's own key, made at first use.
fn key(state: &Path) -> Result<RandomizedNonceKey> {
    let path = state.join("journal.key");
    if !path.exists() {
        let mut bytes = [0; 32];
        aws_lc_rs::rand::fill(&mut bytes).attempt(|| "cannot make a key")?;
        let mut new = tempfile::NamedTempFile::new_in(state)?;
        new.write_all(&bytes)?;
        // Of two first runs, the one that loses takes the other's key.
        let _ = new.persist_noclobber(&path);
    }
    RandomizedNonceKey::new(&AES_256_GCM, &std::fs::read(path)?).attempt(|| "it is damaged")
}

fn remove_old(folder: &Path) {
    let is_old =
        |path: &PathBuf| Some(path.metadata().ok()?.modified().ok()?.elapsed().ok()? > LIFETIME);
    for path in files::list(folder)
        .unwrap_or_default()
        .iter()
        .filter(|path| is_old(path) == Some(true))
    {
        let _ = std::fs::remove_file(path);
    }
}
