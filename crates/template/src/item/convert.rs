//! From stored values to items and back.

use std::sync::LazyLock;

use super::{Dict, Item, List};
use crate::python::Time;
use crate::{Dialect, Scope, trace};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text, Value};

/// What `omit` is in 2.18. No host can guess it.
pub static OMIT_TEXT: LazyLock<Text> =
    LazyLock::new(|| format!("__omit_place_holder__{:032x}", fastrand::u128(..)).into());

impl Item {
    /// A value whose templates are rendered when they are used.
    pub fn lazy(value: &Value, scope: &Scope) -> Self {
        Self::read(value, Some(scope))
    }

    /// A value that is data, or is already rendered.
    pub fn plain(value: &Value) -> Self {
        Self::read(value, None)
    }

    pub(super) fn read(value: &Value, scope: Option<&Scope>) -> Self {
        match (value, scope) {
            (Value::Null, _) => Self::None,
            (Value::Bool(flag), _) => Self::Bool(*flag),
            (Value::Int(number), _) => (*number).into(),
            (Value::Float(number), _) => Self::Float(*number),
            (Value::Omit, _) => Self::Omit,
            (Value::List(values), _) => Self::List(List::shared(values, scope)),
            (Value::Map(map), _) => Dict::shared(map, scope).into(),
            (Value::Text(text), Some(scope)) if text.is_template() => {
                Self::deferred(scope.render(text))
            }
            (Value::Text(text), _)
                if text.is_time()
                    && !text.is_secret()
                    && let Some(time) = Time::from_iso(text) =>
            {
                time.into()
            }
            (Value::Encrypted(_), Some(scope)) => {
                Self::deferred(scope.resolved(value).map(|value| Self::plain(&value)))
            }
            (Value::Text(text) | Value::Encrypted(text), _) => {
                if text.is_secret() {
                    trace::secret();
                }
                // Nothing that a template hands on may be rendered a second time.
                Self::Text(if text.is_template() {
                    text.clone().untrusted()
                } else {
                    text.clone()
                })
            }
        }
    }

    pub fn from_key(key: &Value) -> Self {
        match key {
            Value::List(parts) => Self::tuple(parts.iter().map(Self::from_key)),
            _ => Self::plain(key),
        }
    }

    pub(super) fn to_key(&self) -> Result<Value> {
        match self {
            Self::Text(text) => Ok(text.into()),
            Self::List(_) | Self::Dict(_) => {
                Err(self.expected("text, a number or a tuple as a key"))
            }
            _ => self.to_value(),
        }
    }

    fn untouched(&self) -> Option<(Value, Option<Scope>)> {
        match self {
            Self::List(list) => list.untouched(),
            Self::Dict(dict) => dict.untouched(),
            _ => None,
        }
    }

    /// Renders whatever is left and drops omitted entries.
    pub fn to_value(&self) -> Result<Value> {
        if let Some((value, scope)) = self.untouched() {
            return match scope {
                Some(scope) => scope.resolved(&value),
                None => trace::spend_on_value(&value).map(|()| value),
            };
        }
        let is_kept = |value: &Result<Value>| !matches!(value, Ok(Value::Omit));
        Ok(match self {
            Self::None => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Int(number) => {
                i64::try_from(*number).map_or_else(|_| number.to_string().into(), Value::Int)
            }
            Self::Float(number) => Value::Float(*number),
            Self::Text(text) if *text == *OMIT_TEXT => Value::Omit,
            Self::Text(text) => {
                trace::spend_on_text(text).map(|()| text.clone().markup(false).into())?
            }
            Self::Omit => Value::Omit,
            Self::List(_) | Self::Tuple(_) => trace::nested(|| {
                let items = self.items()?;
                items.iter().map(Self::to_value).filter(is_kept).collect()
            })?,
            Self::Dict(dict) => trace::nested(|| dict_value(dict))?.into(),
            Self::Time(time) => Text::from(time.iso('T')).time().into(),
            Self::Duration(duration) => duration.to_string().into(),
            Self::Blank => {
                let error = Error::new("an inline `if` was false and has no `else`");
                return Err(Dialect::V2_18.accepts(error.of_kind(Kind::Undefined)));
            }
            Self::Method(method) => {
                let name = &method.1;
                let hint =
                    format!("write `['{name}']` for the entry, or `.{name}()` to call the method");
                let error = Error::new(format!("`.{name}` is a method here, not an entry"));
                return Err(error.hint(hint));
            }
            Self::Undefined(_) | Self::Function(_) | Self::Engine(_) => {
                return Err(self.expected("a value that can be stored"));
            }
        })
    }

    /// Whether `to_value` would render nothing and lose nothing.
    pub fn is_settled(&self) -> bool {
        let all = |items: Vec<Item>| {
            trace::nested(|| Ok(items.iter().all(Self::is_settled))).unwrap_or(false)
        };
        match self {
            Self::None | Self::Bool(_) | Self::Float(_) => true,
            Self::Int(number) => i64::try_from(*number).is_ok(),
            Self::Text(text) => *text != *OMIT_TEXT,
            Self::List(list) => {
                !list.is_lazy() && (list.untouched().is_some() || all(list.items()))
            }
            Self::Dict(dict) => {
                !dict.is_lazy() && (dict.untouched().is_some() || all(dict.values()))
            }
            _ => false,
        }
    }

    /// `is defined`, which in 2.18 also looks inside a list or mapping that the user wrote.
    pub fn is_defined_in(&self, dialect: Dialect) -> Result<bool> {
        if dialect.resolves_whole_variables()
            && let Some((value, Some(scope))) = self.untouched()
            && is_written_by_user(&value)
        {
            return Self::deferred(scope.resolved(&value).map(|_| Self::None)).is_defined();
        }
        self.is_defined()
    }
}

/// Facts and groups are large and hold no templates. Their first text tells them apart.
fn is_written_by_user(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.is_trusted(),
        Value::List(list) => list.first().is_some_and(is_written_by_user),
        Value::Map(map) => map.entries().keys().next().is_some_and(is_written_by_user),
        _ => true,
    }
}

fn dict_value(dict: &Dict) -> Result<Map> {
    let mut map = Map::new();
    for (key, item) in dict.pairs() {
        let value = match item.to_value() {
            // Printing all of a host's variables shows those that cannot be rendered as they were written.
            Err(error) if error.kind == Kind::Undefined && dict.is_variables() => {
                dict.raw(&key).ok_or(error)?.untrusted()
            }
            value => value?,
        };
        if !matches!(value, Value::Omit) {
            map.insert(key.to_key()?, value);
        }
    }
    Ok(map)
}
