//! Roles: their variables, dependencies, handlers and tasks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::loader::Reading;
use super::{Inherited, Step, keywords, search};
use kspray_data::{Error, Map, Result, Text, Value, files, map};

const META_KEYWORDS: &[&str] = &[
    "allow_duplicates",
    "argument_specs",
    "collections",
    "dependencies",
    "galaxy_info",
];

/// One use of a role.
#[derive(Clone)]
pub struct Role {
    /// As task titles show it, with its collection.
    pub name: String,
    pub path: PathBuf,
    /// With those of its dependencies.
    pub defaults: Map,
    pub vars: Map,
    /// Without those of its dependencies.
    own_defaults: Map,
    own_vars: Map,
    /// Uses with the same identity run once on a host in a play, unless duplicates are allowed.
    pub identity: Arc<str>,
    pub allow_duplicates: bool,
    pub is_dependency: bool,
}

/// How a play, another role or an include asks for a role.
#[derive(Default)]
pub struct Entry {
    name: Text,
    keywords: Map,
    params: Map,
    vars: Map,
    /// The options of `include_role` and `import_role`.
    options: Option<Map>,
    /// Each item of an include's loop is a use of its own.
    pub item: Map,
    public: bool,
    is_dependency: bool,
}

impl Entry {
    /// An item of `roles` or `dependencies`, where any key that is no keyword is a parameter.
    pub fn listed(value: &Value, public: bool) -> Result<Entry> {
        let Value::Map(map) = value else {
            let name = value.as_text().cloned();
            return Ok(Entry {
                name: name.unwrap_or_else(|| value.to_string().into()),
                public,
                ..Entry::default()
            });
        };
        let name = keywords::either_text(map, "role", "name")?;
        let name =
            name.ok_or_else(|| Error::parse("this role has no `role` or `name`").at(map.place()))?;
        let known = keywords::inheritable();
        let is_keyword = |key: &Value| {
            key.as_str()
                .is_some_and(|key| key == "role" || (known.contains(&key) && key != "notify"))
        };
        let mut own: Map = map.iter().filter(|(key, _)| is_keyword(key)).collect();
        own.remove("vars");
        Ok(Entry {
            name,
            keywords: own,
            params: map.iter().filter(|(key, _)| !is_keyword(key)).collect(),
            vars: keywords::mapping(map, "vars")?,
            public,
            ..Entry::default()
        })
    }

    pub fn included(options: &Map, vars: Map, public: bool) -> Result<Entry> {
        let name = keywords::either_text(options, "name", "role")?;
        Ok(Entry {
            name: name.ok_or_else(|| Error::parse("no role is named").at(options.place()))?,
            public: keywords::switch(options, "public")?.unwrap_or(public),
            options: Some(options.clone()),
            vars,
            ..Entry::default()
        })
    }

    fn switch(&self, name: &str) -> Result<Option<bool>> {
        self.options
            .as_ref()
            .map_or(Ok(None), |options| keywords::switch(options, name))
    }

    /// The file that `tasks_from` and its kin choose in place of `main`.
    fn chosen(&self, folder: &str) -> Option<String> {
        keywords::given(self.options.as_ref()?, &format!("{folder}_from")).map(Value::to_string)
    }

    fn identity(&self, path: &Path) -> String {
        let chosen = ["tasks", "vars", "defaults", "handlers"].map(|folder| self.chosen(folder));
        let [when, tags] = ["when", "tags"].map(|name| keywords::many(&self.keywords, name));
        let sorted = |map: &Map| {
            itertools::sorted(map.iter().map(|(key, value)| format!("{key}={value}")))
                .collect::<Vec<_>>()
        };
        let [item, params, vars] = [&self.item, &self.params, &self.vars].map(sorted);
        let is_included = self.options.is_some();
        let parts = (path, chosen, when, tags, item, params, vars, is_included);
        format!("{parts:?}")
    }
}

/// A role whose variables and dependencies are read, but not yet its tasks.
struct Prepared {
    entry: Entry,
    role: Arc<Role>,
    collections: Vec<String>,
    specs: Map,
    dependencies: Vec<Prepared>,
}

