//! The plugins of a run that are written in Python: where they are, and calling them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Value as Json, json};

use super::Kind;
use super::pool::{Answers, Pool};
use super::wire::{as_written, encode};
use kspray_data::settings;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Place, Result, Value, bail, files, waiting, warnings};

/// Python starts only when a plugin is needed.
pub struct Plugins {
    keyring: Keyring,
    /// The `vars_plugins_enabled` setting.
    pub(super) enabled: Vec<String>,
    /// The flags of the run, as plugins find them in `context.CLIARGS`.
    command_line: OnceLock<Map>,
    pub(super) known: Mutex<Known>,
    /// Spares every call of a native filter a lock, in the many projects that have no plugins.
    has_own: OnceLock<()>,
    pool: Pool,
}

#[derive(Default)]
pub(super) struct Known {
    /// Those that hold `filter_plugins` or the like.
    folders: Vec<PathBuf>,
    collections: Vec<PathBuf>,
    /// What the files in the project's own folders seem to define.
    pub own: BTreeSet<(Kind, String)>,
    pub callback_files: Vec<PathBuf>,
    /// The variables that a connection or become plugin reads, and whether it needs a terminal.
    pub described: HashMap<(Kind, String), (Vec<String>, bool)>,
    /// The full name of each plugin that was looked for.
    found: HashMap<(Kind, String), Option<String>>,
    /// With where each was first met.
    used: BTreeMap<(Kind, String), Option<Place>>,
}

impl Plugins {
    pub fn new(keyring: Keyring, config: &Map) -> Self {
        let plugins = Self {
            keyring,
            enabled: settings::VARIABLE_PLUGINS_ENABLED
                .get(config)
                .unwrap_or_default(),
            command_line: OnceLock::new(),
            known: Mutex::default(),
            has_own: OnceLock::new(),
            pool: Pool::default(),
        };
        // The helper reads the same settings, so it knows these folders already.
        for kind in Kind::ALL {
            for folder in kind.search_path().folders(config) {
                plugins.scan(kind, &folder);
            }
        }
        plugins
    }

    pub fn set_command_line(&self, flags: Map) {
        let _ = self.command_line.set(flags);
    }

    /// The folder of a playbook, a role or an inventory.
    pub fn add_folder(&self, folder: &Path) {
        let folder = files::normalize(folder);
        if files::is_built_in(&folder) || self.known.lock().folders.contains(&folder) {
            return;
        }
        let own = Kind::ALL.map(|kind| (kind, folder.join(format!("{}_plugins", kind.word()))));
        let collections = Some(folder.join("collections")).filter(|path| path.is_dir());
        if collections.is_none() && !own.iter().any(|(_, path)| path.is_dir()) {
            return;
        }
        own.iter().for_each(|(kind, path)| self.scan(*kind, path));
        let mut known = self.known.lock();
        known.folders.push(folder);
        known.collections.extend(collections);
        known.found.clear();
    }

