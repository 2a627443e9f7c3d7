//! Everything that kspray prints.

mod ad_hoc;
mod callbacks;
mod changes;
mod colours;
mod cow;
mod diagnostic;
mod document;
pub mod drift;
mod floor;
mod follow;
pub mod history;
mod json;
mod junit;
mod junit_callback;
mod lines;
mod live;
mod log;
mod messages;
mod pager;
mod plain;
pub mod plan;
mod profile;
mod recap;
mod terminal;
mod trace;

use std::io::Write;
use std::path::PathBuf;

pub use ad_hoc::AdHocOptions;
pub use callbacks::PythonCallbacks;
pub use colours::choose_colours;
pub use cow::choose_cows;
pub use diagnostic::{describe, print_error, print_hint, print_warning, print_warnings};
pub use follow::follow;
pub use pager::page;
pub use terminal::Terminal;
pub use trace::Trace;

use kspray_engine::Event;

/// Writes data to stdout. A closed pipe, as under `| head`, is no error.
pub fn print(text: &str) {
    print_bytes(text.as_bytes());
}

pub fn print_bytes(bytes: &[u8]) {
    let _ = std::io::stdout().lock().write_all(bytes);
}

/// "1 host" or "2 hosts".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Tells a person at a terminal, and keeps quiet for a script.
pub fn confirm(text: &str) {
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        eprintln!("{text}");
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Live on a terminal, plain otherwise
    #[default]
    Auto,
    /// Progress bars, and a line for each task
    Live,
    /// Ansible's lines
    Plain,
    /// One JSON object a line
    Json,
    /// A JUnit report, at the end
    Junit,
}

/// What `stdout_callback` can choose in place of the usual lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callback {
    Json,
    Minimal,
    Oneline,
    /// One in Python.
    Plugin,
}

#[derive(Clone, Default)]
pub struct Options {
    pub format: Format,
    pub callback: Option<Callback>,
    /// Callbacks in Python run, and may print.
    pub has_plugins: bool,
    pub junit_callback: bool,
    pub results_as_yaml: bool,
    pub verbosity: u8,
    /// What `-v` says before the run.
    pub preface: String,
    pub preface_to_stderr: bool,
    pub logs_preface: bool,
    pub check_mode: bool,
    pub marks_check_mode: bool,
    pub shows_starts: bool,
    pub hide_skipped: bool,
    pub hide_ok: bool,
    pub failures_to_stderr: bool,
    pub hide_included: bool,
    pub shows_arguments: bool,
    pub custom_stats: bool,
    pub diff_context: usize,
    pub profile: bool,
    /// Print commands' output as it comes.
    pub follow: bool,
    /// End with each change once, as after `--check --diff`.
    pub summarise_changes: bool,
    /// Also write a JUnit report here.
    pub junit: Option<PathBuf>,
    /// Also append Ansible's lines to this file.
    pub log: Option<PathBuf>,
    /// Print as the `ansible` command does.
    pub ad_hoc: Option<AdHocOptions>,
    /// Print only what `debug` says, and faults.
    pub only_messages: bool,
    /// Print only questions and warnings.
    pub is_silent: bool,
}

impl Options {
    pub fn shows_results(&self) -> bool {
        self.verbosity > 0
            || self.ad_hoc.is_some()
            || self.callback.is_some()
            || self.has_plugins
            || self.junit_callback
            || self.junit.is_some()
            || matches!(self.format, Format::Json | Format::Junit)
    }

    pub fn is_live(&self) -> bool {
        match self.format {
            _ if self.ad_hoc.is_some() || self.callback.is_some() => false,
            Format::Auto => {
                self.verbosity == 0
                    && !self.has_plugins
                    && console::Term::stdout().is_term()
                    && !console::is_dumb()
            }
            format => format == Format::Live,
        }
    }
}

trait Reporter: Send {
    /// Appends to `out` what the event should print.
    fn handle(&mut self, event: &Event, out: &mut String);

    /// What it wants changed, or why the run must not go on.
    fn verdict(&mut self) -> Option<kspray_data::Result<kspray_engine::Amendments>> {
        None
    }

    /// Masking its finished output could break its syntax.
    fn masks_itself(&self) -> bool {
        false
    }

    /// Runs `work` with the terminal to itself.
    fn aside(&self, work: &mut dyn FnMut()) {
        work();
    }
}
