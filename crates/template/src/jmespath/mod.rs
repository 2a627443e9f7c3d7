//! JMESPath, for `json_query`. Mappings keep their order, as in Python, since results end up in files.

mod functions;
mod syntax;

use std::cmp::Ordering;

use itertools::Itertools;
use syntax::Node;

use super::item::{Item, checked_length};
use super::python::access;
use super::trace;
use kspray_data::{Map, Result, Value, bail};

pub fn search(query: &str, data: &Value) -> Result<Value> {
    evaluate(&syntax::parse(query)?, data)
}

fn is_true(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::Float(_)) || value.is_truthy()
}

fn number(value: &Value) -> Option<f64> {
    value.to_float().filter(|_| value.as_str().is_none())
}

fn equals(a: &Value, b: &Value) -> Result<bool> {
    Ok(matches!(a, Value::Bool(_)) == matches!(b, Value::Bool(_))
        && Item::plain(a).equals(&Item::plain(b))?)
}

fn evaluate(node: &Node, current: &Value) -> Result<Value> {
    trace::spend(1)?;
    Ok(match (node, current) {
        (Node::Current, _) => current.clone(),
        (Node::Literal(value), _) => value.clone(),
        (Node::Field(name), _) => current.get(name).into(),
        (Node::Index(index), Value::List(items)) => access::offset((*index).into(), items.len())
            .map(|index| &items[index])
            .into(),
        (Node::Slice(bounds), Value::List(items)) => access::indexes(items.len(), *bounds)?
            .map(|index| &items[index])
            .collect(),
        (Node::Chain(first, second), _) => evaluate(second, &evaluate(first, current)?)?,
        (Node::Project(items, each), _) => match evaluate(items, current)? {
            Value::List(items) => items
                .iter()
                .map(|item| evaluate(each, item))
                .filter_ok(|found| !found.is_null())
                .collect::<Result<_>>()?,
            _ => Value::Null,
        },
        (Node::Values, Value::Map(map)) => map.entries().values().collect(),
        (Node::Flatten, Value::List(items)) => {
            let parts = items
                .iter()
                .map(|item| item.as_list().unwrap_or(std::slice::from_ref(item)));
            checked_length(parts.clone().map(|part| part.len() as i128).sum())?;
            parts.flatten().collect()
        }
        (Node::Filter(condition), Value::List(items)) => {
            let kept = items
                .iter()
                .map(|item| Ok(is_true(&evaluate(condition, item)?).then_some(item)));
            kept.flatten_ok().collect::<Result<_>>()?
        }
        (Node::List(_) | Node::Map(_), Value::Null) => Value::Null,
        (Node::List(items), _) => items
            .iter()
            .map(|item| evaluate(item, current))
            .collect::<Result<_>>()?,
        (Node::Map(entries), _) => entries
            .iter()
            .map(|(key, item)| Ok((key, evaluate(item, current)?)))
            .collect::<Result<Map>>()?
            .into(),
        (Node::Not(inner), _) => (!is_true(&evaluate(inner, current)?)).into(),
        (Node::Binary(operator, left, right), _) => match (*operator, evaluate(left, current)?) {
            ("||", left) if is_true(&left) => left,
            ("&&", left) if !is_true(&left) => left,
            ("||" | "&&", _) => evaluate(right, current)?,
            (operator, left) => compare(&left, operator, &evaluate(right, current)?)?,
        },
        (Node::Call(name, arguments), _) => functions::call(name, arguments, current)?,
        (Node::Reference(_), _) => bail!("`&` is only for the argument of a function"),
        (Node::Index(_) | Node::Slice(_) | Node::Values | Node::Flatten | Node::Filter(_), _) => {
            Value::Null
        }
    })
}

fn compare(left: &Value, operator: &str, right: &Value) -> Result<Value> {
    let wanted = match operator {
        "==" | "!=" => return Ok((equals(left, right)? == (operator == "==")).into()),
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        _ => Ordering::is_ge,
    };
    let has_order =
        |value: &Value| matches!(value, Value::Int(_) | Value::Float(_) | Value::Text(_));
    if !has_order(left) || !has_order(right) {
        return Ok(Value::Null);
    }
    let order = Item::plain(left).order(&Item::plain(right))?;
    Ok(order.is_some_and(wanted).into())
}
