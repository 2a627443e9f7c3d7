//! `debug`: print a message or a variable.

use crate::prelude::*;
use kspray_contract::Effect;
use kspray_contract::declare::OptionType;
use kspray_data::Text;
use kspray_data::error::Kind;
use kspray_template::{Dialect, Scope};

options! {
    /// Prints a message, or the value of an expression.
    pub struct Debug {
        /// The message.
        msg: Message = "Hello world!",
        /// An expression, written without braces.
        var: Option<Value>,
        /// Print only with at least this many `-v`.
        verbosity: i64 = 0,
    }
}

/// Any value, null too.
pub struct Message(Value);

impl OptionType for Message {
    fn type_name() -> String {
        Value::type_name()
    }

    fn read(value: &Value) -> Result<Self> {
        Ok(Self(value.clone()))
    }

    fn null() -> Option<Self> {
        Some(Self(Value::Null))
    }
}

built_in!(Debug);

impl Module for Debug {
    const ABOUT: About = About::new("ansible.builtin.debug", "var: result.stdout")
        .exclusive(&[&["msg", "var"]])
        .expressions(&["var"])
        .manner(Manner::Computes)
        .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if self.verbosity > context.verbosity.into() {
            let reason = "Verbosity threshold not met.";
            let mut skipped = Outcome::skipped(reason);
            skipped.fields.insert("skipped_reason", reason);
            if !context.dialect().has_uniform_results() {
                skipped.fields.remove("msg");
            }
            return Ok(skipped);
        }
        let fields = match &self.var {
            Some(written) => variable(written, &context.scope)?,
            None => map! { "msg" => &self.msg.0 },
        };
        Ok(Outcome::unchanged(fields).with_effect(Effect::Show))
    }
}

fn variable(written: &Value, scope: &Scope) -> Result<Map> {
    let expression = match scope.resolve(written)? {
        Value::Text(expression) => expression,
        other => return Ok(map! { "var" => other }),
    };
    // A template may give a variable's name. Text from a host is never evaluated as more than that.
    let is_name = expression
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
    let trusted = match is_name {
        true => expression.clone().trusted(),
        false => expression.clone(),
    };
    let value = match scope.templar().dialect() {
        Dialect::V2_18 => match scope
            .evaluate(&trusted)
            .and_then(|value| as_rendered(value, &trusted, scope))
        {
            Err(error) if error.kind == Kind::Undefined => "VARIABLE IS NOT DEFINED!".into(),
            value => value?,
        },
        _ => scope.evaluate_to_show(&trusted)?,
    };
    Ok(map! { expression.untrusted() => value })
}

/// 2.18 prints a number as text, unless the expression is a variable's name.
fn as_rendered(value: Value, expression: &Text, scope: &Scope) -> Result<Value> {
    let is_variable = kspray_project::vars::check_name(&expression.trim().into()).is_ok();
    match value {
        // The expression may hold a look-up, so it is not evaluated again.
        Value::Int(_) | Value::Float(_) if !is_variable => {
            let rendering = Text::from("{{ shown.number }}").trusted();
            scope
                .with(map! { "shown" => map! { "number" => value } })
                .resolve(&rendering.into())
        }
        _ => Ok(value),
    }
}
