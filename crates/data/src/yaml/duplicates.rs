//! What a key that a mapping has twice leads to. It is chosen once, before any file is read.

use std::sync::OnceLock;

use crate::error::Kind;
use crate::settings::DUPLICATE_YAML_DICT_KEY;
use crate::{Error, Map, Place, Result, Value, warnings};

static CHOSEN: OnceLock<DuplicateKeys> = OnceLock::new();

pub enum DuplicateKeys {
    Warn,
    Refuse,
    Ignore,
}

impl DuplicateKeys {
    pub fn choose(config: &Map) -> Result<()> {
        let choice = match DUPLICATE_YAML_DICT_KEY.value(config).as_str() {
            "warn" => Self::Warn,
            "error" => Self::Refuse,
            "ignore" => Self::Ignore,
            other => {
                let message =
                    format!("`duplicate_dict_key` must be warn, error or ignore, not `{other}`");
                return Err(Error::new(message)
                    .at(DUPLICATE_YAML_DICT_KEY.place(config))
                    .of_kind(Kind::Usage));
            }
        };
        CHOSEN.get_or_init(|| choice);
        Ok(())
    }

    pub(super) fn meet(key: &Value, place: Option<Place>) -> Result<()> {
        match CHOSEN.get().unwrap_or(&Self::Warn) {
            Self::Warn => warnings::warn(
                Error::new(format!("duplicate key `{key}`; the last value is used")).at(place),
            ),
            Self::Refuse => return Err(Error::parse(format!("duplicate key `{key}`")).at(place)),
            Self::Ignore => {}
        }
        Ok(())
    }
}
