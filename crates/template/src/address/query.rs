//! `ipaddr`, which checks addresses and answers questions about them, and its short forms.

use itertools::Itertools;

use super::{Address, LOOPBACK, MULTICAST, count, or_false, whole};
use crate::call::Call;
use crate::filters::Table;
use crate::item::Item;
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("ipaddr", |input, call| {
        let [query, version, _] = call.bind(["query", "version", "alias"])?;
        let bits = version
            .given()
            .and_then(Item::as_int)
            .filter(|version| *version != 0)
            .map(|version| if version == 6 { 128 } else { 32 });
        ask_all(checked(input)?, &query.or(""), bits)
    }),
    ("ipv4", |input, call| of_version(input, call, 32)),
    ("ipv6", |input, call| of_version(input, call, 128)),
    ("ipwrap", |input, call| {
        wrap_all(checked(input)?, &call.bind(["query"])?[0].or(""))
    }),
];

fn checked(input: &Item) -> Result<&Item> {
    match input {
        Item::Text(_) | Item::Int(_) | Item::Bool(_) | Item::List(_) | Item::Tuple(_) => Ok(input),
        _ => Err(input.expected("an address or a list of them")),
    }
}

fn of_version(input: &Item, call: &Call, bits: u32) -> Result<Item> {
    let (input, [query]) = (checked(input)?, call.bind(["query"])?);
    ask_all(input, &query.or(""), Some(bits))
}

/// From a list, only the answers that are true are kept.
fn ask_all(input: &Item, query: &Item, bits: Option<u32>) -> Result<Item> {
    if input.is_sequence() {
        let answers = input
            .items()?
            .into_iter()
            .map(|item| trace::nested(|| ask_all(&item, query, bits)));
        return answers
            .filter_ok(|answer| answer.truth().unwrap_or(false))
            .collect();
    }
    let text = input.text()?;
    match Address::parse(&text, bits).filter(|address| {
        input.truth().unwrap_or(false) && bits.is_none_or(|bits| bits == address.bits)
    }) {
        Some(address) => Written::new(address, &text).ask(query),
        None => Ok(false.into()),
    }
}

fn wrap_all(input: &Item, query: &Item) -> Result<Item> {
    if input.is_sequence() {
        let wrap = |item: &Item| trace::nested(|| wrap_all(item, query));
        return input.items()?.iter().map(wrap).collect();
    }
    if query.truth()? && !ask_all(input, query, Some(128))?.truth()? {
        return Ok(input.clone());
    }
    let wrapped = ask_all(input, &"wrap".into(), None)?;
    Ok(if wrapped.truth()? {
        wrapped
    } else {
        input.clone()
    })
}

/// An address, and how it was given.
struct Written {
    address: Address,
    has_prefix: bool,
    /// The answer of a query that only lets some addresses through.
    itself: Item,
}

impl Written {
    fn new(address: Address, text: &str) -> Self {
        let itself = if text.contains(['.', ':']) {
            text.into()
        } else {
            address.into()
        };
        Self {
            address,
            has_prefix: text.contains('/'),
            itself,
        }
    }

    fn itself_if(&self, wanted: bool) -> Item {
        wanted.then_some(&self.itself).into()
    }

