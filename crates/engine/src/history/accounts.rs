//! Takes back the deltas of users and groups.

use std::collections::HashMap;

use itertools::Itertools;

use super::reversal::{Item, Reversal};
use kspray_data::Result;
use kspray_data::checksum::sha1;
use kspray_host::{
    Account, Change, Content, Database, Delta, GroupChange, GroupEntry, GroupNumber, Profile,
    Shadow, Tools, Undoing, UserChange, UserWay, text,
};

/// What a field is to be set to, if anything. An error if someone else has set it.
fn back<T: PartialEq + Clone>(
    now: &mut Option<T>,
    before: &Option<T>,
    after: &Option<T>,
) -> Result<Option<T>, ()> {
    match after {
        Some(_) if now == after => {
            now.clone_from(before);
            Ok(before.clone())
        }
        Some(_) if now != before => Err(()),
        _ => Ok(None),
    }
}

/// What takes `now` from `after` back to `before`.
fn reverse(
    change: &UserChange,
    now: &mut Profile,
    before: &Profile,
    after: &Profile,
) -> Result<Profile, ()> {
    let number = |group: &Option<GroupEntry>| group.as_ref().map(|it| GroupEntry::numbered(it.gid));
    let mut ages = [None; 5];
    for (index, age) in ages.iter_mut().enumerate() {
        let (before, after) = (&before.ages[index], &after.ages[index]);
        *age = back(&mut now.ages[index], before, after)?;
    }
    let [joined, left] = change.regrouping();
    let present = now.groups.iter().flatten().map(String::as_str);
    let groups = present.filter(|it| !joined.contains(it)).chain(left);
    let groups = Some(groups.unique().map(String::from).collect());
    let is_regrouped = std::mem::replace(&mut now.groups, groups) != now.groups;
    let (old_primary, new_primary) = (number(&before.primary), number(&after.primary));
    Ok(Profile {
        uid: back(&mut now.uid, &before.uid, &after.uid)?,
        primary: back(&mut now.primary, &old_primary, &new_primary)?,
        comment: back(&mut now.comment, &before.comment, &after.comment)?,
        home: back(&mut now.home, &before.home, &after.home)?,
        shell: back(&mut now.shell, &before.shell, &after.shell)?,
        groups: now.groups.clone().filter(|_| is_regrouped),
        hash: None,
        ages,
    })
}

/// The accounts as the reversals so far would leave them.
#[derive(Default)]
struct Known {
    users: HashMap<String, Option<Profile>>,
    groups: HashMap<String, Option<GroupEntry>>,
}

