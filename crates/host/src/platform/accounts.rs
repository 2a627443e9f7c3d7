//! Users and groups, with the commands of shadow, busybox or libuser.

use super::steps::Steps;
use super::{Batch, Reading, Replies};
use crate::remote::quote;
use crate::{GroupChange, Profile, Program, Rows, Tools, UserChange, text};
use kspray_data::Result;

impl Reading for Rows {
    /// busybox has no getent.
    fn add_to(&self, batch: &mut Batch) {
        let database = self.database.name();
        let search = match self.key.as_deref().map(quote) {
            None => format!("cat /etc/{database}"),
            Some(key) => format!(
                "if [ -r /etc/{database} ]; then while IFS= read -r line; do case $line in {key}:* | *:x:{key}:*) printf '%s\\n' \"$line\"; break;; esac; done </etc/{database}; fi"
            ),
        };
        batch.add(&match self.key.as_deref().map(quote) {
            _ if self.is_local => search,
            None => format!("getent {database} 2>/dev/null || {search}"),
            Some(key) => format!(
                "if command -v getent >/dev/null; then getent {database} -- {key}; else {search}; fi"
            ),
        });
    }

    fn parse(&self, replies: &mut Replies) -> Result<Vec<String>> {
        let printed = text(&replies.take()?.stdout);
        Ok(printed.lines().map(String::from).collect())
    }
}

impl Steps {
    pub(super) fn group(&mut self, change: &GroupChange) {
        let way = &change.way;
        let numbered = |program, gid: Option<u32>| {
            let program = Program::new(program).option("-g", gid);
            program.arg_if(way.non_unique && gid.is_some(), "-o")
        };
        let limit = |key, number: Option<u32>| number.map(|number| format!("GID_{key}={number}"));
        let program = match (&change.before, change.after.map(|it| it.gid), change.tools) {
            (_, None, Tools::Shadow) => Program::new("groupdel").arg_if(way.force, "-f"),
            (_, None, Tools::Busybox) => Program::new("delgroup"),
            (_, None, Tools::Libuser) => Program::new("lgroupdel"),
            (None, Some(gid), Tools::Shadow) => (numbered("groupadd", gid))
                .arg_if(way.system, "-r")
                .option("-K", limit("MIN", way.gid_min))
                .option("-K", limit("MAX", way.gid_max)),
            (None, Some(gid), Tools::Busybox) => numbered("addgroup", gid).arg_if(way.system, "-S"),
            (None, Some(gid), Tools::Libuser) => {
                numbered("lgroupadd", gid).arg_if(way.system, "-r")
            }
            (Some(_), Some(gid), Tools::Libuser) => numbered("lgroupmod", gid),
            (Some(_), Some(gid), _) => numbered("groupmod", gid),
        };
        self.run(program.arg(&change.name));
    }

    pub(super) fn user(&mut self, change: &UserChange) {
        let (name, way) = (&change.name, &change.way);
        let Some(after) = &change.after else {
            let program = match change.tools {
                Tools::Libuser => Program::new("luserdel").arg_if(way.removes_home, "-r"),
                Tools::Busybox => Program::new("deluser").arg_if(way.removes_home, "--remove-home"),
                Tools::Shadow => {
                    (Program::new("userdel").arg_if(way.force, "-f")).arg_if(way.removes_home, "-r")
                }
            };
            return self.run(program.arg(name));
        };
        match &change.before {
            None => self.add_user(change, after),
            Some(before) => self.modify_user(change, before, after),
        }
        let [joined, left] = change.regrouping();
        for (groups, busybox, libuser) in [(joined, "addgroup", "-M"), (left, "delgroup", "-m")] {
            for group in groups {
                match change.tools {
                    Tools::Busybox => self.run(Program::new(busybox).args([name, group])),
                    Tools::Libuser => {
                        self.run(Program::new("lgroupmod").args([libuser, name, group]));
                    }
                    Tools::Shadow => {}
                }
            }
        }
        let is_local = change.tools == Tools::Libuser;
        // The hash goes through stdin, so that it is in no process list.
        match &after.hash {
            Some(hash) if is_local => {
                let program = Program::new("lpasswd").args(["-f", "0", name]);
                self.run(program.stdin(format!("{hash}\n")));
            }
            Some(hash) => {
                let program = Program::new("chpasswd").arg("-e");
                self.run(program.stdin(format!("{name}:{hash}\n")));
            }
            None => {}
        }
        if after.ages != [None; 5] {
            let ages = ["-m", "-M", "-W", "-I", "-E"].into_iter().zip(after.ages);
            let chage = Program::new(if is_local { "lchage" } else { "chage" });
            let chage = ages.fold(chage, |chage, (flag, days)| chage.option(flag, days));
            self.run(chage.arg(name));
        }
    }

