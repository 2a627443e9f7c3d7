//! Who may ask the API server: anonymous clients, and the users of an OIDC issuer.

use serde_json::{Value as Json, json};

use super::arguments::{self, Arguments};
use super::{Hardening, Problems};
use crate::spec;

const FILE: &str = "/etc/kubernetes/pki/authentication.yaml";

/// The flags, and the fields of the AuthenticationConfiguration if they name one.
pub(super) fn resolve(
    spec: &spec::ApiServer,
    hardening: Hardening,
    problems: &mut Problems,
) -> (Arguments, Option<Json>) {
    spec.oidc.iter().for_each(|oidc| check(oidc, problems));
    let mut given = spec
        .component
        .extra_args
        .keys()
        .map(|name| arguments::flag_name(name));
    // The API server takes either these or the file.
    let rival = given.find(|name| {
        name.starts_with("oidc-")
            || ["anonymous-auth", "authentication-config"].contains(&name.as_str())
    });
    if let Some(name) = rival
        .as_ref()
        .filter(|name| hardening.anonymous_health_only && *name != "anonymous-auth")
    {
        problems.warn(
            &format!("apiServer.extraArgs.{name}"),
            format!("with `{name}`, kspray cannot limit anonymous requests to the health checks"),
            "use `apiServer.oidc`, or set `hardening.anonymousHealthOnly: false`",
        );
    }
    if rival.is_some() || !hardening.anonymous_health_only {
        return (spec.oidc.as_ref().map(flags).unwrap_or_default(), None);
    }
    let open = ["/healthz", "/livez", "/readyz"].map(|path| json!({"path": path}));
    let file = json!({"anonymous": {"enabled": true, "conditions": open}, "jwt": Vec::from_iter(spec.oidc.as_ref().map(issuer))});
    (arguments::of([("authentication-config", FILE)]), Some(file))
}

/// With the defaults that the flags have.
fn issuer(spec: &spec::Oidc) -> Json {
    let claim = spec.username_claim.as_deref().unwrap_or("sub");
    let prefix = match spec.username_prefix.as_deref() {
        Some("-") => String::new(),
        None | Some("") if claim == "email" => String::new(),
        None | Some("") => format!("{}#", spec.issuer_url),
        Some(prefix) => prefix.into(),
    };
    let mut mappings = json!({"username": {"claim": claim, "prefix": prefix}});
    if let Some(claim) = &spec.groups_claim {
        mappings["groups"] =
            json!({"claim": claim, "prefix": spec.groups_prefix.as_deref().unwrap_or_default()});
    }
    json!({
        "issuer": {"url": spec.issuer_url, "audiences": [spec.client_id], "certificateAuthority": spec.ca.as_deref().unwrap_or_default()},
        "claimMappings": mappings,
    })
}

fn check(spec: &spec::Oidc, problems: &mut Problems) {
    let field = "apiServer.oidc.issuerURL";
    if problems.require(field, &spec.issuer_url) && !spec.issuer_url.starts_with("https://") {
        problems.add(
            field,
            "the API server trusts an issuer only over HTTPS",
            "start it with `https://`",
        );
    }
    problems.require("apiServer.oidc.clientID", &spec.client_id);
    if let Some(ca) = &spec.ca {
        problems.check_certificates("apiServer.oidc.ca", ca);
    }
}

fn flags(spec: &spec::Oidc) -> Arguments {
    let all = [
        ("oidc-issuer-url", Some(spec.issuer_url.as_str())),
        ("oidc-client-id", Some(spec.client_id.as_str())),
        ("oidc-username-claim", spec.username_claim.as_deref()),
        ("oidc-username-prefix", spec.username_prefix.as_deref()),
        ("oidc-groups-claim", spec.groups_claim.as_deref()),
        ("oidc-groups-prefix", spec.groups_prefix.as_deref()),
        (
            "oidc-ca-file",
            spec.ca.as_ref().map(|_| "/etc/kubernetes/pki/oidc-ca.crt"),
        ),
    ];
    arguments::of(
        all.into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    )
}
