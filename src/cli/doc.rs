//! `kspray doc`: the modules' manual, from their own declarations.

use std::process::ExitCode;

use itertools::Itertools;

use crate::report;
use kspray_contract::declare::{Manual, Spec};
use kspray_data::{Error, Map, Result, Value, json, map};

const WIDTH: usize = 96;

#[derive(clap::Args)]
pub struct Args {
    /// Short or full names. Without any, every module is listed
    modules: Vec<String>,
    /// List the modules, each with its first sentence
    #[arg(short, long)]
    list: bool,
    /// Print a task with every option, to fill in
    #[arg(short, long)]
    snippet: bool,
    /// Print JSON, laid out as ansible-doc's
    #[arg(short, long)]
    json: bool,
    /// Other kinds of plugin are left to Ansible
    #[arg(short = 't', long = "type", value_parser = ["module"])]
    kind: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let registry = kspray_cluster::registry(kspray_modules::all());
    let manual = |name: &str| registry.find(name)?.manual();
    // Only Ansible knows all that is installed.
    if args.list || args.json || args.modules.iter().any(|name| manual(name).is_none()) {
        super::links::hand_over();
    }
    let is_list = args.list || args.modules.is_empty();
    let names = match is_list {
        true => registry.names(),
        false => args.modules.iter().map(String::as_str).collect(),
    };
    let (mut text, mut document) = (String::new(), Map::new());
    for name in names {
        let manual = manual(name).ok_or_else(|| {
            Error::new(format!("there is no built-in module `{name}`"))
                .hint("`kspray doc` lists them")
                .suggest(name, registry.names())
        })?;
        let summary = first_sentence(manual.summary);
        match (args.json, is_list) {
            (true, true) => drop(document.insert(manual.about.full_name, summary)),
            (true, false) => drop(document.insert(name, as_data(&manual))),
            (false, true) => text += &format!("{name:<24} {summary}\n"),
            (false, false) if args.snippet => text += &snippet(&manual),
            (false, false) => text += &page(&manual),
        }
    }
    if args.json {
        text = json::dump(&document.into(), json::NICE) + "\n";
    }
    report::print(&text);
    Ok(ExitCode::SUCCESS)
}

fn as_data(manual: &Manual) -> Map {
    fn options(all: &[Spec]) -> Map {
        let described = |option: &Spec| {
            let mut fields = map! {
                "description" => vec![option.help.trim()],
                "type" => option.type_name.as_str(),
                "required" => option.required,
                "default" => option.default.clone(),
                "aliases" => option.names[1..].to_vec(),
                "suboptions" => options(option.nested),
            };
            fields.entries_mut().retain(|name, value| {
                value.is_truthy() || name.as_str() == Some("default") && !value.is_null()
            });
            (option.name(), fields)
        };
        all.iter().map(described).collect()
    }
    let doc = map! {
        "module" => manual.about.name(),
        "plugin_name" => manual.about.full_name,
        "short_description" => first_sentence(manual.summary),
        "description" => vec![manual.summary.trim()],
        "options" => options(manual.options),
    };
    map! { "doc" => doc, "examples" => example(manual, 0) }
}

fn snippet(manual: &Manual) -> String {
    let line = |option: &Spec| {
        let presence = if option.required { "(required) " } else { "" };
        let (key, help) = (format!("{}:", option.name()), first_sentence(option.help));
        format!("    {key:<24} # {presence}{help}\n")
    };
    let options = (manual.options.iter()).filter(|it| !it.name().starts_with('_'));
    let (title, name) = (first_sentence(manual.summary), manual.about.full_name);
    format!("# {title}\n- {name}:\n{}", options.map(line).join(""))
}

pub(super) fn example(manual: &Manual, indent: usize) -> String {
    let (name, lines) = (manual.about.full_name, manual.about.example.lines());
    let mut lines = lines.map(|line| format!("\n{:indent$}    {line}", ""));
    format!("{:indent$}- {name}:{}\n", "", lines.join(""))
}

fn first_sentence(summary: &str) -> &str {
    let mut sentences = summary.trim().split_inclusive(". ");
    sentences.next().unwrap_or_default().trim_end()
}

fn page(manual: &Manual) -> String {
    let (about, options) = (&manual.about, manual.options);
    let mut text = format!("{}\n\n{}", about.full_name, wrapped(manual.summary, 0));
    if !about.supports_check_mode {
        text += "It is skipped in check mode.\n";
    }
    if !options.is_empty() {
        text += "\nOptions\n";
        text.extend(options.iter().map(|option| describe(option, 2)));
    }
    text + "\nExample\n" + &example(manual, 2)
}

fn describe(option: &Spec, indent: usize) -> String {
    let names = option.names.iter().map(|name| match *name {
        "_raw_params" => "(a bare line)",
        name => name,
    });
    let presence = match &option.default {
        Some(Value::Text(text)) if text.is_empty() => String::new(),
        Some(Value::Bool(flag)) => format!(", default {flag}"),
        Some(default) => format!(", default {default}"),
        None if option.required => ", required".into(),
        None => String::new(),
    };
    // Some choices are line ends.
    let kind = option
        .type_name
        .split(" | ")
        .filter(|choice| !choice.contains(['\r', '\n']))
        .join(" | ");
    let mut text = format!("{:indent$}{}: {kind}{presence}\n", "", names.format(", "));
    text += &wrapped(option.help, indent + 4);
    text.extend(option.nested.iter().map(|it| describe(it, indent + 4)));
    text
}

fn wrapped(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if indent + line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines
        .iter()
        .map(|line| format!("{:indent$}{line}\n", ""))
        .collect()
}
