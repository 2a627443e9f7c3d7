//! `a.b`, `a[b]` and `a[b:c]`.

use std::sync::Arc;

use crate::item::Item;
use kspray_data::{Result, bail};

fn bound(owner: &Item, name: &str) -> Item {
    Item::Method(Arc::new((owner.clone(), name.into())))
}

/// What Python's `getattr` finds: never an entry of a mapping.
pub fn property(owner: &Item, name: &str) -> Option<Item> {
    match (owner, name) {
        _ if super::methods(owner).contains(&name) => Some(bound(owner, name)),
        (Item::Engine(value), _) => value
            .get_attr(name)
            .ok()
            .filter(|found| !found.is_undefined())
            .map(|found| Item::from(&found)),
        (Item::Time(time), _) => time.field(name),
        (Item::Duration(duration), _) => duration.field(name),
        (Item::Tuple(group), "grouper") => group.first().cloned(),
        (Item::Tuple(group), "list") => group.get(1).cloned(),
        _ => None,
    }
}

/// `owner.name`. An entry comes before a method that changes the mapping, since `.update` is a common key.
pub fn attribute(owner: &Item, name: &str) -> Item {
    let entry = match owner {
        Item::Dict(dict) if !matches!(name, "items" | "keys" | "values" | "get" | "copy") => {
            dict.field(name)
        }
        _ => None,
    };
    entry
        .or_else(|| property(owner, name))
        .unwrap_or_else(|| owner.missing(name))
}

/// `owner.name`, which is about to be called.
pub fn method(owner: &Item, name: &str) -> Item {
    match property(owner, name) {
        Some(found) => found,
        None if matches!(owner, Item::Engine(_)) => bound(owner, name),
        None => attribute(owner, name),
    }
}

/// An index from either end, if it is in range.
pub fn offset(index: i128, length: usize) -> Option<usize> {
    let base = if index < 0 { length as i128 } else { 0 };
    usize::try_from(base + index).ok().filter(|&at| at < length)
}

/// `owner[key]`
pub fn entry(owner: &Item, key: &Item) -> Result<Item> {
    if matches!(owner, Item::Undefined(_)) {
        return Ok(owner.clone());
    }
    let index = || offset(key.as_int()?, owner.length().ok()?);
    let found = match (owner, key.defined()?) {
        (Item::Dict(_), Item::List(_) | Item::Dict(_)) => None,
        (Item::Dict(dict), _) => dict.get(key)?,
        (Item::List(list), _) => index().and_then(|index| list.get(index)),
        (Item::Tuple(items), _) => index().map(|index| items[index].clone()),
        (Item::Text(text), _) => index()
            .and_then(|index| text.chars().nth(index))
            .map(|c| c.to_string().into()),
        _ => None,
    };
    Ok(found
        .or_else(|| property(owner, key.as_str()?))
        .unwrap_or_else(|| owner.missing(key)))
}

/// Follows a filter's `attribute` argument, such as `net.addresses.0`.
pub fn path(owner: &Item, path: &Item) -> Result<Item> {
    let Item::Text(path) = path else {
        return entry(owner, path);
    };
    path.split('.').try_fold(owner.clone(), |owner, part| {
        let key = part.parse::<usize>().map_or(part.into(), Item::from);
        entry(&owner, &key)
    })
}

/// The indexes that a slice picks.
pub fn indexes(
    length: usize,
    [start, stop, step]: [Option<i64>; 3],
) -> Result<impl Iterator<Item = usize>> {
    let (length, step) = (length as i64, step.unwrap_or(1));
    if step == 0 {
        bail!("the step of a slice must not be zero");
    }
    let (low, high) = if step > 0 {
        (0, length)
    } else {
        (-1, length - 1)
    };
    let clamp = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(low, high);
    let start = start.map_or(if step > 0 { low } else { high }, clamp);
    let stop = stop.map_or(if step > 0 { high } else { low }, clamp);
    let all = std::iter::successors(Some(start), move |index| index.checked_add(step));
    Ok(all
        .take_while(move |&index| if step > 0 { index < stop } else { index > stop })
        .map(|index| index as usize))
}

pub fn slice(owner: &Item, bounds: [Item; 3]) -> Result<Item> {
    if matches!(owner, Item::Undefined(_)) {
        return Ok(owner.clone());
    }
    let [start, stop, step] = bounds.map(|bound| match bound {
        Item::None => Ok(None),
        _ => bound.int().map(Some),
    });
    let picked = indexes(owner.length()?, [start?, stop?, step?])?;
    Ok(match owner {
        Item::Text(text) => {
            let characters: Vec<char> = text.chars().collect();
            String::from_iter(picked.map(|index| characters[index])).into()
        }
        Item::List(list) => picked.filter_map(|index| list.get(index)).collect(),
        Item::Tuple(items) => Item::tuple(picked.map(|index| &items[index])),
        _ => return Err(owner.expected("text or a list to slice")),
    })
}
