//! What a play, role, block or import hands down to its tasks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::keywords::{self, given};
use super::{Role, tags};
use crate::vars::{self, TaskLayers};
use kspray_data::{Error, Map, Result, Text, Value};
use kspray_template::Scope;

#[derive(Clone)]
pub struct Inherited {
    /// Keywords whose nearest definition wins, outermost first.
    keywords: Vec<Map>,
    pub when: Vec<Value>,
    pub tags: Vec<Text>,
    pub environment: Vec<Value>,
    pub module_defaults: Vec<Value>,
    pub collections: Vec<String>,
    pub layers: Arc<TaskLayers>,
    /// Innermost last.
    pub roles: Vec<Arc<Role>>,
    /// The task files being read, innermost last.
    pub files: Vec<Arc<Path>>,
    pub playbook_dir: Arc<Path>,
}

impl Inherited {
    pub fn new(playbook_dir: &Path) -> Self {
        let mut inherited = Self {
            keywords: Vec::new(),
            when: Vec::new(),
            tags: Vec::new(),
            environment: Vec::new(),
            module_defaults: Vec::new(),
            collections: Vec::new(),
            layers: Arc::default(),
            roles: Vec::new(),
            files: Vec::new(),
            playbook_dir: playbook_dir.into(),
        };
        let magic = &mut inherited.layers_mut().magic;
        magic.insert("environment", Vec::<Value>::new());
        inherited.update_search_path();
        inherited
    }

    /// This, with the keywords of `map` added.
    pub fn with(&self, map: &Map) -> Result<Self> {
        check_values(map)?;
        let mut next = self.clone();
        let nearest = [keywords::SWITCHES, keywords::NUMBERS, keywords::TEXTS];
        let is_nearest = |name: &str| nearest.iter().any(|names| names.contains(&name));
        let own: Map = map
            .iter()
            .filter(|(key, value)| key.as_str().is_some_and(is_nearest) && !value.is_null())
            .collect();
        for (keyword, variable) in [
            ("connection", "ansible_connection"),
            ("remote_user", "ansible_user"),
        ] {
            if let Some(value) = own.get(keyword) {
                next.layers_mut().connection.insert(variable, value);
            }
        }
        if !own.is_empty() {
            next.keywords.push(own);
        }
        next.when.extend(keywords::many(map, "when"));
        next.tags.extend(tags::read(map)?);
        if map.contains("environment") {
            next.environment.extend(keywords::many(map, "environment"));
            let all = next.environment.clone();
            next.layers_mut().magic.insert("environment", all);
        }
        next.module_defaults
            .extend(keywords::many(map, "module_defaults"));
        let collections = keywords::many(map, "collections");
        next.collections
            .splice(0..0, collections.iter().map(Value::to_string));
        let variables = keywords::mapping(map, "vars")?;
        if !variables.is_empty() {
            vars::check_names(&variables)?;
            next.layers_mut().vars.merge(&variables);
        }
        Ok(next)
    }

    /// This, inside another task file.
    pub fn within(mut self, file: &Path) -> Self {
        self.files.push(file.into());
        self.update_search_path();
        self
    }

    pub fn layers_mut(&mut self) -> &mut TaskLayers {
        Arc::make_mut(&mut self.layers)
    }

    pub fn role(&self) -> Option<&Arc<Role>> {
        self.roles.last()
    }

    /// Where modules and look-ups search for files.
    fn update_search_path(&mut self) {
        let roles = self.roles.iter().rev().map(|role| role.path.as_path());
        let beside = self.files.last().and_then(|file| file.parent());
        let folders = roles.chain(beside).chain([&*self.playbook_dir]);
        let folders: Value = folders.unique().collect();
        let magic = &mut self.layers_mut().magic;
        magic.insert("ansible_search_path", folders);
    }

    /// Where an included task file is looked for, in order.
    pub fn task_folders(&self) -> Vec<PathBuf> {
        let (files, roles) = (self.files.iter().rev(), self.roles.iter().rev());
        let beside = files.filter_map(|file| Some(file.parent()?.to_owned()));
        let roles = roles.flat_map(|role| [role.path.join("tasks"), role.path.clone()]);
        let folders = beside.chain(roles).chain([self.playbook_dir.to_path_buf()]);
        folders.unique().collect()
    }

    /// A keyword's definitions, nearest first, not rendered.
    pub fn definitions<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Value> {
        let nearest_first = self.keywords.iter().rev();
        nearest_first.filter_map(move |own| own.get(name))
    }

    /// A keyword, rendered. One that renders as `omit` leaves its parent's in force.
    pub fn keyword(&self, name: &str, scope: &Scope) -> Result<Option<Value>> {
        for written in self.definitions(name) {
            match scope.resolve(written)? {
                Value::Omit => {}
                value => return Ok(Some(value).filter(|value| !value.is_null())),
            }
        }
        Ok(None)
    }

    pub fn switch(&self, name: &str, scope: &Scope) -> Result<Option<bool>> {
        self.typed(name, scope, "true or false", Value::to_bool)
    }

    pub fn number(&self, name: &str, scope: &Scope) -> Result<Option<u64>> {
        self.typed(name, scope, "a whole number", |value| {
            value.to_int()?.try_into().ok()
        })
    }

    fn typed<T>(
        &self,
        name: &str,
        scope: &Scope,
        expected: &str,
        read: fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let place = || self.definitions(name).find_map(Value::place);
        let wrong = |value: &Value| {
            Error::new(format!("`{name}` must be {expected}, not `{value}`")).at(place())
        };
        self.keyword(name, scope)?
            .map(|value| read(&value).ok_or_else(|| wrong(&value)))
            .transpose()
    }
}

fn check_values(map: &Map) -> Result<()> {
    for name in map.names() {
        if keywords::SWITCHES.contains(&name) {
            keywords::check_switch(map, name)?;
        } else if keywords::NUMBERS.contains(&name) {
            keywords::check_literal(map, name, "a whole number", |it| it.to_int().is_some())?;
        }
    }
    let stop = given(map, "debugger").filter(|value| !keywords::is_template(value));
    stop.map(Stop::read).transpose().map(drop)
}

/// The keyword `debugger`.
#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Stop {
    Always,
    Never,
    OnFailed,
    OnUnreachable,
    OnSkipped,
}

impl Stop {
    pub fn read(written: &Value) -> Result<Stop> {
        clap::ValueEnum::from_str(&written.to_string(), false).map_err(|_| {
            Error::parse(format!("`debugger` cannot be `{written}`"))
                .at(written.place())
                .hint("use always, never, on_failed, on_unreachable or on_skipped")
        })
    }
}
