//! A cluster's authorities, keys and certificates. They are made here, on the controller.

mod certificate;
mod inherited;
mod keys;
mod kubeconfig;
mod layout;
mod renewal;
mod rotation;
mod user;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use super::resolve::Cluster;
use certificate::{Authority, Pair, Request};
use kspray_data::Result;
use kspray_data::error::Attempt;
use layout::WantedLeaf;

const OPERATOR_LIFE: Duration = Duration::days(365);
/// Holds the operator's own certificate. No host can have this name.
const OPERATOR: &str = "@operator";

/// It has no `Debug`, so that it cannot end up in a message.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pki {
    /// Marks the hosts of this cluster, and outlives its authorities.
    pub id: String,
    authorities: BTreeMap<Authority, Pair>,
    service_account_key: String,
    /// Encrypts Secrets in etcd. In Base64.
    encryption_key: String,
    #[serde(default)]
    other_keys: keys::OtherKeys,
    /// By `HOLDER/NAME`.
    leaves: BTreeMap<String, Leaf>,
    #[serde(default)]
    rotation: Option<rotation::Rotation>,
    /// The cluster authority as signed by the one before it.
    #[serde(default)]
    bridge: Option<String>,
    #[serde(default)]
    inherited: inherited::Inherited,
}

#[derive(Clone, Serialize, Deserialize)]
struct Leaf {
    request: Request,
    /// When the certificate that its holder uses does, in seconds since 1970.
    expires: i64,
    /// What the control plane signs to renew it.
    #[serde(default, rename = "signedRequest")]
    signed_request: Option<String>,
    #[serde(flatten)]
    pair: Pair,
}

impl Pki {
    pub fn new() -> Result<Self> {
        let now = OffsetDateTime::now_utc();
        let authorities = [Authority::Cluster, Authority::Etcd, Authority::FrontProxy];
        let fresh = keys::Fresh::new()?;
        Ok(Self {
            id: hex::encode(random::<16>()?),
            authorities: authorities
                .into_iter()
                .map(|authority| Ok((authority, authority.create(now)?)))
                .collect::<Result<_>>()?,
            service_account_key: fresh.service_account,
            encryption_key: fresh.encryption,
            other_keys: keys::OtherKeys::default(),
            leaves: BTreeMap::new(),
            rotation: None,
            bridge: None,
            inherited: inherited::Inherited::default(),
        })
    }

