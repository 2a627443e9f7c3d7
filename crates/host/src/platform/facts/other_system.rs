//! The few facts that macOS and the BSDs give without Python.

use itertools::Itertools;

use super::Reading;
use super::{identity, session};
use kspray_data::{Map, map};

/// `None` on Linux.
pub fn facts(reading: &Reading) -> Option<Map> {
    let (system, node, kernel, machine) = reading.section("uname").split(' ').collect_tuple()?;
    let (distribution, version) = match system {
        "Darwin" => ("MacOSX", reading.section("product")),
        _ => (system, kernel.split('-').next()?),
    };
    let mut facts = map! {
        "system" => system,
        "os_family" => system,
        "distribution" => distribution,
        "distribution_version" => version,
        "distribution_major_version" => version.split('.').next(),
        "kernel" => kernel,
        "machine" => machine,
        "architecture" => machine,
        "nodename" => node,
        "fqdn" => node,
        "hostname" => node.split('.').next(),
    };
    for read in [
        session::user,
        session::environment,
        session::date_time,
        identity::dns,
    ] {
        read(reading, &mut facts);
    }
    Some(facts)
}
