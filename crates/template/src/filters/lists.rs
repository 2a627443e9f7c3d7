//! Filters that cut, join and pair up lists.

use std::collections::HashSet;

use itertools::Itertools;

use super::Table;
use super::select::comparable;
use crate::call::Call;
use crate::item::{Item, checked_length};
use crate::python::{IntSet, Random, access, text_methods};
use crate::trace;
use kspray_data::error::Kind;
use kspray_data::{Result, Value, bail};

pub const FILTERS: Table = &[
    ("list", |input, call| call.just(call.entries(input)?)),
    ("length count", |input, call| call.just(input.length()?)),
    ("first", |input, call| call.just(end(input, 0)?)),
    ("last", |input, call| call.just(end(input, -1)?)),
    ("reverse", |input, call| call.just(reverse(input, call)?)),
    ("join", join),
    ("flatten", |input, call| {
        let [levels, skip_nulls] = call.bind(["levels", "skip_nulls"])?;
        let levels = levels.size_or(usize::MAX)?;
        let flat = flatten(input, levels, skip_nulls.flag_or(true)?)?;
        Ok(call.entries(&flat.into())?.into())
    }),
    ("unique", unique),
    ("union", |input, call| {
        by_membership(input, call, IntSet::union, |_, _| true)
    }),
    ("intersect", |input, call| {
        by_membership(input, call, IntSet::intersection, |first, second| {
            first && second
        })
    }),
    ("difference", |input, call| {
        by_membership(input, call, IntSet::difference, |_, second| !second)
    }),
    ("symmetric_difference", |input, call| {
        let is_in_one = |first, second| first != second;
        by_membership(input, call, IntSet::symmetric_difference, is_in_one)
    }),
    ("batch", batch),
    ("slice", slice),
    ("zip", zip),
    ("zip_longest", zip_longest),
    ("product", product),
    ("permutations", |input, call| {
        let size = call.bind(["r"])?[0].size_or(input.length()?)?;
        selections(&call.entries(input)?, size, true)
    }),
    ("combinations", |input, call| {
        match call.only("r")?.wide_int()? {
            ..0 => bail!("`r` must not be negative"),
            size => selections(&call.entries(input)?, checked_length(size)?, false),
        }
    }),
    ("shuffle", |input, call| {
        let mut items = input.items()?;
        let seed = call.bind(["seed"])?[0].given();
        Random::new(seed.filter(|seed| seed.truth().unwrap_or(true)))?.shuffle(&mut items)?;
        Ok(items.into())
    }),
];

fn end(input: &Item, index: i32) -> Result<Item> {
    match input {
        _ if input.length()? == 0 => Ok(Item::undefined(format!(
            "No {} item, sequence was empty.",
            if index == 0 { "first" } else { "last" }
        ))),
        Item::Dict(dict) => access::entry(&dict.keys().into(), &index.into()),
        _ => access::entry(input, &index.into()),
    }
}

fn reverse(input: &Item, call: &Call) -> Result<Item> {
    Ok(match input {
        Item::Text(text) => text.chars().rev().collect::<String>().into(),
        _ => call.entries(input)?.into_iter().rev().collect(),
    })
}

fn join(input: &Item, call: &Call) -> Result<Item> {
    let [separator, attribute] = call.bind(["d", "attribute"])?;
    let separator = separator.or("").text()?;
    let text = |item| comparable(&item, attribute.given(), true)?.text();
    let parts: Vec<_> = input.items()?.into_iter().map(text).try_collect()?;
    let parts = parts.iter().map(|part| part.as_str()).collect_vec();
    Ok(text_methods::join(&parts, &separator)?.into())
}

pub fn flatten(input: &Item, levels: usize, skip_nulls: bool) -> Result<Vec<Item>> {
    let mut flat = Vec::new();
    for item in input.items()? {
        if item.is_sequence() && levels > 0 {
            flat.extend(trace::nested(|| flatten(&item, levels - 1, skip_nulls))?);

            checked_length(flat.len() as i128)?;
        } else if !(skip_nulls
            && (matches!(item, Item::None) || matches!(item.as_str(), Some("None" | "null"))))
        {
            flat.push(item);
        }
    }
    Ok(flat)
}

fn unique(input: &Item, call: &Call) -> Result<Item> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let items = call.entries(input)?;
    // Ansible ignores case only in lists that it can hash.
    let is_container = |item: &Item| matches!(item, Item::List(_) | Item::Dict(_));
    let is_nested = attribute.given().is_none() && items.iter().any(is_container);
    let case_sensitive = case_sensitive.flag()? || is_nested;
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for item in items {
        let key = comparable(&item, attribute.given(), case_sensitive)?.identity();
        // No `default` catches a missing attribute here.
        if seen.insert(key.map_err(|error| match attribute.given() {
            Some(_) => error.of_kind(Kind::General),
            None => error,
        })?) {
            kept.push(item);
        }
    }
    Ok(kept.into())
}

