//! `cron`: keep a job or a variable in a crontab.

use super::common::{Presence, given, joined, not_an_option, one_line, text_file};
use crate::prelude::*;
use kspray_host::platform::{Claim, printf};
use kspray_host::{Change, failure, text};

const LABEL: &str = "#Ansible: ";

options! {
    /// Adds, changes or removes a job or a variable in a user's crontab, or in a file of /etc/cron.d.
    pub struct Cron {
        /// The job's label, by which it is found again. With `env`, the variable's name.
        name: String,
        /// The command. With `env`, the variable's value.
        job | value: Option<String>,
        /// Whether it should be there.
        state: Presence = "present",
        /// Whose crontab it is or, with `cron_file`, who runs the job.
        user: Option<String>,
        /// A file to use in place of a crontab. A relative path starts at /etc/cron.d.
        cron_file: Option<HostPath>,
        /// The minutes.
        minute: String = "*",
        /// The hours.
        hour: String = "*",
        /// The days of the month.
        day | dom: String = "*",
        /// The months.
        month: String = "*",
        /// The days of the week.
        weekday | dow: String = "*",
        /// A time by name, in place of the five fields.
        special_time: Option<SpecialTime>,
        /// Keep the job as a comment.
        disabled: bool = false,
        /// The task is about a variable.
        env: bool = false,
        /// A new variable goes after this one, and not first.
        insertafter: Option<String>,
        /// A new variable goes before this one.
        insertbefore: Option<String>,
        /// Keep the old table in a temporary file, which the result's `backup_file` names.
        backup: bool = false,
    }
}

choices! {
    pub enum SpecialTime {
        Annually = "annually",
        Daily = "daily",
        Hourly = "hourly",
        Monthly = "monthly",
        Reboot = "reboot",
        Weekly = "weekly",
        Yearly = "yearly",
    }
}

built_in!(Cron);

impl Module for Cron {
    const ABOUT: About = About::new(
        "ansible.builtin.cron",
        "name: back up\nhour: '3'\nminute: '15'\njob: /usr/local/bin/back-up",
    )
    .edits()
    .exclusive(&[&["insertafter", "insertbefore"]])
    .manner(Manner::Probes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (file, crontab) = (self.file()?, self.crontab()?);
        let listing = file
            .is_none()
            .then(|| Shell::new(format!("{crontab}table -l")));
        let (found, listed) = context.probe(&(file.map(text_file), listing)).await?;
        let listed = listed.unwrap_or_default();
        let before = match &found {
            Some(found) => found.text()?.to_owned(),
            None => without_header(&listed)?,
        };
        let mut lines: Vec<String> = before.lines().map(String::from).collect();
        if self.env {
            self.edit_variable(&mut lines)?
        } else {
            self.edit_job(&mut lines)?
        }

        let jobs: Value = lines
            .iter()
            .filter_map(|line| line.strip_prefix(LABEL))
            .collect();
        let variables: Value = lines.iter().filter_map(|line| variable(line)).collect();
        let mut plan = Plan::reporting(map! { "jobs" => jobs, "envs" => variables });
        if let Some(file) = &self.cron_file {
            plan.field("cron_file", file.as_str());
        }
        // cron passes over a last line that has no end.
        let after = joined(&lines);
        if after == before {
            return plan.apply(context).await;
        }
        if self.backup && !context.check_mode {
            let copy = format!("/tmp/crontab{:08x}", fastrand::u32(..));
            plan.shell(
                "cannot back up the crontab",
                format!("(umask 077; set -C; {} >{copy})", printf(before.as_bytes())),
            );
            plan.field("backup_file", copy);
        }
        match &found {
            Some(found) if after.trim().is_empty() => {
                plan.diff(Diff::new(&found.path, before, ""));
                plan.field("state", "absent");
                plan.outcome.fields.remove("jobs");
                plan.outcome.fields.remove("envs");
                plan.remove(found);
            }
            Some(found) => drop(plan.write(Write::new(found, after))?),
            None => {
                // All tables share one lock, since a task may name its user or become it.
                let claim =
                    Claim::on_output("crontab", &format!("{crontab}table -l"), &listed.stdout);
                plan.add(Change::Opaque {
                    attempt: "cannot install the crontab".into(),
                    script: format!("{crontab}{} | table -", printf(after.as_bytes())),
                    claim: Some(claim),
                });
                plan.diff(Diff::new("crontab", before, after));
            }
        }
        plan.apply(context).await
    }
}

/// What `crontab -l` printed, less the three lines that some versions add to each table.
fn without_header(listed: &Output) -> Result<String> {
    let complaint = text(&listed.stderr);
    let is_empty = ["no crontab for", "No such file or directory"]
        .iter()
        .any(|reason| complaint.contains(reason));
    if listed.status > 1 || listed.status == 1 && !is_empty {
        return Err(failure("cannot read the crontab", listed));
    }
    let table = str::from_utf8(&listed.stdout).attempt(|| "cannot read the crontab as text")?;
    let header = if table.starts_with("# DO NOT EDIT THIS FILE") {
        3
    } else {
        0
    };
    let lines = table.split_inclusive('\n').enumerate();
    let is_header =
        |(index, line): &(usize, &str)| *index < header && (*index == 0 || line.starts_with("# ("));
    Ok(lines.skip_while(is_header).map(|(_, line)| line).collect())
}

