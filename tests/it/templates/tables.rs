//! The tables under tests/templates, whose answers were recorded from Ansible, in every dialect.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kspray_data::vault::{Identity, Keyring};
use kspray_data::{Map, Result, Text, Value, json, map, yaml};
use kspray_template::{Dialect, FileOptions, Hosts, Scope, Templar, Variables};

const HOSTS: [&str; 2] = ["a", "b"];

/// One host's variables, in an inventory of two hosts that share the rest.
struct Host(Map);

impl Host {
    fn named(&self, name: &str) -> Arc<Self> {
        let mut variables = self.0.clone();
        variables.insert("inventory_hostname", name);
        Arc::new(Self(variables))
    }
}

impl Variables for Host {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name).cloned()
    }

    fn names(&self) -> Vec<String> {
        Variables::names(&self.0)
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        Some(Arc::new(Self(self.0.clone())))
    }
}

impl Hosts for Host {
    fn names(&self) -> Vec<String> {
        HOSTS.map(String::from).into()
    }

    fn variables(&self, host: &str) -> Option<Arc<dyn Variables>> {
        HOSTS.contains(&host).then(|| self.named(host) as _)
    }

    fn matching(&self, pattern: &str) -> Result<Vec<String>> {
        Ok(Hosts::names(self)
            .into_iter()
            .filter(|host| pattern == "all" || pattern == host)
            .collect())
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/templates")
}

pub fn scope(dialect: Dialect) -> Scope {
    let project = folder().join("project");
    let keyring = Keyring::new(
        vec![Identity {
            label: "default".into(),
            password: "open sesame".into(),
        }],
        false,
    );
    let mut variables = yaml::load(&project.join("group_vars/all.yml"), &keyring)
        .unwrap()
        .as_map()
        .unwrap()
        .clone();
    variables.merge(&map! { "playbook_dir" => project.as_path() });
    Templar::new(dialect, keyring, Map::new()).scope(Host(variables).named("a"))
}

pub fn written(text: &str) -> Value {
    Text::from(text).trusted().into()
}

fn run(scope: &Scope, case: &str) -> Result<Value> {
    let case = case.replace('⏎', "\n");
    match case.split_once(": ").unwrap_or_default() {
        ("when", condition) => scope.condition(&written(condition)).map(Value::from),
        ("text", text) => scope.resolve(&written(text)),
        ("file", text) => {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, text)?;
            scope
                .render_file(file.path(), &FileOptions::default())
                .map(Value::from)
        }
        (keyword, terms) if let Some(lookup) = keyword.strip_prefix("with_") => {
            let terms = yaml::parse(kspray_data::Source::keep("terms", terms.into(), false))?;
            scope.loop_items(lookup, &terms).map(Value::from)
        }
        _ => Ok(
            match scope.resolve(&written(&format!("{{{{ [{case}] }}}}")))? {
                Value::List(list) if list.len() == 1 => list[0].clone(),
                other => other,
            },
        ),
    }
}

#[test]
fn give_the_answers_that_ansible_gave() {
    let style = json::Style {
        sort_keys: true,
        ..Default::default()
    };
    let (mut wrong, mut count) = (Vec::new(), 0);
    let tables = kspray_data::files::list(&folder()).unwrap();
    for table in tables
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "txt"))
    {
        for line in std::fs::read_to_string(table)
            .unwrap()
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let (case, answers) = line.split_once(" ==> ").expect(line);
            let (newer, oldest) = answers
                .split_once(" ==2.18=> ")
                .map_or((answers, None), |(a, b)| (a, Some(b)));
            let (newest, middle) = newer.split_once(" ==2.19=> ").unwrap_or((newer, newer));
            let oldest = oldest.unwrap_or(middle);
            for (dialect, answer) in [
                (Dialect::V2_22, newest),
                (Dialect::V2_19, middle),
                (Dialect::V2_18, oldest),
            ] {
                let result = run(&scope(dialect), case).map(|value| {
                    json::dump(
                        &json::parse(&json::dump(&value, style)).unwrap_or(value),
                        style,
                    )
                });
                let expected =
                    json::parse(answer).map_or(answer.into(), |value| json::dump(&value, style));
                if result.as_deref().unwrap_or("error") != expected {
                    wrong.push(format!(
                        "{dialect:?} {case}\n    wanted {answer}\n       got {}",
                        result.unwrap_or_else(|error| format!("error: {error}"))
                    ));
                }
                count += 1;
            }
        }
    }
    assert!(
        wrong.is_empty() && count > 0,
        "{}\n{} of {count} differ",
        wrong.join("\n"),
        wrong.len()
    );
}
