//! Python's operators and methods, as templates use them.

pub mod access;
mod collection_methods;
mod config_parser;
mod format;
mod format_spec;
mod int_set;
mod operators;
mod random;
pub mod text_methods;
mod time;

pub use collection_methods::dict;
pub use config_parser::Ini;
pub use format::percent;
pub use int_set::IntSet;
pub use operators::{OPERATORS, add, negate, remainder};
pub use random::Random;
pub use time::{Duration, Time};

use super::call::Call;
use super::item::Item;
use kspray_data::error::Kind;
use kspray_data::{Error, Result};

/// The names of an item's methods.
fn methods(owner: &Item) -> &'static [&'static str] {
    match owner {
        Item::Text(_) => text_methods::NAMES,
        Item::List(_) => collection_methods::OF_LISTS,
        Item::Tuple(_) => &["count", "index"],
        Item::Dict(_) => collection_methods::OF_DICTS,
        Item::Time(_) => time::METHODS,
        Item::Duration(_) => &["total_seconds"],
        Item::Float(_) => &["is_integer"],
        Item::Int(_) => &["bit_length"],
        _ => &[],
    }
}

pub fn call_method(owner: &Item, name: &str, call: &Call) -> Result<Item> {
    let result = match owner {
        Item::Text(text) => text_methods::call(text, name, call),
        Item::Dict(dict) => collection_methods::of_dict(dict, name, call),
        Item::Time(time) => time.call(name, call),
        Item::Duration(duration) => call.just(duration.microseconds as f64 / 1e6),
        Item::Float(number) => call.just(number.fract() == 0.0),
        Item::Int(number) => {
            call.just((i128::BITS - number.unsigned_abs().leading_zeros()) as usize)
        }
        _ => collection_methods::of_sequence(owner, name, call),
    };
    result.map_err(|error| blame(error, format_args!("`.{name}()`")))
}

/// Names what failed, unless the error is about an undefined value or already has a place of its own.
pub fn blame(error: Error, culprit: impl std::fmt::Display) -> Error {
    if error.kind == Kind::Undefined || error.place.is_some() {
        error
    } else {
        error.during(culprit).of_kind(Kind::General)
    }
}
