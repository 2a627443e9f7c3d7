//! OpenStack's cloud.conf, which its cloud controller and Cinder CSI share.

use super::{Entries, Finder};
use crate::resolve::Settings;
use crate::spec::OpenStack;

pub(super) fn entries(spec: &OpenStack, settings: &Settings, finder: &mut Finder) -> Entries {
    let url = finder.required(&spec.auth_url, "authURL", "OS_AUTH_URL");
    let mut global = line("auth-url", &url);
    if let Some(region) = finder.optional(&spec.region, "OS_REGION_NAME") {
        global += &line("region", &region);
    }
    let id = finder.optional(
        &spec.application_credential_id,
        "OS_APPLICATION_CREDENTIAL_ID",
    );
    if let Some(id) = id.filter(|_| spec.username.is_none()) {
        let secret = finder.secret(
            &spec.application_credential_secret,
            "applicationCredentialSecret",
            "OS_APPLICATION_CREDENTIAL_SECRET",
        );
        global += &line("application-credential-id", &id);
        global += &line("application-credential-secret", &secret);
    } else {
        let username = finder.required(&spec.username, "username", "OS_USERNAME");
        let password = finder.secret(&spec.password, "password", "OS_PASSWORD");
        let project = finder.required(&spec.project_name, "projectName", "OS_PROJECT_NAME");
        let domain = finder.optional(&spec.domain_name, "OS_USER_DOMAIN_NAME");
        global += &line("username", &username);
        global += &line("password", &password);
        global += &line("tenant-name", &project);
        global += &line("domain-name", domain.as_deref().unwrap_or("Default"));
    }
    let trusted = settings.confidential.access.additional_trust_bundle.clone();
    if trusted.is_some() {
        global += &line("ca-file", "/etc/cloud/ca.crt");
    }

    let order = if spec.metadata.config_drive == Some(true) {
        "configDrive,metadataService"
    } else {
        "metadataService"
    };
    let balancer = &spec.load_balancer;
    let is_ovn = balancer.provider.as_deref() == Some("ovn");
    let balancing = [
        ("enabled", balancer.enabled.map(|it| it.to_string())),
        ("floating-network-id", balancer.floating_network_id.clone()),
        ("lb-provider", balancer.provider.clone()),
        // It has no other.
        ("lb-method", is_ovn.then(|| "SOURCE_IP_PORT".into())),
    ];
    let mut balancing: String = balancing
        .into_iter()
        .filter_map(|(name, value)| Some(line(name, &value?)))
        .collect();
    if !balancing.is_empty() {
        balancing.insert_str(0, "\n[LoadBalancer]\n");
    }
    let text = format!("[Global]\n{global}\n[Metadata]\nsearch-order = {order}\n{balancing}");
    let mut entries = vec![("cloud.conf", text)];
    entries.extend(trusted.map(|pem| ("ca.crt", pem)));
    entries
}

fn line(name: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
    format!("{name} = \"{}\"\n", escaped.replace('\n', r"\n"))
}
