//! The `file` module's options for times.

use jiff::fmt::strtime;

use crate::host::{operand, text};
use crate::prelude::*;

options! {
    pub struct Times {
        /// `now`, `preserve` or a time in the host's zone. The default is `now` for `touch`, else `preserve`.
        modification_time: Option<String>,
        /// The strftime format of `modification_time`.
        modification_time_format: String = "%Y%m%d%H%M.%S",
        /// As `modification_time`, for the time of the last access.
        access_time: Option<String>,
        /// The strftime format of `access_time`.
        access_time_format: String = "%Y%m%d%H%M.%S",
    }
}

impl Times {
    fn both(&self) -> [(Option<&str>, &str); 2] {
        [
            (
                self.modification_time.as_deref(),
                &self.modification_time_format,
            ),
            (self.access_time.as_deref(), &self.access_time_format),
        ]
    }

    pub fn is_given(&self) -> bool {
        self.modification_time.is_some() || self.access_time.is_some()
    }

    /// Asks the host for each given time in seconds, since only it knows its zone.
    pub fn probe(&self) -> Result<Vec<Shell>> {
        let mut questions = Vec::new();
        for (time, format) in self.both() {
            let Some(time) = time.filter(|time| !matches!(*time, "now" | "preserve")) else {
                continue;
            };
            let parsed = strtime::parse(format, time).and_then(|parsed| parsed.to_datetime());
            let parsed = parsed
                .attempt(|| format!("the time `{time}` does not fit the format `{format}`"))?;
            questions.push(Shell::new(format!(
                "date -d '{}' +%s",
                parsed.strftime("%Y-%m-%d %H:%M:%S")
            )));
        }
        Ok(questions)
    }

    pub fn set(
        &self,
        plan: &mut Plan,
        found: &Found,
        is_touch: bool,
        answers: &[Output],
    ) -> Result<()> {
        let current = found
            .metadata
            .as_ref()
            .map(|metadata| [metadata.mtime, metadata.atime]);
        let mut answers = answers.iter();
        let mut flags = Vec::new();
        for (index, ((time, _), flag)) in self.both().into_iter().zip(["-m", "-a"]).enumerate() {
            match time.unwrap_or(if is_touch { "now" } else { "preserve" }) {
                "preserve" => {}
                "now" => flags.push(flag.to_owned()),
                time => {
                    let seconds = answers
                        .next()
                        .and_then(|answer| text(&answer.stdout).parse::<i64>().ok());
                    let seconds =
                        seconds.attempt(|| format!("the host does not know the time `{time}`"))?;
                    if current.map(|times| times[index]) != Some(seconds) {
                        flags.push(format!("{flag} -d @{seconds}"));
                    }
                }
            }
        }
        if flags == ["-m", "-a"] {
            flags = vec![String::new()];
        }
        for flags in flags {
            plan.shell(
                format!("cannot set the times of {}", found.path),
                format!("touch -c {flags} {}", operand(&found.path)),
            );
        }
        Ok(())
    }
}
