//! Values, the files that they are read from, and errors.

pub mod checksum;
pub mod error;
pub mod files;
pub mod http;
pub mod json;
mod map;
pub mod openpgp;
mod place;
pub mod python;
pub mod secrets;
mod serialize;
pub mod settings;
mod text;
pub mod transfer;
mod value;
pub mod vault;
pub mod waiting;
pub mod warnings;
pub mod yaml;

pub use error::{Error, Result};
pub use map::Map;
pub use place::{Place, Source};
pub use text::Text;
pub use value::Value;
