//! The most used filters of community.general. The others run in Python.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Table;
use super::mappings::{member, merge};
use crate::call::Call;
use crate::item::{Dict, Item};
use crate::python::{self, Ini, Random};
use crate::{jmespath, predicates};
use kspray_data::error::Attempt;
use kspray_data::python::{Regex, to_bytes};
use kspray_data::{Result, Value, bail};

/// These also go by their short names, which they had before there were collections.
pub const FORMERLY_BUILT_IN: Table = &[
    ("json_query", |input, call| {
        Ok(Item::plain(&jmespath::search(
            call.only("expr")?.str()?,
            &input.to_value()?,
        )?))
    }),
    ("random_mac", random_mac),
];

pub const FILTERS: Table = &[
    ("dict", |input, call| {
        call.just(python::dict(&Call {
            positional: std::slice::from_ref(input),
            named: &[],
            ..*call
        })?)
    }),
    ("dict_kv", |input, call| {
        Ok(Dict::from_pairs([(call.only("key")?, input)])?.into())
    }),
    ("counter", |input, call| call.just(counter(input)?)),
    ("accumulate", |input, call| {
        let mut sums: Vec<Item> = Vec::new();
        for item in input.items()? {
            sums.push(
                sums.last()
                    .map_or(Ok(item.clone()), |sum| python::add(sum, &item))?,
            );
        }
        call.just(sums)
    }),
    ("crc32", |input, call| {
        let mut sum = flate2::Crc::new();
        sum.update(&to_bytes(input.str()?));
        call.just(format!("{:x}", sum.sum()))
    }),
    ("groupby_as_dict", |input, call| {
        super::mappings::keyed_by(input.sequence()?, call.only("attribute")?, false)
    }),
    ("version_sort", |input, call| {
        let reverse = call.bind(["reverse"])?[0].flag()?;
        Ok(Item::sorted(input.items()?, reverse, |item| {
            predicates::loose_version(item.str()?)
        })?
        .into())
    }),
    ("lists_mergeby", merge_by),
    ("lists_union", |input, call| {
        by_membership(input, call, |_, _| true)
    }),
    ("lists_intersect", |input, call| {
        by_membership(input, call, |first, second| first && second)
    }),
    ("lists_difference", |input, call| {
        by_membership(input, call, |_, second| !second)
    }),
    ("lists_symmetric_difference", |input, call| {
        by_membership(input, call, |first, second| first != second)
    }),
    ("from_csv", from_csv),
    ("from_ini", |input, call| call.just(from_ini(input.str()?)?)),
    ("to_ini", |input, call| call.just(to_ini(input.dict()?)?)),
    ("to_time_unit", |input, call| {
        in_unit(
            input,
            call.bind(["unit", "year", "month"])?[0].str_or("ms")?,
            call,
        )
    }),
    ("to_milliseconds", |input, call| in_unit(input, "ms", call)),
    ("to_seconds", |input, call| in_unit(input, "s", call)),
    ("to_minutes", |input, call| in_unit(input, "m", call)),
    ("to_hours", |input, call| in_unit(input, "h", call)),
    ("to_days", |input, call| in_unit(input, "d", call)),
    ("to_weeks", |input, call| in_unit(input, "w", call)),
    ("to_months", |input, call| in_unit(input, "mo", call)),
    ("to_years", |input, call| in_unit(input, "y", call)),
];

fn random_mac(input: &Item, call: &Call) -> Result<Item> {
    let prefix = input.str()?.to_lowercase();
    let octets = prefix
        .split(':')
        .filter(|octet| !octet.is_empty())
        .collect_vec();
    if octets.len() > 5
        || !octets
            .iter()
            .all(|octet| octet.len() == 2 && hex::decode(octet).is_ok())
    {
        bail!("`{prefix}` is not one to five octets of a MAC address");
    }
    // A number of ten hexadecimal digits.
    let digits = format!(
        "{:x}",
        (1 << 36) + Random::new(call.bind(["seed"])?[0].given())?.below((1 << 40) - (1 << 36))?
    );
    let drawn = (0..5).map(|index| &digits[index * 2..][..2]);
    Ok(octets.into_iter().chain(drawn).take(6).join(":").into())
}

fn counter(input: &Item) -> Result<Dict> {
    let counts = Dict::from_pairs::<Item, Item>([])?;
    for item in input.items()? {
        counts.insert(
            &item,
            (counts.get(&item)?.map_or(Ok(0), |count| count.int())? + 1).into(),
        )?;
    }
    Ok(counts)
}

fn merge_by(input: &Item, call: &Call) -> Result<Item> {
    let [recursive, list_merge] = call.options(["recursive", "list_merge"])?;
    let (index, others) = call
        .positional
        .split_last()
        .attempt(|| "the key to merge by is missing")?;
    let mut merged = IndexMap::<Value, Dict>::new();
    for item in super::flatten(&std::iter::once(input).chain(others).collect(), 2, true)? {
        if let Some(key) = item.dict()?.get(index)? {
            let into = merged
                .entry(key.identity()?)
                .or_insert(Dict::from_pairs::<Item, Item>([])?);
            merge(
                into,
                item.dict()?,
                recursive.flag()?,
                list_merge.str_or("replace")?,
            )?;
        }
    }
    Ok(Item::sorted(
        merged.into_values().map(Item::from).collect(),
        false,
        |item| member(item, index),
    )?
    .into())
}

