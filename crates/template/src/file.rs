//! Template files: finding them, the variables they get, and their includes.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::compile::{self, Program};
use super::item::Item;
use super::python::Time;
use super::trace::{self, Counts};
use super::{Scope, Templar, runtime};
use kspray_data::{Error, Map, Result, Text, Value, files, map, python, settings};

/// The `template` module's options. `None` is Ansible's default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileOptions {
    pub trim_blocks: Option<bool>,
    pub lstrip_blocks: Option<bool>,
    pub newline_sequence: Option<String>,
    pub block_start_string: Option<String>,
    pub block_end_string: Option<String>,
    pub variable_start_string: Option<String>,
    pub variable_end_string: Option<String>,
    pub comment_start_string: Option<String>,
    pub comment_end_string: Option<String>,
    /// This comes only from a `#jinja2:` header.
    pub line_statement_prefix: Option<String>,

    /// For `template_destpath`.
    pub destination: Option<String>,
    /// For `template_path`: the name that the file was looked for by.
    pub name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Module,
    /// With its `convert_data` option.
    Lookup {
        read_back: bool,
    },
}

pub(super) fn load(templar: &Templar, path: &Path, options: &FileOptions) -> Result<Arc<Program>> {
    let (bytes, secret) = templar.keyring().read_marked(path)?;
    if secret {
        trace::secret();
    }
    compile::file(path, &python::from_bytes(&bytes), secret, options)
}

/// Where a template's `include`, `import` and `extends` look, and what they have found.
#[derive(Default)]
pub(super) struct Includes {
    folder: Option<PathBuf>,
    options: FileOptions,
    found: HashMap<String, Arc<Program>>,
}

impl Includes {
    pub fn find(&mut self, scope: &Scope, name: &str) -> Result<Option<Arc<Program>>> {
        if !self.found.contains_key(name) {
            let folders = scope.search_path().into_iter().chain(self.folder.clone());
            let mut paths =
                folders.flat_map(|folder| [folder.join("templates").join(name), folder.join(name)]);
            if let Some(path) = paths.find(|path| files::is_file(path)) {
                self.found
                    .insert(name.into(), load(scope.templar(), &path, &self.options)?);
            }
        }
        Ok(self.found.get(name).cloned())
    }
}

impl Scope {
    /// Renders a file as the `template` module does, with `ansible_managed`, `template_path` and so on.
    /// `python::to_bytes` gives the bytes to write.
    pub fn render_file(&self, path: &Path, options: &FileOptions) -> Result<Text> {
        let before = Counts::now();
        let item = self.file_item(path, options, Purpose::Module);
        let text = self.explained(item.and_then(|item| item.printed(self.dialect())))?;
        Ok(if before.met_secret() {
            text.secret()
        } else {
            text
        })
    }

    pub(super) fn file_item(
        &self,
        path: &Path,
        options: &FileOptions,
        purpose: Purpose,
    ) -> Result<Item> {
        let program = load(self.templar(), path, options)?;
        if let Some(text) = program.file_text()
            && self.is_taken_as_it_is(text, options, purpose)
        {
            return Ok(text.into());
        }
        let read_back = purpose == Purpose::Lookup { read_back: true };
        let scope = self.with(self.file_variables(path, options)?);
        let includes = Includes {
            folder: path.parent().map(Path::to_owned),
            options: program.options.clone(),
            found: HashMap::new(),
        };
        let identity = [
            Arc::as_ptr(&program).addr(),
            std::ptr::from_ref(&scope).addr(),
        ];
        trace::without_cycles(identity, || {
            let run = |scope: &Scope| runtime::run_file(scope, &program, includes, read_back);
            // Other files may change between two renders.
            match read_back || program.rewritten().contains("|_locate") {
                true => run(&scope),
                false => program.shared.render(&scope, run),
            }
        })
    }