    fn ask(&self, query: &Item) -> Result<Item> {
        let address = self.address;
        let plain = || {
            if self.has_prefix {
                address.into()
            } else {
                address.ip().into()
            }
        };
        if let Some(index) = whole(query) {
            return Ok(if address.span() == 0 {
                plain()
            } else {
                or_false(address.nth(index))
            });
        }
        let name = query.str()?;
        let network = address.network().ip();
        let hostmask = address.at(address.span()).ip();
        let netmask = address.at(address.span() ^ address.widened(0).span()).ip();
        let is_host = !address.is_network() || address.span() == 1;
        let is_interface = is_host && address.span() > 0;
        let is_mask = address.as_netmask().or(address.as_hostmask()).is_some();
        Ok(match name {
            "" => plain(),
            "bool" => true.into(),
            "address" | "ip" => (is_host || address.bits == 128)
                .then(|| address.ip())
                .into(),
            "address/prefix" | "host/prefix" | "hostnet" | "gateway" | "gw" | "router" => {
                or_false(address.is_usable().then_some(address))
            }
            "host" => is_host.then_some(address).into(),
            "ip/prefix" => is_interface.then_some(address).into(),
            "ip_netmask" => is_interface
                .then(|| format!("{} {netmask}", address.ip()))
                .into(),
            "cidr" => address.into(),
            "net" => address.is_network().then_some(address).into(),
            "subnet" | "network/prefix" => address.network().into(),
            "network" | "network_id" => network.into(),
            "netmask" => netmask.into(),
            "hostmask" | "wildcard" => hostmask.into(),
            "network_netmask" => format!("{network} {netmask}").into(),
            "network_wildcard" => format!("{network} {hostmask}").into(),
            "broadcast" => (address.span() > 1)
                .then(|| address.at(address.last()).ip())
                .into(),
            "prefix" => count(address.prefix.into()),
            "version" => if address.bits == 32 { 4 } else { 6 }.into(),
            "type" if address.is_network() => "network".into(),
            "type" => "address".into(),
            "int" if self.has_prefix => format!("{}/{}", address.number, address.prefix).into(),
            "int" => count(address.number),
            "size" => address
                .span()
                .checked_add(1)
                .map_or("340282366920938463463374607431768211456".into(), count),
            "size_usable" if address.span() == 0 => 0.into(),
            "size_usable" => count(address.usable().end() - address.usable().start() + 1),
            "first_usable" | "last_usable" | "range_usable" | "next_usable" | "previous_usable" => {
                self.usable(name)?
            }
            "peer" => peer(address)
                .attempt(|| format!("{address} is not an end of a point-to-point link"))?
                .ip()
                .into(),
            "revdns" => reverse_name(address).into(),
            "link-local" => self.itself_if(address.is_in("169.254.0.0/16 fe80::/10")),
            "loopback" | "lo" => self.itself_if(address.is_in(LOOPBACK)),
            "multicast" => self.itself_if(address.is_in(MULTICAST)),
            "unicast" => self.itself_if(!address.is_in(MULTICAST)),
            "private" => self.itself_if(!address.is_global()),
            "public" => {
                self.itself_if(address.is_global() && !address.is_in(MULTICAST) && !is_mask)
            }
            "ipv4" | "v4" if address.bits == 128 => or_false(
                (matches!(address.number >> 32, 0 | 0xffff) && address.prefix >= 96).then(|| {
                    Address {
                        number: address.number & 0xffff_ffff,
                        prefix: address.prefix - 96,
                        bits: 32,
                    }
                }),
            ),
            "ipv6" | "v6" if address.bits == 32 => Address {
                number: 0xffff << 32 | address.number,
                prefix: address.prefix + 96,
                bits: 128,
            }
            .into(),
            "6to4" if address.bits == 32 => or_false((!address.is_network()).then(|| {
                let [.., high, low] = address.groups();
                format!("2002:{high:04x}:{low:04x}::1/48")
            })),
            "6to4" => or_false(
                (address.is_in("2002::/16") && !address.is_network()).then_some(&self.itself),
            ),
            "wrap" if address.bits == 128 && self.has_prefix => {
                format!("[{}]/{}", address.ip(), address.prefix).into()
            }
            "wrap" if address.bits == 128 => format!("[{}]", address.ip()).into(),
            "ipv4" | "v4" | "ipv6" | "v6" | "wrap" => self.itself.clone(),
            _ if let Some(outer) = Address::parse(name, None) => {
                self.itself_if(outer.holds(address))
            }
            _ => bail!("unknown query `{name}`"),
        })
    }

    fn usable(&self, name: &str) -> Result<Item> {
        let (address, usable) = (self.address, self.address.usable());
        if !self.has_prefix {
            bail!("{} is not a network address", address.ip());
        }
        let ip = |number: u128| address.at(number).ip();
        let neighbour = |step| address.usable_neighbour(step).map(Address::ip);
        Ok(match name {
            _ if address.span() == 0 => None,
            "first_usable" => Some(ip(*usable.start())),
            "last_usable" => Some(ip(*usable.end())),
            "range_usable" => Some(format!("{}-{}", ip(*usable.start()), ip(*usable.end()))),
            "next_usable" => neighbour(1),
            _ => neighbour(-1),
        }
        .into())
    }
}

fn peer(address: Address) -> Option<Address> {
    (matches!(address.span(), 1 | 3) && address.is_usable())
        .then(|| address.at(address.number ^ address.span()))
}

fn reverse_name(address: Address) -> String {
    match address.bits {
        32 => address.ip().split('.').rev().join(".") + ".in-addr.arpa.",
        _ => format!("{:032x}", address.number).chars().rev().join(".") + ".ip6.arpa.",
    }
}