impl Reversal {
    pub(super) async fn reverse_accounts(&mut self, items: &[Item<'_>]) -> Result<()> {
        let mut known = Known::default();
        for (index, item) in items.iter().enumerate().rev() {
            match item.delta {
                Delta::User(change) => self.reverse_user(index, item, change, &mut known).await?,
                Delta::Group(change) => self.reverse_group(index, item, change, &mut known).await?,
                _ => {}
            }
        }
        Ok(())
    }

    async fn reverse_group(
        &mut self,
        index: usize,
        item: &Item<'_>,
        change: &GroupChange,
        known: &mut Known,
    ) -> Result<()> {
        let name = &change.name;
        let now = match known.groups.get(name) {
            Some(now) => now.clone(),
            None => {
                let rows = Database::Group.rows(Some(name), change.tools == Tools::Libuser);
                GroupEntry::read(&self.probe(item.step.way, &rows).await?)
            }
        };
        let [gid, old] = [&now, &change.before].map(|side| side.as_ref().map(|it| it.gid));
        let is_as_left = change.after.map_or(gid.is_none(), |after| {
            gid.is_some() && after.gid.is_none_or(|it| Some(it) == gid)
        });
        known.groups.insert(name.clone(), change.before.clone());
        if gid == old {
            return Ok(());
        }
        let what = format!("the group {name}");
        if !is_as_left {
            self.conflict(item, &what);
            return Ok(());
        }
        if change.after.is_none() && change.before.iter().any(|it| !it.members.is_empty()) {
            self.leave(item, &what, "its members are not added again");
        }
        let reversed = GroupChange {
            before: now,
            after: old.map(|gid| GroupNumber { gid: Some(gid) }),
            way: Default::default(),
            ..change.clone()
        };
        // userdel takes a group along that is named like the user.
        let may_be_gone = old.is_none() && known.users.get(name).is_some_and(Option::is_none);
        match may_be_gone {
            true => self.act_if_there(index, item, reversed),
            false => self.act_on(index, item, Change::Group(reversed)),
        }
        Ok(())
    }

    async fn profile(&self, way: usize, change: &UserChange) -> Result<Option<Profile>> {
        let (name, is_local) = (Some(&*change.name), change.tools == Tools::Libuser);
        let rows = (
            Database::Passwd.rows(name, is_local),
            Database::Shadow.rows(name, is_local),
            Database::Group.rows(None, is_local),
        );
        let (passwd, shadow, groups) = self.probe(way, &rows).await?;
        let groups = GroupEntry::read_all(&groups).into_iter();
        let groups = groups
            .filter(|it| it.members.contains(&change.name))
            .map(|it| it.name);
        let profile =
            |account| Profile::of(&account, &Shadow::read(&shadow), Some(groups.collect()));
        Ok(Account::read(&passwd).map(profile))
    }

    async fn reverse_user(
        &mut self,
        index: usize,
        item: &Item<'_>,
        change: &UserChange,
        known: &mut Known,
    ) -> Result<()> {
        let (name, way) = (&change.name, item.step.way);
        let what = format!("the user {name}");
        let now = match known.users.get(name) {
            Some(now) => now.clone(),
            None => self.profile(way, change).await?,
        };
        let slot = item.kept.as_ref().map(|kept| Content::of(&kept.slot));
        let old_hash = self.probe(way, &slot).await?.flatten();
        let old_hash = old_hash.map(|bytes| text(&bytes));
        let mut reversed = UserChange {
            before: now.clone(),
            after: None,
            way: UserWay {
                moves_home: change.way.moves_home,
                ..UserWay::default()
            },
            ..change.clone()
        };
        known.users.insert(name.clone(), now.clone());
        match (now, &change.before, &change.after) {
            (None, None, _) => {}
            (Some(now), None, after)
                if after
                    .iter()
                    .all(|it| it.uid.is_none_or(|uid| Some(uid) == now.uid)) =>
            {
                known.users.insert(name.clone(), None);
                self.act_on(index, item, Change::User(reversed));
                if let Some(home) = now.home.filter(|_| change.way.makes_home) {
                    self.expect_gone(item, &home);
                    let removal = Change::Undoing(Undoing::RemoveHome(home));
                    self.act(index, item, None, removal);
                }
            }
            (None, Some(before), None) => {
                if let Some(group) = before.primary.as_ref().filter(|it| it.name == *name) {
                    let removal = GroupChange {
                        name: name.clone(),
                        tools: change.tools,
                        before: Some(GroupEntry::numbered(group.gid)),
                        after: None,
                        way: Default::default(),
                    };
                    self.reverse_group(index, item, &removal, known).await?;
                }
                if change.way.removes_home {
                    self.leave(item, &what, "its home is not kept");
                } else if old_hash.is_none() {
                    self.leave(item, &what, "its password is not kept");
                }
                reversed.after = Some(Profile {
                    hash: old_hash,
                    ..before.clone()
                });
                let mut restored = before.clone();
                restored.primary = restored.primary.map(|it| GroupEntry::numbered(it.gid));
                known.users.insert(name.clone(), Some(restored));
                self.act_on(index, item, Change::User(reversed));
            }
            (Some(now), Some(before), None) if now.uid == before.uid => {}
            (Some(mut now), Some(before), Some(after)) => {
                let set = item.kept.as_ref().and_then(|kept| kept.checksum.clone());
                let is_ours =
                    set.is_some() && set == now.hash.as_ref().map(|it| sha1(it.as_bytes()));
                let reversal = reverse(change, &mut now, before, after).ok();
                let hash_fits =
                    set.is_none() || is_ours || now.hash == old_hash || old_hash.is_none();
                let Some(mut profile) = reversal.filter(|_| hash_fits) else {
                    self.conflict(item, &what);
                    return Ok(());
                };
                if is_ours && old_hash.is_none() {
                    self.leave(item, &what, "its old password is not kept");
                }
                profile.hash = old_hash.filter(|_| is_ours);
                now.hash = profile.hash.clone().or(now.hash);
                known.users.insert(name.clone(), Some(now));
                if profile != Profile::default() {
                    reversed.after = Some(profile);
                    self.act_on(index, item, Change::User(reversed));
                }
            }
            _ => self.conflict(item, &what),
        }
        Ok(())
    }
}
