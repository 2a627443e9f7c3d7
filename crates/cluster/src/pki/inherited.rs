//! The keys of a cluster that another tool built.

use std::collections::BTreeSet;
use std::net::IpAddr;

use rcgen::{KeyPair, PublicKeyData};
use serde::{Deserialize, Serialize};
use x509_parser::extensions::GeneralName;
use x509_parser::pem::parse_x509_pem;

use super::Pki;
use super::certificate::{Authority, Pair};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inherited {
    /// Clients may know the API by any of these.
    pub api_names: BTreeSet<String>,
    /// Secrets are already encrypted under it.
    pub encryption_config: Option<String>,
    /// Some API servers may not yet have the key to read encrypted Secrets.
    pub writes_in_clear: bool,
}

impl Pki {
    /// `file` gives a file of kubeadm's pki folder by its path there, or `encryption.yaml`.
    pub fn inherit(file: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let needed =
            |name: &str| file(name).attempt(|| format!("the cluster's {name} was not found"));
        let mut pki = Self::new()?;
        for authority in [Authority::Cluster, Authority::Etcd, Authority::FrontProxy] {
            let name = authority.stem();
            let pair = Pair {
                certificate: needed(&format!("{name}.crt"))?.trim_end().to_owned() + "\n",
                key: needed(&format!("{name}.key"))?,
            };
            check_pair(&pair).attempt(|| format!("cannot use the cluster's {name}.crt"))?;
            pki.authorities.insert(authority, pair);
        }
        pki.service_account_key = needed("sa.key")?;
        let encryption_config = file("encryption.yaml");
        pki.inherited = Inherited {
            api_names: names_in(&needed("apiserver.crt")?)
                .attempt(|| "cannot read the cluster's apiserver.crt")?,
            writes_in_clear: encryption_config.is_none(),
            encryption_config,
        };
        Ok(pki)
    }

    /// Every API server now runs on kspray's files.
    pub fn finish_adoption(&mut self) {
        self.inherited.writes_in_clear = false;
    }
}

fn check_pair(pair: &Pair) -> Result<()> {
    let key = KeyPair::from_pem(&pair.key).attempt(|| "its key is unreadable")?;
    let (rest, pem) = parse_x509_pem(pair.certificate.as_bytes()).attempt(|| "it is not PEM")?;
    if !rest.trim_ascii().is_empty() {
        bail!("it holds more than one certificate");
    }
    let certificate = pem.parse_x509().attempt(|| "it is no certificate")?;
    if certificate.public_key().subject_public_key.data != key.der_bytes() {
        bail!("the key beside it is another's");
    }
    Ok(())
}

fn names_in(certificate: &str) -> Option<BTreeSet<String>> {
    let (_, pem) = parse_x509_pem(certificate.as_bytes()).ok()?;
    let certificate = pem.parse_x509().ok()?;
    let extension = certificate.subject_alternative_name().ok()??;
    let names = &extension.value.general_names;
    let each = names.iter().filter_map(|name| match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let address = <[u8; 4]>::try_from(bytes)
                .map(IpAddr::from)
                .or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
            address.ok().map(|address| address.to_string())
        }
        _ => None,
    });
    Some(each.collect())
}
