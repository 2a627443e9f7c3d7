//! Renders a template over `groups` or `hostvars` once for all the hosts on which it reads the same.
//!
//! Such a template takes time in proportion to the inventory, so rendering it for each host would
//! make a run quadratic. The last result is kept with every variable that went into it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;

use super::item::Item;
use super::trace::{self, Counts};
use super::{Hosts, Scope, Templar, Variables};
use kspray_data::{Result, Value};

const INVENTORY_WIDE: &[&str] = &[
    "ansible_play_batch",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "groups",
    "hostvars",
    "play_hosts",
];

/// After this many misses in a row a template is taken to differ by host, and is only tried now and then.
const PATIENCE: u32 = 3;
const RETRY_EVERY: u32 = 64;

static IS_ALLOWED: AtomicBool = AtomicBool::new(true);
static HOSTS_VERSION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static WIDE_READS: Cell<u64> = const { Cell::new(0) };
}

/// Whoever changes what `hostvars` shows says so, before anyone can read the change.
pub fn hosts_changed() {
    HOSTS_VERSION.fetch_add(1, SeqCst);
}

/// A render that is shared does not read `hostvars` again, which a plan must see.
pub fn share_renders(is_allowed: bool) {
    IS_ALLOWED.store(is_allowed, SeqCst);
}

pub(super) fn note_read(name: &str) {
    if INVENTORY_WIDE.contains(&name) {
        WIDE_READS.set(WIDE_READS.get() + 1);
    }
}

/// One for each compiled template.
#[derive(Default)]
pub struct Shared {
    is_wide: AtomicBool,
    misses: AtomicU32,
    last: Mutex<Option<Arc<Known>>>,
}

struct Known {
    templar: Templar,
    inputs: Inputs,
    hosts_version: u64,
    value: Value,
    is_secret: bool,
}

#[derive(Clone, Default)]
struct Inputs {
    variables: Vec<(String, Option<Value>)>,
    has_hosts: Option<bool>,
    /// The template listed the variables' names, which is not worth comparing.
    is_open_ended: bool,
}

struct Recorder {
    below: Scope,
    inputs: Mutex<Inputs>,
}

impl Variables for Recorder {
    fn get(&self, name: &str) -> Option<Value> {
        let value = self.below.raw(name);
        let variables = &mut self.inputs.lock().variables;
        if variables.iter().all(|(known, _)| known != name) {
            variables.push((name.into(), value.clone()));
        }
        value
    }

    fn names(&self) -> Vec<String> {
        self.inputs.lock().is_open_ended = true;
        self.below.names()
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        let hosts = self.below.hosts();
        self.inputs.lock().has_hosts = Some(hosts.is_some());
        hosts
    }
}

/// Stricter than `==`, and quick for any size.
fn is_identical(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::List(one), Value::List(other)) => Arc::ptr_eq(one, other),
        (Value::Map(one), Value::Map(other)) => std::ptr::eq(one.entries(), other.entries()),
        (Value::Text(one), Value::Text(other)) => {
            let marks = |text: &kspray_data::Text| {
                (text.is_trusted(), text.is_secret(), text.is_verbatim())
            };
            one == other && marks(one) == marks(other)
        }
        (Value::Float(one), Value::Float(other)) => one.to_bits() == other.to_bits(),
        _ => one == other,
    }
}

impl Known {
    fn has_same_variables(&self, scope: &Scope) -> bool {
        let is_same = |(name, value): &(String, Option<Value>)| match (value, scope.raw(name)) {
            (Some(then), Some(now)) => is_identical(then, &now),
            (then, now) => then.is_none() && now.is_none(),
        };
        Arc::ptr_eq(&self.templar.0, &scope.templar().0)
            && self.inputs.variables.iter().all(is_same)
            && (self.inputs.has_hosts).is_none_or(|had| had == scope.hosts().is_some())
    }
}

impl Shared {
    /// What `render` gives in `scope`.
    pub(super) fn render(
        &self,
        scope: &Scope,
        render: impl FnOnce(&Scope) -> Result<Item>,
    ) -> Result<Item> {
        if !self.is_wide.load(SeqCst) || !IS_ALLOWED.load(SeqCst) {
            let before = WIDE_READS.get();
            let item = render(scope)?;
            if WIDE_READS.get() != before {
                self.is_wide.store(true, SeqCst);
            }
            return Ok(item);
        }
        // A template that uses this one is as wide.
        note_read("groups");
        let hosts_version = HOSTS_VERSION.load(SeqCst);
        let last = self.last.lock().clone();
        if let Some(known) = last.filter(|known| known.has_same_variables(scope)) {
            self.misses.store(0, SeqCst);
            if known.inputs.has_hosts.is_none() || known.hosts_version == hosts_version {
                if known.is_secret {
                    trace::secret();
                }
                return Ok(Item::plain(&known.value));
            }
        }
        let misses = self.misses.fetch_add(1, SeqCst);
        if misses >= PATIENCE && !misses.is_multiple_of(RETRY_EVERY) {
            return render(scope);
        }
        // A scope of its own has nothing cached, so every variable is asked for.
        let recorder = Arc::new(Recorder {
            below: scope.clone(),
            inputs: Mutex::default(),
        });
        let before = Counts::now();
        let item = render(&scope.templar().scope(recorder.clone()))?;
        if item.is_settled() && !before.met_volatile() {
            let value = item.to_value()?;
            let inputs = recorder.inputs.lock().clone();
            if !inputs.is_open_ended {
                *self.last.lock() = Some(Arc::new(Known {
                    templar: scope.templar().clone(),
                    inputs,
                    hosts_version,
                    value,
                    is_secret: before.met_secret(),
                }));
            }
        }
        Ok(item)
    }
}
