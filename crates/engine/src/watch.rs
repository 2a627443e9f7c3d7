//! A command's output, line by line while it runs.

use std::sync::Arc;

use parking_lot::Mutex;

use super::items::HostTask;
use super::{Event, Events, TaskLabel};
use kspray_host::remote::Watcher;

/// Output that never ends its line is shown in pieces of about this size.
const LONGEST_LINE: usize = 16 << 10;

struct Lines {
    events: Events,
    task: Arc<TaskLabel>,
    host: Arc<str>,
    unfinished: Vec<u8>,
}

impl Lines {
    fn feed(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend(piece);
            if piece.ends_with(b"\n") || self.unfinished.len() > LONGEST_LINE {
                self.send();
            }
        }
    }

    fn send(&mut self) {
        let line = String::from_utf8_lossy(&self.unfinished)
            .trim_end()
            .to_owned();
        self.unfinished.clear();
        self.events.send(Event::Output {
            task: self.task.clone(),
            host: self.host.clone(),
            line,
        });
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        if !self.unfinished.is_empty() {
            self.send();
        }
    }
}

impl HostTask {
    pub fn watcher(&self, is_shown: bool) -> Option<Watcher> {
        let engine = &self.batch.engine;
        if !engine.options.watch || !is_shown {
            return None;
        }
        let lines = Mutex::new(Lines {
            events: engine.events.clone(),
            task: self.label.clone(),
            host: self.name.clone(),
            unfinished: Vec::new(),
        });
        Some(Arc::new(move |chunk| lines.lock().feed(chunk)))
    }
}
