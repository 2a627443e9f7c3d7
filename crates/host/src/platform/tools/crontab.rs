//! A user's crontab, which only the program of that name may touch.

use crate::platform::{Claim, Query, operand, printf};
use crate::remote::quote;
use crate::{Change, Opaque, failure, text};
use kspray_data::error::Attempt;

/// Shell text that defines `table`, which is crontab for one user.
pub struct Crontab(String);

impl Crontab {
    /// By default that of the user who asks. Only root may name a user to crontab.
    pub fn of(user: Option<&str>) -> Self {
        let name = |user| format!(r#"[ "$(id -un)" = {user} ] || set -- -u {user} "$1"; "#);
        let name = user.map(quote).map(name).unwrap_or_default();
        Self(format!(
            r#"table() {{ {name}LC_ALL=C crontab "$@"; }}; table"#
        ))
    }

    /// It is empty if the user has none.
    pub fn list(&self) -> Query<String> {
        Query::new(format!("{} -l", self.0), |listed| {
            let complaint = text(&listed.stderr);
            let reasons = ["no crontab for", "No such file or directory"];
            let is_empty = reasons.iter().any(|reason| complaint.contains(reason));
            if listed.status > 1 || listed.status == 1 && !is_empty {
                return Err(failure("cannot read the crontab", &listed));
            }
            String::from_utf8(listed.stdout).attempt(|| "cannot read the crontab as text")
        })
    }

    /// It is applied only while the table is still as `listed`.
    pub fn replace(&self, listed: &str, table: &str) -> Change {
        // All tables share one lock, since a task may name its user or become it.
        let claim = Claim::on_output("crontab", &format!("{} -l", self.0), listed.as_bytes());
        Change::Opaque(Opaque {
            attempt: "cannot install the crontab".into(),
            script: format!("{} | {{ {} -; }}", printf(table.as_bytes()), self.0),
            claim: Some(claim),
        })
    }

    pub fn back_up(table: &str, path: &str) -> Change {
        let (table, path) = (printf(table.as_bytes()), operand(path));
        let script = format!("(umask 077; set -C; {table} >{path})");
        Change::opaque("cannot back up the crontab", script)
    }
}
