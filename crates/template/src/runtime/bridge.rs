//! Items and errors on their way through minijinja.

use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{ErrorKind, State, Value};

use super::{RENDER, Render};
use crate::item::Item;
use kspray_data::{Error, Result};

pub type Outcome<T = Value> = Result<T, minijinja::Error>;

/// Our error, as minijinja carries it.
pub fn wrap(error: Error) -> minijinja::Error {
    minijinja::Error::from(ErrorKind::InvalidOperation).with_source(error)
}

pub fn outcome(result: Result<Item>) -> Outcome {
    result.map(Value::from).map_err(wrap)
}

pub(super) fn render(state: &State) -> Arc<Render> {
    state
        .lookup(RENDER)
        .and_then(|render| render.downcast_object())
        .expect("every template runs inside a render")
}

impl std::fmt::Debug for Item {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.repr().unwrap_or_default())
    }
}

/// minijinja itself only asks for an item's truth, and unpacks it into several names.
impl Object for Item {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.truth().unwrap_or_default()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.items().map_or(Enumerator::NonEnumerable, |items| {
            Enumerator::Values(items.into_iter().map(Value::from).collect())
        })
    }
}

impl From<Item> for Value {
    fn from(item: Item) -> Self {
        match item {
            Item::None => ().into(),
            Item::Bool(flag) => flag.into(),
            Item::Int(number) => number.into(),
            Item::Float(number) => number.into(),
            Item::Engine(value) => value,
            other => Value::from_object(other),
        }
    }
}

impl From<&Value> for Item {
    fn from(value: &Value) -> Self {
        if let Some(item) = value.downcast_object_ref::<Item>() {
            return item.clone();
        }
        match value.kind() {
            ValueKind::None => Item::None,
            ValueKind::Undefined => {
                Item::undefined("a macro's argument, an import or a loop's item is undefined")
            }
            ValueKind::Bool => Item::Bool(value.is_true()),
            ValueKind::Number
                if value.is_integer()
                    && let Ok(number) = value.clone().try_into() =>
            {
                Item::Int(number)
            }
            ValueKind::Number if let Ok(number) = value.clone().try_into() => Item::Float(number),
            ValueKind::String if let Some(text) = value.to_str() => Item::Text(text.into()),
            ValueKind::Seq => value
                .try_iter()
                .into_iter()
                .flatten()
                .map(|each| Item::from(&each))
                .collect(),
            _ => Item::Engine(value.clone()),
        }
    }
}
