//! What makes runs fast must not change their results. These tests count, and never time.

mod floor;
mod generated;
mod round_trips;
mod shared_templates;
mod sharing;
mod warm_python;

use crate::support::Run;

/// From `--profile`, for all hosts together.
fn round_trips(run: &Run) -> usize {
    let counts = run.stdout.split_whitespace().filter_map(|word| {
        let count = word.strip_prefix("round_trips=")?;
        count.parse::<usize>().ok()
    });
    counts.sum()
}
