//! `gather_facts` with the modules that the user chose.

use futures::{StreamExt, TryStreamExt, stream};

use super::items::HostTask;
use kspray_contract::{Context, Outcome, definition, run_anywhere};
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, Value, map, settings};
use kspray_template::Scope;

const USUAL: &str = "smart";

impl HostTask {
    /// `None` for any other task, and where the usual module gathers alone.
    pub(super) fn facts_modules(&self, scope: &Scope) -> Result<Option<Vec<String>>> {
        if !self.task.call.is_gather_facts() {
            return Ok(None);
        }
        let names = match scope.variable("ansible_facts_modules")? {
            Some(Value::Text(names)) => names.split(',').map(|name| name.trim().into()).collect(),
            Some(names) => names.one_or_many().iter().map(Value::to_string).collect(),
            None => settings::FACTS_MODULES.value(scope.templar().config()),
        };
        Ok(Some(names).filter(|names| *names != [USUAL]))
    }

    /// A later module's facts win. Only `setup` takes the `arguments`.
    pub(super) async fn gather_with(
        &self,
        names: &[String],
        arguments: Map,
        context: &Context,
    ) -> Result<Outcome> {
        let gatherings = names
            .iter()
            .map(|name| self.gather_one(name, arguments.clone(), context));
        let is_parallel = arguments.get("parallel").and_then(Value::to_bool) != Some(false);
        let at_once = if is_parallel { names.len().max(1) } else { 1 };
        let mut outcomes = stream::iter(Vec::from_iter(gatherings)).buffered(at_once);
        let mut facts = Map::new();
        while let Some(outcome) = outcomes.try_next().await? {
            if outcome.failed {
                return Ok(outcome);
            }
            (outcome.fields.get("ansible_facts").and_then(Value::as_map))
                .inspect(|more| facts.merge_deeply(more));
        }
        Ok(Outcome::unchanged(map! { "ansible_facts" => facts }))
    }

    async fn gather_one(&self, name: &str, arguments: Map, context: &Context) -> Result<Outcome> {
        let loader = &self.batch.engine.loader;
        let name = if name == USUAL { "setup" } else { name };
        let module = loader
            .find_module(name, &self.task.inherited)
            .attempt(|| format!("there is no module `{name}` to gather facts with"))?;
        let own = if module.name() == "setup" {
            arguments
        } else {
            Map::new()
        };
        run_anywhere(definition(&module), own, context, loader.modules()).await
    }
}
