//! The spec's node groups and container runtimes.

use indexmap::IndexMap;

use super::forms::{Content, OneOrMany, Scalars};

sections! {
    pub struct NodeGroup {
        #[schemars(with = "Scalars")]
        pub labels: IndexMap<String, String>,
        /// Each as `KEY[=VALUE]:EFFECT`.
        #[schemars(with = "OneOrMany")]
        pub taints: Vec<String>,
        pub kubelet: Kubelet,
    }

    pub struct Kubelet {
        pub max_pods: Option<u16>,
        #[schemars(with = "Scalars")]
        pub system_reserved: IndexMap<String, String>,
        #[schemars(with = "Scalars")]
        pub kube_reserved: IndexMap<String, String>,
        #[schemars(with = "Scalars")]
        pub eviction_hard: IndexMap<String, String>,
        #[schemars(with = "Scalars")]
        pub eviction_soft: IndexMap<String, String>,
        #[schemars(with = "Scalars")]
        pub eviction_soft_grace_period: IndexMap<String, String>,
        #[schemars(with = "Scalars")]
        pub extra_args: IndexMap<String, String>,
    }

    pub struct Containerd {
        pub log_level: Option<LogLevel>,
        /// The whole of /etc/containerd/config.toml.
        #[schemars(with = "Option<Content>")]
        pub config_override: Option<String>,
        /// Use the hosts' own containerd as it is.
        pub skip_install: Option<bool>,
    }

    pub struct Docker {
        /// The package that has Docker, from the hosts' own repositories.
        pub package: Option<String>,
        /// Install no package.
        pub skip_install: Option<bool>,
    }
}

words! {
    #[serde(rename_all = "lowercase")]
    pub enum LogLevel {
        Trace,
        Debug,
        #[default]
        Info,
        Warn,
        Error,
        Fatal,
        Panic,
    }
}
