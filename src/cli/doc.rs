//! `kspray doc`: the modules' manual, from their own declarations.

use std::process::ExitCode;

use itertools::Itertools;

use crate::report;
use kspray_data::{Error, Result, Value};
use kspray_modules::declare::{Manual, Spec};

const WIDTH: usize = 96;

#[derive(clap::Args)]
pub struct Args {
    /// A module's short or full name. Without one, every module is listed
    module: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let registry = kspray_cluster::registry();
    let manual = |name: &str| registry.find(name)?.manual();
    let text = match &args.module {
        Some(name) => page(&manual(name).ok_or_else(|| {
            Error::new(format!("there is no built-in module `{name}`"))
                .hint("`kspray doc` lists them")
                .suggest(name, registry.names())
        })?),
        None => {
            let line = |name: &str| {
                Some(format!(
                    "{name:<24} {}\n",
                    first_sentence(manual(name)?.summary)
                ))
            };
            registry.names().into_iter().filter_map(line).collect()
        }
    };
    report::print(&text);
    Ok(ExitCode::SUCCESS)
}

fn first_sentence(summary: &str) -> &str {
    summary
        .trim()
        .split_inclusive(". ")
        .next()
        .unwrap_or_default()
        .trim_end()
}

fn page(
    Manual {
        about,
        summary,
        options,
    }: &Manual,
) -> String {
    let mut text = format!("{}\n\n{}", about.full_name, wrapped(summary, 0));
    if !about.supports_check_mode {
        text += "It is skipped in check mode.\n";
    }
    if !options.is_empty() {
        text += "\nOptions\n";
        text.extend(options.iter().map(|option| describe(option, 2)));
    }
    let example = about
        .example
        .lines()
        .map(|line| format!("\n      {line}"))
        .join("");
    text + &format!("\nExample\n  - {}:{example}\n", about.full_name)
}

fn describe(option: &Spec, indent: usize) -> String {
    let names = option.names.iter().map(|name| {
        if *name == "_raw_params" {
            "(a bare line)"
        } else {
            name
        }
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
    text.extend(
        option
            .nested
            .iter()
            .map(|nested| describe(nested, indent + 4)),
    );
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
