//! The vault format: AES-256-CTR and HMAC-SHA256 with keys from PBKDF2, in two layers of hex.

use std::num::NonZeroU32;

use aws_lc_rs::cipher::{AES_256, EncryptingKey, EncryptionContext, UnboundCipherKey};
use aws_lc_rs::{hmac, pbkdf2};
use itertools::Itertools;

use crate::error::Attempt;
use crate::{Result, bail};

const MAGIC: &str = "$ANSIBLE_VAULT";
const ROUNDS: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
const BLOCK: usize = 16;

/// The label that format 1.1, which stores none, implies.
pub const DEFAULT_LABEL: &str = "default";

fn content(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn is_vault(bytes: &[u8]) -> bool {
    content(bytes).starts_with(MAGIC.as_bytes())
}

pub struct Envelope {
    pub label: Option<String>,
    salt: Vec<u8>,
    signature: Vec<u8>,
    ciphertext: Vec<u8>,
}

struct Keys([u8; 80]);

impl Keys {
    fn derive(password: &[u8], salt: &[u8]) -> Self {
        let mut keys = [0; 80];
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            ROUNDS,
            salt,
            password,
            &mut keys,
        );
        Self(keys)
    }

    fn signer(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.0[32..64])
    }

    /// In counter mode, encrypting and decrypting are the same.
    fn apply(&self, data: &mut [u8]) {
        let counter: [u8; BLOCK] = std::array::from_fn(|index| self.0[64 + index]);
        UnboundCipherKey::new(&AES_256, &self.0[..32])
            .and_then(EncryptingKey::ctr)
            .and_then(|key| key.less_safe_encrypt(data, EncryptionContext::Iv128(counter.into())))
            .expect("a key and counter of the right sizes");
    }
}

impl Envelope {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(content(bytes));
        let (header, body) = text.trim_start().split_once('\n').unwrap_or((&text, ""));
        let label = match header.split(';').map(str::trim).collect_vec()[..] {
            [MAGIC, "1.1" | "1.2", "AES256"] => None,
            [MAGIC, "1.1" | "1.2", "AES256", label] => Some(label.to_owned()),
            [MAGIC, ..] => bail!("unsupported vault format `{}`", header.trim()),
            _ => bail!("it is not vault-encrypted data"),
        };
        let inner = hex::decode(body.split_whitespace().collect::<String>())
            .attempt(|| "the vault is damaged")?;
        let parts = inner
            .split(|&byte| byte == b'\n')
            .map(hex::decode)
            .collect_tuple();
        let Some((Ok(salt), Ok(signature), Ok(ciphertext))) = parts else {
            bail!("the vault is damaged: it lacks a salt, signature or content");
        };
        Ok(Self {
            label,
            salt,
            signature,
            ciphertext,
        })
    }

    /// `None` if the password is wrong or the content was altered.
    pub fn open(&self, password: &[u8]) -> Option<Vec<u8>> {
        let keys = Keys::derive(password, &self.salt);
        hmac::verify(&keys.signer(), &self.ciphertext, &self.signature).ok()?;
        let mut plain = self.ciphertext.clone();
        keys.apply(&mut plain);
        plain.truncate(plain.len().checked_sub(usize::from(*plain.last()?))?);
        Some(plain)
    }

    /// The salt is random unless one is given.
    pub fn seal(plain: &[u8], password: &[u8], label: &str, salt: Option<&[u8]>) -> Result<String> {
        let mut random = [0; 32];
        aws_lc_rs::rand::fill(&mut random).attempt(|| "cannot get random bytes")?;
        let salt = salt.unwrap_or(&random);
        let keys = Keys::derive(password, salt);
        let padding = BLOCK - plain.len() % BLOCK;
        let mut data = [plain, &vec![padding as u8; padding]].concat();
        keys.apply(&mut data);
        let signature = hmac::sign(&keys.signer(), &data);
        let body = hex::encode(
            [salt, signature.as_ref(), &data]
                .map(hex::encode)
                .join("\n"),
        );
        let lines = body
            .as_bytes()
            .chunks(80)
            .map(String::from_utf8_lossy)
            .join("\n");
        Ok(match label {
            DEFAULT_LABEL => format!("{MAGIC};1.1;AES256\n{lines}\n"),
            _ => format!("{MAGIC};1.2;AES256;{label}\n{lines}\n"),
        })
    }
}
