//! Commands that outlive the connection. Each has a private folder on the host.

use itertools::Itertools;
use jiff::Timestamp;

use crate::platform::{Query, printf};
use crate::remote::{Command, Output, Session, quote};
use crate::{HostPath, text};
use kspray_data::Result;
use kspray_data::error::Attempt;

/// Starts a program in a session of its own. macOS has Perl and no `setsid`.
const DETACHED: &str = r#"detached() { command -v setsid >/dev/null && exec setsid "$@"; exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; }
"#;

/// Its content is the controller's, and is stored as it comes.
pub const RECORD: &str = "job.json";

pub struct Work {
    pub command: Command,
    /// A folder, of which the command gets its own copy.
    pub files: Option<String>,
    /// In seconds.
    pub limit: u64,
}

impl Work {
    /// Shell text that leaves it running, with its watcher, in the folder `$job`.
    fn detaching(self) -> String {
        let Command { script, stdin, .. } = self.command;
        let work = match stdin.is_empty() {
            true => script,
            false => format!("{} | {{ {script}\n}}", printf(&stdin)),
        };
        let (limit, work, watcher) = (self.limit, quote(&work), include_str!("job.sh"));
        let watcher = quote(&format!("limit={limit} work={work}\n{DETACHED}{watcher}"));
        let copy = |files: String| format!(r#"cp -R {} "$job/files" && "#, quote(&files));
        let copy = self.files.map(copy).unwrap_or_default();
        // The text goes through a pipe, so that it is in no file and no process list.
        // The inner `&` comes after `detached`, so that the job has left this session when the request ends.
        format!(
            r#"{DETACHED}{copy}printf %s {watcher} | detached sh -c 'job=$1 text=$(cat); eval "$text" &' sh "$job" >/dev/null 2>&1"#
        )
    }
}

/// Makes the job's folder and starts its work, if it has any. Gives the folder's whole path.
pub async fn start(
    folder: &HostPath,
    record: &[u8],
    work: Option<Work>,
    environment: &[(String, String)],
    session: &Session,
) -> Result<String> {
    let (record, folder) = (printf(record), folder.word());
    let work = work.map(Work::detaching).unwrap_or_default();
    let script = format!(
        r#"job={folder}; case $job in /*) ;; *) job=$PWD/$job;; esac
        (umask 077 && mkdir -p "$job" && {record} >"$job/{RECORD}") || exit; printf %s "$job"
        {work}"#
    );
    let output = session.run(&Command::new(script, environment)).await?;
    Ok(text(&output.or_fail("cannot start the job")?.stdout))
}

/// Does nothing if a task has cleaned the job up.
pub async fn replace_record(folder: &str, record: &[u8], session: &Session) -> Result<()> {
    let (folder, record) = (quote(folder), printf(record));
    let script = format!(
        "cd {folder} 2>/dev/null || exit 0; umask 077; {record} >ending && mv ending {RECORD}"
    );
    let output = session.script(&script).await?;
    output.or_fail("the host refused").map(drop)
}

pub struct End {
    pub status: i32,
    /// Its start and its end.
    pub times: [Timestamp; 2],
    /// It was killed at its limit.
    pub is_late: bool,
}

/// How a job has ended, if it has, and then its stdout and its stderr.
pub fn ending(folder: &HostPath) -> (Query<Option<End>>, Query<Output>) {
    let (unreadable, folder) = (format!("cannot read the job in {folder}"), folder.word());
    let end = format!(
        r#"ended=; [ ! -e {folder}/end ] || {{ ended=yes; cat {folder}/end; [ ! -e {folder}/late ]; }}"#
    );
    let parse = move |output: Output| {
        let printed = text(&output.stdout);
        let read = || {
            let (status, start, end) = printed.split_whitespace().collect_tuple()?;
            Some(End {
                status: status.parse().ok()?,
                times: [moment(start)?, moment(end)?],
                is_late: output.status != 0,
            })
        };
        let end = (!printed.is_empty()).then(|| read().attempt(|| &unreadable));
        end.transpose()
    };
    let printed = format!(r#"[ "$ended" ] && {{ cat {folder}/stdout; cat {folder}/stderr >&2; }}"#);
    (Query::new(end, parse), Query::output(printed))
}

/// What `date +%s.%N` printed. That of BSD or busybox may not know `%N`.
pub fn moment(printed: &str) -> Option<Timestamp> {
    let (second, fraction) = printed.split_once('.').unwrap_or((printed, ""));
    Timestamp::new(second.parse().ok()?, fraction.parse().unwrap_or(0)).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_moment_keeps_its_fraction_where_date_has_one() {
        let milliseconds = |printed| super::moment(printed).unwrap().as_millisecond();
        assert_eq!(milliseconds("7.050000000"), 7050);
        for whole in ["7", "7.", "7.N", "7.%N"] {
            assert_eq!(milliseconds(whole), 7000);
        }
    }
}
