//! The paths that one run of a file module reads and writes. Runs whose paths lie apart can be
//! planned from one probe.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use kspray_host::{Answers, HostPath, Place, Places, Probe, Reads};

/// The paths of many runs, as their reads give them. `None` stands for any path.
#[derive(Default)]
pub struct Footprints(Vec<Option<Vec<HostPath>>>);

/// The paths of one run, as the host resolves them.
pub struct Footprint(Vec<Place>);

/// All that the runs so far are going to change.
#[derive(Default)]
pub struct Written {
    paths: BTreeSet<PathBuf>,
    has_folder: bool,
}

fn paths(reads: &Reads) -> Option<Vec<HostPath>> {
    let is_plain = |path: &HostPath| {
        let text = path.as_str();
        // They are resolved without the task's environment.
        (reads.environment.is_empty() || !text.contains(['$', '~']))
            && !text.contains('\0')
            && !text.split('/').contains(&"..")
    };
    reads.paths().filter(|paths| paths.iter().all(is_plain))
}

impl Footprints {
    pub fn of<'a>(runs: impl Iterator<Item = Option<&'a Reads>>) -> Self {
        Self(runs.map(|reads| paths(reads?)).collect())
    }

    pub fn reads(&self) -> Option<Reads> {
        let paths = Vec::from_iter(self.0.iter().flatten().flatten().cloned());
        (!paths.is_empty()).then(|| Reads::of(&Places(paths), &[]))
    }

    /// One for each run, in order.
    pub fn resolve(&self, mut answers: Answers) -> Vec<Option<Footprint>> {
        let places = Places(Vec::new()).answer(&mut answers);
        let mut places = places.unwrap_or_default().into_iter();
        let footprint = |paths: &Option<Vec<HostPath>>| {
            // Every path's place is taken, also after one that leads to a link.
            let own = (paths.as_ref()?.iter().map(|_| places.next().flatten())).collect_vec();
            own.into_iter().collect::<Option<_>>().map(Footprint)
        };
        self.0.iter().map(footprint).collect()
    }
}

impl Written {
    pub fn add(&mut self, footprint: &Footprint) {
        for place in &footprint.0 {
            self.has_folder |= place.is_folder;
            self.paths.insert(place.path.clone());
        }
    }

    pub fn touches(&self, footprint: &Footprint) -> bool {
        footprint.0.iter().any(|place| {
            let after = (Bound::Included(place.path.as_path()), Bound::Unbounded);
            let next = self.paths.range::<Path, _>(after).next();
            next.is_some_and(|next| next.starts_with(&place.path))
                || place.path.ancestors().any(|up| self.paths.contains(up))
                // The link itself may lie in a folder that changes.
                || place.is_behind_link && self.has_folder
        })
    }
}
