//! Checks a collection's signatures with GnuPG, and its files against what they cover.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use walkdir::WalkDir;

use super::collection::{FILE_LIST, MANIFEST};
use crate::inventory::Record;
use kspray_data::checksum::sha256;
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, bail, files, json};

/// The words of GnuPG's status lines that tell of a failure.
const FAILURES: &str = "BADARMOR BADSIG BAD_PASSPHRASE ERROR ERRSIG EXPKEYSIG EXPSIG FAILURE KEYEXPIRED \
    KEYREVOKED MISSING_PASSPHRASE NODATA NO_PUBKEY NO_SECKEY REVKEYSIG UNEXPECTED";

pub struct Verifier {
    keyring: PathBuf,
    /// `None` asks for all.
    needed: Option<usize>,
    refuses_unsigned: bool,
    ignored: Vec<String>,
}

impl Verifier {
    /// `count` is a number or `all`, perhaps after a `+`.
    pub fn new(keyring: &Path, count: &str, ignored: Vec<String>) -> Result<Self> {
        let wrong = || {
            Error::new(format!(
                "the count of signatures must be a number from 1 or `all`, not `{count}`"
            ))
            .of_kind(Kind::Usage)
        };
        Ok(Self {
            keyring: files::normalize(&files::expand_home(keyring)),
            needed: match count.trim_start_matches('+') {
                "all" => None,
                number => Some(number.parse().ok().filter(|it| *it > 0).ok_or_else(wrong)?),
            },
            refuses_unsigned: count.starts_with('+'),
            ignored,
        })
    }

    pub(super) fn check(&self, folder: &Path, signatures: &[Vec<u8>]) -> Result<()> {
        if signatures.is_empty() && !self.refuses_unsigned {
            return Ok(());
        }
        let distinct = signatures.iter().unique();
        let verdicts = distinct.map(|it| self.failures(folder, it));
        let (good, bad): (Vec<_>, Vec<_>) =
            verdicts.process_results(|all| all.partition(Vec::is_empty))?;
        let codes = bad.concat().into_iter().unique();
        let counted = codes.filter(|code| !self.ignored.contains(code)).join(", ");
        let is_enough = match self.needed {
            Some(needed) => good.len() >= needed,
            None => counted.is_empty() && !(good.is_empty() && self.refuses_unsigned),
        };
        if !is_enough {
            let (good, all) = (good.len(), good.len() + bad.len());
            let message = format!("{good} of its {all} signatures are good, which is too few");
            let error = Error::new(message);
            return Err(match counted.as_str() {
                "" => error,
                _ => error.note(format!("GnuPG says {counted}")),
            });
        }
        check_files(folder)
    }

    /// Empty for a good signature.
    fn failures(&self, folder: &Path, signature: &[u8]) -> Result<Vec<String>> {
        let mut gpg = Command::new("gpg")
            .args(["--batch", "--no-tty", "--status-fd=1"])
            .arg("--no-auto-key-retrieve")
            .args(["--no-default-keyring", "--keyring"])
            .arg(&self.keyring)
            .args(["--verify", "-"])
            .arg(folder.join(MANIFEST))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .attempt(|| "cannot run gpg, which checks signatures")?;
        // It stops reading at what is no signature, and then says so.
        let _ = gpg.stdin.take().map(|mut input| input.write_all(signature));
        let done = gpg.wait_with_output()?;
        let status = String::from_utf8_lossy(&done.stdout);
        let mut words = status.lines().filter_map(|line| line.split(' ').nth(1));
        let failures = words
            .clone()
            .filter(|word| FAILURES.split_whitespace().contains(word));
        let mut failures = failures.map(String::from).collect_vec();
        if failures.is_empty() && !(done.status.success() && words.contains(&"VALIDSIG")) {
            failures.push("ERROR".into());
        }
        Ok(failures)
    }
}

/// The manifest has the checksum of a list, and that has those of all other files.
fn check_files(folder: &Path) -> Result<()> {
    let read = |name| json::parse(&String::from_utf8_lossy(&files::read(&folder.join(name))?));
    let (manifest, list) = (read(MANIFEST)?, read(FILE_LIST)?);
    let entries = (list.items("files").iter()).chain(manifest.get("file_manifest_file"));
    let mut listed: HashMap<_, _> = entries
        .filter_map(|entry| {
            let path = folder.join(entry.text("name")?);
            Some((path, entry.text("chksum_sha256")?))
        })
        .collect();
    for entry in WalkDir::new(folder) {
        let path = entry.attempt(|| "cannot read the collection")?.into_path();
        if !path.is_dir()
            && path != folder.join(MANIFEST)
            && listed.remove(&path) != Some(&sha256(&files::read(&path)?))
        {
            bail!("the file {} is not what was signed", files::name(&path));
        }
    }
    match listed.keys().find(|path| !path.exists()) {
        Some(path) => bail!("the signed file {} is missing", files::name(path)),
        None => Ok(()),
    }
}
