//! The pages of the reference that follow the binary's own declarations. `make references` rewrites them.

use itertools::Itertools;
use serde_json::Value;

use super::ROOT;
use crate::support::Project;

fn printed(words: &[&str]) -> String {
    Project::new().kspray(words).succeeds().stdout
}

fn data(words: &[&str]) -> Value {
    serde_json::from_str(&printed(words)).unwrap()
}

fn is_current(name: &str, title: &str, body: String) {
    let path = format!("{ROOT}/docs/reference/{name}.md");
    let page = format!("# {title}\n\n<!-- Written by `make references`. -->\n\n{body}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).is_ok_and(|it| it == page),
        "{path} is stale: run `make references`"
    );
}

fn row<const N: usize>(cells: [String; N]) -> String {
    let cell = |text: &String| text.split_whitespace().join(" ").replace('|', "\\|");
    format!("| {} |\n", cells.iter().map(cell).join(" | "))
}

/// Text as it is, and nothing for what is empty.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).join(", "),
        other => other.to_string(),
    }
}

fn code(text: String) -> String {
    if text.is_empty() {
        text
    } else {
        format!("`{text}`")
    }
}

/// Angle brackets outside code would be taken for HTML.
fn prose(value: &Value) -> String {
    let text = plain(value);
    let parts = text.split('`').enumerate();
    parts
        .map(|(index, part)| {
            if index % 2 == 0 {
                part.replace('<', "&lt;")
            } else {
                part.into()
            }
        })
        .join("`")
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn command(words: &[&str]) -> String {
    let help = printed(&[words, &["-h"]].concat());
    let listed = help
        .split_once("Commands:\n")
        .map_or("", |(_, rest)| rest)
        .lines()
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| command(&[words, &[name]].concat()));
    let (title, help) = (
        [&["kspray"], words].concat().join(" "),
        help.lines().map(str::trim_end).join("\n"),
    );
    format!(
        "## {title}\n\n```text\n{help}\n```\n\n{}",
        String::from_iter(below)
    )
}

#[test]
fn command_line() {
    is_current(
        "command-line",
        "Command line",
        command(&[]).trim_end().to_owned() + "\n",
    );
}

#[test]
fn settings() {
    let all = data(&["config", "list", "--format", "json"]);
    let line = |(_, about): (_, &Value)| {
        let list = |kind: &str| about[kind].as_array().unwrap().iter();
        let keys =
            list("ini").map(|it| format!("`{}.{}`", plain(&it["section"]), plain(&it["key"])));
        let variables = list("env").map(|it| code(plain(&it["name"])));
        let home = regex::Regex::new(r"/[^, ]*kspray-test-\w+").unwrap();
        let default = home
            .replace_all(&plain(&about["default"]), "~")
            .into_owned();
        row([
            keys.chain(variables).join(", "),
            code(default),
            prose(&about["description"]),
        ])
    };
    let head = "[Running playbooks](running.md#settings) says where they are read, and [Connections](connections.md#settings) has\nthose of SSH and become.\n\n| In ansible.cfg, and as a variable | Default | Meaning |\n| --- | --- | --- |\n";
    is_current(
        "settings",
        "Settings",
        head.to_owned() + &String::from_iter(entries(&all).map(line)),
    );
}

fn options(all: &Value, prefix: &str) -> String {
    let line = |(name, about): (&String, &Value)| {
        let aliases = about["aliases"].as_array().into_iter().flatten().map(plain);
        let names = [format!("{prefix}{name}")]
            .into_iter()
            .chain(aliases)
            .map(code)
            .join(", ");
        let default = if about["required"] == true {
            "required".into()
        } else {
            code(plain(&about["default"]))
        };
        row([
            names,
            plain(&about["type"]),
            default,
            prose(&about["description"]),
        ]) + &options(&about["suboptions"], &format!("{prefix}{name}."))
    };
    entries(all).map(line).collect()
}

#[test]
fn modules() {
    let list = printed(&["doc"]);
    let names = list.lines().filter_map(|line| line.split(' ').next());
    let all = data(&["doc", "--json"].into_iter().chain(names).collect_vec());
    let page = |(name, manual): (&String, &Value)| {
        let about = &manual["doc"];
        let table = match options(&about["options"], "") {
            rows if rows.is_empty() => rows,
            rows => format!(
                "\n| Option | Type | Default | Meaning |\n| --- | --- | --- | --- |\n{rows}"
            ),
        };
        let summary = prose(&about["description"]).split_whitespace().join(" ");
        format!(
            "## {name}\n\n`{}`. {summary}\n{table}",
            plain(&about["plugin_name"])
        )
    };
    let own = entries(&all).filter(|(name, manual)| manual["doc"]["module"] == **name);
    is_current("module-options", "Module options", own.map(page).join("\n"));
}

fn fields(schema: &Value, path: &str) -> String {
    let kind = |schema: &Value| plain(schema["type"].get(0).unwrap_or(&schema["type"]));
    let line = |(name, about): (&String, &Value)| {
        let choices = about["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| !it.is_null());
        let choices = choices.map(plain).map(code).join(", ");
        let inner = match (kind(about).as_str(), &about["additionalProperties"]) {
            ("array", _) => fields(&about["items"], &format!("{path}{name}[].")),
            ("object", free @ Value::Object(_)) => fields(free, &format!("{path}{name}.NAME.")),
            ("object", _) => fields(about, &format!("{path}{name}.")),
            _ => String::new(),
        };
        row([
            code(format!("{path}{name}")),
            if choices.is_empty() {
                kind(about)
            } else {
                choices
            },
            prose(&about["description"]),
        ]) + &inner
    };
    entries(&schema["properties"]).map(line).collect()
}

#[test]
fn spec() {
    let head = "[The cluster spec](cluster-spec.md) has the defaults and the rules.\n\n| Field | Type | Meaning |\n| --- | --- | --- |\n";
    is_current(
        "spec-fields",
        "Spec fields",
        head.to_owned() + &fields(&data(&["cluster", "schema"]), ""),
    );
}
