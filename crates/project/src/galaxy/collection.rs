//! A collection in a folder: built, with MANIFEST.json, or as its author keeps it, with galaxy.yml.

use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;
use walkdir::WalkDir;

use super::requirements::is_collection_name;
use super::version;
use crate::inventory::Record;
use kspray_data::checksum::sha256;
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Result, Value, bail, files, json, map, warnings, yaml};

pub(super) const MANIFEST: &str = "MANIFEST.json";
pub(super) const FILE_LIST: &str = "FILES.json";
const SOURCE: &str = "galaxy.yml";
const NEVER_BUILT_IN: [&str; 9] = [
    SOURCE,
    MANIFEST,
    FILE_LIST,
    ".git",
    "*.pyc",
    "*.retry",
    "tests/output",
    "__pycache__",
    "*/__pycache__",
];

#[derive(Clone)]
pub struct Collection {
    pub name: String,
    pub version: Version,
    pub folder: PathBuf,
    /// `collection_info`, or galaxy.yml.
    about: Value,
}

impl Collection {
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let read = |name| yaml::load(&folder.join(name), &Keyring::default());
        let about = if folder.join(MANIFEST).is_file() {
            read(MANIFEST)?.entries("collection_info").into()
        } else if folder.join(SOURCE).is_file() {
            read(SOURCE)?
        } else {
            return Ok(None);
        };
        let name = ["namespace", "name"]
            .map(|key| about.text(key).unwrap_or_default())
            .join(".");
        let refuse = |message: String| Error::parse(message).at(about.place());
        if !is_collection_name(&name) {
            let message = format!("`{name}` is not a collection's `namespace` and `name`");
            return Err(refuse(message));
        }
        let written = version::written_in(&about).unwrap_or("0.0.0".into());
        let version = version::parse(&written)
            .ok_or_else(|| refuse(format!("`{written}` is not a version")))?;
        Ok(Some(Collection {
            name,
            version,
            folder: folder.into(),
            about,
        }))
    }

    /// The collection that `folder` is, or else those directly in it.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let found = match Self::open(folder)? {
            Some(only) => vec![only],
            None => files::list(folder)?
                .iter()
                .filter_map(|path| Self::open(path).transpose())
                .collect::<Result<_>>()?,
        };
        if found.is_empty() {
            bail!("found neither {SOURCE} nor {MANIFEST}");
        }
        Ok(found)
    }

    pub fn dependencies(&self) -> Map {
        self.about.entries("dependencies")
    }

    /// Makes `target` what is to be installed.
    pub fn build(&self, target: &Path) -> Result<()> {
        if self.folder.join(MANIFEST).is_file() {
            return self.copy(target, &[]).map(drop);
        }
        if let Some(directives) = self.about.get("manifest") {
            let warning = Error::new(format!(
                "`manifest` in the {SOURCE} of {} is not applied: every file is installed",
                self.name
            ));
            warnings::warn(warning.at(directives.place()));
        }
        let own_archives = format!("{}-*.tar.gz", self.name.replace('.', "-"));
        let written = self.about.items("build_ignore");
        let written = written.iter().filter_map(Value::as_str);
        let patterns = written.chain(NEVER_BUILT_IN).chain([own_archives.as_str()]);
        let ignored: Vec<_> = patterns
            .filter_map(|pattern| glob::Pattern::new(pattern).ok())
            .collect();
        let style = json::Style {
            indent: Some(1),
            ..Default::default()
        };
        let write = |name, content: Map| {
            let text = json::dump(&content.into(), style);
            fs::write(target.join(name), &text)
                .map(|()| listed(name, Some(sha256(text.as_bytes()))))
        };
        let copied = self.copy(target, &ignored)?;
        let list = write(FILE_LIST, map! { "files" => copied, "format" => 1 })?;
        let mut info = self.about.as_map().cloned().unwrap_or_default();
        info.entries_mut()
            .retain(|key, _| !matches!(key.as_str(), Some("build_ignore" | "manifest")));
        info.insert("dependencies", self.dependencies());
        write(
            MANIFEST,
            map! { "collection_info" => info, "file_manifest_file" => list, "format" => 1 },
        )?;
        Ok(())
    }

    /// Returns the entries of FILES.json.
    fn copy(&self, target: &Path, ignored: &[glob::Pattern]) -> Result<Vec<Map>> {
        let relative = |path: &Path| path.strip_prefix(&self.folder).unwrap_or(path).to_owned();
        let is_kept = |path: &Path| {
            // The destination may lie within the source.
            !target.starts_with(path)
                && !ignored
                    .iter()
                    .any(|pattern| pattern.matches_path(&relative(path)))
        };
        fs::create_dir(target)?;
        let mut entries = vec![listed(".", None)];
        let walk = WalkDir::new(&self.folder).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| is_kept(entry.path())) {
            let entry = entry.attempt(|| "cannot read the collection")?;
            let (from, name) = (entry.path(), relative(entry.path()));
            if entry.path_is_symlink() {
                std::os::unix::fs::symlink(fs::read_link(from)?, target.join(&name))?;
            } else if entry.file_type().is_dir() {
                fs::create_dir(target.join(&name))?;
            } else {
                fs::copy(from, target.join(&name))
                    .attempt(|| format!("cannot copy {}", name.display()))?;
            }
            let content = entry.file_type().is_file().then(|| files::read(from));
            let checksum = content.transpose()?.map(|bytes| sha256(&bytes));
            entries.push(listed(&name.to_string_lossy(), checksum));
        }
        Ok(entries)
    }
}

fn listed(name: &str, checksum: Option<String>) -> Map {
    map! {
        "name" => name,
        "ftype" => if checksum.is_some() { "file" } else { "dir" },
        "chksum_type" => checksum.as_ref().map(|_| "sha256"),
        "chksum_sha256" => checksum,
        "format" => 1,
    }
}
