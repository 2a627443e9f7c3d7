//! The commands that bring an account to what the task says.

use itertools::Itertools;

use super::{Current, PasswordUpdate, User};
use crate::prelude::*;
use crate::system::accounts::{Account, GroupEntry, Shadow, Tools};
use crate::system::common::{given, one_line, refuse};

fn names<'a>(groups: impl IntoIterator<Item = &'a GroupEntry>) -> String {
    groups.into_iter().map(|group| &group.name).join(",")
}

/// A password's hash without its lock.
fn bare(hash: &str) -> &str {
    hash.trim_start_matches('!')
}

fn lacking<'a>(groups: &'a [GroupEntry], among: &[GroupEntry]) -> Vec<&'a GroupEntry> {
    groups
        .iter()
        .filter(|group| among.iter().all(|other| other.name != group.name))
        .collect()
}

impl User {
    pub(super) fn delete(&self, plan: &mut Plan, current: &Current) {
        let program = match current.tools {
            Tools::Libuser => Program::new("luserdel").arg_if(self.remove, "-r"),
            Tools::Busybox => Program::new("deluser").arg_if(self.remove, "--remove-home"),
            Tools::Shadow => Program::new("userdel")
                .arg_if(self.force, "-f")
                .arg_if(self.remove, "-r"),
        };
        plan.run(program.arg(&self.name));
        plan.outcome
            .fields
            .merge(&map! { "force" => self.force, "remove" => self.remove });
    }

