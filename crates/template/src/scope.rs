//! One set of variables, rendered on demand.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::compile::{self, Form};
use super::item::{Dict, Item, OMIT_TEXT, UNDEFINED_SUFFIX};
use super::trace::{self, Counts};
use super::{Hosts, Templar, Trial, Variables, lookups, runtime};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text, Value};

/// Renders with one set of variables, caching each as it is resolved. Cheap to clone, `Send + Sync`.
/// It supplies `omit`, `hostvars`, `vars` and `ansible_version` itself.
#[derive(Clone)]
pub struct Scope(Arc<Inner>);

struct Inner {
    templar: Templar,
    variables: Arc<dyn Variables>,
    /// Each template's value, and whether a secret went into it.
    rendered: Arc<Mutex<HashMap<Text, (Value, bool)>>>,
    hosts: Mutex<HashMap<String, Scope>>,
}

struct Layered {
    top: Map,
    below: Arc<dyn Variables>,
}

impl Variables for Layered {
    fn get(&self, name: &str) -> Option<Value> {
        self.top.get(name).cloned().or_else(|| self.below.get(name))
    }

    fn names(&self) -> Vec<String> {
        let below = self.below.names().into_iter();
        below.chain(Variables::names(&self.top)).unique().collect()
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        self.below.hosts()
    }
}

impl Scope {
    pub(super) fn new(templar: Templar, variables: Arc<dyn Variables>) -> Self {
        Self(Arc::new(Inner {
            templar,
            variables,
            rendered: Arc::default(),
            hosts: Mutex::default(),
        }))
    }

    pub fn templar(&self) -> &Templar {
        &self.0.templar
    }

    /// The same variables. What it renders before its turn is kept, unless that spoils the trial.
    pub fn on_trial(&self, trial: &Trial) -> Scope {
        Self(Arc::new(Inner {
            templar: self.templar().on_trial(trial),
            variables: self.0.variables.clone(),
            rendered: self.0.rendered.clone(),
            hosts: Mutex::default(),
        }))
    }

    /// What `work` gives, unless it needs a look-up, a plugin, the clock or chance.
    pub fn foresee<T>(&self, work: impl FnOnce(&Scope) -> T) -> Option<T> {
        let trial = Trial::default();
        trial.run(|| work(&self.on_trial(&trial)))
    }

    /// Also tells whether what `render` gave depends on the clock or chance.
    pub fn watch_chance<T>(render: impl FnOnce() -> T) -> (T, bool) {
        let before = Counts::now();
        (render(), before.met_chance())
    }

    /// The variables as they were written.
    pub fn variables(&self) -> &dyn Variables {
        &*self.0.variables
    }

    /// The same variables with `extra` on top.
    pub fn with(&self, extra: Map) -> Scope {
        self.templar().scope(Arc::new(Layered {
            top: extra,
            below: self.0.variables.clone(),
        }))
    }

    /// Renders every template in `value`, decrypts, and drops omitted entries. The whole may be `Omit`.
    /// Text that is no template is returned as it is, with its place and marks.
    pub fn resolve(&self, value: &Value) -> Result<Value> {
        self.explained(self.resolved(value))
    }

