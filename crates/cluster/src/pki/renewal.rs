//! The hosts renew their certificates without the controller. This tells them how, and takes the results in.
//!
//! A kubelet rotates its login through the API, with a new key. Every other certificate keeps its key:
//! the control plane signs the same request again, so no key travels and nothing needs approval.

use std::fmt::Write;

use time::{Duration, OffsetDateTime};
use x509_parser::certificate::X509Certificate;
use x509_parser::pem::{Pem, parse_x509_pem};

use super::certificate::Pair;
use super::{Leaf, Pki, layout};
use crate::resolve::{Cluster, Node};
use kspray_data::checksum::sha256;
use kspray_data::{Error, Result};

const KUBELET_LOGIN: &str = "kubelet";
/// More than a host's clock can be ahead.
const SLACK: Duration = Duration::minutes(10);
const AUTHORITY_NOTICE: Duration = Duration::days(365);

pub(super) fn parse_all(text: &str) -> Vec<Pem> {
    Pem::iter_from_buffer(text.as_bytes())
        .map_while(Result::ok)
        .collect()
}

fn end(certificate: &X509Certificate) -> i64 {
    certificate.validity().not_after.timestamp()
}

/// Whatever their order.
fn subject(certificate: &X509Certificate) -> Vec<String> {
    let attributes = certificate.subject().iter_attributes();
    let mut all =
        Vec::from_iter(attributes.map(|it| format!("{}={:?}", it.attr_type(), it.as_str())));
    all.sort();
    all
}

impl Leaf {
    /// Whether the controller must issue a new one: its host is late, or the lifetime is now shorter.
    pub(super) fn is_due(&self, name: &str, now: OffsetDateTime, life: Duration) -> bool {
        // Hosts renew with half of the lifetime left, and kubelets with as little as a tenth.
        let least = life / if name == KUBELET_LOGIN { 20 } else { 4 };
        let left = Duration::seconds(self.expires - now.unix_timestamp());
        left <= least || left > life + SLACK
    }

    /// Believes a host only where the authority has signed.
    pub(super) fn take_in(&mut self, name: &str, seen: &[Pem], authority: &Pair) -> Option<()> {
        let (chain, own) = parse_x509_pem(self.pair.certificate.as_bytes()).ok()?;
        let (_, signer) = parse_x509_pem(authority.certificate.as_bytes()).ok()?;
        let (own, signer) = (own.parse_x509().ok()?, signer.parse_x509().ok()?);
        let keeps_key = name != KUBELET_LOGIN;
        let is_renewal = |other: &X509Certificate| {
            end(other) > end(&own)
                && subject(other) == subject(&own)
                && (!keeps_key || other.public_key().raw == own.public_key().raw)
                && other.verify_signature(Some(signer.public_key())).is_ok()
        };
        let latest = seen
            .iter()
            .filter_map(|pem| Some((pem, pem.parse_x509().ok().filter(is_renewal)?)))
            .max_by_key(|(_, other)| end(other));
        self.expires = latest.as_ref().map_or(end(&own), |(_, other)| end(other));
        let (pem, _) = latest.filter(|_| keeps_key)?;
        let as_openssl_does = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        let block = pem::Pem::new("CERTIFICATE", pem.contents.clone());
        let renewed = pem::encode_config(&block, as_openssl_does);
        self.pair.certificate = renewed + &String::from_utf8_lossy(chain);
        Some(())
    }
}

impl Pki {
    /// What `reader` renews, or signs for others: lines of NODE, FILE, AUTHORITY, ID and REQUEST.
    pub fn renewals(&self, cluster: &Cluster, reader: &Node) -> Result<String> {
        let mut list = String::new();
        let nodes = match reader.roles.control_plane {
            true => cluster.nodes.values().collect(),
            false => vec![reader],
        };
        for node in nodes {
            for wanted in layout::leaves(&cluster.settings, node) {
                let leaf = self.leaf(&node.name, wanted.name)?;
                let request = leaf.signed_request.as_ref();
                let Some(request) = request.filter(|_| wanted.name != KUBELET_LOGIN) else {
                    continue;
                };
                // A control-plane host signs its own, so the others have no business with them.
                if node.roles.control_plane && node.name != reader.name {
                    continue;
                }
                let (authority, id) = (leaf.request.authority.stem(), sha256(request.as_bytes()));
                let (name, file, id) = (&node.name, wanted.path(), &id[..32]);
                let _ = writeln!(list, "{name} {file} pki/{authority} {id} {request}");
            }
        }
        Ok(list)
    }

