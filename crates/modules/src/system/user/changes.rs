//! How an account differs from what the task says.

use itertools::Itertools;

use super::{Current, PasswordUpdate, User};
use crate::prelude::*;
use crate::system::common::{given, one_line, refuse};
use kspray_host::{Account, Ages, Profile, Tools, UserChange, UserWay};

/// A password's hash without its lock.
fn bare(hash: &str) -> &str {
    hash.trim_start_matches('!')
}

impl Current {
    fn profile(&self, account: &Account) -> Profile {
        let mut profile = Profile::of(account, &self.shadow, self.memberships.clone());
        let namesake = self.namesake.clone().filter(|it| it.gid == account.gid);
        profile.primary = namesake.or(profile.primary);
        profile
    }
}

impl User {
    /// `None` if all is as it should be.
    pub(super) fn change(&self, current: &Current, is_present: bool) -> Result<Option<UserChange>> {
        let owned = |option| given(option).map(String::from);
        let mut change = UserChange {
            name: self.name.clone(),
            tools: current.tools,
            before: current.account.as_ref().map(|it| current.profile(it)),
            after: None,
            way: UserWay {
                non_unique: self.non_unique,
                system: self.system,
                force: self.force,
                makes_home: self.create_home,
                moves_home: self.move_home,
                removes_home: self.remove,
                has_namesake: current.namesake.is_some(),
                skeleton: owned(&self.skeleton),
                umask: owned(&self.umask),
                seuser: owned(&self.seuser),
                uid_min: self.uid_min,
                uid_max: self.uid_max,
            },
        };
        let wanted = Profile {
            uid: self.uid,
            primary: current.primary.clone(),
            comment: self.comment.clone(),
            home: owned(&self.home),
            shell: owned(&self.shell),
            groups: (self.groups.as_ref())
                .map(|_| current.others.iter().map(|it| it.name.clone()).collect()),
            hash: None,
            ages: self.ages(),
        };
        change.after = match &current.account {
            None if !is_present => return Ok(None),
            Some(_) if !is_present => None,
            None => Some(self.new_profile(wanted, current.tools)?),
            Some(account) => {
                let after = self.differences(wanted, current, account)?;
                change.way.makes_home &= after.home.is_some() || !current.has_home;
                if after == Profile::default() && !change.way.makes_home {
                    return Ok(None);
                }
                Some(after)
            }
        };
        Ok(Some(change))
    }

    fn new_profile(&self, wanted: Profile, tools: Tools) -> Result<Profile> {
        let useradd_only = [
            ("non_unique", self.non_unique),
            ("umask", self.umask.is_some()),
            ("seuser", self.seuser.is_some()),
            ("uid_min", self.uid_min.is_some()),
            ("uid_max", self.uid_max.is_some()),
        ];
        match tools {
            Tools::Libuser => refuse("with `local`", &useradd_only)?,
            Tools::Busybox => refuse("without useradd", &useradd_only)?,
            Tools::Shadow => {}
        }
        Ok(Profile {
            hash: self.new_hash("!", self.password.as_deref())?,
            ..wanted
        })
    }

    fn differences(
        &self,
        wanted: Profile,
        current: &Current,
        account: &Account,
    ) -> Result<Profile> {
        let (shadow, memberships) = (&current.shadow, current.memberships.iter().flatten());
        let groups = wanted.groups.map(|named| {
            let kept = memberships.clone().filter(|_| self.append).cloned();
            kept.chain(named).unique().collect_vec()
        });
        // A lock is no part of the password, so giving the same one again does not lift it.
        let password = self.password.as_deref().filter(|given| {
            self.update_password == PasswordUpdate::Always
                && (bare(given) != bare(&shadow.hash) || shadow.hash.is_empty())
        });
        let after = Profile {
            uid: wanted.uid.filter(|uid| *uid != account.uid),
            primary: wanted.primary.filter(|group| group.gid != account.gid),
            comment: wanted.comment.filter(|it| *it != account.comment),
            home: wanted.home.filter(|it| *it != account.home),
            shell: self.shell.clone().filter(|it| *it != account.shell),
            groups: groups.filter(|all| !all.iter().sorted().eq(memberships.sorted().dedup())),
            hash: self.new_hash(&shadow.hash, password)?,
            ages: std::array::from_fn(|it| wanted.ages[it].filter(|days| *days != shadow.ages[it])),
        };
        if current.tools == Tools::Busybox {
            let settings = [
                ("uid", after.uid.is_some()),
                ("group", after.primary.is_some()),
                ("comment", after.comment.is_some()),
                ("home", after.home.is_some()),
                ("shell", after.shell.is_some()),
            ];
            refuse("for an existing user without usermod", &settings)?;
        }
        Ok(after)
    }

    fn new_hash(&self, current: &str, given: Option<&str>) -> Result<Option<String>> {
        let hash = one_line("password", given.unwrap_or(current))?;
        let hash = match self.password_lock {
            Some(true) if !hash.starts_with('!') => format!("!{hash}"),
            // Unlocking an empty password would let anyone in.
            Some(false) if !bare(hash).is_empty() => bare(hash).into(),
            _ => hash.into(),
        };
        if hash.contains(':') {
            bail!("`password` must be a hash, which has no colon");
        }
        Ok((hash != current).then_some(hash))
    }

    fn ages(&self) -> Ages<Option<i64>> {
        let ages = [
            self.password_expire_min,
            self.password_expire_max,
            self.password_expire_warn,
            self.password_expire_account_disable,
            (self.expires).map(|seconds| (seconds / 86400.0).floor() as i64),
        ];
        ages.map(|days| days.map(|days| days.max(-1)))
    }
}
