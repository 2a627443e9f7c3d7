//! Runs compiled templates on minijinja.

mod bridge;
mod calls;
mod environment;
mod globals;
mod output;

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use parking_lot::Mutex;

pub use environment::load;

use super::Scope;
use super::compile::{self, Form, Program};
use super::file::Includes;
use super::item::{Item, Undefined};
use super::trace::Counts;
use kspray_data::{Error, Place, Result};
use output::Output;

/// The name under which a render finds itself. No template can spell it.
const RENDER: &str = "@";

/// One run of one template, and minijinja's context for it.
struct Render {
    scope: Scope,
    place: Option<Place>,
    /// Each variable is fetched once, so that a change to it is seen for the rest of this render.
    variables: Mutex<HashMap<Box<str>, minijinja::Value>>,
    output: Mutex<Output>,
    includes: Mutex<Includes>,
}

impl std::fmt::Debug for Render {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("variables")
    }
}

impl Object for Render {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &minijinja::Value) -> Option<minijinja::Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<minijinja::Value> {
        if name == RENDER {
            return Some(minijinja::Value::from_dyn_object(self.clone()));
        }
        if environment::is_internal(name) {
            return None;
        }
        if let Some(value) = self.variables.lock().get(name) {
            return Some(value.clone());
        }
        let item = self.scope.item(name).or_else(|| globals::named(name));
        let value =
            minijinja::Value::from(item.unwrap_or_else(|| Undefined::Variable(name.into()).into()));
        self.variables.lock().insert(name.into(), value.clone());
        Some(value)
    }
}

/// Runs a template or an expression that was written at `place`.
pub fn run(scope: &Scope, program: &Program, place: Option<Place>) -> Result<Item> {
    run_with(scope, program, place, Includes::default(), true)
}

pub fn run_file(
    scope: &Scope,
    program: &Program,
    includes: Includes,
    read_back: bool,
) -> Result<Item> {
    run_with(scope, program, None, includes, read_back)
}

fn run_with(
    scope: &Scope,
    program: &Program,
    place: Option<Place>,
    includes: Includes,
    read_back: bool,
) -> Result<Item> {
    let is_file = program.form == Form::File;
    let render = Arc::new(Render {
        scope: scope.clone(),
        place,
        variables: Mutex::default(),
        output: Mutex::new(Output::new(scope.templar(), read_back, is_file)),
        includes: Mutex::new(includes),
    });
    let context = minijinja::Value::from_dyn_object(render.clone());
    let before = Counts::now();
    let rendered = program.template().and_then(|it| it.render(context));
    if before.met_volatile() {
        scope.templar().cue().spoil();
    }
    rendered.map_err(|error| ours(&error).at(place))?;
    let mut output = render.output.lock();
    match program.form {
        Form::Expression | Form::Condition => Ok(output.expression()),
        Form::Value | Form::File => output.finish(program),
    }
}

/// Our own error from inside minijinja's, at the innermost place that is known.
fn ours(error: &minijinja::Error) -> Error {
    let outermost: &dyn std::error::Error = error;
    let causes: Vec<_> = std::iter::successors(Some(outermost), |it| it.source()).collect();
    let outwards = || causes.iter().rev();
    let engine = || outwards().filter_map(|it| it.downcast_ref::<minijinja::Error>());
    let place = engine().find_map(|error| compile::by_name(error.name()?)?.place(error.line()?));
    let own = causes.iter().find_map(|it| it.downcast_ref::<Error>());
    let own = own.cloned().unwrap_or_else(|| {
        let innermost = engine().next().unwrap_or(error);
        let detail = innermost.detail();
        detail.map_or_else(|| Error::new(innermost.kind()), Error::new)
    });
    match (own.place, place) {
        (Some(inner), Some(used))
            if !std::ptr::eq(inner.source, used.source) && own.notes.is_empty() =>
        {
            own.note(format!("used at {used}"))
        }
        _ => own.at(place),
    }
}
