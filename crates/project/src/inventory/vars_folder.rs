//! The `group_vars` and `host_vars` folders beside an inventory or a playbook.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Layer;
use super::settings::Settings;
use kspray_data::{Error, Result, Text, Value, files, yaml};
use kspray_template::Templar;

#[derive(Clone)]
pub struct VarsFolder {
    path: PathBuf,
    pub groups: Shelf,
    pub hosts: Shelf,
}

/// One of the two folders.
#[derive(Clone)]
pub struct Shelf {
    path: PathBuf,
    kind: &'static str,
    beside: &'static str,
    /// Listed once, so that 5,000 hosts without files cost no system call.
    entries: Arc<HashSet<String>>,
    read: HashMap<Arc<str>, Arc<Files>>,
    /// Each vars plugin, with a name that it was asked about.
    asked: HashSet<(String, Arc<str>)>,
}

/// What one group's or host's files hold.
#[derive(Clone, Default)]
pub struct Files {
    pub layers: Vec<Layer>,
    pub locked: Option<Locked>,
}

/// A vault that no password of this run opens. Only a host that needs it fails, so that
/// `--limit staging` works without production's password.
#[derive(Clone)]
pub struct Locked {
    pub error: Error,
    pub vault: Text,
}

impl VarsFolder {
    pub fn open(path: PathBuf, beside: &'static str) -> Result<Self> {
        Ok(VarsFolder {
            groups: Shelf::open(&path, "group_vars", beside)?,
            hosts: Shelf::open(&path, "host_vars", beside)?,
            path,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Shelf {
    fn open(parent: &Path, kind: &'static str, beside: &'static str) -> Result<Self> {
        let path = parent.join(kind);
        let entries = if files::is_dir(&path) {
            files::list(&path)?
        } else {
            Vec::new()
        };
        let entries = Arc::new(entries.iter().map(|entry| files::name(entry)).collect());
        Ok(Shelf {
            path,
            kind,
            beside,
            entries,
            read: HashMap::new(),
            asked: HashSet::new(),
        })
    }

    pub fn get(&self, name: &str) -> Option<&Files> {
        self.read.get(name).map(Arc::as_ref)
    }

    /// Reads the first of `NAME`, `NAME.yml` and so on that exists, unless that is done.
    pub fn read(&mut self, name: &Arc<str>, settings: &Settings, templar: &Templar) -> Result<()> {
        if self.entries.is_empty() || self.read.contains_key(name) {
            return Ok(());
        }
        let endings =
            std::iter::once("").chain(settings.yaml_extensions.iter().map(String::as_str));
        let Some(entry) = endings
            .map(|ending| format!("{name}{ending}"))
            .find(|entry| self.entries.contains(entry))
        else {
            return Ok(());
        };
        let origin: Arc<str> = format!("{} of `{name}` beside {}", self.kind, self.beside).into();
        let mut found = Files::default();
        for path in variable_files(self.path.join(entry), settings)? {
            match yaml::load(&path, templar.keyring()) {
                Ok(Value::Map(variables)) => {
                    found.layers.push(Layer::new(origin.clone(), variables))
                }
                Ok(empty) if !empty.is_truthy() => {}
                Ok(other) => {
                    let (shown, held) = (files::shown(&path), other.describe());
                    let message = format!("{shown} must hold a mapping of variables, not {held}");
                    return Err(Error::parse(message)
                        .at(other.place())
                        .hint("write each variable as `name: value`"));
                }
                Err(error) => found.locked = Some(locked(&path, error, templar)?),
            }
        }
        self.read.insert(name.clone(), Arc::new(found));
        Ok(())
    }

    /// Lays what Python's vars plugins have for these names under or over their files.
    /// A host comes with its groups.
    pub fn ask_plugins<'a>(
        &mut self,
        subjects: impl Iterator<Item = (&'a str, Option<Vec<&'a str>>)> + Clone,
        templar: &Templar,
    ) -> Result<()> {
        let (under, over) = templar.plugins().vars_plugins();
        let (folder, beside) = (self.path.parent().unwrap_or(&self.path), self.beside);
        if files::is_built_in(folder) {
            return Ok(());
        }
        for plugin in under.iter().rev().chain(&over) {
            let new = subjects
                .clone()
                .filter(|(name, _)| self.asked.insert((plugin.clone(), (*name).into())));
            let new: Vec<_> = new.collect();
            let found = templar.plugins().variables(plugin, folder, &new)?;
            let is_under = under.contains(plugin);
            for ((name, _), variables) in new.into_iter().zip(found) {
                if variables.is_empty() {
                    continue;
                }
                let origin = format!("the vars plugin `{plugin}` for `{name}` beside {beside}");
                let layers = &mut Arc::make_mut(self.read.entry(name.into()).or_default()).layers;
                let position = if is_under { 0 } else { layers.len() };
                layers.insert(position, Layer::new(origin, variables));
            }
        }
        Ok(())
    }
}

/// Gives `error` back unless its cause is that the file cannot be decrypted.
fn locked(path: &Path, error: Error, templar: &Templar) -> Result<Locked> {
    match files::read(path) {
        Ok(bytes) if templar.keyring().read(path).is_err() => Ok(Locked {
            error,
            vault: String::from_utf8_lossy(&bytes).into(),
        }),
        _ => Err(error),
    }
}

/// A file itself, or the files in and below a folder, in order.
fn variable_files(path: PathBuf, settings: &Settings) -> Result<Vec<PathBuf>> {
    if !files::is_dir(&path) {
        return Ok(vec![path]);
    }
    let mut found = Vec::new();
    for entry in files::list(&path)? {
        let name = files::name(&entry);
        let is_yaml = files::is_file(&entry) && settings.is_named_as_yaml(&name);
        let is_bare = entry.extension().is_none() && files::exists(&entry);
        if !name.starts_with('.') && !name.ends_with('~') && (is_yaml || is_bare) {
            found.extend(variable_files(entry, settings)?);
        }
    }
    Ok(found)
}
