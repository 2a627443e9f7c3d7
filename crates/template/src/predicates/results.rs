//! Tests of a task's registered result.

use super::Table;
use crate::item::Item;
use kspray_data::Result;

pub const TESTS: Table = &[
    ("failed failure", |result, _| flag(result, "failed", false)),
    ("succeeded success successful", |result, _| {
        Ok(!flag(result, "failed", false)?)
    }),
    ("skipped skip", |result, _| flag(result, "skipped", false)),
    ("unreachable", |result, _| {
        flag(result, "unreachable", false)
    }),
    ("reachable", |result, _| {
        Ok(!flag(result, "unreachable", false)?)
    }),
    ("changed change", |result, _| is_changed(result)),
    ("started", |result, _| flag(result, "started", true)),
    ("finished", |result, _| flag(result, "finished", true)),
    ("timedout", |result, _| {
        Ok(flag(result, "timedout", false)?
            && flag(&result.dict()?.field("timedout").into(), "period", false)?)
    }),
];

fn flag(result: &Item, name: &str, default: bool) -> Result<bool> {
    let result = result
        .dict()
        .map_err(|_| result.expected("a task's registered result"))?;
    result.field(name).map_or(Ok(default), |flag| flag.truth())
}

fn is_changed(result: &Item) -> Result<bool> {
    let has_changed = |each: &Item| flag(each, "changed", false).unwrap_or(false);
    let results = result.dict().ok().and_then(|it| it.field("results"));
    let is_any_changed = results.is_some_and(|it| it.one_or_many().iter().any(has_changed));
    flag(result, "changed", is_any_changed)
}
