//! Runs each case of cases/*.yml in check mode, for real, and again, on dash, bash and busybox.
//! The results and the files left behind must be those that real Ansible gave, in cases/*.txt.
//!
//! `tests/recordings record` sets RECORD_WITH, and the cases that have no paragraph yet get one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::snapshot::snapshot;
use super::{EQUIPPED, SHELLS};
use crate::support::{Lab, Run};

const RUNS: [&str; 3] = ["check", "first", "again"];

/// Fields that differ from run to run, or by what is installed.
const VOLATILE: &str = "ansible_parsed invocation diff exception warnings deprecations stdout_lines stderr_lines \
    start end delta atime mtime ctime inode dev blocks block_size mimetype charset version attributes attr_flags";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    #[serde(default)]
    vars: Map<String, Value>,
    /// A script for the controller's project folder.
    #[serde(default)]
    controller: String,
    /// A script that fills each case's own folder on the host, `{{ d }}`.
    #[serde(default)]
    fixture: String,
    /// Fields that are not compared.
    #[serde(default)]
    ignore: Vec<String>,
    /// Needs programs that only the equipped host has.
    #[serde(default)]
    equipped: bool,
    /// The default of each case's `after`.
    #[serde(default)]
    after: String,
    cases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    ignore: Vec<String>,
    /// Runs, or `files`, that are not compared, where kspray differs on purpose.
    #[serde(default)]
    unlike: Vec<String>,
    /// The hosts that have the programs it needs, if not all.
    hosts: Option<Vec<String>>,
    /// Scripts for the case's folder, before and after all its runs.
    #[serde(default)]
    before: String,
    after: Option<String>,
    #[serde(flatten)]
    task: Map<String, Value>,
}

impl Group {
    fn ignored<'a>(&'a self, case: &'a Case) -> Vec<&'a str> {
        VOLATILE
            .split(' ')
            .chain(self.ignore.iter().chain(&case.ignore).map(String::as_str))
            .collect()
    }

    /// The parts of a case's paragraph that count. A failure may say more than the `recorded` one.
    fn comparable(&self, case: &Case, paragraph: &str, recorded: &str) -> String {
        let mut ignored = self.ignored(case);
        ignored.extend(["rc", "stdout"].into_iter().filter(|field| {
            recorded.contains("\"failed\":true") && !recorded.contains(&format!("\"{field}\":"))
        }));
        let compared = |line: &str| {
            let run = line.split_once(": ").filter(|(run, _)| RUNS.contains(run));
            if case
                .unlike
                .iter()
                .any(|unlike| unlike == run.map_or("files", |(run, _)| run))
            {
                return None;
            }
            let Some((run, result)) = run else {
                return Some(format!("{line}\n"));
            };
            let mut result = serde_json::from_str(result).unwrap();
            tidy(&mut result, &ignored);
            Some(format!("{run}: {result}\n"))
        };
        paragraph.lines().filter_map(compared).collect()
    }
}

impl Case {
    fn runs_on(&self, host: &str) -> bool {
        host == "equipped"
            || self
                .hosts
                .as_ref()
                .is_none_or(|hosts| hosts.iter().any(|name| name == host))
    }
}

fn playbook(group: &Group) -> String {
    let (mut tasks, mut results) = (Vec::new(), Vec::new());
    for (name, case) in &group.cases {
        for run in RUNS {
            let mut task = json!({
                "name": format!("{name} {run}"),
                "check_mode": run == "check",
                "register": format!("{name}_{run}"),
                "ignore_errors": true,
            });
            task.as_object_mut().unwrap().extend(case.task.clone());
            task["vars"]["d"] = format!("/srv/cases/{name}").into();
            if let Some(hosts) = &case.hosts {
                task["when"] = format!("inventory_hostname in {hosts:?} + ['equipped']").into();
            }
            tasks.push(task);
            results.push(format!("{name}_{run}"));
        }
    }
    tasks.push(json!({
        "copy": {"dest": "{{ playbook_dir }}/{{ inventory_hostname }}.json", "content": format!("{{{{ [{}] | to_json }}}}", results.join(", "))},
        "delegate_to": "localhost",
        "become": false,
    }));
    json!([{"hosts": "all", "become": true, "gather_facts": false, "vars": group.vars, "tasks": tasks}]).to_string()
}

