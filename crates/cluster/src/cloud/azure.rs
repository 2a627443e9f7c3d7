//! Azure: a service principal.

use reqwest::Client;
use serde::Serialize;

use super::{Entries, Finder};
use crate::spec::Azure;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

/// As the cloud controller reads it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    cloud: &'static str,
    tenant_id: String,
    subscription_id: String,
    aad_client_id: String,
    aad_client_secret: String,
    resource_group: String,
    location: String,
    vnet_name: Option<String>,
    subnet_name: Option<String>,
    security_group_name: Option<String>,
    vm_type: &'static str,
    load_balancer_sku: &'static str,
    use_instance_metadata: bool,
}

impl Login {
    pub(super) fn find(spec: &Azure, finder: &mut Finder) -> Self {
        Self {
            cloud: "AzurePublicCloud",
            tenant_id: finder.required(&spec.tenant_id, "tenantID", "AZURE_TENANT_ID"),
            subscription_id: finder.required(
                &spec.subscription_id,
                "subscriptionID",
                "AZURE_SUBSCRIPTION_ID",
            ),
            aad_client_id: finder.required(&spec.client_id, "clientID", "AZURE_CLIENT_ID"),
            aad_client_secret: finder.secret(
                &spec.client_secret,
                "clientSecret",
                "AZURE_CLIENT_SECRET",
            ),
            resource_group: finder.required(
                &spec.resource_group_name,
                "resourceGroupName",
                "AZURE_DEFAULTS_GROUP",
            ),
            location: finder.required(&spec.region, "region", "AZURE_DEFAULTS_LOCATION"),
            vnet_name: spec.virtual_network.clone(),
            subnet_name: spec.subnet.clone(),
            security_group_name: spec.security_group.clone(),
            vm_type: "standard",
            load_balancer_sku: "standard",
            use_instance_metadata: true,
        }
    }

    pub(super) fn entries(&self) -> Entries {
        vec![("cloud.conf", format!("{:#}\n", serde_json::json!(self)))]
    }

    /// Whether the principal can sign in to Azure's management API.
    pub(super) async fn check(&self, client: &Client) -> Result<()> {
        let authority = std::env::var("AZURE_AUTHORITY_HOST")
            .unwrap_or("https://login.microsoftonline.com".into());
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("grant_type", "client_credentials"),
                ("scope", "https://management.azure.com/.default"),
                ("client_id", &self.aad_client_id),
                ("client_secret", &self.aad_client_secret),
            ])
            .finish();
        let (authority, tenant) = (authority.trim_end_matches('/'), &self.tenant_id);
        let response = client
            .post(format!("{authority}/{tenant}/oauth2/v2.0/token"))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form)
            .send()
            .await
            .attempt(|| "cannot sign in to Azure")?;
        let status = response.status();
        if !status.is_success() {
            let answer: serde_json::Value = response.json().await.unwrap_or_default();
            let why = answer["error_description"].as_str().unwrap_or_default();
            bail!("Azure answered {status}: {why}");
        }
        Ok(())
    }
}
