//! Items as text.

use itertools::Itertools;

use super::Item;
use crate::{Dialect, trace};
use kspray_data::{Result, Text, python};

impl Item {
    /// Python's `str()`.
    pub fn text(&self) -> Result<Text> {
        Ok(match self {
            Self::Text(text) => text.clone(),
            Self::Blank => Text::default(),
            Self::Time(time) => time.to_string().into(),
            Self::Duration(duration) => duration.to_string().into(),
            _ => self.repr()?.into(),
        })
    }

    pub fn repr(&self) -> Result<String> {
        self.written(false)
    }

    /// What `{{ }}` writes among other text.
    pub fn printed(&self, dialect: Dialect) -> Result<Text> {
        match self {
            Self::None => Ok(Text::default()),
            Self::List(_) | Self::Tuple(_) | Self::Dict(_) => {
                Ok(self.written(dialect.keeps_types())?.into())
            }
            _ => self.text(),
        }
    }

    /// `as_stored` writes tuples as lists and leaves out what is omitted.
    fn written(&self, as_stored: bool) -> Result<String> {
        let is_shown = |item: &Item| !(as_stored && matches!(item, Self::Omit));
        let list = || {
            trace::nested(|| {
                self.items()?
                    .iter()
                    .filter(|item| is_shown(item))
                    .map(|item| item.written(as_stored))
                    .process_results(|mut parts| parts.join(", "))
            })
        };
        Ok(match self {
            Self::Int(number) => number.to_string(),
            Self::Text(text) => trace::spend_on_text(text).map(|()| python::text_repr(text))?,
            Self::Tuple(items) if !as_stored => {
                format!("({}{})", list()?, if items.len() == 1 { "," } else { "" })
            }
            Self::List(_) | Self::Tuple(_) => format!("[{}]", list()?),
            Self::Dict(dict) if !dict.is_variables() => trace::nested(|| {
                let pairs = dict.pairs().into_iter().filter(|(_, item)| is_shown(item));
                let pairs = pairs.map(|(key, item)| {
                    Ok(format!("{}: {}", key.repr()?, item.written(as_stored)?))
                });
                pairs.process_results(|mut pairs| format!("{{{}}}", pairs.join(", ")))
            })?,
            Self::Time(time) => time.repr(),
            Self::Blank => "Undefined".into(),
            Self::Engine(value) => value.to_string(),
            _ => python::repr(&self.to_value()?),
        })
    }
}