fn tidy(value: &mut Value, ignored: &[&str]) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| tidy(item, ignored));
            if items.iter().all(Value::is_object) {
                items.sort_by_key(|item| item["path"].to_string());
            }
        }
        Value::Object(fields) => {
            let is = |name: &str, value: Value| fields.get(name) == Some(&value);
            let is_folder = is("state", "directory".into()) || is("isdir", true.into());
            let is_explained = is("failed", true.into()) || is("skipped", true.into());
            fields.retain(|name, value| match name.as_str() {
                "size" | "nlink" if is_folder => false,
                "failed" => *value == true,
                "changed" | "skipped" | "rc" | "stdout" => !ignored.contains(&name.as_str()),
                _ => !is_explained && !ignored.contains(&name.as_str()),
            });
            fields.sort_keys();
            fields.values_mut().for_each(|value| tidy(value, ignored));
        }
        _ => {}
    }
}

fn in_each_case<'a>(group: &'a Group, script: impl Fn(&'a Case) -> &'a String) -> String {
    let scripts = group
        .cases
        .iter()
        .map(|(name, case)| format!("cd /srv/cases/{name}\n{}\n", script(case)));
    format!("umask 022\n{}", scripts.collect::<String>())
}

/// A paragraph for each case: its three results, then the files that are not as the fixture left them.
fn report(lab: &Lab, host: &str, group: &Group) -> BTreeMap<String, String> {
    static RANDOM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\.\d+\.[\d-]+@[\d:]+~|/tmp/kspray-test-\w+|ansible\.\w{8}\b").unwrap()
    });
    let mut results =
        serde_json::from_str::<Vec<Value>>(&lab.project.read(&format!("{host}.json")))
            .unwrap()
            .into_iter();
    lab.sh(
        host,
        &in_each_case(group, |case| case.after.as_ref().unwrap_or(&group.after)),
    );
    let snapshot = snapshot(lab, host, "/srv/cases");
    let files = |case: &str| -> Vec<&str> {
        let prefix = format!("./{case}/");
        itertools::sorted(
            snapshot
                .iter()
                .filter_map(|line| line.strip_prefix(&prefix)),
        )
        .collect()
    };
    let mut paragraphs = BTreeMap::new();
    for (name, case) in &group.cases {
        let ignored = group.ignored(case);
        let mut text = String::new();
        for (run, mut result) in RUNS.into_iter().zip(&mut results) {
            tidy(&mut result, &ignored);
            if run == "check" {
                result
                    .as_object_mut()
                    .unwrap()
                    .retain(|name, _| matches!(name.as_str(), "changed" | "skipped" | "failed"));
            }
            writeln!(text, "{run}: {result}").unwrap();
        }
        let (before, after) = (files("-fixture"), files(name));
        for (sign, these, those) in [('-', &before, &after), ('+', &after, &before)] {
            for file in these.iter().filter(|file| !those.contains(file)) {
                let shown = if sign == '-' {
                    file.split(' ').next().unwrap()
                } else {
                    file
                };
                writeln!(text, "{sign} {shown:?}").unwrap();
            }
        }
        let text = text.replace(&format!("/srv/cases/{name}"), "$d");
        if case.runs_on(host) {
            paragraphs.insert(name.clone(), RANDOM.replace_all(&text, "*").into_owned());
        }
    }
    paragraphs
}

