//! When each host did what, for `--trace`. Nothing is kept unless `start` was called.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use std::time::{Duration, Instant};

tokio::task_local! {
    static HOST: Arc<str>;
}

static START: OnceLock<Instant> = OnceLock::new();
static SPANS: Mutex<Vec<Span>> = Mutex::new(Vec::new());

pub struct Span {
    pub host: Arc<str>,
    pub category: &'static str,
    pub name: String,
    pub start: Duration,
    pub length: Duration,
}

/// Records its span when it is dropped, so also for work that was cut short.
pub struct Open(Span);

impl Drop for Open {
    fn drop(&mut self) {
        let span = Span {
            host: self.0.host.clone(),
            name: std::mem::take(&mut self.0.name),
            length: START
                .get()
                .map_or(Duration::ZERO, |it| it.elapsed() - self.0.start),
            ..self.0
        };
        SPANS.lock().push(span);
    }
}

pub fn start() {
    START.get_or_init(Instant::now);
}

pub fn take() -> Vec<Span> {
    std::mem::take(&mut SPANS.lock())
}

/// Spans that `work` opens belong to `host`.
pub fn on_host<F: Future>(host: Arc<str>, work: F) -> impl Future<Output = F::Output> {
    HOST.scope(host, work)
}

pub fn open(category: &'static str, name: &str) -> Option<Open> {
    Some(Open(Span {
        start: START.get()?.elapsed(),
        host: HOST.try_with(Arc::clone).ok()?,
        category,
        name: name.into(),
        length: Duration::ZERO,
    }))
}
