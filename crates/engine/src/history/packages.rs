//! Takes back what package managers did.

use std::collections::{HashMap, HashSet};

use super::reversal::{Item, Reversal};
use kspray_data::Result;
use kspray_host::{Change, Delta};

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
                let there = all.iter().filter(|it| it.is_there());
                installed.insert(database, there.map(|it| it.name.clone()).collect());
            }
            let now = installed.entry(database).or_default();
            let added = Vec::from_iter(change.adds.iter().filter(|it| now.remove(*it)).cloned());
            let removed = change.removes.iter().filter(|it| now.insert((*it).clone()));
            let removed = Vec::from_iter(removed.cloned());
            let reversed = [
                (!added.is_empty()).then(|| database.removal(&added)),
                (!removed.is_empty()).then(|| database.installation(&removed)),
            ];
            for packages in reversed.into_iter().flatten() {
                let wording = Delta::Packages(packages.clone().into()).wording();
                let change = Change::Program(packages.program);
                self.act(index, item, Some(wording), change);
            }
            if !added.is_empty() {
                let reason = "packages leave their configuration, accounts and data";
                self.leave(item, &format!("all of `{}`", item.step.task), reason);
            }
            if !item.step.replaced_packages.is_empty() {
                let replaced = item.step.replaced_packages.join(" ");
                self.leave(item, &replaced, "other versions are not put back");
            }
        }
        Ok(())
    }
}
