//! Takes back what package managers did.

use std::collections::{HashMap, HashSet};

use super::reversal::{Item, Reversal};
use kspray_data::Result;
use kspray_host::{Change, Delta, Wording};

impl Reversal {
    pub(super) async fn reverse_packages(&mut self, items: &[Item<'_>]) -> Result<()> {
        let mut installed: HashMap<_, HashSet<String>> = HashMap::new();
        for (index, item) in items.iter().enumerate().rev() {
            let Delta::Packages(change) = item.delta else {
                continue;
            };
            let database = &change.database;
            if !installed.contains_key(database) {
                let all = self.probe(item.step.way, database).await?;
                let there = all
                    .iter()
                    .filter(|it| it.is_there())
                    .map(|it| it.name.clone());
                installed.insert(database, there.collect());
            }
            let now = installed.entry(database).or_default();
            let added = Vec::from_iter(change.adds.iter().filter(|it| now.remove(*it)).cloned());
            let removed = Vec::from_iter(
                change
                    .removes
                    .iter()
                    .filter(|it| now.insert((*it).clone()))
                    .cloned(),
            );
            let reversed = [
                (!added.is_empty()).then(|| database.removal(&added)),
                (!removed.is_empty()).then(|| database.installation(&removed)),
            ];
            for packages in reversed.into_iter().flatten() {
                let Wording { direction, text } =
                    Delta::Packages(packages.clone().into()).wording();
                self.act(
                    index,
                    item,
                    Some((direction, text)),
                    Change::Program(packages.program),
                );
            }
            if !added.is_empty() {
                self.leave(
                    item,
                    &format!("all of `{}`", item.step.task),
                    "packages leave their configuration, accounts and data",
                );
            }
            if !item.step.replaced_packages.is_empty() {
                self.leave(
                    item,
                    &item.step.replaced_packages.join(" "),
                    "other versions are not put back",
                );
            }
        }
        Ok(())
    }
}
