//! A run's log on disk: a line with its version, then one JSON record a line.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use super::record::{Header, Record, Step, Way};
use crate::state_folder::{make_private_folder, remove_expired, state_folder};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, files};
use kspray_host::Delta;

const VERSION: &str = "kspray history 1";
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// How a run's name starts, in UTC. The names sort by age, here and on the hosts.
const TIME: &str = "%Y%m%d-%H%M%S";

fn folder() -> PathBuf {
    state_folder().join("history")
}

/// Locked for as long as a run or an undo writes to it.
pub(super) struct Log {
    pub id: String,
    file: File,
}

impl Log {
    pub fn create(header: &Header) -> Result<Self> {
        let (folder, now) = (folder(), jiff::Timestamp::now());
        let attempt = || format!("cannot write into {}", folder.display());
        make_private_folder(&folder).attempt(attempt)?;
        remove_expired(&files::list(&folder)?, LIFETIME);
        let id = format!("{}-{:06}", now.strftime(TIME), now.subsec_microsecond());
        let mut options = File::options();
        options.append(true).create_new(true).mode(0o600);
        let mut file = options.open(folder.join(&id)).attempt(attempt)?;
        file.lock().attempt(attempt)?;
        writeln!(file, "{VERSION}").attempt(attempt)?;
        let log = Self { id, file };
        log.append(&Record::Run(header.clone()))?;
        Ok(log)
    }

    pub fn open(id: &str) -> Result<Self> {
        let file = File::options().append(true).open(folder().join(id));
        let mut file = file.attempt(|| format!("cannot open the history of {id}"))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("the run {id} is still going on, or is being undone");
        }
        // A kill may have torn the last line.
        writeln!(file)?;
        Ok(Self {
            id: id.into(),
            file,
        })
    }

    pub fn append(&self, record: &Record) -> Result<()> {
        let line = serde_json::to_string(record).attempt(|| "cannot log a change")? + "\n";
        (&self.file)
            .write_all(line.as_bytes())
            .attempt(|| format!("cannot write the history of {}", self.id))
    }
}

/// A run that changed something.
pub struct PastRun {
    pub id: String,
    pub header: Header,
    pub ways: Vec<Way>,
    pub steps: Vec<Step>,
    /// `None` if it was killed, or is still going on.
    pub exit_code: Option<u8>,
}

impl PastRun {
    /// The newest first.
    pub fn ids() -> Vec<String> {
        let paths = files::list(&folder()).unwrap_or_default();
        let names = paths
            .iter()
            .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
        itertools::sorted(names).rev().collect()
    }

    /// By the start or the end of its name.
    pub fn find(part: &str) -> Result<Self> {
        let is_named = |id: &String| id.starts_with(part) || id.ends_with(part);
        let error = match &Vec::from_iter(Self::ids().into_iter().filter(is_named))[..] {
            [id] => return Self::read(id),
            [] => format!("there is no run `{part}`"),
            many => format!("`{part}` names {} runs", many.len()),
        };
        Err(Error::new(error).hint("`kspray history` lists the runs"))
    }

    pub fn read(id: &str) -> Result<Self> {
        let path = folder().join(id);
        let text = std::fs::read(&path).attempt(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8_lossy(&text);
        let mut lines = text.lines();
        if lines.next().is_some_and(|first| first != VERSION) {
            let path = path.display();
            bail!("{path} is not a history that this kspray can read");
        }
        let mut run = Self {
            id: id.into(),
            header: Header::default(),
            ways: Vec::new(),
            steps: Vec::new(),
            exit_code: None,
        };
        for (number, line) in (2..).zip(lines) {
            let is_sound = match serde_json::from_str(line) {
                Ok(record) => run.add(record).is_some(),
                Err(error) => error.is_eof(),
            };
            if !is_sound {
                bail!("{}:{number}: the history is damaged", path.display());
            }
        }
        Ok(run)
    }

    fn add(&mut self, record: Record) -> Option<()> {
        match record {
            Record::Run(header) => self.header = header,
            Record::Way(way) => self.ways.push(way),
            Record::Step(step) => self.steps.push(self.ways.get(step.way).map(|_| step)?),
            Record::Done(step) => self.steps.get_mut(step)?.is_done = true,
            Record::Void(step) => self.steps.get_mut(step)?.deltas.clear(),
            Record::Packages {
                step,
                added,
                removed,
                replaced,
            } => {
                let step = self.steps.get_mut(step)?;
                step.replaced_packages = replaced;
                if let [Delta::Packages(packages)] = &mut step.deltas[..] {
                    (packages.adds, packages.removes) = (added, removed);
                    let lists = [&packages.adds, &packages.removes, &step.replaced_packages];
                    if lists.iter().all(|list| list.is_empty()) {
                        step.deltas.clear();
                    }
                }
            }
            Record::Undone(steps) => {
                for step in steps {
                    self.steps.get_mut(step)?.is_undone = true;
                }
            }
            Record::End(code) => self.exit_code = Some(code),
        }
        Some(())
    }

    pub fn started(&self) -> Option<jiff::Timestamp> {
        let time = jiff::civil::DateTime::strptime(TIME, self.id.get(..15)?).ok()?;
        jiff::tz::TimeZone::UTC.to_timestamp(time).ok()
    }

    /// Whether nothing is left to take back.
    pub fn is_undone(&self) -> bool {
        (self.steps.iter()).all(|step| step.is_undone || step.deltas.is_empty())
    }
}

/// A run's folder on a host. Two hosts may share a home, so each way has its own.
pub(super) fn folder_on_host(id: &str, way: usize) -> String {
    format!("{id}.{way}")
}
