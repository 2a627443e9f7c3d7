//! Replacing certificates and authorities while the cluster runs.

use std::collections::BTreeMap;
use std::mem;

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::certificate::{Authority, Pair};
use super::{OPERATOR, Pki};
use kspray_data::Result;
use kspray_data::error::Attempt;

/// Each must reach every host before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stage {
    /// Both are trusted, and the old ones sign.
    Trust,
    /// Both are trusted, and the new ones sign.
    Sign,
    /// Only the new ones are left.
    Retire,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rotation {
    stage: Stage,
    /// The authorities that are trusted and do not sign.
    others: BTreeMap<Authority, Pair>,
    /// etcd's new authority, as signed by its old one.
    #[serde(default, rename = "etcdBridge")]
    etcd_bridge: Option<String>,
}

impl Pki {
    /// Drops the certificates of the operator and of some nodes, so that `update` issues them again.
    pub fn renew(&mut self, is_chosen: impl Fn(&str) -> bool) {
        self.leaves.retain(|name, _| {
            !name
                .split_once('/')
                .is_some_and(|(holder, _)| holder == OPERATOR || is_chosen(holder))
        });
    }

    /// How many stages of a rotation of the authorities have begun: 0 to 3.
    pub fn rotation_stages(&self) -> u8 {
        self.rotation
            .as_ref()
            .map_or(0, |rotation| rotation.stage as u8 + 1)
    }

    /// The playbook of a rotation that has begun.
    pub fn unfinished_rotation(&self) -> Option<String> {
        let all = [
            ("rotate-ca", self.rotation_stages()),
            ("rotate-keys", self.key_stages()),
        ];
        all.iter()
            .find(|(_, stages)| *stages > 0)
            .map(|(playbook, _)| playbook.to_string())
    }

    /// Begins the next stage, or after the last ends the rotation.
    pub fn advance_rotation(&mut self, now: OffsetDateTime) -> Result<()> {
        self.rotation = match self.rotation.take() {
            None => {
                let each = self
                    .authorities
                    .keys()
                    .map(|authority| Ok((*authority, authority.create_successor(now)?)));
                Some(Rotation {
                    stage: Stage::Trust,
                    others: each.collect::<Result<_>>()?,
                    etcd_bridge: None,
                })
            }
            Some(Rotation {
                stage: Stage::Trust,
                others: new,
                ..
            }) => {
                let bridge = |authority| {
                    let successor = new.get(&authority).attempt(|| {
                        format!("the cluster's state lacks the next authority {authority:?}")
                    })?;
                    self.authority(authority)?.vouch_for(successor, now)
                };
                let (cluster, etcd) = (bridge(Authority::Cluster)?, bridge(Authority::Etcd)?);
                self.bridge = Some(cluster);
                self.leaves.clear();
                Some(Rotation {
                    stage: Stage::Sign,
                    others: mem::replace(&mut self.authorities, new),
                    etcd_bridge: Some(etcd),
                })
            }
            Some(Rotation {
                stage: Stage::Sign,
                etcd_bridge,
                ..
            }) => Some(Rotation {
                stage: Stage::Retire,
                others: BTreeMap::new(),
                etcd_bridge,
            }),
            Some(Rotation {
                stage: Stage::Retire,
                ..
            }) => None,
        };
        Ok(())
    }

    /// Whether those who trust only the present authorities can take their successors' certificates.
    pub fn can_bridge(&self) -> bool {
        self.authorities.values().all(Pair::may_vouch)
    }

    /// What a new leaf sends along for a peer that still trusts only the former authority. Pods read
    /// what to trust only at their start. So does etcd, and an API server for etcd and the kubelets.
    pub(super) fn bridge_for(&self, name: &str, authority: Authority) -> Option<&str> {
        match (name, authority, &self.rotation) {
            ("apiserver", _, _) | ("kubelet-server", _, Some(_)) => self.bridge.as_deref(),
            (_, Authority::Etcd, Some(rotation)) => rotation.etcd_bridge.as_deref(),
            _ => None,
        }
    }

