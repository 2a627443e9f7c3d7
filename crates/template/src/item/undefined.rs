//! Values that are missing or failed to render. They do no harm until they are used.

use std::sync::Arc;

use super::Item;
use kspray_data::error::Kind;
use kspray_data::{Error, Result};

/// Ansible's wording, which playbooks look for in `msg`.
pub const UNDEFINED_SUFFIX: &str = "' is undefined";

const MOST_KEYS_TO_SUGGEST_FROM: usize = 500;

pub enum Undefined {
    Variable(Box<str>),
    Member { owner: Item, key: Item },
    Failed(Error),
}

impl Undefined {
    pub fn error(&self) -> Error {
        let error = match self {
            Self::Failed(error) => return error.clone(),
            Self::Variable(name) => Error::new(format!("'{name}{UNDEFINED_SUFFIX}")),
            Self::Member { owner, key } => {
                let kind = key.as_str().map_or("element", |_| "attribute");
                let (name, shown) = (owner.type_name(), key.repr().unwrap_or_default());
                let error = Error::new(format!("object of type '{name}' has no {kind} {shown}"));
                match (owner, key) {
                    (Item::Dict(dict), Item::Text(key))
                        if let Some(keys) = dict.few_names(MOST_KEYS_TO_SUGGEST_FROM) =>
                    {
                        error.suggest(key, keys)
                    }
                    _ => error,
                }
            }
        };
        error.of_kind(Kind::Undefined)
    }
}

impl From<Undefined> for Item {
    fn from(undefined: Undefined) -> Self {
        Item::Undefined(Arc::new(undefined))
    }
}

impl Item {
    pub fn undefined(message: impl std::fmt::Display) -> Self {
        Self::deferred(Err(Error::new(message).of_kind(Kind::Undefined)))
    }

    /// Keeps an error until the value is used.
    pub fn deferred(result: Result<Item>) -> Self {
        result.unwrap_or_else(|error| Undefined::Failed(error).into())
    }

    pub fn missing(&self, key: impl Into<Item>) -> Self {
        if let Self::Undefined(_) = self {
            return self.clone();
        }
        let (owner, key) = (self.clone(), key.into());
        Undefined::Member { owner, key }.into()
    }

    /// Uses the value.
    pub fn defined(&self) -> Result<&Item> {
        if let Self::Undefined(undefined) = self {
            Err(undefined.error())
        } else {
            Ok(self)
        }
    }

    /// Fails for a value that is there but could not be rendered.
    pub fn is_defined(&self) -> Result<bool> {
        match self {
            Self::Undefined(undefined) => match &**undefined {
                Undefined::Failed(error) if error.kind != Kind::Undefined => Err(error.clone()),
                _ => Ok(false),
            },
            _ => Ok(!matches!(self, Self::Blank)),
        }
    }
}
