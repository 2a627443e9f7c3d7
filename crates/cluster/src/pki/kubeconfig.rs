//! Kubeconfig files, with their certificates inside.

use base64::prelude::*;
use serde_json::json;

use super::certificate::Pair;

/// Each named server gets a context of that name. The text is JSON, which every client reads as YAML.
pub fn write(servers: &[(String, String)], trusted: &str, user: &str, login: &Pair) -> String {
    let encode = |pem: &str| BASE64_STANDARD.encode(pem);
    let clusters = servers.iter().map(|(name, address)| {
        let cluster = json!({"server": format!("https://{address}"), "certificate-authority-data": encode(trusted)});
        json!({"name": name, "cluster": cluster})
    });
    let contexts = servers
        .iter()
        .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": user}}));
    let login = json!({"client-certificate-data": encode(&login.certificate), "client-key-data": encode(&login.key)});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": servers.first().map(|(name, _)| name),
        "clusters": Vec::from_iter(clusters),
        "contexts": Vec::from_iter(contexts),
        "users": [{"name": user, "user": login}],
    });
    format!("{config:#}\n")
}
