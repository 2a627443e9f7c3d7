//! Fetching releases and images from the lab's mirror into the cache and a bundle.

use std::fs;

use super::{ONE_HOST, edit_spec};
use crate::support::{Lab, Run};

fn bundle(lab: &Lab, more: &[&str]) -> Run {
    lab.project.write("hosts.ini", ONE_HOST);
    lab.kspray(&[&["bundle", "-i", "hosts.ini", "-o", "bundle.tar"], more].concat())
}

/// The lab has no crictl, so each run looks for it again.
fn requests(lab: &Lab) -> (String, String) {
    let files = lab.read("mirror/files.log");
    let is_served = |line: &&str| line.contains("\" 200");
    (
        files.lines().filter(is_served).collect(),
        lab.read("mirror/registry.log"),
    )
}

#[test]
fn fetches_once_then_uses_the_cache() {
    let Some(lab) = Lab::with_mirror(&["--login", "reader:s3cret"]) else {
        return;
    };
    bundle(&lab, &[])
        .exits(1)
        .says("cannot pull registry.k8s.io/pause")
        .says("cannot log in");
    assert!(!lab.project.path("bundle.tar").exists());

    edit_spec(&lab, "[\"http://", "[\"http://reader:s3cret@");
    bundle(&lab, &["--image", "busybox"])
        .succeeds()
        .says("docker.io/library/busybox:latest for linux/amd64")
        .never_says("s3cret");
    let first = requests(&lab);
    assert_eq!(first.0.matches("/kubelet.sha256").count(), 1, "{}", first.0);

    bundle(&lab, &[]).succeeds();
    assert_eq!(requests(&lab), first);

    // Only a damaged entry is fetched again.
    let blobs = fs::read_dir(lab.home().join(".cache/kspray/artifacts-v1/blobs")).unwrap();
    let smallest = blobs
        .map(|entry| entry.unwrap().path())
        .min_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    let content = fs::read(&smallest).unwrap();
    fs::write(&smallest, "damaged").unwrap();
    bundle(&lab, &["--image", "busybox"]).succeeds();
    assert!(fs::read(&smallest).unwrap() == content);

    edit_spec(&lab, "etcd: 3.5.30", "etcd: 3.5.29");
    bundle(&lab, &[])
        .exits(1)
        .says("v3.5.29/SHA256SUMS")
        .says("404");
}
