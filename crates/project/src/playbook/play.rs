//! Playbooks and their plays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::action::short_name;
use super::keywords::{self, given};
use super::loader::Reading;
use super::role::Entry;
use super::{Inherited, Loader, Role, Step, Task};
use crate::vars::PlayLayers;
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Place, Result, Text, Value, files, map, warnings};
use kspray_template::Scope;

const PROMPT_KEYWORDS: &[&str] = &[
    "name",
    "prompt",
    "default",
    "private",
    "confirm",
    "encrypt",
    "salt",
    "salt_size",
    "unsafe",
];

pub struct Playbook {
    pub name: String,
    pub plays: Vec<Arc<Play>>,
}

pub struct Play {
    pub place: Option<Place>,
    /// The play as written, for the keywords that are rendered when it starts.
    pub written: Map,
    pub inherited: Inherited,
    pub vars: Map,
    pub vars_files: Vec<Value>,
    pub prompts: Vec<Prompt>,
    /// The task that gathers facts, if the play turns out to want it.
    pub gather: Vec<Step>,
    /// `pre_tasks`; `roles` and `tasks`; `post_tasks`. Handlers run after each.
    pub sections: [Vec<Step>; 3],
    pub handlers: Vec<Arc<Task>>,
    /// Each with whether the whole play sees its variables.
    pub roles: Vec<(Arc<Role>, bool)>,
}

/// An entry of `vars_prompt`.
pub struct Prompt {
    pub name: Text,
    pub options: Map,
}

impl Play {
    /// Its variables and its roles', before prompts and `vars_files`.
    pub fn layers(&self) -> PlayLayers {
        let mut layers = PlayLayers::of(&self.vars);
        for (role, _) in self.roles.iter().filter(|(_, public)| *public) {
            layers.role_defaults.merge(&role.defaults);
            layers.role_vars.merge(&role.vars);
        }
        layers
    }

    pub fn folder(&self) -> &Path {
        &self.inherited.playbook_dir
    }

    /// A keyword of the play itself, rendered.
    pub fn keyword(&self, name: &str, scope: &Scope) -> Result<Option<Value>> {
        let value = given(&self.written, name).map(|value| scope.resolve(value));
        let refuse = |error: Error| error.of_kind(Kind::Parse).at(self.written.place_of(name));
        let value = value.transpose().map_err(refuse)?;
        Ok(value.filter(|value| !matches!(value, Value::Omit | Value::Null)))
    }

    pub fn patterns(&self, scope: &Scope) -> Result<Vec<String>> {
        let hosts = super::tags::flatten(&self.keyword("hosts", scope)?.unwrap_or_default());
        Ok(hosts.iter().map(Text::to_string).collect())
    }

    pub fn name(&self, scope: &Scope) -> String {
        let written = given(&self.written, "name")
            .filter(|name| name.is_truthy())
            .or_else(|| self.written.get("hosts"));
        let render = |part: &Value| scope.resolve(part).unwrap_or_else(|_| part.clone());
        let parts = written.into_iter().flat_map(Value::one_or_many).map(render);
        itertools::join(parts, ",").trim().to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Every host finishes a task before any starts the next.
    Linear,
    /// As `Linear`, with the debugger.
    Debug,
    /// Each host goes at its own pace.
    Free,
    /// As `Free`, but a host keeps its fork until it is done.
    HostPinned,
}

impl Strategy {
    pub fn is_lockstep(self) -> bool {
        matches!(self, Self::Linear | Self::Debug)
    }