    fn add_user(&mut self, change: &UserChange, after: &Profile) {
        let (way, home) = (&change.way, after.home.as_deref());
        if let Some((parent, _)) = home.and_then(|it| it.trim_end_matches('/').rsplit_once('/'))
            && way.makes_home
            && !parent.is_empty()
        {
            self.run(Program::new("mkdir").args(["-p", "--", parent]));
        }
        let basic = |program| {
            Program::new(program)
                .option("-u", after.uid)
                .option("-s", after.shell.as_ref())
                .option("-k", way.skeleton.as_ref().filter(|_| way.makes_home))
        };
        let primary = after.primary.as_ref().map(|group| &group.name);
        let groups = after.groups.as_ref().filter(|groups| !groups.is_empty());
        let umask = way.umask.as_ref().map(|mask| format!("UMASK={mask}"));
        let limit = |key, number: Option<u32>| number.map(|number| format!("UID_{key}={number}"));
        let program = match change.tools {
            Tools::Libuser => basic("luseradd")
                .option("-g", after.primary.as_ref().map(|group| group.gid))
                .option("-c", after.comment.as_ref())
                .option("-d", home)
                .arg_if(!way.makes_home, "-M")
                .arg_if(way.system, "-r"),
            Tools::Busybox => (basic("adduser").arg("-D"))
                .option("-G", primary)
                .option("-g", after.comment.as_ref())
                .option("-h", home)
                .arg_if(!way.makes_home, "-H")
                .arg_if(way.system, "-S"),
            Tools::Shadow => basic("useradd")
                .arg_if(way.non_unique && after.uid.is_some(), "-o")
                .option("-g", primary)
                .arg_if(primary.is_none() && way.has_namesake, "-N")
                .option("-G", groups.map(|groups| groups.join(",")))
                .option("-c", after.comment.as_ref())
                .option("-d", home)
                .option("-Z", way.seuser.as_ref())
                .option("-K", umask)
                .option("-K", limit("MIN", way.uid_min))
                .option("-K", limit("MAX", way.uid_max))
                .arg(if way.makes_home { "-m" } else { "-M" })
                .arg_if(way.system, "-r"),
        };
        self.run(program.arg(&change.name));
    }

    fn modify_user(&mut self, change: &UserChange, before: &Profile, after: &Profile) {
        let way = &change.way;
        let usermod = Program::new(match change.tools {
            Tools::Libuser => "lusermod",
            _ => "usermod",
        });
        // With `-a`, groups that could not be listed stay too.
        let [joined, left] = change.regrouping();
        let groups = match (change.tools, &after.groups) {
            (Tools::Shadow, Some(all)) if !left.is_empty() => Some(all.join(",")),
            (Tools::Shadow, _) if !joined.is_empty() => Some(joined.join(",")),
            _ => None,
        };
        let program = (usermod.clone().option("-u", after.uid))
            .option("-g", after.primary.as_ref().map(|group| group.gid))
            .option("-c", after.comment.as_ref())
            .option("-d", after.home.as_ref())
            .option("-s", after.shell.as_ref())
            .arg_if(way.non_unique && after.uid.is_some(), "-o")
            .arg_if(way.moves_home && after.home.is_some(), "-m")
            .arg_if(groups.is_some() && left.is_empty(), "-a")
            .option("-G", groups);
        if program != usermod {
            self.run(program.arg(&change.name));
        }
        let home = after.home.as_ref().or(before.home.as_ref());
        let Some(home) = home.filter(|_| way.makes_home) else {
            return;
        };
        let name = quote(&change.name);
        let skeleton = quote(way.skeleton.as_deref().unwrap_or("/etc/skel"));
        let umask = way.umask.as_deref().map_or(
            r#""$(sed -n 's/^UMASK[[:space:]]*//p' /etc/login.defs 2>/dev/null)""#.into(),
            quote,
        );
        let script = format!(
            r#"h={} m={umask}; [ -e "$h" ] || {{ mkdir -p -- "$h" && {{ [ ! -d {skeleton} ] || cp -RP {skeleton}/. "$h"; }} &&
chmod "$(printf %o $((0777 & ~0${{m:-22}})))" "$h" && chown -hR "$(id -u {name}):$(id -g {name})" "$h"; }}"#,
            quote(home)
        );
        self.shell(format!("cannot make {home}"), script);
    }
}
