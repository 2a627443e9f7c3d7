//! Whether a server's key is the one that the user trusts.

use std::path::PathBuf;

use russh::keys::ssh_key::certificate::CertType;
use russh::keys::ssh_key::public::KeyData;
use russh::keys::{Algorithm, Certificate, HashAlg, PublicKey, PublicKeyOrCertificate};

use super::config::Options;
use super::known_hosts::{Known, KnownHosts, Role};
use super::pattern;
use kspray_data::{Error, Result, bail, warnings};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Strictness {
    Refuse,
    Ask,
    AcceptNew,
    Off,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trust {
    pub strictness: Strictness,
    /// The name that keys are filed under, without the port.
    host: String,
    port: u16,
    /// New keys go in the first.
    own_files: Vec<PathBuf>,
    global_files: Vec<PathBuf>,
    hashed: bool,
}

pub enum Verdict {
    Known,
    New(PublicKey),
    /// Checking is off, or this error would have ended the connection.
    Changed(Error),
}

/// What the files say about one server.
pub struct Expected {
    pub trust: Trust,
    known: Vec<Known>,
    /// For another port, ssh also accepts the keys filed without one.
    portless: Vec<Known>,
}

impl Trust {
    pub fn new(options: &Options) -> Result<Self> {
        let files = |keyword, defaults: [&'static str; 2]| {
            let named: Vec<&str> = options.words(keyword).collect();
            options.paths(if named.is_empty() {
                defaults.to_vec()
            } else {
                named
            })
        };
        let strictness = options.parsed(
            "stricthostkeychecking",
            "yes, ask, accept-new or no",
            |word| match word {
                "yes" | "true" => Some(Strictness::Refuse),
                "ask" => Some(Strictness::Ask),
                "accept-new" => Some(Strictness::AcceptNew),
                "no" | "off" | "false" => Some(Strictness::Off),
                _ => None,
            },
        )?;
        let (host, port) = match options.word("hostkeyalias") {
            Some(alias) => (alias.to_lowercase(), 22),
            None => (options.host().to_lowercase(), options.port()?),
        };
        if host.is_empty()
            || host.contains(|c: char| c.is_whitespace() || c.is_control() || ",*?!|".contains(c))
        {
            bail!("`{}` is not a host name", host.escape_debug());
        }
        let mut trust = Self {
            strictness: strictness.unwrap_or(Strictness::Ask),
            own_files: files(
                "userknownhostsfile",
                ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"],
            )?,
            global_files: files(
                "globalknownhostsfile",
                ["/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"],
            )?,
            hashed: options.flag("hashknownhosts", false)?,
            host,
            port,
        };
        if trust.strictness == Strictness::Ask && options.flag("batchmode", false)? {
            trust.strictness = Strictness::Refuse;
        }
        if options.flag("nohostauthenticationforlocalhost", false)?
            && ["localhost", "127.0.0.1", "::1"].contains(&trust.host.as_str())
        {
            (trust.strictness, trust.own_files) = (Strictness::Off, Vec::new());
        }
        Ok(trust)
    }

    pub fn name(&self) -> String {
        if self.port == 22 {
            self.host.clone()
        } else {
            format!("[{}]:{}", self.host, self.port)
        }
    }

    pub fn expected(&self, store: &mut KnownHosts) -> Result<Expected> {
        let mut find =
            |name: &str| store.find(self.own_files.iter().chain(&self.global_files), name);
        let portless = if self.port == 22 {
            Vec::new()
        } else {
            find(&self.host)?
        };
        Ok(Expected {
            trust: self.clone(),
            known: find(&self.name())?,
            portless,
        })
    }

    pub fn record(&self, store: &mut KnownHosts, key: &PublicKey) {
        // Hosts on different networks can have one address. With /dev/null, none is remembered.
        if let Some(file) = self.own_files.first().filter(|file| *file != "/dev/null") {
            store
                .record(file, &self.name(), key, self.hashed)
                .unwrap_or_else(warnings::warn);
        }
    }

    pub fn unknown(&self, key: &PublicKey) -> Error {
        Error::new(format!("its host key is unknown: {}", described(key))).hint(
            "log in once with `kspray ssh` to check and accept it, or trust new hosts with `-o StrictHostKeyChecking=accept-new` in ansible_ssh_common_args (for a jump host, in ~/.ssh/config)",
        )
    }
}

pub fn described(key: &PublicKey) -> String {
    format!("{} {}", key.algorithm(), key.fingerprint(HashAlg::Sha256))
}

impl Expected {
    fn with_role(&self, role: Role) -> impl Iterator<Item = &Known> {
        self.known
            .iter()
            .chain(&self.portless)
            .filter(move |known| known.role == role)
    }

    pub fn find(&self, role: Role, key: &KeyData) -> Option<&Known> {
        self.with_role(role)
            .find(|known| known.key.key_data() == key)
    }

    pub fn algorithms(&self) -> Vec<Algorithm> {
        let hosts = |list: &[Known]| {
            list.iter()
                .filter(|it| it.role == Role::Host)
                .map(|it| it.key.algorithm())
                .collect::<Vec<_>>()
        };
        Some(hosts(&self.known))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| hosts(&self.portless))
    }

    pub fn has_authority(&self) -> bool {
        self.with_role(Role::Authority).next().is_some()
    }

    /// Counts `key` as known, for this connection.
    pub fn accept(&mut self, key: PublicKey) {
        self.known.push(Known {
            role: Role::Host,
            key,
            file: PathBuf::new(),
            line: 0,
        });
    }

    /// A revoked key fails even if checking is off.
    pub fn judge(&self, shown: &PublicKeyOrCertificate) -> Result<Verdict> {
        let key = shown.public_key();
        let signer = shown.certificate().map(Certificate::signature_key);
        let revoked = self.find(Role::Revoked, key.key_data());
        if let Some(Known { file, line, .. }) =
            revoked.or_else(|| self.find(Role::Revoked, signer?))
        {
            bail!("its host key is revoked at {}:{line}", file.display());
        }
        let flaw = match shown.certificate().map(|it| self.certifies(it)) {
            Some(Ok(())) => return Ok(Verdict::Known),
            Some(Err(flaw)) => Some(flaw),
            None => None,
        };
        let own = Vec::from_iter(self.known.iter().filter(|known| known.role == Role::Host));
        if own.iter().any(|it| it.key.key_data() == key.key_data())
            || own.is_empty() && self.find(Role::Host, key.key_data()).is_some()
        {
            return Ok(Verdict::Known);
        }
        let is_off = self.trust.strictness == Strictness::Off;
        match (own.first(), flaw) {
            (Some(old), _) if is_off => Ok(Verdict::Changed(self.changed(old, &key))),
            (Some(old), _) => Err(self.changed(old, &key)),
            (None, Some(flaw)) if !is_off => bail!("its host certificate {flaw}"),
            (None, _) => Ok(Verdict::New(key)),
        }
    }

    fn changed(&self, old: &Known, key: &PublicKey) -> Error {
        let (file, name) = (old.file.display(), self.trust.name());
        Error::new(format!("its host key has changed to {}", described(key)))
            .note(format!("the known key is at {file}:{}", old.line))
            .hint(format!("someone may be intercepting the connection; if the host was rebuilt, run `ssh-keygen -f '{file}' -R '{name}'`"))
    }

    fn certifies(&self, certificate: &Certificate) -> Result<(), String> {
        let authorities: Vec<_> = self
            .with_role(Role::Authority)
            .map(|known| known.key.fingerprint(HashAlg::Sha256))
            .collect();
        let names = certificate.valid_principals();
        let fits = |name: &String| pattern::matches(name, &self.trust.host);
        if !authorities.contains(&certificate.signature_key().fingerprint(HashAlg::Sha256)) {
            Err("is signed by an unknown authority".into())
        } else if certificate.cert_type() != CertType::Host
            || !certificate.critical_options().is_empty()
        {
            Err("is not a plain host certificate".into())
        } else if !names.is_empty() && !names.iter().any(fits) {
            Err(format!("is not for `{}`", self.trust.host))
        } else {
            certificate
                .validate(&authorities)
                .map_err(|_| "has expired, is not yet valid, or has a false signature".into())
        }
    }
}