    /// The certificates to trust for an authority, with the one that signs first.
    pub(super) fn trusted(&self, authority: Authority) -> Result<String> {
        let other = self
            .rotation
            .as_ref()
            .and_then(|rotation| rotation.others.get(&authority));
        Ok([self.authority(authority)?]
            .into_iter()
            .chain(other)
            .map(|pair| pair.certificate.as_str())
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use x509_parser::pem::Pem;

    use super::*;
    use crate::resolve::tests::resolved;

    fn names(bundle: &str) -> Vec<(String, String)> {
        let name = |pem: Pem| {
            pem.parse_x509()
                .map(|it| (it.subject().to_string(), it.issuer().to_string()))
                .unwrap()
        };
        Pem::iter_from_buffer(bundle.as_bytes())
            .map(|pem| name(pem.unwrap()))
            .collect()
    }

    #[test]
    fn servers_that_did_not_restart_can_verify_the_new_leaves() {
        let (cluster, now) = (resolved("", None).unwrap(), OffsetDateTime::now_utc());
        let mut pki = Pki::new().unwrap();
        assert!(pki.can_bridge());
        let first = pki.clone();
        let leaves = [
            ("etcd/server", Authority::Etcd),
            ("etcd/peer", Authority::Etcd),
            ("etcd/healthcheck-client", Authority::Etcd),
            ("apiserver-etcd-client", Authority::Etcd),
            ("kubelet-server", Authority::Cluster),
        ];
        for _stage in 1..=3 {
            pki.advance_rotation(now).unwrap();
            pki.renew(|_| true);
            pki.update(&cluster, now, |_| Some("")).unwrap();
            for (leaf, authority) in leaves {
                let chain = names(&pki.leaf("a", leaf).unwrap().pair.certificate);
                let root = names(&first.trusted(authority).unwrap()).remove(0).0;
                assert!(chain.windows(2).all(|pair| pair[0].1 == pair[1].0));
                assert_eq!(chain.last().unwrap().1, root, "{leaf}");
            }
        }
    }

    #[test]
    fn an_authority_that_may_have_none_below_it_cannot_bridge() {
        let key = rcgen::KeyPair::generate().unwrap();
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Constrained(0));
        let last_in_line = Pair {
            certificate: params.self_signed(&key).unwrap().pem(),
            key: key.serialize_pem(),
        };
        let mut pki = Pki::new().unwrap();
        pki.authorities.insert(Authority::Etcd, last_in_line);
        assert!(!pki.can_bridge());
    }

    #[test]
    fn neighbouring_stages_trust_each_other() {
        let (cluster, now) = (resolved("", None).unwrap(), OffsetDateTime::now_utc());
        let mut pki = Pki::new().unwrap();
        let mut stages = Vec::new();
        for begun in [0, 1, 2, 3, 0] {
            assert_eq!(pki.rotation_stages(), begun);
            pki.update(&cluster, now, |_| Some("")).unwrap();
            stages.push((
                names(&pki.trusted(Authority::Cluster).unwrap()),
                names(&pki.leaf("a", "apiserver").unwrap().pair.certificate),
            ));
            pki.advance_rotation(now).unwrap();
        }
        for pair in stages.windows(2) {
            for (truster, server) in [(0, 1), (1, 0)] {
                assert!(
                    pair[truster]
                        .0
                        .iter()
                        .any(|(subject, _)| *subject == pair[server].1[0].1)
                );
            }
        }
        let ((first, _), (last, chain)) = (&stages[0], &stages[4]);
        assert!(last.len() == 1 && last != first);
        assert_eq!(
            chain[1],
            (last[0].0.clone(), first[0].0.clone()),
            "the old authority vouches for the new"
        );
    }
}
