//! Facts kept between runs: one JSON file a host, as Ansible's `jsonfile` cache keeps them.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use kspray_data::error::{Attempt, Result};
use kspray_data::{Map, Value, files, json, warnings};

#[derive(Clone)]
pub struct FactCache {
    pub folder: PathBuf,
    pub prefix: String,
    /// `None` keeps facts for ever.
    pub lifetime: Option<Duration>,
}

impl FactCache {
    fn path(&self, host: &str) -> PathBuf {
        self.folder
            .join(format!("{}{}", self.prefix, host.replace('/', "%2F")))
    }

    /// A damaged file only warns, since facts can be gathered again.
    pub fn read(&self, host: &str) -> Option<Map> {
        let path = self.path(host);
        let age = path
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .unwrap_or_default();
        if self.lifetime.is_some_and(|lifetime| age > lifetime) {
            return None;
        }
        let read = std::fs::read_to_string(&path)
            .map_err(Into::into)
            .and_then(|text| json::parse(&text));
        let read = read.attempt(|| format!("ignoring the cached facts in {}", files::shown(&path)));
        read.map_err(warnings::warn).ok()?.as_map().cloned()
    }

    pub fn write(&self, host: &str, facts: &Map) -> Result<()> {
        let style = json::Style {
            indent: Some(4),
            sort_keys: true,
            ensure_ascii: false,
        };
        let write = || {
            std::fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(json::dump(&Value::Map(facts.clone()), style).as_bytes())?;
            file.persist(self.path(host))
                .map(drop)
                .map_err(|error| error.error)
        };
        write().attempt(|| format!("cannot cache facts in {}", files::shown(&self.folder)))
    }

    pub fn forget(&self, host: &str) {
        // There may be nothing to forget.
        let _ = std::fs::remove_file(self.path(host));
    }
}
