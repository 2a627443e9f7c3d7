//! What a host has cost so far.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Traffic {
    pub connections: u64,
    pub shells: u64,
    pub round_trips: u64,
    /// Requests made with `Session::stream`.
    pub streams: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

#[derive(Default)]
pub struct Counters {
    pub connections: AtomicU64,
    pub shells: AtomicU64,
    pub round_trips: AtomicU64,
    pub streams: AtomicU64,
    pub bytes_sent: AtomicU64,
    pub bytes_received: AtomicU64,
}

pub fn count(counter: &AtomicU64, more: usize) {
    counter.fetch_add(more as u64, Ordering::Relaxed);
}

impl Counters {
    pub fn read(&self) -> Traffic {
        let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed);
        Traffic {
            connections: read(&self.connections),
            shells: read(&self.shells),
            round_trips: read(&self.round_trips),
            streams: read(&self.streams),
            bytes_sent: read(&self.bytes_sent),
            bytes_received: read(&self.bytes_received),
        }
    }
}
