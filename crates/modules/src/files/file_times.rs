//! The `file` module's options for times.

use jiff::fmt::strtime;

use crate::prelude::*;
use kspray_host::{Change, LocalTime, Time};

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
        let (modified, accessed) = (&self.modification_time, &self.access_time);
        [
            (modified.as_deref(), &self.modification_time_format),
            (accessed.as_deref(), &self.access_time_format),
        ]
    }

    pub fn is_given(&self) -> bool {
        self.modification_time.is_some() || self.access_time.is_some()
    }

    /// Asks the host for each given time in seconds, since only it knows its zone.
    pub fn probe(&self) -> Result<Vec<LocalTime>> {
        let mut questions = Vec::new();
        for (time, format) in self.both() {
            let Some(time) = time.filter(|time| !matches!(*time, "now" | "preserve")) else {
                continue;
            };
            let parsed = strtime::parse(format, time).and_then(|parsed| parsed.to_datetime());
            let parsed = parsed
                .attempt(|| format!("the time `{time}` does not fit the format `{format}`"))?;
            questions.push(LocalTime(parsed));
        }
        Ok(questions)
    }

    pub fn set(
        &self,
        plan: &mut Plan,
        found: &Found,
        is_touch: bool,
        answers: &[Option<i64>],
    ) -> Result<()> {
        let current = found.metadata.as_ref().map(|it| [it.mtime, it.atime]);
        let mut answers = answers.iter();
        let mut times = [None; 2];
        for (index, (time, _)) in self.both().into_iter().enumerate() {
            times[index] = match time.unwrap_or(if is_touch { "now" } else { "preserve" }) {
                "preserve" => None,
                "now" => Some(Time::Now),
                time => {
                    let seconds = (answers.next().copied().flatten())
                        .attempt(|| format!("the host does not know the time `{time}`"))?;
                    (current.map(|times| times[index]) != Some(seconds))
                        .then_some(Time::At(seconds))
                }
            };
        }
        if times != [None; 2] {
            plan.add(Change::Times {
                before: found.clone(),
                modified: times[0],
                accessed: times[1],
            });
        }
        Ok(())
    }
}
