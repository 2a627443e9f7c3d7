//! `user`: an account, its groups, password and SSH key.

mod changes;

use itertools::Itertools;

use super::common::{Presence, given, not_an_option, without_nulls};
use crate::prelude::*;
use kspray_host::platform::tools::keygen;
use kspray_host::{Account, Change, Database, GroupEntry, Shadow, Tools};

choices! {
    pub enum PasswordUpdate { Always = "always", OnCreate = "on_create" }
}

options! {
    /// Adds, changes or removes a user.
    pub struct User {
        /// The login name.
        name | user: String,
        /// Whether the account exists.
        state: Presence = "present",
        /// Its number.
        uid: Option<u32>,
        /// Allow a number that another user has.
        non_unique: bool = false,
        /// The lowest number for a new user.
        uid_min: Option<u32>,
        /// The highest number for a new user.
        uid_max: Option<u32>,
        /// The description (GECOS).
        comment: Option<String>,
        /// The primary group.
        group: Option<String>,
        /// The other groups. An empty list leaves them all.
        groups: Option<Vec<String>>,
        /// Only add to `groups`, and leave none.
        append: bool = false,
        /// The login shell.
        shell: Option<String>,
        /// The home folder.
        home: Option<String>,
        /// Make the home folder if it is missing.
        create_home | createhome: bool = true,
        /// Move the old home folder to `home`.
        move_home: bool = false,
        /// What a new home folder starts with.
        skeleton: Option<String>,
        /// The umask for a new home folder.
        umask: Option<String>,
        /// Make a system account.
        system: bool = false,
        /// The SELinux user of a new account.
        seuser: Option<String>,
        /// The password's hash.
        password: Option<String>,
        /// Whether an existing account gets `password` too.
        update_password: PasswordUpdate = "always",
        /// Lock or unlock the password.
        password_lock: Option<bool>,
        /// Days before the password must be changed.
        password_expire_max: Option<i64>,
        /// Days before the password may be changed.
        password_expire_min: Option<i64>,
        /// Days of warning before it expires.
        password_expire_warn: Option<i64>,
        /// Days from its expiry until the account is disabled.
        password_expire_account_disable: Option<i64>,
        /// When the account expires, in seconds since 1970. A negative number means never.
        expires: Option<f64>,
        /// Remove the home folder with the account.
        remove: bool = false,
        /// Remove an account that is in use, or replace an existing SSH key.
        force: bool = false,
        /// Make an SSH key if there is none.
        generate_ssh_key: bool = false,
        /// The key's type.
        ssh_key_type: String = "rsa",
        /// The key's size.
        ssh_key_bits: Option<u32>,
        /// The key's file, from the home folder. The default is .ssh/id_TYPE.
        ssh_key_file: Option<String>,
        /// The key's comment.
        ssh_key_comment: Option<String>,
        /// The key's passphrase.
        ssh_key_passphrase: Option<Secret>,
        /// Change the host's own files with libuser's commands, whatever a directory says.
        local: bool = false,
        /// For macOS only, as in Ansible.
        hidden: Moot<bool>,
        /// For BSD only, as in Ansible.
        login_class: Moot<String>,
        /// For Solaris only, as in Ansible.
        role: Moot<String>,
        /// For Solaris only, as in Ansible.
        profile: Moot<String>,
        /// For Solaris only, as in Ansible.
        authorization: Moot<String>,
    }
}

/// From 2.22, the result has the groups that the user is in. Listing all groups can be slow.
fn tells_memberships(context: &Context) -> bool {
    context.is_result_read && context.dialect().has_uniform_results()
}

/// What the host knows of the user, and of the groups that the task names.
struct Current {
    account: Option<Account>,
    shadow: Shadow,
    has_home: bool,
    /// The groups that list the user, if they matter.
    memberships: Option<Vec<String>>,
    primary: Option<GroupEntry>,
    others: Vec<GroupEntry>,
    /// The group that is named like the user.
    namesake: Option<GroupEntry>,
    tools: Tools,
}

built_in!(User);

