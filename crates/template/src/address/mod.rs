//! The address filters and tests of ansible.utils.

mod arithmetic;
mod hardware;
mod predicates;
mod query;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub use arithmetic::FILTERS as ARITHMETIC;
pub use hardware::FILTERS as HARDWARE;
pub use predicates::TESTS;
pub use query::FILTERS as QUERIES;

use super::item::Item;

/// An address and the network around it, such as 10.0.0.5/24.
#[derive(Clone, Copy, PartialEq)]
struct Address {
    number: u128,
    prefix: u32,
    /// 32 or 128.
    bits: u32,
}

/// What the registries of special addresses say cannot be reached from the internet.
const NOT_GLOBAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 \
    ::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const GLOBAL_EXCEPTIONS: &str =
    "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/27";
const LOOPBACK: &str = "127.0.0.0/8 ::1";
const MULTICAST: &str = "224.0.0.0/4 ff00::/8";

impl Address {
    fn host(number: u128, bits: u32) -> Self {
        Self {
            number,
            prefix: bits,
            bits,
        }
    }

    fn of_ip(text: &str) -> Option<Self> {
        Some(match text.parse().ok()? {
            IpAddr::V4(ip) => Self::host(ip.to_bits().into(), 32),
            IpAddr::V6(ip) => Self::host(ip.to_bits(), 128),
        })
    }

    /// A number that fits is an IPv4 address, unless `bits` says otherwise.
    fn of_number(number: u128, bits: Option<u32>) -> Self {
        let is_v6 = number > u32::MAX.into() || bits == Some(128);
        Self::host(number, if is_v6 { 128 } else { 32 })
    }

    /// An address or its number, with or without a prefix length, netmask or hostmask.
    fn parse(text: &str, bits: Option<u32>) -> Option<Self> {
        let (ip, mask) = text
            .split_once('/')
            .map_or((text, None), |(ip, mask)| (ip, Some(mask)));
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let address = if is_number(ip) {
            Self::of_number(ip.parse().ok()?, bits)
        } else {
            Self::of_ip(ip)?
        };
        let prefix = match mask {
            None => address.bits,
            Some(length) if is_number(length) => length.parse().ok()?,
            Some(mask) => {
                let mask = Self::of_ip(mask).filter(|mask| mask.bits == address.bits)?;
                mask.as_netmask().or(mask.as_hostmask())?
            }
        };
        (prefix <= address.bits).then_some(Self { prefix, ..address })
    }

    fn of_item(item: &Item) -> Option<Self> {
        Self::parse(&item.text().ok()?, None)
    }

    /// The prefix length, if this address is a mask such as 0.0.0.255.
    fn as_hostmask(self) -> Option<u32> {
        (self.number.count_ones() == self.number.trailing_ones())
            .then(|| self.bits - self.number.count_ones())
    }

    fn as_netmask(self) -> Option<u32> {
        self.at(self.number ^ self.widened(0).span()).as_hostmask()
    }

    fn at(self, number: u128) -> Self {
        Self { number, ..self }
    }

    fn widened(self, prefix: u32) -> Self {
        Self { prefix, ..self }
    }

    /// One less than the number of addresses, which is also the hostmask.
    fn span(self) -> u128 {
        u128::MAX.unbounded_shr(128 - self.bits + self.prefix)
    }

    fn first(self) -> u128 {
        self.number & !self.span()
    }

    fn last(self) -> u128 {
        self.number | self.span()
    }

    fn network(self) -> Self {
        self.at(self.first())
    }

    fn is_network(self) -> bool {
        self.span() > 0 && self.number == self.first()
    }

    /// Without the network's own and the broadcast address, if there are more than two.
    fn usable(self) -> std::ops::RangeInclusive<u128> {
        let reserved = u128::from(self.span() > 1);
        self.first() + reserved..=self.last() - reserved
    }

    fn is_usable(self) -> bool {
        self.usable().contains(&self.number)
    }

    fn usable_neighbour(self, step: i128) -> Option<Self> {
        self.plus(step)
            .filter(|next| self.usable().contains(&next.number))
    }

    /// The address at an index from either end of the network.
    fn nth(self, index: i128) -> Option<Self> {
        let number = if index < 0 {
            self.last().checked_add_signed(index + 1)
        } else {
            self.first().checked_add_signed(index)
        }?;
        (self.first()..=self.last())
            .contains(&number)
            .then(|| self.at(number))
    }

    fn plus(self, amount: i128) -> Option<Self> {
        self.number
            .checked_add_signed(amount)
            .filter(|number| *number <= self.widened(0).span())
            .map(|number| self.at(number))
    }

    fn holds(self, other: Self) -> bool {
        self.bits == other.bits && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether the address itself is in one of these networks.
    fn is_in(self, networks: &str) -> bool {
        let mut networks = networks
            .split_whitespace()
            .filter_map(|network| Self::parse(network, None));
        networks.any(|network| network.holds(self.widened(self.bits)))
    }

    fn is_global(self) -> bool {
        !self.is_in(NOT_GLOBAL) || self.is_in(GLOBAL_EXCEPTIONS)
    }

    fn ip(self) -> String {
        let low = Ipv4Addr::from_bits(self.number as u32);
        match self.bits {
            32 => low.to_string(),
            _ if self.number >> 32 == 0 && self.number > 0xffff => format!("::{low}"),
            _ => Ipv6Addr::from_bits(self.number).to_string(),
        }
    }

    /// The groups of an IPv6 address.
    fn groups(self) -> [u16; 8] {
        Ipv6Addr::from_bits(self.number).segments()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.ip(), self.prefix)
    }
}

impl From<Address> for Item {
    fn from(address: Address) -> Self {
        address.to_string().into()
    }
}

/// These filters answer `false` for what is no address.
fn or_false(item: Option<impl Into<Item>>) -> Item {
    item.map_or(false.into(), Into::into)
}

/// A number, which is text if it does not fit.
fn count(number: u128) -> Item {
    i128::try_from(number).map_or_else(|_| number.to_string().into(), Item::Int)
}

/// A whole number, also when it is written as text.
fn whole(item: &Item) -> Option<i128> {
    item.text().ok()?.trim().parse().ok()
}
