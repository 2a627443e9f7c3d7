//! How a journal's records are protected, as its first line says.

use std::num::NonZeroU32;
use std::path::Path;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::pbkdf2;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Result, bail};

/// Its key lies beside it. Such journals are resumed, and no longer begun.
pub const FIRST_VERSION: &str = "kspray journal 1";
pub const KEY_FILE: &str = "journal.key";
const OPEN: &str = "kspray journal 2";
/// Followed by the salt, and by an empty record that shows which password is the right one.
const SEALED: &str = "kspray journal 2 sealed ";

/// As for a vault, whose password it is.
const ROUNDS: NonZeroU32 = NonZeroU32::new(10_000).unwrap();

pub struct Seal {
    pub header: String,
    key: Option<RandomizedNonceKey>,
}

fn derive(password: &[u8], salt: &str) -> Result<RandomizedNonceKey> {
    let mut key = [0; 32];
    let algorithm = pbkdf2::PBKDF2_HMAC_SHA256;
    pbkdf2::derive(algorithm, ROUNDS, salt.as_bytes(), password, &mut key);
    RandomizedNonceKey::new(&AES_256_GCM, &key).attempt(|| "cannot make a key")
}

impl Seal {
    pub fn new(keyring: &Keyring) -> Result<Self> {
        let mut seal = Self {
            header: OPEN.into(),
            key: None,
        };
        if let Some(identity) = keyring.identities().first() {
            let mut salt = [0; 16];
            aws_lc_rs::rand::fill(&mut salt).attempt(|| "cannot make a key")?;
            let salt = hex::encode(salt);
            seal.key = Some(derive(&identity.password, &salt)?);
            seal.header = format!("{SEALED}{salt} {}", seal.close(Vec::new())?);
        }
        Ok(seal)
    }

    pub fn of(header: &str, keyring: &Keyring, state: &Path) -> Result<Self> {
        let with = |key| Self {
            header: header.into(),
            key,
        };
        if let Some((salt, proof)) = (header.strip_prefix(SEALED)).and_then(|it| it.split_once(' '))
        {
            for identity in keyring.identities() {
                let seal = with(Some(derive(&identity.password, salt)?));
                if seal.open(proof).is_some() {
                    return Ok(seal);
                }
            }
            let error = Error::new("no vault password opens it");
            return Err(error.hint("give the vault password of the run that failed"));
        }
        match header {
            OPEN => Ok(with(None)),
            FIRST_VERSION => {
                let key = std::fs::read(state.join(KEY_FILE)).attempt(|| "cannot read its key")?;
                let key = RandomizedNonceKey::new(&AES_256_GCM, &key);
                Ok(with(Some(key.attempt(|| "its key is damaged")?)))
            }
            _ => bail!("it is not a journal that this kspray can read"),
        }
    }

    pub fn may_hold_secrets(&self) -> bool {
        self.header.starts_with(SEALED)
    }

    /// One line's text.
    pub fn close(&self, mut record: Vec<u8>) -> Result<String> {
        let Some(key) = &self.key else {
            return String::from_utf8(record).attempt(|| "cannot store a result");
        };
        let nonce = key.seal_in_place_append_tag(Aad::empty(), &mut record);
        record.extend(nonce.attempt(|| "cannot encrypt")?.as_ref());
        Ok(BASE64_STANDARD.encode(record))
    }

    pub fn open(&self, line: &str) -> Option<Vec<u8>> {
        let Some(key) = &self.key else {
            return Some(line.into());
        };
        let mut bytes = BASE64_STANDARD.decode(line).ok()?;
        let (sealed, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
        let plain = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed);
        Some(plain.ok()?.to_vec())
    }
}
