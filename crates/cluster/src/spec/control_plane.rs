//! The spec's control plane and etcd.

use indexmap::IndexMap;

use super::forms::{Content, OneOrMany, Scalars, Secret};

sections! {
    pub struct Component {
        pub image: Option<String>,
        /// Flags by name, without dashes. They win over kspray's defaults.
        #[schemars(with = "Scalars")]
        pub extra_args: IndexMap<String, String>,
        pub extra_volumes: Vec<Volume>,
    }

    pub struct Volume {
        pub name: String,
        pub host_path: String,
        pub mount_path: String,
        pub read_only: Option<bool>,
        /// The same as `readOnly`.
        pub readonly: Option<bool>,
    }

    pub struct ApiServer {
        #[serde(flatten)]
        pub component: Component,
        /// `HOST[:PORT]` of your own load balancer or DNS name, for the certificate and the admin kubeconfig.
        pub endpoint: Option<String>,
        /// A free address on the control plane's network, which kube-vip keeps on one of its hosts.
        pub virtual_address: Option<String>,
        /// Where each API server listens.
        pub port: Option<u16>,
        /// More names and addresses for the certificate.
        #[serde(rename = "certSANs")]
        #[schemars(with = "OneOrMany")]
        pub cert_sans: Vec<String>,
        /// Encrypt Secrets in etcd.
        pub encrypt_secrets: Option<bool>,
        pub audit: Audit,
        pub oidc: Option<Oidc>,
    }

    pub struct Audit {
        pub enabled: Option<bool>,
        /// A whole audit policy, in place of kspray's.
        #[schemars(with = "Option<Content>")]
        pub policy: Option<String>,
    }

    pub struct Oidc {
        #[serde(rename = "issuerURL")]
        pub issuer_url: String,
        #[serde(rename = "clientID")]
        pub client_id: String,
        pub username_claim: Option<String>,
        pub username_prefix: Option<String>,
        pub groups_claim: Option<String>,
        pub groups_prefix: Option<String>,
        /// The issuer's certificate authority, in PEM.
        #[schemars(with = "Option<Content>")]
        pub ca: Option<String>,
    }

    pub struct Etcd {
        pub data_dir: Option<String>,
        /// The database's largest size, such as `8Gi`.
        pub quota: Option<String>,
        #[schemars(with = "Scalars")]
        pub extra_args: IndexMap<String, String>,
        /// An etcd that kspray does not run, in place of the group `etcd`.
        pub external: Option<ExternalEtcd>,
    }

    pub struct ExternalEtcd {
        #[schemars(with = "OneOrMany")]
        pub endpoints: Vec<String>,
        /// This, `cert` and `key` are in PEM.
        #[schemars(with = "Option<Content>")]
        pub ca: Option<String>,
        #[schemars(with = "Option<Content>")]
        pub cert: Option<String>,
        #[schemars(with = "Option<Secret>")]
        pub key: Option<String>,
    }
}
