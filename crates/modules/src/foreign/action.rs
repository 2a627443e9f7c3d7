//! Action plugins: they run in the controller's Python, and kspray does what they ask of the host.

use base64::prelude::*;
use futures::future::BoxFuture;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{Library, reply};
use crate::prelude::*;
use kspray_contract::{Definition, Effect};
use kspray_data::error::Kind;
use kspray_data::python;
use kspray_host::remote::Command;
use kspray_project::playbook::{Catalog, Signature};

/// Each is a Python process.
static RUNNING: Semaphore = Semaphore::const_new(32);

/// The fields of Ansible's play context, and the variables that give them.
const CONTEXT: [(&str, &str); 8] = [
    ("connection", "ansible_connection"),
    ("remote_addr", "ansible_host"),
    ("remote_user", "ansible_user"),
    ("port", "ansible_port"),
    ("private_key_file", "ansible_ssh_private_key_file"),
    ("become", "ansible_become"),
    ("become_user", "ansible_become_user"),
    ("become_method", "ansible_become_method"),
];

pub(super) struct Action {
    /// The module's, with its collection.
    pub name: String,
    /// As Ansible's loader knows it.
    pub plugin: String,
    pub library: Library,
}

impl Signature for Action {
    fn name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(&self.name)
    }

    /// Only the plugin itself knows its options.
    fn check(&self, _: &Map, _: bool) -> Result<()> {
        Ok(())
    }

    fn needs(&self) -> Result<Option<String>> {
        let ansible = kspray_python::installation()
            .attempt(|| format!("`{}` is an action plugin", self.name()))?;
        Ok(Some(format!(
            "is an action plugin, which needs ansible-core {} on the controller",
            ansible.version
        )))
    }
}

impl Definition for Action {
    fn about(&self) -> &About {
        const { &About::new("", "").bare() }
    }

    fn run<'a>(&'a self, arguments: Map, context: &'a Context) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(self.converse(arguments, context))
    }
}

impl Action {
    async fn converse(&self, arguments: Map, context: &Context) -> Result<Outcome> {
        context.engine.stand_aside()?;
        self.needs()?;
        let _turn = RUNNING.acquire().await;
        let given = [
            self.task(arguments, context)?,
            play_context(context)?,
            context.scope.written_variables(),
        ]
        .map(Value::from);
        let plugins = context.scope.templar().plugins().clone();
        let plugin = self.plugin.clone();
        let (asker, mut questions) = mpsc::channel(1);
        let running = tokio::task::spawn_blocking(move || {
            plugins.act(&plugin, given.each_ref(), &|question, arguments| {
                let (reply, answer) = oneshot::channel();
                let _ = asker.blocking_send((question.to_owned(), arguments.to_vec(), reply));
                answer.blocking_recv().attempt(|| "the task was stopped")?
            })
        });
        while let Some((question, arguments, reply)) = questions.recv().await {
            let _ = reply.send(self.answer(&question, &arguments, context).await);
        }
        let [result, registered] = running.await.attempt(|| "the action plugin broke off")??;
        outcome(result, &registered, context)
    }

    fn task(&self, arguments: Map, context: &Context) -> Result<Map> {
        let variable = |name| context.scope.variable(name);
        let role = match variable("role_path")? {
            Some(path) => Some(map! { "name" => variable("role_name")?, "path" => path }),
            None => None,
        };
        let environment: Map = context.environment.iter().cloned().collect();
        let delegates = variable("ansible_delegated_vars")?;
        let delegate = delegates
            .as_ref()
            .and_then(|it| it.as_map()?.names().next());
        Ok(map! {
            "title" => self.name(),
            "action" => &self.name,
            "resolved_action" => &self.name,
            "args" => arguments,
            "check_mode" => context.check_mode,
            "diff" => context.diff,
            "no_log" => context.no_log,
            "async_val" => context.async_limit.unwrap_or(0),
            "environment" => vec![environment],
            "delegate_to" => delegate,
            "search_path" => variable("ansible_search_path")?,
            "role" => role,
        })
    }

