//! Downloads from a server that is busy, cuts its answers, lets tokens run out, or swaps files.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kspray_data::checksum::sha256;
use serde_json::json;

use super::ONE_HOST;
use crate::support::http::{Reply, Request, serve};
use crate::support::{Project, Run};

const CONFIG: &str = r#"{"architecture": "amd64"}"#;
/// kspray has no checksum of these, so it takes the mirror's.
const UNKNOWN_VERSIONS: &str = "
versions: {kubernetes: 1.36.0, etcd: 3.6.0, containerd: 2.3.0, runc: 1.4.0, cniPlugins: 1.8.0}
sandboxImage: registry.k8s.io/pause:3.9
networking: {networkType: kubenet, coreDNS: {enabled: false}}";

fn content() -> Vec<u8> {
    (0..100_000u32).flat_map(u32::to_le_bytes).collect()
}

/// Every file and layer has the same content, and every image the same manifest.
fn answer(request: &Request) -> Reply {
    let (path, content) = (request.url.path(), content());
    let digest = |bytes: &[u8]| format!("sha256:{}", sha256(bytes));
    let part =
        |bytes: &[u8]| json!({"mediaType": "x", "digest": digest(bytes), "size": bytes.len()});
    match kind(request) {
        "token" => Reply::json(json!({"access_token": "good"})),
        "checksum" => Reply::new(200, sha256(&content)),
        "manifest" | "blob" if request.header("authorization") != "Bearer good" => expired(request),
        "manifest" => Reply::json(json!({
            "schemaVersion": 2, "config": part(CONFIG.as_bytes()), "layers": [part(&content)],
        })),
        "blob" if path.ends_with(&digest(CONFIG.as_bytes())) => Reply::new(200, CONFIG),
        _ => match request
            .header("range")
            .trim_matches(|it: char| !it.is_ascii_digit())
            .parse::<usize>()
        {
            Ok(from) => Reply::new(206, &content[from..]).with(
                "Content-Range",
                format!("bytes {from}-{}/{}", content.len() - 1, content.len()),
            ),
            Err(_) => Reply::new(200, content),
        },
    }
}

fn kind(request: &Request) -> &'static str {
    let path = request.url.path().to_lowercase();
    let marks = [
        ("/token", "token"),
        ("/manifests/", "manifest"),
        ("/blobs/", "blob"),
        ("sha256", "checksum"),
    ];
    let found = marks.into_iter().find(|(mark, _)| path.contains(mark));
    found.map_or("file", |(_, kind)| kind)
}

fn expired(request: &Request) -> Reply {
    let challenge = format!(r#"Bearer realm="{}/token",service="test""#, request.base());
    Reply::new(401, "").with("WWW-Authenticate", challenge)
}

fn bundle(project: &Project, mirror: &str, spec: &str) -> Run {
    // The proxy takes no tunnel, so the fall back to upstream ends on this machine.
    let spec = format!(
        "apiVersion: kspray/v1\nproxy: {{httpsProxy: '{mirror}'}}\nfileMirror: {mirror}
imageContentSources:
- {{source: registry.k8s.io, mirrors: ['{mirror}']}}
- {{source: ghcr.io, mirrors: ['{mirror}']}}\n{spec}"
    );
    project
        .write("cluster.yaml", spec)
        .write("hosts.ini", ONE_HOST);
    project.kspray(&["bundle", "-i", "hosts.ini", "-o", "bundle.tar"])
}

type Fault = fn(&Request) -> Reply;

/// The first requests for `of`, which have a token if they need one, meet the faults in turn.
/// Returns the `Range` of each such request.
fn survives(of: &'static str, faults: &'static [Fault]) -> Vec<String> {
    let ranges = Arc::new(Mutex::new(HashMap::<String, Vec<String>>::new()));
    let seen = ranges.clone();
    let mirror = serve(move |request| {
        let (usual, mut seen) = (answer(request), seen.lock().unwrap());
        let url = request.url.to_string();
        let is_target =
            kind(request) == of && usual.status != 401 && usual.body != CONFIG.as_bytes();
        if !is_target || !(seen.is_empty() || seen.contains_key(&url)) {
            return usual;
        }
        let earlier = seen.entry(url).or_default();
        earlier.push(request.header("range").to_owned());
        faults
            .get(earlier.len() - 1)
            .map_or(usual, |fault| fault(request))
    });
    bundle(&Project::new(), &mirror, UNKNOWN_VERSIONS).succeeds();
    let ranges = ranges.lock().unwrap().values().next().unwrap().clone();
    assert!(ranges.len() > faults.len(), "{of}: {ranges:?}");
    ranges
}

#[test]
fn every_kind_of_request_outlasts_a_busy_server_and_a_cut_answer() {
    let faults: &[Fault] = &[
        |_| Reply::new(429, "").with("Retry-After", 1),
        |_| Reply::new(503, ""),
        |request| answer(request).cut(),
    ];
    std::thread::scope(|scope| {
        for kind in ["file", "checksum", "token", "manifest", "blob"] {
            scope.spawn(move || survives(kind, faults));
        }
    });
}

#[test]
fn a_cut_download_goes_on_where_it_stopped() {
    let cut: Fault = |request| answer(request).cut();
    let twice = vec![cut, cut].leak();
    assert_eq!(
        survives("file", twice),
        ["", "bytes=200000-", "bytes=300000-"]
    );
    let then_expired = vec![cut, expired].leak();
    assert_eq!(
        survives("blob", then_expired),
        ["", "bytes=200000-", "bytes=200000-"]
    );

    let ignores_range = vec![cut, |_| Reply::new(200, content()).cut()].leak();
    assert_eq!(
        survives("file", ignores_range),
        ["", "bytes=200000-", "bytes=200000-"]
    );
}

#[test]
fn a_wait_that_is_too_long_ends_the_run_without_blaming_the_version() {
    let mirror = serve(|request| match kind(request) {
        "file" => Reply::new(429, "").with("Retry-After", 86400),
        _ => answer(request),
    });
    bundle(&Project::new(), &mirror, UNKNOWN_VERSIONS)
        .exits(1)
        .says("asked for a wait of 86400 s")
        .says("try again later")
        .never_says("check the version");
}

#[test]
fn a_mirror_cannot_swap_the_defaults() {
    let (project, mirror) = (Project::new(), serve(answer));
    let is_refused = || {
        bundle(&project, &mirror, "")
            .exits(1)
            .says("kubelet does not match its published checksum")
            .says("cannot pull registry.k8s.io/kube-apiserver")
            .says("what it sent is not sha256:")
            .says("trustMirrors");
    };
    is_refused();
    bundle(&project, &mirror, "trustMirrors: true")
        .succeeds()
        .says("containerd-static-");
    // Nor does what a trusted mirror left in the cache pass for upstream's.
    is_refused();
}
