//! The one minijinja environment: Ansible's filters and tests, and what rewritten templates call.

use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{AutoEscape, Environment, State, Template, Value};

use super::bridge::{Outcome, outcome, render, wrap};
use super::calls::{self, Arguments};
use crate::item::{Dict, Item};
use crate::python::{self, access};
use crate::{compile, filters, predicates, trace};
use kspray_data::{Error, Result, Text, bail};

/// Counts frames, macros and includes together, so that the stack cannot overflow.
const RECURSION_LIMIT: usize = 400;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment.set_recursion_limit(RECURSION_LIMIT);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_formatter(|_, _, _| Ok(()));
    environment.set_loader(|name| {
        Ok(compile::by_name(name).map(|program| program.rewritten().to_owned()))
    });
    add_plugins(&mut environment);
    add_operators(&mut environment);
    add_literals(&mut environment);
    add_output(&mut environment);
    environment.add_function("_call", calls::call);
    environment.add_function(
        "_call_block",
        |state: &mut State, callee: &Value, arguments: Rest<ValueOrKwargs>| {
            let result = calls::call(state, callee, arguments)?;
            emit(state, &result)
        },
    );
    environment
});

pub fn load(name: &str) -> Outcome<Template<'static, 'static>> {
    ENVIRONMENT.get_template(name)
}

/// Whether this is one of the functions below, which no variable may hide.
pub fn is_internal(name: &str) -> bool {
    matches!(
        name,
        "_call" | "_call_block" | "_open" | "_close" | "_blank" | "_refuse"
    )
}

fn add_plugins(environment: &mut Environment<'static>) {
    type Given = Rest<ValueOrKwargs>;
    fn filter(
        state: &State,
        input: &Value,
        name: &str,
        native: Option<filters::Filter>,
        given: &Given,
    ) -> Outcome {
        let (render, arguments) = (render(state), Arguments::new(given));
        let call = arguments.call(&render.scope);
        outcome(filters::apply(name, native, &input.into(), &call))
    }
    for (name, native) in filters::ALL.iter() {
        environment.add_filter(
            name.as_str(),
            move |state: &State, input: &Value, given: Given| {
                filter(state, input, name, Some(*native), &given)
            },
        );
    }
    environment.add_filter(
        "_foreign",
        |state: &State, input: &Value, name: &str, given: Given| {
            filter(state, input, name, None, &given)
        },
    );
    // A filter, since minijinja's tests give nothing but booleans.
    environment.add_filter(
        "_is",
        |state: &State, input: &Value, name: &str, given: Given| {
            let (render, arguments) = (render(state), Arguments::new(&given));
            let (call, native) = (arguments.call(&render.scope), predicates::ALL.get(name));
            let work = || predicates::apply(name, native.copied(), &input.into(), &call);
            outcome(call.run(|| work().map(Item::from)))
        },
    );
}

fn add_operators(environment: &mut Environment<'static>) {
    for (name, operator) in python::OPERATORS {
        environment.add_filter(*name, |left: &Value, right: &Value| -> Outcome {
            outcome(operator(&left.into(), &right.into()))
        });
    }
    environment.add_filter("_negate", |value: &Value| -> Outcome {
        outcome(python::negate(&value.into()))
    });
    environment.add_filter("_truth", |value: &Value| -> Outcome<bool> {
        Item::from(value).truth().map_err(wrap)
    });
    environment.add_filter("_is_absent", |value: &Value| value.is_undefined());
    environment.add_filter("_defined", |value: &Value| -> Outcome {
        Item::from(value).defined().map_err(wrap)?;
        Ok(value.clone())
    });
    environment.add_filter("_sound", |value: &Value| -> Outcome {
        Item::from(value).is_defined().map_err(wrap)?;
        Ok(value.clone())
    });
    environment.add_filter("_items", |value: &Value| -> Outcome {
        let items = Item::from(value).items().map_err(wrap)?;
        trace::spend(items.len() * trace::LOOP_PASS).map_err(wrap)?;
        Ok(items.into_iter().collect())
    });
    environment.add_filter("_attribute", |owner: &Value, name: &str| {
        access::attribute(&owner.into(), name)
    });
    environment.add_filter("_method", |owner: &Value, name: &str| {
        access::method(&owner.into(), name)
    });
    environment.add_filter(
        "_slice",
        |owner: &Value, start: &Value, stop: &Value, step: &Value| -> Outcome {
            let bounds = [start, stop, step].map(Item::from);
            outcome(access::slice(&owner.into(), bounds))
        },
    );
    environment.add_filter("_keywords", |value: &Value| -> Outcome {
        Ok(Value::from_pairs(keywords(&value.into()).map_err(wrap)?))
    });
}

fn keywords(mapping: &Item) -> Result<Vec<(String, Item)>> {
    let keyword = |(key, item): (Item, Item)| Ok((key.str()?.into(), item));
    mapping.dict()?.pairs().into_iter().map(keyword).collect()
}

fn add_literals(environment: &mut Environment<'static>) {
    environment.add_filter("_list", |items: &Value| Item::from(items));
    environment.add_filter("_tuple", |items: &Value| {
        Item::tuple(Item::from(items).one_or_many())
    });
    environment.add_filter("_dict", |items: &Value| -> Outcome<Item> {
        let items = Item::from(items).one_or_many().into_iter();
        let dict = Dict::from_pairs(items.tuples::<(_, _)>());
        dict.map(Item::from).map_err(wrap)
    });
    environment.add_filter("_written", |text: std::sync::Arc<str>| {
        Item::Text(Text::from(text).trusted())
    });
    environment.add_filter("_render", |state: &State, text: &str| {
        let render = render(state);
        if !render.scope.renders_embedded_templates() {
            return text.into();
        }
        let template = Text::from(text).trusted().at(render.place);
        Item::deferred(render.scope.render(&template))
    });
    environment.add_function("_blank", || Item::Blank);
    environment.add_function("_refuse", |state: &State, index: usize| -> Outcome {
        let error = compile::by_name(state.name()).and_then(|program| program.refusal(index));
        let error = error.unwrap_or_else(|| Error::new("invalid template"));
        Err(wrap(error))
    });
}

fn emit(state: &State, value: &Value) -> Outcome<()> {
    let (render, item) = (render(state), Item::from(value));
    let mut output = render.output.lock();
    output.check(&item).map_err(wrap)?;
    output.emit(item).map_err(wrap)
}

fn add_output(environment: &mut Environment<'static>) {
    environment.add_filter("_emit", emit);
    environment.add_function("_open", |state: &State| render(state).output.lock().open());
    environment.add_function("_close", |state: &State, _: Rest<Value>| -> Outcome<Item> {
        render(state).output.lock().close().map_err(wrap)
    });
    environment.add_filter(
        "_locate",
        |state: &State, names: &Value, may_be_missing: bool| {
            locate(state, names, may_be_missing).map_err(wrap)
        },
    );
}

fn locate(state: &State, names: &Value, may_be_missing: bool) -> Result<Value> {
    trace::spend(trace::RENDER)?;
    let (render, names) = (render(state), Item::from(names));
    for name in names.one_or_many() {
        if let Some(program) = render.includes.lock().find(&render.scope, name.str()?)? {
            return Ok(program.name.as_str().into());
        }
    }
    if may_be_missing {
        return Ok(Vec::<Value>::new().into());
    }
    bail!("cannot find the template {}", names.repr()?)
}
