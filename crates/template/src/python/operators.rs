//! Python's binary operators.

use std::cmp::Ordering;

use super::{Duration, access, format, text_methods};
use crate::item::{Item, checked_length, checked_size};
use kspray_data::{Error, Result, bail};

type Operator = fn(&Item, &Item) -> Result<Item>;

/// By the names that rewritten templates use.
pub const OPERATORS: &[(&str, Operator)] = &[
    ("_eq", |a, b| Ok(a.equals(b)?.into())),
    ("_ne", |a, b| Ok((!a.equals(b)?).into())),
    ("_lt", |a, b| compare(a, b, Ordering::is_lt)),
    ("_le", |a, b| compare(a, b, Ordering::is_le)),
    ("_gt", |a, b| compare(a, b, Ordering::is_gt)),
    ("_ge", |a, b| compare(a, b, Ordering::is_ge)),
    ("_in", |a, b| Ok(b.contains(a)?.into())),
    ("_concatenate", |a, b| {
        Ok(text_methods::join(&[&a.text()?, &b.text()?], "")?.into())
    }),
    ("_entry", access::entry),
    ("_add", add),
    ("_subtract", subtract),
    ("_multiply", multiply),
    ("_divide", divide),
    ("_floor_divide", floor_divide),
    ("_remainder", remainder),
    ("_power", power),
];

fn compare(a: &Item, b: &Item, wanted: impl FnOnce(Ordering) -> bool) -> Result<Item> {
    Ok(a.order(b)?.is_some_and(wanted).into())
}

fn arithmetic(
    a: &Item,
    symbol: &str,
    b: &Item,
    whole: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> f64,
) -> Result<Item> {
    let (Some(left), Some(right)) = (a.defined()?.as_float(), b.defined()?.as_float()) else {
        let (left, right) = (a.type_name(), b.type_name());
        let error = Error::new(format!("cannot apply `{symbol}` to '{left}' and '{right}'"));
        return Err(if a.as_str().or(b.as_str()).is_some() {
            error.hint("convert text with `| int`, or join with `~`")
        } else {
            error
        });
    };
    if right == 0.0 && matches!(symbol, "/" | "//" | "%") {
        bail!("division by zero");
    }
    match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) if symbol != "/" => whole(a, b)
            .map(Item::Int)
            .ok_or_else(|| Error::new("the result does not fit in 128 bits")),
        _ => Ok(real(left, right).into()),
    }
}

pub fn negate(a: &Item) -> Result<Item> {
    arithmetic(&Item::Int(0), "-", a, i128::checked_sub, |_, a| -a)
}

pub fn add(a: &Item, b: &Item) -> Result<Item> {
    if a.is_sequence() && b.is_sequence() {
        checked_length((a.length()? + b.length()?) as i128)?;
    }
    Ok(match (a, b) {
        (Item::Text(a), Item::Text(b)) => text_methods::join(&[a, b], "")?.into(),
        (Item::List(a), Item::List(b)) => [a.items(), b.items()].concat().into(),
        (Item::Tuple(a), Item::Tuple(b)) => Item::tuple(a.iter().chain(b.iter())),
        (Item::Time(time), Item::Duration(span)) | (Item::Duration(span), Item::Time(time)) => {
            time.plus(span.microseconds)?.into()
        }
        (Item::Duration(a), Item::Duration(b)) => {
            Duration::item(a.microseconds.saturating_add(b.microseconds))
        }
        _ => arithmetic(a, "+", b, i128::checked_add, |a, b| a + b)?,
    })
}

fn subtract(a: &Item, b: &Item) -> Result<Item> {
    Ok(match (a, b) {
        (Item::Time(a), Item::Time(b)) => Duration::item(a.microseconds() - b.microseconds()),
        (Item::Time(time), Item::Duration(span)) => {
            time.plus(span.microseconds.saturating_neg())?.into()
        }
        (Item::Duration(a), Item::Duration(b)) => {
            Duration::item(a.microseconds.saturating_sub(b.microseconds))
        }
        _ => arithmetic(a, "-", b, i128::checked_sub, |a, b| a - b)?,
    })
}

fn multiply(a: &Item, b: &Item) -> Result<Item> {
    let (repeated, times) = if a.as_int().is_some() { (b, a) } else { (a, b) };
    match (repeated, times.as_int()) {
        (Item::Text(text), Some(times)) => {
            let size = checked_size(times.saturating_mul(text.len() as i128))?;
            Ok(text.repeat(size / text.len().max(1)).into())
        }
        (Item::List(_) | Item::Tuple(_), Some(times)) => {
            let length = checked_length(times.saturating_mul(repeated.length()? as i128))?;
            let items = repeated.items()?.into_iter().cycle().take(length);
            Ok(if matches!(repeated, Item::List(_)) {
                items.collect()
            } else {
                Item::tuple(items)
            })
        }
        _ => arithmetic(a, "*", b, i128::checked_mul, |a, b| a * b),
    }
}

fn divide(a: &Item, b: &Item) -> Result<Item> {
    arithmetic(a, "/", b, i128::checked_div, |a, b| a / b)
}

/// The remainder takes the sign of the divisor.
fn whole_remainder(a: i128, b: i128) -> Option<i128> {
    let rest = a.checked_rem(b)?;
    let has_other_sign = rest != 0 && (rest < 0) != (b < 0);
    Some(if has_other_sign { rest + b } else { rest })
}

fn real_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) {
        rest + b
    } else {
        rest.copysign(b)
    }
}

fn floor_divide(a: &Item, b: &Item) -> Result<Item> {
    let whole = |a: i128, b| a.checked_sub(whole_remainder(a, b)?)?.checked_div(b);
    let real = |a: f64, b: f64| ((a - real_remainder(a, b)) / b).round().copysign(a / b);
    arithmetic(a, "//", b, whole, real)
}

pub fn remainder(a: &Item, b: &Item) -> Result<Item> {
    match a {
        Item::Text(pattern) => Ok(format::percent(pattern, b)?.into()),
        _ => arithmetic(a, "%", b, whole_remainder, real_remainder),
    }
}

fn power(a: &Item, b: &Item) -> Result<Item> {
    if a.as_float() == Some(0.0) && b.as_float().is_some_and(|exponent| exponent < 0.0) {
        bail!("division by zero");
    }
    let b = match b.as_int() {
        Some(exponent @ ..0) => &Item::Float(exponent as f64),
        _ => b,
    };
    let whole = |a: i128, b: i128| a.checked_pow(b.try_into().ok()?);
    arithmetic(a, "**", b, whole, f64::powf)
}
