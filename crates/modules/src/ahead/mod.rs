//! What lets the engine send the requests of many module runs as one.

mod footprint;
mod foresight;
mod relay;

pub use footprint::{Footprint, Footprints, Written};
pub use foresight::Foresight;
pub use relay::{Relay, Request};
