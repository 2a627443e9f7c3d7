//! `log_path`: Ansible's lines with their time, appended to a file.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::plain::Plain;
use super::{Options, Reporter};
use kspray_data::error::{Attempt, Result};
use kspray_data::{secrets, warnings};
use kspray_engine::Event;

pub struct Log {
    file: File,
    lines: Plain,
}

impl Log {
    pub fn open(path: &Path, options: &Options) -> Result<Log> {
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path);
        let mut log = Log {
            file: file.attempt(|| format!("cannot log to {}", path.display()))?,
            lines: Plain::new(&Options {
                failures_to_stderr: false,
                ..options.clone()
            }),
        };
        if options.logs_preface {
            log.write(&options.preface);
        }
        Ok(log)
    }

    fn write(&mut self, text: &str) {
        let text = console::strip_ansi_codes(text.trim());
        if !text.is_empty() {
            let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S,%3f");
            let process = std::process::id();
            let entry = format!("{time} p={process} | {}\n", secrets::mask(&text));
            self.file
                .write_all(entry.as_bytes())
                .attempt(|| "cannot write the log")
                .unwrap_or_else(warnings::warn);
        }
    }
}

impl Reporter for Log {
    fn handle(&mut self, event: &Event, _: &mut String) {
        let mut text = String::new();
        self.lines.handle(event, &mut text);
        self.write(&text);
    }
}
