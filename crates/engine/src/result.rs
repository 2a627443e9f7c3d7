//! What a task came to, and the result that `register` stores.

use std::sync::Arc;

use super::Status;
use kspray_contract::{Diff, Effect, Outcome};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Value, map};
use kspray_project::inventory::HostId;
use kspray_project::playbook::Request;

const CENSORED: &str = "the output is hidden because the task has `no_log: true`";

pub const JUDGED_FAILED: &str = "`failed_when` or `until` judged it failed";
pub const HIDDEN_ITEM: &str = "(censored due to no_log)";

#[derive(Clone)]
pub struct Delegate {
    pub name: Arc<str>,
    pub host: Option<HostId>,
    /// Its `ansible_host`, if that is not its name.
    pub address: Option<String>,
}

/// One run of a task's action: the task itself, or one item of its loop.
#[derive(Default)]
pub struct Ran {
    /// The module's arguments, rendered.
    pub arguments: Map,
    pub result: Map,
    pub diffs: Vec<Diff>,
    pub effects: Vec<Effect>,
    pub error: Option<Error>,
    pub delegate: Option<Delegate>,
    /// Its facts belong to the delegate.
    pub delegate_facts: bool,
    pub include: Option<Request>,
    /// For the journal, if look-ahead keeps this run.
    pub unnoted: Option<Result<super::journal::Deed, super::journal::Reason>>,
    /// What it would change, in a plan.
    pub tentative: Option<Arc<super::planning::Tentative>>,
    pub label: Option<Value>,
    pub no_log: bool,
    /// Its failure does not fail the host.
    pub ignored: bool,
    /// The handlers to notify, if the task changed anything.
    pub notify: Vec<Value>,
    /// Taken from the journal of an earlier run.
    pub replayed: bool,
}

/// A task on one host.
pub struct Finished {
    pub status: Status,
    pub ignored: bool,
    pub result: Map,
    /// What `register` sets. `Omit` stands for an expression that failed, whose name is then undefined.
    pub registered: Map,
    pub runs: Vec<Ran>,
}

pub fn flag(result: &Map, name: &str) -> bool {
    result.get(name).is_some_and(Value::is_truthy)
}

/// Whether all that a task did on a host was done by an earlier run.
pub fn was_replayed(runs: &[Ran]) -> bool {
    runs.iter().any(|ran| ran.replayed)
        && runs
            .iter()
            .all(|ran| ran.replayed || ran.status() == Status::Skipped)
}

pub fn status_of(result: &Map) -> Status {
    let flags = [
        ("unreachable", Status::Unreachable),
        ("failed", Status::Failed),
        ("skipped", Status::Skipped),
        ("changed", Status::Changed),
    ];
    flags
        .into_iter()
        .find(|(name, status)| {
            flag(result, name) && !(*status == Status::Failed && is_excused(result))
        })
        .map_or(Status::Ok, |(_, status)| status)
}

/// A task whose retries ran out says `failed`, but the verdict of its `failed_when` stands.
fn is_excused(result: &Map) -> bool {
    if let Some(verdict) = result.get("failed_when_result") {
        return !verdict.is_truthy();
    }
    let mut failed_items = (result.get("results").into_iter())
        .flat_map(Value::one_or_many)
        .filter_map(Value::as_map)
        .filter(|item| flag(item, "failed"))
        .peekable();
    failed_items.peek().is_some() && failed_items.all(is_excused)
}

/// Text that is no longer a template. Lists and maps stay as they are.
pub fn as_data(value: &Value) -> Value {
    match value {
        Value::Text(_) => value.untrusted(),
        other => other.clone(),
    }
}

pub fn censored(result: &Map) -> Map {
    let mut kept = map! { "censored" => CENSORED };
    let is_kept = |key: &Value| matches!(key.as_str(), Some("attempts" | "changed" | "retries"));
    kept.merge(&result.iter().filter(|(key, _)| is_kept(key)).collect());
    kept
}

impl Ran {
    pub fn with(result: Map) -> Ran {
        Ran {
            result,
            ..Ran::default()
        }
    }

    pub fn skipped_by(condition: &Value) -> Ran {
        let condition = as_data(condition);
        Ran::with(
            map! { "changed" => false, "skipped" => true, "skip_reason" => "Conditional result was False", "false_condition" => condition },
        )
    }

    pub fn status(&self) -> Status {
        status_of(&self.result)
    }

    /// The facts in its result, unless they only repeat the variables that it sets.
    pub fn facts(&self) -> Option<&Map> {
        let sets_none = self.effects.iter().all(|it| matches!(it, Effect::Show));
        let facts = self.result.get("ansible_facts")?;
        facts.as_map().filter(|_| sets_none)
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.status(), Status::Ok | Status::Changed)
    }
}

impl From<Error> for Ran {
    fn from(error: Error) -> Ran {
        let mut result = error.fields.clone();
        let messages = itertools::join(error.clone().into_each(), "; ");
        let flag = match error.kind {
            Kind::Unreachable => "unreachable",
            _ => "failed",
        };
        result.merge(&map! { flag => true, "msg" => messages, "changed" => false });
        Ran {
            result,
            error: Some(error),
            ..Ran::default()
        }
    }
}

impl From<Outcome> for Ran {
    fn from(outcome: Outcome) -> Ran {
        Ran {
            result: outcome.result(),
            diffs: outcome.diffs,
            effects: outcome.effects,
            ..Ran::default()
        }
    }
}

/// The result of a loop, from those of its items.
pub fn summary(runs: &[Ran]) -> Map {
    if runs.is_empty() {
        return map! { "changed" => false, "skipped" => true, "skipped_reason" => "No items in the list", "results" => Vec::<Value>::new() };
    }
    let any = |name| runs.iter().any(|ran| flag(&ran.result, name));
    let skipped = runs.iter().all(|ran| flag(&ran.result, "skipped"));
    let mut result = map! { "results" => runs.iter().map(|ran| ran.result.clone()).collect::<Value>(), "skipped" => skipped };
    for name in ["failed", "unreachable"] {
        if any(name) {
            result.insert(name, true);
        }
    }
    let message = match (any("failed"), skipped) {
        (true, _) => "One or more items failed",
        (_, true) => "All items skipped",
        _ => "All items completed",
    };
    result.merge(&map! { "msg" => message, "changed" => any("changed") });
    result
}
