//! What each run of a module leaves in the journal, and takes from it under `--resume`.

use std::sync::Arc;

use super::items::{Frame, HostTask};
use super::journal::{Deed, Kept, Reason, fingerprint};
use super::result::Ran;
use super::{Status, inputs};
use kspray_contract::declare::{About, Manner};
use kspray_contract::{Context, Definition};
use kspray_data::{Error, Map, Result, Value, map, secrets};
use kspray_host::remote::Session;
use kspray_template::Scope;

/// All that is needed of a result that no task reads.
const ESSENTIAL: [&str; 5] = [
    "changed",
    "failed",
    "failed_when_result",
    "skipped",
    "ansible_facts",
];

pub enum Recalled {
    Done(Box<Ran>),
    /// With its arguments, and what the journal wants to know afterwards.
    Due(Map, Option<Note>),
}

pub struct Note {
    index: usize,
    is_by_chance: bool,
    has_secret: bool,
    /// `None` for a module that only computes.
    inputs: Option<Inputs>,
}

struct Inputs {
    arguments: u64,
    target: u64,
    setting: u64,
}

impl Inputs {
    fn of(about: &About, arguments: &Map, shown: &str, context: &Context) -> Self {
        let target = inputs::of_target(context);
        Self {
            arguments: inputs::of_arguments(about, arguments, shown, &context.scope),
            target,
            setting: inputs::of_setting(about, arguments, target, context),
        }
    }
}

fn is_secret(text: &str) -> bool {
    text.contains("PRIVATE KEY") || secrets::is_in(text)
}

/// 0 for a machine that has no id.
pub(crate) fn machine_of(session: &Session) -> Option<u64> {
    Some(match session.machine()? {
        [] => 0,
        id => fingerprint(&String::from_utf8_lossy(id)),
    })
}

impl HostTask {
    pub async fn recall(
        &self,
        module: &dyn Definition,
        frame: &Frame,
        context: &Context,
        render: impl Fn() -> Result<Map>,
    ) -> Result<Recalled> {
        let (journal, index) = (&self.batch.engine.journal, frame.index);
        if !journal.is_kept() || self.is_scouted() {
            return Ok(Recalled::Due(render()?, None));
        }
        // A module that only computes is simply run again.
        let computes = module.about().manner == Manner::Computes;
        if let Some(deed) = journal.take(self.host, index) {
            let change = self.change_since(&deed, module, context, &render).await;
            match (change, deed.kept) {
                (None, Kept::Arguments(arguments)) => return Ok(Recalled::Due(arguments, None)),
                (None, Kept::Result(result)) => {
                    return Ok(Recalled::Done(Box::new(Ran {
                        replayed: true,
                        ..Ran::with(result)
                    })));
                }
                (Some(change), _) if !deed.optional => return Ok(self.refuse(change)),
                (Some(_), _) => {}
            }
        }
        if !computes && journal.is_ahead(self.host) {
            let reason = "is not what ran at this point, or a task before it has been edited";
            return Ok(self.refuse(reason));
        }
        let (arguments, is_by_chance) = Scope::watch_chance(&render);
        let arguments = arguments?;
        let note = (!computes || is_by_chance).then(|| {
            let shown = Value::from(arguments.clone()).to_string();
            let mut environment = context.environment.iter();
            Note {
                index,
                is_by_chance,
                has_secret: context.no_log
                    || is_secret(&shown)
                    || environment.any(|it| is_secret(&it.1)),
                inputs: (!computes)
                    .then(|| Inputs::of(module.about(), &arguments, &shown, context)),
            }
        });
        Ok(Recalled::Due(arguments, note))
    }

    /// Why the deed is not what the task would do now.
    async fn change_since(
        &self,
        deed: &Deed,
        module: &dyn Definition,
        context: &Context,
        render: &impl Fn() -> Result<Map>,
    ) -> Option<&'static str> {
        const OTHER_ARGUMENTS: &str = "has other arguments or another source file than when it ran";
        let before = deed.inputs?;
        let Ok(arguments) = render() else {
            return Some(OTHER_ARGUMENTS);
        };
        let shown = Value::from(arguments.clone()).to_string();
        let now = Inputs::of(module.about(), &arguments, &shown, context);
        if now.arguments != before {
            return Some(OTHER_ARGUMENTS);
        }
        if deed.setting.is_some_and(|before| before != now.setting) {
            return Some("has another host, user, environment or source file than when it ran");
        }
        if !deed.rendered.is_empty() && module.about().renders_files {
            let without_host = Context {
                connect: Arc::new(|| Err(Error::new("only its templates are wanted"))),
                ..context.clone()
            };
            let _ = module.run(arguments, &without_host).await;
            if context.rendered.take().checksums != deed.rendered {
                return Some("renders its template differently than when it ran");
            }
        }
        let earlier = self.batch.engine.journal.take_machine(now.target);
        let (earlier, session) = (earlier.filter(|id| *id != 0)?, context.session().ok()?);
        // A later task may have closed this way in, as by forbidding root's login.
        session.reach().await.ok()?;
        (machine_of(&session) != Some(earlier))
            .then_some("ran on another machine than the one at this address now")
    }

    pub fn remember(&self, note: Option<Note>, arguments: &Map, context: &Context, ran: &mut Ran) {
        let Some(note) = note.filter(|_| ran.status() != Status::Unreachable) else {
            return;
        };
        let (journal, renders) = (&self.batch.engine.journal, context.rendered.take());
        let failed = ran.status() == Status::Failed;
        let is_read = failed || self.task.registered().next().is_some();
        let is_kept = |(name, _): &(&Value, _)| {
            is_read || name.as_str().is_some_and(|it| ESSENTIAL.contains(&it))
        };
        let mut result: Map = ran.result.iter().filter(is_kept).collect();
        // It is a host's whole file, with whatever secrets that holds.
        result.remove("diff");
        let has_secret = || {
            note.has_secret
                || renders.has_secret
                || is_secret(&Value::from(result.clone()).to_string())
        };
        let deed = match &note.inputs {
            _ if !journal.may_hold_secrets() && has_secret() => Err(Reason::Secret),
            Some(_) if note.is_by_chance || renders.is_by_chance => Err(Reason::Chance),
            inputs => Ok(Deed {
                inputs: inputs.as_ref().map(|it| it.arguments),
                setting: inputs.as_ref().map(|it| it.setting),
                rendered: renders.checksums,
                failed,
                optional: false,
                kept: match inputs {
                    Some(_) => Kept::Result(result),
                    None => Kept::Arguments(arguments.clone()),
                },
            }),
        };
        if let Some(inputs) = &note.inputs {
            journal.note_machine(inputs.target, || machine_of(&(context.connect)().ok()?));
        }
        match context.scope.templar().cue().has_come() {
            true => journal.note(self.host, note.index, deed),
            false => ran.unnoted = Some(deed),
        }
    }

    fn refuse(&self, reason: &str) -> Recalled {
        let message = format!("cannot resume on {}: this task {reason}", self.name);
        let error = Error::new(message).at(self.task.place);
        let hint = "undo the change, or run without --resume to start again";
        self.batch.engine.journal.refuse(error.hint(hint));
        let result = map! { "changed" => false, "skipped" => true };
        Recalled::Done(Box::new(Ran::with(result)))
    }
}
