//! What a module is told of its task and its host.

use std::sync::Arc;

use super::attempt::seconds;
use super::items::{Frame, HostTask};
use super::target::Target;
use kspray_contract::declare::About;
use kspray_contract::{Connect, Context, Executor};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Value};
use kspray_host::floor::Demand;
use kspray_template::Scope;

impl HostTask {
    pub(super) fn context(
        &self,
        about: &About,
        frame: &Frame,
        target: &Target,
        executor: Arc<dyn Executor>,
        no_log: bool,
    ) -> Result<Context> {
        let (engine, inherited, scope) = (&self.batch.engine, &self.task.inherited, &frame.scope);
        let check_mode = inherited
            .switch("check_mode", scope)?
            .unwrap_or(engine.options.check_mode);
        let connect = |target: Target| -> Connect {
            let pool = engine.pool.clone();
            let watcher = self.watcher(about.is_watched && !no_log);
            let demand = about.demand.filter(|it| *it != Demand::Waits);
            let meter = demand.map(|demand| (self.meter.clone(), demand));
            Arc::new(move || {
                let mut session = pool.session(&target.name, &target.settings)?;
                if let Some((meter, demand)) = meter.clone() {
                    session = session.metered(meter, demand);
                }
                Ok(watcher
                    .clone()
                    .map_or_else(|| session.clone(), |watcher| session.watched_by(watcher)))
            })
        };
        Ok(Context {
            host: self.name.clone(),
            scope: scope.clone(),
            facts: target
                .host(self.host)
                .map(|host| engine.store.facts(host).namespaced().clone())
                .unwrap_or_default(),
            check_mode,
            is_planning: false,
            diff: inherited
                .switch("diff", scope)?
                .unwrap_or(engine.options.diff),
            verbosity: engine.options.verbosity,
            no_log,
            is_result_read: engine.options.shows_results || self.task.reads_its_result(),
            settings: Arc::new(target.settings.clone()),
            environment: self.environment(about, scope)?,
            async_limit: seconds(&self.task.async_limit, scope)?
                .map(|limit| limit as u64)
                .filter(|limit| *limit > 0),
            wants_only_reads: self.is_scouted(),
            engine: executor,
            jobs: engine.jobs.clone(),
            rendered: Default::default(),
            prompter: Arc::new(engine.events.clone()),
            connect: connect(target.clone()),
            connect_own: target
                .delegate
                .as_ref()
                .map(|_| connect(Target::own(self, frame))),
        })
    }

    fn environment(&self, about: &About, scope: &Scope) -> Result<Vec<(String, String)>> {
        let mut environment = Map::new();
        for written in &self.task.inherited.environment {
            let rendered = match without_ungathered(written, scope) {
                // A play's environment may use the facts that this task is about to gather.
                Err(error) if error.kind == Kind::Undefined && about.gathers_facts => continue,
                rendered => rendered?,
            };
            let parts = rendered.one_or_many().iter();
            for part in parts.filter(|part| part.is_truthy()) {
                match part.as_map() {
                    Some(entries) => environment.merge(entries),
                    None => {
                        let message = format!(
                            "this `environment` is {}, not a mapping, and has no effect",
                            part.describe()
                        );
                        kspray_data::warnings::warn(Error::new(message).at(written.place()));
                    }
                }
            }
        }
        Ok(environment
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect())
    }
}

/// Renders an `environment`. An entry that needs `ansible_env` is left out until facts are gathered.
fn without_ungathered(written: &Value, scope: &Scope) -> Result<Value> {
    let is_ungathered = |value: &Value| {
        scope.resolve(value).is_err_and(|error| {
            error.kind == Kind::Undefined && error.message.starts_with("'ansible_env'")
        })
    };
    scope.resolve(written).or_else(|error| match written {
        Value::Map(entries) => {
            let kept = entries.iter().filter(|(_, value)| !is_ungathered(value));
            scope.resolve(&Value::Map(kept.collect()))
        }
        Value::List(parts) => parts
            .iter()
            .map(|part| without_ungathered(part, scope))
            .collect(),
        _ => Err(error),
    })
}
