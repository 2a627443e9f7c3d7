//! `when`, `until`, `that` and the like.

use super::compile::{self, Form};
use super::item::Item;
use super::{Dialect, Scope, Templar};
use kspray_data::{Error, Result, Text, Value, settings};

impl Scope {
    /// One entry of `when`, `until`, `that` and the like, by the dialect's rules.
    pub fn condition(&self, condition: &Value) -> Result<bool> {
        let outcome = match condition {
            Value::Null => Ok(true),
            Value::Text(text) => self.outcome(text).and_then(|item| self.truth(&item)),
            other => self.truth(&Item::lazy(other, self)),
        };
        self.explained(outcome.map_err(|error| error.at(condition.place())))
    }

    fn is_loose(&self) -> bool {
        self.dialect().has_loose_conditions()
            || settings::ALLOW_BROKEN_CONDITIONALS.is_on(self.templar().config())
    }

    pub(super) fn renders_embedded_templates(&self) -> bool {
        self.dialect().has_loose_conditions()
            || settings::ALLOW_EMBEDDED_TEMPLATES.value(self.templar().config())
    }

    fn outcome(&self, text: &Text) -> Result<Item> {
        if text.trim().is_empty() {
            return if self.is_loose() {
                Ok(true.into())
            } else {
                Err(Dialect::V2_18.accepts(Error::new("the condition is empty")))
            };
        }
        if !text.is_template() {
            return self.expression(text, Form::Condition);
        }
        if !self.dialect().has_loose_conditions() && !is_one_template(text) {
            return match compile::inline(text, Form::Condition) {
                Ok(_) => self.expression(text, Form::Condition),
                Err(error) => Err(Dialect::V2_18.accepts(
                    error.hint("a condition is already an expression: leave out `{{` and `}}`"),
                )),
            };
        }
        match self.render(text)? {
            Item::Text(expression) if !expression.trim().is_empty() => {
                self.expression(&expression, Form::Condition)
            }
            other => Ok(other),
        }
    }

    fn truth(&self, item: &Item) -> Result<bool> {
        let truth = item.truth()?;
        if matches!(item, Item::Bool(_)) || self.is_loose() {
            return Ok(truth);
        }
        let error = Error::new(format!(
            "a condition must give a boolean, but this gives a value of type '{}'",
            item.type_name()
        ));
        Err(Dialect::V2_18.accepts(error.hint("add `| bool`, `| length > 0` or `is truthy`")))
    }
}

fn is_one_template(text: &str) -> bool {
    let text = text.trim();
    (text.starts_with("{{") || text.starts_with("{%"))
        && (text.ends_with("}}") || text.ends_with("%}"))
}

pub fn check(templar: &Templar, condition: &Text) -> Result<()> {
    match condition {
        _ if condition.is_template() => compile::check(templar, condition, Form::Value),
        _ if condition.trim().is_empty() => Ok(()),
        _ => compile::check(templar, condition, Form::Condition),
    }
}
