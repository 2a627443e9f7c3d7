//! Rendering is plain code, and a look-up in it may wait for a program or a server.

use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// Each wait is a thread, and often a process. Past this many, a wait holds its worker up.
static THREADS: Semaphore = Semaphore::const_new(64);

tokio::task_local! {
    static DEADLINE: Instant;
}

/// Runs `wait` on this thread, while another takes over its hosts.
pub fn aside<T>(wait: impl FnOnce() -> T) -> T {
    let runtime = Handle::try_current().map(|runtime| runtime.runtime_flavor());
    match (runtime, THREADS.try_acquire()) {
        (Ok(RuntimeFlavor::MultiThread), Ok(_permit)) => tokio::task::block_in_place(wait),
        _ => wait(),
    }
}

/// Gives what `work` does, unless that takes longer than `limit`.
pub async fn at_most<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let Some(deadline) = Instant::now().checked_add(limit) else {
        return Some(work.await);
    };
    let done = tokio::time::timeout(limit, DEADLINE.scope(deadline, work)).await;
    // A wait that was cut short ends the work before the timer is looked at.
    done.ok().filter(|_| Instant::now() < deadline)
}

/// How long a wait inside `at_most` may take. It is never zero, which sockets take for no limit.
pub fn time_left() -> Option<Duration> {
    let left = DEADLINE.try_with(|deadline| deadline.saturating_duration_since(Instant::now()));
    Some(left.ok()? + Duration::from_millis(1))
}
