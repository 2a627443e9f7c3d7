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
use kspray_contract::declare::{Table, define, define_shared};
use kspray_data::Result;

pub fn table(kit: &Result<Arc<Kit>>) -> Table {
    vec![
        define_shared::<preflight::ClusterSurvey>(kit),
        define_shared::<preflight::ClusterResolve>(kit),
        define_shared::<programs::ClusterPrograms>(kit),
        define_shared::<images::ClusterImages>(kit),
        define_shared::<unpin::ClusterUnpin>(kit),
        define_shared::<certificates::ClusterCertificates>(kit),
        define_shared::<certificates::ClusterKubeconfig>(kit),
        define_shared::<step::ClusterStep>(kit),
        define_shared::<service::ClusterService>(kit),
        define_shared::<reach::ClusterReach>(kit),
        define_shared::<addon::ClusterAddon>(kit),
        define_shared::<manifests::ClusterManifests>(kit),
        define_shared::<marks::ClusterMarks>(kit),
        define_shared::<credentials::ClusterCredentials>(kit),
        define_shared::<firewall::ClusterFirewall>(kit),
        define_shared::<renewal::ClusterRenewer>(kit),
        define_shared::<renewal::ClusterRenewalList>(kit),
        define_shared::<traffic::ClusterTraffic>(kit),
        define::<files::ClusterFiles>(),
        define::<wait::ClusterWait>(),
    ]
}
