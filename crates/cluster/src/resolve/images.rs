//! Which images a cluster runs.

use std::collections::BTreeMap;

use oci_client::Reference;
use serde::{Deserialize, Serialize};

use super::networking::Networking;
use super::platform::{self, Cloud, Platform};
use super::{Addon, Problems, Settings, Versions};
use crate::parts::PARTS;
use crate::spec::{NetworkType, Spec};
use kspray_data::files;

const CSI_SIDECARS: [&str; 4] = [
    "csiAttacher",
    "csiProvisioner",
    "csiResizer",
    "csiRegistrar",
];
/// The others are for every node.
const OF_CONTROL_PLANE: [&str; 4] = [
    "apiServer",
    "controllerManager",
    "scheduler",
    "cloudController",
];

/// Each in full, with its registry and its tag or digest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Images {
    /// Only of the parts that this cluster has.
    #[serde(flatten)]
    pub parts: BTreeMap<String, String>,
    pub extra: Vec<String>,
}

impl Images {
    pub fn for_node(&self, is_control_plane: bool) -> impl Iterator<Item = &String> {
        let parts = self.parts.iter().filter(move |(part, _)| {
            is_control_plane || !OF_CONTROL_PLANE.contains(&part.as_str())
        });
        parts.map(|(_, image)| image).chain(&self.extra)
    }
}

struct Chooser<'a, 'b> {
    images: Images,
    applied: Option<&'a Images>,
    problems: &'a mut Problems<'b>,
}

impl Chooser<'_, '_> {
    fn in_full(&mut self, field: &str, given: &str) -> String {
        given
            .parse()
            .map(|image: Reference| image.whole())
            .unwrap_or_else(|error| {
                self.problems.add(
                    field,
                    format!("`{given}` is not an image: {error}"),
                    format!("write it like `{}`", PARTS.image("coreDNS")),
                );
                given.to_owned()
            })
    }

    /// For a part whose default goes with the Kubernetes version.
    fn following(&mut self, part: &str, field: &str, given: Option<&String>, default: &str) {
        let image = given.map_or(default.to_owned(), |given| self.in_full(field, given));
        self.images.parts.insert(part.into(), image);
    }

    /// For a part that stays as it was applied until the spec, or an upgrade, says otherwise.
    fn lasting(&mut self, part: &str, field: &str, given: Option<&String>, default: &str) {
        let applied = self.applied.and_then(|applied| applied.parts.get(part));
        self.following(part, field, given, applied.map_or(default, String::as_str));
    }

    /// For a lasting part whose `field` is below `networking`.
    fn network_part(&mut self, part: &str, field: &str, given: &Option<String>) {
        let field = format!("networking.{field}");
        self.lasting(part, &field, given.as_ref(), PARTS.image(part));
    }

    fn tagged(&mut self, plugin: &str, version: &Option<String>, parts: &[&str]) {
        for (index, part) in parts.iter().enumerate() {
            let default = PARTS.image(part);
            let repository = default.rsplit_once(':').map_or(default, |(name, _)| name);
            let image =
                |version: &str| format!("{repository}:v{}", version.trim_start_matches('v'));
            let given = version
                .as_deref()
                .map(image)
                .filter(|image| index == 0 || image.parse::<Reference>().is_ok());
            let field = format!("networking.{plugin}.version");
            self.lasting(part, &field, given.as_ref(), default);
        }
    }
}

pub(super) fn resolve(
    spec: &Spec,
    versions: &Versions,
    networking: &Networking,
    platform: Option<&Platform>,
    applied: Option<&Settings>,
    problems: &mut Problems,
) -> Images {
    let mut choose = Chooser {
        images: Images::default(),
        applied: applied.map(|applied| &applied.images),
        problems,
    };
    let release = |name| format!("registry.k8s.io/kube-{name}:v{}", versions.kubernetes);
    let given = &spec.networking;
    for (part, component, program) in [
        ("apiServer", &spec.api_server.component, "apiserver"),
        (
            "controllerManager",
            &spec.controller_manager,
            "controller-manager",
        ),
        ("scheduler", &spec.scheduler, "scheduler"),
    ] {
        let field = format!("{part}.image");
        choose.following(part, &field, component.image.as_ref(), &release(program));
    }
    choose.lasting(
        "sandbox",
        "sandboxImage",
        spec.sandbox_image.as_ref(),
        &PARTS.series(versions.kubernetes).sandbox,
    );
    if networking.services.kube_proxy.enabled {
        choose.following(
            "kubeProxy",
            "networking.kubeProxy.image",
            given.kube_proxy.image.as_ref(),
            &release("proxy"),
        );
    }
    if networking.services.core_dns.enabled {
        choose.network_part("coreDNS", "coreDNS.image", &given.core_dns.image);
    }
    match networking.network_type {
        NetworkType::Flannel => {
            choose.network_part("flannel", "flannel.image", &given.flannel.image);
            let plugin = &given.flannel.cni_plugin_image;
            choose.network_part("flannelCniPlugin", "flannel.cniPluginImage", plugin);
        }
        NetworkType::Calico => choose.tagged(
            "calico",
            &given.calico.version,
            &["calicoNode", "calicoCni", "calicoControllers"],
        ),
        NetworkType::Cilium => choose.tagged(
            "cilium",
            &given.cilium.version,
            &["cilium", "ciliumOperator"],
        ),
        NetworkType::Kubenet | NetworkType::None => {}
    }
    if let Some(&(cloud, _, controller)) = platform::named(&spec.platform).first() {
        let default = cloud.controller_image(versions);
        let is_same_series = applied.is_some_and(|applied| {
            applied.versions.kubernetes.series() == versions.kubernetes.series()
                && applied.platform.as_ref().map(|old| old.name) == Some(cloud)
        });
        let by_series = if is_same_series {
            Chooser::lasting
        } else {
            Chooser::following
        };
        by_series(
            &mut choose,
            "cloudController",
            &format!("platform.{}.cloudController.image", cloud.key()),
            controller.image.as_ref(),
            &default,
        );
        if cloud == Cloud::Azure {
            let image = default.replace("cloud-controller-manager", "cloud-node-manager");
            by_series(&mut choose, "cloudNodeManager", "", None, &image);
        }
        let openstack = platform.and_then(|platform| platform.openstack.as_ref());
        if openstack.is_some_and(|openstack| openstack.create_storage_class) {
            let image = default.replace("openstack-cloud-controller-manager", "cinder-csi-plugin");
            by_series(&mut choose, "cinder", "", None, &image);
            for part in CSI_SIDECARS {
                choose.lasting(part, "", None, PARTS.image(part));
            }
        }
    }
    for (addon, folder) in &choose.problems.document.addons {
        let Ok(folder) = folder else { continue };
        // A folder of the user's is part of the spec.
        let keep = if files::is_built_in(&folder.path) {
            Chooser::lasting
        } else {
            Chooser::following
        };
        for (name, default) in &folder.declared.images {
            let given = spec.addons.get(addon).and_then(|it| it.images.get(name));
            let part = Addon::part(addon, name);
            let default = choose.in_full(&part, default);
            keep(&mut choose, &part, &part, given, &default);
        }
    }
    choose.images.extra = (spec.extra_images.iter().enumerate())
        .map(|(index, image)| choose.in_full(&format!("extraImages.{index}"), image))
        .collect();
    choose.images
}
