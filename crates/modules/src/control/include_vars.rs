//! `include_vars`: load variables from files while the play runs.

use std::path::{Path, PathBuf};

use crate::prelude::*;
use kspray_contract::Effect;
use kspray_data::python::Regex;
use kspray_data::{files, yaml};
use kspray_project::vars;

choices! {
    pub enum Merging { Replace = "replace", Merge = "merge" }
}

options! {
    /// Loads variables from a YAML or JSON file, or from every such file in a folder.
    pub struct IncludeVars {
        /// The file, looked for in `vars` first.
        file | _raw_params: Option<String>,
        /// The folder.
        dir: Option<String>,
        /// Put the variables under this one.
        name: Option<String>,
        /// How many levels of folders to read; 0 reads all.
        depth: i64 = 0,
        /// Read only files whose names match.
        files_matching: Option<Regex>,
        /// Patterns for the ends of names to pass over.
        ignore_files: Vec<String>,
        /// The extensions that are read.
        extensions: Vec<String> = "json,yaml,yml",
        /// Pass over files with other extensions, instead of failing.
        ignore_unknown_extensions: bool = false,
        /// `merge` joins mappings with those already defined.
        hash_behaviour: Merging = "replace",
    }
}

built_in!(IncludeVars);

impl Module for IncludeVars {
    const ABOUT: About = About::new(
        "ansible.builtin.include_vars",
        "file: \"{{ ansible_os_family }}.yml\"",
    )
    .free_form()
    .exclusive(&[&["file", "dir"]])
    .one_of(&[&["file", "dir"]])
    .manner(Manner::Computes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        self.load(context).map_err(|error| {
            let fields = map! { "message" => &error.message, "ansible_included_var_files" => Vec::<Value>::new() };
            error.with_fields(fields)
        })
    }
}

impl IncludeVars {
    fn load(&self, context: &Context) -> Result<Outcome> {
        let scope = &context.scope;
        let paths = match (&self.file, &self.dir) {
            (_, Some(folder)) => self.files_in(&scope.find("vars", folder)?, 1)?,
            (file, None) => vec![scope.find("vars", file.as_deref().unwrap_or_default().trim())?],
        };
        let mut variables = Map::new();
        for path in &paths {
            let loaded = yaml::load(path, scope.templar().keyring())?;
            variables.merge(&vars::as_variables(loaded, path)?);
        }
        if let Some(name) = &self.name {
            variables = map! { name => variables };
        }
        if self.hash_behaviour == Merging::Merge {
            let mut known: Map = variables
                .names()
                .filter_map(|name| Some((name, scope.variables().get(name)?)))
                .collect();
            known.merge_deeply(&variables);
            variables = known;
        }
        let paths: Value = paths.iter().map(PathBuf::as_path).collect();
        let fields =
            map! { "ansible_included_var_files" => paths, "ansible_facts" => variables.clone() };
        Ok(Outcome::unchanged(fields).with_effect(Effect::IncludeVars(variables)))
    }

    /// A folder's own files come before those of its subfolders.
    fn files_in(&self, folder: &Path, level: i64) -> Result<Vec<PathBuf>> {
        let (folders, own): (Vec<_>, Vec<_>) = files::list(folder)?
            .into_iter()
            .partition(|path| files::is_dir(path));
        let mut paths = Vec::new();
        for path in own {
            if self.wants(&path)? {
                paths.push(path);
            }
        }
        let may_descend = self.depth == 0 || level < self.depth;
        for folder in folders.iter().filter(|it| may_descend && !it.is_symlink()) {
            paths.extend(self.files_in(folder, level + 1)?);
        }
        Ok(paths)
    }

    fn wants(&self, path: &Path) -> Result<bool> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        for pattern in &self.ignore_files {
            if Regex::new(&format!("{pattern}$"))?.is_match(&name)? {
                return Ok(false);
            }
        }
        if let Some(pattern) = &self.files_matching
            && !pattern.is_match(&name)?
        {
            return Ok(false);
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_known = self.extensions.iter().any(|known| *known == extension);
        if !is_known && !self.ignore_unknown_extensions {
            let (file, known) = (files::shown(path), self.extensions.join(", "));
            bail!("{file} has none of the extensions {known}");
        }
        Ok(is_known)
    }
}
