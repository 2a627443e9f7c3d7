//! Ends a write that cannot go on. russh would wait for ever for a closed channel's window, and
//! sends no keep-alives while its own write is stuck.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::io::AsyncWrite;

pub struct Stallable<W> {
    writer: Pin<Box<W>>,
    give_up: Box<dyn Fn() -> BoxFuture<'static, ()> + Send>,
    stalled: Option<BoxFuture<'static, ()>>,
}

impl<W> Stallable<W> {
    /// A write that has to wait calls `give_up`, and fails if that future ends first.
    pub fn new<F>(writer: W, give_up: impl Fn() -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        Self {
            writer: Box::pin(writer),
            give_up: Box::new(move || give_up().boxed()),
            stalled: None,
        }
    }
}

impl<W: AsyncWrite> AsyncWrite for Stallable<W> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let mut written = this.writer.as_mut().poll_write(context, bytes);
        if written.is_pending() {
            let stalled = this.stalled.get_or_insert_with(&this.give_up);
            written = stalled
                .poll_unpin(context)
                .map(|()| Err(io::ErrorKind::TimedOut.into()));
        }
        if written.is_ready() {
            this.stalled = None;
        }
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.writer.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.writer.as_mut().poll_shutdown(context)
    }
}
