//! Turns a file of cases into a playbook that checks each module's whole contract.
//!
//! A case has one of these, and may add `state` (a script that succeeds once the host is as it
//! should be) and `that` (conditions on the result `r`). The previous result is `last`.
//!
//! - `change`: a task that reports a change in check mode without making it, then makes it, and
//!   then finds nothing to do.
//! - `repeat`: the same for a task that acts every time.
//! - `keep`: a task that changes nothing.
//! - `refuse`: a task that fails with a message that holds `says`.
//! - `probe`: a task of which only Ansible's recording says what to expect.
//! - `prepare`: a script.
//!
//! What a case's script `show` prints is recorded too. See recorded.rs for `ignore` and `unlike`.

use std::fs;

use kspray_data::{Map, Value, json, map, yaml};

use super::recorded::{self, Recording};
use crate::support::{Lab, Run};

/// Every password in the cases.
const SECRET: &str = "hushhush";

const CHANGES: &str = "r is success and r is changed";
const KEEPS: &str = "r is success and r is not changed";

fn script(text: &Value) -> Map {
    map! { "shell" => map! { "cmd" => format!("set -e\n{text}") }, "failed_when" => false }
}

/// The tasks of one case, each with the name of its step.
struct Steps {
    number: usize,
    /// Ansible is only watched.
    asserts: bool,
    tasks: Vec<(&'static str, Map)>,
}

impl Steps {
    fn assert(&mut self, step: &'static str, that: impl Into<Value>) {
        let assertion = map! { "that" => that.into(), "fail_msg" => "{{ r }}", "quiet" => true };
        (self.tasks).extend(self.asserts.then(|| (step, map! { "assert" => assertion })));
    }

    /// Runs a task whatever its outcome, and keeps its result for the recording.
    fn observe(&mut self, step: &'static str, task: &Map, condition: Option<&str>) {
        let mut whole = map! { "register" => "r", "ignore_errors" => true };
        if step == "check" {
            whole.merge(&map! { "check_mode" => true, "diff" => true });
        }
        whole.merge(task);
        let kept = map! { format!("seen_{}_{step}", self.number) => "{{ r }}" };
        self.tasks.push((step, whole));
        self.tasks.push((step, map! { "set_fact" => kept }));
        condition.inspect(|condition| self.assert(step, *condition));
    }

    fn add(&mut self, case: &Value) {
        if let Some(text) = case.get("prepare") {
            return self.observe("prepare", &script(text), Some("r.rc == 0"));
        }
        let (kind, task) = ["change", "repeat", "keep", "refuse", "probe"]
            .into_iter()
            .find_map(|kind| Some((kind, case.get(kind)?.as_map()?)))
            .expect("a known kind of case");
        let state = case.get("state").map(script);
        let says = json::dump(case.get("says").unwrap_or(&Value::Null), Default::default());
        let refusal = format!("r is failed and {says} in r.msg");
        let expected = match kind {
            "change" | "repeat" => {
                self.observe("check", task, Some(CHANGES));
                let state = state.as_ref().expect("a change has a state");
                self.observe("early", state, Some("r.rc != 0"));
                Some(CHANGES)
            }
            "keep" => Some(KEEPS),
            "refuse" => Some(&*refusal),
            _ => {
                self.observe("check", task, None);
                None
            }
        };
        self.observe("first", task, expected);
        case.get("that")
            .inspect(|that| self.assert("result", *that));
        state.inspect(|state| self.observe("state", state, Some("r.rc == 0")));
        (case.get("show")).inspect(|show| self.observe("show", &script(show), None));
        if ["change", "probe"].contains(&kind) {
            self.observe("again", task, expected.and(Some(KEEPS)));
        }
        let last = map! { "last" => format!("{{{{ seen_{}_first }}}}", self.number) };
        self.tasks.push(("pass on", map! { "set_fact" => last }));
    }
}

fn playbook(name: &str, cases: &[Value], hosts: &str, asserts: bool) -> String {
    let mut all = Vec::new();
    for (number, case) in (1..).zip(cases) {
        let mut steps = Steps {
            number,
            asserts,
            tasks: Vec::new(),
        };
        steps.add(case);
        for (step, mut task) in steps.tasks {
            task.insert("name", format!("{name} {number}: {step}"));
            all.push(task);
        }
    }
    let results = map! {
        "dest" => "{{ playbook_dir }}/{{ inventory_hostname }}.json",
        "content" => "{{ dict(q('varnames', '^seen_') | zip(q('vars', *q('varnames', '^seen_')))) | to_json }}",
    };
    all.push(map! { "copy" => results, "delegate_to" => "localhost", "become" => false });
    let play = map! { "hosts" => hosts, "become" => true, "gather_facts" => false, "tasks" => all };
    let style = json::Style {
        indent: Some(1),
        ..json::Style::default()
    };
    json::dump(&vec![play].into(), style)
}

/// Runs `cases/NAME.yml` on some hosts, and compares the first with Ansible's recording, if there is one.
#[track_caller]
pub fn run(lab: &Lab, hosts: &[&str], name: &str) {
    let path = format!(
        "{}/tests/it/system/cases/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    let cases = yaml::parse_data(&fs::read_to_string(format!("{path}.yml")).unwrap()).unwrap();
    let (cases, path) = (cases.one_or_many(), format!("{path}.txt"));
    let seen = || Recording::of(cases, &lab.project.read(&format!("{}.json", hosts[0])));
    if let Some(ansible) = recorded::ansible() {
        (lab.project).write("play.yml", playbook(name, cases, hosts[0], false));
        Run::of(lab.ansible_playbook(&ansible).arg("play.yml")).succeeds();
        return fs::write(path, seen().text()).unwrap();
    }
    (lab.play(&playbook(name, cases, &hosts.join(","), true)))
        .succeeds()
        .never_says(SECRET);
    if let Ok(recording) = fs::read_to_string(path) {
        seen().assert_is(&recording);
    }
}
