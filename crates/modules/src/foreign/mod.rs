//! Modules that are not built in: a project's own, in any language, and those of installed collections.

mod action;
mod collections;
mod launch;
mod library;
mod protocol;
mod reply;
mod support;

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;

use super::Definition;
use super::prelude::*;
use kspray_data::files::shown;
use kspray_project::playbook::Signature;
pub use library::{Library, SearchPaths};
use protocol::Style;
pub(crate) use reply::outcome_of;

/// A module's file, run on the host by Ansible's module protocol.
struct Foreign {
    name: String,
    path: PathBuf,
    style: Style,
    /// The Python package that it belongs to.
    package: String,
    places: Arc<library::Places>,
    support: support::Cache,
}

impl Signature for Foreign {
    fn name(&self) -> &str {
        &self.name
    }

    /// Only the module itself knows its options.
    fn check(&self, _: &Map, _: bool) -> Result<()> {
        Ok(())
    }

    fn needs(&self) -> Result<Option<String>> {
        let file = shown(&self.path);
        Ok(match &self.style {
            Style::Python => {
                let version = &self.ansible()?.version;
                Some(format!(
                    "needs Python on the host, and ansible-core {version} from the controller ({file})"
                ))
            }
            Style::Script { interpreter, .. } => {
                Some(format!("needs {} on the host ({file})", interpreter[0]))
            }
            Style::Binary => None,
        })
    }
}

impl Definition for Foreign {
    fn run<'a>(&'a self, arguments: Map, context: &'a Context) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(self.launch(arguments, context))
    }
}

/// A name that Ansible would run and kspray cannot.
struct Unusable {
    name: String,
    reason: Error,
}

impl Signature for Unusable {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_free_form(&self) -> bool {
        true
    }

    fn check(&self, _: &Map, _: bool) -> Result<()> {
        Err(self.reason.clone())
    }
}

impl Definition for Unusable {
    fn run<'a>(&'a self, _: Map, _: &'a Context) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async { Err(self.reason.clone()) })
    }
}
