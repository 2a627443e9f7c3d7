//! The functions that every template can call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minijinja::value::Object;
use minijinja::{State, Value};
use parking_lot::Mutex;

use super::bridge::Outcome;
use crate::call::Call;
use crate::item::{Item, checked_length};
use crate::python::{self, Time};
use crate::{lookups, trace};
use kspray_data::{Error, Result, bail};

const NAMES: [&str; 10] = [
    "range",
    "dict",
    "namespace",
    "lookup",
    "query",
    "q",
    "now",
    "undef",
    "cycler",
    "joiner",
];

pub fn named(name: &str) -> Option<Item> {
    NAMES
        .into_iter()
        .find(|known| *known == name)
        .map(Item::Function)
}

pub fn call(name: &str, call: &Call) -> Result<Item> {
    match name {
        "range" => range(call),
        "dict" => Ok(python::dict(call)?.into()),
        "namespace" => {
            let pairs = python::dict(call)?.pairs().into_iter();
            let entries = pairs.map(|(key, item)| Ok((key.text()?.to_string(), item)));
            let entries = Value::from_pairs(entries.collect::<Result<Vec<_>>>()?);
            let namespace = minijinja::functions::namespace(Some(entries.into()));
            namespace.map(Item::Engine).map_err(Error::new)
        }
        "now" => {
            trace::chance();
            let [utc, format] = call.bind(["utc", "fmt"])?;
            let now = Time::now(utc.flag()?);
            Ok(format
                .optional_str()?
                .map_or(now.into(), |format| now.format(format).into()))
        }
        "undef" => Ok(Item::undefined(
            call.bind(["hint"])?[0].str_or("Mandatory variable has not been overridden")?,
        )),
        "cycler" if call.positional.is_empty() => bail!("`cycler` needs at least one item"),
        "cycler" => Ok(Item::Engine(Value::from_object(Cycler {
            items: call.positional.into(),
            position: Mutex::new(0),
        }))),
        "joiner" => Ok(Item::Engine(Value::from_object(Joiner {
            separator: call.bind(["sep"])?[0].or(", "),
            used: false.into(),
        }))),
        _ => lookups::call(call, name != "lookup"),
    }
}

fn range(call: &Call) -> Result<Item> {
    call.options([])?;
    let bounds = call.positional.iter().map(|bound| Ok(bound.int()?.into()));
    let bounds: Vec<i128> = bounds.collect::<Result<_>>()?;
    let (start, stop, step) = match bounds[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [_, _, 0] => bail!("the step of `range` must not be zero"),
        [start, stop, step] => (start, stop, step),
        _ => bail!("`range` takes one to three arguments"),
    };
    let length = checked_length((stop - start + step - step.signum()) / step)?;
    trace::spend(length)?;
    Ok((0..length)
        .map(|index| start + index as i128 * step)
        .collect())
}

#[derive(Debug)]
struct Cycler {
    items: Vec<Item>,
    position: Mutex<usize>,
}

impl Object for Cycler {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str()? == "current").then(|| self.items[*self.position.lock()].clone().into())
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, _: &[Value]) -> Outcome {
        let mut position = self.position.lock();
        let (result, next) = match name {
            "next" => (
                self.items[*position].clone(),
                (*position + 1) % self.items.len(),
            ),
            "reset" => (Item::None, 0),
            _ => return Err(minijinja::ErrorKind::UnknownMethod.into()),
        };
        *position = next;
        Ok(result.into())
    }
}

#[derive(Debug)]
struct Joiner {
    separator: Item,
    used: AtomicBool,
}

impl Object for Joiner {
    /// It writes its result as a macro does.
    fn call(self: &Arc<Self>, state: &mut State, _: &[Value]) -> Outcome {
        let text = if self.used.swap(true, Ordering::Relaxed) {
            self.separator.clone()
        } else {
            "".into()
        };
        state.apply_filter("_emit", &[text.into()])
    }
}
