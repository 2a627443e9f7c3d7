//! The cluster spec as the user writes it. `None` and empty lists mean "not given".

/// Every part of the spec is optional, in camelCase, and closed to unknown fields.
macro_rules! sections {
    ($($section:item)*) => {$(
        #[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, rename_all = "camelCase", deny_unknown_fields)]
        $section
    )*};
}

/// A closed set of words, read in any letter case.
macro_rules! words {
    ($($set:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $set
    )*};
}

mod addons;
mod control_plane;
mod forms;
mod networking;
mod nodes;
mod platform;
mod read;
mod shape;

pub use addons::*;
pub use control_plane::*;
pub use networking::*;
pub use nodes::*;
pub use platform::*;
pub use read::{API_ADDRESS, API_VERSION, Document};
pub use shape::schema;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use forms::{Content, OneOrMany, Secret};

sections! {
    /// A Kubernetes cluster for kspray's built-in playbooks.
    pub struct Spec {
        /// `kspray/v1`
        pub api_version: Option<String>,
        pub metadata: Metadata,
        /// With it, `api.NAME.BASEDOMAIN` is in the API certificate.
        pub base_domain: Option<String>,
        /// Whether public addresses go into the API certificate and the admin kubeconfig.
        pub publish: Option<Publish>,
        /// Public keys for the login user of every host.
        #[schemars(with = "OneOrMany")]
        pub ssh_key: Vec<String>,
        /// A secret for your own roles and manifests, as `cluster.licence`.
        #[schemars(with = "Option<Secret>")]
        pub licence: Option<String>,
        pub versions: Versions,
        pub networking: Networking,
        pub api_server: ApiServer,
        pub controller_manager: Component,
        pub scheduler: Component,
        pub etcd: Etcd,
        pub certificates: Certificates,
        /// Settings for the nodes of an inventory group, by its name. A later group wins.
        #[schemars(with = "BTreeMap<String, NodeGroup>")]
        pub node_groups: IndexMap<String, NodeGroup>,
        /// `containerd`, `docker`, or the name of a runtime that the hosts already have.
        pub container_runtime: Option<String>,
        /// The CRI socket of a runtime that kspray does not install.
        pub cri_socket: Option<String>,
        pub containerd: Containerd,
        pub docker: Docker,
        /// The image that holds each pod's namespaces.
        pub sandbox_image: Option<String>,
        /// Images to load on every node.
        pub extra_images: Vec<String>,
        /// By the name of a built-in one, or of a folder in `addons` beside the spec.
        #[schemars(with = "BTreeMap<String, Addon>")]
        pub addons: IndexMap<String, Addon>,
        /// Helm charts.
        pub charts: Vec<Chart>,
        pub extra_manifests: Vec<Manifest>,
        pub hardening: Hardening,
        pub platform: Platform,
        /// How the cloud controller gets its credentials.
        pub credentials_mode: Option<CredentialsMode>,
        pub proxy: Option<Proxy>,
        /// More certificate authorities to trust, in PEM.
        #[schemars(with = "Option<Content>")]
        pub additional_trust_bundle: Option<String>,
        pub additional_trust_bundle_policy: Option<TrustPolicy>,
        /// A server that has each release file at `/UPSTREAM_HOST/UPSTREAM_PATH`.
        pub file_mirror: Option<String>,
        pub image_content_sources: Vec<ImageContentSource>,
        /// Take what the mirrors or the bundle hold even where it is not what upstream released.
        pub trust_mirrors: Option<bool>,
        pub registry_logins: Vec<RegistryLogin>,
        /// For a cluster of exactly one host.
        pub bootstrap_in_place: Option<BootstrapInPlace>,
        pub preflight: Preflight,
    }

    pub struct Metadata {
        pub name: Option<String>,
    }

    pub struct Versions {
        pub kubernetes: Option<String>,
        pub etcd: Option<String>,
        pub containerd: Option<String>,
        pub runc: Option<String>,
        pub cni_plugins: Option<String>,
        /// Required with Docker, and may leave out the last number.
        pub docker: Option<String>,
        /// The releases of Kubernetes to take when an upgrade passes through their minor versions.
        #[schemars(with = "OneOrMany")]
        pub through: Vec<String>,
    }

    /// A new cluster has all of it. A running one keeps what it has.
    pub struct Hardening {
        /// The default of the other fields.
        pub enabled: Option<bool>,
        /// The Pod Security level of each namespace that has no label of its own, but for kube-system.
        pub pod_security: Option<PodSecurity>,
        /// Pods without a seccomp profile get the runtime's.
        pub seccomp_default: Option<bool>,
        /// The most processes in one pod, or -1.
        pub pod_pids_limit: Option<i32>,
        /// Without a login, the API answers only its health checks.
        pub anonymous_health_only: Option<bool>,
        /// TLS 1.2 takes only forward-secret, authenticated ciphers.
        pub strong_ciphers: Option<bool>,
        /// Pods' tokens end after an hour, and not after a year.
        pub short_tokens: Option<bool>,
        /// A node that shuts down first gives its pods 30 s to end.
        pub graceful_shutdown: Option<bool>,
    }

    pub struct Certificates {
        /// How long each host's certificates last, such as `90d`. The hosts renew them halfway.
        pub lifetime: Option<String>,
    }

    pub struct Manifest {
        pub name: String,
        /// Lower ones are applied first.
        pub priority: Option<i32>,
        pub url: Option<String>,
        /// Sent with the request for `url`.
        #[schemars(with = "BTreeMap<String, Secret>")]
        pub extra_headers: IndexMap<String, String>,
        #[schemars(with = "Option<Content>")]
        pub inline_manifest: Option<String>,
        /// Render `inlineManifest` as a template, with the inventory's variables and `cluster`.
        pub template: Option<bool>,
    }

    pub struct Proxy {
        pub http_proxy: Option<String>,
        pub https_proxy: Option<String>,
        /// Domains and ranges to reach directly, beside the cluster's own.
        #[schemars(with = "OneOrMany")]
        pub no_proxy: Vec<String>,
    }

    pub struct ImageContentSource {
        /// A registry, or a repository in one.
        pub source: String,
        /// Repositories to try in order before the source.
        pub mirrors: Vec<String>,
    }

    pub struct RegistryLogin {
        /// A host, with its port if it has one.
        pub registry: String,
        pub username: String,
        #[schemars(with = "Secret")]
        pub password: String,
    }

    pub struct BootstrapInPlace {
        /// An empty disk for the data of the runtime, the kubelet and etcd.
        pub installation_disk: Option<String>,
    }

    pub struct Preflight {
        /// Checks to leave out.
        pub ignore: Vec<Check>,
    }
}

words! {
    #[serde(rename_all = "lowercase")]
    pub enum PodSecurity {
        #[default]
        Privileged,
        Baseline,
        Restricted,
    }

    pub enum Publish {
        #[default]
        External,
        Internal,
    }

    pub enum TrustPolicy {
        #[default]
        Proxyonly,
        Always,
    }

    #[serde(rename_all = "lowercase")]
    pub enum Check {
        #[default]
        Ports,
        Clock,
        Hostname,
        Memory,
        Disk,
        Modules,
        Reachability,
        Traffic,
    }
}
