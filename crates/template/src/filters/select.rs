//! Filters that pick, order and group items, often by an attribute.

use std::cmp::Ordering;

use super::Table;
use crate::call::Call;
use crate::item::Item;
use crate::predicates;
use crate::python::{self, access};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("map", map),
    ("select", |input, call| select(input, call, false, true)),
    ("reject", |input, call| select(input, call, false, false)),
    ("selectattr", |input, call| select(input, call, true, true)),
    ("rejectattr", |input, call| select(input, call, true, false)),
    ("attr", |input, call| {
        let name = call.only("name")?.str()?;
        Ok(access::property(input, name).unwrap_or_else(|| input.missing(name)))
    }),
    ("extract", extract),
    ("sort", sort),
    ("min", |input, call| extreme(input, call, Ordering::Less)),
    ("max", |input, call| extreme(input, call, Ordering::Greater)),
    ("sum", sum),
    ("groupby", group_by),
];

/// The part of an item that a filter compares.
pub fn comparable(item: &Item, attribute: Option<&Item>, case_sensitive: bool) -> Result<Item> {
    let part = attribute.map_or(Ok(item.clone()), |attribute| access::path(item, attribute))?;
    Ok(match part {
        Item::Text(text) if !case_sensitive => text.to_lowercase().into(),
        other => other,
    })
}

/// Fails for an item that lacks it, even if there is no other to compare it with.
fn sort_key(item: &Item, attribute: Option<&Item>, case_sensitive: bool) -> Result<Item> {
    comparable(item, attribute, case_sensitive)?
        .defined()
        .cloned()
}

/// Anything false, such as `none`, counts as an empty list here.
fn items(input: &Item) -> Result<Vec<Item>> {
    if input.truth()? {
        input.items()
    } else {
        Ok(Vec::new())
    }
}

fn or_default(item: Item, default: Option<&Item>) -> Result<Item> {
    Ok(match default {
        Some(default) if !item.is_defined()? => default.clone(),
        _ => item,
    })
}

fn map(input: &Item, call: &Call) -> Result<Item> {
    let Some((name, positional)) = call.positional.split_first() else {
        let [attribute, default] = call.bind(["attribute", "default"])?;
        return items(input)?
            .iter()
            .map(|item| or_default(access::path(item, attribute.required()?)?, default.given()))
            .collect();
    };
    let (name, call) = (name.str()?, call.with_positional(positional));
    let filter = super::ALL.get(name).copied();
    items(input)?
        .iter()
        .map(|item| super::apply(name, filter, item, &call))
        .collect()
}

fn select(input: &Item, call: &Call, by_attribute: bool, wanted: bool) -> Result<Item> {
    let (attribute, rest) = call
        .positional
        .split_at_checked(by_attribute.into())
        .attempt(|| "the attribute is missing")?;
    let name = rest.first().map(Item::str).transpose()?;
    let test = name.and_then(|name| predicates::ALL.get(name).copied());
    let call = call.with_positional(rest.get(1..).unwrap_or_default());
    let mut kept = Vec::new();
    for item in items(input)? {
        let tested = comparable(&item, attribute.first(), true)?;
        let passes = match name {
            Some(name) => predicates::apply(name, test, &tested, &call)?,
            None => tested.truth()?,
        };
        if passes == wanted {
            kept.push(item);
        }
    }
    Ok(kept.into())
}

fn extract(input: &Item, call: &Call) -> Result<Item> {
    let [container, more] = call.bind(["container", "morekeys"])?;
    let first = access::entry(container.required()?, input)?;
    let keys = more.given().map(Item::one_or_many).unwrap_or_default();
    keys.iter()
        .try_fold(first, |owner, key| access::entry(&owner, key))
}

fn sort(input: &Item, call: &Call) -> Result<Item> {
    let [reverse, case_sensitive, attribute] =
        call.bind(["reverse", "case_sensitive", "attribute"])?;
    let attributes: Vec<Option<Item>> = match attribute.given() {
        Some(Item::Text(names)) => names.split(',').map(|name| Some(name.into())).collect(),
        other => vec![other.cloned()],
    };
    let key = |item: &Item| {
        attributes
            .iter()
            .map(|attribute| sort_key(item, attribute.as_ref(), case_sensitive.flag()?))
            .collect()
    };
    Ok(Item::sorted(input.items()?, reverse.flag()?, key)?.into())
}

fn extreme(input: &Item, call: &Call, better: Ordering) -> Result<Item> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let mut best: Option<(Item, Item)> = None;
    for item in input.items()? {
        let key = sort_key(&item, attribute.given(), case_sensitive.flag()?)?;
        match &best {
            Some((best, _)) if key.order(best)? != Some(better) => {}
            _ => best = Some((key, item)),
        }
    }
    Ok(best.map_or_else(
        || Item::undefined("No aggregated item, sequence was empty."),
        |(_, item)| item,
    ))
}

fn sum(input: &Item, call: &Call) -> Result<Item> {
    let [attribute, start] = call.bind(["attribute", "start"])?;
    let term = |item: &Item| comparable(item, attribute.given(), true);
    let terms: Vec<_> = input.items()?.iter().map(term).collect::<Result<_>>()?;
    match start.or(0) {
        Item::Text(_) => bail!("text cannot be summed; use `join`"),
        Item::List(start) => {
            let mut all = start.items();
            for term in &terms {
                all.extend(term.sequence()?);
            }
            Ok(all.into())
        }
        start => terms
            .iter()
            .try_fold(start, |sum, term| python::add(&sum, term)),
    }
}

fn group_by(input: &Item, call: &Call) -> Result<Item> {
    let [attribute, default, case_sensitive] =
        call.bind(["attribute", "default", "case_sensitive"])?;
    let label =
        |item: &Item| or_default(access::path(item, attribute.required()?)?, default.given());
    let key = |item: &Item| sort_key(&label(item)?, None, case_sensitive.flag()?);
    let mut groups: Vec<Vec<Item>> = Vec::new();
    for item in Item::sorted(input.items()?, false, key)? {
        match groups.last_mut() {
            Some(group) if key(&group[0])?.equals(&key(&item)?)? => group.push(item),
            _ => groups.push(vec![item]),
        }
    }
    groups
        .into_iter()
        .map(|group| Ok(Item::tuple([label(&group[0])?, group.into()])))
        .collect()
}
