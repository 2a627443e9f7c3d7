//! Filters that make, merge and take apart dictionaries.

use super::Table;
use super::select::comparable;
use crate::call::Call;
use crate::item::{Dict, Item};
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("combine", combine),
    ("dict2items", dict_to_items),
    ("items2dict", items_to_dict),
    ("dictsort", dict_sort),
    ("items", |input, call| {
        if call.is_older() && !input.is_defined()? {
            return call.just(Item::empty_list());
        }
        call.just(Item::from_iter(input.dict()?.pairs().into_iter().map(pair)))
    }),
    ("rekey_on_member", rekey),
    ("subelements", |input, call| {
        let [path, skip_missing] = call.bind(["subelements", "skip_missing"])?;
        Ok(subelements(input, path.required()?, skip_missing.flag()?, false)?.into())
    }),
];

fn pair((key, item): (Item, Item)) -> Item {
    Item::tuple([key, item])
}

fn combine(input: &Item, call: &Call) -> Result<Item> {
    let [recursive, list_merge] = call.options(["recursive", "list_merge"])?;
    let terms = std::iter::once(input).chain(call.positional).collect();
    let terms = super::flatten(&terms, 1, true)?;
    if let [only] = &terms[..] {
        return Ok(only.defined()?.clone());
    }
    let (recursive, list_merge) = (recursive.flag()?, list_merge.str_or("replace")?);
    let mut merged = Dict::empty();
    // Which mappings are equal depends on the order, and Ansible begins with the last.
    if lengthens_lists(list_merge) {
        for term in terms.iter().rev() {
            let later = std::mem::replace(&mut merged, term.dict()?.copy());
            merge(&merged, &later, recursive, list_merge)?;
        }
    } else {
        for term in &terms {
            merge(&merged, term.dict()?, recursive, list_merge)?;
        }
    }
    Ok(merged.into())
}

fn lengthens_lists(list_merge: &str) -> bool {
    matches!(list_merge, "append" | "prepend")
}

pub fn merge(into: &Dict, from: &Dict, recursive: bool, list_merge: &str) -> Result<()> {
    if !matches!(
        list_merge,
        "replace" | "keep" | "append" | "prepend" | "append_rp" | "prepend_rp"
    ) {
        bail!("list_merge must be replace, keep, append, prepend, append_rp or prepend_rp");
    }
    let is_same = || Item::from(into.clone()).equals(&from.clone().into());
    let is_reordered = || {
        let order = |dict: &Dict| Item::from(dict.keys());
        into.length() == from.length() && !order(into).equals(&order(from)).unwrap_or(true)
    };
    // Of two equal mappings, Ansible keeps the later one as it is.
    if (lengthens_lists(list_merge) || is_reordered()) && is_same().unwrap_or(false) {
        into.change(|entries| entries.clear());
    }
    for (key, new) in from.pairs() {
        let merged = match (into.get(&key)?, &new) {
            (Some(Item::Dict(old)), Item::Dict(new)) if recursive => {
                let merged = old.copy();
                trace::nested(|| merge(&merged, new, recursive, list_merge))?;
                merged.into()
            }
            (Some(old @ Item::List(_)), Item::List(_)) if list_merge == "keep" => old,
            (Some(Item::List(old)), Item::List(list)) if list_merge != "replace" => {
                let mut kept = Vec::new();
                for item in old.items() {
                    if !(list_merge.ends_with("_rp") && new.contains(&item)?) {
                        kept.push(item);
                    }
                }
                if list_merge.starts_with("append") {
                    [kept, list.items()]
                } else {
                    [list.items(), kept]
                }
                .concat()
                .into()
            }
            _ => new,
        };
        into.insert(&key, merged)?;
    }
    Ok(())
}

fn dict_to_items(input: &Item, call: &Call) -> Result<Item> {
    let [key_name, value_name] = call.bind(["key_name", "value_name"])?;
    let (key_name, value_name) = (key_name.or("key"), value_name.or("value"));
    let entry = |(key, value)| Dict::from_pairs([(&key_name, key), (&value_name, value)]);
    input.dict()?.pairs().into_iter().map(entry).collect()
}

pub fn member(item: &Item, name: &Item) -> Result<Item> {
    item.dict()?
        .get(name)?
        .attempt(|| format!("an item has no key {name:?}"))
}

fn items_to_dict(input: &Item, call: &Call) -> Result<Item> {
    let [key_name, value_name] = call.bind(["key_name", "value_name"])?;
    let (key_name, value_name) = (key_name.or("key"), value_name.or("value"));
    let entry = |item: &Item| Ok((member(item, &key_name)?, member(item, &value_name)?));
    let pairs: Vec<_> = input.sequence()?.iter().map(entry).collect::<Result<_>>()?;
    Ok(Dict::from_pairs(pairs)?.into())
}

fn dict_sort(input: &Item, call: &Call) -> Result<Item> {
    let [case_sensitive, by, reverse] = call.bind(["case_sensitive", "by", "reverse"])?;
    let by_value = match by.str_or("key")? {
        "key" => false,
        "value" => true,
        _ => bail!("`by` must be key or value"),
    };
    let key = |(key, value): &(Item, Item)| {
        let compared = if by_value { value } else { key };
        comparable(compared, None, case_sensitive.flag()?)
    };
    let sorted = Item::sorted(input.dict()?.pairs(), reverse.flag()?, key)?;
    Ok(sorted.into_iter().map(pair).collect())
}

/// A list's items or a dictionary's values.
fn members(input: &Item) -> Result<Vec<Item>> {
    match input {
        Item::Dict(dict) => Ok(dict.values()),
        _ => input.sequence(),
    }
}

fn rekey(input: &Item, call: &Call) -> Result<Item> {
    let [name, duplicates] = call.bind(["key", "duplicates"])?;
    let overwrite = match duplicates.str_or("error")? {
        "error" => false,
        "overwrite" => true,
        _ => bail!("`duplicates` must be error or overwrite"),
    };
    keyed_by(members(input)?, name.required()?, overwrite)
}

pub fn keyed_by(items: Vec<Item>, name: &Item, overwrite: bool) -> Result<Item> {
    let rekeyed = Dict::empty();
    for item in items {
        let key = member(&item, name)?;
        if !overwrite && rekeyed.get(&key)?.is_some() {
            bail!("the key {key:?} is not unique");
        }
        rekeyed.insert(&key, item)?;
    }
    Ok(rekeyed.into())
}

/// Pairs each item with each entry of the list inside it. `detach` takes that list out of the item.
pub fn subelements(
    input: &Item,
    path: &Item,
    skip_missing: bool,
    detach: bool,
) -> Result<Vec<Item>> {
    let path = path.as_str().map_or_else(
        || path.sequence(),
        |path| Ok(path.split('.').map(Item::from).collect()),
    )?;
    let mut pairs = Vec::new();
    for item in members(input)? {
        let item = if detach {
            Item::plain(&item.to_value()?)
        } else {
            item
        };
        let (mut owner, mut inner) = (item.clone(), Some(item.clone()));
        for key in &path {
            let Some(next) = inner else { break };
            owner = next;
            inner = owner.dict()?.get(key)?;
            if inner.is_none() && !skip_missing {
                bail!("an item has no key {key:?}");
            }
        }
        if let (true, Some(key)) = (detach, path.last()) {
            let key = key.to_value()?;
            owner.dict()?.change(|entries| entries.shift_remove(&key));
        }
        if let Some(inner) = inner {
            let entries = inner.sequence()?.into_iter();
            pairs.extend(entries.map(|entry| pair((item.clone(), entry))));
        }
    }
    Ok(pairs)
}
