//! OpenStack's cloud.conf, which its cloud controller and Cinder CSI share.

use super::{Entries, Finder};
use crate::resolve::Settings;
use crate::spec::OpenStack;

pub(super) fn entries(spec: &OpenStack, settings: &Settings, finder: &mut Finder) -> Entries {
    let mut global = vec![(
        "auth-url",
        finder.required(&spec.auth_url, "authURL", "OS_AUTH_URL"),
    )];
    global.extend(
        finder
            .optional(&spec.region, "OS_REGION_NAME")
            .map(|region| ("region", region)),
    );
    match finder
        .optional(
            &spec.application_credential_id,
            "OS_APPLICATION_CREDENTIAL_ID",
        )
        .filter(|_| spec.username.is_none())
    {
        Some(id) => global.extend([
            ("application-credential-id", id),
            (
                "application-credential-secret",
                finder.secret(
                    &spec.application_credential_secret,
                    "applicationCredentialSecret",
                    "OS_APPLICATION_CREDENTIAL_SECRET",
                ),
            ),
        ]),
        None => global.extend([
            (
                "username",
                finder.required(&spec.username, "username", "OS_USERNAME"),
            ),
            (
                "password",
                finder.secret(&spec.password, "password", "OS_PASSWORD"),
            ),
            (
                "tenant-name",
                finder.required(&spec.project_name, "projectName", "OS_PROJECT_NAME"),
            ),
            (
                "domain-name",
                finder
                    .optional(&spec.domain_name, "OS_USER_DOMAIN_NAME")
                    .unwrap_or("Default".into()),
            ),
        ]),
    }
    let trusted = settings.confidential.access.additional_trust_bundle.clone();
    global.extend(
        trusted
            .as_ref()
            .map(|_| ("ca-file", "/etc/cloud/ca.crt".into())),
    );

    let line = |(name, value): (&str, String)| {
        format!(
            "{name} = \"{}\"\n",
            value
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        )
    };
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
    let mut balancing = String::from_iter(
        balancing
            .into_iter()
            .filter_map(|(name, value)| Some(line((name, value?)))),
    );
    if !balancing.is_empty() {
        balancing.insert_str(0, "\n[LoadBalancer]\n");
    }
    let text = format!(
        "[Global]\n{}\n[Metadata]\nsearch-order = {order}\n{balancing}",
        String::from_iter(global.into_iter().map(line))
    );
    [("cloud.conf", text)]
        .into_iter()
        .chain(trusted.map(|pem| ("ca.crt", pem)))
        .collect()
}
