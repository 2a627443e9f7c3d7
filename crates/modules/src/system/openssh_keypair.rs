//! `openssh_keypair`: an SSH key pair, made on the host.

use itertools::Itertools;

use super::common::{Presence, one_line};
use crate::prelude::*;
use kspray_host::platform::tools::keygen;

choices! {
    pub enum Kind { Rsa = "rsa", Dsa = "dsa", Ecdsa = "ecdsa", Ed25519 = "ed25519" }
}

choices! {
    pub enum Regenerate { Never = "never", Fail = "fail", IfDifferent = "partial_idempotence", IfUnreadable = "full_idempotence", Always = "always" }
}

choices! {
    pub enum Backend { Any = "auto" | "opensshbin" | "cryptography" }
}

choices! {
    pub enum Format { OpenSsh = "auto" | "ssh" }
}

options! {
    /// Makes an SSH key pair with ssh-keygen.
    pub struct OpensshKeypair {
        /// The private key's file. The public key gets `.pub` added.
        path: HostPath,
        /// Whether the pair exists.
        state: Presence = "present",
        /// The algorithm.
        r#type: Kind = "rsa",
        /// The number of bits. The default is 4096 for RSA and 256 for ECDSA.
        size: Option<u32>,
        /// The public key's comment.
        comment: Option<String>,
        /// The private key's passphrase.
        passphrase: Option<Secret>,
        /// When to replace a key: `partial_idempotence` if its type or size differs, `full_idempotence` also if it cannot be read.
        regenerate: Regenerate = "partial_idempotence",
        /// The same as `regenerate: always`.
        force: bool = false,
        /// ssh-keygen is always used.
        backend: Moot<Backend>,
        /// Only OpenSSH's own format is supported.
        private_key_format: Moot<Format>,
    } + { attributes: Attributes }
}

/// What ssh-keygen derives from a private key.
struct Key {
    /// The type and the key, without a comment.
    public: String,
    comment: String,
    size: u32,
    fingerprint: String,
    kind: String,
}

impl Key {
    fn read(printed: &str) -> Option<Self> {
        let (public, described) = printed.lines().collect_tuple()?;
        let (size, fingerprint) = described.split(' ').next_tuple()?;
        let (_, kind) = described.rsplit_once('(')?;
        let mut words = public.splitn(3, ' ');
        Some(Self {
            public: words.by_ref().take(2).join(" "),
            comment: words.next().unwrap_or_default().into(),
            size: size.parse().ok()?,
            fingerprint: fingerprint.into(),
            kind: kind.trim_end_matches(')').to_lowercase(),
        })
    }
}

impl OpensshKeypair {
    fn bits(&self) -> u32 {
        match self.r#type {
            Kind::Rsa => self.size.unwrap_or(4096),
            Kind::Dsa => self.size.unwrap_or(1024),
            Kind::Ecdsa => self.size.unwrap_or(256),
            Kind::Ed25519 => 256,
        }
    }

    async fn look(&self, context: &Context) -> Result<(Found, Found, Option<Key>)> {
        let look = |path: &HostPath| Look::at(path).follow(true).for_setting(&self.attributes);
        let public = HostPath::expanding(format!("{}.pub", self.path));
        let derive = keygen::describe(&self.path, self.passphrase.as_deref());
        let (private, public, key) = context
            .probe(&(look(&self.path), look(&public).content(), derive))
            .await?;
        Ok((private, public, Key::read(&key)))
    }

    fn needs_new_key(&self, private: &Found, key: Option<&Key>) -> Result<bool> {
        if private.is_directory() {
            bail!("{} is a directory", private.path);
        }
        if !private.exists() || self.force || self.regenerate == Regenerate::Always {
            return Ok(true);
        }
        let fits = key.map(|key| key.kind == self.r#type.as_str() && key.size == self.bits());
        Ok(match (self.regenerate, fits) {
            (Regenerate::IfUnreadable, None) => true,
            (_, None) => bail!(
                "Unable to read the key {}: it is broken or has another passphrase. Set `force` to replace it.",
                private.path
            ),
            (Regenerate::Fail, Some(false)) => bail!(
                "The key {} has another type or size. Set `force` to replace it.",
                private.path
            ),
            (regenerate, Some(fits)) => !fits && regenerate != Regenerate::Never,
        })
    }
}

built_in!(OpensshKeypair);

impl Module for OpensshKeypair {
    const ABOUT: About = About::new(
        "community.crypto.openssh_keypair",
        "path: /etc/ssh/ssh_host_ed25519_key\ntype: ed25519",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (mut private, mut public, mut key) = self.look(context).await?;
        let fields = map! { "filename" => &private.path, "type" => self.r#type.as_str(), "size" => self.bits() };
        let mut plan = Plan::reporting(fields.clone());
        if self.state == Presence::Absent {
            plan.remove(&private);
            plan.remove(&public);
            return plan.apply(context).await;
        }
        let comment = self.comment.as_deref();
        let comment = comment.map(|it| one_line("comment", it)).transpose()?;
        let is_new = self.needs_new_key(&private, key.as_ref())?;
        if is_new {
            let pair = keygen::Pair {
                kind: self.r#type.as_str(),
                bits: Some(self.bits()),
                comment: comment.or(Some("")),
                passphrase: self.passphrase.as_deref(),
            };
            plan.add(pair.generate(&private.unresolved, None));
            let outcome = std::mem::replace(&mut plan, Plan::reporting(fields))
                .apply(context)
                .await?;
            if context.check_mode {
                return Ok(outcome);
            }
            (private, public, key) = self.look(context).await?;
        }
        let key = key.attempt(|| format!("cannot read the new key {}", private.path))?;
        let listed = public.text()?.trim_end();
        let listed = listed.strip_prefix(&key.public).map(str::trim);
        let comment = comment.or(listed).unwrap_or(&key.comment);
        plan.set_attributes(&private, &self.attributes);
        if listed == Some(comment) {
            plan.set_attributes(&public, &self.attributes);
        } else {
            let line = format!("{} {comment}\n", key.public);
            plan.write(Write::new(&public, line).attributes(&self.attributes))?;
        }
        plan.outcome.changed |= is_new;
        plan.outcome.fields.merge(&map! {
            "type" => &key.kind, "size" => key.size, "fingerprint" => &key.fingerprint, "comment" => comment,
            "public_key" => &key.public,
        });
        plan.apply(context).await
    }
}
