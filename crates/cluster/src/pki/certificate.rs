//! Making one key and its certificate.

use std::collections::BTreeSet;

use base64::prelude::*;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use kspray_data::Result;
use kspray_data::error::Attempt;

const AUTHORITY_LIFE: Duration = Duration::days(3650);
/// A host whose clock is behind the controller's must still accept a new certificate.
const BACKDATE: Duration = Duration::hours(24);

/// Both in PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pair {
    pub certificate: String,
    pub key: String,
}

impl Pair {
    /// A certificate for an authority of our own making, signed by this one.
    pub fn vouch_for(&self, successor: &Pair, now: OffsetDateTime) -> Result<String> {
        let attempt = || "cannot sign the new authority with the old";
        let (_, pem) =
            x509_parser::pem::parse_x509_pem(successor.certificate.as_bytes()).attempt(attempt)?;
        let parsed = pem.parse_x509().attempt(attempt)?;
        let name = parsed
            .subject()
            .iter_common_name()
            .find_map(|name| name.as_str().ok())
            .attempt(attempt)?;
        let sign = || -> Result<_, rcgen::Error> {
            let mut params = authority_params(name, now)?;
            params.use_authority_key_identifier_extension = true;
            let key = KeyPair::from_pem(&successor.key)?;
            Ok(params.signed_by(&key, &self.issuer()?)?.pem())
        };
        sign().attempt(attempt)
    }

    /// An adopted authority may be forbidden to have another below it.
    pub fn may_vouch(&self) -> bool {
        let allows = || {
            let (_, pem) = x509_parser::pem::parse_x509_pem(self.certificate.as_bytes()).ok()?;
            let parsed = pem.parse_x509().ok()?;
            Some(parsed.basic_constraints().ok()??.value.path_len_constraint != Some(0))
        };
        allows() == Some(true)
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>, rcgen::Error> {
        Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Authority {
    Cluster,
    Etcd,
    FrontProxy,
}

impl Authority {
    pub fn create(self, now: OffsetDateTime) -> Result<Pair> {
        Self::create_named(self.name(), now)
    }

    /// Its name differs, so that no verifier takes it for the one that it replaces.
    pub fn create_successor(self, now: OffsetDateTime) -> Result<Pair> {
        Self::create_named(&format!("{}-{}", self.name(), now.unix_timestamp()), now)
    }

    /// Its files below a host's pki folder, without their suffixes.
    pub fn stem(self) -> &'static str {
        match self {
            Self::Cluster => "ca",
            Self::Etcd => "etcd/ca",
            Self::FrontProxy => "front-proxy-ca",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Cluster => "kubernetes",
            Self::Etcd => "etcd-ca",
            Self::FrontProxy => "front-proxy-ca",
        }
    }

    fn create_named(name: &str, now: OffsetDateTime) -> Result<Pair> {
        let create = || -> Result<Pair, rcgen::Error> {
            let params = authority_params(name, now)?;
            let key = new_key()?;
            Ok(Pair {
                certificate: params.self_signed(&key)?.pem(),
                key: key.serialize_pem(),
            })
        };
        create().attempt(|| format!("cannot make the authority {name}"))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Usage {
    Client,
    Server,
    Both,
}

/// Everything that a leaf says, but for its dates.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub authority: Authority,
    pub usage: Usage,
    /// To Kubernetes, the user.
    pub common_name: String,
    /// To Kubernetes, the group.
    pub organization: Option<String>,
    /// DNS names and addresses.
    pub names: BTreeSet<String>,
}

impl Request {
    pub fn client(authority: Authority, user: &str, group: Option<&str>) -> Self {
        Self {
            authority,
            usage: Usage::Client,
            common_name: user.into(),
            organization: group.map(String::from),
            names: BTreeSet::new(),
        }
    }

    pub fn server(
        authority: Authority,
        usage: Usage,
        name: &str,
        names: impl IntoIterator<Item = String>,
    ) -> Self {
        Self {
            usage,
            names: names.into_iter().collect(),
            ..Self::client(authority, name, None)
        }
    }

    /// Returns a new key with its certificate.
    pub fn issue(&self, authority: &Pair, now: OffsetDateTime, life: Duration) -> Result<Pair> {
        let issue = || -> Result<_, rcgen::Error> {
            let mut params = self.params(now, life)?;
            params.use_authority_key_identifier_extension = true;
            let key = new_key()?;
            Ok(Pair {
                certificate: params.signed_by(&key, &authority.issuer()?)?.pem(),
                key: key.serialize_pem(),
            })
        };
        issue().attempt(|| format!("cannot issue a certificate to {}", self.common_name))
    }

    /// As PKCS #10 in Base64, from which openssl can make the same certificate with later dates.
    pub fn signed_with(&self, key: &str) -> Result<String> {
        let sign = || {
            let params = self.params(OffsetDateTime::now_utc(), Duration::ZERO)?;
            params.serialize_request(&KeyPair::from_pem(key)?)
        };
        let request =
            sign().attempt(|| format!("cannot write a request for {}", self.common_name))?;
        Ok(BASE64_STANDARD.encode(request.der()))
    }

    fn params(
        &self,
        now: OffsetDateTime,
        life: Duration,
    ) -> Result<CertificateParams, rcgen::Error> {
        use ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
        let mut params = params(&self.common_name, &self.names, now, life)?;
        if let Some(organization) = &self.organization {
            params
                .distinguished_name
                .push(DnType::OrganizationName, organization);
        }
        params.is_ca = IsCa::ExplicitNoCa;
        params.extended_key_usages = match self.usage {
            Usage::Client => vec![ClientAuth],
            Usage::Server => vec![ServerAuth],
            Usage::Both => vec![ServerAuth, ClientAuth],
        };
        Ok(params)
    }
}

fn authority_params(name: &str, now: OffsetDateTime) -> Result<CertificateParams, rcgen::Error> {
    let mut params = params(name, &BTreeSet::new(), now, AUTHORITY_LIFE)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages.push(KeyUsagePurpose::KeyCertSign);
    Ok(params)
}

pub fn params(
    name: &str,
    names: &BTreeSet<String>,
    now: OffsetDateTime,
    life: Duration,
) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(Vec::from_iter(names.iter().cloned()))?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (now - BACKDATE, now + life);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(params)
}

/// rcgen's default is P-384, which makes every handshake several times dearer.
pub fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}
