//! One task, with all that it inherits.

use super::keywords::{self, given};
use super::{Action, Call, Inherited, Loader, Meta};
use crate::vars;
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Place, Result, Text, Value, map, settings, warnings};
use kspray_template::{Dialect, Scope};

const LOOP_CONTROL: &[&str] = &[
    "break_when",
    "extended",
    "extended_allitems",
    "index_var",
    "label",
    "loop_var",
    "pause",
];

#[derive(Clone)]
pub struct Task {
    pub name: Option<Text>,
    pub place: Option<Place>,
    /// As written, to tell whether it has been edited.
    pub written: Map,
    pub call: Call,
    /// With the task's own keywords.
    pub inherited: Inherited,
    /// For a dynamic include: what its tasks inherit, which is its `vars` but none of its keywords.
    pub handed_down: Option<Inherited>,
    pub each: Option<Loop>,
    pub register: Option<Text>,
    /// `register` as a mapping: each name with its expression, as a template.
    pub projections: Map,
    /// It mentions `_task`.
    pub uses_task_object: bool,
    pub changed_when: Vec<Value>,
    pub failed_when: Vec<Value>,
    pub until: Vec<Value>,
    pub retries: Option<Value>,
    pub delay: Option<Value>,
    pub async_limit: Option<Value>,
    pub poll: Option<Value>,
    pub is_handler: bool,
    pub listen: Vec<Value>,
}

#[derive(Clone)]
pub struct Loop {
    /// The look-up of `with_NAME`.
    pub lookup: Option<String>,
    pub items: Value,
    /// `loop_control`, not rendered.
    pub control: Map,
}

impl Task {
    /// The variable that holds a task's own results.
    pub const OBJECT: &str = "_task";

    /// The variables that come of its result.
    pub fn registered(&self) -> impl Iterator<Item = Text> {
        let names = self.projections.entries().keys();
        let projected = names.filter_map(|name| name.as_text().cloned());
        let object = self.uses_task_object.then(|| Self::OBJECT.into());
        itertools::chain!(self.register.clone(), projected, object)
    }

    /// Whether its result is kept, or may be judged a failure and shown.
    pub fn reads_its_result(&self) -> bool {
        self.registered().next().is_some()
            || self.async_limit.is_some()
            || [&self.changed_when, &self.failed_when, &self.until]
                .iter()
                .any(|conditions| !conditions.is_empty())
    }

    /// The title of a task that has no name.
    pub fn default_name(&self) -> String {
        let role = ["name", "role"]
            .iter()
            .find_map(|name| self.call.arguments.get(name));
        match (&self.call.action, role) {
            (Action::IncludeRole, Some(role)) => format!("{} : {role}", self.call.name),
            _ => self.call.name.to_string(),
        }
    }

    /// `name` behind the name of the task's role.
    pub fn title(&self, name: Option<&str>) -> String {
        let name = name.map_or_else(|| self.default_name(), String::from);
        match (self.inherited.role(), &self.call.action) {
            (None, _) | (_, Action::IncludeRole) => name,
            (Some(role), _) => format!("{} : {name}", role.name),
        }
    }

    /// Checks the module's arguments as far as they are known before the run.
    pub fn check_arguments(&self) -> Result<()> {
        let place = self.call.name.place();
        if self.is_handler && matches!(self.call.action, Action::Meta(Meta::FlushHandlers)) {
            return Err(Error::new("`flush_handlers` cannot be a handler").at(place));
        }
        let Action::Module(module) = &self.call.action else {
            return Ok(());
        };
        let complete = self.call.templated.is_empty() && self.inherited.module_defaults.is_empty();
        let checked = module.check(&self.call.arguments, complete);
        checked.map_err(|error| error.of_kind(Kind::Parse).at(place))
    }
}