    pub fn read(written: &Value) -> Result<Strategy> {
        let name = written.to_string();
        let plain = short_name(&name).strip_prefix("mitogen_").inspect(|_| {
            warnings::warn(Error::new(format!(
                "the strategy `{name}` is taken without Mitogen, which kspray does not need"
            )));
        });
        match plain.unwrap_or(short_name(&name)) {
            "linear" => Ok(Strategy::Linear),
            "debug" => Ok(Strategy::Debug),
            "free" => Ok(Strategy::Free),
            "host_pinned" => Ok(Strategy::HostPinned),
            _ => Err(
                Error::parse(format!("the strategy `{name}` is not supported"))
                    .at(written.place())
                    .hint("use linear, free, host_pinned or debug"),
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Order {
    Inventory,
    ReverseInventory,
    Sorted,
    ReverseSorted,
    Shuffle,
}

impl Order {
    pub fn read(written: &Value) -> Result<Order> {
        clap::ValueEnum::from_str(&written.to_string(), false).map_err(|_| {
            let error = Error::parse(format!("`{written}` is not an `order`")).at(written.place());
            error.hint("use inventory, reverse_inventory, sorted, reverse_sorted or shuffle")
        })
    }
}

/// What `import_playbook` adds to the plays that it names.
#[derive(Clone, Default)]
struct Import {
    keywords: Vec<Map>,
    vars: Map,
    files: Vec<PathBuf>,
}

impl Loader {
    /// Refuses the playbook with all of its problems.
    pub fn playbook(&self, name: &str) -> Result<Playbook> {
        let (plays, problems) = self.read_playbook(name);
        Error::all(problems)?;
        Ok(Playbook {
            name: name.to_owned(),
            plays,
        })
    }

    /// A play that no file holds, for ad hoc work.
    pub fn lone_play(&self, written: &Map, folder: &Path) -> Result<Playbook> {
        let mut problems = Vec::new();
        let play = self.play(written, folder, &Import::default(), &mut problems)?;
        Error::all(problems)?;
        Ok(Playbook {
            name: "ad hoc".into(),
            plays: vec![play],
        })
    }

    /// As much as could be read, and what was wrong with the rest.
    pub(super) fn read_playbook(&self, name: &str) -> (Vec<Arc<Play>>, Vec<Error>) {
        let mut problems = Vec::new();
        let path = self.find_playbook(&name.into(), &files::normalize(".".as_ref()));
        match path.and_then(|path| self.plays(&path, Import::default(), &mut problems)) {
            Ok(plays) => (plays, problems),
            Err(problem) => (Vec::new(), vec![problem]),
        }
    }

    fn plays(
        &self,
        path: &Path,
        mut import: Import,
        problems: &mut Vec<Error>,
    ) -> Result<Vec<Arc<Play>>> {
        let shown = files::shown(path);
        if import.files.iter().any(|file| file == path) {
            return Err(Error::parse(format!("{shown} imports itself")));
        }
        import.files.push(path.to_owned());
        let folder = path.parent().unwrap_or(path);
        self.templar().plugins().add_folder(folder);
        let written = self.read(path)?;
        let Some(entries @ [_, ..]) = written.as_list() else {
            let found = if written.is_truthy() {
                written.describe()
            } else {
                "nothing"
            };
            let message = format!("{shown} must hold a list of plays, not {found}");
            return Err(Error::parse(message).at(written.place()));
        };
        let mut plays = Vec::new();
        for entry in entries {
            let read = match entry {
                Value::Map(map) if let Some(key) = import_key(map) => {
                    self.import_playbook(map, key, folder, &import, problems)
                }
                Value::Map(map) => self.play(map, folder, &import, problems).map(|it| vec![it]),
                other => Err(Error::parse(format!(
                    "a play must be a mapping, not {}",
                    other.describe()
                ))),
            };
            match read {
                Ok(read) => plays.extend(read),
                Err(problem) => problems.push(problem.at(entry.place())),
            }
        }
        Ok(plays)
    }

    fn import_playbook(
        &self,
        map: &Map,
        key: &str,
        folder: &Path,
        outer: &Import,
        problems: &mut Vec<Error>,
    ) -> Result<Vec<Arc<Play>>> {
        let known = [key, "name", "vars", "when", "tags"];
        keywords::only(map, &known, "a keyword of `import_playbook`")?;
        let mut import = outer.clone();
        import.vars = keywords::mapping(map, "vars")?;
        import.vars.merge(&outer.vars);
        let is_handed_down = |(key, _): &(&Value, _)| matches!(key.as_str(), Some("when" | "tags"));
        import
            .keywords
            .push(map.iter().filter(is_handed_down).collect());
        let name =
            keywords::text(map, key)?.ok_or_else(|| keywords::wrong(map, key, "a file's name"))?;
        let name = Reading::new(self, PlayLayers::of(&import.vars))
            .static_name(&name, &Inherited::new(folder))?;
        let path = self.find_playbook(&name.derive(name.trim()), folder)?;
        self.plays(&path, import, problems)
    }

    fn play(
        &self,
        written: &Map,
        folder: &Path,
        import: &Import,
        problems: &mut Vec<Error>,
    ) -> Result<Arc<Play>> {
        let mut vars = keywords::mapping(written, "vars")?;
        crate::vars::check_names(&vars)?;
        vars.merge(&import.vars);
        self.modules().add(folder);
        self.templar().plugins().add_folder(folder);
        let mut reading = Reading::new(self, PlayLayers::of(&vars));
        let known = keywords::of_play();
        reading.keep(keywords::only(written, &known, "a keyword of a play"));
        if reading.problems.is_empty() {
            reading.keep(check_play(written));
        }
        let inherited = play_keywords(written, folder, import)?;
        let vars_files = keywords::many(written, "vars_files");
        for entry in &vars_files {
            // A name that needs a host's variables is read when the play runs.
            let variables = self.vars_file(entry, folder, &reading.scope(&inherited));
            let variables = if entry.one_or_many().iter().any(keywords::is_template) {
                variables.unwrap_or_default()
            } else {
                reading.keep(variables)
            };
            reading.play.files.merge(&variables);
        }
        let mut roles = Vec::new();
        for entry in keywords::list(written, "roles")? {
            let steps = Entry::listed(entry, !self.options.private_role_vars)
                .and_then(|entry| reading.role(entry, &inherited));
            roles.extend(reading.keep(steps.map_err(|error| error.at(entry.place()))));
        }
        let mut section = |name| {
            let entries = keywords::list(written, name);
            entries.map(|entries| reading.steps(entries, &inherited, name == "handlers"))
        };
        // Ansible reads them in this order, which decides that of imported roles' handlers.
        let (before, after) = (section("pre_tasks")?, section("post_tasks")?);
        let mut sections = [before, [roles, section("tasks")?].concat(), after];
        let handlers = Step::tasks(&section("handlers")?, false);
        let validation = reading.play_validation(written, &inherited);
        sections[0].splice(..0, reading.keep(validation));
        let gather = reading.task(&gather_task(written, &inherited), &inherited, false);
        let gather = reading.keep(gather);
        let prompts = keywords::many(written, "vars_prompt");
        let prompts = reading.keep(prompts.iter().map(prompt).collect());
        problems.append(&mut reading.problems);
        Ok(Arc::new(Play {
            place: written.place(),
            written: written.clone(),
            inherited,
            vars,
            vars_files,
            prompts,
            gather,
            sections,
            handlers: [reading.handlers, handlers, reading.imported_handlers].concat(),
            roles: reading.roles,
        }))
    }

    /// An entry of `vars_files`: a file, or a list of which the first that exists is read.
    pub fn vars_file(&self, entry: &Value, folder: &Path, scope: &Scope) -> Result<Map> {
        for name in entry.one_or_many() {
            let name = files::expand_home(scope.resolve(name)?.to_string());
            let candidates = [folder.join("vars").join(&name), folder.join(&name)];
            if let Some(path) = candidates.iter().find(|path| files::is_file(path)) {
                return self.read_variables(path);
            }
        }
        // Ansible goes on too, and projects rely on it for optional files.
        let name = scope.resolve(entry)?;
        let missing = format!("the variables file `{name}` was not found");
        warnings::warn(Error::new(missing).at(entry.place()));
        Ok(Map::new())
    }
}

/// The key by which an entry of a playbook imports another, however it is spelled.
pub(super) fn import_key(entry: &Map) -> Option<&str> {
    entry
        .names()
        .find(|key| short_name(key) == "import_playbook")
}

fn check_play(written: &Map) -> Result<()> {
    if written.contains("user") && written.contains("remote_user") {
        return Err(Error::parse("`user` and `remote_user` exclude each other")
            .at(written.place_of("user")));
    }
    let is_pattern = |part: &Value| !matches!(part, Value::Null | Value::Map(_));
    let are_patterns =
        |hosts: &Value| hosts.is_truthy() && hosts.one_or_many().iter().all(is_pattern);
    if !given(written, "hosts").is_some_and(are_patterns) {
        let error = keywords::wrong(written, "hosts", "a host pattern or a list of them");
        return Err(error.at(written.place()));
    }
    let literal = |name| given(written, name).filter(|value| !keywords::is_template(value));
    literal("strategy").map(Strategy::read).transpose()?;
    literal("order").map(Order::read).transpose()?;
    keywords::check_switch(written, "gather_facts")?;
    keywords::check_switch(written, "force_handlers")
}

fn play_keywords(written: &Map, folder: &Path, import: &Import) -> Result<Inherited> {
    let mut own = written.clone();
    own.remove("vars");
    if let Some(user) = own.remove("user") {
        own.insert("remote_user", user);
    }
    let mut outermost = Inherited::new(folder);
    let collection = super::search::collection_of(folder);
    outermost.collections.extend(collection);
    let mut layers = import.keywords.iter().chain([&own]);
    layers.try_fold(outermost, |outer, map| outer.with(map))
}

fn gather_task(play: &Map, inherited: &Inherited) -> Map {
    let options = ["gather_subset", "gather_timeout", "fact_path"]
        .into_iter()
        .filter_map(|name| Some((name, given(play, name)?)));
    let mut task = map! { Text::from("name").at(play.place()) => "Gathering Facts", "gather_facts" => options.collect::<Map>() };
    if inherited.tags.is_empty() {
        task.insert("tags", "always");
    }
    task
}

fn prompt(entry: &Value) -> Result<Prompt> {
    let options = entry.as_map().cloned().unwrap_or_default();
    keywords::only(&options, PROMPT_KEYWORDS, "a keyword of `vars_prompt`")?;
    let name = keywords::text(&options, "name")?
        .ok_or_else(|| Error::parse("a prompt needs a `name`").at(entry.place()))?;
    Ok(Prompt { name, options })
}
