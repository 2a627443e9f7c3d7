//! MAC addresses.

use itertools::Itertools;

use super::{Address, count, or_false};
use crate::call::Call;
use crate::filters::Table;
use crate::item::Item;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("hwaddr macaddr", convert),
    ("slaac", |input, call| {
        let [mac] = call.bind(["query"])?;
        let mac = mac.given().and_then(Item::as_str).and_then(parse);
        let network = Address::of_item(input.defined()?).filter(|network| network.bits == 128);
        Ok(or_false(network.zip(mac).and_then(|(network, mac)| {
            let interface = (mac >> 24 ^ 0x02_0000) << 40 | 0xfffe << 24 | mac & 0xff_ffff;
            Some(network.network().plus(interface as i128)?.ip())
        })))
    }),
];

/// Six, three, two or one groups of hexadecimal digits.
pub fn parse(text: &str) -> Option<u128> {
    let groups = text.split([':', '-', '.']).collect_vec();
    let digits = [1, 2, 3, 6]
        .contains(&groups.len())
        .then(|| 12 / groups.len())?;
    let shortest = if digits > 4 { digits - 1 } else { 1 };
    groups.iter().try_fold(0, |number, group| {
        let is_valid = (shortest..=digits).contains(&group.len()) && !group.starts_with('+');
        Some(number << (4 * digits) | u128::from_str_radix(group, 16).ok().filter(|_| is_valid)?)
    })
}

fn convert(input: &Item, call: &Call) -> Result<Item> {
    let query = call.bind(["query", "alias"])?[0].str_or("")?;
    if input.is_sequence() {
        let is_address = |item: &Item| item.as_str().and_then(parse).is_some();
        let all = input.items()?.into_iter().filter(is_address);
        return all.map(|item| convert(&item, call)).collect();
    }
    let Some(mac) = parse(&input.text()?) else {
        return if matches!(query, "" | "bool") {
            Ok(Item::None)
        } else {
            bail!("{input:?} is not a hardware address")
        };
    };
    let digits = format!("{mac:012x}");
    let groups = |size: usize| {
        (0..12)
            .step_by(size)
            .map(|start| &digits[start..start + size])
            .collect_vec()
    };
    Ok(match query {
        "" => input.clone(),
        "bool" => true.into(),
        "int" => count(mac),
        "bare" => digits.to_uppercase().into(),
        "cisco" => groups(4).join(".").into(),
        "eui48" | "win" => groups(2).join("-").to_uppercase().into(),
        "linux" => groups(2).join(":").into(),
        "pgsql" | "postgresql" | "psql" => groups(6).join(":").into(),
        "unix" => groups(2)
            .iter()
            .map(|octet| octet.strip_prefix('0').unwrap_or(octet))
            .join(":")
            .into(),
        _ => bail!("unknown query `{query}`"),
    })
}
