//! What an include may name, as far as that can be told without a host.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::play::import_key;
use super::{Action, Loader, Request, Task, keywords, steps};
use kspray_data::{Map, Text, Value, files, map};
use kspray_template::Scope;

pub struct Guess {
    pub request: Request,
    /// The project's own values give this name, so it must exist.
    pub is_certain: bool,
}

impl Loader {
    /// The requests that the project's own values give, and every other that the name could mean.
    pub(super) fn guess(&self, task: &Task, scope: &Scope) -> Vec<Guess> {
        let mut written = task.call.arguments.clone();
        // Only a host can render these tags.
        if let Some(mut apply) = written.get("apply").and_then(Value::as_map).cloned() {
            apply.remove("tags");
            written.insert("apply", apply);
        }
        let guess = |arguments, variables, is_certain| Guess {
            request: Request {
                arguments,
                variables,
            },
            is_certain,
        };
        let has_template = written.entries().values().any(keywords::is_template);
        if !has_template && task.call.templated.is_empty() {
            return vec![guess(written, Map::new(), true)];
        }
        let rendered = |item: Map| {
            let render = |scope: &Scope| task.call.render(Map::new(), &scope.with(item.clone()));
            let mut arguments = scope.foresee(render)?.ok()?;
            let apply = written.get("apply").map(|apply| ("apply", apply));
            arguments.merge(&Map::from_iter(apply));
            // A condition may keep a run from the file that a default names.
            Some(guess(arguments, item, task.inherited.when.is_empty()))
        };
        let turns = items(task, scope).into_iter();
        let mut guesses = turns.filter_map(rendered).collect_vec();
        let is_worked_out = !guesses.is_empty();
        let others = match task.call.action {
            Action::IncludeRole => self.roles_like(task, &written, is_worked_out),
            _ => steps::file_argument(&written).map_or(Vec::new(), |name| {
                let found = self.task_files_like(&name, task, is_worked_out).into_iter();
                let with = |path: PathBuf| {
                    let mut arguments = written.clone();
                    arguments.insert("file", path.as_path());
                    arguments
                };
                found.map(with).collect()
            }),
        };
        for arguments in others {
            guesses.push(guess(arguments, Map::new(), false));
        }
        guesses
    }

    /// A name that is all template could be any file of its role, unless its value is known.
    fn task_files_like(&self, name: &Text, task: &Task, is_worked_out: bool) -> Vec<PathBuf> {
        let mut found = match (wildcard(name), task.inherited.role()) {
            (Some(pattern), _) => matches(&pattern, &task.inherited.task_folders()),
            (None, Some(role)) if !is_worked_out => {
                matches("**/*.y*ml", &[role.path.join("tasks")])
            }
            (None, _) => Vec::new(),
        };
        found.retain(|path| {
            path.is_file()
                && !task.inherited.files.iter().any(|open| **open == **path)
                && self.holds_tasks(path)
        });
        found
    }

    fn holds_tasks(&self, path: &Path) -> bool {
        let is_play = |entry: &Map| entry.contains("hosts") || import_key(entry).is_some();
        self.read(path).map_or(true, |top| {
            top.as_list()
                .is_some_and(|entries| !entries.iter().filter_map(Value::as_map).any(is_play))
        })
    }

    fn roles_like(&self, task: &Task, written: &Map, is_worked_out: bool) -> Vec<Map> {
        let Some(Value::Text(name)) = written.get("name").or(written.get("role")) else {
            return Vec::new();
        };
        let roles = match wildcard(name) {
            _ if !name.is_template() => {
                let found = self.find_role(name, &task.inherited);
                Vec::from_iter(found.ok().map(|it| (name.clone(), it.path)))
            }
            Some(pattern) => {
                let mut folders = vec![task.inherited.playbook_dir.join("roles")];
                folders.extend_from_slice(&self.options.roles_path);
                matches(&pattern, &folders)
                    .into_iter()
                    .filter(|path| path.is_dir())
                    .map(|path| (path.to_string_lossy().as_ref().into(), path))
                    .collect()
            }
            None => Vec::new(),
        };
        let mut fixed: Map = written
            .iter()
            .filter(|(_, value)| !keywords::is_template(value))
            .collect();
        fixed.remove("role");
        let entry = written.get("tasks_from").and_then(Value::as_text);
        let entry = entry.filter(|it| it.is_template());
        let mut all = Vec::new();
        for (name, path) in roles {
            fixed.insert("name", name);
            let pattern = match entry.map(wildcard) {
                None => {
                    all.push(fixed.clone());
                    continue;
                }
                Some(None) if is_worked_out => continue,
                Some(pattern) => pattern.unwrap_or_else(|| "**/*".into()),
            };
            let folder = path.join("tasks");
            let pattern = format!("{pattern}*").replace("**", "*");
            let pattern = pattern.replace("*/*", "**/*");
            for file in matches(&pattern, std::slice::from_ref(&folder)) {
                if let Ok(inside) = file.strip_prefix(&folder)
                    && file.is_file()
                    && self.holds_tasks(&file)
                {
                    let mut arguments = fixed.clone();
                    arguments.insert("tasks_from", inside);
                    all.push(arguments);
                }
            }
        }
        all
    }
}

/// The variables of each turn of the loop, if its list is known.
fn items(task: &Task, scope: &Scope) -> Vec<Map> {
    let Some(each) = &task.each else {
        return vec![Map::new()];
    };
    let name = each.control.get("loop_var").cloned();
    let name = name.unwrap_or_else(|| "item".into());
    let is_plain = matches!(each.lookup.as_deref(), None | Some("items" | "list"));
    let list = scope.foresee(|it| it.resolve(&each.items).ok()).flatten();
    let Some(list) = list.filter(|_| is_plain) else {
        return vec![Map::new()];
    };
    let items = list.one_or_many().iter();
    items.map(|item| map! { &name => item }).collect()
}

/// `name` with each `{{ }}` as a wildcard, unless nothing else would be left of the file's name.
fn wildcard(name: &Text) -> Option<String> {
    let literal = |part: &str| glob::Pattern::escape(part.rsplit("}}").next().unwrap_or(part));
    let pattern = name.split("{{").map(literal).join("*").replace("**", "*");
    let stem = pattern
        .trim()
        .trim_end_matches(".yml")
        .trim_end_matches(".yaml");
    (!stem.starts_with('*') || pattern.ends_with(".j2") || !stem.contains('/') && stem != "*")
        .then_some(pattern)
}

/// What the pattern matches in the first folder where it matches anything.
fn matches(pattern: &str, folders: &[PathBuf]) -> Vec<PathBuf> {
    let inside = |folder: &PathBuf| {
        let folder = glob::Pattern::escape(&folder.to_string_lossy());
        let found = glob::glob(&format!("{folder}/{pattern}")).ok()?;
        Some(found.flatten().collect_vec()).filter(|paths| !paths.is_empty())
    };
    folders.iter().find_map(inside).unwrap_or_default()
}

/// The files that the `src` of a `template` task may mean.
pub fn template_files(name: &Text, folders: &[PathBuf]) -> Vec<PathBuf> {
    if !name.is_template() {
        let mut paths = folders.iter().map(|folder| folder.join(name.as_str()));
        return Vec::from_iter(paths.find(|path| files::is_file(path)));
    }
    let found = wildcard(name).map(|pattern| matches(&pattern, folders));
    let found = found.into_iter().flatten();
    found.filter(|path| path.is_file()).collect()
}
