//! The journal on disk: a line with its version, then one JSON record a line.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use super::record::{self, Record};
use super::seal::{FIRST_VERSION, KEY_FILE, Seal};
use crate::state_folder::{make_private_folder, remove_expired, state_folder};
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Result, bail, files};

/// Journals of runs that nobody resumed are removed after this long.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct JournalFile {
    path: PathBuf,
    /// Locked for as long as the run lives.
    file: File,
    pub seal: Seal,
}

fn lock(run: &str) -> Result<(PathBuf, File)> {
    let folder = state_folder().join("journals");
    make_private_folder(&folder).attempt(|| format!("cannot make {}", folder.display()))?;
    tidy();
    let path = folder.join(format!("{:016x}", super::fingerprint(run)));
    let mut options = File::options();
    options.read(true).append(true).create(true).mode(0o600);
    let file = options
        .open(&path)
        .attempt(|| format!("cannot open {}", path.display()))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("another kspray is running the same command");
    }
    Ok((path, file))
}

impl JournalFile {
    pub fn create(run: &str, keyring: &Keyring) -> Result<Self> {
        let ((path, file), seal) = (lock(run)?, Seal::new(keyring)?);
        let journal = Self { path, file, seal };
        journal.replace(&[])?;
        Ok(journal)
    }

    /// `None` if no run has written here.
    pub fn open(run: &str, keyring: &Keyring) -> Result<Option<(Self, Vec<Record>)>> {
        let (path, mut file) = lock(run)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines();
        let Some(header) = lines.next() else {
            let _ = std::fs::remove_file(&path);
            return Ok(None);
        };
        let attempt = || format!("cannot resume from {}", path.display());
        let seal = Seal::of(header, keyring, &state_folder()).attempt(attempt)?;
        let read = |line| serde_json::from_slice(&seal.open(line)?).ok();
        let mut records: Vec<_> = lines.clone().map_while(read).collect();
        // A kill can tear the last line, but no other.
        if records.len() + 1 < lines.count() {
            bail!("{}: it is damaged", attempt());
        }
        if header == FIRST_VERSION {
            record::migrate(&mut records);
        }
        Ok(Some((Self { path, file, seal }, records)))
    }

    pub fn replace(&self, records: &[Record]) -> Result<()> {
        let lines = records.iter().map(|record| self.line(record));
        let lines: String = lines.collect::<Result<_>>()?;
        self.file.set_len(0)?;
        self.write(&format!("{}\n{lines}", self.seal.header))
    }

    pub fn append(&self, record: &Record) -> Result<()> {
        self.write(&self.line(record)?)
    }

    pub fn remove(&self) {
        // One that stays behind only takes room until it expires.
        let _ = std::fs::remove_file(&self.path);
        tidy();
    }

    fn write(&self, text: &str) -> Result<()> {
        (&self.file)
            .write_all(text.as_bytes())
            .attempt(|| format!("cannot write {}", self.path.display()))
    }

    fn line(&self, record: &Record) -> Result<String> {
        let bytes = serde_json::to_vec(record).attempt(|| "cannot store a result")?;
        Ok(self.seal.close(bytes)? + "\n")
    }
}

/// Removes expired journals, and the first version's key once no journal needs it.
fn tidy() {
    let state = state_folder();
    let journals = files::list(&state.join("journals")).unwrap_or_default();
    remove_expired(&journals, LIFETIME);
    let header = |path| BufReader::new(File::open(path).ok()?).lines().next()?.ok();
    let key = state.join(KEY_FILE);
    let mut headers = journals.iter().filter_map(header);
    if key.exists() && !headers.any(|it| it == FIRST_VERSION) {
        let _ = std::fs::remove_file(key);
    }
}
