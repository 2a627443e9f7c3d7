//! The protections that could stop a workload. A new cluster has all, and a running one those it had.

use serde::{Deserialize, Serialize};

use super::Problems;
use crate::spec::{self, PodSecurity};

pub const CIPHERS: [&str; 6] = [
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
];

/// The default is none of them, as a cluster has that is stored without this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hardening {
    pub pod_security: PodSecurity,
    pub seccomp_default: bool,
    pub pod_pids_limit: Option<i32>,
    pub anonymous_health_only: bool,
    pub strong_ciphers: bool,
    pub short_tokens: bool,
    pub graceful_shutdown: bool,
}

const ALL: Hardening = Hardening {
    pod_security: PodSecurity::Baseline,
    seccomp_default: true,
    pod_pids_limit: Some(4096),
    anonymous_health_only: true,
    strong_ciphers: true,
    short_tokens: true,
    graceful_shutdown: true,
};

pub(super) fn resolve(
    given: &spec::Hardening,
    applied: Option<Hardening>,
    problems: &mut Problems,
) -> Hardening {
    let base = match given.enabled {
        Some(true) => ALL,
        Some(false) => Hardening::default(),
        None => applied.unwrap_or(ALL),
    };
    if given
        .pod_pids_limit
        .is_some_and(|limit| limit != -1 && limit < 100)
    {
        let hint = "give at least 100, or -1 for no limit";
        problems.add(
            "hardening.podPidsLimit",
            "the cluster's own pods need more processes",
            hint,
        );
    }
    Hardening {
        pod_security: given.pod_security.unwrap_or(base.pod_security),
        seccomp_default: given.seccomp_default.unwrap_or(base.seccomp_default),
        pod_pids_limit: (given.pod_pids_limit.or(base.pod_pids_limit)).filter(|limit| *limit > 0),
        anonymous_health_only: given
            .anonymous_health_only
            .unwrap_or(base.anonymous_health_only),
        strong_ciphers: given.strong_ciphers.unwrap_or(base.strong_ciphers),
        short_tokens: given.short_tokens.unwrap_or(base.short_tokens),
        graceful_shutdown: given.graceful_shutdown.unwrap_or(base.graceful_shutdown),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::resolved;

    #[test]
    fn a_running_cluster_takes_only_what_its_spec_asks_for() {
        let mut running = resolved("", None).unwrap();
        assert_eq!(running.settings.hardening, ALL);
        running.settings.hardening = Hardening::default();
        let of = |spec| resolved(spec, Some(&running)).unwrap().settings.hardening;
        assert_eq!(of(""), Hardening::default());
        assert_eq!(of("hardening: {enabled: true}"), ALL);
        assert_eq!(
            of("hardening: {shortTokens: true}"),
            Hardening {
                short_tokens: true,
                ..Hardening::default()
            }
        );
    }
}
