//! Where `upgrade` takes the parts that the spec does not pin.

use super::{Addon, Settings};
use crate::parts::PARTS;
use crate::spec::Spec;
use crate::version::Version;

/// Older members can bring removed ones back to life in 3.6.
pub const ETCD_BEFORE_3_6: Version = Version(3, 5, 26);

/// Moves every part towards its default. Resolving the spec over the result puts the pinned ones back.
pub fn advance(settings: &mut Settings, spec: &Spec) {
    let versions = &mut settings.versions;
    for (name, version) in [
        ("kubernetes", &mut versions.kubernetes),
        ("containerd", &mut versions.containerd),
        ("runc", &mut versions.runc),
        ("cniPlugins", &mut versions.cni_plugins),
    ] {
        *version = next(*version, &PARTS.programs[name]);
    }
    let pinned = spec.versions.kubernetes.as_ref();
    let pinned = pinned.and_then(|given| given.parse().ok());
    let series = PARTS.series(pinned.unwrap_or(versions.kubernetes));
    let mut etcd = PARTS.programs["etcd"].clone();
    etcd.retain(|step| {
        *step <= series.etcd && (versions.etcd >= ETCD_BEFORE_3_6 || step.series() == (3, 5))
    });
    versions.etcd = next(versions.etcd, &etcd);

    settings
        .images
        .parts
        .retain(|part, _| !part.starts_with(Addon::IMAGE_PREFIX));
    for (part, image) in &mut settings.images.parts {
        match PARTS.images.get(part) {
            Some(steps) => *image = next_image(image, steps),
            None if part == "sandbox" => {
                *image = next_image(image, std::slice::from_ref(&series.sandbox));
            }
            None => {}
        }
    }
}

/// The step of the next minor version, or else the last one. Nothing goes back.
fn next(current: Version, steps: &[Version]) -> Version {
    let (major, minor) = current.series();
    let step = steps.iter().find(|it| it.series() == (major, minor + 1));
    step.or(steps.last())
        .map_or(current, |step| current.max(*step))
}

fn next_image(current: &str, steps: &[String]) -> String {
    let default = &steps[steps.len() - 1];
    let repository = default.rsplit_once(':').map_or("", |(name, _)| name);
    let version = |image: &str| tag_version(image.strip_prefix(repository)?.strip_prefix(':')?);
    let Some(running) = version(current) else {
        return default.clone();
    };
    let known: Vec<_> = steps.iter().filter_map(|step| version(step)).collect();
    let wanted = Some(next(running, &known));
    let step = steps.iter().find(|step| version(step) == wanted);
    step.map_or(current, String::as_str).to_owned()
}

/// Of tags such as `v1.8.0-flannel1` and `3.10`.
fn tag_version(tag: &str) -> Option<Version> {
    let numbers = tag.split(['-', '@']).next()?;
    numbers.parse().or(format!("{numbers}.0").parse()).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::resolve::tests::{document, resolved, site};

    /// What `pointer` holds after each upgrade, under `spec`, of a cluster that `built` made.
    fn journey(built: &str, spec: &str, pointer: &str) -> Vec<String> {
        let (spec, mut cluster) = (document(spec).unwrap(), resolved(built, None).unwrap());
        let mut seen = Vec::new();
        for _ in 0..6 {
            advance(&mut cluster.settings, &spec.spec);
            cluster.settings = super::super::settings(&spec, &site().0, Some(&cluster)).unwrap();
            let value = json!(cluster.settings).pointer(pointer).unwrap().clone();
            seen.push(value.as_str().unwrap().rsplit(':').next().unwrap().into());
        }
        seen.dedup();
        seen
    }

    #[test]
    fn moves_what_is_not_pinned_by_supported_steps() {
        let old = "versions: {kubernetes: 1.34.3, containerd: 2.1.9, etcd: 3.5.30, runc: 1.4.1}
sandboxImage: registry.k8s.io/pause:3.10
networking:
  coreDNS: {image: 'registry.k8s.io/coredns/coredns:v1.12.1'}
  flannel: {image: 'ghcr.io/flannel-io/flannel:v0.27.4', cniPluginImage: 'example.com/plugin:v9.0.0'}";
        let held = "versions: {kubernetes: 1.34.3}";
        let cilium = "networking: {networkType: cilium, cilium: {version: 1.18.2}}";
        let newer = "versions: {kubernetes: 1.37.4}
networking: {coreDNS: {image: 'registry.k8s.io/coredns/coredns:v1.99.0'}}";
        #[rustfmt::skip]
        let cases: [(_, _, _, &[&str]); 15] = [
            (old, "", "/versions/kubernetes", &["1.35.8", "1.36.4"]),
            (old, "", "/versions/containerd", &["2.2.7", "2.3.4"]),
            (old, "", "/versions/etcd", &["3.6.14"]),
            (old, "", "/versions/runc", &["1.4.3"]),
            (old, "", "/images/coreDNS", &["v1.14.6"]),
            (old, "", "/images/flannel", &["v0.28.9"]),
            (old, "", "/images/flannelCniPlugin", &["v1.9.1-flannel3"]),
            (old, held, "/versions/etcd", &["3.5.33"]),
            (old, held, "/images/sandbox", &["3.10.1"]),
            (old, old, "/images/coreDNS", &["v1.12.1"]),
            ("versions: {etcd: 3.5.16}", "", "/versions/etcd", &["3.5.33", "3.6.14"]),
            ("versions: {containerd: 1.7.28}", "", "/versions/containerd", &["2.3.4"]),
            (cilium, "", "/images/ciliumOperator", &["v1.19.6", "v1.20.1"]),
            (newer, "", "/versions/kubernetes", &["1.37.4"]),
            (newer, "", "/images/coreDNS", &["v1.99.0"]),
        ];
        for (built, spec, pointer, expected) in cases {
            assert_eq!(journey(built, spec, pointer), expected, "{pointer}");
        }
    }
}
