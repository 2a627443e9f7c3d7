//! The spec's `platform`. Credentials that it leaves out come from the cloud's usual environment variables.

use super::forms::Secret;

sections! {
    /// At most one.
    pub struct Platform {
        pub openstack: Option<OpenStack>,
        pub aws: Option<Aws>,
        pub azure: Option<Azure>,
    }

    pub struct CloudController {
        pub image: Option<String>,
        /// Always on, whatever this says.
        pub leader_election: Option<bool>,
        /// A duration such as `60m`.
        pub node_status_update_frequency: Option<String>,
    }

    pub struct OpenStack {
        #[serde(rename = "authURL")]
        pub auth_url: Option<String>,
        pub region: Option<String>,
        #[serde(rename = "applicationCredentialID")]
        pub application_credential_id: Option<String>,
        #[schemars(with = "Option<Secret>")]
        pub application_credential_secret: Option<String>,
        pub username: Option<String>,
        #[schemars(with = "Option<Secret>")]
        pub password: Option<String>,
        pub project_name: Option<String>,
        pub domain_name: Option<String>,
        pub block_storage: BlockStorage,
        pub load_balancer: LoadBalancer,
        pub metadata: OpenStackMetadata,
        pub cloud_controller: CloudController,
    }

    pub struct LoadBalancer {
        /// Set it to false on a cloud without Octavia.
        pub enabled: Option<bool>,
        /// The network from which Services get floating addresses.
        #[serde(rename = "floatingNetworkID")]
        pub floating_network_id: Option<String>,
        /// Octavia's provider, such as `ovn`.
        pub provider: Option<String>,
    }

    pub struct BlockStorage {
        /// Install Cinder CSI, with a default storage class.
        pub create_storage_class: Option<bool>,
    }

    pub struct OpenStackMetadata {
        /// Read an instance's config drive before the metadata service.
        pub config_drive: Option<bool>,
    }

    pub struct Aws {
        pub region: Option<String>,
        #[serde(rename = "accessKeyID")]
        pub access_key_id: Option<String>,
        #[schemars(with = "Option<Secret>")]
        pub secret_access_key: Option<String>,
        pub cloud_controller: CloudController,
    }

    pub struct Azure {
        pub region: Option<String>,
        pub resource_group_name: Option<String>,
        pub virtual_network: Option<String>,
        pub subnet: Option<String>,
        pub security_group: Option<String>,
        #[serde(rename = "subscriptionID")]
        pub subscription_id: Option<String>,
        #[serde(rename = "tenantID")]
        pub tenant_id: Option<String>,
        #[serde(rename = "clientID")]
        pub client_id: Option<String>,
        #[schemars(with = "Option<Secret>")]
        pub client_secret: Option<String>,
        pub cloud_controller: CloudController,
    }
}

words! {
    pub enum CredentialsMode {
        Mint,
        #[default]
        Passthrough,
        Manual,
    }
}
