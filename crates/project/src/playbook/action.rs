//! What a task does, and its arguments in every form that Ansible takes.

use std::sync::LazyLock;

use regex::Regex;

use super::keywords::{self, given};
use super::{Inherited, Loader, Module, key_value};
use kspray_data::{Error, Map, Result, Text, Value, files, settings};
use kspray_template::Scope;

/// The argument that holds a free-form line.
pub const RAW: &str = "_raw_params";

#[derive(Clone)]
pub enum Action {
    Module(Module),
    Meta(Meta),
    /// A module whose name is a template, with its arguments as written.
    Templated(Value),
    IncludeTasks,
    IncludeRole,
    /// Imports are replaced by their tasks while loading.
    ImportTasks,
    ImportRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meta {
    ClearFacts,
    ClearHostErrors,
    EndBatch,
    EndHost,
    EndPlay,
    EndRole,
    FlushHandlers,
    Noop,
    RefreshInventory,
    ResetConnection,
}

const METAS: [(&str, Meta); 10] = [
    ("clear_facts", Meta::ClearFacts),
    ("clear_host_errors", Meta::ClearHostErrors),
    ("end_batch", Meta::EndBatch),
    ("end_host", Meta::EndHost),
    ("end_play", Meta::EndPlay),
    ("end_role", Meta::EndRole),
    ("flush_handlers", Meta::FlushHandlers),
    ("noop", Meta::Noop),
    ("refresh_inventory", Meta::RefreshInventory),
    ("reset_connection", Meta::ResetConnection),
];

const TASK_FILE_OPTIONS: &[&str] = &[RAW, "file", "apply"];
const ROLE_OPTIONS: &[&str] = &[
    "name",
    "role",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "allow_duplicates",
    "public",
    "rolespec_validate",
    "rescuable",
    "apply",
];

/// Options that `command` and its kin take from inside their line.
const COMMAND_OPTIONS: &[&str] = &[
    "chdir",
    "creates",
    "executable",
    "removes",
    "stdin",
    "stdin_add_newline",
    "strip_empty_ends",
    // Removed, and so an error. It must not become an argument of the program.
    "warn",
];

/// Spaces inside `{{ }}` do not end it.
static FIRST_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^(?:\{\{.*?\}\}|\S)+").expect("a valid pattern"));

#[derive(Clone)]
pub struct Call {
    pub action: Action,
    /// The action's name as the task spells it.
    pub name: Text,
    pub arguments: Map,
    /// Templates that give whole mappings of arguments, under `arguments`.
    pub templated: Vec<Value>,
    /// Written as `local_action`.
    pub local: bool,
}

pub fn short_name(name: &str) -> &str {
    ["ansible.builtin.", "ansible.legacy."]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

impl Call {
    /// Spelled `gather_facts`, which is otherwise an alias of `setup`.
    pub fn is_gather_facts(&self) -> bool {
        self.name.rsplit('.').next() == Some("gather_facts")
    }

    /// The arguments, rendered, over `defaults`.
    pub fn render(&self, mut defaults: Map, scope: &Scope) -> Result<Map> {
        for template in &self.templated {
            match scope.resolve(template)? {
                Value::Map(arguments) => defaults.merge(&arguments),
                Value::Omit | Value::Null => {}
                other => {
                    let (name, found) = (&self.name, other.describe());
                    let message =
                        format!("the arguments of `{name}` must be a mapping, not {found}");
                    return Err(Error::new(message).at(template.place()));
                }
            }
        }
        for (name, written) in &self.arguments {
            let is_expression = |module: &Module| {
                name.as_str()
                    .is_some_and(|name| module.expression_options().contains(&name))
            };
            let value = match &self.action {
                Action::Module(module) if is_expression(module) => written.clone(),
                // `apply` holds keywords, which the included tasks render.
                Action::IncludeTasks | Action::IncludeRole if name.as_str() == Some("apply") => {
                    written.clone()
                }
                _ => scope.resolve(written)?,
            };
            match value {
                Value::Omit => drop(defaults.entries_mut().shift_remove(name)),
                value => drop(defaults.insert(name, value)),
            }
        }
        Ok(defaults)
    }
}

impl Loader {
    /// Finds the one key of a task that is no keyword.
    pub(super) fn read_call(
        &self,
        task: &Map,
        known: &[&str],
        inherited: &Inherited,
    ) -> Result<Call> {
        let is_keyword = |key: &str| known.contains(&key) || key.starts_with("with_");
        let mut named = Vec::new();
        for (key, value) in task {
            match key.as_text() {
                Some(key) if matches!(key.as_str(), "action" | "local_action") => {
                    named.push(read_action(key, value)?)
                }
                Some(key) if is_keyword(key) => {}
                Some(key) => named.push((key.clone(), value.clone())),
                None => return Err(Error::parse(format!("`{key}` is not a keyword of a task"))),
            }
        }
        let (modules, unknown): (Vec<_>, Vec<_>) = named
            .into_iter()
            .partition(|(name, _)| self.is_action(name, inherited));
        if let Some((name, _)) = unknown.first() {
            let error = if modules.is_empty() {
                let names = itertools::chain(self.modules().names(), known.iter().copied());
                let error = Error::parse(format!("there is no module `{name}`"))
                    .suggest(short_name(name), names);
                let advice = self.modules().advice(name);
                advice.into_iter().fold(error, Error::note)
            } else {
                Error::parse(format!("`{name}` is not a keyword of a task")).suggest(name, known)
            };
            return Err(error.at(name.place()));
        }
        let (name, written) = match &modules[..] {
            [only] => only,
            [] => return Err(Error::parse("this task names no module")),
            [(first, _), (second, _), ..] => {
                let message =
                    format!("a task runs one module, but this has `{first}` and `{second}`");
                return Err(Error::parse(message).at(second.place()));
            }
        };
        let action = self.action(name, written, inherited)?;
        let mut call = Call {
            action,
            name: name.clone(),
            arguments: Map::new(),
            templated: Vec::new(),
            local: task.contains("local_action"),
        };
        match given(task, "args") {
            Some(template) if keywords::is_template(template) => {
                call.templated.push(template.clone())
            }
            _ => call.arguments = keywords::mapping(task, "args")?,
        }
        add_arguments(&mut call, written).map_err(|error| error.at(name.place()))?;
        check_include_options(&call)?;
        if let Some(original) = self.with_more_options(&call) {
            call.action = Action::Module(original);
        }
        Ok(call)
    }

    /// Ansible's own module, if it has the options of this call that kspray's lacks.
    fn with_more_options(&self, call: &Call) -> Option<Module> {
        let Action::Module(module) = &call.action else {
            return None;
        };
        let (full_name, lacking) = self.modules().lacks(module, &call.arguments)?;
        let original = self.modules().original(full_name)?;
        let documented = self.templar().plugins().module_options(full_name).ok()?;
        let has = |name: &String| documented.one_or_many().contains(&name.into());
        lacking.iter().all(has).then_some(original)
    }

    /// The call of a task whose module is named by a template.
    pub fn settle_call(
        &self,
        call: &Call,
        written: &Value,
        inherited: &Inherited,
        scope: &Scope,
    ) -> Result<Call> {
        let name =
            Text::from(scope.resolve(&call.name.clone().into())?.to_string()).at(call.name.place());
        self.check_allowed(&name, inherited)?;
        let module = self
            .find_module(&name, inherited)
            .ok_or_else(|| Error::new(format!("there is no module `{name}`")).at(name.place()))?;
        let mut call = Call {
            action: Action::Module(module),
            name,
            ..call.clone()
        };
        add_arguments(&mut call, written)?;
        Ok(call)
    }

    /// As in Ansible, a full name passes `module_rejectlist`. So do the built-in playbooks.
    fn check_allowed(&self, name: &Text, inherited: &Inherited) -> Result<()> {
        let file = settings::PLUGIN_FILTERS_CFG.value(self.templar().config());
        let is_rejected = |filters: Map| {
            ["module_rejectlist", "module_blacklist"]
                .iter()
                .flat_map(|key| keywords::many(&filters, key))
                .any(|it| it.as_str() == Some(name))
        };
        if self.has_filters
            && !files::is_built_in(&inherited.playbook_dir)
            && is_rejected(self.read_variables(file.as_ref())?)
        {
            let message = format!("the module `{name}` is on the reject list in {file}");
            return Err(Error::parse(message).at(name.place()));
        }
        Ok(())
    }

    fn is_action(&self, name: &Text, inherited: &Inherited) -> bool {
        name.is_template()
            || matches!(
                short_name(name),
                "meta" | "include_tasks" | "include_role" | "import_tasks" | "import_role"
            )
            || self.find_module(name, inherited).is_some()
    }

    fn action(&self, name: &Text, written: &Value, inherited: &Inherited) -> Result<Action> {
        Ok(match short_name(name) {
            _ if name.is_template() => Action::Templated(written.clone()),
            "include_tasks" => Action::IncludeTasks,
            "include_role" => Action::IncludeRole,
            "import_tasks" => Action::ImportTasks,
            "import_role" => Action::ImportRole,
            "meta" => Action::Meta(read_meta(written).map_err(|error| error.at(name.place()))?),
            _ => {
                self.check_allowed(name, inherited)?;
                self.check_runtime(name, inherited)?;
                let module = self.find_module(name, inherited);
                Action::Module(module.expect("`is_action` found it"))
            }
        })
    }
}

fn read_meta(written: &Value) -> Result<Meta> {
    let wanted = written.to_string();
    let found = METAS.iter().find(|(name, _)| *name == wanted.trim());
    found.map(|(_, meta)| *meta).ok_or_else(|| {
        Error::parse(format!("`{wanted}` is not a `meta` action"))
            .at(written.place())
            .suggest(&wanted, METAS.map(|(name, _)| name))
    })
}

/// `action: copy src=a dest=b`, or a mapping with `module`.
fn read_action(key: &Text, value: &Value) -> Result<(Text, Value)> {
    let line = value.get("module").unwrap_or(value).as_text();
    let line =
        line.ok_or_else(|| Error::parse(format!("`{key}` needs a module's name")).at(key.place()))?;
    let name = FIRST_WORD
        .find(line.trim())
        .map_or("", |word| word.as_str());
    let rest = line.trim()[name.len()..].trim_start();
    let arguments = match value.as_map() {
        None => Value::from(line.derive(rest)),
        Some(map) => {
            let mut arguments = key_value::split(&line.derive(rest))?.pairs;
            arguments.merge(map);
            arguments.remove("module");
            if let Some(Value::Map(nested)) = arguments.remove("args") {
                arguments.merge(&nested);
            }
            arguments.into()
        }
    };
    Ok((line.derive(name), arguments))
}

fn add_arguments(call: &mut Call, source: &Value) -> Result<()> {
    let line = match source {
        Value::Null => return Ok(()),
        Value::Map(arguments) => {
            call.arguments.merge(arguments);
            return Ok(());
        }
        Value::Text(line) => line,
        other => {
            return Err(Error::parse(format!(
                "the arguments of `{}` must be a mapping or text, not {}",
                call.name,
                other.describe()
            )));
        }
    };
    let takes_line = match &call.action {
        Action::Templated(_) => return Ok(()),
        Action::Module(module) => module.is_free_form() || module.name() == "include_vars",
        Action::IncludeRole | Action::ImportRole => false,
        Action::IncludeTasks | Action::ImportTasks | Action::Meta(_) => true,
    };
    let split = match &call.action {
        Action::Module(module) if module.is_free_form() && module.name() != "include_vars" => {
            key_value::split_command(line, COMMAND_OPTIONS)
        }
        _ => key_value::split(line)?,
    };
    call.arguments.merge(&split.pairs);
    match split.rest {
        Some(rest) if takes_line => drop(call.arguments.insert(line.derive(RAW), rest)),
        Some(rest) if rest.is_template() => call.templated.push(rest.derive(rest.trim()).into()),
        Some(rest) => {
            let (name, word) = (&call.name, rest.trim());
            let message = format!("`{name}` takes `key=value` arguments, and `{word}` is not one");
            return Err(Error::parse(message)
                .at(line.place())
                .hint("put quotes around a value that holds spaces"));
        }
        None => {}
    }
    Ok(())
}

fn check_include_options(call: &Call) -> Result<()> {
    let (options, required) = match call.action {
        Action::IncludeTasks | Action::ImportTasks => (TASK_FILE_OPTIONS, ["file", RAW]),
        Action::IncludeRole | Action::ImportRole => (ROLE_OPTIONS, ["name", "role"]),
        Action::Module(_) | Action::Templated(_) | Action::Meta(_) => return Ok(()),
    };
    let is_static = matches!(call.action, Action::ImportTasks | Action::ImportRole);
    let mut options = options.to_vec();
    options.retain(|name| !is_static || *name != "apply");
    let (name, arguments) = (&call.name, &call.arguments);
    keywords::only(arguments, &options, &format!("an option of `{name}`"))?;
    keywords::only(
        &keywords::mapping(arguments, "apply")?,
        &keywords::inheritable(),
        "a keyword that `apply` can hand down",
    )?;
    if required.iter().all(|key| given(arguments, key).is_none()) {
        return Err(Error::parse(format!("`{name}` needs `{}`", required[0])).at(name.place()));
    }
    Ok(())
}
