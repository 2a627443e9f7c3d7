//! Network interfaces, and the addresses that a host uses by default.

use itertools::Itertools;

use super::addresses::{Address, Route, addresses, default_route_4, default_route_6};
use super::{Reading, pairs};
use kspray_data::{Map, map};

pub fn network(reading: &Reading, facts: &mut Map) {
    let addresses = addresses(reading);
    let by_label = addresses.iter().into_group_map_by(|address| address.label);
    let devices = reading.files_between("/sys/class/net/", "/mtu");
    let mut names = Vec::new();
    let labels = addresses.iter().map(|address| address.label);
    for name in devices.chain(labels).unique() {
        let mut interface = device(reading, name);
        let own = by_label.get(name).into_iter().flatten();
        let (four, six): (Vec<&Address>, Vec<_>) = own.partition(|it| it.net.addr().is_ipv4());
        if let [first, others @ ..] = &four[..] {
            interface.insert("ipv4", describe(first));
            if !others.is_empty() {
                let others = others.iter().map(|address| describe(address));
                interface.insert("ipv4_secondaries", others.collect_vec());
            }
        }
        if !six.is_empty() {
            interface.insert("ipv6", six.into_iter().map(describe).collect_vec());
        }
        facts.insert(name.replace(['-', ':'], "_"), interface);
        names.push(name.replace(':', "_"));
    }
    facts.insert("interfaces", names);
    let mut reachable = Map::new();
    for (version, is_4, route) in [
        ("ipv4", true, default_route_4(reading)),
        ("ipv6", false, default_route_6(reading)),
    ] {
        let is_own = |address: &&Address| address.net.addr().is_ipv4() == is_4;
        let own = addresses.iter().filter(is_own).collect_vec();
        let plain = own.iter().map(|address| address.net.addr());
        let outward = plain.clone().filter(|address| !address.is_loopback());
        let outward = outward.map(|address| address.to_string()).collect_vec();
        facts.insert(format!("all_{version}_addresses"), outward);
        let chosen = route.and_then(|route| default(reading, &route, &own));
        facts.insert(format!("default_{version}"), chosen.unwrap_or_default());
        let loopback = is_4.then(|| "127.0.0.0/8".to_owned());
        let local = plain.map(|address| address.to_string()).chain(loopback);
        reachable.insert(version, local.sorted().collect_vec());
    }
    facts.insert("locally_reachable_ips", reachable);
}

fn describe(address: &Address) -> Map {
    let net = address.net;
    let mut facts =
        map! { "address" => net.addr().to_string(), "prefix" => net.prefix_len().to_string() };
    facts.merge(&match net.addr().is_ipv4() {
        true => map! { "broadcast" => &address.broadcast, "netmask" => net.netmask().to_string(), "network" => net.network().to_string() },
        false => map! { "scope" => address.scope },
    });
    facts
}

fn device(reading: &Reading, name: &str) -> Map {
    let folder = format!("/sys/class/net/{name}");
    let file = |path: &str| reading.file(&format!("{folder}/{path}"));
    let number = |path| file(path)?.parse::<i64>().ok();
    let Some(mtu) = number("mtu") else {
        return Map::new();
    };
    let flags = file("flags")
        .and_then(|flags| u32::from_str_radix(flags.trim_start_matches("0x"), 16).ok());
    let uevent = pairs(file("uevent").unwrap_or_default(), '=');
    let kind = match (uevent.get("DEVTYPE"), number("type")) {
        (Some(&"bridge"), _) => "bridge",
        (Some(&"bond"), _) => "bonding",
        (_, Some(1)) => "ether",
        (_, Some(32)) => "infiniband",
        (_, Some(512)) => "ppp",
        (_, Some(772)) => "loopback",
        (_, Some(65534)) => "tunnel",
        _ => "unknown",
    };
    let mut facts = map! {
        "device" => name,
        "macaddress" => file("address").filter(|address| !["", "00:00:00:00:00:00"].contains(address)),
        "mtu" => mtu,
        "active" => file("operstate") != Some("down"),
        "type" => kind,
        "speed" => number("speed"),
        "promisc" => flags.is_some_and(|flags| flags & 0x100 != 0),
        "id" => file("bridge/bridge_id"),
        "stp" => number("bridge/stp_state").map(|state| state == 1),
        "interfaces" => (kind == "bridge").then(|| reading.existing(&format!("{folder}/brif/"))),
        "mode" => file("bonding/mode").and_then(|mode| mode.split(' ').next()),
        "slaves" => file("bonding/slaves").map(|slaves| slaves.split_whitespace().collect_vec()),
    };
    facts.entries_mut().retain(|_, value| !value.is_null());
    facts
}

/// The address that the kernel would send from along the route.
fn default(reading: &Reading, route: &Route, addresses: &[&Address]) -> Option<Map> {
    let address = addresses.iter().min_by_key(|address| {
        let is_beside_gateway = route
            .gateway
            .is_some_and(|gateway| address.net.contains(&gateway));
        (
            Some(address.net.addr()) != route.source,
            address.scope != "global",
            address.device != route.device,
            !is_beside_gateway,
        )
    })?;
    let mut facts = describe(address);
    facts.insert("interface", route.device);
    if let Some(gateway) = route.gateway {
        facts.insert("gateway", gateway.to_string());
    }
    if address.net.addr().is_ipv4() {
        facts.insert("alias", address.label);
    }
    let device = device(reading, route.device);
    for key in ["macaddress", "mtu", "type"] {
        facts.insert(key, device.get(key).cloned().unwrap_or_else(|| "".into()));
    }
    Some(facts)
}
