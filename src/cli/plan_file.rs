//! A saved plan: the command that made it, digests of all that it rests on, and its forecast.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::project::{Project, read_extra_vars};
use super::run::RunArgs;
use kspray_data::checksum::sha256;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Source, Value, bail, files, secrets};
use kspray_engine::planning::{Forecast, Planner, digest};

const VERSION: &str = "kspray plan 1";

/// A variable whose name has one of these is taken for a secret.
const SECRET_WORDS: [&str; 7] = [
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
];

#[derive(Serialize, Deserialize)]
pub struct PlanFile {
    /// Where the plan was made.
    pub folder: PathBuf,
    /// Those that followed `kspray plan`.
    pub arguments: Vec<String>,
    /// The extra variables that are left out of them.
    pub withheld: Vec<String>,
    pub inputs: Inputs,
    pub forecast: Forecast,
}

/// Digests, by what a message calls each thing.
#[derive(Serialize, Deserialize)]
pub struct Inputs(BTreeMap<String, String>);

impl Inputs {
    /// Call it after the plan, which reads includes and templates as it goes.
    pub fn of(project: &Project, salt: &str) -> Self {
        let mut all = BTreeMap::new();
        let mut add = |name: String, text: &str| all.insert(name, digest(salt, text));
        for source in Source::all().into_iter().unique_by(|source| &source.path) {
            // The file as it is stored, so that a digest says nothing of what a vault holds.
            if let Ok(bytes) = files::read(&source.path) {
                add(files::shown(&source.path), &sha256(&bytes));
            }
        }
        for (name, value) in &project.extra_vars {
            add(format!("the variable `{name}`"), &value.to_string());
        }
        let inventory = &project.inventory;
        let address = |host| Some(inventory.variable(host, "ansible_host")?.to_string());
        let addresses = inventory.hosts().into_iter().map(address).collect_vec();
        let hosts = format!("{}{addresses:?}", inventory.groups());
        add("the inventory".into(), &hosts);
        Self(all)
    }

    pub fn differences(&self, now: &Self) -> Vec<String> {
        let changed = self
            .0
            .iter()
            .filter_map(|(name, before)| match now.0.get(name) {
                Some(now) if now == before => None,
                None if !name.starts_with("the variable") => None,
                _ => Some(format!("{name} has changed")),
            });
        let new = now.0.keys().filter(|name| !self.0.contains_key(*name));
        changed
            .chain(new.map(|name| format!("{name} is new")))
            .collect()
    }
}

/// Readers see the old file or the new one, and never a part.
pub fn replace(path: &Path, text: &str, mode: u32) -> std::io::Result<()> {
    let folder = files::normalize(path).with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file()
        .set_permissions(PermissionsExt::from_mode(mode))?;
    file.persist(path)?;
    Ok(())
}

impl PlanFile {
    pub fn new(args: &RunArgs, project: &Project, planner: &Planner) -> Self {
        let is_secret = |(name, value): (&Value, &Value)| {
            let (name, whole) = (name.to_string(), format!("{name} {value}").to_lowercase());
            let named = if value.as_text().is_some() {
                &name.to_lowercase()
            } else {
                &whole
            };
            SECRET_WORDS.iter().any(|word| named.contains(word))
                || planner.has_read_in_secret(&name)
                || secrets::is_in(&value.to_string())
        };
        let words = std::env::args_os()
            .skip(2)
            .map(|word| word.to_string_lossy().into_owned());
        let (mut arguments, mut withheld) = (words.collect_vec(), Vec::new());
        let extra_vars = &args.launch.project.extra_vars;
        for given in extra_vars.iter().filter(|it| !it.starts_with('@')) {
            let variables = read_extra_vars(given, project.templar.keyring()).unwrap_or_default();
            if variables.iter().any(is_secret) {
                withheld.extend(variables.names().map(String::from));
                for word in &mut arguments {
                    if let Some(flag) = word.strip_suffix(given) {
                        *word = format!("{flag}{{}}");
                    }
                }
            }
        }
        let forecast = planner.forecast();
        Self {
            folder: files::normalize(".".as_ref()),
            arguments,
            withheld,
            inputs: Inputs::of(project, &forecast.salt),
            forecast,
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let attempt = || format!("cannot write {}", files::shown(path));
        let text = serde_json::to_string(self).attempt(attempt)?;
        replace(path, &format!("{VERSION}\n{text}\n"), 0o600).attempt(attempt)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = files::shown(path);
        let text = std::fs::read(path).attempt(|| format!("cannot read {name}"))?;
        let text = String::from_utf8_lossy(&text);
        let parts = text.split_once('\n');
        match parts.map(|(first, rest)| (first.trim(), rest)) {
            Some((VERSION, rest)) => {
                serde_json::from_str(rest).attempt(|| format!("{name} is damaged"))
            }
            Some((first, _)) if first.starts_with("kspray plan ") => {
                bail!("{name} was made by a newer kspray")
            }
            _ => {
                Err(Error::new(format!("{name} is not a plan"))
                    .hint("`kspray plan -o FILE` makes one"))
            }
        }
    }
}