/// `tools` puts other programs first on the `PATH` of the one host that is then used.
pub fn compare(name: &str, tools: Option<fn(&Lab)>) {
    let path = format!("{}/tests/it/files/cases/{name}", env!("CARGO_MANIFEST_DIR"));
    let group =
        kspray_data::yaml::parse_data(&std::fs::read_to_string(format!("{path}.yml")).unwrap())
            .unwrap();
    let mut group: Group = serde_json::from_value(serde_json::to_value(group).unwrap()).unwrap();
    let ansible = std::env::var("RECORD_WITH").ok();
    let recording = std::fs::read_to_string(format!("{path}.txt")).unwrap_or_default();
    let paragraphs = recording
        .split("\n\n")
        .filter_map(|text| text.strip_prefix("## ")?.split_once('\n'));
    let mut recorded: BTreeMap<String, String> = paragraphs
        .map(|(name, text)| (name.into(), format!("{text}\n")))
        .collect();
    if ansible.is_some() {
        recorded.retain(|name, _| group.cases.contains_key(name));
        group.cases.retain(|name, _| !recorded.contains_key(name));
        if group.cases.is_empty() {
            return;
        }
    }
    let specs = if tools.is_some() {
        &[super::other_tools::HOST][..]
    } else if ansible.is_some() || group.equipped {
        &[EQUIPPED][..]
    } else {
        &SHELLS
    };
    let lab = Lab::start(specs);
    let hosts = specs.iter().map(|spec| spec.split(':').next().unwrap());
    Run::of(
        lab.project
            .command("sh")
            .args(["-ec", &format!("umask 022\n{}", group.controller)]),
    )
    .succeeds();
    for host in hosts.clone() {
        let names = itertools::join(group.cases.keys(), " ");
        let fill = format!(
            "umask 022; mkdir -p /srv/cases/-fixture; cd /srv/cases/-fixture\n{}",
            group.fixture
        );
        lab.sh(
            host,
            &format!(
                "{fill}\nfor name in {names}; do cp -a /srv/cases/-fixture /srv/cases/$name; done"
            ),
        );
        lab.sh(host, &in_each_case(&group, |case| &case.before));
    }

    if let Some(ansible) = ansible {
        lab.project.write("play.yml", playbook(&group));
        Run::of(lab.ansible_playbook(&ansible).arg("play.yml")).succeeds();
        recorded.extend(report(&lab, "equipped", &group));
        let text: String = recorded
            .iter()
            .map(|(name, text)| format!("## {name}\n{text}\n"))
            .collect();
        return std::fs::write(format!("{path}.txt"), text).unwrap();
    }

    tools.inspect(|install| install(&lab));
    let run = lab.play(&playbook(&group)).succeeds();
    tools.inspect(|_| super::other_tools::remove(&lab));
    let mut differences = BTreeMap::<_, Vec<_>>::new();
    for host in hosts {
        for (name, text) in report(&lab, host, &group) {
            let recorded = recorded.get(&name).expect("the case is recorded");
            let [expected, text] =
                [recorded, &text].map(|text| group.comparable(&group.cases[&name], text, recorded));
            if text != expected {
                let diff = similar::TextDiff::from_lines(&expected, &text)
                    .unified_diff()
                    .context_radius(0)
                    .to_string();
                let said = run
                    .stdout
                    .split("TASK [")
                    .find(|task| task.starts_with(&format!("{name} first]")))
                    .unwrap_or_default();
                let failure = said.split_once("fatal").map_or("", |(_, failure)| failure);
                differences
                    .entry(format!("{name}\n{diff}{failure:.400}"))
                    .or_default()
                    .push(host);
            }
        }
    }
    let shown = differences
        .iter()
        .map(|(difference, hosts)| format!("{hosts:?} {difference}"));
    assert!(
        differences.is_empty(),
        "unlike Ansible:\n{}",
        itertools::join(shown, "\n")
    );
}

macro_rules! groups {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            compare(stringify!($name), None);
        }
    )*};
}

groups!(archives commands copy cron edit file git ini inspect keys modules options requests);
