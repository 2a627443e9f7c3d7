//! `cluster_images`: stream the images that a node lacks into its runtime.

use itertools::Itertools;

use crate::artifacts::{self, Artifact, runtime_name};
use crate::kit::Kit;
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

/// Docker leaves its own registry out of an image's name.
const DOCKER: [&str; 2] = [
    "if [ -S /run/docker.sock ]; then docker images --format '{{.Repository}}:{{.Tag}}' | sed 'p; s|^|docker.io/|p; s|/|/library/|'; fi",
    "docker load --quiet",
];

/// This label keeps the kubelet from collecting an image that the node cannot pull again.
pub const PINNED: &str = "io.cri-containerd.pinned";

fn path_of(socket: &str) -> String {
    quote(socket.trim_start_matches("unix://"))
}

pub fn ctr_images(socket: &str) -> String {
    let path = path_of(socket);
    format!("ctr --address {path} --namespace k8s.io images")
}

/// The scripts that list images, and that load one.
fn containerd(socket: &str) -> [String; 2] {
    let (path, images) = (path_of(socket), ctr_images(socket));
    // --local is quicker than the transfer service.
    [
        format!("if [ -S {path} ]; then {images} list --quiet; fi"),
        format!("{images} import --local --label {PINNED}=pinned -"),
    ]
}

options! {
    /// Loads every image that this node needs.
    pub struct ClusterImages {}
}

impl SharedModule for ClusterImages {
    const ABOUT: About = About::new("kspray.cluster.cluster_images", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let node = resolved.node(&context.host)?;
        let runtime = &resolved.cluster.settings.runtime;
        let [list, import] = if runtime.is_docker() {
            DOCKER.map(String::from)
        } else {
            containerd(&runtime.socket)
        };
        let present = script::ask(context, "cannot list the node's images", &list).await?;
        let needed = artifacts::images(&resolved.cluster.settings, node.roles)
            .into_iter()
            .chain(kit.supply.extra_images().to_vec());
        let missing = needed
            .unique()
            // Docker keeps no digest of an image that it loads, so it pulls those itself.
            .filter(|image| !(runtime.is_docker() && image.contains('@')))
            .filter(|image| !present.lines().contains(runtime_name(image).as_str()))
            .collect_vec();
        if !context.check_mode {
            for image in &missing {
                let artifact = Artifact::Image(image.clone(), node.architecture);
                let blob = kit.supply.get(&artifact).await?;
                script::feed(context, &format!("cannot load {image}"), &import, &blob).await?;
            }
        }
        Ok(Outcome::new(
            !missing.is_empty(),
            map! { "loaded" => missing },
        ))
    }
}
