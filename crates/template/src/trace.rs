//! What the renders on this thread have done. A render keeps its thread, also while it waits.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};

use kspray_data::{Error, Result, Value};

const DEEPEST_TEMPLATES: usize = 64;
const DEEPEST_VALUES: usize = 250;

/// The work that one value, condition or file may take. Visiting one entry of a list or mapping is a step.
const MOST_STEPS: usize = 20_000_000;
pub const LOOP_PASS: usize = 2;
pub const RENDER: usize = 20;
/// So that many copies of one long text count as much as the memory they would take.
const BYTES_IN_A_STEP: usize = 16;
const LONG: usize = 64;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static HAS_MET_SECRET: Cell<bool> = const { Cell::new(false) };
    static COUNTS: Cell<Counts> = const { Cell::new(Counts { secrets: 0, volatile: 0, chance: 0 }) };
    static ACTIVE: RefCell<Vec<[usize; 2]>> = const { RefCell::new(Vec::new()) };
    static VALUE_DEPTH: Cell<usize> = const { Cell::new(0) };
    static LONG_LIST: RefCell<(Weak<Vec<Value>>, usize)> = const { RefCell::new((Weak::new(), 0)) };
}

#[derive(Clone, Copy)]
pub struct Counts {
    secrets: u64,
    volatile: u64,
    chance: u64,
}

impl Counts {
    pub fn now() -> Self {
        COUNTS.get()
    }

    pub fn met_secret(self) -> bool {
        self.secrets != COUNTS.get().secrets
    }

    pub fn met_chance(self) -> bool {
        self.chance != COUNTS.get().chance
    }

    pub fn met_volatile(self) -> bool {
        self.volatile != COUNTS.get().volatile
    }
}

fn count(change: impl FnOnce(&mut Counts)) {
    let mut counts = COUNTS.get();
    change(&mut counts);
    COUNTS.set(counts);
}

/// What is being rendered holds something secret.
pub fn secret() {
    HAS_MET_SECRET.set(true);
    count(|counts| counts.secrets += 1);
}

/// What is being rendered depends on a look-up, the clock or chance, so it must not be cached.
pub fn volatile() {
    count(|counts| counts.volatile += 1);
}

/// As `volatile`, for the clock and chance, which give another value even if nothing has changed.
pub fn chance() {
    volatile();
    count(|counts| counts.chance += 1);
}

/// Runs `render` unless the same template is already being rendered in the same scope.
pub fn without_cycles<T>(
    scope_and_template: [usize; 2],
    render: impl FnOnce() -> Result<T>,
) -> Result<T> {
    spend(RENDER)?;
    ACTIVE.with_borrow_mut(|active| {
        if active.contains(&scope_and_template) {
            return Err(Error::new("recursive loop detected in template: it needs its own value").hint("give one of the variables another name"));
        }
        if active.len() >= DEEPEST_TEMPLATES {
            return Err(Error::new(format!("recursive loop: templates use one another more than {DEEPEST_TEMPLATES} levels deep")));
        }
        active.push(scope_and_template);
        Ok(())
    })?;
    let result = render();
    ACTIVE.with_borrow_mut(Vec::pop);
    result
}

/// Runs `visit` one level further down in a list or mapping, which may contain itself.
pub fn nested<T>(visit: impl FnOnce() -> Result<T>) -> Result<T> {
    spend(1)?;
    let depth = VALUE_DEPTH.get();
    if depth >= DEEPEST_VALUES {
        return Err(Error::new(format!(
            "recursive loop: a value contains itself, or is nested more than {DEEPEST_VALUES} levels deep"
        )));
    }
    VALUE_DEPTH.set(depth + 1);
    let result = visit();
    VALUE_DEPTH.set(depth);
    result
}

pub fn has_met_secret() -> bool {
    HAS_MET_SECRET.get()
}

/// Ends a piece of work that the engine asked for, so that the next starts afresh.
pub fn finish() {
    if ACTIVE.with_borrow(Vec::is_empty) {
        STEPS.set(0);
        HAS_MET_SECRET.set(false);
    }
}

pub fn spend(steps: usize) -> Result<()> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() > MOST_STEPS {
        let error = Error::new(format!("rendering this takes more than {MOST_STEPS} steps"));
        return Err(
            error.hint("look for loops inside loops, or for values that repeat one another")
        );
    }
    Ok(())
}

pub fn spend_on_text(text: &str) -> Result<()> {
    spend(1 + text.len() / BYTES_IN_A_STEP)
}

/// A value shares its parts, but whatever prints it visits every copy.
pub fn spend_on_value(value: &Value) -> Result<()> {
    match value {
        Value::List(items) => spend_on_list(items),
        Value::Map(map) => nested(|| map.entries().values().try_for_each(spend_on_value)),
        _ => spend_on_text(value.as_str().unwrap_or_default()),
    }
}

/// Every host may read one list of all hosts, so the cost of the last long, flat one is remembered.
fn spend_on_list(items: &Arc<Vec<Value>>) -> Result<()> {
    let is_same = |list: &Weak<_>| list.as_ptr() == Arc::as_ptr(items);
    if let Some(steps) = LONG_LIST.with_borrow(|(list, steps)| is_same(list).then_some(*steps)) {
        return spend(steps);
    }
    let before = STEPS.get();
    nested(|| items.iter().try_for_each(spend_on_value))?;
    let is_flat = |item: &Value| !matches!(item, Value::List(_) | Value::Map(_));
    if items.len() >= LONG && items.iter().all(is_flat) {
        LONG_LIST.set((Arc::downgrade(items), STEPS.get() - before));
    }
    Ok(())
}
