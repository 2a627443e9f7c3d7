//! Look-ups that only rearrange their terms.

use itertools::Itertools;

use super::{Table, each_text, flag, number, with_inline_options};
use crate::call::Call;
use crate::filters::{flatten, subelements};
use crate::item::{Dict, Item, checked_length};
use crate::python::{self, Random};
use kspray_data::error::Attempt;
use kspray_data::python::Regex;
use kspray_data::{Result, bail};

pub const LOOKUPS: Table = &[
    ("list", |call| Ok(call.positional.to_vec())),
    ("items", |call| Ok(one_level(call.positional))),
    ("indexed_items", |call| {
        let items = one_level(call.positional).into_iter().enumerate();
        let pairs = items.map(|(index, item)| Item::tuple([index.into(), item]));
        Ok(pairs.collect())
    }),
    ("dict", dict),
    ("nested", nested),
    ("together", together),
    ("subelements", with_subelements),
    ("sequence", sequence),
    ("random_choice", |call| {
        Ok(if call.positional.is_empty() {
            Vec::new()
        } else {
            vec![Random::new(None)?.choice(call.positional)?.clone()]
        })
    }),
];

pub const COMMUNITY: Table = &[
    ("flattened", |call| {
        flatten(&call.positional.iter().collect(), usize::MAX, true)
    }),
    ("cartesian", nested),
];

fn one_level(items: &[Item]) -> Vec<Item> {
    items.iter().flat_map(Item::one_or_many).collect()
}

fn dict(call: &Call) -> Result<Vec<Item>> {
    let mut entries = Vec::new();
    for term in call.positional {
        entries.extend(term.dict()?.pairs());
    }
    let item =
        |(key, value): (Item, Item)| Ok(Dict::from_pairs([("key", key), ("value", value)])?.into());
    entries.into_iter().map(item).collect()
}

fn lists(call: &Call) -> Result<Vec<Vec<Item>>> {
    if call.positional.is_empty() {
        bail!("it needs at least one list");
    }
    let list = |term: &Item| Ok(term.defined()?.one_or_many());
    call.positional.iter().map(list).collect()
}

fn nested(call: &Call) -> Result<Vec<Item>> {
    let mut lists = lists(call)?;
    for (list, term) in lists.iter_mut().zip(call.positional) {
        if term.as_str().is_some() && !call.is_older() {
            *list = term.items()?;
        }
    }
    let lengths = lists.iter().map(|list| list.len() as i128);
    checked_length(lengths.fold(1, i128::saturating_mul))?;
    let rows = lists.into_iter().multi_cartesian_product();
    Ok(rows.map(|row| one_level(&row).into()).collect())
}

fn together(call: &Call) -> Result<Vec<Item>> {
    let lists = lists(call)?;
    let row = |index| {
        let cells = lists.iter().map(|list| list.get(index).into());
        one_level(&cells.collect_vec()).into()
    };
    let length = lists.iter().map(Vec::len).max().unwrap_or(0);
    Ok((0..length).map(row).collect())
}

fn with_subelements(call: &Call) -> Result<Vec<Item>> {
    let (list, path, skip_missing) = match call.positional {
        [list, path] => (list, path, None),
        [list, path, flags] => (list, path, flags.dict()?.field("skip_missing")),
        _ => bail!("it takes a list, the name of a list in each item, and optional flags"),
    };
    let is_skipped = |item: &Item| {
        let skipped = item.dict().ok().and_then(|dict| dict.field("skipped"));
        skipped.is_some_and(|skipped| skipped.truth().unwrap_or(false))
    };
    let list = match list {
        _ if is_skipped(list) => return Ok(Vec::new()),
        Item::List(list) => list
            .items()
            .into_iter()
            .filter(|item| !is_skipped(item))
            .collect(),
        other => other.clone(),
    };
    let skip_missing = Item::from(skip_missing)
        .to_value()?
        .to_bool()
        .unwrap_or(flag(call.options(["skip_missing"])?[0], false)?);
    subelements(&list, path, skip_missing, true)
}

fn sequence(call: &Call) -> Result<Vec<Item>> {
    if call.positional.is_empty() {
        return numbers("", call);
    }
    let terms = call.positional.iter().map(|term| Ok(term.text()?.into()));
    let terms: Vec<Item> = terms.collect::<Result<_>>()?;
    each_text(&call.with_positional(&terms), |term| {
        with_inline_options(call, term, numbers)
    })
}

/// `short` is `[start-]end[/stride][:format]`.
fn numbers(short: &str, call: &Call) -> Result<Vec<Item>> {
    let [start, end, stride, format, count] =
        call.options(["start", "end", "stride", "format", "count"])?;
    let parts = Regex::new(r"^(?:(?:(\w+)-)?(\w+)(?:/(\w+))?(?::(.+))?)?$")?
        .search(short)?
        .attempt(|| format!("cannot read `{short}`"))?
        .groups();
    let read = |index: usize, option: crate::call::Arg| {
        let option = option.optional(Item::text)?;
        let text = parts[index].or(option.as_deref());
        text.map(|text| {
            kspray_data::python::literal_eval(text)
                .unwrap_or(text.into())
                .to_int()
                .attempt(|| format!("`{text}` is not a whole number"))
        })
        .transpose()
    };
    let start = i128::from(read(0, start)?.unwrap_or(1));
    let stride = i128::from(read(2, stride)?.unwrap_or(1));
    let length = match (read(1, end)?.map(i128::from), count.given()) {
        (None, None) => bail!("it needs `count` or `end`"),
        (Some(_), Some(_)) => bail!("give `count` or `end`, but not both"),
        _ if stride == 0 => 0,
        (None, Some(_)) => number(count, 0)?.into(),
        (Some(end), None) if (end - start).signum() == -stride.signum() => {
            bail!("a stride of {stride} never gets from {start} to {end}")
        }
        (Some(end), None) => (end - start) / stride + 1,
    };
    let format = parts[3].map_or_else(|| format.str_or("%d"), Ok)?;
    (0..checked_length(length)?)
        .map(|index| Ok(python::percent(format, &(start + index as i128 * stride).into())?.into()))
        .collect()
}
