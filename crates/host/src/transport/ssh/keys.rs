//! The user's keys: files, their certificates, and the agent's, in the order of offering.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use russh::keys::agent::AgentIdentity;
use russh::keys::{self, Algorithm, Certificate, PrivateKey, PublicKey};
use tokio::sync::OnceCell;

use super::hop::Credentials;
use super::questions::Questions;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail, files};

pub struct KeyFile {
    pub name: String,
    text: String,
    /// Known without the passphrase, except for an old format with no `.pub` file.
    pub public: Option<PublicKey>,
    certificate: Option<Certificate>,
    private: OnceCell<Result<Arc<PrivateKey>>>,
}

pub enum Offer {
    Agent(Box<AgentIdentity>),
    File(Arc<KeyFile>, Option<Box<Certificate>>),
}

/// Each key is read, and its passphrase asked for, once a run.
#[derive(Default)]
pub struct Keys {
    files: Mutex<HashMap<PathBuf, Result<Arc<KeyFile>>>>,
    texts: Mutex<HashMap<String, Arc<KeyFile>>>,
}

impl Keys {
    fn text(&self, text: &str) -> Arc<KeyFile> {
        let read = || Arc::new(KeyFile::new("ansible_private_key".into(), text));
        let mut texts = self.texts.lock();
        texts.entry(text.into()).or_insert_with(read).clone()
    }

    fn file(&self, path: &Path) -> Result<Arc<KeyFile>> {
        let read = || {
            let beside = |suffix: &str| format!("{}{suffix}", path.display());
            let content = files::read(path)?;
            let mut key = KeyFile::new(files::shown(path), &String::from_utf8_lossy(&content));
            let load_public = || keys::load_public_key(beside(".pub")).ok();
            key.public = key.public.or_else(load_public);
            key.certificate = keys::load_openssh_certificate(beside("-cert.pub")).ok();
            Ok(key.into())
        };
        let mut files = self.files.lock();
        files.entry(path.into()).or_insert_with(read).clone()
    }

    /// Keys that were named come first: a server hangs up after a few refusals.
    pub fn offers(
        &self,
        credentials: &Credentials,
        mut agent: Vec<AgentIdentity>,
        problems: &mut Vec<String>,
    ) -> Vec<Offer> {
        let mut certificates = Vec::new();
        for path in &credentials.certificates {
            match keys::load_openssh_certificate(path) {
                Ok(certificate) => certificates.push(certificate),
                Err(error) => problems.push(format!("cannot read {}: {error}", files::shown(path))),
            }
        }
        let mut load = |paths: &[PathBuf]| -> Vec<Arc<KeyFile>> {
            let mut report = |error: kspray_data::Error| problems.push(error.to_string());
            let read = |path: &PathBuf| self.file(path).map_err(&mut report).ok();
            paths.iter().filter_map(read).collect()
        };
        let mut named = Vec::from_iter(credentials.key_text.iter().map(|text| self.text(text)));
        named.extend(load(&credentials.key_files));
        let mut last = Vec::new();
        if named.is_empty() && credentials.key_files.is_empty() {
            last = load(&Credentials::usual_key_files());
        }
        last.extend(load(credentials.spare_key.0.as_slice()));

        let all = named.iter().chain(&last);
        certificates.extend(all.filter_map(|key| key.certificate.clone()));
        for certificate in &certificates {
            let key = certificate.public_key();
            if agent.iter().any(|held| held.public_key().key_data() == key) {
                let identity = AgentIdentity::Certificate {
                    certificate: certificate.clone(),
                    comment: certificate.key_id().into(),
                };
                agent.insert(0, identity);
            }
        }
        let mut offers_of = |keys: Vec<Arc<KeyFile>>| {
            let (mut held, mut own) = (Vec::new(), Vec::new());
            for key in keys {
                let public = key.public.as_ref().map(PublicKey::key_data);
                let is_it = |other: &_| public == Some(other);
                let before = held.len();
                let in_agent = agent.extract_if(.., |held| is_it(held.public_key().key_data()));
                held.extend(in_agent.map(|held| Offer::Agent(held.into())));
                if held.len() == before {
                    for certificate in certificates.iter().filter(|it| is_it(it.public_key())) {
                        own.push(Offer::File(key.clone(), Some(certificate.clone().into())));
                    }
                    own.push(Offer::File(key.clone(), None));
                }
            }
            (held, own)
        };
        let ((named_held, named), (last_held, last)) = (offers_of(named), offers_of(last));
        let others = agent
            .into_iter()
            .filter(|_| !credentials.only_named_keys)
            .map(|held| Offer::Agent(held.into()))
            .collect();
        [named_held, named, last_held, others, last]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl KeyFile {
    fn new(name: String, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim().replace('\r', "") + "\n";
        let private = keys::decode_secret_key(&text, None).ok();
        // A public key may be named in place of the private one that the agent holds.
        let visible = || {
            PrivateKey::from_openssh(&text)
                .map(PublicKey::from)
                .or_else(|_| PublicKey::from_openssh(text.trim()))
                .ok()
        };
        let public = private.as_ref().map(PublicKey::from).or_else(visible);
        Self {
            name,
            public,
            certificate: None,
            private: OnceCell::new_with(private.map(|key| Ok(key.into()))),
            text,
        }
    }

    pub fn is_locked(&self) -> bool {
        !self.private.initialized()
    }

    pub async fn unlock(
        &self,
        credentials: &Credentials,
        questions: &Questions,
    ) -> Result<Arc<PrivateKey>> {
        let name = &self.name;
        if matches!(
            self.public.as_ref().map(PublicKey::algorithm),
            Some(Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256)
        ) {
            bail!("{name} is on a security key: add it to the agent, or use `-c openssh`");
        }
        let decrypt = async || {
            let is_encrypted = PrivateKey::from_openssh(&self.text)
                .is_ok_and(|key| key.is_encrypted())
                || self.text.contains("ENCRYPTED");
            if !is_encrypted {
                bail!("{name} is not a private key that kspray can read");
            }
            if let Some(passphrase) = &credentials.passphrase {
                return Ok(keys::decode_secret_key(&self.text, Some(passphrase))
                    .attempt(|| format!("the passphrase does not open {name}"))?
                    .into());
            }
            for _ in 0..credentials.prompts {
                let question = format!("Passphrase for {name}: ");
                let Some(passphrase) = questions.ask(&question, true).await else {
                    break;
                };
                if let Ok(key) = keys::decode_secret_key(&self.text, Some(&passphrase)) {
                    return Ok(key.into());
                }
            }
            bail!("{name} needs its passphrase: add it to the agent with `ssh-add`")
        };
        self.private.get_or_init(decrypt).await.clone()
    }
}
