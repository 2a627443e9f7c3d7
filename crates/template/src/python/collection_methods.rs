//! The methods of Python's `list`, `tuple` and `dict`.

use super::access::offset;
use crate::call::Call;
use crate::item::{Dict, Item, List, checked_length};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const OF_LISTS: &[&str] = &[
    "append",
    "clear",
    "copy",
    "count",
    "extend",
    "index",
    "insert",
    "pop",
    "remove",
    "reverse",
    "sort",
    "__setitem__",
    "__delitem__",
    "__contains__",
];
pub const OF_DICTS: &[&str] = &[
    "clear",
    "copy",
    "fromkeys",
    "get",
    "items",
    "keys",
    "pop",
    "popitem",
    "setdefault",
    "update",
    "values",
    "__setitem__",
    "__delitem__",
    "__contains__",
];

/// Python's `dict(...)`.
pub fn dict(call: &Call) -> Result<Dict> {
    let mut pairs = match call.positional {
        [] => Vec::new(),
        [Item::Dict(dict)] => dict.pairs(),
        [pairs] => pairs.items()?.iter().map(pair).collect::<Result<_>>()?,
        _ => bail!("a dictionary is made from at most one positional argument"),
    };
    let named = call.named.iter().cloned();
    pairs.extend(named.map(|(name, item)| (name.into(), item)));
    Dict::from_pairs(pairs)
}

fn pair(item: &Item) -> Result<(Item, Item)> {
    match &item.items()?[..] {
        [key, value] => Ok((key.clone(), value.clone())),
        other => bail!("expected a key and a value, found {} items", other.len()),
    }
}

pub fn of_sequence(owner: &Item, name: &str, call: &Call) -> Result<Item> {
    Ok(match (owner, name) {
        (_, "count") => {
            let wanted = call.only("value")?;
            let count = |item: &Item| Ok(usize::from(item.equals(wanted)?));
            let total: Result<usize> = owner.items()?.iter().map(count).sum();
            total?.into()
        }
        (_, "index") => {
            let [wanted, start] = call.bind(["value", "start"])?;
            let (wanted, start) = (wanted.required()?, start.size_or(0)?);
            let rest = if start == 0 {
                owner.clone()
            } else {
                owner.items()?.into_iter().skip(start).collect()
            };
            let found = rest.position(wanted)?;
            (start + found.attempt(|| format!("{wanted:?} is not in the list"))?).into()
        }
        (_, "__contains__") => owner.contains(call.only("value")?)?.into(),
        (Item::List(list), "pop" | "__delitem__") => {
            let index = index(list, call.bind(["index"])?[0].int_or(-1)?)?;
            let removed = list.change(|items| items.remove(index));
            (name == "pop").then_some(removed).into()
        }
        (Item::List(list), _) if name != "copy" => {
            change_list(list, name, call).map(|()| Item::None)?
        }
        _ => call.just(owner.items()?)?,
    })
}

fn index(list: &List, index: i64) -> Result<usize> {
    offset(index.into(), list.length()).attempt(|| "the index is out of range")
}

fn change_list(list: &List, name: &str, call: &Call) -> Result<()> {
    match name {
        "append" => {
            let item = call.only("object")?.defined()?.clone();
            list.change(|items| items.push(item));
        }
        "extend" => {
            let more = call.only("iterable")?.items()?;
            checked_length((list.length() + more.len()) as i128)?;
            list.change(|items| items.extend(more));
        }
        "insert" => {
            let [at, item] = call.bind(["index", "object"])?;
            let (at, item, length) = (at.int()?, item.required()?.clone(), list.length() as i64);
            let at = if at < 0 { at + length } else { at }.clamp(0, length);
            list.change(|items| items.insert(at as usize, item));
        }
        "__setitem__" => {
            let [at, item] = call.bind(["index", "object"])?;
            let (at, item) = (index(list, at.int()?)?, item.required()?.clone());
            list.change(|items| items[at] = item);
        }
        "remove" => {
            let at = list
                .position(call.only("value")?)?
                .attempt(|| "the value is not in the list")?;
            list.change(|items| items.remove(at));
        }
        "sort" => {
            let (items, reverse) = (list.items(), call.options(["reverse"])?[0].flag()?);
            let sorted = Item::sorted(items, reverse, |item| Ok(item.clone()))?;
            list.change(|items| *items = sorted);
        }
        "reverse" => list.change(|items| items.reverse()),
        _ => list.change(Vec::clear),
    }
    Ok(())
}

pub fn of_dict(owner: &Dict, name: &str, call: &Call) -> Result<Item> {
    match name {
        "keys" => return call.just(owner.keys()),
        "values" => return call.just(owner.values()),
        "items" => {
            let pairs = owner.pairs().into_iter();
            let tuples = pairs.map(|(key, item)| Item::tuple([key, item]));
            return call.just(tuples.collect::<Item>());
        }
        "copy" => return call.just(owner.copy()),
        "clear" => {
            owner.change(|entries| entries.clear());
            return Ok(Item::None);
        }
        "update" => {
            for (key, item) in dict(call)?.pairs() {
                owner.insert(&key, item)?;
            }
            return Ok(Item::None);
        }
        "popitem" => {
            let (key, item) = owner
                .change(|entries| entries.pop())
                .attempt(|| "the dictionary is empty")?;
            return Ok(Item::tuple([Item::from_key(&key), item]));
        }
        _ => {}
    }
    let [key, value] = call.bind(["key", "default"])?;
    let (key, default) = (key.required()?, value.or(Item::None));
    if name == "fromkeys" {
        return Ok(Dict::from_pairs(key.items()?.into_iter().map(|key| (key, &default)))?.into());
    }
    Ok(match (name, owner.get(key)?) {
        ("__contains__", found) => found.is_some().into(),
        ("__setitem__", _) => owner.insert(key, default).map(|()| Item::None)?,
        ("setdefault", None) => owner.insert(key, default.clone()).map(|()| default)?,
        ("pop" | "__delitem__", Some(found)) => {
            let key = key.to_value()?;
            owner.change(|entries| entries.shift_remove(&key));
            Some(found).filter(|_| name == "pop").into()
        }
        ("pop" | "__delitem__", None) if value.item.is_none() => bail!("there is no key {key:?}"),
        (_, found) => found.unwrap_or(default),
    })
}