fn variable(line: &str) -> Option<&str> {
    line.split_once('=')
        .map(|(name, _)| name)
        .filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))
}

impl Cron {
    fn file(&self) -> Result<Option<HostPath>> {
        let Some(file) = self
            .cron_file
            .as_ref()
            .filter(|file| !file.as_str().is_empty())
        else {
            return Ok(None);
        };
        if file.as_str() == "/etc/crontab" {
            bail!("`cron` does not manage /etc/crontab; name a file of /etc/cron.d");
        }
        if !file
            .file_name()
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        {
            kspray_data::warnings::warn(Error::new(format!(
                "cron may pass over `{file}`: use only letters, digits, `_` and `-` in its name"
            )));
        }
        let is_absolute = file.as_str().starts_with(['/', '~', '$']);
        Ok(Some(if is_absolute {
            file.clone()
        } else {
            HostPath::expanding(format!("/etc/cron.d/{file}"))
        }))
    }

    /// Defines `table`, which is crontab for the task's user. Only root may name a user to crontab.
    fn crontab(&self) -> Result<String> {
        let Some(user) = given(&self.user) else {
            return Ok(r#"table() { LC_ALL=C crontab "$1"; }; "#.into());
        };
        let user = quote(not_an_option("user", user)?);
        Ok(format!(
            r#"table() {{ [ "$(id -un)" = {user} ] || set -- -u {user} "$1"; LC_ALL=C crontab "$@"; }}; "#
        ))
    }

    fn command(&self) -> Result<&str> {
        let job = self
            .job
            .as_deref()
            .attempt(|| "You must specify 'job' to install a new cron job or variable")?;
        one_line("job", job.trim_matches(['\r', '\n']))
    }

    fn job_line(&self) -> Result<String> {
        let fields = [
            &self.minute,
            &self.hour,
            &self.day,
            &self.month,
            &self.weekday,
        ];
        let time = match self.special_time {
            Some(_) if fields.iter().any(|field| *field != "*") => {
                bail!("You must specify time and date fields or special time.")
            }
            Some(name) => format!("@{}", name.as_str()),
            None => itertools::join(fields, " "),
        };
        let user = match (self.file()?, given(&self.user)) {
            (Some(_), None) => {
                bail!("To use cron_file=... parameter you must specify user=... as well")
            }
            (Some(_), Some(user)) => format!(" {user}"),
            (None, _) => String::new(),
        };
        let off = if self.disabled { "#" } else { "" };
        Ok(format!(
            "{off}{}{user} {}",
            one_line("minute", &time)?,
            self.command()?
        ))
    }

    fn edit_job(&self, lines: &mut Vec<String>) -> Result<()> {
        if given(&self.insertafter)
            .or(given(&self.insertbefore))
            .is_some()
        {
            bail!("Insertafter and insertbefore parameters are valid only with env=yes");
        }
        let label = format!("{LABEL}{}", one_line("name", &self.name)?);
        let wanted = (self.state == Presence::Present)
            .then(|| self.job_line())
            .transpose()?;
        let is_labelled = lines.contains(&label);
        let (mut old, mut kept) = (std::mem::take(lines).into_iter(), Vec::new());
        while let Some(line) = old.next() {
            if line == label {
                old.next();
                kept.extend(wanted.iter().flat_map(|job| [label.clone(), job.clone()]));
            } else {
                kept.push(line);
            }
        }
        if let (Some(job), false) = (wanted, is_labelled) {
            // The same job without a label is taken over.
            let is_bare = |index: &usize| {
                kept[*index] == job
                    && !kept[..*index]
                        .last()
                        .is_some_and(|above| above.starts_with(LABEL))
            };
            match (0..kept.len()).find(is_bare) {
                Some(index) => kept.insert(index, label),
                None => kept.extend([label, job]),
            }
        }
        *lines = kept;
        Ok(())
    }

    fn edit_variable(&self, lines: &mut Vec<String>) -> Result<()> {
        if self.name.is_empty() || self.name.contains(char::is_whitespace) {
            bail!("Invalid name for environment variable");
        }
        let is_ours = |line: &String| variable(line) == Some(self.name.as_str());
        if self.state == Presence::Absent {
            lines.retain(|line| !is_ours(line));
            return Ok(());
        }
        let wanted = format!("{}=\"{}\"", self.name, self.command()?);
        if lines.iter().any(is_ours) {
            lines
                .iter_mut()
                .filter(|line| is_ours(line))
                .for_each(|line| line.clone_from(&wanted));
            return Ok(());
        }
        let position = |name: &str| {
            lines
                .iter()
                .position(|line| variable(line) == Some(name))
                .attempt(|| format!("Variable named '{name}' not found."))
        };
        let index = match (given(&self.insertafter), given(&self.insertbefore)) {
            (Some(after), _) => position(after)? + 1,
            (_, Some(before)) => position(before)?,
            _ => 0,
        };
        lines.insert(index, wanted);
        Ok(())
    }
}
