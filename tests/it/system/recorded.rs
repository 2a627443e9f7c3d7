//! What the cases gave under real Ansible, in cases/*.txt: a paragraph a case, and a line a step.
//!
//! A case may `ignore` fields, and be `unlike` Ansible in whole steps, where the docs say that it differs.

use itertools::Itertools;
use kspray_data::{Value as Case, json};
use serde_json::{Map, Value};

const STEPS: [&str; 6] = ["check", "early", "first", "state", "show", "again"];
const STATUS: [&str; 3] = ["changed", "failed", "skipped"];
const UNRECORDED: &str =
    "ansible_parsed deprecations diff exception invocation stderr_lines stdout_lines warnings";
/// Of these only the type is compared, since they vary from run to run or are worded differently.
const OPAQUE: &str = "ansible_facts backup_file cache_update_time date elapsed fingerprint msg public_key \
    ssh_fingerprint ssh_public_key stderr stdout";

/// A temporary file, and a command line that may be spelt otherwise.
const UNCOMPARED: [&str; 2] = ["src", "cmd"];

/// A package module gives these also where Ansible's leaves them out.
const MAY_BE_ADDED: [&str; 4] = ["cache_update_time", "cache_updated", "stderr", "stdout"];

/// The `ansible-playbook` that `tests/recordings record` wants a recording of.
pub fn ansible() -> Option<String> {
    std::env::var("RECORD_WITH").ok()
}

pub struct Recording<'a> {
    cases: &'a [Case],
    results: Map<String, Value>,
}

fn kind(value: &Value) -> Value {
    Value::from(match value {
        Value::Null => "(null)",
        Value::Bool(_) => "(boolean)",
        Value::Number(_) => "(number)",
        Value::String(_) => "(text)",
        Value::Array(_) => "(list)",
        Value::Object(_) => "(mapping)",
    })
}

fn essence(step: &str, result: &Value) -> Value {
    let mut fields = result.as_object().unwrap().clone();
    match step {
        "early" | "state" => return (fields["rc"] == 0).into(),
        "show" => return fields["stdout"].clone(),
        _ => {}
    }
    fields.retain(|name, value| !STATUS.contains(&&**name) || *value == true);
    let only_status = step == "check" || fields.contains_key("failed");
    fields.retain(|name, _| match only_status {
        true => STATUS.contains(&&**name),
        false => !UNRECORDED.split(' ').contains(&&**name),
    });
    for (name, value) in &mut fields {
        if OPAQUE.split(' ').contains(&&**name) || name == "status" && value.get("Id").is_some() {
            *value = kind(value);
        }
    }
    fields.sort_keys();
    fields.into()
}

fn names(case: &Case, key: &str) -> Vec<String> {
    (case.get(key).iter().flat_map(|names| names.one_or_many()))
        .map(Case::to_string)
        .collect()
}

/// The lines of a paragraph that count, beside the `recorded` one.
fn comparable(case: &Case, paragraph: &str, recorded: &str) -> String {
    let (ignored, unlike) = (names(case, "ignore"), names(case, "unlike"));
    let line = |(line, recorded): (&str, &str)| {
        let (step, result) = line.split_once(": ")?;
        let is_added = |name: &str| {
            MAY_BE_ADDED.contains(&name) && !recorded.contains(&format!("\"{name}\":"))
        };
        let mut result: Value = serde_json::from_str(result).unwrap();
        if let Some(fields) = result.as_object_mut() {
            fields.retain(|name, _| !ignored.contains(name) && !is_added(name));
            for name in UNCOMPARED {
                fields.entry(name).and_modify(|value| *value = Value::Null);
            }
        }
        result.sort_all_objects();
        (!unlike.contains(&step.into())).then(|| format!("{step}: {result}\n"))
    };
    let pairs = paragraph.lines().zip_eq(recorded.lines());
    pairs.skip(1).filter_map(line).collect()
}

impl<'a> Recording<'a> {
    /// `results` is the JSON that the cases' playbook leaves.
    pub fn of(cases: &'a [Case], results: &str) -> Self {
        let results = serde_json::from_str(results).unwrap();
        Self { cases, results }
    }

    fn paragraph(&self, number: usize) -> String {
        let (_, task) = self.cases[number - 1]
            .as_map()
            .unwrap()
            .iter()
            .next()
            .unwrap();
        let title = match task.as_map() {
            Some(_) => json::dump(task, json::Style::default()),
            None => "a script".into(),
        };
        let lines = STEPS.iter().filter_map(|step| {
            let result = self.results.get(&format!("seen_{number}_{step}"))?;
            Some(format!("\n{step}: {}", essence(step, result)))
        });
        format!("## {title}{}\n", String::from_iter(lines))
    }

    pub fn text(&self) -> String {
        (1..=self.cases.len())
            .map(|number| self.paragraph(number))
            .join("\n")
    }

    #[track_caller]
    pub fn assert_is(&self, recording: &str) {
        let mut differences = String::new();
        for ((number, case), recorded) in (1..).zip(self.cases).zip_eq(recording.split("\n\n")) {
            let seen = self.paragraph(number);
            let title = seen.lines().next().unwrap();
            assert!(recorded.starts_with(title), "record this case: {title}");
            let [recorded, seen] = [recorded, &seen].map(|text| comparable(case, text, recorded));
            if seen != recorded {
                let diff = similar::TextDiff::from_lines(&recorded, &seen);
                differences += &format!("{title}\n{}", diff.unified_diff().context_radius(0));
            }
        }
        assert!(differences.is_empty(), "unlike Ansible:\n{differences}");
    }
}
