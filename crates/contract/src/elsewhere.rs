//! Ansible's own module in place of a built-in one that lacks an option, or knows only Linux.

use crate::Definition;
use crate::prelude::*;
use kspray_data::error::Kind;
use kspray_project::playbook::{self, Catalog};

const INSTALL: &str = "install Ansible on the controller, and its module will run here";

/// Runs `module`, or Ansible's own if the task or the host needs that.
pub async fn run_anywhere(
    module: &dyn Definition,
    arguments: Map,
    context: &Context,
    catalog: &dyn Catalog,
) -> Result<Outcome> {
    match on_its_system(module, arguments.clone(), context, catalog).await {
        Err(error) if error.kind == Kind::Unsupported => {
            // This tells look-ahead that the rest is no probe.
            context.session()?;
            let original =
                usable_original(module, catalog).ok_or_else(|| error.clone().hint(INSTALL))?;
            let mut outcome = crate::definition(&original).run(arguments, context).await?;
            if let Some(said) = outcome.fields.get_mut("msg").filter(|_| outcome.failed) {
                *said = format!("{said} (Ansible's module ran, since {})", error.message).into();
            }
            Ok(outcome)
        }
        outcome => outcome,
    }
}

fn usable_original(module: &dyn Definition, catalog: &dyn Catalog) -> Option<playbook::Module> {
    let original = catalog.original(module.about().full_name);
    original.filter(|it| it.needs().is_ok())
}

async fn on_its_system(
    module: &dyn Definition,
    arguments: Map,
    context: &Context,
    catalog: &dyn Catalog,
) -> Result<Outcome> {
    let about = module.about();
    if !about.needs_linux {
        return module.run(arguments, context).await;
    }
    let session = (context.connect)()?;
    // One that only looks finds the system out on its way, which saves a round trip.
    let mut own = None;
    if about.gathers_facts {
        own = Some(module.run(arguments.clone(), context).await);
    } else if session.machine().is_none() {
        session.reach().await?;
    }
    let Some(system) = session.other_system() else {
        return match own {
            Some(outcome) => outcome,
            None => module.run(arguments, context).await,
        };
    };
    match (usable_original(module, catalog), own) {
        (Some(original), own) => {
            let outcome = crate::definition(&original).run(arguments, context).await;
            own.filter(|_| !outcome.as_ref().is_ok_and(|it| !it.failed))
                .unwrap_or(outcome)
        }
        (None, Some(basic_facts)) => basic_facts,
        (None, None) => {
            let message = format!(
                "kspray's `{}` is for Linux, and this host runs {system}",
                module.name()
            );
            Err(Error::new(message).hint(INSTALL))
        }
    }
}
