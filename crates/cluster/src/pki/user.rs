//! Certificates for people, who may be in several groups.

use std::collections::BTreeSet;

use rcgen::{
    DnType, ExtendedKeyUsagePurpose, Issuer, KeyPair, PublicKeyData, SignatureAlgorithm, SigningKey,
};
use time::{Duration, OffsetDateTime};

use super::certificate::{Pair, new_key, params};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

// Kubernetes reads groups from the attribute O, of which rcgen allows one. So each group is written
// under an unassigned attribute, 2.5.4.100 and up, which becomes O (2.5.4.10) in the encoded form.
const FIRST_STAND_IN: u8 = 100;
const ORGANIZATION: u8 = 10;
const MOST_GROUPS: usize = 28;
/// The DER of an attribute's identifier, but for its last byte.
const ATTRIBUTE: [u8; 4] = [0x06, 0x03, 0x55, 0x04];

fn with_organizations(der: &[u8]) -> Vec<u8> {
    let mut der = der.to_vec();
    for at in ATTRIBUTE.len()..der.len() {
        if der[..at].ends_with(&ATTRIBUTE) && (FIRST_STAND_IN..0x80).contains(&der[at]) {
            der[at] = ORGANIZATION;
        }
    }
    der
}

/// Signs what the certificate will say once its stand-ins are replaced.
struct Signer(KeyPair);

impl PublicKeyData for Signer {
    fn der_bytes(&self) -> &[u8] {
        self.0.der_bytes()
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl SigningKey for Signer {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.0.sign(&with_organizations(message))
    }
}

pub fn issue(authority: &Pair, user: &str, groups: &[String], life: Duration) -> Result<Pair> {
    if groups.len() > MOST_GROUPS {
        bail!("a certificate can name at most {MOST_GROUPS} groups");
    }
    let mut names = groups.iter().map(String::as_str).chain([user]);
    if let Some(name) = names.find(|name| name.is_empty() || name.contains(char::is_control)) {
        let name = name.escape_debug();
        bail!("`{name}` cannot be the name of a user or group");
    }
    let issue = || -> Result<Pair, rcgen::Error> {
        let mut params = params(user, &BTreeSet::new(), OffsetDateTime::now_utc(), life)?;
        for (group, stand_in) in groups.iter().zip(u64::from(FIRST_STAND_IN)..) {
            params
                .distinguished_name
                .push(DnType::CustomDnType(vec![2, 5, 4, stand_in]), group);
        }
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.use_authority_key_identifier_extension = true;
        let signer = Signer(KeyPair::from_pem(&authority.key)?);
        let issuer = Issuer::from_ca_cert_pem(&authority.certificate, signer)?;
        let key = new_key()?;
        let der = with_organizations(params.signed_by(&key, &issuer)?.der());
        Ok(Pair {
            certificate: pem::encode(&pem::Pem::new("CERTIFICATE", der)),
            key: key.serialize_pem(),
        })
    };
    issue().attempt(|| format!("cannot issue a certificate to {user}"))
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};

    use super::super::certificate::Authority;
    use super::*;

    #[test]
    fn names_every_group_under_a_valid_signature() {
        let authority = Authority::Cluster
            .create(OffsetDateTime::now_utc())
            .unwrap();
        let issued = issue(
            &authority,
            "ann",
            &["dev", "ops", "é"].map(String::from),
            Duration::HOUR,
        )
        .unwrap();
        let (_, pem) = x509_parser::pem::parse_x509_pem(issued.certificate.as_bytes()).unwrap();
        let certificate = pem.parse_x509().unwrap();
        assert_eq!(
            certificate.subject().to_string(),
            "CN=ann, O=dev, O=ops, O=é"
        );
        let key = KeyPair::from_pem(&authority.key).unwrap();
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, key.der_bytes())
            .verify(
                certificate.tbs_certificate.as_ref(),
                &certificate.signature_value.data,
            )
            .unwrap();
    }
}
