//! JMESPath's functions.

use itertools::Itertools;

use super::syntax::Node;
use super::{equals, evaluate, number};
use crate::item::{Item, checked_size};
use crate::python;
use kspray_data::Value::{self, Float, Int, List, Map, Null, Text};
use kspray_data::{Error, Result, bail, json};

const NAMES: &str = "abs avg ceil contains ends_with floor join keys length map max max_by merge min min_by not_null \
    reverse sort sort_by starts_with sum to_array to_number to_string type values";

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "boolean",
        Int(_) | Float(_) => "number",
        Text(_) | Value::Encrypted(_) => "string",
        List(_) => "array",
        Map(_) => "object",
        Null | Value::Omit => "null",
    }
}

fn are_all(items: &[Value], wanted: &str) -> bool {
    items.iter().all(|item| type_name(item) == wanted)
}

pub fn call(name: &str, arguments: &[Node], current: &Value) -> Result<Value> {
    if let ("map", [Node::Reference(each), items])
    | ("sort_by" | "min_by" | "max_by", [items, Node::Reference(each)]) = (name, arguments)
    {
        let List(items) = evaluate(items, current)? else {
            bail!("the query's `{name}` needs an array")
        };
        let keys: Vec<_> = items.iter().map(|it| evaluate(each, it)).try_collect()?;
        return if name == "map" {
            Ok(keys.into())
        } else {
            ordered(name, &items, &keys)
        };
    }
    let values = arguments.iter().map(|argument| evaluate(argument, current));
    let values: Vec<_> = values.try_collect()?;
    Ok(match (name, &values[..]) {
        ("abs", [Int(number)]) => number.saturating_abs().into(),
        ("abs", [Float(number)]) => number.abs().into(),
        ("ceil" | "floor" | "to_number", [whole @ Int(_)]) => whole.clone(),
        ("ceil", [Float(number)]) => Int(number.ceil() as i64),
        ("floor", [Float(number)]) => Int(number.floor() as i64),
        ("avg", [List(items)]) if are_all(items, "number") => (!items.is_empty())
            .then(|| items.iter().filter_map(number).sum::<f64>() / items.len() as f64)
            .into(),
        ("sum", [List(items)]) if are_all(items, "number") => {
            let add = |sum, item| python::add(&sum, &Item::plain(item));
            items.iter().try_fold(Item::Int(0), add)?.to_value()?
        }
        ("contains", [Text(text), Text(part)]) => text.contains(part.as_str()).into(),
        ("contains", [List(items), wanted]) => items
            .iter()
            .map(|item| equals(item, wanted))
            .process_results(|mut all| all.any(|same| same))?
            .into(),
        ("starts_with", [Text(text), Text(part)]) => text.starts_with(part.as_str()).into(),
        ("ends_with", [Text(text), Text(part)]) => text.ends_with(part.as_str()).into(),
        ("join", [Text(separator), List(items)]) if are_all(items, "string") => {
            let parts = items.iter().filter_map(Value::as_str);
            checked_size(parts.map(|it| (it.len() + separator.len()) as i128).sum())?;
            items.iter().join(separator).into()
        }
        ("keys", [Map(map)]) => map.entries().keys().collect(),
        ("values", [Map(map)]) => map.entries().values().collect(),
        ("length", [sized @ (Text(_) | List(_) | Map(_))]) => Item::plain(sized).length()?.into(),
        ("sort" | "min" | "max", [List(items)]) => ordered(name, items, items)?,
        ("merge", [_, ..]) if are_all(&values, "object") => {
            Map(values.iter().filter_map(Value::as_map).flatten().collect())
        }
        ("not_null", [_, ..]) => values.iter().find(|value| !value.is_null()).into(),
        ("reverse", [Text(text)]) => text.chars().rev().collect::<String>().into(),
        ("reverse", [List(items)]) => items.iter().rev().collect(),
        ("to_array", [same @ List(_)])
        | ("to_string", [same @ Text(_)])
        | ("to_number", [same @ Float(_)]) => same.clone(),
        ("to_array", [other]) => vec![other].into(),
        ("to_string", [other]) => {
            let other = Item::plain(other).to_value()?;
            json::dump_separated(&other, json::ASCII, [",", ":"]).into()
        }
        ("to_number", [text @ Text(digits)]) => digits
            .trim()
            .parse()
            .map_or_else(|_| text.to_float().into(), Int),
        ("to_number", [_]) => Null,
        ("type", [value]) => type_name(value).into(),
        _ if NAMES.split_whitespace().contains(&name) => bail!(
            "the query's `{name}` does not take ({})",
            values.iter().map(type_name).join(", ")
        ),
        _ => {
            let error = Error::new(format!("the query has the unknown function `{name}`"));
            return Err(error.suggest(name, NAMES.split_whitespace()));
        }
    })
}

/// All of `items` in the order of their keys, or the first with the least or the greatest key.
fn ordered(name: &str, items: &[Value], keys: &[Value]) -> Result<Value> {
    if !are_all(keys, "number") && !are_all(keys, "string") {
        bail!("the query's `{name}` needs all numbers or all strings");
    }
    let (keyed, reverse) = (items.iter().zip(keys).collect(), name.starts_with("max"));
    let sorted = Item::sorted(keyed, reverse, |(_, key)| Ok(Item::plain(key)))?;
    let mut sorted = sorted.into_iter().map(|(item, _)| item);
    Ok(if name.starts_with("sort") {
        sorted.collect()
    } else {
        sorted.next().into()
    })
}
