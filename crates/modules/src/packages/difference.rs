//! What a transaction did, whatever its manager printed.

use std::collections::BTreeSet;

use crate::prelude::*;
use crate::system::common::joined;
use kspray_host::text;

pub struct Difference {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Difference {
    /// From two lists with a package on each line.
    pub fn between(before: &Output, after: &Output) -> Self {
        let set = |output: &Output| -> BTreeSet<_> {
            text(&output.stdout)
                .lines()
                .filter(|line| !line.starts_with("gpg-pubkey-"))
                .map(String::from)
                .collect()
        };
        let (before, after) = (set(before), set(after));
        Self {
            added: after.difference(&before).cloned().collect(),
            removed: before.difference(&after).cloned().collect(),
        }
    }

    pub fn outcome(&self, context: &Context, fields: Map) -> Outcome {
        let mut outcome = Outcome::new(!self.added.is_empty() || !self.removed.is_empty(), fields);
        if context.diff && outcome.changed {
            outcome.diffs.push(Diff::new(
                "packages",
                joined(&self.removed),
                joined(&self.added),
            ));
        }
        outcome
    }
}
