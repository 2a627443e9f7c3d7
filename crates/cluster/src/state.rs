//! The private folder beside the inventory that holds a cluster's keys and its applied spec.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::pki::Pki;
use super::resolve::Cluster;
use kspray_data::error::{Attempt, Kind};
use kspray_data::vault::{Identity, Keyring, is_vault};
use kspray_data::{Error, Result, bail, files};

const FORMAT: u32 = 1;
pub const PKI: &str = "pki.json";
pub const APPLIED: &str = "applied.json";
const KUBECONFIG: &str = "admin.conf";

#[derive(Clone, Serialize, Deserialize)]
pub struct Applied {
    /// Counts the different specs that were applied.
    pub revision: u64,
    /// Counts every change of the state, so that the newer of two copies is known.
    #[serde(default)]
    pub serial: u64,
    #[serde(default)]
    pub unfinished: Option<Unfinished>,
    pub cluster: Cluster,
}

/// A playbook that has begun to change the cluster, and that an ordinary run must not finish.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    pub playbook: String,
    /// Those that it has yet to finish.
    pub hosts: Vec<String>,
}

impl Unfinished {
    /// With every host still to do.
    pub fn new(playbook: &str, cluster: &Cluster) -> Self {
        Self {
            playbook: playbook.into(),
            hosts: cluster.nodes.keys().cloned().collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// The whole state, as the folder, a control-plane host and a backup hold it.
#[derive(Clone)]
pub struct Record {
    pub pki: Pki,
    pub applied: Applied,
}

impl Record {
    /// The playbooks that have begun and not ended, with a rotation last.
    pub fn unfinished_playbooks(&self) -> impl Iterator<Item = String> {
        let begun = self.applied.unfinished.iter().map(|it| it.playbook.clone());
        begun.chain(self.pki.unfinished_rotation())
    }

    /// `read` gives a file by its name.
    pub fn parse(read: impl Fn(&str) -> Option<Vec<u8>>) -> Result<Self> {
        let read = |name| read(name).attempt(|| format!("{name} is missing"));
        Ok(Self {
            pki: parse(&read(PKI)?).attempt(|| PKI)?,
            applied: parse(&read(APPLIED)?).attempt(|| APPLIED)?,
        })
    }

    pub fn files(&self) -> Result<[(&'static str, String); 2]> {
        Ok([
            (PKI, versioned(&self.pki)?),
            (APPLIED, versioned(&self.applied)?),
        ])
    }
}

pub struct State {
    folder: PathBuf,
    /// The kernel drops it when the run ends, however it ends.
    lock: Option<Lock>,
    keyring: Keyring,
    /// Encrypts the files, if they are to be.
    vault: Option<Identity>,
    /// As last read or saved. The other two may be changed ahead of a save.
    pub saved: Option<Record>,
    pub pki: Option<Pki>,
    pub applied: Option<Applied>,
}

struct Lock(File);

impl Drop for Lock {
    /// A child that is just being started shares the lock until it runs its program.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl State {
    /// Reads the state beside an inventory in `inventory_folder`. A writer also keeps others out.
    pub fn open(inventory_folder: &Path, to_write: bool, keyring: &Keyring) -> Result<Self> {
        let folder = files::normalize(&inventory_folder.join(".kspray"));
        let lock = (to_write && folder.exists())
            .then(|| lock(&folder))
            .transpose()?;
        let mut state = Self {
            folder,
            lock,
            keyring: keyring.clone(),
            vault: None,
            saved: None,
            pki: None,
            applied: None,
        };
        (state.pki, state.applied) = (state.read(PKI)?, state.read(APPLIED)?);
        state.saved = (state.pki.clone().zip(state.applied.clone()))
            .map(|(pki, applied)| Record { pki, applied });
        Ok(state)
    }

    fn read<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let path = self.folder.join(name);
        let attempt = || format!("cannot read {}", files::shown(&path));
        let mut bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.attempt(attempt)?,
        };
        if is_vault(&bytes) {
            let (plain, identity) = self.keyring.open(&bytes).attempt(attempt)?;
            (bytes, self.vault) = (plain, Some(identity.clone()));
        }
        parse(&bytes).attempt(attempt).map(Some)
    }

    /// From now on the files are vaults, with the first password unless they already have one.
    pub fn encrypt(&mut self) -> Result<()> {
        let first = self.keyring.identities().first().cloned();
        self.vault = Some(self.vault.take().or(first).ok_or_else(|| {
            Error::new("--encrypt needs a vault password")
                .of_kind(Kind::Usage)
                .hint("use --vault-password-file, --vault-id or --ask-vault-pass")
        })?);
        Ok(())
    }

    pub fn vault(&self) -> Option<&Identity> {
        self.vault.as_ref()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// None for an encrypted state, which keeps no key in the clear.
    pub fn kubeconfig_path(&self) -> Option<PathBuf> {
        self.vault.is_none().then(|| self.folder.join(KUBECONFIG))
    }

    pub fn cluster(&self) -> Option<&Cluster> {
        self.applied.as_ref().map(|applied| &applied.cluster)
    }

    pub fn cluster_id(&self) -> Option<&str> {
        self.pki.as_ref().map(|pki| pki.id.as_str())
    }

    pub fn unfinished(&self) -> Option<&Unfinished> {
        self.applied.as_ref()?.unfinished.as_ref()
    }

    /// The state of a cluster that must exist.
    pub fn record(&self) -> Result<&Record> {
        self.saved.as_ref().ok_or_else(|| {
            Error::new(format!("{} holds no cluster", files::shown(&self.folder)))
                .hint("`kspray run -i INVENTORY` builds one, or recovers the state from its control plane; `kspray run adopt` takes over another's")
        })
    }

    /// Returns whether anything differed. A dry run writes nothing.
    pub fn save(&mut self, pki: &Pki, cluster: &Cluster, dry_run: bool) -> Result<bool> {
        let before = self.saved.as_ref();
        let count =
            |number: fn(&Applied) -> u64| before.map_or(0, |before| number(&before.applied));
        let mut record = Record {
            pki: pki.clone(),
            applied: Applied {
                revision: count(|applied| applied.revision),
                serial: count(|applied| applied.serial),
                unfinished: self.unfinished().cloned(),
                cluster: cluster.clone(),
            },
        };
        if before.map(Record::files).transpose()? != Some(record.files()?) {
            let is_same = |before: &Record| {
                serde_json::json!(before.applied.cluster) == serde_json::json!(cluster)
            };
            record.applied.revision += u64::from(!before.is_some_and(is_same));
            record.applied.serial += 1;
        }
        self.replace(record, dry_run)
    }

    /// Takes a copy of the state as it is.
    pub fn replace(&mut self, record: Record, dry_run: bool) -> Result<bool> {
        let mut differs = false;
        for (name, text) in record.files()? {
            differs |= self.write(name, &text, dry_run)?;
        }
        (self.pki, self.applied) = (Some(record.pki.clone()), Some(record.applied.clone()));
        self.saved = Some(record);
        Ok(differs)
    }

    pub fn save_kubeconfig(&mut self, kubeconfig: &str, dry_run: bool) -> Result<bool> {
        match self.vault {
            Some(_) => self.remove(KUBECONFIG, dry_run),
            None => self.write(KUBECONFIG, kubeconfig, dry_run),
        }
    }

    /// Forgets the cluster, and keeps its backups.
    pub fn erase(&mut self, dry_run: bool) -> Result<bool> {
        (self.saved, self.pki, self.applied) = (None, None, None);
        self.remove("tunnel.conf", dry_run)?;
        Ok(self.remove(KUBECONFIG, dry_run)?
            | self.remove(APPLIED, dry_run)?
            | self.remove(PKI, dry_run)?)
    }

    /// Makes the folder for backups, which is as private as the rest.
    pub fn backups(&self) -> Result<PathBuf> {
        let folder = self.folder.join("backups");
        create_private_folder(&folder)
            .and_then(|()| ignore_in_git(&self.folder))
            .attempt(|| format!("cannot create {}", files::shown(&folder)))?;
        Ok(folder)
    }

    fn remove(&self, name: &str, dry_run: bool) -> Result<bool> {
        let path = self.folder.join(name);
        let exists = path.exists();
        if exists && !dry_run {
            fs::remove_file(&path).attempt(|| format!("cannot remove {}", files::shown(&path)))?;
        }
        Ok(exists)
    }

    fn write(&mut self, name: &str, text: &str, dry_run: bool) -> Result<bool> {
        let path = self.folder.join(name);
        let differs = !(self.keyring.read_marked(&path)).is_ok_and(|(old, encrypted)| {
            old == text.as_bytes() && encrypted == self.vault.is_some()
        });
        if differs && !dry_run {
            if self.lock.is_none() {
                // This fails if another first run got here since we looked.
                let made = DirBuilder::new().mode(0o700).create(&self.folder);
                made.attempt(|| format!("cannot create {}", files::shown(&self.folder)))?;
                self.lock = Some(lock(&self.folder)?);
            }
            let seal = |vault: &Identity| vault.encrypt(text.as_bytes(), None);
            let sealed = self.vault().map(seal).transpose()?;
            ignore_in_git(&self.folder)
                .and_then(|()| write_private(&path, sealed.as_deref().unwrap_or(text)))
                .attempt(|| format!("cannot write {}", files::shown(&path)))?;
        }
        Ok(differs)
    }
}

fn lock(folder: &Path) -> Result<Lock> {
    let attempt = || format!("cannot lock {}", files::shown(folder));
    let file = File::create(folder.join("lock")).attempt(attempt)?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => bail!(
            "another run of kspray is changing the cluster in {}",
            files::shown(folder)
        ),
        Err(TryLockError::Error(error)) => Err(error).attempt(attempt),
    }
}

fn ignore_in_git(folder: &Path) -> io::Result<()> {
    write_private(&folder.join(".gitignore"), "*\n")
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Only its owner can read the file, and it is whole even after a crash. The path is absolute.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

pub fn versioned(content: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(&Versioned {
        version: FORMAT,
        content,
    });
    Ok(text.attempt(|| "cannot store the cluster's state")? + "\n")
}

/// Reads what `versioned` wrote.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let stored: Versioned<serde_json::Value> = serde_json::from_slice(bytes).map_err(Error::new)?;
    if stored.version != FORMAT {
        let message = format!(
            "it is in format {}, and this kspray knows format {FORMAT}",
            stored.version
        );
        return Err(Error::new(message).hint("use a newer kspray"));
    }
    serde_json::from_value(stored.content).map_err(Error::new)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::resolve::tests::resolved;

    fn open(project: &tempfile::TempDir, to_write: bool) -> Result<State> {
        State::open(project.path(), to_write, &Keyring::default())
    }

    #[test]
    fn is_private_locked_and_written_only_when_it_differs() {
        let project = tempfile::tempdir().unwrap();
        let (pki, cluster) = (Pki::new().unwrap(), resolved("", None).unwrap());
        let mut state = open(&project, true).unwrap();
        assert!(state.save(&pki, &cluster, true).unwrap());
        assert!(!state.folder().exists());

        assert!(state.save(&pki, &cluster, false).unwrap());
        let mode = |name| {
            fs::metadata(state.folder().join(name))
                .unwrap()
                .permissions()
                .mode()
                & 0o777
        };
        assert_eq!((mode(""), mode(PKI)), (0o700, 0o600));
        assert!(open(&project, true).is_err_and(|error| error.message.contains("another run")));

        let mut reader = open(&project, false).unwrap();
        assert_eq!(reader.cluster(), Some(&cluster));
        assert!(!reader.save(&pki, &cluster, true).unwrap());
        assert!(reader.save(&Pki::new().unwrap(), &cluster, true).unwrap());
        let applied = reader.applied.unwrap();
        assert_eq!((applied.revision, applied.serial), (1, 2));
    }

    #[test]
    fn stays_encrypted_and_keeps_no_key_in_the_clear() {
        let project = tempfile::tempdir().unwrap();
        let keyring = Keyring::new(
            vec![Identity {
                label: "default".into(),
                password: b"word".into(),
            }],
            false,
        );
        let cluster = resolved("", None).unwrap();
        let mut state = State::open(project.path(), true, &keyring).unwrap();
        state.save(&Pki::new().unwrap(), &cluster, false).unwrap();
        state.save_kubeconfig("key", false).unwrap();
        state.encrypt().unwrap();
        assert!(
            state
                .save(&state.pki.clone().unwrap(), &cluster, false)
                .unwrap()
        );
        drop(state);

        assert!(
            open(&project, false).is_err_and(|error| error.message.contains("no vault password"))
        );
        let mut state = State::open(project.path(), true, &keyring).unwrap();
        state.save(&Pki::new().unwrap(), &cluster, false).unwrap();
        state.save_kubeconfig("key", false).unwrap();
        assert!(is_vault(&fs::read(state.folder().join(PKI)).unwrap()));
        assert!(!state.folder().join(KUBECONFIG).exists());
    }

    #[test]
    fn refuses_a_newer_format() {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir(project.path().join(".kspray")).unwrap();
        fs::write(project.path().join(".kspray/pki.json"), r#"{"version": 2}"#).unwrap();
        assert!(open(&project, false).is_err_and(|error| error.message.contains("format 2")));
    }
}
