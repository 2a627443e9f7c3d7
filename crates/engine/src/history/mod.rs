//! What each run changed, so that it can be taken back. docs/reference/plans.md describes it for users.
//!
//! The controller logs each delta before it is sent (`scribe`), and the host keeps the old contents.
//! So after a kill the log may hold more than what happened, but never less.

mod accounts;
mod file;
mod on_failure;
mod packages;
mod paths;
mod perform;
mod record;
mod reversal;
mod scribe;
mod services;

pub use file::PastRun;
pub use record::{Header, Step, Way};
pub use reversal::{Reversal, Reversals};
pub use scribe::History;
pub(crate) use scribe::{Scribe, Sent};
