//! Which keywords stand where, and the forms that their values take.

use kspray_data::{Error, Map, Result, Text, Value};

pub const SWITCHES: &[&str] = &[
    "any_errors_fatal",
    "become",
    "check_mode",
    "delegate_facts",
    "diff",
    "ignore_errors",
    "ignore_unreachable",
    "no_log",
    "run_once",
];

pub const NUMBERS: &[&str] = &["port", "throttle", "timeout"];

/// With the switches and numbers, the keywords whose nearest definition wins.
pub const TEXTS: &[&str] = &[
    "become_exe",
    "become_flags",
    "become_method",
    "become_user",
    "connection",
    "debugger",
    "delegate_to",
    "notify",
    "remote_user",
];

/// Keywords that add to their parents'.
const ADDING: &[&str] = &[
    "collections",
    "environment",
    "module_defaults",
    "tags",
    "vars",
    "when",
];

const NOT_ON_PLAYS: &[&str] = &["delegate_facts", "delegate_to", "notify", "when"];

const PLAY: &[&str] = &[
    "fact_path",
    "force_handlers",
    "gather_facts",
    "gather_subset",
    "gather_timeout",
    "handlers",
    "hosts",
    "max_fail_percentage",
    "order",
    "post_tasks",
    "pre_tasks",
    "roles",
    "serial",
    "strategy",
    "tasks",
    "user",
    "validate_argspec",
    "vars_files",
    "vars_prompt",
];

const TASK: &[&str] = &[
    "action",
    "args",
    "async",
    "changed_when",
    "delay",
    "failed_when",
    "local_action",
    "loop",
    "loop_control",
    "poll",
    "register",
    "retries",
    "until",
];

/// What a dynamic include takes for itself. Anything else would seem to apply to its tasks.
pub const INCLUDE: &[&str] = &[
    "action",
    "args",
    "collections",
    "debugger",
    "ignore_errors",
    "listen",
    "loop",
    "loop_control",
    "name",
    "no_log",
    "register",
    "run_once",
    "tags",
    "timeout",
    "vars",
    "when",
];

pub type Names = Vec<&'static str>;

pub const BLOCK: &[&str] = &["block", "rescue", "always"];

pub fn inheritable() -> Names {
    [SWITCHES, NUMBERS, TEXTS, ADDING, &["name"]].concat()
}

pub fn of_play() -> Names {
    let mut names = [&inheritable(), PLAY].concat();
    names.retain(|name| !NOT_ON_PLAYS.contains(name));
    names
}

pub fn of_block() -> Names {
    [&inheritable(), BLOCK].concat()
}

pub fn of_task(handler: bool) -> Names {
    let listen: &[&str] = if handler { &["listen"] } else { &[] };
    [&inheritable(), TASK, listen].concat()
}

/// Refuses every key of `map` that is not in `known`. `what` reads as "a keyword of a play".
pub fn only(map: &Map, known: &[&str], what: &str) -> Result<()> {
    let keys = map.entries().keys();
    let unknown = keys.filter(|key| !key.as_str().is_some_and(|key| known.contains(&key)));
    Error::all(unknown.map(|key| {
        Error::parse(format!("`{key}` is not {what}"))
            .at(key.place())
            .suggest(&key.to_string(), known)
    }))
}

/// The value of a keyword, where null counts as absent.
pub fn given<'a>(map: &'a Map, name: &str) -> Option<&'a Value> {
    map.get(name).filter(|value| !value.is_null())
}

pub fn wrong(map: &Map, name: &str, expected: &str) -> Error {
    let found = match map.get(name) {
        Some(Value::Text(text)) => format!("`{text}`"),
        other => other.map_or("nothing", Value::describe).to_owned(),
    };
    Error::parse(format!("`{name}` must be {expected}, not {found}")).at(map.place_of(name))
}

pub fn is_template(value: &Value) -> bool {
    value.as_text().is_some_and(Text::is_template)
}

/// A keyword that takes one value or a list of them.
pub fn many(map: &Map, name: &str) -> Vec<Value> {
    map.get(name).map_or(&[][..], Value::one_or_many).to_vec()
}

pub fn list<'a>(map: &'a Map, name: &str) -> Result<&'a [Value]> {
    given(map, name).map_or(Ok(&[]), |value| {
        value.as_list().ok_or_else(|| wrong(map, name, "a list"))
    })
}

pub fn mapping(map: &Map, name: &str) -> Result<Map> {
    let value =
        given(map, name).map(|value| value.as_map().ok_or_else(|| wrong(map, name, "a mapping")));
    Ok(value.transpose()?.cloned().unwrap_or_default())
}

pub fn text(map: &Map, name: &str) -> Result<Option<Text>> {
    match given(map, name) {
        Some(Value::Text(text)) => Ok(Some(text.clone())),
        Some(Value::List(_) | Value::Map(_)) => Err(wrong(map, name, "text")),
        other => Ok(other.map(|value| Text::from(value.to_string()).at(map.place_of(name)))),
    }
}

/// The text of `first` if the map has that key, and otherwise of `second`.
pub fn either_text(map: &Map, first: &str, second: &str) -> Result<Option<Text>> {
    text(map, if map.contains(first) { first } else { second })
}

pub fn switch(map: &Map, name: &str) -> Result<Option<bool>> {
    let refusal = || wrong(map, name, "true or false");
    let value = given(map, name).map(|value| value.to_bool().ok_or_else(refusal));
    value.transpose()
}

pub fn check_switch(map: &Map, name: &str) -> Result<()> {
    check_literal(map, name, "true or false", |it| it.to_bool().is_some())
}

/// Refuses a value that is neither a template nor what `fits` accepts.
pub fn check_literal(
    map: &Map,
    name: &str,
    expected: &str,
    fits: fn(&Value) -> bool,
) -> Result<()> {
    match given(map, name) {
        Some(value) if !is_template(value) && !fits(value) => Err(wrong(map, name, expected)),
        _ => Ok(()),
    }
}
