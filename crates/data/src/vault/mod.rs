//! Ansible Vault.

mod envelope;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub use envelope::{DEFAULT_LABEL, Envelope, is_vault};

use parking_lot::Mutex;

use super::{Source, Text, files, python, secrets};
use crate::error::Attempt;
use crate::{Error, Result};

/// A password, and the vault id that it goes by.
#[derive(Clone)]
pub struct Identity {
    pub label: String,
    pub password: Vec<u8>,
}

impl Identity {
    pub fn encrypt(&self, plain: &[u8], salt: Option<&[u8]>) -> Result<String> {
        Envelope::seal(plain, &self.password, &self.label, salt)
    }
}

/// The vault passwords of this run.
#[derive(Clone, Default)]
pub struct Keyring {
    identities: Arc<[Identity]>,
    /// Try only the password whose label the vault names.
    match_labels: bool,
    /// Deriving a key is slow on purpose, and every host uses the same values.
    opened: Arc<Mutex<HashMap<Text, Text>>>,
}

impl Keyring {
    pub fn new(identities: Vec<Identity>, match_labels: bool) -> Self {
        Self {
            identities: identities.into(),
            match_labels,
            opened: Arc::default(),
        }
    }

    pub fn identities(&self) -> &[Identity] {
        &self.identities
    }

    /// A vault's content, and the identity that opened it.
    pub fn open(&self, vault: &[u8]) -> Result<(Vec<u8>, &Identity)> {
        let envelope = Envelope::parse(vault)?;
        if self.identities.is_empty() {
            return Err(Error::new("no vault password was given")
                .hint("use --vault-password-file, --vault-id or --ask-vault-pass"));
        }
        let label = envelope.label.as_deref().unwrap_or(DEFAULT_LABEL);
        let (named, others): (Vec<_>, Vec<_>) = self
            .identities
            .iter()
            .partition(|identity| identity.label == label);
        let others = others.into_iter().filter(|_| !self.match_labels);
        let opened = named
            .into_iter()
            .chain(others)
            .find_map(|identity| Some((envelope.open(&identity.password)?, identity)));
        opened.attempt(|| match &envelope.label {
            Some(label) => format!("no vault password opens it; its vault id is `{label}`"),
            None => "no vault password opens it".into(),
        })
    }

    /// The text of a `!vault` value, which from now on is masked in output.
    pub fn decrypt(&self, vault: &Text) -> Result<Text> {
        let mut opened = self.opened.lock();
        if let Some(text) = opened.get(vault) {
            return Ok(text.clone());
        }
        let failed = |error: Error| {
            error
                .during("cannot decrypt a `!vault` value")
                .at(vault.place())
        };
        let plain = python::from_bytes(&self.open(vault.as_bytes()).map_err(failed)?.0);
        secrets::register(&plain);
        let text = Text::from(plain).secret().at(vault.place());
        opened.insert(vault.clone(), text.clone());
        Ok(text)
    }

    /// The `!vault` value that `plain` came from, if any.
    pub fn vault_of(&self, plain: &Text) -> Option<Text> {
        let opened = self.opened.lock();
        let is_same = |text: &Text| plain.is_secret() && text == plain;
        (opened.iter()).find_map(|(vault, text)| is_same(text).then(|| vault.clone()))
    }

    /// A file's bytes, decrypted if it is a vault.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.read_marked(path)?.0)
    }

    /// A file's bytes, and whether they were encrypted.
    pub fn read_marked(&self, path: &Path) -> Result<(Vec<u8>, bool)> {
        let bytes = files::read(path)?;
        if !is_vault(&bytes) {
            return Ok((bytes, false));
        }
        let (plain, _) = self
            .open(&bytes)
            .attempt(|| format!("cannot decrypt {}", files::shown(path)))?;
        Ok((plain, true))
    }

    /// A text file of the user's, decrypted if it is a vault, without a byte order mark.
    pub fn read_source(&self, path: &Path) -> Result<&'static Source> {
        let (bytes, secret) = self.read_marked(path)?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            Error::parse(format!(
                "{}:{line}: this is not UTF-8 text",
                files::shown(path)
            ))
            .hint("save the file as UTF-8")
        })?;
        let text = text
            .strip_prefix('\u{feff}')
            .map(String::from)
            .unwrap_or(text);
        Ok(Source::keep(path, text, secret))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(label: &str, password: &str) -> Identity {
        Identity {
            label: label.into(),
            password: password.into(),
        }
    }

    #[test]
    fn opens_with_any_password_unless_labels_must_match() {
        let vault = identity("prod", "right")
            .encrypt(b"sixteen bytes...", None)
            .unwrap();
        assert!(vault.starts_with("$ANSIBLE_VAULT;1.2;AES256;prod\n"));
        let identities = vec![identity("prod", "wrong"), identity("dev", "right")];
        let saved_on_windows = format!("\u{feff}{}", vault.replace('\n', "\r\n"));
        let keyring = Keyring::new(identities.clone(), false);
        assert_eq!(
            keyring.open(saved_on_windows.as_bytes()).unwrap().0,
            b"sixteen bytes..."
        );
        assert!(keyring.open(&vault.as_bytes()[..vault.len() - 5]).is_err());
        assert!(
            Keyring::new(identities, true)
                .open(vault.as_bytes())
                .is_err()
        );
    }
}