impl Loader {
    pub(super) fn read_task(
        &self,
        map: &Map,
        parent: &Inherited,
        is_handler: bool,
    ) -> Result<Task> {
        let mut inherited = parent.with(map)?;
        let call = self.read_call(map, &keywords::of_task(is_handler), &inherited)?;
        if let Some(name) = misplaced_on_include(map, &call) {
            let mistake = Error::parse(format!("`{name}` is not a keyword of `{}`", call.name))
                .at(map.place_of(name))
                .hint("to set it on the included tasks, put it under `apply`");
            if settings::INVALID_TASK_ATTRIBUTE_FAILED.value(self.templar().config()) {
                return Err(mistake);
            }
            warnings::warn(mistake);
            let mut rest = map.clone();
            rest.remove(name);
            return self.read_task(&rest, parent, is_handler);
        }
        if call.local {
            if map.contains("delegate_to") {
                let error = Error::parse("`local_action` and `delegate_to` exclude each other");
                return Err(error.at(map.place_of("delegate_to")));
            }
            inherited = inherited.with(&map! { "delegate_to" => "localhost" })?;
        }
        let seeks_files = || map.iter().any(|(_, value)| mentions(value, "first_found"));
        if self.templar().dialect() >= Dialect::V2_22 && seeks_files() {
            let hint = Scope::first_found_hint(&call.name);
            inherited.layers_mut().magic.merge(&hint);
        }
        let has_projections = self.templar().dialect().has_projections();
        let (register, projections) = match map.get("register") {
            Some(Value::Map(written)) if has_projections => (None, projections(written)?),
            Some(Value::Map(_)) => {
                return Err(Dialect::V2_22.accepts(keywords::wrong(map, "register", "text")));
            }
            _ => (keywords::text(map, "register")?, Map::new()),
        };
        register
            .iter()
            .try_for_each(|name| vars::check_name(&name.into()))?;
        for name in ["retries", "delay", "async", "poll"] {
            keywords::check_literal(map, name, "a number", |value| value.to_float().is_some())?;
        }
        let name = map.get("name").and_then(Value::as_text);
        let task = Task {
            name: name.filter(|name| !name.is_empty()).cloned(),
            place: map.place(),
            written: map.clone(),
            handed_down: handed_down(map, &call, parent)?,
            call,
            inherited,
            each: self.read_loop(map)?,
            register,
            projections,
            uses_task_object: has_projections
                && map.iter().any(|(_, value)| mentions(value, Task::OBJECT)),
            changed_when: keywords::many(map, "changed_when"),
            failed_when: keywords::many(map, "failed_when"),
            until: keywords::many(map, "until"),
            retries: given(map, "retries").cloned(),
            delay: given(map, "delay").cloned(),
            async_limit: given(map, "async").cloned(),
            poll: given(map, "poll").cloned(),
            is_handler,
            listen: keywords::many(map, "listen"),
        };
        check_position(&task)?;
        Ok(task)
    }

    fn read_loop(&self, map: &Map) -> Result<Option<Loop>> {
        let mut loops = map.names().filter(|name| {
            (*name == "loop" && given(map, name).is_some()) || name.starts_with("with_")
        });
        let Some(name) = loops.next() else {
            return Ok(None);
        };
        if let Some(second) = loops.next() {
            let message = format!("a task has one loop, but this has `{name}` and `{second}`");
            return Err(Error::parse(message).at(map.place_of(second)));
        }
        let lookup = name.strip_prefix("with_");
        if let Some(lookup) = lookup {
            let checked = self.templar().check_lookup(lookup, map.place_of(name));
            checked.map_err(|error| error.during(format!("`{name}`")).of_kind(Kind::Parse))?;
        }
        let items = given(map, name).ok_or_else(|| keywords::wrong(map, name, "a list"))?;
        let control = keywords::mapping(map, "loop_control")?;
        keywords::only(&control, LOOP_CONTROL, "a keyword of `loop_control`")?;
        Ok(Some(Loop {
            lookup: lookup.map(String::from),
            items: items.clone(),
            control,
        }))
    }
}

fn projections(written: &Map) -> Result<Map> {
    let projection = |(name, expression): (&Value, &Value)| {
        vars::check_name(name)?;
        let template = match expression {
            Value::Text(text) if !text.is_template() => {
                text.derive(format!("{{{{ {text} }}}}")).into()
            }
            other => other.clone(),
        };
        Ok((name.clone(), template))
    };
    written.iter().map(projection).collect()
}

/// Whether `name` stands anywhere in `value` as a word of its own.
pub(super) fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::Text(text) => {
            let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
            text.contains(name) && text.split(is_boundary).any(|word| word == name)
        }
        Value::List(items) => items.iter().any(|item| mentions(item, name)),
        Value::Map(map) => map.iter().any(|(_, item)| mentions(item, name)),
        _ => false,
    }
}

fn is_include(call: &Call) -> bool {
    matches!(call.action, Action::IncludeTasks | Action::IncludeRole)
}

fn misplaced_on_include(map: &Map, call: &Call) -> Option<&'static str> {
    let mut names = is_include(call).then(|| keywords::of_task(false).into_iter())?;
    names.find(|name| map.contains(name) && !keywords::INCLUDE.contains(name))
}

fn handed_down(map: &Map, call: &Call, parent: &Inherited) -> Result<Option<Inherited>> {
    if !is_include(call) {
        return Ok(None);
    }
    let mut handed_down = parent.clone();
    let vars = keywords::mapping(map, "vars")?;
    handed_down.layers_mut().include_params.merge(&vars);
    Ok(Some(handed_down))
}

fn check_position(task: &Task) -> Result<()> {
    let message = match task.call.action {
        Action::ImportTasks | Action::ImportRole if task.each.is_some() => {
            "an import cannot loop; use `include_tasks` or `include_role`"
        }
        Action::IncludeRole | Action::ImportRole if task.is_handler => "a role cannot be a handler",
        Action::Meta(Meta::EndRole) if task.is_handler || task.inherited.role().is_none() => {
            "`end_role` belongs in a role's tasks"
        }
        _ => return Ok(()),
    };
    Err(Error::parse(message).at(task.call.name.place()))
}