    fn scan(&self, kind: Kind, folder: &Path) {
        static ENTRY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"["'](\w+)["']\s*:|(\w+)=\w"#).expect("a valid pattern"));
        let sources = files::list(folder)
            .unwrap_or_default()
            .into_iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "py"));
        for path in sources {
            let names: Vec<String> = match kind {
                Kind::Filter | Kind::Test => {
                    let text = std::fs::read_to_string(&path).unwrap_or_default();
                    ENTRY
                        .captures_iter(&text)
                        .map(|entry| entry.extract::<1>().1[0].into())
                        .collect()
                }
                Kind::Callback => {
                    self.known.lock().callback_files.push(path);
                    continue;
                }
                Kind::Action => continue,
                _ => path
                    .file_stem()
                    .map(|name| name.to_string_lossy().into_owned())
                    .into_iter()
                    .filter(|name| name != "__init__")
                    .collect(),
            };
            self.known
                .lock()
                .own
                .extend(names.into_iter().map(|name| (kind, name)));
            let _ = self.has_own.set(());
        }
    }

    /// Whether the project has its own plugin in place of the one that kspray has by this name.
    pub fn overrides(&self, kind: Kind, name: &str) -> bool {
        if self.has_own.get().is_none() || !self.known.lock().own.contains(&(kind, name.into())) {
            return false;
        }
        match self.full_name(kind, name) {
            Ok(full) => {
                full.is_some_and(|full| full.starts_with("ansible.legacy.") || !full.contains('.'))
            }
            Err(error) => {
                self.known.lock().own.remove(&(kind, name.into()));
                warnings::warn(error.during(format!(
                    "kspray's own `{name}` is used, though a {} plugin may replace it",
                    kind.word()
                )));
                false
            }
        }
    }

    /// Fails unless Python has the plugin. `unknown` is the error for one that nobody has.
    pub fn require(
        &self,
        kind: Kind,
        name: &str,
        place: Option<Place>,
        unknown: impl FnOnce() -> Error,
    ) -> Result<()> {
        match self.full_name(kind, name) {
            Ok(Some(_)) => {
                self.known
                    .lock()
                    .used
                    .entry((kind, name.into()))
                    .or_insert(place);
                Ok(())
            }
            Ok(None) => Err(unknown()),
            Err(cause) => {
                let mut error =
                    unknown().note(format!("it may be a plugin in Python, but: {cause}"));
                error.notes.extend(cause.notes.iter().cloned());
                match (&cause.hint, &error.hint) {
                    (Some(advice), Some(_)) => Err(error.note(advice)),
                    (Some(advice), None) => Err(error.hint(advice)),
                    _ => Err(error),
                }
            }
        }
    }

    /// A remark for each plugin that was needed so far.
    pub fn needs(&self) -> Vec<Error> {
        let remark = |((kind, name), place): (&(Kind, String), &Option<Place>)| {
            Error::new(format!(
                "the {} plugin `{name}` needs Python and Ansible on the controller",
                kind.word()
            ))
            .at(*place)
        };
        self.known.lock().used.iter().map(remark).collect()
    }

    fn full_name(&self, kind: Kind, name: &str) -> Result<Option<String>> {
        let key = (kind, name.to_owned());
        // A name may come from a variable, and the helper writes it into an expression.
        if name.is_empty()
            || !name.chars().all(|c| {
                c.is_alphanumeric()
                    || "._".contains(c)
                    || kind != Kind::Filter && kind != Kind::Test && c == '-'
            })
        {
            return Ok(None);
        }
        if let Some(full) = self.known.lock().found.get(&key) {
            return Ok(full.clone());
        }
        let full = self
            .request("runtime.find", json!([kind.word(), name]), None)?
            .as_str()
            .map(String::from);
        self.known.lock().found.insert(key, full.clone());
        Ok(full)
    }

    /// Calls a filter or test, whose input is the first argument, or a look-up.
    pub fn call(
        &self,
        kind: Kind,
        name: &str,
        positional: &Value,
        named: &Value,
        answers: Answers,
    ) -> Result<Value> {
        let (positional, named) = (encode(positional), encode(named));
        match kind {
            Kind::Lookup => self.request(
                "templating.lookup",
                json!([name, positional, named]),
                Some(answers),
            ),
            _ => self.request(
                "templating.apply",
                json!([kind.word(), name, positional, named]),
                Some(answers),
            ),
        }
    }

    /// The names and aliases of the options that a module documents.
    pub fn module_options(&self, full_name: &str) -> Result<Value> {
        self.request("runtime.module_options", json!([full_name]), None)
    }

    /// Runs an action plugin. Gives its result, and the variables that it registered by their layer.
    pub fn act(&self, name: &str, given: [&Value; 3], answers: Answers) -> Result<[Map; 2]> {
        let [task, settings, variables] = given;
        let arguments = json!([name, encode(task), encode(settings), as_written(variables)]);
        let reply = self.request("action.run", arguments, Some(answers))?;
        match reply.one_or_many() {
            [Value::Map(result), Value::Map(registered)] => {
                Ok([result.clone(), registered.clone()])
            }
            _ => bail!("the action plugin `{name}` must return a dictionary"),
        }
    }

    pub(super) fn request(
        &self,
        action: &str,
        arguments: Json,
        answers: Option<Answers>,
    ) -> Result<Value> {
        // Ansible's loaders remember what they did not find, so new folders need new processes.
        let era = self.known.lock().folders.len();
        let start = || self.start_arguments();
        waiting::aside(|| self.pool.request(era, &start, action, arguments, answers))
    }

    pub(super) fn start_arguments(&self) -> Json {
        let passwords: Vec<_> = self
            .keyring
            .identities()
            .iter()
            .map(|identity| (&identity.label, hex::encode(&identity.password)))
            .collect();
        let texts = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| path.to_string_lossy())
                .collect::<Json>()
        };
        let known = self.known.lock();
        let flags = Value::from(self.command_line.get().cloned().unwrap_or_default());
        json!([
            texts(&known.folders),
            texts(&known.collections),
            passwords,
            flags
        ])
    }
}