    /// Takes in what the hosts have renewed, issues each leaf that is missing, has other names or
    /// nears expiry, and forgets those of former hosts.
    ///
    /// `in_use` gives the certificates on a host of this run. The others keep theirs, since new ones
    /// would not reach them.
    pub fn update<'a>(
        &mut self,
        cluster: &Cluster,
        now: OffsetDateTime,
        in_use: impl Fn(&str) -> Option<&'a str>,
    ) -> Result<()> {
        let life = Duration::seconds(cluster.settings.certificates.lifetime_seconds);
        let mut leaves = BTreeMap::new();
        for (host, node) in &cluster.nodes {
            let seen = in_use(host).map(renewal::parse_all);
            for WantedLeaf {
                name, mut request, ..
            } in layout::leaves(&cluster.settings, node)
            {
                let key = format!("{}/{name}", node.name);
                if name == "apiserver" {
                    request
                        .names
                        .extend(self.inherited.api_names.iter().cloned());
                }
                let mut kept = self.leaves.get(&key).cloned();
                if let (Some(leaf), Some(seen)) = (&mut kept, &seen) {
                    leaf.take_in(name, seen, self.authority(leaf.request.authority)?);
                    kept.take_if(|leaf| leaf.request != request || leaf.is_due(name, now, life));
                }
                let mut leaf = match kept {
                    Some(leaf) => leaf,
                    None => {
                        let bridge = self.bridge_for(name, request.authority);
                        let mut leaf = self.issue(request, now, life)?;
                        leaf.pair.certificate.extend(bridge);
                        leaf
                    }
                };
                if leaf.signed_request.is_none() {
                    leaf.signed_request = Some(leaf.request.signed_with(&leaf.pair.key)?);
                }
                leaves.insert(key, leaf);
            }
        }
        let key = format!("{OPERATOR}/admin");
        let admin = match self.leaves.get(&key) {
            Some(leaf) if !leaf.is_due("admin", now, OPERATOR_LIFE) => leaf.clone(),
            _ => self.issue(layout::admin(), now, OPERATOR_LIFE)?,
        };
        leaves.insert(key, admin);
        self.leaves = leaves;
        Ok(())
    }

    fn issue(&self, request: Request, now: OffsetDateTime, life: Duration) -> Result<Leaf> {
        Ok(Leaf {
            pair: request.issue(self.authority(request.authority)?, now, life)?,
            expires: (now + life).unix_timestamp(),
            signed_request: None,
            request,
        })
    }

    pub fn admin_kubeconfig(&self, cluster: &Cluster) -> Result<String> {
        self.kubeconfig(cluster, "admin", &self.leaf(OPERATOR, "admin")?.pair)
    }

    /// With a new certificate, of which no record is kept.
    pub fn user_kubeconfig(
        &self,
        cluster: &Cluster,
        name: &str,
        groups: &[String],
        life: Duration,
    ) -> Result<String> {
        let login = user::issue(self.authority(Authority::Cluster)?, name, groups, life)?;
        self.kubeconfig(cluster, name, &login)
    }

    /// With one context for the spec's endpoint and for each API server; the first is current.
    fn kubeconfig(&self, cluster: &Cluster, user: &str, login: &Pair) -> Result<String> {
        let identity = &cluster.settings.identity;
        let mut nodes: Vec<_> = cluster.control_plane().map(|(_, node)| node).collect();
        nodes.sort_by_key(|node| node.public_address.is_none());
        let mut servers = Vec::new();
        if let Some(endpoint) = &identity.api_endpoint {
            servers.push((identity.name.clone(), endpoint.clone()));
        }
        for node in nodes {
            let address = node.public_address.unwrap_or(node.address);
            let address = std::net::SocketAddr::new(address, identity.api_port).to_string();
            servers.push((format!("{}-{}", identity.name, node.name), address));
        }
        let user = format!("{}-{user}", identity.name);
        let trusted = self.trusted(Authority::Cluster)?;
        Ok(kubeconfig::write(&servers, &trusted, &user, login))
    }

    fn authority(&self, authority: Authority) -> Result<&Pair> {
        self.authorities
            .get(&authority)
            .attempt(|| format!("the cluster's state lacks the authority {authority:?}"))
    }

    fn leaf(&self, holder: &str, name: &str) -> Result<&Leaf> {
        self.leaves
            .get(&format!("{holder}/{name}"))
            .attempt(|| format!("the cluster's state lacks the certificate {name} of {holder}"))
    }
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).attempt(|| "cannot make a key")?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::resolved;

    pub fn issued(cluster: &Cluster) -> Pki {
        let mut pki = Pki::new().unwrap();
        pki.update(cluster, OffsetDateTime::now_utc(), |_| Some(""))
            .unwrap();
        pki
    }

    #[test]
    fn reissues_only_for_new_names_or_near_expiry() {
        let cluster = resolved("", None).unwrap();
        let first = issued(&cluster);
        let reissued = |cluster: &Cluster, days| {
            let mut pki = first.clone();
            pki.update(
                cluster,
                OffsetDateTime::now_utc() + Duration::days(days),
                |_| Some(""),
            )
            .unwrap();
            pki.leaves
                .retain(|name, leaf| first.leaves[name].pair.certificate != leaf.pair.certificate);
            pki.leaves.into_keys().collect::<Vec<_>>()
        };
        assert!(reissued(&cluster, 270).is_empty());
        assert_eq!(
            reissued(&cluster, 280).len(),
            first.leaves.len() - 2,
            "kubelets rotate later"
        );
        assert_eq!(reissued(&cluster, 350).len(), first.leaves.len());
        let shorter = resolved("certificates: {lifetime: 30d}", None).unwrap();
        assert_eq!(
            reissued(&shorter, 0).len(),
            first.leaves.len() - 1,
            "but for the operator's"
        );
        assert_eq!(
            reissued(&resolved("baseDomain: example.com", None).unwrap(), 0),
            ["a/apiserver"]
        );
    }

    #[test]
    fn a_worker_gets_only_its_own_keys() {
        let cluster = resolved("", None).unwrap();
        let files = issued(&cluster)
            .files(&cluster.settings, &cluster.nodes["b"])
            .unwrap();
        let modes: Vec<_> = files
            .iter()
            .map(|file| (file.path.as_str(), file.mode))
            .collect();
        let expected = [
            ("pki/cluster-id", 0o644),
            ("pki/ca.crt", 0o644),
            ("pki/host-client.crt", 0o644),
            ("pki/host-client.key", 0o600),
            ("kubelet.conf", 0o600),
            ("pki/kubelet-server.crt", 0o644),
            ("pki/kubelet-server.key", 0o600),
        ];
        assert_eq!(modes, expected);
    }

    #[test]
    fn the_api_certificate_has_the_clusters_names() {
        let cluster = resolved("metadata: {name: prod}\nbaseDomain: example.com", None).unwrap();
        let pki = issued(&cluster);
        let (_, pem) = x509_parser::pem::parse_x509_pem(
            pki.leaf("a", "apiserver")
                .unwrap()
                .pair
                .certificate
                .as_bytes(),
        )
        .unwrap();
        let certificate = pem.parse_x509().unwrap();
        let names = format!(
            "{:?}",
            certificate
                .subject_alternative_name()
                .unwrap()
                .unwrap()
                .value
        );
        for name in [
            "api.prod.example.com",
            "kubernetes.default.svc.cluster.local",
            "[10, 96, 0, 1]",
            "[127, 0, 0, 1]",
            "[10, 0, 0, 1]",
        ] {
            assert!(names.contains(name), "{name} is not in {names}");
        }
    }
}
