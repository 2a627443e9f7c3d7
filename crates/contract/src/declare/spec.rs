//! Declared options, and how a task's arguments are matched with them.

use super::OptionType;
use kspray_data::{Error, Map, Result, Value};

/// A struct of options. `options!` implements it.
pub trait Options: Sized + Send + Sync + 'static {
    const SUMMARY: &'static str;

    fn specs() -> &'static [Spec];

    /// Reads the fields in the order of `specs`.
    fn take(reader: &mut Reader) -> Result<Self>;
}

/// One option.
#[derive(Clone)]
pub struct Spec {
    /// The name, then the aliases.
    pub names: Vec<&'static str>,
    pub help: &'static str,
    pub default: Option<Value>,
    pub required: bool,
    pub type_name: String,
    /// The options of each mapping that this one takes.
    pub nested: &'static [Spec],
    check: fn(&Value) -> Result<()>,
}

impl Spec {
    /// `names` are as `stringify!` gives them.
    pub fn new<T: OptionType>(
        names: &[&'static str],
        help: &'static str,
        default: Option<Value>,
    ) -> Self {
        Self {
            names: bare_names(names),
            help,
            required: default.is_none() && T::absent().is_none(),
            default,
            type_name: T::type_name(),
            nested: T::nested(),
            check: T::check,
        }
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// The key and value that set this option. An alias wins, as in Ansible, and null counts as absent.
    pub(super) fn given<'a>(&self, arguments: &'a Map) -> Option<(&'a Value, &'a Value)> {
        self.names.iter().rev().find_map(|name| {
            let (key, value) = arguments
                .iter()
                .find(|(key, _)| key.as_str() == Some(name))?;
            (!matches!(value, Value::Null | Value::Omit)).then_some((key, value))
        })
    }
}

fn bare_names(tokens: &[&'static str]) -> Vec<&'static str> {
    tokens
        .iter()
        .map(|token| token.trim_start_matches("r#").trim_matches('"'))
        .collect()
}

fn is_declared(specs: &[Spec], key: &Value) -> bool {
    key.as_str()
        .is_some_and(|name| specs.iter().any(|spec| spec.names.contains(&name)))
}

/// Whether rendering may still change any part of the value.
pub(super) fn is_unrendered(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.is_template(),
        Value::Encrypted(_) => true,
        Value::List(items) => items.iter().any(is_unrendered),
        Value::Map(map) => map.iter().any(|(_, value)| is_unrendered(value)),
        _ => false,
    }
}

pub(super) fn unknown(specs: &[Spec], arguments: &Map, owner: &str) -> Vec<Error> {
    let may_vanish = |value: &Value| {
        is_unrendered(value) && value.as_str().is_some_and(|it| it.contains("omit"))
    };
    let strangers = arguments
        .iter()
        .filter(|(key, value)| !is_declared(specs, key) && !may_vanish(value));
    let refuse = |(key, value): (&Value, &Value)| {
        if key.as_str() == Some("_raw_params") {
            return Error::new(format!(
                "{owner} takes `key=value` options, not the bare text `{value}`"
            ))
            .at(value.place());
        }
        let known = specs.iter().flat_map(|spec| &spec.names);
        Error::new(format!("{owner} has no option `{key}`"))
            .at(key.place())
            .suggest(&key.to_string(), known)
    };
    strangers.map(refuse).collect()
}

pub(super) fn missing(specs: &[Spec], arguments: &Map, owner: &str) -> Vec<Error> {
    let absent = specs
        .iter()
        .filter(|spec| spec.required && spec.given(arguments).is_none());
    absent
        .map(|spec| {
            Error::new(format!("{owner} needs the option `{}`", spec.name())).at(arguments.place())
        })
        .collect()
}

pub(super) fn mistyped(specs: &[Spec], arguments: &Map) -> Vec<Error> {
    let check = |spec: &Spec| {
        let (key, value) = spec.given(arguments)?;
        Some(blame((spec.check)(value).err()?, key, value))
    };
    specs.iter().filter_map(check).collect()
}

fn blame(error: Error, key: &Value, value: &Value) -> Error {
    error
        .during(format!("option `{key}`"))
        .at(value.place())
        .at(key.place())
}

/// Hands out a task's arguments in the order of their declaration.
pub struct Reader<'a> {
    specs: &'static [Spec],
    position: usize,
    arguments: &'a Map,
}

impl<'a> Reader<'a> {
    pub(super) fn new(specs: &'static [Spec], arguments: &'a Map) -> Self {
        Self {
            specs,
            position: 0,
            arguments,
        }
    }

    /// For a mapping of options that is itself an option's value.
    pub fn nested(specs: &'static [Spec], value: &'a Value) -> Result<Self> {
        let arguments = value
            .as_map()
            .ok_or_else(|| super::types::expected("a mapping", value))?;
        let owner = "this mapping";
        Error::all(
            unknown(specs, arguments, owner)
                .into_iter()
                .chain(missing(specs, arguments, owner)),
        )?;
        Ok(Self::new(specs, arguments))
    }

    pub fn check_nested(specs: &'static [Spec], value: &'a Value) -> Result<()> {
        if value.as_map().is_none() && is_unrendered(value) {
            return Ok(());
        }
        Error::all(mistyped(specs, Self::nested(specs, value)?.arguments))
    }

    pub fn field<T: OptionType>(&mut self) -> Result<T> {
        let spec = &self.specs[self.position];
        self.position += 1;
        if let Some(null) =
            T::null().filter(|_| self.arguments.get(spec.name()).is_some_and(Value::is_null))
        {
            return Ok(null);
        }
        match (spec.given(self.arguments), &spec.default) {
            (Some((key, value)), _) => T::read(value).map_err(|error| blame(error, key, value)),
            (None, Some(default)) => T::read(default),
            (None, None) => {
                T::absent().ok_or_else(|| Error::new(spec.name()).during("missing option"))
            }
        }
    }
}

/// The arguments that no option declares, nulls included. It needs `About::any_option`.
#[derive(Clone, Debug, Default)]
pub struct Others(pub Map);

impl Options for Others {
    const SUMMARY: &'static str = "";

    fn specs() -> &'static [Spec] {
        &[]
    }

    fn take(reader: &mut Reader) -> Result<Self> {
        Ok(Self(
            reader
                .arguments
                .iter()
                .filter(|(key, _)| !is_declared(reader.specs, key))
                .collect(),
        ))
    }
}
