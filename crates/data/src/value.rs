//! The one value type. Cloning never copies text, lists or maps.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Map, Place, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    List(Arc<Vec<Value>>),
    Map(Map),
    /// A `!vault` value, decrypted only when a template uses it.
    Encrypted(Text),
    /// Ansible's `omit`: drops the entry that holds it.
    Omit,
}

impl Value {
    /// The same, with no text in it a template.
    pub fn untrusted(&self) -> Self {
        match self {
            Self::Text(text) => text.clone().untrusted().into(),
            Self::List(list) => list.iter().map(Self::untrusted).collect(),
            Self::Map(map) => Self::Map(
                map.iter()
                    .map(|(key, value)| (key, value.untrusted()))
                    .collect(),
            ),
            other => other.clone(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Value::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Text::as_str)
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self {
            Some(list)
        } else {
            None
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    /// An entry, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    /// A list's items, nothing for null, and any other value alone.
    pub fn one_or_many(&self) -> &[Value] {
        match self {
            Value::Null => &[],
            Value::List(list) => list,
            other => std::slice::from_ref(other),
        }
    }

    /// A boolean in any spelling that Ansible's options and keywords take.
    pub fn to_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(flag) => Some(*flag),
            Value::Int(1) | Value::Float(1.0) => Some(true),
            Value::Int(0) | Value::Float(0.0) => Some(false),
            Value::Text(text) => match text.trim().to_lowercase().as_str() {
                "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
                "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    /// A whole number, also when written as text or as `3.0`.
    pub fn to_int(&self) -> Option<i64> {
        match self {
            Value::Int(number) => Some(*number),
            Value::Text(text) if let Ok(number) = text.trim().parse() => Some(number),
            other => other
                .to_float()
                .filter(|n| n.fract() == 0.0)
                .map(|n| n as i64),
        }
    }

    pub fn to_float(&self) -> Option<f64> {
        match self {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(*number),
            Value::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// Python's truth: false for null, zero and anything empty.
    pub fn is_truthy(&self) -> bool {
        match self {
            Value::Null | Value::Omit => false,
            Value::Bool(flag) => *flag,
            Value::Int(number) => *number != 0,
            Value::Float(number) => *number != 0.0,
            Value::Text(text) | Value::Encrypted(text) => !text.is_empty(),
            Value::List(list) => !list.is_empty(),
            Value::Map(map) => !map.is_empty(),
        }
    }

    /// Where this was written. Only text has a place, so a list or map gives its first text's.
    pub fn place(&self) -> Option<Place> {
        match self {
            Value::Text(text) | Value::Encrypted(text) => text.place(),
            Value::List(list) => list.iter().find_map(Value::place),
            Value::Map(map) => map.place(),
            _ => None,
        }
    }

    /// The type in words, for messages such as "expected a list, found a number".
    pub fn describe(&self) -> &'static str {
        match self {
            Value::Null | Value::Omit => "nothing",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Text(_) | Value::Encrypted(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }
}

/// Python's `str()`.
impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Text(text) | Value::Encrypted(text) => f.pad(text),
            other => f.pad(&super::python::repr(other)),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            // The same as a bare `str`, so that maps can be searched without making a value.
            Value::Text(text) => text.hash(state),
            Value::Int(number) => number.hash(state),
            Value::List(list) => list.hash(state),
            other => std::mem::discriminant(other).hash(state),
        }
    }
}

macro_rules! convert {
    ($($from:ty => |$it:ident| $value:expr;)*) => {$(
        impl From<$from> for Value {
            fn from($it: $from) -> Self {
                $value
            }
        }
    )*};
}

convert! {
    bool => |it| Value::Bool(it);
    i64 => |it| Value::Int(it);
    i32 => |it| Value::Int(it.into());
    u16 => |it| Value::Int(it.into());
    u32 => |it| Value::Int(it.into());
    u64 => |it| i64::try_from(it).map_or(Value::Float(it as f64), Value::Int);
    usize => |it| Value::from(it as u64);
    f64 => |it| Value::Float(it);
    Text => |it| Value::Text(it);
    &Text => |it| Value::Text(it.clone());
    &str => |it| Value::Text(it.into());
    String => |it| Value::Text(it.into());
    &String => |it| Value::Text(it.as_str().into());
    Arc<str> => |it| Value::Text(it.into());
    &std::path::Path => |it| Value::Text(it.to_string_lossy().into());
    Map => |it| Value::Map(it);
    &Value => |it| it.clone();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Value::List(Arc::new(items.into_iter().map(Into::into).collect()))
    }
}