/// As the built-in set filters, but for any number of lists and always in order.
fn by_membership(input: &Item, call: &Call, keep: fn(bool, bool) -> bool) -> Result<Item> {
    let mut lists: Vec<Item> = std::iter::once(input)
        .chain(call.positional)
        .cloned()
        .collect();
    if call.options(["flatten"])?[0].flag()? {
        lists = lists
            .iter()
            .map(Item::sequence)
            .flatten_ok()
            .try_collect()?;
    }
    let mut lists = lists.into_iter();
    let first = lists.next().unwrap_or(Vec::<Item>::new().into());
    lists.try_fold(first, |first, second| {
        Ok(super::lists::members_of(&first, &second, keep)?.into())
    })
}

pub fn csv_rows(text: &str, delimiter: &str) -> Result<Vec<Vec<String>>> {
    let &[delimiter] = delimiter.as_bytes() else {
        bail!("the delimiter must be one ASCII character")
    };
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader
        .records()
        .map_ok(|row| row.iter().map(String::from).collect())
        .collect::<Result<_, _>>()
        .attempt(|| "invalid CSV")
}

fn from_csv(input: &Item, call: &Call) -> Result<Item> {
    let [dialect, names, delimiter, skips_space, _] = call.bind([
        "dialect",
        "fieldnames",
        "delimiter",
        "skipinitialspace",
        "strict",
    ])?;
    let usual = match dialect.str_or("excel")? {
        "excel" | "unix" => ",",
        "excel-tab" => "\t",
        other => bail!("the dialect must be excel, excel-tab or unix, not `{other}`"),
    };
    let skips_space = skips_space.flag()?;
    let cell = |cell: String| {
        Item::from(if skips_space {
            cell.trim_start_matches(' ')
        } else {
            &cell
        })
    };
    let mut rows = csv_rows(input.str()?, delimiter.str_or(usual)?)?
        .into_iter()
        .map(|row| row.into_iter().map(cell).collect_vec());
    let names = names
        .given()
        .map_or_else(|| Ok(rows.next().unwrap_or_default()), Item::items)?;
    rows.map(|mut row| {
        let extra =
            (row.len() > names.len()).then(|| (Item::None, Item::from(row.split_off(names.len()))));
        row.resize(names.len(), Item::None);
        Dict::from_pairs(names.iter().cloned().zip(row).chain(extra))
    })
    .collect()
}

fn from_ini(text: &str) -> Result<Dict> {
    let sections = Ini {
        keeps_case: true,
        allows_bare_keys: false,
    }
    .parse(text)?;
    let sections = sections
        .into_iter()
        .sorted_by_key(|(name, _)| name == "DEFAULT");
    Dict::from_pairs(
        sections
            .map(|(name, entries)| Ok((name, Dict::from_pairs(entries)?)))
            .collect::<Result<Vec<_>>>()?,
    )
}

fn to_ini(sections: &Dict) -> Result<String> {
    let mut blocks = Vec::new();
    for (name, entries) in sections
        .pairs()
        .into_iter()
        .sorted_by_key(|(name, _)| name.as_str() != Some("DEFAULT"))
    {
        let mut block = format!("[{}]\n", name.text()?);
        for (key, value) in entries.dict()?.pairs() {
            block += &format!(
                "{} = {}\n",
                key.text()?,
                value.text()?.replace('\n', "\n\t")
            );
        }
        blocks.push(block);
    }
    if blocks.is_empty() {
        bail!("there is no section to write");
    }
    Ok(blocks.join("\n"))
}

/// A span such as `1h 30m`, in another unit.
fn in_unit(input: &Item, unit: &str, call: &Call) -> Result<Item> {
    const DAY: f64 = 86_400_000.0;
    let [_, year, month] = call.options(["unit", "year", "month"])?;
    let milliseconds = |unit: &str| {
        let is_one_of = |names: &str| {
            names
                .split(' ')
                .any(|name| unit == name || name.len() > 2 && unit.strip_suffix('s') == Some(name))
        };
        let units = [
            ("ms millisecond msec msecond", 1.0),
            ("s sec second", 1e3),
            ("m min minute", 6e4),
            ("h hour", 3.6e6),
            ("d day", DAY),
            ("w week", 7.0 * DAY),
            ("mo month", month.or(30).float()? * DAY),
            ("y year", year.or(365).float()? * DAY),
        ];
        units
            .into_iter()
            .find(|(names, _)| is_one_of(names))
            .map(|(_, size)| size)
            .attempt(|| format!("`{unit}` is not a unit of time"))
    };
    let mut total = 0.0;
    for part in input.str()?.split_whitespace() {
        let parts = Regex::new(r"^(-?\d+)([a-z]+)$")?
            .search(part)?
            .attempt(|| format!("`{part}` is not a whole number and a unit"))?
            .groups();
        total += parts[0]
            .and_then(|number| number.parse::<f64>().ok())
            .unwrap_or_default()
            * milliseconds(parts[1].unwrap_or_default())?;
    }
    let amount = total / milliseconds(unit)?;
    Ok(format!("{amount:.12}").parse().unwrap_or(amount).into())
}