    /// A variable, resolved; `None` if it is not defined.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        match self.0.variables.get(name) {
            Some(value) => self.resolve(&value).map(Some),
            None => self.explained(self.item(name).map(|item| item.to_value()).transpose()),
        }
    }

    /// A bare expression, which must be trusted. An undefined result is a `Kind::Undefined` error.
    pub fn evaluate(&self, expression: &Text) -> Result<Value> {
        let value = self
            .expression(expression, Form::Expression)
            .and_then(|item| item.to_value());
        self.explained(value.map_err(|error| error.at(expression.place())))
    }

    /// The items of `with_NAME: terms`. The terms are not yet rendered.
    pub fn loop_items(&self, lookup: &str, terms: &Value) -> Result<Vec<Value>> {
        self.explained(
            lookups::for_loop(self, lookup, terms).map_err(|error| error.at(terms.place())),
        )
    }

    /// `loop_items` for a task of this module, which decides where `first_found` looks.
    pub fn loop_items_for(&self, module: &str, lookup: &str, terms: &Value) -> Result<Vec<Value>> {
        if !lookup.ends_with("first_found") {
            return self.loop_items(lookup, terms);
        }
        self.with(Self::first_found_hint(module))
            .loop_items(lookup, terms)
    }

    /// The variable that tells `first_found` where a task of this module keeps its files.
    pub fn first_found_hint(module: &str) -> Map {
        let mut folders = [("template", "templates"), ("var", "vars")].into_iter();
        let folder = folders
            .find(|(word, _)| module.contains(word))
            .map_or("files", |(_, folder)| folder);
        kspray_data::map! { lookups::SUBFOLDER => folder }
    }

    /// Ends each public call. Suggesting a name is slow, so it waits until no `default` can catch the error.
    pub(super) fn explained<T>(&self, result: Result<T>) -> Result<T> {
        trace::finish();
        result.map_err(|error| match error.message.strip_suffix(UNDEFINED_SUFFIX) {
            Some(name) if error.kind == Kind::Undefined => error
                .clone()
                .suggest(name.trim_start_matches('\''), self.names()),
            _ => error,
        })
    }

    pub(super) fn dialect(&self) -> super::Dialect {
        self.templar().dialect()
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.variables.names()
    }

    /// A variable as it was written.
    pub(super) fn raw(&self, name: &str) -> Option<Value> {
        self.0.variables.get(name)
    }

    pub(super) fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        self.0.variables.hosts()
    }

    pub(super) fn host(&self, name: &str) -> Option<Scope> {
        if let Some(scope) = self.0.hosts.lock().get(name) {
            return Some(scope.clone());
        }
        let scope = self.templar().scope(self.hosts()?.variables(name)?);
        self.0.hosts.lock().insert(name.into(), scope.clone());
        Some(scope)
    }

    /// A variable for a template to use. What it contains is rendered only when that is used too.
    pub(super) fn item(&self, name: &str) -> Option<Item> {
        super::shared::note_read(name);
        match name {
            "omit" if self.dialect().omits_by_text() => Some(OMIT_TEXT.clone().into()),
            "omit" => Some(Item::Omit),
            "hostvars" if self.hosts().is_some() => Some(Dict::of_hosts(self).into()),
            _ if let Some(value) = self.raw(name) => Some(Item::lazy(&value, self)),
            "vars" => Some(Dict::of_variables(self).into()),
            "ansible_version" => Some(Item::plain(&self.dialect().version())),
            _ => None,
        }
    }

    pub(super) fn expression(&self, expression: &Text, form: Form) -> Result<Item> {
        if !expression.is_trusted() {
            return Err(Error::new(
                "this expression comes from a host, a look-up or `!unsafe` text, so it is not evaluated",
            ));
        }
        let program = compile::inline(expression, form)?;
        let run = |scope: &Scope| runtime::run(scope, &program, expression.place());
        program.shared.render(self, run)
    }

    pub(super) fn render(&self, template: &Text) -> Result<Item> {
        if let Some((value, is_secret)) = self.0.rendered.lock().get(template) {
            if *is_secret {
                trace::secret();
            }
            return Ok(Item::plain(value));
        }
        let before = Counts::now();
        if template.is_secret() {
            trace::secret();
        }
        let identity = [Arc::as_ptr(&self.0).addr(), template.as_ptr().addr()];
        let item = trace::without_cycles(identity, || self.expression(template, Form::Value));
        let item = match item.map_err(|error| error.at(template.place()))? {
            Item::Text(text) if before.met_secret() => text.secret().into(),
            Item::Text(text) if text.place().is_none() => text.at(template.place()).into(),
            item => item,
        };
        if !before.met_volatile() && item.is_settled() {
            let entry = (item.to_value()?, before.met_secret());
            self.0.rendered.lock().insert(template.clone(), entry);
        }
        Ok(item)
    }

    pub(super) fn resolved(&self, value: &Value) -> Result<Value> {
        Ok(self.changed(value)?.unwrap_or_else(|| value.clone()))
    }

    /// `None` if there is nothing to render in `value`, so that it is shared and not copied.
    fn changed(&self, value: &Value) -> Result<Option<Value>> {
        Ok(match value {
            Value::Text(text) if text.is_template() => {
                let value = self
                    .render(text)
                    .and_then(|item| trace::nested(|| item.to_value()));
                Some(value.map_err(|error| error.at(text.place()))?)
            }
            Value::Text(text) if text.is_secret() => {
                trace::secret();
                None
            }
            Value::Encrypted(vault) => {
                trace::secret();
                Some(self.templar().keyring().decrypt(vault)?.into())
            }
            Value::Omit => Some(Value::Omit),
            Value::List(list) => self
                .changed_values(list.iter())?
                .map(|values| values.filter(is_kept).collect()),
            Value::Map(map) => self.changed_values(map.entries().values())?.map(|values| {
                let entries = map.entries().keys().zip(values);
                Value::Map(entries.filter(|(_, value)| is_kept(value)).collect())
            }),
            _ => None,
        })
    }

    fn changed_values<'a>(
        &self,
        values: impl Iterator<Item = &'a Value> + Clone,
    ) -> Result<Option<std::vec::IntoIter<Value>>> {
        let mut copy: Option<Vec<Value>> = None;
        for (index, value) in values.clone().enumerate() {
            if let Some(new) = self.changed(value)? {
                copy.get_or_insert_with(|| values.clone().cloned().collect())[index] = new;
            }
        }
        Ok(copy.map(Vec::into_iter))
    }
}

fn is_kept(value: &Value) -> bool {
    !matches!(value, Value::Omit)
}
