//! Replacing certificates and authorities while the cluster runs.

use std::collections::BTreeMap;
use std::mem;

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::certificate::{Authority, Pair};
use super::{OPERATOR, Pki};
use kspray_data::Result;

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
                })
            }
            Some(Rotation {
                stage: Stage::Trust,
                others,
            }) => {
                let old = self.authority(Authority::Cluster)?.clone();
                let others = mem::replace(&mut self.authorities, others);
                self.bridge = Some(old.vouch_for(self.authority(Authority::Cluster)?, now)?);
                self.leaves.clear();
                Some(Rotation {
                    stage: Stage::Sign,
                    others,
                })
            }
            Some(Rotation {
                stage: Stage::Sign, ..
            }) => Some(Rotation {
                stage: Stage::Retire,
                others: BTreeMap::new(),
            }),
            Some(Rotation {
                stage: Stage::Retire,
                ..
            }) => None,
        };
        Ok(())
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
