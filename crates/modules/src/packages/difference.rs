//! What a transaction did, whatever its manager printed.

use std::collections::BTreeSet;

use crate::prelude::*;
use crate::system::common::joined;
use kspray_host::{Package, text};

pub struct Difference {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Difference {
    /// Packages are named as rpm names them, or as pacman does.
    pub fn of_packages(before: &[Package], after: &[Package]) -> Self {
        let label = |it: &Package| match &*it.architecture {
            "" => format!("{} {}", it.name, it.version),
            architecture => format!("{}-{}.{architecture}", it.name, it.version),
        };
        Self::between([before, after].map(|all| all.iter().map(label).collect()))
    }

    /// From a list before and one after, with a package on each line.
    pub fn of_listings(before: &Output, after: &Output) -> Self {
        Self::between(
            [before, after].map(|it| text(&it.stdout).lines().map(String::from).collect()),
        )
    }

    fn between([before, after]: [BTreeSet<String>; 2]) -> Self {
        Self {
            added: after.difference(&before).cloned().collect(),
            removed: before.difference(&after).cloned().collect(),
        }
    }

    pub fn outcome(&self, context: &Context, fields: Map) -> Outcome {
        let mut outcome = Outcome::new(!self.added.is_empty() || !self.removed.is_empty(), fields);
        if context.diff && outcome.changed {
            let (before, after) = (joined(&self.removed), joined(&self.added));
            outcome.diffs.push(Diff::new("packages", before, after));
        }
        outcome
    }
}
