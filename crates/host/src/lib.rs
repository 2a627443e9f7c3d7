//! Reaching a host, reading its state and changing it.

mod change;
pub mod floor;
pub mod planned;
pub mod platform;
mod read;
pub mod remote;
mod state;
pub mod timeline;
pub mod transport;

pub use change::*;
pub use read::*;
pub use state::*;
