//! A value while a template works on it. It behaves as Python's would, and may be undefined.

mod compare;
mod convert;
mod dict;
mod list;
mod positions;
mod print;
mod undefined;

use std::sync::Arc;

pub use convert::OMIT_TEXT;
pub use dict::Dict;
pub use list::List;
pub use undefined::{UNDEFINED_SUFFIX, Undefined};

use super::python::{Duration, Time};
use kspray_data::{Error, Result, Text, bail};

/// The most that one operation may make.
const LONGEST_TEXT_MIB: i128 = 256;
const LONGEST_LIST: i128 = 2_000_000;

#[derive(Clone)]
pub enum Item {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Text),
    List(List),
    Tuple(Arc<[Item]>),
    Dict(Dict),
    Time(Time),
    Duration(Duration),
    Omit,
    /// What `a if false` gives: undefined, yet empty and false when used.
    Blank,
    /// Fails when it is used.
    Undefined(Arc<Undefined>),
    /// A method, with the item that it belongs to.
    Method(Arc<(Item, Text)>),
    /// A global function such as `range`.
    Function(&'static str),
    /// A macro, loop, namespace or imported template.
    Engine(minijinja::Value),
}

/// A number of bytes of text, unless it is past the limit.
pub fn checked_size(size: i128) -> Result<usize> {
    if size > LONGEST_TEXT_MIB << 20 {
        bail!("the result would be more than {LONGEST_TEXT_MIB} MiB of text");
    }
    Ok(size.max(0) as usize)
}

/// A number of entries of a list, unless it is past the limit.
pub fn checked_length(length: i128) -> Result<usize> {
    if length > LONGEST_LIST {
        bail!("the result would have more than {LONGEST_LIST} entries");
    }
    Ok(length.max(0) as usize)
}

impl Item {
    pub fn tuple(items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        Self::Tuple(items.into_iter().map(Into::into).collect())
    }

    pub fn empty_list() -> Self {
        Self::List(List::new(Vec::new()))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Text(_) => "str",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Time(time) if time.is_date => "date",
            Self::Time(_) => "datetime",
            Self::Duration(_) => "timedelta",
            Self::Omit => "_OmitType",
            Self::Blank | Self::Undefined(_) => "UndefinedMarker",
            Self::Method(_) => "builtin_function_or_method",
            Self::Function(_) => "function",
            Self::Engine(_) => "object",
        }
    }

    /// The error for an item that is not what was wanted, or is undefined.
    pub fn expected(&self, wanted: &str) -> Error {
        match self {
            Self::Undefined(undefined) => undefined.error(),
            _ => Error::new(format!(
                "expected {wanted}, found a value of type '{}'",
                self.type_name()
            )),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn str(&self) -> Result<&str> {
        self.as_str().ok_or_else(|| self.expected("text"))
    }

    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Bool(flag) => Some((*flag).into()),
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    pub fn wide_int(&self) -> Result<i128> {
        self.as_int().ok_or_else(|| self.expected("a whole number"))
    }

    pub fn int(&self) -> Result<i64> {
        self.wide_int()?
            .try_into()
            .map_err(|_| Error::new("the number is too large"))
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(number) = self {
            Some(*number)
        } else {
            self.as_int().map(|number| number as f64)
        }
    }

    pub fn float(&self) -> Result<f64> {
        self.as_float().ok_or_else(|| self.expected("a number"))
    }

    pub fn dict(&self) -> Result<&Dict> {
        if let Self::Dict(dict) = self {
            Ok(dict)
        } else {
            Err(self.expected("a dictionary"))
        }
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Tuple(_))
    }

    /// The entries of a list or tuple; nothing else will do.
    pub fn sequence(&self) -> Result<Vec<Item>> {
        if self.is_sequence() {
            self.items()
        } else {
            Err(self.expected("a list"))
        }
    }

    /// The entries of a list or tuple, and anything else alone.
    pub fn one_or_many(&self) -> Vec<Item> {
        self.sequence().unwrap_or_else(|_| vec![self.clone()])
    }

    /// What a `for` loop over this gives.
    pub fn items(&self) -> Result<Vec<Item>> {
        Ok(match self {
            Self::Text(text) => {
                checked_length(self.length()? as i128)?;
                text.chars().map(|c| c.to_string().into()).collect()
            }
            Self::List(list) => list.items(),
            Self::Tuple(items) => items.to_vec(),
            Self::Dict(dict) => dict.keys(),
            Self::Blank => Vec::new(),
            _ => return Err(self.expected("a list")),
        })
    }

    pub fn length(&self) -> Result<usize> {
        Ok(match self {
            Self::Text(text) => text.chars().count(),
            Self::List(list) => list.length(),
            Self::Tuple(items) => items.len(),
            Self::Dict(dict) => dict.length(),
            Self::Blank => 0,
            _ => return Err(self.expected("text, a list or a dictionary")),
        })
    }

    pub fn truth(&self) -> Result<bool> {
        Ok(match self {
            Self::None | Self::Blank => false,
            Self::Bool(flag) => *flag,
            Self::Int(_) | Self::Float(_) => self.as_float() != Some(0.0),
            Self::Text(text) => !text.is_empty(),
            Self::List(_) | Self::Tuple(_) | Self::Dict(_) => self.length()? > 0,
            Self::Duration(duration) => duration.microseconds != 0,
            Self::Undefined(undefined) => return Err(undefined.error()),
            _ => true,
        })
    }
}

macro_rules! convert {
    ($($from:ty => |$it:ident| $item:expr;)*) => {$(
        impl From<$from> for Item {
            fn from($it: $from) -> Self {
                $item
            }
        }
    )*};
}

convert! {
    bool => |it| Item::Bool(it);
    i32 => |it| Item::Int(it.into());
    i64 => |it| Item::Int(it.into());
    i128 => |it| Item::Int(it);
    usize => |it| Item::Int(it as i128);
    f64 => |it| Item::Float(it);
    Text => |it| Item::Text(it);
    &str => |it| Item::Text(it.into());
    String => |it| Item::Text(it.into());
    &std::path::Path => |it| Item::Text(it.to_string_lossy().into());
    Dict => |it| Item::Dict(it);
    Time => |it| Item::Time(it);
    &Item => |it| it.clone();
}

impl<T: Into<Item>> From<Option<T>> for Item {
    fn from(item: Option<T>) -> Self {
        item.map_or(Item::None, Into::into)
    }
}

impl<T: Into<Item>> From<Vec<T>> for Item {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Item>> FromIterator<T> for Item {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Item::List(List::new(items.into_iter().map(Into::into).collect()))
    }
}
