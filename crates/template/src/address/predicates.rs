//! Tests of addresses. They are stricter than the filters: a network has no host bits, and a number is no address.

use super::{Address, LOOPBACK, MULTICAST, hardware};
use crate::item::Item;
use crate::predicates::Table;
use kspray_data::Result;

const SHARED: &str = "100.64.0.0/10";
const RESERVED: &str =
    "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9";

pub const TESTS: Table = &[
    ("ip", |input, _| Ok(network(input).is_some())),
    ("ipv4", |input, _| {
        Ok(network(input).is_some_and(|it| it.bits == 32))
    }),
    ("ipv6", |input, _| {
        Ok(network(input).is_some_and(|it| it.bits == 128))
    }),
    ("ip_address", |input, _| is(input, |_| true)),
    ("ipv4_address", |input, _| is(input, |it| it.bits == 32)),
    ("ipv6_address", |input, _| is(input, |it| it.bits == 128)),
    ("ipv4_netmask", |input, _| {
        is(input, |it| {
            it.bits == 32 && it.number > 0 && it.as_netmask().is_some()
        })
    }),
    ("ipv4_hostmask", |input, _| {
        is(input, |it| {
            it.bits == 32 && it.number > 0 && it.as_hostmask().is_some()
        })
    }),
    ("ipv6_ipv4_mapped", |input, _| {
        is(input, |it| it.is_in("::ffff:0:0/96"))
    }),
    ("ipv6_sixtofour", |input, _| {
        is(input, |it| it.is_in("2002::/16"))
    }),
    ("ipv6_teredo", |input, _| {
        is(input, |it| it.is_in("2001::/32"))
    }),
    ("loopback", |input, _| is(input, |it| it.is_in(LOOPBACK))),
    ("multicast", |input, _| is(input, |it| it.is_in(MULTICAST))),
    ("private", |input, _| {
        is(input, |it| !it.is_global() && !it.is_in(SHARED))
    }),
    ("public", |input, _| is(input, Address::is_global)),
    ("reserved", |input, _| is(input, |it| it.is_in(RESERVED))),
    ("unspecified", |input, _| is(input, |it| it.number == 0)),
    ("in_network", |input, call| {
        Ok(is_inside(input, call.only("network")?))
    }),
    ("subnet_of", |input, call| {
        Ok(is_inside(input, call.only("network_b")?))
    }),
    ("supernet_of", |input, call| {
        Ok(is_inside(call.only("network_b")?, input))
    }),
    ("in_any_network", |input, call| {
        Ok(holders(input, call.only("networks")?)? > 0)
    }),
    ("in_one_network", |input, call| {
        Ok(holders(input, call.only("networks")?)? == 1)
    }),
    ("mac", |input, _| {
        let is_whole = |text: &&str| text.bytes().filter(u8::is_ascii_hexdigit).count() == 12;
        let text = input.as_str().filter(is_whole);
        Ok(text.and_then(hardware::parse).is_some())
    }),
];

fn network(item: &Item) -> Option<Address> {
    let text = item.as_str().filter(|text| text.contains(['.', ':']))?;
    Address::parse(text, None).filter(|network| network.number == network.first())
}

fn is(item: &Item, wanted: fn(Address) -> bool) -> Result<bool> {
    let address = item.defined()?.as_str().and_then(Address::of_ip);
    Ok(address.is_some_and(wanted))
}

fn is_inside(inner: &Item, outer: &Item) -> bool {
    network(outer)
        .zip(network(inner))
        .is_some_and(|(outer, inner)| outer.holds(inner))
}

fn holders(inner: &Item, networks: &Item) -> Result<usize> {
    let holds = |outer: &&Item| is_inside(inner, outer);
    Ok(networks.sequence()?.iter().filter(holds).count())
}
