//! `--trace`: the run's timeline in the Trace Event format, which Perfetto opens.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::json;

use kspray_data::error::Attempt;
use kspray_data::files::shown;
use kspray_data::{Result, secrets};
use kspray_host::timeline;

pub struct Trace {
    path: PathBuf,
    file: File,
}

impl Trace {
    /// Opens the file at once, so that a wrong path is found before the run.
    pub fn start(path: &Path) -> Result<Self> {
        let file = File::create(path).attempt(|| format!("cannot write {}", shown(path)))?;
        timeline::start();
        Ok(Self {
            path: path.into(),
            file,
        })
    }

    pub fn finish(self) -> Result<()> {
        write(&mut BufWriter::new(self.file))
            .attempt(|| format!("cannot write {}", shown(&self.path)))
    }
}

/// Each host is a thread, in the order in which they began.
fn write(out: &mut impl Write) -> std::io::Result<()> {
    let mut spans = timeline::take();
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.length)));
    let about = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "kspray"}});
    write!(
        out,
        "{{\"otherData\":{{\"version\":1}},\"traceEvents\":[\n{about}"
    )?;
    let mut hosts = IndexSet::new();
    for span in spans {
        let (index, is_new) = hosts.insert_full(span.host.clone());
        let thread = index + 2;
        if is_new {
            let args = json!({"name": &*span.host});
            let name =
                json!({"ph": "M", "pid": 1, "tid": thread, "name": "thread_name", "args": args});
            write!(out, ",\n{name}")?;
        }
        // Rounding both ends the same way keeps spans inside one another.
        let start = span.start.as_micros();
        let end = (span.start + span.length).as_micros();
        let event = json!({
            "ph": "X", "pid": 1, "tid": thread, "cat": span.category,
            "name": secrets::mask(&span.name), "ts": start as u64, "dur": (end - start) as u64,
        });
        write!(out, ",\n{event}")?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}