impl Reading<'_> {
    /// The role's dependencies, then the role.
    pub fn role(&mut self, entry: Entry, parent: &Inherited) -> Result<Vec<Step>> {
        let prepared = self.prepare(entry, parent)?;
        self.expand(&prepared, parent)
    }

    fn prepare(&mut self, entry: Entry, parent: &Inherited) -> Result<Prepared> {
        let name = self.static_name(&entry.name, parent)?;
        let found = self.loader.find_role(&name, parent)?;
        let path = &found.path;
        self.loader.modules().add(path);
        self.loader.templar().plugins().add_folder(path);
        let meta = self.variables(path, "meta", None)?;
        keywords::only(&meta, META_KEYWORDS, "a keyword of a role's `meta`")?;
        let listed = keywords::many(&meta, "collections");
        let listed = listed.iter().map(Value::to_string);
        let collections: Vec<_> = found.collection.iter().cloned().chain(listed).collect();
        let own_specs = search::with_extension(&path.join("meta"), "argument_specs");
        let own_specs = own_specs
            .map(|file| self.loader.read_variables(&file))
            .transpose()?;
        let specs = keywords::mapping(own_specs.as_ref().unwrap_or(&meta), "argument_specs")?;
        let short_name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut role = Role {
            name: match &found.collection {
                _ if name.starts_with(['/', '~']) => short_name.into_owned(),
                Some(collection) => format!("{collection}.{short_name}"),
                None => name.to_string(),
            },
            path: path.clone(),
            defaults: Map::new(),
            vars: Map::new(),
            own_defaults: Map::new(),
            own_vars: Map::new(),
            identity: entry.identity(path).into(),
            allow_duplicates: entry.switch("allow_duplicates")?.unwrap_or(
                entry.options.is_some()
                    || keywords::switch(&meta, "allow_duplicates")?.unwrap_or(false),
            ),
            is_dependency: entry.is_dependency,
        };
        let dependencies = self.dependencies(&entry, &role, &meta, &collections, parent)?;
        for dependency in &dependencies {
            role.defaults.merge(&dependency.role.defaults);
            role.vars.merge(&dependency.role.vars);
        }
        role.own_defaults = self.variables(path, "defaults", entry.chosen("defaults"))?;
        role.defaults.merge(&role.own_defaults);
        role.own_vars = self.variables(path, "vars", entry.chosen("vars"))?;
        role.vars.merge(&role.own_vars);
        Ok(Prepared {
            entry,
            role: Arc::new(role),
            collections,
            specs,
            dependencies,
        })
    }

    fn dependencies(
        &mut self,
        entry: &Entry,
        role: &Role,
        meta: &Map,
        collections: &[String],
        parent: &Inherited,
    ) -> Result<Vec<Prepared>> {
        let listed = keywords::list(meta, "dependencies")?;
        if listed.is_empty() {
            return Ok(Vec::new());
        }
        if self.imports.contains(&role.path) {
            let message = format!("the role `{}` depends on itself", role.name);
            return Err(Error::parse(message).at(entry.name.place()));
        }
        let mut inside = parent.clone();
        inside.collections = collections.to_vec();
        inside.roles.push(Arc::new(role.clone()));
        self.imports.push(role.path.clone());
        let read = |value| {
            let mut entry = Entry::listed(value, false)?;
            entry.is_dependency = true;
            self.prepare(entry, &inside)
        };
        let prepared = listed.iter().map(read).collect();
        self.imports.pop();
        prepared
    }

    fn expand(&mut self, prepared: &Prepared, parent: &Inherited) -> Result<Vec<Step>> {
        let Prepared { entry, role, .. } = prepared;
        let position = self.roles.len();
        self.roles.push((role.clone(), entry.public));
        let inherited = enter(prepared, parent)?;
        let mut steps = Vec::new();
        for dependency in &prepared.dependencies {
            steps.extend(self.expand(dependency, &inherited)?);
        }
        if let Some(file) = main_file(&role.path, "handlers", entry.chosen("handlers"))? {
            let handlers = self.file(&file, inherited.clone(), true)?;
            self.handlers.extend(Step::tasks(&handlers, false));
        }
        let mut own = self.validation(prepared, &inherited)?;
        if let Some(file) = main_file(&role.path, "tasks", entry.chosen("tasks"))? {
            if self.imports.contains(&file) {
                let message = format!("the role `{}` imports itself", role.name);
                return Err(Error::parse(message).at(entry.name.place()));
            }
            self.imports.push(file.clone());
            let tasks = self.file(&file, inherited, false);
            self.imports.pop();
            own.extend(tasks?);
        }
        if entry.options.is_some() {
            // Its variables win over those of the roles that it imports.
            self.roles[position..].rotate_left(1);
        }
        steps.push(Step::Role(role.clone(), own.into()));
        Ok(steps)
    }

    /// The task that checks a role's variables against its argument spec, if it has one.
    fn validation(&mut self, prepared: &Prepared, inherited: &Inherited) -> Result<Vec<Step>> {
        let Prepared { entry, role, .. } = prepared;
        let entry_point = entry.chosen("tasks").unwrap_or_else(|| "main".into());
        let spec = prepared.specs.get(&entry_point).and_then(Value::as_map);
        let (Some(spec), None | Some(true)) = (spec, entry.switch("rolespec_validate")?) else {
            return Ok(Vec::new());
        };
        let description =
            keywords::given(spec, "short_description").map(|text| format!(" - {text}"));
        let name = format!(
            "Validating arguments against arg spec '{entry_point}'{}",
            description.unwrap_or_default()
        );
        let context = map! { "type" => "role", "name" => &role.name, "argument_spec_name" => &entry_point, "path" => role.path.as_path() };
        let task = map! {
            Text::from("name").at(spec.place()) => name,
            "tags" => "always",
            "validate_argument_spec" => map! { "argument_spec" => keywords::mapping(spec, "options")?, "provided_arguments" => prepared.entry.params.clone(), "validate_args_context" => context },
        };
        self.task(&task, inherited, false)
    }

    /// `main.yml`, or every file under `main/`.
    fn variables(&self, role: &Path, folder: &str, chosen: Option<String>) -> Result<Map> {
        let many = role.join(folder).join(chosen.as_deref().unwrap_or("main"));
        let paths = match main_file(role, folder, chosen) {
            Ok(Some(file)) => vec![file],
            _ if files::is_dir(&many) => crate::vars::files_under(&many)?,
            other => Vec::from_iter(other?),
        };
        let mut variables = Map::new();
        for path in paths {
            variables.merge(&self.loader.read_variables(&path)?);
        }
        Ok(variables)
    }
}

