//! Reads what a module printed.

use crate::prelude::*;
use kspray_data::warnings::{deprecate, warn};
use kspray_data::{json, python, settings};

/// All in it is the host's word, and stays data.
pub fn outcome_of(output: &Output, context: &Context) -> Outcome {
    let printed = python::from_bytes(&output.stdout);
    let Some((fields, json)) = first_object(&printed) else {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last_line = stderr.trim_end().lines().last();
        let reason = last_line.map(|it| format!(": {it}")).unwrap_or_default();
        let fields = map! {
            "msg" => format!("the module printed no JSON result{reason}"),
            "module_stdout" => &*printed,
            "module_stderr" => &*stderr,
            "rc" => output.status,
        };
        return Outcome::unchanged(fields).failing();
    };
    if settings::MODULE_STRICT_UTF8_RESPONSE.value(context.config())
        && str::from_utf8(&python::to_bytes(json)).is_err()
    {
        return Outcome::of_failure(&Error::new(
            "the module's result is not UTF-8; `module_strict_utf8_response = false` accepts that",
        ));
    }
    outcome_from(fields, context)
}

pub fn outcome_from(mut fields: Map, context: &Context) -> Outcome {
    // Only the connection may say that a host is unreachable.
    fields.entries_mut().retain(|name, _| {
        name.as_str()
            .is_some_and(|name| !name.starts_with("_ansible_") && name != "unreachable")
    });
    let templar = context.scope.templar();
    let is_heard =
        settings::ACTION_WARNINGS.value(templar.config()) || templar.dialect().always_warns();
    if let Some(warnings) = fields.get_mut("warnings") {
        *warnings = warnings.one_or_many().iter().map(message).collect();
        for warning in warnings.one_or_many().iter().filter(|_| is_heard) {
            warn(Error::new(warning));
        }
    }
    if let Some(deprecations) = fields.get_mut("deprecations") {
        let tidy =
            |notice: &Value| map! { "msg" => message(notice), "version" => notice.get("version") };
        *deprecations = deprecations.one_or_many().iter().map(tidy).collect();
        for notice in deprecations.one_or_many() {
            deprecate(Error::new(message(notice)), templar.config());
        }
    }
    if let Some(exception) = fields.get_mut("exception") {
        *exception = message(exception);
    }
    let flag = |name| fields.get(name).map(Value::is_truthy);
    let has_bad_code = fields.get("rc").is_some_and(|it| it.to_int() != Some(0));
    let diffs = fields.get("diff").filter(|_| context.diff);
    let diffs = diffs.map_or(&[][..], Value::one_or_many);
    Outcome {
        changed: flag("changed") == Some(true),
        failed: flag("failed").unwrap_or(has_bad_code),
        skipped: flag("skipped") == Some(true),
        diffs: diffs.iter().map(diff).collect(),
        fields,
        ..Outcome::default()
    }
}

/// A module's tools may print before and after its result.
fn first_object(printed: &str) -> Option<(Map, &str)> {
    let start = printed
        .split_inclusive('\n')
        .take_while(|line| !line.trim_start().starts_with('{'))
        .map(str::len)
        .sum();
    let rest = &printed[start..];
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let fields = untagged(&values.next()?.ok()?).as_map()?.clone();
    Some((fields, &rest[..values.byte_offset()]))
}

/// From ansible-core 2.19 on, a module may wrap a value to say more about it.
fn untagged(value: &Value) -> Value {
    match (value, value.get("__ansible_type").and(value.get("value"))) {
        (_, Some(inner)) => untagged(inner),
        (Value::Map(map), _) => {
            Value::Map(map.iter().map(|(key, it)| (key, untagged(it))).collect())
        }
        (Value::List(items), _) => items.iter().map(untagged).collect(),
        _ => value.clone(),
    }
}

fn message(notice: &Value) -> Value {
    let event = notice.get("event").unwrap_or(notice);
    event.get("msg").unwrap_or(notice).clone()
}

fn diff(described: &Value) -> Diff {
    let side = |name| match described.get(name) {
        None | Some(Value::Null) => String::new(),
        Some(Value::Text(text)) => text.to_string(),
        Some(data) => json::dump(data, json::NICE) + "\n",
    };
    Diff {
        before_header: side("before_header"),
        after_header: side("after_header"),
        before: side("before"),
        after: side("after") + &side("prepared"),
        is_of_properties: false,
    }
}
