//! The modules that the built-in roles use beside Ansible's.

mod addon;
mod certificates;
mod credentials;
mod files;
mod firewall;
mod images;
mod manifests;
mod marks;
mod preflight;
mod programs;
mod reach;
mod renewal;
mod service;
mod step;
mod traffic;
mod unpin;
mod wait;

use std::sync::Arc;

use super::kit::Kit;
use kspray_modules::declare::{Table, define, define_shared};

pub fn table(kit: &Arc<Kit>) -> Table {
    vec![
        define_shared::<preflight::ClusterSurvey>(kit.clone()),
        define_shared::<preflight::ClusterResolve>(kit.clone()),
        define_shared::<programs::ClusterPrograms>(kit.clone()),
        define_shared::<images::ClusterImages>(kit.clone()),
        define_shared::<unpin::ClusterUnpin>(kit.clone()),
        define_shared::<certificates::ClusterCertificates>(kit.clone()),
        define_shared::<certificates::ClusterKubeconfig>(kit.clone()),
        define_shared::<step::ClusterStep>(kit.clone()),
        define_shared::<service::ClusterService>(kit.clone()),
        define_shared::<reach::ClusterReach>(kit.clone()),
        define_shared::<addon::ClusterAddon>(kit.clone()),
        define_shared::<manifests::ClusterManifests>(kit.clone()),
        define_shared::<marks::ClusterMarks>(kit.clone()),
        define_shared::<credentials::ClusterCredentials>(kit.clone()),
        define_shared::<firewall::ClusterFirewall>(kit.clone()),
        define_shared::<renewal::ClusterRenewer>(kit.clone()),
        define_shared::<renewal::ClusterRenewalList>(kit.clone()),
        define_shared::<traffic::ClusterTraffic>(kit.clone()),
        define::<files::ClusterFiles>(),
        define::<wait::ClusterWait>(),
    ]
}
