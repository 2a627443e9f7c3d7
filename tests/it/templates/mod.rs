//! Templates, through the library and through the binary.

mod limits;
mod lookups;
mod plugins;
mod secrets;
mod tables;
mod vault;
mod waiting;
