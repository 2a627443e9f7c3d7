//! What makes runs fast must not change their results. These tests count, and never time.

mod floor;
mod generated;
mod round_trips;
mod shared_templates;
mod sharing;
mod warm_python;

use crate::support::Run;

/// One of the counts of `--profile`, for all hosts together.
fn traffic(run: &Run, name: &str) -> usize {
    let counts = run.stdout.split_whitespace().filter_map(|word| {
        let count = word.strip_prefix(name)?.strip_prefix('=')?;
        count.parse::<usize>().ok()
    });
    counts.sum()
}

fn round_trips(run: &Run) -> usize {
    traffic(run, "round_trips")
}
