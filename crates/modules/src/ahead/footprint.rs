//! The paths that one run of a file module reads and writes. Runs whose paths lie apart can be
//! planned from one probe.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::Definition;
use crate::host::{Batch, HostPath, Replies};
use kspray_data::{Map, Value};

/// With one of these, a module reaches paths that its arguments do not name.
const FAR_REACHING: &[&str] = &["recurse", "remote_src", "validate"];

/// The paths of many runs, as their arguments give them. `None` stands for any path.
#[derive(Default)]
pub struct Footprints(Vec<Option<Vec<HostPath>>>);

/// The paths of one run, as the host resolves them.
pub struct Footprint(Vec<Place>);

struct Place {
    /// Without links, and ending at the first part that does not exist.
    path: PathBuf,
    is_folder: bool,
    is_behind_link: bool,
}

/// All that the runs so far are going to change.
#[derive(Default)]
pub struct Written {
    paths: BTreeSet<PathBuf>,
    has_folder: bool,
}

fn paths(module: &dyn Definition, arguments: &Map) -> Option<Vec<HostPath>> {
    let manual = module.manual()?;
    let given = |name: &str| {
        let option = manual.options.iter().find(|it| it.name() == name)?;
        let mut values = option.names.iter().rev().filter_map(|it| arguments.get(it));
        values.find(|value| !value.is_null())
    };
    let is_set = |name: &&str| given(name).is_some_and(|value| value.to_bool() != Some(false));
    if FAR_REACHING.iter().any(is_set) {
        return None;
    }
    let paths = (manual.about.touches)(&|name| given(name).map(Value::to_string))?;
    let is_plain = |path: &String| !path.contains('\0') && !path.split('/').contains(&"..");
    (paths.iter().all(is_plain)).then(|| paths.into_iter().map(HostPath::expanding).collect())
}

impl Footprints {
    /// `arguments` are rendered.
    pub fn add(&mut self, module: &dyn Definition, arguments: Option<Map>) {
        self.0.push(arguments.and_then(|it| paths(module, &it)));
    }

    pub fn probe(&self) -> Option<Batch> {
        let words = self
            .0
            .iter()
            .flatten()
            .flatten()
            .map(HostPath::word)
            .join(" ");
        (!words.is_empty())
            .then(|| Batch::reading(&format!("{}places {words}", include_str!("footprint.sh"))))
    }

    /// One for each run, in order; none at all if files with several names are among them.
    pub fn read(&self, mut replies: Replies) -> Vec<Option<Footprint>> {
        let printed = replies.take().map(|output| output.stdout);
        let printed = String::from_utf8(printed.unwrap_or_default()).unwrap_or_default();
        let mut fields = printed.split('\0');
        let link_counts = fields.next().unwrap_or_default();
        if link_counts.lines().any(|count| count != "1") {
            return Vec::new();
        }
        let mut place = |_| {
            let (given, found) = fields.next_tuple()?;
            let path = PathBuf::from(found.strip_prefix(['d', 'f'])?);
            Some(Place {
                is_folder: found.starts_with('d'),
                is_behind_link: !Path::new(given).starts_with(&path),
                path,
            })
        };
        let footprint = |paths: &Option<Vec<HostPath>>| {
            // Every path's fields are taken, also after one that leads to a link.
            let places = (0..paths.as_ref()?.len()).map(&mut place).collect_vec();
            places.into_iter().collect::<Option<_>>().map(Footprint)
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