    async fn answer(
        &self,
        question: &str,
        arguments: &[Value],
        context: &Context,
    ) -> Result<Value> {
        match (question, arguments) {
            ("module", [name, Value::Map(arguments), check_mode, as_job, is_lenient]) => {
                let own = Context {
                    check_mode: check_mode.is_truthy() || context.is_planning,
                    async_limit: context.async_limit.filter(|_| as_job.is_truthy()),
                    is_result_read: true,
                    ..context.clone()
                };
                let (name, mut arguments) = (name.to_string(), arguments.clone());
                if is_lenient.is_truthy() {
                    let module = self.library.find(&name, &[]);
                    match module.and_then(|it| self.library.lacks(&it, &arguments)) {
                        Some((_, unknown)) => {
                            unknown.iter().for_each(|name| drop(arguments.remove(name)))
                        }
                        None if self.library.built_in(&name).is_some() => {}
                        None => drop(arguments.insert("_ansible_ignore_unknown_opts", true)),
                    }
                }
                self.run_module(&name, &arguments, &own).await
            }
            ("run", [script, stdin]) => {
                #[expect(clippy::disallowed_methods, reason = "the text is the plugin's")]
                let mut command = Command::new(script.to_string(), &[]);
                command.stdin = python::to_bytes(&stdin.to_string()).into();
                let output = context.session()?.run(&command).await?;
                let [stdout, stderr] =
                    [output.stdout, output.stderr].map(|it| BASE64_STANDARD.encode(it));
                Ok(vec![Value::from(output.status), stdout.into(), stderr.into()].into())
            }
            ("put", [from, to]) => {
                let file = tokio::fs::File::open(from.to_string()).await;
                let mut file = file.attempt(|| format!("cannot read {from}"))?;
                tools::transfer::put(&to.to_string(), &mut file, false, &context.session()?)
                    .await?;
                Ok(Value::Null)
            }
            ("fetch", [from, to]) => {
                let file = tokio::fs::File::create(to.to_string()).await;
                let mut file = file.attempt(|| format!("cannot write {to}"))?;
                tools::transfer::fetch(&from.to_string(), &mut file, &context.session()?).await?;
                file.sync_all().await?;
                Ok(Value::Null)
            }
            ("reset", _) => {
                context.session()?.reset().await;
                Ok(Value::Null)
            }
            _ => context.scope.answer(question, arguments),
        }
    }

    async fn run_module(&self, name: &str, arguments: &Map, context: &Context) -> Result<Value> {
        let module = self.library.without_action(name, arguments)?;
        let outcome = match module.run(arguments.clone(), context).await {
            Err(error) if error.kind == Kind::General || error.kind == Kind::Parse => {
                Outcome::of_failure(&error)
            }
            ended => ended?,
        };
        let mut result = outcome.result();
        if !outcome.failed {
            result.remove("failed");
        }
        Ok(result.into())
    }
}

fn play_context(context: &Context) -> Result<Map> {
    let mut fields = map! { "connection" => "ssh", "remote_addr" => context.host.clone() };
    for (field, variable) in CONTEXT {
        if let Some(value) = context.settings.get(&[variable])? {
            fields.insert(field, value);
        }
    }
    Ok(fields)
}

fn outcome(result: Map, registered: &Map, context: &Context) -> Result<Outcome> {
    let flag = |name| result.get(name).is_some_and(Value::is_truthy);
    if flag("unreachable") {
        return Err(Error::unreachable(
            result.get("msg").cloned().unwrap_or_default(),
        ));
    }
    let is_shown = flag("_ansible_verbose_always");
    let mut outcome = reply::outcome_from(result, context);
    for (layer, variables) in registered {
        let variables = variables.as_map().cloned().unwrap_or_default();
        outcome.effects.push(match layer.as_str() {
            Some("INCLUDE_VARS") => Effect::IncludeVars(variables),
            layer => Effect::SetFacts {
                variables,
                cacheable: layer == Some("CACHEABLE_FACT"),
            },
        });
    }
    outcome.effects.extend(is_shown.then_some(Effect::Show));
    Ok(outcome)
}