    /// The options that other programs lack, and whether each is given.
    pub(super) fn useradd_only(&self) -> [(&'static str, bool); 5] {
        [
            ("non_unique", self.non_unique),
            ("umask", self.umask.is_some()),
            ("seuser", self.seuser.is_some()),
            ("uid_min", self.uid_min.is_some()),
            ("uid_max", self.uid_max.is_some()),
        ]
    }

    pub(super) fn create(&self, plan: &mut Plan, current: &Current) -> Result<()> {
        plan.outcome
            .fields
            .merge(&map! { "system" => self.system, "create_home" => self.create_home });
        let primary = current.primary.as_ref().map(|group| &group.name);
        let parent = given(&self.home).and_then(|home| home.trim_end_matches('/').rsplit_once('/'));
        if let Some((parent, _)) =
            parent.filter(|(parent, _)| self.create_home && !parent.is_empty())
        {
            plan.run(Program::new("mkdir").args(["-p", "--", parent]));
        }
        let basic = |program| {
            Program::new(program)
                .option("-u", self.uid)
                .option("-s", given(&self.shell))
                .option("-k", given(&self.skeleton).filter(|_| self.create_home))
        };
        if self.local {
            plan.run(self.add_locally(basic("luseradd"), current.primary.as_ref())?);
            self.regroup_locally(plan, &current.others, []);
        } else if current.tools == Tools::Busybox {
            refuse("without useradd", &self.useradd_only())?;
            let program = basic("adduser")
                .arg("-D")
                .option("-G", primary)
                .option("-g", self.comment.as_ref())
                .option("-h", given(&self.home));
            plan.run(
                program
                    .arg_if(!self.create_home, "-H")
                    .arg_if(self.system, "-S")
                    .arg(&self.name),
            );
            for group in &current.others {
                plan.run(Program::new("addgroup").args([&self.name, &group.name]));
            }
        } else {
            let program = basic("useradd")
                .arg_if(self.non_unique && self.uid.is_some(), "-o")
                .option("-g", primary)
                .arg_if(primary.is_none() && current.has_namesake, "-N")
                .option(
                    "-G",
                    (!current.others.is_empty()).then(|| names(&current.others)),
                )
                .option("-c", self.comment.as_ref())
                .option("-d", given(&self.home))
                .option("-Z", given(&self.seuser))
                .option(
                    "-K",
                    given(&self.umask).map(|umask| format!("UMASK={umask}")),
                )
                .option("-K", self.uid_min.map(|number| format!("UID_MIN={number}")))
                .option("-K", self.uid_max.map(|number| format!("UID_MAX={number}")))
                .arg(if self.create_home { "-m" } else { "-M" })
                .arg_if(self.system, "-r");
            plan.run(program.arg(&self.name));
        }
        self.set_password(plan, "!", self.password.as_deref())?;
        self.set_ages(plan, None);
        Ok(())
    }

    pub(super) fn modify(
        &self,
        plan: &mut Plan,
        current: &Current,
        account: &Account,
    ) -> Result<()> {
        plan.outcome
            .fields
            .merge(&map! { "append" => self.append, "move_home" => self.move_home });
        let home = given(&self.home).filter(|home| *home != account.home);
        let uid = self.uid.filter(|uid| *uid != account.uid);
        let settings = [
            ("uid", "-u", uid.map(|uid| uid.to_string())),
            (
                "group",
                "-g",
                current
                    .primary
                    .as_ref()
                    .filter(|group| group.gid != account.gid)
                    .map(|group| group.gid.to_string()),
            ),
            (
                "comment",
                "-c",
                self.comment
                    .clone()
                    .filter(|comment| *comment != account.comment),
            ),
            ("home", "-d", home.map(String::from)),
            (
                "shell",
                "-s",
                self.shell.clone().filter(|shell| *shell != account.shell),
            ),
        ];
        let joining = lacking(&current.others, &current.memberships);
        let leaving = if self.append {
            Vec::new()
        } else {
            lacking(&current.memberships, &current.others)
        };
        let is_regrouping = !self.local && (!joining.is_empty() || !leaving.is_empty());
        if self.local {
            self.regroup_locally(plan, joining.iter().copied(), leaving.iter().copied());
        }
        if current.tools == Tools::Busybox {
            refuse(
                "for an existing user without usermod",
                &settings.map(|(name, _, value)| (name, value.is_some())),
            )?;
            for (program, groups) in [("addgroup", joining), ("delgroup", leaving)] {
                groups.iter().for_each(|group| {
                    plan.run(Program::new(program).args([&self.name, &group.name]))
                });
            }
        } else if is_regrouping || settings.iter().any(|(.., value)| value.is_some()) {
            let program = settings.into_iter().fold(
                Program::new(if self.local { "lusermod" } else { "usermod" }),
                |program, (_, flag, value)| program.option(flag, value),
            );
            let program = program
                .arg_if(self.non_unique && uid.is_some(), "-o")
                .arg_if(self.move_home && home.is_some(), "-m");
            let program = program
                .arg_if(is_regrouping && self.append, "-a")
                .option("-G", is_regrouping.then(|| names(&current.others)));
            plan.run(program.arg(&self.name));
        }
        if self.create_home && (home.is_some() || !current.has_home) {
            let (home, name) = (home.unwrap_or(&account.home), quote(&self.name));
            let skeleton = quote(given(&self.skeleton).unwrap_or("/etc/skel"));
            let umask = given(&self.umask).map_or(
                r#""$(sed -n 's/^UMASK[[:space:]]*//p' /etc/login.defs 2>/dev/null)""#.into(),
                quote,
            );
            let script = format!(
                r#"h={} m={umask}; [ -e "$h" ] || {{ mkdir -p -- "$h" && {{ [ ! -d {skeleton} ] || cp -RP {skeleton}/. "$h"; }} &&
chmod "$(printf %o $((0777 & ~0${{m:-22}})))" "$h" && chown -hR "$(id -u {name}):$(id -g {name})" "$h"; }}"#,
                quote(home)
            );
            plan.shell(format!("cannot make {home}"), script);
        }
        // A lock is no part of the password, so giving the same one again does not lift it.
        let is_other = |given: &str| {
            bare(given) != bare(&current.shadow.hash) || current.shadow.hash.is_empty()
        };
        self.set_password(
            plan,
            &current.shadow.hash,
            self.password
                .as_deref()
                .filter(|given| self.update_password == PasswordUpdate::Always && is_other(given)),
        )?;
        self.set_ages(plan, Some(&current.shadow));
        Ok(())
    }

    /// The hash goes through stdin, so that it is in no process list.
    fn set_password(&self, plan: &mut Plan, current: &str, given: Option<&str>) -> Result<()> {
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
        if hash != current && self.local {
            plan.run(
                Program::new("lpasswd")
                    .args(["-f", "0", &self.name])
                    .stdin(format!("{hash}\n")),
            );
        } else if hash != current {
            plan.run(
                Program::new("chpasswd")
                    .arg("-e")
                    .stdin(format!("{}:{hash}\n", self.name)),
            );
        }
        Ok(())
    }

    fn set_ages(&self, plan: &mut Plan, shadow: Option<&Shadow>) {
        type Age = fn(&Shadow) -> Option<i64>;
        let ages: [(_, _, Age); 5] = [
            ("-m", self.password_expire_min, |shadow| shadow.min_days),
            ("-M", self.password_expire_max, |shadow| shadow.max_days),
            ("-W", self.password_expire_warn, |shadow| shadow.warn_days),
            ("-I", self.password_expire_account_disable, |shadow| {
                shadow.inactive_days
            }),
            (
                "-E",
                self.expires
                    .map(|seconds| (seconds / 86400.0).floor() as i64),
                |shadow| shadow.expiry_day,
            ),
        ];
        let mut arguments = Vec::new();
        for (flag, wanted, current) in ages {
            let wanted = wanted
                .map(|days| days.max(-1))
                .filter(|days| shadow.is_none_or(|shadow| current(shadow).unwrap_or(-1) != *days));
            arguments.extend(
                wanted
                    .into_iter()
                    .flat_map(|days| [flag.to_owned(), days.to_string()]),
            );
        }
        if !arguments.is_empty() {
            plan.run(
                Program::new(if self.local { "lchage" } else { "chage" })
                    .args(arguments)
                    .arg(&self.name),
            );
        }
    }
}
