//! The task debugger: after a result, the person may look at a task, change it and run it again.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::batch::Batch;
use super::journal::Reason;
use super::result::{self, Finished};
use super::{Intent, Status, TaskLabel};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Map, Result, Text, Value, map, python, secrets, settings};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Stop, Strategy, Task};
use kspray_template::Scope;

const HELP: &str = "\
p EXPRESSION             print a variable, or task, task.args, task_vars, host or result
task.args['KEY'] = VALUE set an argument
del(task.args['KEY'])    remove one
task_vars['KEY'] = VALUE set a variable for this task
r, redo                  run the task again
c, continue              go on with this result
q, quit                  end the run";

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(task\.args|task_vars)\[(.+?)\]\s*=\s*([^=].*)$").expect("a valid pattern")
});
static REMOVAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^del[ (]\s*task\.args\[(.+)\]\)?$").expect("a valid pattern"));

impl Batch {
    /// Returns the result that stands.
    pub(super) async fn debug(
        self: &Arc<Self>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        host: HostId,
        mut finished: Finished,
    ) -> Result<Finished> {
        let mut task = task.clone();
        while self.stops_at(&task, host, &finished)? {
            let Some(edited) = self.converse(&task, label, host, &finished).await? else {
                break;
            };
            task = Arc::new(edited);
            self.engine.journal.note(host, 0, Err(Reason::Debugger));
            let mut results = self.run_on_each(&task, label, &[host], None).await?;
            finished = results.remove(0);
        }
        Ok(finished)
    }

    pub(super) fn stops_at(&self, task: &Task, host: HostId, finished: &Finished) -> Result<bool> {
        let config = self.engine.loader.templar().config();
        let is_fault = finished.status.is_failure();
        let is_written = task.inherited.definitions("debugger").next().is_some();
        if !(is_fault || is_written) || !matches!(self.engine.options.intent, Intent::Run) {
            return Ok(false);
        }
        let written = match is_written {
            true => task
                .inherited
                .keyword("debugger", &self.scope_of(&self.view(task, host)?))?,
            false => None,
        };
        let has_failed = finished.status == Status::Failed
            && !(finished.ignored && settings::TASK_DEBUGGER_IGNORE_ERRORS.value(config));
        let is_unreachable = finished.status == Status::Unreachable;
        let by_default = (has_failed || is_unreachable)
            && (self.strategy == Strategy::Debug || settings::ENABLE_TASK_DEBUGGER.is_on(config));
        Ok(match written.as_ref().map(Stop::read).transpose()? {
            Some(Stop::Always) => true,
            Some(Stop::Never) => false,
            Some(Stop::OnFailed) => has_failed || by_default,
            Some(Stop::OnUnreachable) => is_unreachable || by_default,
            Some(Stop::OnSkipped) => finished.status == Status::Skipped || by_default,
            None => by_default,
        })
    }

    /// The task to run again, if the person wants that.
    async fn converse(
        &self,
        task: &Task,
        label: &TaskLabel,
        host: HostId,
        finished: &Finished,
    ) -> Result<Option<Task>> {
        let _alone = self.engine.debugger.lock().await;
        let (name, title) = (self.engine.store.name(host), &label.title);
        let (mut task, mut reply) = (task.clone(), String::new());
        loop {
            let prompt = format!("{reply}[{name}] TASK: {title} (debug)> ");
            let typed = self.engine.read_line(secrets::mask(&prompt).into()).await;
            let said = match typed.as_deref().map_or("quit", str::trim) {
                "q" | "quit" => {
                    let error = Error::new("the run was ended in the debugger");
                    return Err(error.of_kind(Kind::Interrupted));
                }
                "c" | "continue" => return Ok(None),
                "r" | "redo" => return Ok(Some(task)),
                // Ansible needs `update_task` after a change of a variable.
                "" | "u" | "update_task" => None,
                "h" | "help" => Some(HELP.into()),
                "p task" => Some(format!("TASK: {title}")),
                "p host" => Some(name.to_string()),
                line => (self.subjects(&task, label, host, finished))
                    .and_then(|scope| obey(line, &mut task, &scope))
                    .unwrap_or_else(|error| Some(format!("***{}", error.message))),
            };
            reply = said.map(|said| said + "\n").unwrap_or_default();
        }
    }

    /// The task's variables, and the names that the debugger adds.
    fn subjects(
        &self,
        task: &Task,
        label: &TaskLabel,
        host: HostId,
        finished: &Finished,
    ) -> Result<Scope> {
        let scope = self.scope_of(&self.view(task, host)?);
        let variables = scope.variables();
        let as_written = |name: String| Some((name.clone(), variables.get(&name)?.untrusted()));
        let mut result = match finished.runs.iter().any(|ran| ran.no_log) {
            true => result::censored(&finished.result),
            false => finished.result.clone(),
        };
        result.insert("_result", result.clone());
        Ok(scope.with(map! {
            "task" => map! {
                "name" => &label.title,
                "action" => &label.action,
                "args" => Value::from(task.call.arguments.clone()).untrusted(),
            },
            "task_vars" => variables.names().into_iter().filter_map(as_written).collect::<Map>(),
            "host" => self.engine.store.name(host),
            "result" => result,
        }))
    }
}

/// Returns what to print.
fn obey(line: &str, task: &mut Task, scope: &Scope) -> Result<Option<String>> {
    let evaluate = |expression: &str| scope.evaluate(&Text::from(expression).trusted());
    if let Some((_, [target, key, value])) = SETTING.captures(line).map(|it| it.extract()) {
        let entries = match target {
            "task_vars" => &mut task.inherited.layers_mut().magic,
            _ => &mut task.call.arguments,
        };
        entries.insert(evaluate(key)?, evaluate(value)?);
        return Ok(None);
    }
    if let Some((_, [key])) = REMOVAL.captures(line).map(|it| it.extract()) {
        let key = evaluate(key)?.to_string();
        (task.call.arguments.remove(&key)).attempt(|| format!("there is no argument `{key}`"))?;
        return Ok(None);
    }
    Ok(Some(match line.split_once([' ', '(']) {
        Some(("print", _)) => evaluate(&line["print".len()..])?.to_string(),
        Some(("p" | "pprint", expression)) => python::repr(&evaluate(expression)?),
        _ => python::repr(&evaluate(line)?),
    }))
}
