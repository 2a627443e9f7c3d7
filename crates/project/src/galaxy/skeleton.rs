//! The first files of a new role or collection.

use std::fs;
use std::path::{Path, PathBuf};

use regex::RegexSet;
use walkdir::WalkDir;

use kspray_data::error::Attempt;
use kspray_data::{Result, files};
use kspray_template::{FileOptions, Scope};

/// Paths below the new folder. One without content is a folder.
pub struct Skeleton(Vec<(PathBuf, Option<Vec<u8>>)>);

impl Skeleton {
    fn of(folders: &[&str], files: &[(&str, String)]) -> Self {
        let folders = folders.iter().map(|path| (path.into(), None));
        let files = files
            .iter()
            .map(|(path, text)| (path.into(), Some(text.clone().into())));
        Self(folders.chain(files).collect())
    }

    pub fn role(name: &str) -> Self {
        let note = |text: &str| format!("---\n# {text}\n");
        let quoted = serde_json::Value::from(name);
        Self::of(
            &["files", "templates"],
            &[
                ("README.md", format!("# {name}\n")),
                (
                    "defaults/main.yml",
                    note("Variables that the role's users may override."),
                ),
                (
                    "handlers/main.yml",
                    note("Tasks that run when they are notified."),
                ),
                ("meta/main.yml", "---\ndependencies: []\n".into()),
                ("tasks/main.yml", note("What the role does.")),
                ("tests/inventory", "localhost\n".into()),
                (
                    "tests/test.yml",
                    format!("---\n- hosts: localhost\n  roles: [{quoted}]\n"),
                ),
                ("vars/main.yml", note("Variables that are the role's own.")),
            ],
        )
    }

    pub fn collection(namespace: &str, name: &str) -> Self {
        let about = format!(
            "---\nnamespace: '{namespace}'\nname: '{name}'\nversion: 1.0.0\nreadme: README.md\nauthors: []\ndependencies: {{}}\n"
        );
        Self::of(
            &["docs", "plugins", "roles"],
            &[
                ("README.md", format!("# {namespace}.{name}\n")),
                ("galaxy.yml", about),
                (
                    "meta/runtime.yml",
                    "---\nrequires_ansible: '>=2.18'\n".into(),
                ),
            ],
        )
    }

    /// A user's own. Its `.j2` files are rendered, unless they are under `templates`.
    pub fn read(folder: &Path, ignored: &RegexSet, scope: &Scope) -> Result<Self> {
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
        let is_kept = |path: &Path| !ignored.is_match(&relative(path).to_string_lossy());
        let mut entries = Vec::new();
        for entry in walk.into_iter().filter_entry(|it| is_kept(it.path())) {
            let entry =
                entry.attempt(|| format!("cannot read the skeleton {}", files::shown(folder)))?;
            let path = relative(entry.path());
            let is_rendered = path.extension().is_some_and(|ending| ending == "j2")
                && !path.iter().any(|part| part == "templates");
            entries.push(if entry.file_type().is_dir() {
                (path, None)
            } else if is_rendered {
                let text = scope.render_file(entry.path(), &FileOptions::default())?;
                let content = kspray_data::python::to_bytes(&text);
                (path.with_extension(""), Some(content.into()))
            } else {
                (path, Some(files::read(entry.path())?))
            });
        }
        Ok(Self(entries))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        for (path, content) in &self.0 {
            let path = folder.join(path);
            let written = match content {
                None => fs::create_dir_all(&path),
                Some(content) => fs::create_dir_all(path.parent().unwrap_or(folder))
                    .and_then(|()| fs::write(&path, content)),
            };
            written.attempt(|| format!("cannot write {}", files::shown(&path)))?;
        }
        Ok(())
    }
}