impl Module for User {
    const ABOUT: About = About::new(
        "ansible.builtin.user",
        "name: deploy\ngroups: [adm]\nshell: /bin/bash",
    )
    .manner(Manner::Probes)
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let name = not_an_option("name", &self.name)?;
        let (mut current, mut key) = self.look(context).await?;
        let mut plan = Plan::reporting(map! { "name" => name, "state" => self.state.as_str() });
        plan.outcome
            .fields
            .merge(&match (self.state, &current.account) {
                (Presence::Absent, None) => Map::new(),
                (Presence::Absent, _) => map! { "force" => self.force, "remove" => self.remove },
                (_, None) => map! { "system" => self.system, "create_home" => self.create_home },
                _ => map! { "append" => self.append, "move_home" => self.move_home },
            });
        if let Some(mut change) = self.change(&current, self.state == Presence::Present)? {
            // useradd refuses an SELinux user where SELinux is off.
            let selinux =
                (change.way.seuser.as_ref()).map(|_| Exists::at("/sys/fs/selinux/enforce"));
            if context.probe(&selinux).await? == Some(false) {
                change.way.seuser = None;
            }
            plan.add(Change::User(change));
        }
        let mut outcome = plan.apply(context).await?;
        if self.state == Presence::Absent {
            return Ok(outcome);
        }
        if outcome.changed && context.sees_changes() {
            (current, key) = self.look(context).await?;
        }
        let Some(account) = &current.account else {
            return Ok(outcome);
        };
        outcome.fields.merge(&without_nulls(map! {
            "uid" => account.uid,
            "group" => account.gid,
            "comment" => &account.comment,
            "home" => &account.home,
            "shell" => &account.shell,
            "groups" => match &current.memberships {
                Some(groups) if tells_memberships(context) => Some(groups.iter().sorted().join(",")),
                _ => self.groups.as_ref().map(|groups| groups.join(",")),
            },
            "password" => self.password.as_ref().map(|_| "NOT_LOGGING_PASSWORD"),
        }));
        if self.generate_ssh_key {
            self.provide_key(context, account, key, &mut outcome)
                .await?;
        }
        Ok(outcome)
    }
}

impl User {
    /// Also gives the public key and its fingerprint, if a key is wanted and there.
    async fn look(&self, context: &Context) -> Result<(Current, Option<String>)> {
        let is_present = self.state == Presence::Present;
        let others = self.groups.iter().flatten().map(|group| group.trim());
        let others = others.filter(|group| is_present && !group.is_empty());
        let primary = given(&self.group).filter(|_| is_present);
        let named = primary.into_iter().chain(others).collect_vec();
        let name = Some(self.name.as_str());
        let key = self.generate_ssh_key.then(|| self.key_file());
        let entry_of = |group: &&str| Database::Group.rows(Some(group), false);
        let probe = (
            (
                Database::Passwd.rows(name, self.local),
                Database::Shadow.rows(name, self.local),
                Database::Group.rows(name, false),
            ),
            keygen::in_home(&self.name, key.as_deref()),
            (self.groups.is_some() || !is_present || tells_memberships(context))
                .then(|| Database::Group.rows(None, self.local)),
            named.iter().map(entry_of).collect_vec(),
            Which::is("useradd"),
        );
        let ((account, shadow, namesake), (has_home, key), all_groups, found, useradd) =
            context.probe(&probe).await?;
        let mut groups = Vec::new();
        for (name, output) in named.iter().zip(&found) {
            groups.push(match GroupEntry::read(output) {
                Some(group) => group,
                // An earlier task would have made it.
                None if !context.sees_changes() => GroupEntry {
                    name: name.to_string(),
                    gid: u32::MAX,
                    members: Vec::new(),
                },
                None => bail!("Group {name} does not exist"),
            });
        }
        let account = Account::read(&account);
        // In a plan, the host knows neither a new user nor a new home.
        let has_home = has_home
            || match account.as_ref().filter(|_| context.is_planning) {
                Some(account) => context.probe(&Exists::at(&account.home)).await?,
                None => false,
            };
        let listing = |rows: Vec<String>| {
            let all = GroupEntry::read_all(&rows).into_iter();
            let own = all.filter(|group| group.members.contains(&self.name));
            own.map(|group| group.name).collect()
        };
        let current = Current {
            account,
            shadow: Shadow::read(&shadow),
            has_home,
            memberships: all_groups.map(listing),
            primary: primary.map(|_| groups.remove(0)),
            others: groups,
            namesake: GroupEntry::read(&namesake),
            tools: Tools::choose(self.local, useradd.is_some()),
        };
        Ok((current, key))
    }

    fn key_file(&self) -> String {
        given(&self.ssh_key_file)
            .map_or_else(|| format!(".ssh/id_{}", self.ssh_key_type), String::from)
    }

    async fn provide_key(
        &self,
        context: &Context,
        account: &Account,
        mut key: Option<String>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let path = std::path::Path::new(&account.home).join(self.key_file());
        let path = path.to_string_lossy().into_owned();
        if self.force || key.is_none() {
            let pair = keygen::Pair {
                kind: &self.ssh_key_type,
                bits: self.ssh_key_bits,
                comment: self.ssh_key_comment.as_deref(),
                passphrase: self.ssh_key_passphrase.as_deref(),
            };
            let mut plan = Plan::new();
            plan.add(pair.generate(&path, Some([account.uid, account.gid])));
            outcome.changed |= plan.apply(context).await?.changed;
            key = self.look(context).await?.1;
        }
        let mut lines = key.as_deref().unwrap_or_default().lines();
        outcome.fields.merge(&map! { "ssh_key_file" => path, "ssh_public_key" => lines.next(), "ssh_fingerprint" => lines.next() });
        Ok(())
    }
}