    /// No host can replace an authority, so the operator hears of its end in good time.
    pub fn ending_authority(&self, now: OffsetDateTime) -> Option<Error> {
        let pairs = self.authorities.values();
        let first = pairs
            .flat_map(|pair| parse_all(&pair.certificate))
            .filter_map(|pem| Some(pem.parse_x509().ok()?.validity().not_after.to_datetime()))
            .min()?;
        (first < now + AUTHORITY_NOTICE).then(|| {
            let day = first.date();
            Error::new(format!("an authority of the cluster ends on {day}"))
                .hint("replace the authorities with `kspray run rotate-ca`")
        })
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{Issuer, KeyPair};

    use super::*;
    use crate::pki::certificate::{Authority, params};
    use crate::pki::tests::issued;
    use crate::resolve::tests::resolved;

    /// `b`'s certificate for serving, signed again by `signer` in 200 days.
    fn renewed(pki: &Pki, signer: &Pki, key: Option<KeyPair>) -> String {
        let leaf = pki.leaf("b", "kubelet-server").unwrap();
        let authority = signer.authority(Authority::Cluster).unwrap();
        let issuer = Issuer::from_ca_cert_pem(
            &authority.certificate,
            KeyPair::from_pem(&authority.key).unwrap(),
        );
        let then = OffsetDateTime::now_utc() + Duration::days(200);
        let params = params(
            &leaf.request.common_name,
            &leaf.request.names,
            then,
            Duration::days(365),
        );
        let key = key.unwrap_or_else(|| KeyPair::from_pem(&leaf.pair.key).unwrap());
        params
            .unwrap()
            .signed_by(&key, &issuer.unwrap())
            .unwrap()
            .pem()
    }

    #[test]
    fn takes_in_only_what_its_own_authority_signed_for_the_same_key() {
        let cluster = resolved("", None).unwrap();
        let first = issued(&cluster);
        let in_300_days = OffsetDateTime::now_utc() + Duration::days(300);
        for (shown, is_taken) in [
            (renewed(&first, &first, None), true),
            (renewed(&first, &issued(&cluster), None), false),
            (renewed(&first, &first, KeyPair::generate().ok()), false),
        ] {
            let mut pki = first.clone();
            pki.update(&cluster, in_300_days, |host| {
                (host == "b").then_some(shown.as_str())
            })
            .unwrap();
            let held = |pki: &Pki, node| {
                pki.leaf(node, "kubelet-server")
                    .unwrap()
                    .pair
                    .certificate
                    .clone()
            };
            assert_eq!(held(&pki, "b") == shown, is_taken);
            assert_ne!(held(&pki, "b"), held(&first, "b"));
            assert_eq!(held(&pki, "a"), held(&first, "a"), "the run left `a` out");
        }
    }

    #[test]
    fn a_worker_learns_only_of_its_own() {
        let cluster = resolved("", None).unwrap();
        let list = issued(&cluster)
            .renewals(&cluster, &cluster.nodes["b"])
            .unwrap();
        let starts = list
            .lines()
            .map(|line| line.rsplitn(3, ' ').last().unwrap());
        assert_eq!(
            Vec::from_iter(starts),
            [
                "b pki/host-client.crt pki/ca",
                "b pki/kubelet-server.crt pki/ca"
            ]
        );
    }

    #[test]
    fn gives_a_years_notice_of_an_authoritys_end() {
        let (pki, now) = (Pki::new().unwrap(), OffsetDateTime::now_utc());
        assert!(pki.ending_authority(now + Duration::days(3200)).is_none());
        assert!(pki.ending_authority(now + Duration::days(3300)).is_some());
    }
}
