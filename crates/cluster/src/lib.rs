//! The cluster kit's typed half: spec, PKI, artifacts and stored state.

mod architecture;
mod artifacts;
mod cloud;
mod content;
mod describe;
mod distribution;
#[cfg(test)]
mod golden;
mod guard;
mod hosts;
mod import;
mod kit;
mod kube;
mod lifecycle;
mod modules;
mod operation;
mod parts;
mod pki;
mod resolve;
mod script;
mod spec;
mod state;
mod survey;
mod tunnel;
mod variable;
mod version;

pub use architecture::Architecture;
pub use content::{GOES_ON, LAYOUT, MARK, mount, registry};
pub use import::Draft;
pub use lifecycle::{Login, advise, kubeconfig};
pub use operation::leaving;
pub use spec::schema;
pub use tunnel::AdminKubeconfig;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use artifacts::{Artifact, Machine, Supply};
use kit::Kit;
use kspray_contract::Registry;
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Map, Result, Text, map, warnings};
use kspray_project::inventory::Inventory;
use kspray_template::Templar;
use operation::Operation;
use spec::Document;
use state::State;

/// The flags of `kspray run` that concern the built-in playbooks.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterOptions {
    /// The cluster spec [default: cluster.yaml beside the inventory]
    #[arg(long, value_name = "FILE")]
    pub cluster: Option<PathBuf>,
    /// Take binaries and images from this offline bundle
    #[arg(long, value_name = "FILE")]
    pub bundle: Option<PathBuf>,
    /// Go on without asking, in playbooks such as `reset` and `remove-node`
    #[arg(short, long)]
    pub yes: bool,
    /// Keep the cluster's state and backups encrypted from now on, with the vault password
    #[arg(long)]
    pub encrypt: bool,
    /// With `restore`, only try the backup in a scratch etcd
    #[arg(long)]
    pub drill: bool,
}

/// What a run is about to do.
pub struct Request<'a> {
    pub options: &'a ClusterOptions,
    pub inventory: &'a Inventory,
    pub templar: &'a Templar,
    pub extra_vars: &'a Map,
    /// The built-in playbooks that the run names or imports; empty when all are the user's own.
    pub playbooks: &'a [String],
    pub check_mode: bool,
}

/// All that is known of a cluster before any connection.
pub struct Inputs {
    document: Document,
    hosts: Vec<hosts::Host>,
    state: State,
    settings: resolve::Settings,
}

impl Inputs {
    /// Fails with every problem of the spec and the inventory.
    pub fn read(
        spec: Option<&Path>,
        inventory: &Inventory,
        templar: &Templar,
        extra_vars: &Map,
        to_write: bool,
    ) -> Result<Self> {
        let loaded = Document::load(spec, inventory.folder(), templar.keyring());
        let document = loaded.clone().unwrap_or_default();
        let (hosts, mut problems) = hosts::read(inventory, templar, extra_vars, &document);
        let state = State::open(inventory.folder(), to_write, templar.keyring())?;
        let settings = loaded.and_then(|_| resolve::settings(&document, &hosts, state.cluster()));
        problems.extend(settings.clone().err());
        problems.extend(import::kubespray::check(
            &Arc::new(inventory.clone()),
            &hosts,
            templar,
            extra_vars,
            &document,
        ));
        Error::all(problems)?;
        Ok(Self {
            document,
            hosts,
            state,
            settings: settings?,
        })
    }

    pub fn describe(&self) -> String {
        describe::describe(&self.settings, &self.hosts, self.state.applied.as_ref())
    }
}

