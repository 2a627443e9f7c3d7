//! What a task makes known of its result: `register` in both forms, `_task`, and the shape that 2.22 gives it.

use super::includes::is_include;
use super::items::HostTask;
use super::result::{JUDGED_FAILED, Ran, flag};
use kspray_contract::Effect;
use kspray_data::{Error, Map, Value, map};
use kspray_project::playbook::Task;
use kspray_template::Scope;

impl HostTask {
    /// Adds what a run set and registered, which its conditions and later items see.
    pub(super) fn carry_over(&self, ran: &Ran, pending: &mut Map) {
        for effect in ran.effects.iter().filter(|_| !ran.delegate_facts) {
            if let Effect::SetFacts { variables, .. } | Effect::IncludeVars(variables) = effect {
                pending.merge(variables);
            }
        }
        if let Some(name) = &self.task.register {
            pending.insert(name, ran.result.clone());
        }
        pending.merge(&self.task.projections);
        if self.task.uses_task_object {
            let mut object =
                map! { "result" => ran.result.clone(), "polymorphic_result" => ran.result.clone() };
            if self.task.each.is_some() {
                let earlier = pending
                    .get(Task::OBJECT)
                    .and_then(|it| it.get("loop_result")?.get("results"));
                let mut results = earlier.map_or(&[][..], Value::one_or_many).to_vec();
                results.push(ran.result.clone().into());
                let maps = || results.iter().filter_map(Value::as_map);
                let any = |name| maps().any(|result| flag(result, name));
                let so_far = map! { "changed" => any("changed"), "failed" => any("failed"), "results" => results.clone() };
                object.insert("loop_result", so_far);
            }
            pending.insert(Task::OBJECT, object);
        }
    }

    /// The task's variables, with what it has just registered and set.
    pub(super) fn scope_after(&self, ran: &Ran, scope: &Scope) -> Scope {
        let mut known = ran.facts().cloned().unwrap_or_default();
        if self.task.uses_task_object
            && let Some(earlier) = scope.variables().get(Task::OBJECT)
        {
            known.insert(Task::OBJECT, earlier);
        }
        self.carry_over(ran, &mut known);
        scope.with(known)
    }

    /// The variables that the finished task sets. An expression that fails also fails `whole`.
    pub(super) fn register(&self, whole: &mut Ran, items: &[Ran]) -> Map {
        let names = self.task.register.iter();
        let mut registered: Map = names.map(|name| (name, whole.result.clone())).collect();
        if self.task.projections.is_empty() {
            return registered;
        }
        let last = items.last().unwrap_or(whole);
        let mut object =
            map! { "result" => last.result.clone(), "polymorphic_result" => whole.result.clone() };
        let mut known = last.facts().cloned().unwrap_or_default();
        self.carry_over(last, &mut known);
        if self.task.each.is_some() {
            object.insert("loop_result", whole.result.clone());
            let names =
                ["ansible_loop_var", "ansible_index_var"].map(|key| last.result.get(key)?.as_str());
            let values = names.iter().flatten().map(|it| (*it, last.result.get(it)));
            known.merge(&values.collect());
        }
        known.insert(Task::OBJECT, object);
        let (scope, mut errors) = (self.whole.scope.with(known), Vec::new());
        for (name, template) in &self.task.projections {
            let value = scope.resolve(template).unwrap_or_else(|error| {
                errors.push(error.during(format!("cannot register `{name}`")));
                Value::Omit
            });
            registered.insert(name, value.untrusted());
        }
        if let Err(error) = Error::all(errors) {
            whole.result.remove("failed_when_result");
            whole
                .result
                .merge(&map! { "failed" => true, "msg" => &error.message });
            whole.ignored = self.is_on("ignore_errors", &self.whole.scope);
            whole.error = Some(error);
        }
        registered
    }

    pub(super) fn has_uniform_results(&self) -> bool {
        self.batch.engine.dialect().has_uniform_results()
    }

    /// A `rescue` may count on `ansible_failed_result.msg`.
    pub(super) fn explain_failure(&self, ran: &mut Ran) {
        let dialect = self.batch.engine.dialect();
        let message = ran.result.get("msg");
        let lacks_words = if dialect.has_uniform_results() {
            flag(&ran.result, "failed_when_result") && !message.is_some_and(Value::is_truthy)
        } else {
            ran.status() == super::Status::Failed && message.is_none()
        };
        if lacks_words && dialect.explains_failures() {
            ran.result.insert("msg", JUDGED_FAILED);
        }
    }

    pub(super) fn make_uniform(&self, ran: &mut Ran) {
        if !self.has_uniform_results() {
            return;
        }
        let has_failed = ran.status() == super::Status::Failed;
        let result = &mut ran.result;
        let is_include = is_include(&self.task);
        result
            .entries_mut()
            .retain(|name, value| match name.as_str() {
                Some("include" | "include_args") => !is_include,
                Some("skipped") => value.is_truthy(),
                Some("msg") => !value.is_null(),
                _ => true,
            });
        let changed = flag(result, "changed");
        result.merge(&map! { "changed" => changed, "failed" => has_failed });
        if result.contains("results")
            && let Some(reason) = result.get("skipped_reason").cloned()
        {
            result.insert("skip_reason", reason);
        }
    }
}