/// A role may lack `main`, but not a file that was asked for.
fn main_file(role: &Path, folder: &str, chosen: Option<String>) -> Result<Option<PathBuf>> {
    let folder = role.join(folder);
    let found = search::with_extension(&folder, chosen.as_deref().unwrap_or("main"));
    match (found, chosen) {
        (None, Some(name)) if name != "main" => Err(Error::parse(format!(
            "{} has no file `{name}`",
            files::shown(&folder)
        ))),
        (found, _) => Ok(found.map(|path| files::normalize(&path))),
    }
}

/// What the role's tasks inherit.
fn enter(prepared: &Prepared, parent: &Inherited) -> Result<Inherited> {
    let (entry, role, collections) = (&prepared.entry, &prepared.role, &prepared.collections);
    let mut inherited = parent.with(&entry.keywords)?;
    inherited.collections.clone_from(collections);
    inherited.roles.push(role.clone());
    let layers = inherited.layers_mut();
    layers.role_defaults.merge(&role.defaults);
    // The roles around it win over its dependencies.
    for outer in parent.roles.iter().chain([role]) {
        layers.role_defaults.merge(&outer.own_defaults);
    }
    if let Some(outer) = parent.role() {
        // In a role that another uses, the outer role's file wins over the `vars` of its entry.
        layers.role_vars.merge(&outer.own_vars);
    }
    layers.role_vars.merge(&role.vars);
    layers.role_vars.merge(&entry.vars);
    layers.role_params.merge(&entry.params);
    if let (Some(outer), Some(_)) = (parent.role(), &entry.options) {
        let mut prepend = |name: &str, first: Value| {
            let all = [vec![first], keywords::many(&parent.layers.magic, name)].concat();
            layers.magic.insert(name, all);
        };
        prepend("ansible_parent_role_names", (&outer.name).into());
        prepend("ansible_parent_role_paths", outer.path.as_path().into());
    }
    let collection = collections
        .first()
        .filter(|collection| role.name.starts_with(&format!("{collection}.")));
    layers.magic.merge(&map! {
        "role_name" => collection.map_or(role.name.as_str(), |collection| &role.name[collection.len() + 1..]),
        "ansible_role_name" => &role.name,
        "ansible_collection_name" => collection,
        "role_path" => role.path.as_path(),
        "role_uuid" => uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, role.identity.as_bytes()).to_string(),
    });
    Ok(inherited)
}
