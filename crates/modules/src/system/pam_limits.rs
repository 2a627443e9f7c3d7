//! `pam_limits`: one resource limit in limits.conf.

use itertools::Itertools;

use super::common::{given, head_and_tail, joined, one_line, text_file};
use crate::prelude::*;

choices! {
    pub enum Kind { Hard = "hard", Soft = "soft", Both = "-" }
}

choices! {
    pub enum Item {
        Core = "core", Data = "data", FileSize = "fsize", LockedMemory = "memlock", OpenFiles = "nofile", Resident = "rss",
        Stack = "stack", Cpu = "cpu", Processes = "nproc", AddressSpace = "as", Logins = "maxlogins", SystemLogins = "maxsyslogins",
        Priority = "priority", Locks = "locks", Signals = "sigpending", Queues = "msgqueue", Nice = "nice", RealTime = "rtprio", Chroot = "chroot",
    }
}

options! {
    /// Sets a resource limit for login sessions.
    pub struct PamLimits {
        /// A user, `@group`, `*` or range of ids.
        domain: String,
        /// Which bound to set. `-` is both.
        limit_type: Kind,
        /// The resource.
        limit_item: Item,
        /// A number, or `unlimited`.
        value: String,
        /// Keep the present value if it is higher.
        use_max: bool = false,
        /// Keep the present value if it is lower.
        use_min: bool = false,
        /// A comment for the line.
        comment: Option<String>,
        /// The file.
        dest: HostPath = "/etc/security/limits.conf",
        /// Keep a dated copy of the old file.
        backup: bool = false,
    }
}

impl PamLimits {
    fn amount(&self, value: &str) -> Result<i64> {
        let is_niceness = matches!(self.limit_item, Item::Nice | Item::Priority);
        match value.parse() {
            Ok(number @ -20..20) if is_niceness => Ok(number),
            _ if is_niceness => bail!(
                "the value of `{}` must be from -20 to 19, not `{value}`",
                self.limit_item.as_str()
            ),
            Ok(number @ 0..) => Ok(number),
            _ if ["unlimited", "infinity", "-1"].contains(&value) => Ok(i64::MAX),
            _ => bail!(
                "a limit must be a number from 0, `unlimited`, `infinity` or -1, not `{value}`"
            ),
        }
    }
}

built_in!(PamLimits);

impl Planned for PamLimits {
    const ABOUT: About = About::new(
        "community.general.pam_limits",
        "domain: '*'\nlimit_type: soft\nlimit_item: nofile\nvalue: 65536",
    )
    .for_linux();
    type Probe = Look;

    fn probe(&self) -> Look {
        text_file(&self.dest)
    }

    fn plan(&self, file: Found) -> Result<Plan> {
        if self.use_max && self.use_min {
            bail!("`pam_limits` takes `use_max` or `use_min`, not both");
        }
        let key = [
            &*self.domain,
            self.limit_type.as_str(),
            self.limit_item.as_str(),
        ];
        let wanted = self.amount(&self.value)?;
        let entry = |old_comment: Option<&str>| -> Result<String> {
            let comment = given(&self.comment).or(old_comment);
            let comment = comment.map(|it| format!("\t#{it}")).unwrap_or_default();
            let line = format!("{}\t{}{comment}", key.join("\t"), self.value);
            one_line("domain` and `comment", &line).map(String::from)
        };
        let (mut lines, mut own) = (Vec::new(), None);
        for line in file.text()?.lines() {
            let (setting, comment) = head_and_tail(line, "#");
            let mut line = line.to_owned();
            if let [domain, kind, item, value] = setting.split_whitespace().collect_vec()[..]
                && [domain, kind, item] == key
            {
                let current = self.amount(value)?;
                if !(value == self.value
                    || self.use_max && current >= wanted
                    || self.use_min && current <= wanted)
                {
                    line = entry(comment)?;
                }
                own = Some(line.clone());
            }
            lines.push(line);
        }
        let own = match own {
            Some(line) => line,
            None => lines.push_mut(entry(None)?).clone(),
        };
        let mut plan = Plan::reporting(map! { "msg" => own + "\n" });
        if !file.text()?.lines().eq(&lines) {
            plan.write(Write::new(&file, joined(lines)).backup(self.backup))?;
        }
        Ok(plan)
    }
}
