//! What the kit adds to every run, whether or not it builds a cluster.

use include_dir::{Dir, include_dir};

use super::{kube, lifecycle, modules};
use kspray_contract::Registry;
use kspray_contract::declare::{Table, define};
use kspray_data::{Error, files};
use kspray_project::inventory::Layout;

static FOLDERS: [(&str, Dir); 3] = [
    ("addons", include_dir!("$CARGO_MANIFEST_DIR/../../addons")),
    (
        "playbooks",
        include_dir!("$CARGO_MANIFEST_DIR/../../playbooks"),
    ),
    ("roles", include_dir!("$CARGO_MANIFEST_DIR/../../roles")),
];

/// The play variable in which each built-in playbook gives its name, so that a copy is known too.
pub const MARK: &str = "kspray_playbook";

/// The statistic by which `upgrade` asks to be run again, for its next step.
pub const GOES_ON: &str = "kspray_goes_on";

pub const LAYOUT: Layout = Layout {
    groups_key: "kubespray_groups",
    example: "etcd,kube-master,kube-node",
    plain: &["etcd"],
    parts: &[
        ["kube_control_plane", "kube-master"],
        ["kube_node", "kube-node"],
    ],
    whole: ["k8s_cluster", "k8s-cluster"],
    // What `constructed` and `force_valid_group_names` make of `kube-master`.
    renamed: &[["kube_master", "kube_control_plane"]],
    gateways: "kube_control_plane",
    specs: &["cluster.yaml", "cluster.yml"],
};

/// Makes the built-in playbooks and roles readable.
pub fn mount() {
    files::mount("kspray.cluster", &FOLDERS);
}

/// The engine's modules and the kit's. Those can run once `prepare` has registered them anew.
pub fn registry(built_in: Table) -> Registry {
    let kube = define::<kube::Kube>();
    let mut registry = Registry::built_in(built_in.into_iter().chain([kube.clone()]));
    registry.stand_in(kube::ORIGINAL, kube);
    let kit = Err(Error::new(
        "this module works only in a run that has one of the built-in playbooks",
    )
    .hint("put `import_playbook: cluster` before this play"));
    for module in [modules::table(&kit), lifecycle::table(&kit, None)].concat() {
        registry.register(module);
    }
    registry
}
