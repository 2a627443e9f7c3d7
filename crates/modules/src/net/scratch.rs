//! A private folder on the host that holds a download while a task needs it.

use crate::prelude::*;

/// Runs `work` with the path of a file in a private folder, and removes that whatever the result.
pub async fn with_scratch_file<T, F: Future<Output = Result<T>>>(
    context: &Context,
    inside: Option<&HostPath>,
    name: &str,
    work: impl FnOnce(String) -> F,
) -> Result<T> {
    let folder = format!("kspray.{:016x}", fastrand::u64(..));
    let make = tools::make_private(inside, &folder, true);
    let folder = context.probe(&make).await?;
    let result = work(format!("{folder}/{name}")).await;
    let remove = Program::new("rm").args(["-rf", &folder]);
    let removed = context.probe(&remove).await;
    result.and_then(|value| removed.map(|_| value))
}
