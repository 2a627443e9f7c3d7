//! `kspray galaxy list` and `remove`. Other tools read these lines, so they are laid out as Ansible's.

use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools;

use crate::cli::usage;
use crate::report;
use kspray_data::error::Attempt;
use kspray_data::settings::{self, Setting};
use kspray_data::{Error, Map, Result, Value, files, json, map, warnings, yaml};
use kspray_project::config;
use kspray_project::galaxy::installed::{self, Installed};

#[derive(clap::Args)]
struct Folders {
    /// Look here, before roles_path or collections_path
    #[arg(short, long, aliases = ["roles-path", "collections-path"], value_name = "FOLDER", value_delimiter = ':')]
    path: Vec<PathBuf>,
    #[arg(short, long, action = clap::ArgAction::Count, hide = true)]
    verbose: u8,
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// Only this one
    name: Option<String>,
    /// For collections
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    folders: Folders,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Yaml,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    #[arg(required = true, value_name = "ROLE")]
    names: Vec<String>,
    #[command(flatten)]
    folders: Folders,
}

impl Folders {
    fn all(&self, setting: Setting<Vec<String>>) -> Result<Vec<PathBuf>> {
        let configured = setting.folders(&config::load()?);
        let all = self.path.iter().map(files::expand_home).chain(configured);
        let all = all.map(|folder| files::normalize(&folder));
        Ok(all.filter(|folder| folder.is_dir()).unique().collect())
    }

    fn of_roles(&self) -> Result<Vec<PathBuf>> {
        self.all(settings::DEFAULT_ROLES_PATH)
    }
}

impl ListArgs {
    fn chosen(&self, mut all: Vec<Installed>) -> Vec<Installed> {
        all.retain(|it| self.name.as_ref().is_none_or(|name| it.name == *name));
        all
    }
}

pub fn roles(args: &ListArgs) -> Result<ExitCode> {
    if args.format != Format::Human {
        return Err(usage("--format is for `collection list`"));
    }
    for folder in args.folders.of_roles()? {
        let roles = args.chosen(installed::roles(&folder)?);
        if args.name.is_some() && roles.is_empty() {
            continue;
        }
        report::print(&format!("# {}\n", folder.display()));
        for Installed { name, version, .. } in roles {
            let version = version.as_deref().unwrap_or("(unknown version)");
            report::print(&format!("- {name}, {version}\n"));
        }
        if args.name.is_some() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if let Some(name) = &args.name {
        warnings::warn(Error::new(format!("the role `{name}` is not installed")));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn collections(args: &ListArgs) -> Result<ExitCode> {
    let mut all = Map::new();
    for mut root in args.folders.all(settings::COLLECTIONS_PATHS)? {
        if !root.ends_with("ansible_collections") {
            root.push("ansible_collections");
        }
        let found = args.chosen(installed::collections(&root)?).into_iter();
        let found: Vec<_> = found
            .map(|it| [it.name, it.version.unwrap_or("*".into())])
            .collect();
        if found.is_empty() {
            continue;
        }
        if args.format == Format::Human {
            report::print(&format!("\n# {}\n{}", root.display(), table(&found)));
        }
        let versions = found
            .iter()
            .map(|[name, version]| (name, map! { "version" => version }));
        all.insert(root.as_path(), versions.collect::<Map>());
    }
    match (args.format, Value::from(all)) {
        (Format::Human, _) => {}
        (Format::Json, all) => report::print(&(json::dump(&all, json::Style::default()) + "\n")),
        (Format::Yaml, all) => report::print(&yaml::to_block(&all, 2, true)),
    }
    Ok(ExitCode::SUCCESS)
}

fn table(rows: &[[String; 2]]) -> String {
    let heading = ["Collection", "Version"].map(String::from);
    let all = || rows.iter().chain([&heading]);
    let [left, right] = [0, 1].map(|column| all().map(|row| row[column].len()).max().unwrap_or(0));
    let rule = [left, right].map(|width| "-".repeat(width));
    let rows = [&heading, &rule].into_iter().chain(rows);
    rows.map(|[name, version]| format!("{name:left$} {version:right$}\n"))
        .collect()
}

pub fn remove(args: &RemoveArgs) -> Result<ExitCode> {
    let mut roles = Vec::new();
    for folder in args.folders.of_roles()? {
        roles.extend(installed::roles(&folder)?);
    }
    for name in &args.names {
        let Some(index) = roles.iter().position(|role| role.name == *name) else {
            report::print(&format!("- {name} is not installed, skipping.\n"));
            continue;
        };
        let folder = roles.remove(index).folder;
        std::fs::remove_dir_all(&folder)
            .attempt(|| format!("cannot remove {}", files::shown(&folder)))?;
        report::print(&format!("- successfully removed {name}\n"));
    }
    Ok(ExitCode::SUCCESS)
}
