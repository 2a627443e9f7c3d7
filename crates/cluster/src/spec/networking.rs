//! The spec's `networking`.

use indexmap::IndexMap;

use super::forms::{OneOrMany, Scalars};

sections! {
    pub struct Networking {
        pub network_type: Option<NetworkType>,
        /// Chooses each host's address.
        pub machine_network: Vec<MachineNetwork>,
        /// The pods' addresses: one entry for each address family.
        pub cluster_network: Vec<ClusterNetwork>,
        /// One range for each address family.
        pub service_network: Vec<String>,
        /// The DNS domain inside the cluster.
        pub dns_domain: Option<String>,
        pub flannel: Flannel,
        pub calico: Plugin,
        pub cilium: Plugin,
        pub kube_proxy: KubeProxy,
        #[serde(rename = "coreDNS")]
        pub core_dns: CoreDns,
        pub host_resolver: HostResolver,
    }

    pub struct MachineNetwork {
        pub cidr: String,
    }

    pub struct ClusterNetwork {
        pub cidr: String,
        /// The prefix length of each node's subnet.
        pub host_prefix: Option<u8>,
    }

    pub struct Flannel {
        pub image: Option<String>,
        pub cni_plugin_image: Option<String>,
    }

    pub struct Plugin {
        /// The tag of its images.
        pub version: Option<String>,
    }

    pub struct KubeProxy {
        pub enabled: Option<bool>,
        pub image: Option<String>,
        pub mode: Option<ProxyMode>,
        #[schemars(with = "Scalars")]
        pub extra_args: IndexMap<String, String>,
    }

    pub struct CoreDns {
        pub enabled: Option<bool>,
        pub image: Option<String>,
        /// The servers for outside names, in place of the node's own.
        #[schemars(with = "OneOrMany")]
        pub upstreams: Vec<String>,
    }

    pub struct HostResolver {
        /// Let the nodes themselves resolve the cluster's names.
        pub enabled: Option<bool>,
    }
}

words! {
    #[serde(rename_all = "lowercase")]
    pub enum NetworkType {
        #[default]
        Flannel,
        Kubenet,
        Calico,
        Cilium,
        None,
    }

    #[serde(rename_all = "lowercase")]
    pub enum ProxyMode {
        #[default]
        Iptables,
        Nftables,
        Ipvs,
    }
}
