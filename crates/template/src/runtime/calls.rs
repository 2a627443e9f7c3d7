//! Calls of macros, methods and global functions.

use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{State, Value};

use super::bridge::{Outcome, outcome, render, wrap};
use super::globals;
use crate::call::Call;
use crate::item::{Dict, Item};
use crate::{Scope, python, trace};
use kspray_data::Text;

#[derive(Default)]
pub struct Arguments {
    positional: Vec<Item>,
    named: Vec<(Text, Item)>,
}

impl Arguments {
    pub fn new(values: &[ValueOrKwargs]) -> Self {
        let mut arguments = Self::default();
        for value in values {
            let named = value.as_object().filter(|_| value.is_kwargs());
            let pair =
                |(name, value): (Value, Value)| (name.to_string().into(), Item::from(&value));
            match named.and_then(|named| named.try_iter_pairs()) {
                Some(pairs) => arguments.named.extend(pairs.map(pair)),
                None => arguments.positional.push(Item::from(&**value)),
            }
        }
        arguments
    }

    pub fn call<'a>(&'a self, scope: &'a Scope) -> Call<'a> {
        Call {
            scope,
            positional: &self.positional,
            named: &self.named,
        }
    }

    fn into_values(self) -> Vec<Value> {
        let has_named = !self.named.is_empty();
        let pair = |(name, item): (Text, Item)| (name.to_string(), Value::from(item));
        let named = has_named.then(|| Kwargs::from_iter(self.named.into_iter().map(pair)).into());
        let positional = self.positional.into_iter().map(Value::from);
        positional.chain(named).collect()
    }

    /// Gathers what a macro has no parameter for into its `varargs` and `kwargs`, if it uses them.
    fn gather_extra(&mut self, parameters: &[Item]) -> kspray_data::Result<()> {
        let has = |name: &str| parameters.iter().any(|it| it.as_str() == Some(name));
        let (has_varargs, has_kwargs) = (has("_varargs"), has("_kwargs"));
        if has_kwargs {
            let is_extra = |(name, _): &mut (Text, Item)| !has(name) && name.as_str() != "caller";
            let extra = Dict::from_pairs(self.named.extract_if(.., is_extra))?;
            self.named.push(("_kwargs".into(), extra.into()));
        }
        if has_varargs {
            let own = (parameters.len() - 1 - usize::from(has_kwargs)).min(self.positional.len());
            self.named
                .push(("_varargs".into(), Item::tuple(self.positional.drain(own..))));
        }
        Ok(())
    }
}

pub fn call(state: &mut State, callee: &Value, arguments: Rest<ValueOrKwargs>) -> Outcome {
    let (render, mut arguments) = (render(state), Arguments::new(&arguments));
    let result = match Item::from(callee) {
        Item::Engine(callee) => {
            trace::spend(trace::RENDER).map_err(wrap)?;
            let parameters = Item::from(&callee.get_attr("arguments")?).one_or_many();
            arguments.gather_extra(&parameters).map_err(wrap)?;
            render.output.lock().open();
            callee.call(state, &arguments.into_values())?;
            return outcome(render.output.lock().close());
        }
        Item::Method(ref method) if let Item::Engine(owner) = &method.0 => {
            if method.1.as_str() == "changed" {
                let text = Item::from(arguments.positional).repr().map_err(wrap)?;
                return owner.call_method(state, "changed", &[text.into()]);
            }
            return owner.call_method(state, &method.1, &arguments.into_values());
        }
        Item::Method(method) => {
            let call = arguments.call(&render.scope);
            call.run(|| python::call_method(&method.0, &method.1, &call))
        }
        Item::Function(name) => {
            let call = arguments.call(&render.scope);
            match name {
                // Its `errors` option also covers undefined terms.
                "lookup" | "query" | "q" => call.conclude(globals::call(name, &call)),
                _ => call.run(|| globals::call(name, &call)),
            }
        }
        other => (arguments.call(&render.scope))
            .conclude(Err(other.expected("a macro, a method or a function"))),
    };
    outcome(result)
}