/// Called on every run, before playbooks load and before any connection. For a built-in playbook,
/// it validates, registers the cluster's modules and returns variables for every host.
pub fn prepare(request: &Request, modules: &mut Registry) -> Result<Map> {
    let Request {
        options,
        inventory,
        templar,
        extra_vars,
        playbooks,
        check_mode,
    } = *request;
    if playbooks.is_empty() {
        if options.cluster.is_some() || options.bundle.is_some() || options.encrypt {
            let message = "--cluster, --bundle and --encrypt are for the built-in playbooks";
            return Err(Error::new(message).of_kind(Kind::Usage));
        }
        return Ok(Map::new());
    }
    if extra_vars.contains(variable::NAME) {
        let error = Error::new("the variable `cluster` is kspray's own").of_kind(Kind::Usage);
        return Err(error.hint("change the cluster in cluster.yaml"));
    }
    let operation = Operation::new(playbooks, extra_vars, check_mode, options.yes)?;
    // Before the spec is read, since a backup may bring one.
    let restoring = lifecycle::to_restore(request, &operation)?;
    let spec = options.cluster.as_deref();
    let Inputs {
        document,
        hosts,
        mut state,
        settings,
    } = Inputs::read(spec, inventory, templar, extra_vars, operation.writes)?;
    if options.encrypt {
        state.encrypt()?;
    }
    let supply = Supply::new(options.bundle.as_deref(), settings.confidential.access)?;
    let kit = Kit::new(document, hosts, state, supply, operation);
    let kit = Ok(Arc::new(kit));
    for module in [modules::table(&kit), lifecycle::table(&kit, restoring)].concat() {
        modules.register(module);
    }
    Ok(map! { "cluster_node" => Text::from("{{ cluster.nodes[inventory_hostname] }}").trusted() })
}

/// What `kspray bundle` is asked for.
pub struct BundleRequest<'a> {
    pub spec: Option<&'a Path>,
    pub inventory: &'a Inventory,
    pub templar: &'a Templar,
    /// If empty, those of the cluster's known hosts, or else amd64.
    pub architectures: &'a [Architecture],
    pub extra_images: &'a [String],
    pub output: &'a Path,
}

/// Writes all that any host of the cluster may need, and returns the name of each artifact.
pub async fn write_bundle(request: &BundleRequest<'_>) -> Result<Vec<String>> {
    let folder = request.inventory.folder();
    let document = Document::load(request.spec, folder, request.templar.keyring())?;
    let state = State::open(folder, false, request.templar.keyring())?;
    let mut settings = resolve::settings(&document, &[], state.cluster())?;

    let in_full = |image: &String| {
        let parsed = image
            .parse::<oci_client::Reference>()
            .attempt(|| format!("`{image}` is not an image"));
        parsed
            .map(|image| image.whole())
            .map_err(|error| error.of_kind(Kind::Usage))
    };
    let mut extra_images: Vec<_> = request.extra_images.iter().map(in_full).try_collect()?;
    settings.images.extra.extend(extra_images.clone());
    let architectures: Vec<_> = match (request.architectures, state.cluster()) {
        ([], Some(applied)) => applied
            .nodes
            .values()
            .map(|node| node.architecture)
            .unique()
            .collect(),
        ([], None) => vec![Architecture::default()],
        (named, _) => named.to_vec(),
    };
    let machines = architectures
        .iter()
        .flat_map(|architecture| Machine::any(&settings, *architecture));
    let artifacts = machines.flat_map(|machine| Artifact::all_for(&settings, machine));
    let mut artifacts = artifacts.collect_vec();

    let supply = Supply::new(None, settings.confidential.access.clone())?;
    supply.get_all(&artifacts).await?;
    for image in supply.workload_images(&settings).await? {
        let each = architectures
            .iter()
            .map(|it| Artifact::Image(image.clone(), *it))
            .collect_vec();
        match supply.get_all(&each).await {
            Ok(_) => {
                artifacts.extend(each);
                extra_images.push(image);
            }
            Err(error) => {
                warnings::warn(error.during("the bundle lacks an image of a chart or manifest"))
            }
        }
    }
    for architecture in architectures {
        let crictl = Artifact::Release(artifacts::crictl(&settings, architecture));
        artifacts.extend(supply.get(&crictl).await.ok().map(|_| crictl));
    }
    let artifacts = artifacts.into_iter().unique().collect_vec();
    let blobs = supply.get_all(&artifacts).await?;
    artifacts::bundle::write(request.output, &artifacts, &blobs, extra_images)?;
    Ok(artifacts.iter().map(Artifact::key).collect())
}
