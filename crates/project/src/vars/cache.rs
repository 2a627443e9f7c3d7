//! Facts kept between runs: by a cache plugin, or in one JSON file a host as `jsonfile` keeps them.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kspray_data::error::{Attempt, Kind, Result};
use kspray_data::{Error, Map, Value, files, json, settings, warnings};
use kspray_python::Plugins;

pub enum FactCache {
    Files(Files),
    Plugin(Arc<Plugins>, String),
}

impl FactCache {
    pub fn choose(config: &Map, plugins: &Arc<Plugins>) -> Result<Option<Self>> {
        let refuse = |message: String| {
            Error::new(message)
                .at(settings::CACHE_PLUGIN.place(config))
                .of_kind(Kind::Usage)
        };
        let name = settings::CACHE_PLUGIN.value(config);
        Ok(Some(match name.trim_start_matches("ansible.builtin.") {
            "memory" => return Ok(None),
            "jsonfile" => {
                let needed = "the `jsonfile` fact cache needs `fact_caching_connection`";
                let folder = settings::CACHE_PLUGIN_CONNECTION.get(config);
                let seconds = settings::CACHE_PLUGIN_TIMEOUT.value(config);
                Self::Files(Files {
                    folder: folder.ok_or_else(|| refuse(needed.into()))?.into(),
                    prefix: settings::CACHE_PLUGIN_PREFIX.value(config),
                    lifetime: (seconds > 0).then(|| Duration::from_secs(seconds)),
                })
            }
            _ => {
                let unknown = || {
                    refuse(format!("there is no fact cache `{name}`"))
                        .hint("`jsonfile` and `memory` are built in")
                };
                plugins.require(kspray_python::Kind::Cache, &name, None, unknown)?;
                Self::Plugin(plugins.clone(), name)
            }
        }))
    }

    /// For each host, in order.
    pub(super) fn read(&self, hosts: &[&str]) -> Result<Vec<Option<Map>>> {
        Ok(match self {
            Self::Files(files) => hosts.iter().map(|host| files.read(host)).collect(),
            Self::Plugin(plugins, name) => {
                let all = plugins.cached_facts(name, hosts)?;
                let each = all.one_or_many().iter();
                each.map(|facts| facts.as_map().cloned()).collect()
            }
        })
    }

    /// `None` forgets the host.
    pub(super) fn write(&self, host: &str, facts: Option<&Map>) {
        let written = match (self, facts) {
            (Self::Files(files), Some(facts)) => files.write(host, facts),
            // There may be nothing to forget.
            (Self::Files(files), None) => return drop(std::fs::remove_file(files.path(host))),
            (Self::Plugin(plugins, name), _) => {
                plugins.cache_facts(name, host, &facts.cloned().into())
            }
        };
        written.unwrap_or_else(warnings::warn);
    }
}

pub struct Files {
    folder: PathBuf,
    prefix: String,
    /// `None` keeps facts for ever.
    lifetime: Option<Duration>,
}

impl Files {
    fn path(&self, host: &str) -> PathBuf {
        self.folder
            .join(format!("{}{}", self.prefix, host.replace('/', "%2F")))
    }

    /// A damaged file only warns, since facts can be gathered again.
    fn read(&self, host: &str) -> Option<Map> {
        let path = self.path(host);
        let modified = path.metadata().ok()?.modified().ok()?;
        let age = modified.elapsed().unwrap_or_default();
        if self.lifetime.is_some_and(|lifetime| age > lifetime) {
            return None;
        }
        let read = std::fs::read_to_string(&path)
            .map_err(Into::into)
            .and_then(|text| json::parse(&text));
        let read = read.attempt(|| format!("ignoring the cached facts in {}", files::shown(&path)));
        read.map_err(warnings::warn).ok()?.as_map().cloned()
    }

    fn write(&self, host: &str, facts: &Map) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(json::dump(&Value::Map(facts.clone()), json::NICE).as_bytes())?;
            file.persist(self.path(host))
                .map(drop)
                .map_err(|error| error.error)
        };
        write().attempt(|| format!("cannot cache facts in {}", files::shown(&self.folder)))
    }
}
