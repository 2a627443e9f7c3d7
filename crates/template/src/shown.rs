//! What is shown even when parts of it cannot be rendered: tasks' names, and `debug`'s variable.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::compile::Form;
use super::item::Item;
use super::{Scope, trace};
use kspray_data::error::Kind;
use kspray_data::{Result, Text, Value};

static OUTPUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("a valid pattern"));

impl Scope {
    pub fn render_title(&self, title: &Text) -> String {
        let render = |text: Text| self.resolve(&text.into()).map(|value| value.to_string());
        render(title.clone()).unwrap_or_else(|_| {
            if !self.dialect().marks_errors_in_titles() {
                return title.to_string();
            }
            let mut errors = 0;
            let piece = |found: &Captures| {
                render(title.derive(&found[0])).unwrap_or_else(|error| {
                    errors += 1;
                    format!("<< error {errors} - {error} >>")
                })
            };
            OUTPUT.replace_all(title, piece).into_owned()
        })
    }

    /// As `evaluate`, with a mark in place of each undefined part.
    pub fn evaluate_to_show(&self, expression: &Text) -> Result<Value> {
        let item = Item::deferred(self.expression(expression, Form::Expression));
        let value = marked(&item, &mut 0);
        self.explained(value.map_err(|error| error.at(expression.place())))
    }
}

fn marked(item: &Item, errors: &mut usize) -> Result<Value> {
    let error = match item.to_value() {
        Err(error) if error.kind == Kind::Undefined => error,
        other => return other,
    };
    trace::nested(|| match item {
        Item::List(_) | Item::Tuple(_) => {
            item.items()?.iter().map(|it| marked(it, errors)).collect()
        }
        Item::Dict(dict) => (dict.pairs().iter())
            .map(|(key, entry)| Ok((key.to_value()?, marked(entry, errors)?)))
            .collect::<Result<_>>()
            .map(Value::Map),
        _ => {
            *errors += 1;
            Ok(format!("<< error {errors} - {error} >>").into())
        }
    })
}