/// Python orders sets of text by chance, so those keep their order here.
fn by_membership(
    input: &Item,
    call: &Call,
    of_numbers: fn(&IntSet, &IntSet) -> IntSet,
    keep: fn(bool, bool) -> bool,
) -> Result<Item> {
    let other = call.only("b")?;
    // Where nothing can be kept, Python does not mind that the other is no list.
    if !keep(false, true) && other.is_defined()? && input.length().is_ok_and(|length| length == 0) {
        return Ok(Item::empty_list());
    }
    let number = |item: &Item| item.int().ok().filter(|_| matches!(item, Item::Int(_)));
    let numbers =
        |list: &Item| -> Option<IntSet> { list.items().ok()?.iter().map(number).collect() };
    if let Some(first) = numbers(input)
        && let Some(second) = numbers(other)
    {
        return Ok(of_numbers(&first, &second).numbers().collect());
    }
    Ok(members_of(input, other, keep)?.into())
}

/// The distinct items of two lists, in order, that `keep` wants for being in the first and in the second.
pub fn members_of(first: &Item, second: &Item, keep: fn(bool, bool) -> bool) -> Result<Vec<Item>> {
    let identify = |item: Item| Ok((item.identity()?, item));
    let identified =
        |list: &Item| -> Result<Vec<_>> { list.items()?.into_iter().map(identify).collect() };
    let lists = [identified(first)?, identified(second)?];
    let [first, second]: [HashSet<&Value>; 2] = lists
        .each_ref()
        .map(|list| list.iter().map(|(identity, _)| identity).collect());
    let distinct = lists.iter().flatten().unique_by(|(identity, _)| identity);
    Ok(distinct
        .filter(|(identity, _)| keep(first.contains(identity), second.contains(identity)))
        .map(|(_, item)| item.clone())
        .collect())
}

fn batch(input: &Item, call: &Call) -> Result<Item> {
    let [size, fill] = call.bind(["linecount", "fill_with"])?;
    let mut items = call.entries(input)?;
    let size = match size.int()? {
        0 if !items.is_empty() => return Ok(Item::from_iter([Vec::new(), items])),
        ..=0 => items.len().max(1),
        size => checked_length(size.into())?,
    };
    if let Some(fill) = fill.given() {
        items.resize(items.len().next_multiple_of(size), fill.clone());
    }
    Ok(items.chunks(size).map(<[Item]>::to_vec).collect())
}

fn slice(input: &Item, call: &Call) -> Result<Item> {
    let [count, fill] = call.bind(["slices", "fill_with"])?;
    let items = call.entries(input)?;
    let count = match count.int()? {
        ..0 => return Ok(Item::empty_list()),
        0 => bail!("the number of slices must be at least 1"),
        count => checked_length(count.into())?,
    };
    let (size, longer, mut items) = (items.len() / count, items.len() % count, items.iter());
    let slices = (0..count).map(|index| {
        let own = items.by_ref().take(size + usize::from(index < longer));
        own.chain(fill.given().filter(|_| index >= longer))
            .collect::<Item>()
    });
    Ok(slices.collect())
}

fn all_lists(input: &Item, call: &Call) -> Result<Vec<Vec<Item>>> {
    std::iter::once(input)
        .chain(call.positional)
        .map(|list| call.entries(list))
        .collect()
}

fn zip(input: &Item, call: &Call) -> Result<Item> {
    let lists = all_lists(input, call)?;
    if call.options(["strict"])?[0].flag()? && !lists.iter().map(Vec::len).all_equal() {
        bail!("the lists differ in length");
    }
    let length = lists.iter().map(Vec::len).min().unwrap_or(0);
    Ok((0..length)
        .map(|index| Item::tuple(lists.iter().map(|list| &list[index])))
        .collect())
}

fn zip_longest(input: &Item, call: &Call) -> Result<Item> {
    let lists = all_lists(input, call)?;
    let fill = call.options(["fillvalue"])?[0].or(Item::None);
    let length = lists.iter().map(Vec::len).max().unwrap_or(0);
    Ok((0..length)
        .map(|index| Item::tuple(lists.iter().map(|list| list.get(index).unwrap_or(&fill))))
        .collect())
}

fn product(input: &Item, call: &Call) -> Result<Item> {
    let lists = all_lists(input, call)?;
    let repeat = call.options(["repeat"])?[0].size_or(1)?;
    let count = checked_length(repeat as i128 * lists.len() as i128)? as i128;
    let lists = std::iter::repeat_n(&lists, repeat).flatten();
    let lengths = lists.clone().map(|list| list.len() as i128);
    checked_length(lengths.fold(count, i128::saturating_mul))?;
    Ok(lists.multi_cartesian_product().map(Item::tuple).collect())
}

fn selections(items: &[Item], size: usize, ordered: bool) -> Result<Item> {
    if size > items.len() {
        return Ok(Item::empty_list());
    }
    let ways = |taken: usize| {
        (items.len() - taken) as f64 / if ordered { 1.0 } else { taken as f64 + 1.0 }
    };
    checked_length(((0..size).map(ways).product::<f64>() * size as f64) as i128)?;
    Ok(if ordered {
        items.iter().permutations(size).map(Item::tuple).collect()
    } else {
        items.iter().combinations(size).map(Item::tuple).collect()
    })
}
