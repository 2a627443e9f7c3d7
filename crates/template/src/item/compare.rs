//! Python's `==`, `<` and `in`.

use std::cmp::Ordering;

use super::Item;
use crate::trace;
use kspray_data::{Error, Result, Value};

impl Item {
    pub fn equals(&self, other: &Item) -> Result<bool> {
        Ok(match (self.defined()?, other.defined()?) {
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::None, Self::None) | (Self::Omit, Self::Omit) | (Self::Blank, Self::Blank) => {
                true
            }
            (Self::List(_), Self::List(_)) | (Self::Tuple(_), Self::Tuple(_)) => {
                self.length()? == other.length()? && self.first_difference(other)?.is_none()
            }
            (Self::Dict(a), Self::Dict(b)) if a.length() == b.length() => trace::nested(|| {
                for (key, item) in a.pairs() {
                    match b.get(&key)? {
                        Some(other) if item.equals(&other)? => {}
                        _ => return Ok(false),
                    }
                }
                Ok(true)
            })?,
            _ => self.scalar_order(other) == Some(Some(Ordering::Equal)),
        })
    }

    fn first_difference(&self, other: &Item) -> Result<Option<(Item, Item)>> {
        trace::nested(|| {
            for (a, b) in self.items()?.into_iter().zip(other.items()?) {
                if !a.equals(&b)? {
                    return Ok(Some((a, b)));
                }
            }
            Ok(None)
        })
    }

    fn scalar_order(&self, other: &Item) -> Option<Option<Ordering>> {
        Some(match (self, other) {
            (Self::Text(a), Self::Text(b)) => Some(a.as_str().cmp(b)),
            (Self::Time(a), Self::Time(b)) => Some(a.microseconds().cmp(&b.microseconds())),
            (Self::Duration(a), Self::Duration(b)) => Some(a.microseconds.cmp(&b.microseconds)),
            _ if let (Some(a), Some(b)) = (self.as_int(), other.as_int()) => Some(a.cmp(&b)),
            _ => self.as_float()?.partial_cmp(&other.as_float()?),
        })
    }

    /// `None` if one is not a number (NaN).
    pub fn order(&self, other: &Item) -> Result<Option<Ordering>> {
        match (self.defined()?, other.defined()?) {
            (Self::List(_), Self::List(_)) | (Self::Tuple(_), Self::Tuple(_)) => {
                match self.first_difference(other)? {
                    Some((a, b)) => a.order(&b),
                    None => Ok(Some(self.length()?.cmp(&other.length()?))),
                }
            }
            _ => self.scalar_order(other).ok_or_else(|| {
                let (a, b) = (self.type_name(), other.type_name());
                let error = Error::new(format!("cannot compare '{a}' with '{b}'"));
                if self.as_str().or(other.as_str()).is_some() {
                    error.hint("convert text with `| int` or `| float`")
                } else {
                    error
                }
            }),
        }
    }

    /// Python's `is`, which for small values is the same as equal in type and value.
    pub fn is(&self, other: &Item) -> Result<bool> {
        Ok(match (self, other) {
            (Self::List(a), Self::List(b)) => a.is(b),
            (Self::Dict(a), Self::Dict(b)) => a.is(b),
            _ => {
                std::mem::discriminant(self) == std::mem::discriminant(other)
                    && self.equals(other)?
            }
        })
    }

    /// Where `wanted` first is in a list or tuple.
    pub fn position(&self, wanted: &Item) -> Result<Option<usize>> {
        match self {
            Self::List(list) => list.position(wanted),
            _ => super::List::new(self.items()?).position(wanted),
        }
    }

    pub fn contains(&self, wanted: &Item) -> Result<bool> {
        match self {
            Self::Text(text) => Ok(text.contains(wanted.str()?)),
            Self::Dict(dict) => Ok(dict.get(wanted)?.is_some()),
            _ => Ok(self.position(wanted)?.is_some()),
        }
    }

    /// Equal items have equal identities, which can be hashed.
    pub fn identity(&self) -> Result<Value> {
        Ok(match self.as_float() {
            Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                Value::Int(number as i64)
            }
            _ => self.to_value()?,
        })
    }

    /// A stable sort by `key`, which fails as Python's does on keys that cannot be compared.
    pub fn sorted<T>(
        entries: Vec<T>,
        reverse: bool,
        key: impl Fn(&T) -> Result<Item>,
    ) -> Result<Vec<T>> {
        let keyed = entries
            .into_iter()
            .map(|entry| Ok((key(&entry)?, entry)))
            .collect::<Result<_>>()?;
        let wrong_way = if reverse {
            Ordering::Less
        } else {
            Ordering::Greater
        };
        let sorted = merge_sort(keyed, wrong_way)?;
        Ok(sorted.into_iter().map(|(_, entry)| entry).collect())
    }
}

/// The standard sort cannot stop at an error, and may panic when an order is not total.
fn merge_sort<T>(mut entries: Vec<(Item, T)>, wrong_way: Ordering) -> Result<Vec<(Item, T)>> {
    if entries.len() < 2 {
        return Ok(entries);
    }
    let right = entries.split_off(entries.len() / 2);
    let mut right = merge_sort(right, wrong_way)?.into_iter().peekable();
    let mut merged = Vec::new();
    for left in merge_sort(entries, wrong_way)? {
        while let Some(next) = right.peek()
            && left.0.order(&next.0)? == Some(wrong_way)
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}
