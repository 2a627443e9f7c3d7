//! The controller's half of `ks_feed` in prelude.sh: a request's input, in counted chunks.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{AsyncRead, AsyncReadExt};

use super::shell::send;
use crate::transport::Input;
use kspray_data::Result;
use kspray_data::error::Attempt;

const BLOCK: usize = 64 << 10;

#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    is_full: bool,
}

impl Chunk {
    /// Takes what follows the first `read` bytes, and gives its length.
    async fn fill(&mut self, input: impl AsyncRead + Unpin, read: usize) -> Result<usize> {
        // Each chunk starts a `dd` and is held in memory, so only long streams get large ones.
        let most = BLOCK * (read / BLOCK / 16).clamp(8, 64);
        self.bytes.clear();
        let length = (input.take(most as u64).read_to_end(&mut self.bytes).await)
            .attempt(|| "cannot read what is to be sent")?;
        self.is_full = length == most;
        Ok(length)
    }

    async fn send(&self, pipe: &mut Input) -> bool {
        let header = match self.is_full {
            true => format!("{BLOCK} {}\n", self.bytes.len() / BLOCK),
            false => format!("{} 1\n", self.bytes.len()),
        };
        send(pipe, header.as_bytes()).await && send(pipe, &self.bytes).await
    }
}

/// Sends `input` until it ends or the script does. One chunk is read while the one before travels.
pub async fn feed(
    pipe: &mut Input,
    input: &mut (dyn AsyncRead + Send + Unpin),
    answered: &AtomicBool,
) -> Result<()> {
    let (mut chunk, mut next) = (Chunk::default(), Chunk::default());
    let mut read = chunk.fill(&mut *input, 0).await?;
    while !answered.load(Ordering::Relaxed) && !chunk.bytes.is_empty() {
        if !chunk.is_full {
            chunk.send(pipe).await;
            break;
        }
        let (delivered, filled) = tokio::join!(chunk.send(pipe), next.fill(&mut *input, read));
        read += filled?;
        if !delivered {
            break;
        }
        std::mem::swap(&mut chunk, &mut next);
    }
    send(pipe, b"0\n").await;
    Ok(())
}
