//! Turns a declaration into what the engine calls.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::{About, Manner, Manual, Module, Options, Reader, SharedModule, Spec, spec, turns};
use crate::job;
use crate::{Context, Definition, Outcome};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text};
use kspray_project::playbook::Signature;

type Running<'a> = BoxFuture<'a, Result<Outcome>>;
type Start = dyn for<'a> Fn(&mut Reader, &'a Context) -> Result<Running<'a>> + Send + Sync;

/// Not generic, so that each module adds little code.
#[derive(Clone)]
struct Declared {
    about: About,
    summary: &'static str,
    specs: fn() -> &'static [Spec],
    start: Arc<Start>,
}

pub fn define<M: Module>() -> Arc<dyn Definition> {
    declare::<M>(
        M::ABOUT,
        Arc::new(|reader, context| {
            let module = M::take(reader)?;
            Ok(Box::pin(async move {
                turns::until_applied(&|| Box::pin(module.run(context)), context).await
            }))
        }),
    )
}

/// Without its state, the module can be checked and documented, and fails with that error if it is run.
pub fn define_shared<M: SharedModule>(state: &Result<Arc<M::State>>) -> Arc<dyn Definition> {
    let state = state.clone();
    declare::<M>(
        M::ABOUT,
        Arc::new(move |reader, context| {
            let (module, state) = (M::take(reader)?, state.clone()?);
            Ok(Box::pin(async move {
                turns::until_applied(&|| Box::pin(module.run(&state, context)), context).await
            }))
        }),
    )
}

fn declare<M: Options>(about: About, start: Arc<Start>) -> Arc<dyn Definition> {
    Arc::new(Declared {
        about,
        summary: M::SUMMARY,
        specs: M::specs,
        start,
    })
}

impl Declared {
    /// What is wrong with the set of options, whatever their values.
    fn name_problems(&self, arguments: &Map, complete: bool) -> Vec<Error> {
        let (specs, module) = ((self.specs)(), self.about.name());
        let mut problems = Vec::new();
        if !self.about.any_option {
            problems.extend(spec::unknown(specs, arguments, &format!("`{module}`")));
        }
        let given = |names: &[&str]| -> Vec<&Spec> {
            let named = specs.iter().filter(|spec| names.contains(&spec.name()));
            named
                .filter(|spec| spec.given(arguments).is_some())
                .collect()
        };
        // Before rendering, either of two options may still turn out to be `omit`.
        let is_certain = |spec: &&Spec| {
            spec.given(arguments)
                .is_some_and(|(_, value)| !spec::is_unrendered(value))
        };
        for names in self.about.exclusive {
            if let [first, second, ..] = given(names)
                .into_iter()
                .filter(is_certain)
                .collect::<Vec<_>>()[..]
            {
                let message = format!(
                    "`{module}` takes `{}` or `{}`, not both",
                    first.name(),
                    second.name()
                );
                problems.push(
                    Error::new(message)
                        .at(second.given(arguments).and_then(|(key, _)| key.place())),
                );
            }
        }
        if complete {
            problems.extend(spec::missing(specs, arguments, &format!("`{module}`")));
            for names in self
                .about
                .one_of
                .iter()
                .filter(|names| given(names).is_empty())
            {
                let message = format!("`{module}` needs one of `{}`", names.join("`, `"));
                problems.push(Error::new(message).at(arguments.place()));
            }
        }
        problems
    }

    async fn execute(&self, arguments: Map, context: &Context) -> Result<Outcome> {
        let name = self.about.name();
        Error::all(self.name_problems(&arguments, true))?;
        let running = (self.start)(&mut Reader::new((self.specs)(), &arguments), context)?;
        if context.check_mode && !self.about.supports_check_mode {
            let mut skipped = Outcome::skipped(&format!(
                "remote module ({name}) does not support check mode"
            ));
            if self.about.is_bare {
                skipped.fields.remove("msg");
                if context.dialect().has_uniform_results() {
                    let message = format!("Task `{name}` did not execute due to check_mode");
                    skipped.fields.insert("msg", message);
                }
            }
            return Ok(skipped);
        }
        // Those that only compute have no host to keep a job on.
        let has_job = !self.about.supports_async
            && !context.check_mode
            && !matches!(self.about.manner, Manner::Computes | Manner::Waits);
        let Some(limit) = context.async_limit.filter(|_| has_job) else {
            return self.complete(running, &arguments, context).await;
        };
        let module = self.clone();
        let own = Context {
            async_limit: None,
            ..context.clone()
        };
        let work = async move {
            let running = (module.start)(&mut Reader::new((module.specs)(), &arguments), &own)?;
            module.complete(running, &arguments, &own).await
        };
        job::start_beside(work, limit, context).await
    }

    async fn complete(
        &self,
        running: Running<'_>,
        arguments: &Map,
        context: &Context,
    ) -> Result<Outcome> {
        let path = (self.specs)()
            .iter()
            .find(|spec| spec.name() == "path")
            .and_then(|spec| spec.given(arguments));
        let _turn = match self.about.edits {
            true => turns::wait_for_turn(path.map(|(_, path)| path), context).await?,
            false => None,
        };
        let mut outcome = match running.await {
            Err(error)
                if !error.fields.is_empty()
                    && !matches!(error.kind, Kind::Unreachable | Kind::Unsupported) =>
            {
                Outcome::of_failure(&error)
            }
            other => other?,
        };
        for diff in &mut outcome.diffs {
            // Masking cannot know the old value that a secret replaces.
            let holds_key = [&diff.before, &diff.after].iter().any(|side| {
                side.contains("PRIVATE KEY-----") || side.contains("PRIVATE KEY BLOCK-----")
            });
            if holds_key
                || arguments
                    .iter()
                    .any(|(_, value)| value.as_text().is_some_and(Text::is_secret))
            {
                *diff = std::mem::take(diff).concealed();
            }
        }
        if context.diff
            && context.is_result_read
            && let Some(diff) = self.about.diff_form.field(&outcome.diffs)
        {
            outcome.fields.insert("diff", diff);
        }
        Ok(outcome)
    }
}

impl Signature for Declared {
    fn name(&self) -> &str {
        self.about.name()
    }

    fn is_free_form(&self) -> bool {
        self.about.free_form
    }

    fn expression_options(&self) -> &[&str] {
        self.about.expressions
    }

    fn check(&self, arguments: &Map, complete: bool) -> Result<()> {
        let mut problems = self.name_problems(arguments, complete);
        problems.extend(spec::mistyped((self.specs)(), arguments));
        Error::all(
            problems
                .into_iter()
                .flat_map(Error::into_each)
                .map(|problem| problem.of_kind(Kind::Parse)),
        )
    }
}

impl Definition for Declared {
    fn aliases(&self) -> Vec<&str> {
        [self.about.aliases, &[self.about.full_name]].concat()
    }

    fn about(&self) -> &About {
        &self.about
    }

    fn manual(&self) -> Option<Manual> {
        Some(Manual {
            about: self.about,
            summary: self.summary,
            options: (self.specs)(),
        })
    }

    fn with_defaults(&self, arguments: &Map) -> Option<Map> {
        if !self.about.is_sent() {
            return None;
        }
        let mut all = arguments.clone();
        for spec in (self.specs)() {
            let given = spec.given(arguments).map(|(_, value)| value);
            all.insert(spec.name(), given.or(spec.default.as_ref()));
        }
        // As in Ansible: it is often a key.
        all.remove("content");
        Some(all)
    }

    fn run<'a>(&'a self, arguments: Map, context: &'a Context) -> Running<'a> {
        Box::pin(self.execute(arguments, context))
    }
}
