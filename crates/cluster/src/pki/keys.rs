//! The keys that encrypt Secrets and sign service accounts' tokens, and their replacement.

use std::mem;

use base64::prelude::*;
use rcgen::KeyPair;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Pki, random};
use kspray_data::Result;
use kspray_data::error::Attempt;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fresh {
    pub service_account: String,
    /// In Base64.
    pub encryption: String,
}

impl Fresh {
    pub fn new() -> Result<Self> {
        // Outside verifiers of service-account tokens all take RSA, and few take anything else.
        let signer =
            KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).attempt(|| "cannot make a key")?;
        Ok(Self {
            service_account: signer.serialize_pem(),
            encryption: BASE64_STANDARD.encode(random::<32>()?),
        })
    }
}

/// Those that are accepted, and not used.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OtherKeys {
    coming: Option<Fresh>,
    /// Secrets may still be under a former key.
    is_rewriting: bool,
    /// Oldest first. They stay, since etcd's snapshots need them.
    former_encryption: Vec<String>,
    /// Pods hold its tokens for a while.
    former_service_account: Option<String>,
}

impl Pki {
    /// How many stages of replacing the keys have begun: 0 to 2.
    pub fn key_stages(&self) -> u8 {
        if self.other_keys.is_rewriting {
            2
        } else {
            self.other_keys.coming.is_some().into()
        }
    }

    /// Begins the next stage, or after the last ends the rotation.
    pub fn advance_keys(&mut self) -> Result<()> {
        let others = &mut self.other_keys;
        if let Some(coming) = others.coming.take() {
            let former = mem::replace(&mut self.encryption_key, coming.encryption);
            others.former_encryption.push(former);
            let former = mem::replace(&mut self.service_account_key, coming.service_account);
            others.former_service_account = Some(former);
            others.is_rewriting = true;
        } else if !mem::take(&mut others.is_rewriting) {
            others.coming = Some(Fresh::new()?);
        }
        Ok(())
    }

    /// Whether Secrets are under a configuration that kspray took over, and cannot change.
    pub fn has_inherited_encryption(&self) -> bool {
        self.inherited.encryption_config.is_some()
    }

    /// The public keys, with the one that signs first.
    pub(super) fn service_account_verifiers(&self) -> Result<String> {
        let others = &self.other_keys;
        let coming = others.coming.as_ref().map(|it| &it.service_account);
        let all = [&self.service_account_key]
            .into_iter()
            .chain(coming)
            .chain(&others.former_service_account);
        all.map(|key| {
            let key = KeyPair::from_pem(key).attempt(|| "cannot read the service-account key")?;
            Ok(key.public_key_pem())
        })
        .collect()
    }

    pub fn encryption_config(&self) -> String {
        if let Some(inherited) = &self.inherited.encryption_config {
            return inherited.clone();
        }
        let (coming, former) = (&self.other_keys.coming, &self.other_keys.former_encryption);
        let all = former
            .iter()
            .chain([&self.encryption_key])
            .chain(coming.as_ref().map(|it| &it.encryption));
        let mut keys = Vec::from_iter(
            all.zip(1..)
                .map(|(key, number)| json!({"name": format!("key{number}"), "secret": key})),
        );
        // The first one encrypts.
        keys.swap(0, former.len());
        let mut providers = [
            json!({"secretbox": {"keys": keys}}),
            json!({"identity": {}}),
        ];
        if self.inherited.writes_in_clear {
            providers.reverse();
        }
        let config = json!({
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": providers}],
        });
        format!("{config:#}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_accepted_before_it_is_used_and_after() {
        let mut pki = Pki::new().unwrap();
        for (stage, names, verifiers) in [
            (0, "1", 1),
            (1, "12", 2),
            (2, "21", 2),
            (0, "21", 2),
            (1, "213", 3),
            (2, "321", 2),
        ] {
            let config: serde_json::Value = serde_json::from_str(&pki.encryption_config()).unwrap();
            let keys = config["resources"][0]["providers"][0]["secretbox"]["keys"]
                .as_array()
                .unwrap();
            let listed =
                String::from_iter(keys.iter().map(|key| &key["name"].as_str().unwrap()[3..]));
            let accepted = pki
                .service_account_verifiers()
                .unwrap()
                .matches("BEGIN")
                .count();
            assert_eq!(
                (pki.key_stages(), &*listed, accepted),
                (stage, names, verifiers)
            );
            pki.advance_keys().unwrap();
        }
    }
}
