//! Filters that compute one address or network from others.

use itertools::Itertools;

use super::{Address, or_false, whole};
use crate::call::Call;
use crate::filters::Table;
use crate::item::{Dict, Item, checked_length};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("ipmath", |input, call| {
        let sum = required(input)?.plus(amount(call.only("amount")?)?);
        Ok(sum.attempt(|| "the result is not an address")?.ip().into())
    }),
    ("nthhost", |input, call| {
        let index = call.bind(["query"])?[0].given().and_then(whole);
        let host = optional(input)?.and_then(|network| network.nth(index?));
        Ok(or_false(host.map(Address::ip)))
    }),
    ("next_nth_usable", |input, call| {
        usable_neighbour(input, amount(call.only("offset")?)?)
    }),
    ("previous_nth_usable", |input, call| {
        usable_neighbour(input, amount(call.only("offset")?)?.saturating_neg())
    }),
    ("ipsubnet", subnet),
    ("network_in_network", |input, call| {
        Ok(required(input)?.holds(required(call.only("test")?)?).into())
    }),
    ("network_in_usable", |input, call| {
        let (outer, inner) = (required(input)?, required(call.only("test")?)?);
        let usable = outer.usable();
        let is_usable = usable.contains(&inner.first()) && usable.contains(&inner.last());
        Ok((outer.holds(inner) && is_usable).into())
    }),
    ("reduce_on_network", |input, call| {
        let network = required(call.only("network")?)?;
        let held = |item: Item| Ok(network.holds(required(&item)?).then_some(item));
        input.items()?.into_iter().map(held).flatten_ok().collect()
    }),
    ("cidr_merge", merge),
    ("ip4_hex", |input, call| {
        let address = Some(required(input)?)
            .filter(|address| address.bits == 32)
            .attempt(|| "it needs an IPv4 address")?;
        let octets = (address.number as u32)
            .to_be_bytes()
            .map(|octet| format!("{octet:02x}"));
        Ok(octets.join(call.bind(["delimiter"])?[0].str_or("")?).into())
    }),
    ("ipv6form", |input, call| {
        let address = Address::of_ip(input.str()?)
            .filter(|address| address.bits == 128)
            .attempt(|| format!("{input:?} is not an IPv6 address"))?;
        Ok(match call.only("format")?.str()? {
            "compress" => address.ip(),
            "expand" => format!("{:04x}", address.groups().iter().format(":")),
            "x509" => format!("{:x}", address.groups().iter().format(":")),
            other => bail!("the format must be compress, expand or x509, not `{other}`"),
        }
        .into())
    }),
    ("usable_range", |input, call| {
        let network = Some(required(input)?)
            .filter(|network| network.number == network.first())
            .attempt(|| format!("{input:?} has host bits set"))?;
        let size = network.span().saturating_add(1);
        let size = checked_length(size.try_into().unwrap_or(i128::MAX))?;
        let all: Item = (network.first()..=network.last())
            .map(|number| network.at(number).ip())
            .collect();
        call.just(Dict::from_pairs([
            ("usable_ips", all),
            ("number_of_ips", size.into()),
        ])?)
    }),
];

fn optional(item: &Item) -> Result<Option<Address>> {
    item.defined().map(Address::of_item)
}

fn required(item: &Item) -> Result<Address> {
    optional(item)?.attempt(|| format!("{item:?} is not an IP address or network"))
}

fn amount(item: &Item) -> Result<i128> {
    whole(item).ok_or_else(|| item.expected("a whole number"))
}

fn usable_neighbour(input: &Item, step: i128) -> Result<Item> {
    let Some(address) = optional(input)? else {
        return Ok(false.into());
    };
    let next = address
        .usable_neighbour(step)
        .filter(|_| address.span() > 0);
    Ok(next.map(Address::ip).into())
}

fn subnet(input: &Item, call: &Call) -> Result<Item> {
    let [query, index] = call.bind(["query", "index"])?;
    let Some(network) = optional(input)?.map(Address::network) else {
        return Ok(false.into());
    };
    let Some(query) = query.given().filter(|query| query.as_str() != Some("")) else {
        return Ok(network.into());
    };
    let Some(prefix) = whole(query) else {
        let outer = required(query)?;
        if !outer.holds(network) {
            bail!("{network} is not in the subnet {outer}");
        }
        let position =
            (network.first() - outer.first()).unbounded_shr(network.bits - network.prefix);
        return Ok(position.saturating_add(1).to_string().into());
    };
    let Some(prefix) = u32::try_from(prefix).ok().filter(|it| *it <= network.bits) else {
        return Ok(false.into());
    };
    let index = index.given().and_then(whole);
    if network.span() == 0 {
        // For a single address, the index picks among the networks around it, from the widest.
        let wider =
            crate::python::access::offset(index.unwrap_or(0), (network.bits - prefix) as usize);
        let wider = wider.attempt(|| format!("no such network holds {network}"))?;
        return Ok(network.widened(prefix + wider as u32).network().into());
    }
    match (prefix.checked_sub(network.prefix), index) {
        (None, None) => bail!("{network} has no subnet of size {prefix}"),
        (None, Some(_)) => Ok(network.widened(prefix).into()),
        (Some(extra), None) => Ok(2u128.saturating_pow(extra).to_string().into()),
        (Some(extra), Some(index)) => {
            let positions = network.at(0).widened(network.bits - extra);
            Ok(or_false(positions.nth(index).map(|position| {
                let offset = position.number.unbounded_shl(network.bits - prefix);
                network.at(network.first() + offset).widened(prefix)
            })))
        }
    }
}

fn merge(input: &Item, call: &Call) -> Result<Item> {
    let all: Vec<_> = input.sequence()?.iter().map(required).try_collect()?;
    let all = all
        .into_iter()
        .sorted_by_key(|network| (network.bits, network.first(), network.prefix));
    let around = |network: Address| Some(network.widened(network.prefix.checked_sub(1)?).network());
    match call.bind(["action"])?[0].str_or("merge")? {
        "merge" => {
            let mut merged: Vec<Address> = Vec::new();
            for mut network in all {
                if merged.last().is_some_and(|last| last.holds(network)) {
                    continue;
                }
                while let Some(both) = around(network)
                    && merged.pop_if(|last| around(*last) == Some(both)).is_some()
                {
                    network = both;
                }
                merged.push(network);
            }
            Ok(merged.into())
        }
        "span" => {
            let all = all.collect_vec();
            let mut wider = std::iter::successors(all.first().copied(), |network| around(*network));
            match wider.find(|wide| all.iter().all(|network| wide.holds(*network))) {
                None if !all.is_empty() => bail!("no network spans both IPv4 and IPv6 addresses"),
                span => Ok(span.into()),
            }
        }
        other => bail!("the action must be merge or span, not `{other}`"),
    }
}
