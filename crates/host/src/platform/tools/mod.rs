//! What modules ask of a host's tools, beyond the kinds of `Read` and `Change`.

pub mod apt;
mod archive;
mod crontab;
mod files;
pub mod http;
pub mod keygen;
pub mod receive;
pub mod rpm;
mod system;
pub mod transfer;
pub mod unarchive;

pub use archive::{Format, Packing, remove_packed};
pub use crontab::Crontab;
pub use files::*;
pub use system::*;
