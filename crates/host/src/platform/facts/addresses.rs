//! Addresses and default routes, from `ip` or, without it, from /proc/net.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net};
use itertools::Itertools;

use super::Reading;

#[derive(Debug, PartialEq)]
pub struct Address<'a> {
    pub device: &'a str,
    /// The device's name, or an alias such as `eth0:1`.
    pub label: &'a str,
    pub net: IpNet,
    pub broadcast: String,
    pub scope: &'a str,
}

#[derive(Debug, PartialEq)]
pub struct Route<'a> {
    pub device: &'a str,
    pub gateway: Option<IpAddr>,
    pub source: Option<IpAddr>,
}

fn after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_whitespace()
        .skip_while(|word| *word != key)
        .nth(1)
}

pub fn addresses(reading: &Reading) -> Vec<Address<'_>> {
    let listed = reading.section("addresses").lines();
    let lines_6 = reading.text("/proc/net/if_inet6").lines();
    let version_6 = lines_6.filter_map(kernel_address_6);
    let mut all = listed.filter_map(listed_address).collect_vec();
    all.extend(kernel_addresses_4(reading));
    all.extend(version_6.sorted_by_key(|address| address.scope));
    all
}

fn listed_address(line: &str) -> Option<Address<'_>> {
    let line = line.split('\\').next()?;
    let (_, device, _, address) = line.split_whitespace().next_tuple()?;
    let net = match after(line, "peer") {
        Some(peer) => {
            IpNet::new(address.parse().ok()?, peer.split_once('/')?.1.parse().ok()?).ok()?
        }
        None => address.parse().ok()?,
    };
    let last = line.split_whitespace().last();
    Some(Address {
        device,
        label: last.filter(|it| it.starts_with(device)).unwrap_or(device),
        net,
        broadcast: after(line, "brd").unwrap_or_default().into(),
        scope: after(line, "scope")?,
    })
}

fn hex_6(digits: &str) -> Option<IpAddr> {
    Some(Ipv6Addr::from(u128::from_str_radix(digits, 16).ok()?).into())
}

fn kernel_address_6(line: &str) -> Option<Address<'_>> {
    let (address, _, prefix, scope, _, device) = line.split_whitespace().next_tuple()?;
    let scope = match scope {
        "10" => "host",
        "20" => "link",
        "40" => "site",
        _ => "global",
    };
    let net = IpNet::new(hex_6(address)?, u8::from_str_radix(prefix, 16).ok()?).ok()?;
    Some(Address {
        device,
        label: device,
        net,
        broadcast: String::new(),
        scope,
    })
}

/// Device, destination and gateway, with the lowest metric first.
fn kernel_routes_4(reading: &Reading) -> impl Iterator<Item = (&str, Ipv4Net, Ipv4Addr)> {
    let hex = |digits| {
        let number = u32::from_str_radix(digits, 16).ok()?;
        Some(Ipv4Addr::from(number.swap_bytes()))
    };
    let lines = reading.text("/proc/net/route").lines();
    lines.filter_map(move |line| {
        let (device, destination, gateway, _, _, _, _, mask) =
            line.split_whitespace().next_tuple()?;
        let net = Ipv4Net::with_netmask(hex(destination)?, hex(mask)?).ok()?;
        Some((device, net, hex(gateway)?))
    })
}

/// The kernel lists local addresses without their devices, so the route to each one's network decides.
fn kernel_addresses_4(reading: &Reading) -> Vec<Address<'_>> {
    let leaves = reading
        .text("/proc/net/fib_trie")
        .lines()
        .tuple_windows()
        .filter(|(_, next)| next.trim() == "/32 host LOCAL");
    let place = |address: Ipv4Addr| {
        let direct = kernel_routes_4(reading)
            .filter(|(_, net, gateway)| gateway.is_unspecified() && net.contains(&address));
        let (device, prefix) = match address.is_loopback() {
            true => ("lo", 8),
            false => direct
                .map(|(device, net, _)| (device, net.prefix_len()))
                .max_by_key(|(_, prefix)| *prefix)?,
        };
        let net = IpNet::new(address.into(), prefix).ok()?;
        let (scope, broadcast) = if address.is_loopback() {
            ("host", String::new())
        } else {
            ("global", net.broadcast().to_string())
        };
        Some(Address {
            device,
            label: device,
            net,
            broadcast,
            scope,
        })
    };
    leaves
        .filter_map(|(line, _)| line.rsplit(' ').next()?.parse().ok())
        .unique()
        .filter_map(place)
        .collect()
}

fn listed_route(text: &str) -> Option<Route<'_>> {
    // A route with several next hops has them on lines of their own.
    let line = text.lines().find(|line| {
        matches!(line.split_whitespace().next(), Some("default" | "nexthop"))
            && line.contains(" dev ")
    })?;
    let address = |key| after(line, key)?.parse().ok();
    Some(Route {
        device: after(line, "dev")?,
        gateway: address("via"),
        source: address("src"),
    })
}

fn through(device: &str, gateway: IpAddr) -> Route<'_> {
    Route {
        device,
        gateway: Some(gateway).filter(|gateway| !gateway.is_unspecified()),
        source: None,
    }
}

pub fn default_route_4(reading: &Reading) -> Option<Route<'_>> {
    listed_route(reading.section("route4")).or_else(|| {
        let (device, _, gateway) =
            kernel_routes_4(reading).find(|(_, net, _)| net.prefix_len() == 0)?;
        Some(through(device, gateway.into()))
    })
}

pub fn default_route_6(reading: &Reading) -> Option<Route<'_>> {
    listed_route(reading.section("route6")).or_else(|| {
        let mut lines = reading.text("/proc/net/ipv6_route").lines();
        lines.find_map(|line| match line.split_whitespace().collect_vec()[..] {
            [_, "00", _, _, gateway, .., device] if device != "lo" => {
                Some(through(device, hex_6(gateway)?))
            }
            _ => None,
        })
    })
}
