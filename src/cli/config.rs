//! `kspray config`: the settings that kspray reads, in the layout of ansible-config.

use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools;

use crate::report;
use kspray_data::error::Attempt;
use kspray_data::settings::{self, CONFIG_FILE, Form, Row};
use kspray_data::{Map, Result, Value, files, json, map, python, yaml};
use kspray_project::config;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each setting's value, and where it comes from
    Dump {
        /// Leave out those that have their default
        #[arg(long, alias = "changed-only")]
        only_changed: bool,
        #[arg(short, long, default_value = "display")]
        format: Layout,
        #[command(flatten)]
        common: Common,
    },
    /// Describe each setting
    List {
        #[arg(short, long, default_value = "yaml")]
        format: Layout,
        #[command(flatten)]
        common: Common,
    },
    /// Print the configuration file
    View(Common),
}

#[derive(clap::Args)]
pub struct Common {
    /// Read this file, and look for no other
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Plugins' settings are left to Ansible
    #[arg(short = 't', long = "type", value_parser = ["base"])]
    kind: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Layout {
    Display,
    Json,
    Yaml,
}

impl Common {
    fn file(&self) -> Option<PathBuf> {
        let given = self.config.as_deref().map(files::normalize);
        given.or_else(config::find)
    }
}

pub fn run(command: &Command) -> Result<ExitCode> {
    match command {
        Command::View(common) => {
            let file = common.file().attempt(|| "there is no configuration file")?;
            report::print_bytes(&files::read(&file)?);
        }
        Command::List { format, .. } => {
            let all = general().map(|row| (row.known_as, description(row)));
            print(&Value::Map(all.collect()), *format);
        }
        Command::Dump {
            only_changed,
            format,
            common,
        } => dump(&config::load_from(common.file())?, *only_changed, *format),
    }
    Ok(ExitCode::SUCCESS)
}

fn general() -> impl Iterator<Item = &'static Row> {
    let rows = settings::ALL.iter().filter(|row| row.is_general());
    rows.sorted_by_key(|row| row.known_as)
}

fn variables(row: &Row) -> impl DoubleEndedIterator<Item = String> {
    row.variables
        .split_whitespace()
        .map(|name| format!("ANSIBLE_{name}"))
}

fn description(row: &Row) -> Map {
    let keys = row
        .keys
        .split_whitespace()
        .filter_map(|key| key.split_once('.'));
    map! {
        "description" => row.help.trim(),
        "default" => row.value(&Map::new()),
        "env" => variables(row).map(|name| map! { "name" => name }).collect::<Value>(),
        "ini" => keys.map(|(section, key)| map! { "key" => key, "section" => section }).collect::<Value>(),
        "type" => match row.form {
            Form::Text => "string",
            Form::Switch => "boolean",
            Form::Number => "integer",
            Form::List => "list",
            Form::Path => "path",
            Form::Paths(':') => "pathspec",
            Form::Paths(_) => "pathlist",
        },
    }
}

fn dump(config: &Map, only_changed: bool, layout: Layout) {
    let file = CONFIG_FILE.get(config);
    let origin = |row: &Row| match variables(row).rfind(|name| std::env::var_os(name).is_some()) {
        Some(name) => format!("env: {name}"),
        None => file
            .clone()
            .filter(|_| config.contains(row.name))
            .unwrap_or_else(|| "default".into()),
    };
    let mut all = vec![(CONFIG_FILE.name, String::new(), Value::from(file.clone()))];
    all.extend(general().map(|row| (row.known_as, origin(row), row.value(config))));
    all.retain(|(_, origin, _)| !only_changed || origin != "default");
    all.sort_by_key(|(name, ..)| *name);
    if layout != Layout::Display {
        let entry =
            |(name, origin, value)| map! { "name" => name, "origin" => origin, "value" => value };
        return print(&all.into_iter().map(entry).collect(), layout);
    }
    for (name, origin, value) in all {
        let shown = value
            .as_str()
            .map_or_else(|| python::repr(&value), String::from);
        report::print(&format!("{name}({origin}) = {shown}\n"));
    }
}

fn print(value: &Value, layout: Layout) {
    let style = yaml::Style {
        flow: Some(false),
        ..Default::default()
    };
    report::print(&match layout {
        Layout::Json => json::dump(value, json::NICE) + "\n",
        _ => yaml::dump(value, &style),
    });
}
