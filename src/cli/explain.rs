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
use kspray_project::vars::{Subject, View};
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
    let host = project.inventory.find(&args.host);
    let host = host.ok_or_else(|| project.no_such_host(&args.host, None))?;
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
            let context = format!("on {} in the play `{}`", args.host, play.name(&scope));
            explanations.add(&context, &in_play);
            for task in play.sections.iter().flat_map(|it| Step::tasks(it, true)) {
                let at = format!("at the task `{}`", task.title(task.name.as_deref()));
                let at_task = View {
                    task: Some(task.inherited.layers.clone()),
                    ..in_play.clone()
                };
                explanations.add(&at, &at_task);
                explanations.note_setter(&task);
            }
        }
    }
    if explanations.out.is_empty() {
        let message = format!("`{}` is not defined for {}", args.variable, args.host);
        return Err(Error::new(message).suggest(&args.variable, outside.names()));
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
        definitions.retain(|it| it.place.is_none_or(|at| places.insert(at.to_string())));
        let places = Vec::from_iter(definitions.iter().map(|it| format!("{:?}", it.place)));
        let scope = self.templar.scope(Arc::new(view.clone()));
        let value = match scope.variable(self.name) {
            _ if self.seen.contains(&places) => return,
            Ok(None) => return,
            Ok(Some(value)) => python::repr(&value),
            Err(error) => format!("not known before the run ({error})"),
        };
        self.seen.push(places);
        let _ = writeln!(self.out, "\n{} {context}: {value}", self.name);
        for (index, definition) in definitions.iter().enumerate() {
            let written = match &definition.value {
                Value::Encrypted(_) => "(encrypted)".into(),
                value => python::repr(value),
            };
            let place = definition.place.map(|place| format!(", {place}"));
            let (origin, place) = (&definition.origin, place.unwrap_or_default());
            let outcome = if index == 0 { "wins " } else { "loses" };
            let _ = writeln!(self.out, "  {outcome} {origin}{place}: {written}");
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
