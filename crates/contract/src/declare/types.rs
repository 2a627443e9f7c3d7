//! The types of options, each as lenient as Ansible's.

use std::marker::PhantomData;
use std::ops::Deref;

use itertools::Itertools;

use super::Spec;
use super::spec::is_unrendered;
use kspray_data::python::{Encoding, Regex};
use kspray_data::{Error, Map, Result, Text, Value, json, secrets};

pub trait OptionType: Sized {
    /// For `kspray doc`.
    fn type_name() -> String;

    fn read(value: &Value) -> Result<Self>;

    /// What stands in when the option is not given. Without it, the option is required.
    fn absent() -> Option<Self> {
        None
    }

    /// What an explicit null means, if it differs from leaving the option out.
    fn null() -> Option<Self> {
        None
    }

    fn nested() -> &'static [Spec] {
        &[]
    }

    /// Checks as much as can be checked before rendering.
    fn check(value: &Value) -> Result<()> {
        if is_unrendered(value) {
            Ok(())
        } else {
            Self::read(value).map(drop)
        }
    }
}

/// An option whose every value already holds, because kspray lacks the thing that it steers. Its
/// value is checked and dropped. The compiler insists that options of all other types are read.
pub type Moot<T> = PhantomData<T>;

impl<T: OptionType> OptionType for Moot<T> {
    fn type_name() -> String {
        format!("{} (moot)", T::type_name())
    }

    fn read(value: &Value) -> Result<Self> {
        T::read(value).map(|_| Self)
    }

    fn absent() -> Option<Self> {
        Some(Self)
    }
}

pub(super) fn expected(wanted: &str, value: &Value) -> Error {
    let found = match value {
        Value::Text(text) if !text.is_secret() => format!("`{text}`"),
        Value::Int(_) | Value::Float(_) => format!("`{value}`"),
        other => other.describe().into(),
    };
    Error::new(format!("expected {wanted}, found {found}")).at(value.place())
}

/// Which set of synonyms holds the value. YAML turns the choices `yes` and `no` into booleans.
pub fn choose(value: &Value, choices: &[&[&str]]) -> Result<usize> {
    let typed = value.to_string();
    let fits = |word: &&str| match value {
        Value::Bool(flag) => Value::from(*word).to_bool() == Some(*flag),
        _ => {
            *word == typed
                || matches!(&*typed, "True" | "False")
                    && Value::from(*word).to_bool() == value.to_bool()
        }
    };
    choices
        .iter()
        .position(|words| words.iter().any(fits))
        .ok_or_else(|| {
            let words = choices.concat();
            expected(&format!("one of `{}`", words.iter().join("`, `")), value)
                .suggest(&typed, words)
        })
}

macro_rules! scalars {
    ($($($type:ty),+: $name:literal, $wanted:literal => $read:expr;)*) => {$($(
        impl OptionType for $type {
            fn type_name() -> String {
                $name.into()
            }

            fn read(value: &Value) -> Result<Self> {
                let read: fn(&Value) -> Option<Self> = $read;
                read(value).ok_or_else(|| expected($wanted, value))
            }
        }
    )+)*};
}

scalars! {
    bool: "boolean", "a boolean" => Value::to_bool;
    i64, i32: "integer", "a whole number" => |value| Self::try_from(i128::from(value.to_int()?)).ok();
    u64, u32, usize: "integer", "a whole number from 0" => |value| value.to_int()?.try_into().ok();
    u16: "integer", "a whole number from 0 to 65535" => |value| value.to_int()?.try_into().ok();
    f64: "number", "a number" => Value::to_float;
    Value: "any", "a value" => |value| Some(value.clone());
    String: "text", "text" => |value| Some(if value.is_null() { String::new() } else { value.to_string() });
    Text: "text", "text" => |value| value.as_text().cloned().or_else(|| Some(value.to_string().into()));
}

impl<T: OptionType> OptionType for Option<T> {
    fn type_name() -> String {
        T::type_name()
    }

    fn read(value: &Value) -> Result<Self> {
        T::read(value).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }

    fn nested() -> &'static [Spec] {
        T::nested()
    }

    fn check(value: &Value) -> Result<()> {
        T::check(value)
    }
}

/// Text is a list of its parts between commas.
fn items(value: &Value) -> Vec<Value> {
    match value {
        Value::Text(text) => text
            .split(',')
            .map(|part| text.derive(part).into())
            .collect(),
        other => other.one_or_many().to_vec(),
    }
}

impl<T: OptionType> OptionType for Vec<T> {
    fn type_name() -> String {
        format!("list of {}", T::type_name())
    }

    fn read(value: &Value) -> Result<Self> {
        items(value).iter().map(T::read).collect()
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }

    fn nested() -> &'static [Spec] {
        T::nested()
    }

    fn check(value: &Value) -> Result<()> {
        if value.as_list().is_none() && is_unrendered(value) {
            return Ok(());
        }
        Error::all(items(value).iter().filter_map(|item| T::check(item).err()))
    }
}

/// Also from JSON text, or from `a=1 b=2`.
impl OptionType for Map {
    fn type_name() -> String {
        "mapping".into()
    }

    fn read(value: &Value) -> Result<Self> {
        let map = match value {
            Value::Map(map) => Some(map.clone()),
            Value::Text(text) if text.starts_with('{') => json::parse(text)?.as_map().cloned(),
            Value::Text(text) => shlex::split(text).and_then(|words| {
                let pairs = words
                    .iter()
                    .flat_map(|word| word.split(','))
                    .filter(|pair| !pair.is_empty());
                pairs.map(|pair| pair.split_once('=')).collect()
            }),
            _ => None,
        };
        map.ok_or_else(|| expected("a mapping", value))
    }

    fn absent() -> Option<Self> {
        Some(Map::new())
    }
}

impl OptionType for Encoding {
    fn type_name() -> String {
        "utf-8 | utf-8-sig | utf-16 | utf-16-le | utf-16-be | latin-1 | ascii | cp1252 | iso-8859-2 | …".into()
    }

    fn read(value: &Value) -> Result<Self> {
        Self::named(&value.to_string())
    }
}

impl OptionType for Regex {
    fn type_name() -> String {
        "regular expression".into()
    }

    fn read(value: &Value) -> Result<Self> {
        Self::new(&value.to_string())
    }
}

/// Whether the text was made from a secret, or holds one.
pub fn is_secret(text: &Text) -> bool {
    text.is_secret() || secrets::is_in(text)
}

/// Text that is masked in all output from the moment that it is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Secret(Text);

impl Deref for Secret {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl OptionType for Secret {
    fn type_name() -> String {
        "secret text".into()
    }

    fn read(value: &Value) -> Result<Self> {
        let text = Text::read(value)?.secret();
        secrets::register(&text);
        Ok(Self(text))
    }
}
