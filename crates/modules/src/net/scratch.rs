//! A private folder on the host that holds a download while a task needs it.

use crate::prelude::*;
use kspray_host::{failure, text};

/// Runs `work` with the path of a file in a private folder, and removes that whatever the result.
pub async fn with_scratch_file<T, F: Future<Output = Result<T>>>(
    context: &Context,
    inside: Option<&HostPath>,
    name: &str,
    work: impl FnOnce(String) -> F,
) -> Result<T> {
    let parent = inside.map_or("\"${TMPDIR:-/tmp}\"".into(), HostPath::word);
    let made = context
        .probe(&Shell::new(format!("mktemp -d {parent}/kspray.XXXXXXXX")))
        .await?;
    if made.status != 0 {
        return Err(failure("cannot make a temporary folder", &made));
    }
    let folder = text(&made.stdout);
    let result = work(format!("{folder}/{name}")).await;
    let removed = context
        .probe(&Shell::new(format!("rm -rf -- {}", quote(&folder))))
        .await;
    result.and_then(|value| removed.map(|_| value))
}