    /// A file without tags is not rendered, and so keeps its line ends.
    fn is_taken_as_it_is(&self, text: &str, options: &FileOptions, purpose: Purpose) -> bool {
        let is_older = self.dialect().renders_files_without_tags();
        let starts = [
            (&options.block_start_string, "{%"),
            (&options.variable_start_string, "{{"),
            (&options.comment_start_string, "{#"),
        ];
        let has_tags = || {
            starts
                .iter()
                .any(|(own, usual)| text.contains(own.as_deref().unwrap_or(usual)))
        };
        match purpose {
            Purpose::Module if is_older => false,
            _ if !is_older && text.trim_start_matches('\u{feff}').starts_with("#jinja2:") => false,
            _ => !has_tags(),
        }
    }

    fn file_variables(&self, path: &Path, options: &FileOptions) -> Result<Map> {
        let metadata = path.metadata().ok();
        let modified = Time::local(metadata.as_ref().map_or(0.0, |file| {
            file.mtime() as f64 + file.mtime_nsec() as f64 / 1e9
        }))?;
        let owner = metadata.map_or(0, |file| file.uid());
        let owner = users()
            .find(|user| user[2].parse() == Ok(owner))
            .map_or(owner.to_string(), |user| user[0].into());
        let system = rustix::system::uname();
        let host = system.nodename().to_string_lossy().into_owned();
        let name = (options.name.clone()).unwrap_or_else(|| path.to_string_lossy().into());
        let mut variables = map! {
            "template_host" => &host,
            "template_path" => &name,
            "template_fullpath" => files::normalize(path).as_path(),
            "template_destpath" => options.destination.clone(),
            "template_uid" => &owner,
            "template_mtime" => kspray_data::yaml::time_or_text(modified.to_string().into()),
            "template_run_date" => kspray_data::yaml::time_or_text(Time::now(false).to_string().into()),
        };
        if self.raw("ansible_managed").is_none() || self.dialect().has_older_filters() {
            let pattern = settings::DEFAULT_MANAGED_STR.get(self.templar().config());
            let pattern = pattern.as_deref().unwrap_or("Ansible managed");
            let filled = pattern
                .replace("{host}", &host)
                .replace("{uid}", &owner)
                .replace("{file}", &name)
                .replace("{{", "{")
                .replace("}}", "}");
            variables.insert("ansible_managed", modified.format(&filled));
        }
        Ok(variables)
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let folders = [self.raw("ansible_search_path"), self.raw("playbook_dir")];
        let folders = folders
            .iter()
            .flatten()
            .flat_map(Value::one_or_many)
            .filter_map(Value::as_str);
        let folders = folders.map(PathBuf::from).unique().collect_vec();
        if folders.is_empty() {
            vec![files::normalize(Path::new("."))]
        } else {
            folders
        }
    }

    pub(super) fn candidates(&self, subfolder: &str, name: &str) -> Vec<PathBuf> {
        let name = files::expand_home(name);
        if name.is_absolute() {
            return vec![name];
        }
        let mut paths = Vec::new();
        for folder in self.search_path() {
            if !name.starts_with(subfolder) {
                paths.push(folder.join(subfolder).join(&name));
            }
            paths.push(folder.join(&name));
        }
        paths
    }

    /// Finds a file or folder in Ansible's order: under `subfolder` of, then directly in, each
    /// entry of the variable `ansible_search_path`. The error lists where it looked.
    pub fn find(&self, subfolder: &str, name: &str) -> Result<PathBuf> {
        let paths = self.candidates(subfolder, name);
        if let Some(path) = paths.iter().find(|path| files::exists(path)) {
            return Ok(path.clone());
        }
        let mut looked = paths.iter().map(|path| files::shown(path)).unique();
        // Playbooks match on these words.
        let message = format!("Could not find or access '{name}' on the controller");
        Err(Error::new(message).note(format!("looked for {}", looked.join(", "))))
    }
}

/// The fields of each of the controller's accounts.
pub(super) fn users() -> impl Iterator<Item = [&'static str; 7]> {
    static USERS: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::fs::read_to_string("/etc/passwd").unwrap_or_default());
    USERS
        .lines()
        .filter_map(|line| line.split(':').collect_array())
}
