//! Holds a real run to its plan.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Clocks, Forecast, Verdict, fingerprint};
use kspray_data::{Error, Map, Result};
use kspray_host::Changes;
use kspray_project::playbook::Task;

pub struct Warrant {
    salt: String,
    clocks: Clocks,
    /// By host and place: the fingerprints of what a task may do. `None` if it is decided when it runs.
    allowed: HashMap<(String, String), Option<HashSet<String>>>,
    /// After a task that was not decided, or has failed, a host may come to tasks that the plan did not.
    off_course: Mutex<HashSet<Arc<str>>>,
}

pub fn place_of(task: &Task) -> String {
    task.place.map(|it| it.to_string()).unwrap_or_default()
}

impl Warrant {
    pub fn new(forecast: &Forecast) -> Arc<Self> {
        let mut allowed = HashMap::new();
        for entry in &forecast.entries {
            let key = (entry.host.clone(), entry.place.clone());
            match allowed.entry(key).or_insert(Some(HashSet::new())) {
                Some(known) if entry.verdict == Verdict::Decided => {
                    known.extend(entry.changes.iter().map(|it| it.fingerprint.clone()));
                }
                known => *known = None,
            }
        }
        Arc::new(Self {
            salt: forecast.salt.clone(),
            clocks: Clocks::of(forecast),
            allowed,
            off_course: Mutex::default(),
        })
    }

    pub(crate) fn pin_clock(&self, host: &str, facts: &mut Map) {
        self.clocks.pin(host, facts);
    }

    pub(crate) fn pass(&self, host: &Arc<str>, task: &Task, has_failed: bool) {
        let allowed = || self.allowed.get(&(host.to_string(), place_of(task)));
        if has_failed || matches!(allowed(), Some(None)) {
            self.off_course.lock().insert(host.clone());
        }
    }

    pub(crate) async fn check(&self, host: &str, task: &Task, changes: &Changes) -> Result<()> {
        let allowed = match self.allowed.get(&(host.into(), place_of(task))) {
            Some(None) => return Ok(()),
            // A handler also runs for changes that were not decided.
            known
                if (known.is_none() || task.is_handler)
                    && self.off_course.lock().contains(host) =>
            {
                return Ok(());
            }
            known => known.and_then(Option::as_ref),
        };
        for delta in changes.deltas() {
            let fingerprint = fingerprint(&self.salt, &delta).await?;
            if !allowed.is_some_and(|all| all.contains(&fingerprint)) {
                let text = delta.wording().text;
                let error =
                    Error::new(format!("this is not in the plan, and was not done: {text}"));
                return Err(error.hint("the host is not as the plan expected; make a new plan"));
            }
        }
        Ok(())
    }
}
