//! The container runtime.

use serde::{Deserialize, Serialize};

use super::Problems;
use crate::spec::{LogLevel, NetworkType, Spec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Runtime {
    pub name: String,
    pub socket: String,
    /// Whether kspray installs and configures containerd.
    pub install_containerd: bool,
    pub log_level: LogLevel,
    pub config_override: Option<String>,
    pub install_docker: bool,
    /// In place of the distribution's usual one.
    pub docker_package: Option<String>,
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            name: "containerd".into(),
            socket: "unix:///run/containerd/containerd.sock".into(),
            install_containerd: true,
            log_level: LogLevel::default(),
            config_override: None,
            install_docker: false,
            docker_package: None,
        }
    }
}

impl Runtime {
    pub fn is_containerd(&self) -> bool {
        self.name == "containerd"
    }

    pub fn is_docker(&self) -> bool {
        self.name == "docker"
    }

    /// Another runtime pulls its images itself.
    pub fn takes_images(&self) -> bool {
        self.is_containerd() || self.is_docker()
    }
}

/// `docker` is its version's first two numbers.
pub(super) fn resolve(
    spec: &Spec,
    network: NetworkType,
    docker: Option<(u32, u32)>,
    applied: Option<&Runtime>,
    problems: &mut Problems,
) -> Runtime {
    let mut runtime = Runtime {
        log_level: spec.containerd.log_level.unwrap_or_default(),
        config_override: spec.containerd.config_override.clone(),
        ..Runtime::default()
    };
    runtime.name = name(spec, applied);
    runtime.install_containerd = spec.containerd.skip_install != Some(true);
    if runtime.is_docker() {
        runtime.socket = "unix:///run/cri-dockerd.sock".into();
        runtime.install_containerd &= docker.is_none_or(|version| version >= (18, 9));
        runtime.install_docker = spec.docker.skip_install != Some(true);
        runtime.docker_package.clone_from(&spec.docker.package);
    } else if spec.docker.package.is_some()
        || spec.docker.skip_install.is_some()
        || spec.versions.docker.is_some()
    {
        let field = if spec.versions.docker.is_some() {
            "versions.docker"
        } else {
            "docker"
        };
        problems.add(
            field,
            format!("`{field}` has no effect with {}", runtime.name),
            "set `containerRuntime: docker`, or remove it",
        );
    }
    if !runtime.takes_images() {
        runtime.install_containerd = false;
        if spec.cri_socket.is_none() {
            let hint = "add `criSocket: unix:///PATH`, or choose `containerd` or `docker`";
            problems.add(
                "containerRuntime",
                format!(
                    "kspray does not install `{}`, and needs its CRI socket",
                    runtime.name
                ),
                hint,
            );
        }
    }
    if let Some(socket) = &spec.cri_socket {
        let path = socket.strip_prefix("unix://").unwrap_or(socket);
        problems.check_path("criSocket", path);
        let socket = format!("unix://{path}");
        let is_ours = runtime.is_docker()
            || (runtime.install_containerd && runtime.config_override.is_none());
        if is_ours && socket != runtime.socket {
            problems.add(
                "criSocket",
                format!(
                    "the {} that kspray sets up listens at {}",
                    runtime.name, runtime.socket
                ),
                "remove this line",
            );
        }
        runtime.socket = socket;
    }
    if !runtime.install_containerd
        && (spec.containerd.log_level.is_some() || runtime.config_override.is_some())
    {
        problems.add(
            "containerd",
            "kspray configures only a containerd that it installs",
            "remove `logLevel` and `configOverride`",
        );
    }
    if network == NetworkType::Kubenet && !runtime.is_containerd() {
        problems.add(
            "networking.networkType",
            format!(
                "kubenet needs containerd's CNI template, which {} does not have",
                runtime.name
            ),
            "choose another network type",
        );
    }
    runtime
}

pub(super) fn name(spec: &Spec, applied: Option<&Runtime>) -> String {
    let name = spec
        .container_runtime
        .as_ref()
        .or(applied.map(|applied| &applied.name));
    name.map_or(Runtime::default().name, |name| name.to_lowercase())
}
