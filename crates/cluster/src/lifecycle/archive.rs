//! A backup: one gzipped tar of the state, the spec and etcd's snapshot.
//!
//! Its first member is the header. In an encrypted backup every other member is a vault, so the
//! snapshot is cut into pieces that fit in memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::state::{self, APPLIED, PKI, Record};
use kspray_data::error::Attempt;
use kspray_data::vault::{Identity, Keyring};
use kspray_data::{Result, bail};

const HEADER: &str = "kspray-backup.json";
const SPEC: &str = "cluster.yaml";
const SNAPSHOT: &str = "snapshot.db.";
const PIECE: u64 = 8 << 20;
const LARGEST_MEMBER: u64 = 256 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];

#[derive(Serialize, Deserialize)]
struct Header {
    made: String,
    encrypted: bool,
}

pub struct Backup {
    /// A bare snapshot has neither of these two.
    pub made: Option<String>,
    pub record: Option<Record>,
    /// As its file was.
    pub spec: Option<Vec<u8>>,
    /// It has no name, so no copy in the clear outlives the run.
    pub snapshot: tokio::sync::Mutex<File>,
}

/// The file appears only after it has been read back and checked. The path is absolute.
pub fn write(
    path: &Path,
    record: &Record,
    spec: Option<&[u8]>,
    snapshot: &mut File,
    vault: Option<&Identity>,
) -> Result<()> {
    let file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let now = Timestamp::now();
    let gzip = GzEncoder::new(BufWriter::new(file.as_file()), Compression::fast());
    let mut archive = tar::Builder::new(gzip);
    let mut add = |name: &str, bytes: &[u8]| -> Result<()> {
        let sealed = vault
            .filter(|_| name != HEADER)
            .map(|vault| vault.encrypt(bytes, None))
            .transpose()?;
        let bytes = sealed.as_ref().map_or(bytes, String::as_bytes);
        Ok(append(&mut archive, name, bytes, now)?)
    };
    let header = Header {
        made: format!("{now:.0}"),
        encrypted: vault.is_some(),
    };
    add(HEADER, state::versioned(&header)?.as_bytes())?;
    for (name, text) in record.files()? {
        add(name, text.as_bytes())?;
    }
    spec.map(|spec| add(SPEC, spec)).transpose()?;
    snapshot.rewind()?;
    for number in 0.. {
        let mut piece = Vec::new();
        if Read::take(&*snapshot, PIECE).read_to_end(&mut piece)? == 0 {
            break;
        }
        add(&format!("{SNAPSHOT}{number:05}"), &piece)?;
    }
    archive.into_inner()?.finish()?.flush()?;
    file.as_file().sync_all()?;

    let keyring = Keyring::new(vault.cloned().into_iter().collect(), false);
    read(file.path(), &keyring)?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Adds a file that only its owner can read.
pub fn append(
    archive: &mut tar::Builder<impl Write>,
    name: &str,
    bytes: &[u8],
    made: Timestamp,
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o600);
    header.set_mtime(made.as_second().unsigned_abs());
    archive.append_data(&mut header, name, bytes)
}

/// Reads and checks a backup, or a bare snapshot of etcd.
pub fn read(path: &Path, keyring: &Keyring) -> Result<Backup> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    Read::take(&file, GZIP.len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    if start != GZIP {
        check_snapshot(&mut file).attempt(|| "it is neither a backup nor a snapshot of etcd")?;
        return Ok(Backup {
            made: None,
            record: None,
            spec: None,
            snapshot: file.into(),
        });
    }

    let mut archive = tar::Archive::new(GzDecoder::new(BufReader::new(file)));
    let (mut header, mut members, mut snapshot) =
        (None::<Header>, HashMap::new(), tempfile::tempfile()?);
    for entry in archive.entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        let name = entry.path()?.to_string_lossy().into_owned();
        if header.is_none() && name != HEADER || entry.size() > LARGEST_MEMBER {
            bail!("it is not a backup by kspray");
        }
        entry.read_to_end(&mut bytes)?;
        if header.as_ref().is_some_and(|header| header.encrypted) {
            bytes = keyring.open(&bytes)?.0;
        }
        match name.as_str() {
            HEADER => header = Some(state::parse(&bytes)?),
            PKI | APPLIED | SPEC => drop(members.insert(name, bytes)),
            _ if name.starts_with(SNAPSHOT) => snapshot.write_all(&bytes)?,
            _ => bail!("it has the unknown member {name}"),
        }
    }
    // gzip's checksum comes after the end of the tar.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    check_snapshot(&mut snapshot)?;
    Ok(Backup {
        made: header.map(|header| header.made),
        record: Some(Record::parse(|name| members.get(name).cloned())?),
        spec: members.remove(SPEC),
        snapshot: snapshot.into(),
    })
}

/// etcd ends a snapshot with the SHA-256 of all before.
fn check_snapshot(file: &mut File) -> Result<()> {
    let size = file.metadata()?.len();
    file.rewind()?;
    let mut body = Read::take(&*file, size.saturating_sub(SHA256_OUTPUT_LEN as u64));
    let (mut digest, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 20]);
    while let count @ 1.. = body.read(&mut buffer)? {
        digest.update(&buffer[..count]);
    }
    let mut stated = Vec::new();
    file.read_to_end(&mut stated)?;
    if stated != digest.finish().as_ref() {
        bail!("the snapshot's checksum is wrong");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pki::Pki;
    use crate::resolve::tests::resolved;
    use crate::state::Applied;

    #[test]
    fn comes_back_whole_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("backup.tar.gz");
        let applied = Applied {
            revision: 3,
            serial: 4,
            unfinished: None,
            cluster: resolved("", None).unwrap(),
        };
        let record = Record {
            pki: Pki::new().unwrap(),
            applied,
        };
        let identity = Identity {
            label: "default".into(),
            password: b"word".into(),
        };
        let keyring = Keyring::new(vec![identity.clone()], false);
        for (size, vault) in [(PIECE as usize + 512, None), (4096, Some(&identity))] {
            let mut bytes = vec![7; size];
            let mut snapshot = tempfile::tempfile().unwrap();
            snapshot.write_all(&bytes).unwrap();
            assert!(
                write(
                    &folder.path().join("bad"),
                    &record,
                    None,
                    &mut snapshot,
                    vault
                )
                .is_err()
                    && !folder.path().join("bad").exists()
            );
            let digest = aws_lc_rs::digest::digest(&SHA256, &bytes);
            snapshot.write_all(digest.as_ref()).unwrap();
            bytes.extend(digest.as_ref());
            write(&path, &record, Some(b"spec"), &mut snapshot, vault).unwrap();

            let backup = read(&path, &keyring).unwrap();
            let (mut file, mut restored) = (backup.snapshot.into_inner(), Vec::new());
            file.rewind()
                .and_then(|()| file.read_to_end(&mut restored))
                .unwrap();
            assert!(
                restored == bytes
                    && backup.spec.unwrap() == b"spec"
                    && backup.record.unwrap().pki.id == record.pki.id
            );
            assert_eq!(read(&path, &Keyring::default()).is_err(), vault.is_some());

            let whole = std::fs::read(&path).unwrap();
            for kept in [0, 1, whole.len() / 2, whole.len() - 1] {
                std::fs::write(&path, &whole[..kept]).unwrap();
                assert!(read(&path, &keyring).is_err(), "{kept} bytes");
            }
        }
    }
}
