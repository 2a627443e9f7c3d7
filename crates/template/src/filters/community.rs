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
        let query = call.only("expr")?.str()?;
        Ok(Item::plain(&jmespath::search(query, &input.to_value()?)?))
    }),
    ("random_mac", random_mac),
];

pub const FILTERS: Table = &[
    ("dict", |input, call| {
        let of_input = call.with_positional(std::slice::from_ref(input));
        call.just(python::dict(&of_input.with_named(&[]))?)
    }),
    ("dict_kv", |input, call| {
        Ok(Dict::from_pairs([(call.only("key")?, input)])?.into())
    }),
    ("counter", |input, call| call.just(counter(input)?)),
    ("accumulate", |input, call| {
        let mut sums: Vec<Item> = Vec::new();
        for item in input.items()? {
            sums.push(match sums.last() {
                Some(sum) => python::add(sum, &item)?,
                None => item,
            });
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
        let version = |item: &Item| predicates::loose_version(item.str()?);
        Ok(Item::sorted(input.items()?, reverse, version)?.into())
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
        let [unit, ..] = call.bind(["unit", "year", "month"])?;
        in_unit(input, unit.str_or("ms")?, call)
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
    let is_octet = |octet: &&str| octet.len() == 2 && hex::decode(octet).is_ok();
    if octets.len() > 5 || !octets.iter().all(is_octet) {
        bail!("`{prefix}` is not one to five octets of a MAC address");
    }
    let mut random = Random::new(call.bind(["seed"])?[0].given())?;
    // A number of ten hexadecimal digits.
    let digits = format!("{:x}", (1 << 36) + random.below((1 << 40) - (1 << 36))?);
    let drawn = (0..5).map(|index| &digits[index * 2..][..2]);
    Ok(octets.into_iter().chain(drawn).take(6).join(":").into())
}

fn counter(input: &Item) -> Result<Dict> {
    let counts = Dict::empty();
    for item in input.items()? {
        let count = counts.get(&item)?.map_or(Ok(0), |count| count.int())?;
        counts.insert(&item, (count + 1).into())?;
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
            let into = merged.entry(key.identity()?).or_insert_with(Dict::empty);
            let (recursive, list_merge) = (recursive.flag()?, list_merge.str_or("replace")?);
            merge(into, item.dict()?, recursive, list_merge)?;
        }
    }
    let merged = merged.into_values().map(Item::from).collect();
    Ok(Item::sorted(merged, false, |item| member(item, index))?.into())
}

/// As the built-in set filters, but for any number of lists and always in order.
fn by_membership(input: &Item, call: &Call, keep: fn(bool, bool) -> bool) -> Result<Item> {
    let given = std::iter::once(input).chain(call.positional);
    let lists: Vec<Item> = if call.options(["flatten"])?[0].flag()? {
        given.map(Item::sequence).flatten_ok().try_collect()?
    } else {
        given.cloned().collect()
    };
    let mut lists = lists.into_iter();
    let first = lists.next().unwrap_or_else(Item::empty_list);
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
    let cell = |cell: String| match skips_space {
        true => Item::from(cell.trim_start_matches(' ')),
        false => cell.into(),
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
    let ini = Ini {
        keeps_case: true,
        allows_bare_keys: false,
    };
    let sections = ini
        .parse(text)?
        .into_iter()
        .sorted_by_key(|(name, _)| name == "DEFAULT")
        .map(|(name, entries)| Ok((name, Dict::from_pairs(entries)?)));
    Dict::from_pairs(sections.collect::<Result<Vec<_>>>()?)
}

fn to_ini(sections: &Dict) -> Result<String> {
    let mut blocks = Vec::new();
    let mut sections = sections.pairs();
    sections.sort_by_key(|(name, _)| name.as_str() != Some("DEFAULT"));
    for (name, entries) in sections {
        let mut block = format!("[{}]\n", name.text()?);
        for (key, value) in entries.dict()?.pairs() {
            let (key, value) = (key.text()?, value.text()?.replace('\n', "\n\t"));
            block += &format!("{key} = {value}\n");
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
        let number = parts[0].and_then(|number| number.parse::<f64>().ok());
        total += number.unwrap_or_default() * milliseconds(parts[1].unwrap_or_default())?;
    }
    let amount = total / milliseconds(unit)?;
    Ok(format!("{amount:.12}").parse().unwrap_or(amount).into())
}
