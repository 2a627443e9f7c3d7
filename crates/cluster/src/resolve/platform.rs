//! The cloud that the cluster runs on, if any.

use serde::{Deserialize, Serialize};

use super::arguments::{self, Arguments};
use super::{Problems, Versions};
use crate::spec::{self, CredentialsMode, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cloud {
    OpenStack,
    Aws,
    Azure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Platform {
    pub name: Cloud,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Without one, the run looks at what the credentials can do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials_mode: Option<CredentialsMode>,
    pub cloud_controller: CloudController,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub openstack: Option<OpenStack>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CloudController {
    pub args: Arguments,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenStack {
    pub create_storage_class: bool,
    pub config_drive: bool,
}

impl Cloud {
    pub fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Each is released for every Kubernetes series.
    pub(super) fn controller_image(self, versions: &Versions) -> String {
        let (major, minor) = versions.kubernetes.series();
        let repository = match self {
            Self::OpenStack => "registry.k8s.io/provider-os/openstack-cloud-controller-manager",
            Self::Aws => "registry.k8s.io/provider-aws/cloud-controller-manager",
            Self::Azure => "mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager",
        };
        // Not every series has an image of its first release.
        let patch = match (self, minor) {
            (Self::Azure, 32) => 17,
            (Self::Azure, 33) => 12,
            (Self::Azure, 34) => 9,
            (Self::Azure, 35) => 4,
            (Self::Azure, 36) => 7,
            (Self::Aws, 36) | (Self::OpenStack, 37) => 1,
            _ => 0,
        };
        format!("{repository}:v{major}.{minor}.{patch}")
    }
}

/// Each cloud that the spec names, with its region and controller.
pub(super) fn named(
    spec: &spec::Platform,
) -> Vec<(Cloud, &Option<String>, &spec::CloudController)> {
    let all = [
        spec.openstack
            .as_ref()
            .map(|cloud| (Cloud::OpenStack, &cloud.region, &cloud.cloud_controller)),
        spec.aws
            .as_ref()
            .map(|cloud| (Cloud::Aws, &cloud.region, &cloud.cloud_controller)),
        spec.azure
            .as_ref()
            .map(|cloud| (Cloud::Azure, &cloud.region, &cloud.cloud_controller)),
    ];
    all.into_iter().flatten().collect()
}

pub(super) fn resolve(
    spec: &Spec,
    cluster_name: &str,
    problems: &mut Problems,
) -> Option<Platform> {
    let named = named(&spec.platform);
    if let [(first, ..), (second, ..), ..] = named[..] {
        let message = format!(
            "a cluster has at most one platform, not both `{}` and `{}`",
            first.key(),
            second.key()
        );
        problems.add(&format!("platform.{}", second.key()), message, "keep one");
    }
    let cloud = named.first().map(|(cloud, ..)| *cloud);
    check_mode(spec.credentials_mode, cloud, problems);
    let &(name, region, controller) = named.first()?;

    let section = format!("platform.{}.cloudController", name.key());
    let mut args = arguments::of([("cluster-name", cluster_name), ("leader-elect", "true")]);
    if controller.leader_election == Some(false) {
        problems.warn(
            &format!("{section}.leaderElection"),
            "the cloud controller always has leader election",
            "remove this line",
        );
    }
    let frequency = controller
        .node_status_update_frequency
        .as_deref()
        .or((name == Cloud::OpenStack).then_some("60m"));
    if let Some(frequency) = frequency {
        problems.check_duration(&format!("{section}.nodeStatusUpdateFrequency"), frequency);
        args.extend(arguments::of([("node-status-update-frequency", frequency)]));
    }
    let openstack = spec.platform.openstack.as_ref().map(|given| OpenStack {
        create_storage_class: given.block_storage.create_storage_class.unwrap_or(true),
        config_drive: given.metadata.config_drive.unwrap_or(false),
    });
    Some(Platform {
        name,
        region: region.clone(),
        credentials_mode: spec.credentials_mode,
        cloud_controller: CloudController { args },
        openstack,
    })
}

fn check_mode(mode: Option<CredentialsMode>, cloud: Option<Cloud>, problems: &mut Problems) {
    let hint = match (mode, cloud) {
        (None, _) | (_, Some(Cloud::Aws)) => return,
        (Some(CredentialsMode::Mint), Some(Cloud::Azure)) => "choose Passthrough or Manual",
        (_, Some(Cloud::Azure)) => return,
        _ => "remove it: only aws and azure have one",
    };
    let place = cloud.map_or("without a platform".into(), |cloud| {
        format!("on {}", cloud.key())
    });
    let mode = mode.unwrap_or_default();
    let message = format!("`credentialsMode` cannot be {mode:?} {place}");
    problems.add("credentialsMode", message, hint);
}
