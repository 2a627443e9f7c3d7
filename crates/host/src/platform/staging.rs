//! Files that are only on their way. See staging.sh.

use crate::remote::Session;

pub(super) const LIBRARY: &str = include_str!("staging.sh");

/// Shell text after which a lost connection, too, runs the `EXIT` trap.
pub const EXIT_ON_SIGNALS: &str = "trap 'exit 1' HUP PIPE TERM";

/// The session with the names and functions of staging.sh.
pub fn with_staging(session: &Session) -> Session {
    session.using(LIBRARY)
}

/// Shell text that sets `$t` to a fresh name in the folder, which is a shell word.
pub(super) fn stage_in(folder: &str) -> String {
    format!("ks_stage {folder} {:012x}", fastrand::u64(..1 << 48))
}
