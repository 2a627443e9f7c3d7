//! `kspray explain`: every definition of a host's variable, and which one wins.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;

use super::project::ProjectArgs;
use crate::report;
use kspray_cluster::ClusterOptions;
use kspray_data::{Error, Result, Value, files, python, secrets};
use kspray_engine as engine;
use kspray_project::playbook::Step;
use kspray_project::vars::{Definition, Subject, View};
use kspray_template::{Templar, Variables};

#[derive(Clone, Debug, clap::Args)]
pub struct ExplainArgs {
    host: String,
    #[arg(value_name = "VAR")]
    variable: String,
    /// Also take in these playbooks' plays and roles
    #[arg(value_name = "PLAYBOOK")]
    playbooks: Vec<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(args: &ExplainArgs) -> Result<ExitCode> {
    let project = args.project.load_for(&args.playbooks, false)?;
    let inventory = &project.inventory;
    let names = || {
        inventory
            .hosts()
            .into_iter()
            .map(|host| inventory.name(host).clone())
    };
    let host = inventory.find(&args.host).ok_or_else(|| {
        Error::new(format!("the inventory has no host `{}`", args.host))
            .suggest(&args.host, names())
    })?;
    let (loader, _) = super::run::loader(&project, &ClusterOptions::default(), true)?;
    let store = Arc::new(project.store()?);
    let outside = View::of(&store, Subject::Host(host));

    let mut explanations = Explanations {
        name: &args.variable,
        templar: &project.templar,
        seen: Vec::new(),
        out: String::new(),
    };
    if args.playbooks.is_empty() {
        store
            .write()
            .inventory
            .set_playbook_dir(&files::normalize(".".as_ref()), &project.templar)?;
        explanations.add(&format!("on {}", args.host), &outside);
    }
    for name in &args.playbooks {
        for play in &loader.playbook(name)?.plays {
            let (layers, scope) = engine::layers_of(play, &loader, &store)?;
            if !engine::hosts_of(play, &scope, &store, None)?.contains(&host) {
                continue;
            }
            let in_play = View {
                play: Some(Arc::new(layers)),
                ..outside.clone()
            };
            explanations.add(
                &format!("on {} in the play `{}`", args.host, play.name(&scope)),
                &in_play,
            );
            for task in play
                .sections
                .iter()
                .flat_map(|steps| Step::tasks(steps, true))
            {
                let at = format!("at the task `{}`", task.title(task.name.as_deref()));
                explanations.add(
                    &at,
                    &View {
                        task: Some(task.inherited.layers.clone()),
                        ..in_play.clone()
                    },
                );
                explanations.note_setter(&task);
            }
        }
    }
    if explanations.out.is_empty() {
        return Err(Error::new(format!(
            "`{}` is not defined for {}",
            args.variable, args.host
        ))
        .suggest(&args.variable, outside.names()));
    }
    report::print(secrets::mask(&explanations.out).trim_start());
    Ok(ExitCode::SUCCESS)
}

struct Explanations<'a> {
    name: &'a str,
    templar: &'a Templar,
    /// The sets of places already explained.
    seen: Vec<Vec<String>>,
    out: String,
}

impl Explanations<'_> {
    fn add(&mut self, context: &str, view: &View) {
        let mut definitions = view.definitions(self.name);
        let mut places = std::collections::HashSet::new();
        definitions.retain(|definition| {
            definition
                .place
                .is_none_or(|place| places.insert(place.to_string()))
        });
        let places: Vec<_> = definitions
            .iter()
            .map(|definition| format!("{:?}", definition.place))
            .collect();
        let value = match self
            .templar
            .scope(Arc::new(view.clone()))
            .variable(self.name)
        {
            _ if self.seen.contains(&places) => return,
            Ok(None) => return,
            Ok(Some(value)) => python::repr(&value),
            Err(error) => format!("not known before the run ({error})"),
        };
        self.seen.push(places);
        let _ = writeln!(self.out, "\n{} {context}: {value}", self.name);
        for (
            index,
            Definition {
                origin,
                value,
                place,
            },
        ) in definitions.iter().enumerate()
        {
            let written = if matches!(value, Value::Encrypted(_)) {
                "(encrypted)".into()
            } else {
                python::repr(value)
            };
            let place = place.map(|place| format!(", {place}")).unwrap_or_default();
            let _ = writeln!(
                self.out,
                "  {} {origin}{place}: {written}",
                if index == 0 { "wins " } else { "loses" }
            );
        }
        if let [first, second, ..] = &definitions[..] {
            let _ = writeln!(
                self.out,
                "  The precedence of {} is above that of {}.",
                first.origin, second.origin
            );
        }
    }

    fn note_setter(&mut self, task: &kspray_project::playbook::Task) {
        let is_set =
            task.call.name.ends_with("set_fact") && task.call.arguments.contains(self.name);
        if let Some(place) = task
            .place
            .filter(|_| is_set || task.registered().any(|name| &*name == self.name))
        {
            let _ = writeln!(
                self.out,
                "\nThe task at {place} sets it during the run, above all but parameters and extra variables."
            );
        }
    }
}
