//! What a host keeps so that a run can be taken back, and the changes that use it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Asks the host to keep what some changes destroy, and to log their deltas as they begin.
#[derive(Clone)]
pub struct Keep {
    /// The run's own folder on the host.
    pub folder: String,
    /// The number of the first delta.
    pub first: u64,
    /// What is destroyed may be secret, so it is only logged.
    pub is_secret: bool,
}

/// What a host has in a run's folder.
#[derive(Clone, Default)]
pub struct Kept {
    /// For the deltas with those numbers: a folder as they name it, and where it really was.
    pub(crate) places: Vec<(Range<u64>, PathBuf, PathBuf)>,
    /// By the deltas' numbers.
    pub steps: HashMap<u64, KeptStep>,
}

impl Kept {
    /// Where a delta's path led when it was changed.
    pub fn real_path(&self, number: u64, path: &str) -> String {
        // An absolute path takes the place of the dot.
        let whole = |path: &Path| Path::new(".").join(path);
        let path = whole(path.as_ref());
        let places = self.places.iter().filter(|place| place.0.contains(&number));
        let moved = places.filter_map(|(_, given, real)| {
            let rest = path.strip_prefix(whole(given)).ok()?;
            rest.file_name()?;
            Some((rest.as_os_str().len(), real.join(rest)))
        });
        let real = moved.min().map_or(path.clone(), |it| it.1);
        PathBuf::from_iter(real.components())
            .to_string_lossy()
            .into()
    }
}

#[derive(Clone, Default)]
pub struct KeptStep {
    /// The SHA-1 of what was written.
    pub checksum: Option<String>,
    /// Where the old thing is, if it was kept.
    pub slot: String,
    /// The slot is a folder, which holds the old thing under its whole path.
    pub is_shared: bool,
    pub is_undone: bool,
}

#[derive(Clone)]
pub enum Undoing {
    /// Puts a kept file, link or folder back.
    Restore {
        slot: String,
        path: String,
        /// It has other names, and must stay one file with them.
        is_hard: bool,
    },
    /// Or a link, but never a folder.
    RemoveFile(String),
    /// Unless something is in it.
    RemoveFolder(String),
    /// Unless it holds more than a new account gets.
    RemoveHome(String),
    /// Logs that a delta has been taken back.
    Mark { folder: String, number: u64 },
    /// Removes a run's folder.
    Forget(String),
}
