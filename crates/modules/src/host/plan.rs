//! Changes as data. Building a plan touches nothing, so check mode and diffs need no second path.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    Attributes, Batch, Claim, Found, Input, Look, Mode, Probe, Program, Race, failure,
    for_each_chunk, operand,
};
use crate::{Context, Diff, Outcome};
use kspray_data::{Map, Result, Value, json, map};

#[derive(Default)]
pub struct Plan {
    pub outcome: Outcome,
    steps: Vec<Step>,
    described: Option<Look>,
}

enum Step {
    Shell {
        attempt: String,
        script: String,
        input: Option<Input>,
    },
    Run(Program),
}

impl Plan {
    pub fn new() -> Self {
        Self::default()
    }

    /// No change so far, and these result fields.
    pub fn reporting(fields: Map) -> Self {
        Self {
            outcome: Outcome::unchanged(fields),
            ..Self::default()
        }
    }

    pub fn is_changed(&self) -> bool {
        self.outcome.changed
    }

    pub fn field(&mut self, name: &str, value: impl Into<Value>) {
        self.outcome.fields.insert(name, value);
    }

    pub fn diff(&mut self, diff: Diff) {
        self.outcome.diffs.push(diff);
    }

    /// A diff of a path's properties, as the `file` module shows it.
    pub fn diff_properties(&mut self, path: &str, before: &Map, after: &Map) {
        let show = |properties: &Map| {
            let mut all = map! { "path" => path };
            all.merge(properties);
            json::dump(
                &all.into(),
                json::Style {
                    indent: Some(4),
                    sort_keys: true,
                    ensure_ascii: false,
                },
            ) + "\n"
        };
        self.diff(Diff::new("", show(before), show(after)));
    }

    /// A change made by our own shell text, which fails if its last command does: join commands with `&&`.
    /// `attempt` starts the error, as in "cannot remove /x". Neighbouring steps share a round trip.
    pub fn shell(&mut self, attempt: impl Into<String>, script: impl Into<String>) {
        self.push(Step::Shell {
            attempt: attempt.into(),
            script: script.into(),
            input: None,
        });
    }

    /// As `shell`, with `input` streamed to its stdin.
    pub fn feed(
        &mut self,
        attempt: impl Into<String>,
        script: impl Into<String>,
        input: impl Into<Input>,
    ) {
        self.push(Step::Shell {
            attempt: attempt.into(),
            script: script.into(),
            input: Some(input.into()),
        });
    }

    /// A change made by a host's program, in a round trip of its own.
    pub fn run(&mut self, program: Program) {
        self.push(Step::Run(program));
    }

    fn push(&mut self, step: Step) {
        self.outcome.changed = true;
        self.steps.push(step);
    }

    /// Removes a file or a whole folder, if it is there.
    pub fn remove(&mut self, found: &Found) {
        let attempt = format!("cannot remove {}", found.path);
        let script = format!("rm -rf {}", operand(&found.path));
        if found.is_read_whole && found.content.is_some() {
            self.shell_claiming(attempt, &Claim::on_file(found), &script);
        } else if found.exists() {
            self.shell(attempt, script);
        }
    }

    /// Gives an existing path these attributes, and says whether any differed.
    pub fn set_attributes(&mut self, found: &Found, attributes: &Attributes) -> bool {
        let change = attributes.adjust(found, &operand(&found.path));
        if change.commands.is_empty() {
            return false;
        }
        self.shell(
            format!("cannot set the attributes of {}", found.path),
            change.commands.join(" && "),
        );
        self.diff_properties(&found.path, &change.before, &change.after);
        true
    }

    /// As `set_attributes`, with one fork for all the paths that need the same change.
    pub fn set_all_attributes(&mut self, paths: &[Found], attributes: &Attributes) {
        let mut by_change: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
        for found in paths {
            by_change
                .entry(attributes.adjust(found, r#""$@""#).commands)
                .or_default()
                .push(operand(&found.path));
        }
        for (commands, words) in by_change
            .into_iter()
            .filter(|(commands, _)| !commands.is_empty())
        {
            for script in for_each_chunk(words, |words| {
                format!("set -- {words}; {}", commands.join(" && "))
            }) {
                self.shell("cannot set attributes", script);
            }
        }
    }

    /// Makes a folder and those that lead to it, giving the attributes to each that is new.
    pub fn make_folders(&mut self, path: &str, attributes: &Attributes) {
        // Another task may make the same folder at the same moment.
        let mkdir = |option: &str| format!(r#"{{ mkdir{option} "$d" || [ -d "$d" ]; }}"#);
        let chmod = |mode| format!(r#"chmod -- {mode} "$d""#);
        let (make, set_mode) = match &attributes.mode {
            // mkdir's own mode saves a fork, but a set-group-id folder passes its bit on.
            Some(Mode::Bits(bits @ ..=0o777)) => (
                mkdir(&format!(" -m {bits:o}")),
                Some(format!(
                    r#"{{ [ ! -g "$d" ] || {}; }}"#,
                    chmod(format!("{bits:05o}"))
                )),
            ),
            mode => (
                mkdir(""),
                mode.as_ref().and_then(Mode::for_chmod).map(chmod),
            ),
        };
        let mut commands = vec![make];
        commands.extend(attributes.initialize(r#""$d""#, None));
        commands.extend(set_mode);
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([path.len()]);
        let folders = ends
            .map(|end| &path[..end])
            .filter(|folder| !folder.is_empty())
            .map(operand)
            .join(" ");

        let script = format!(
            r#"for d in {folders}; do [ -d "$d" ] || {{ {}; }} || exit; done"#,
            commands.join(" && ")
        );
        self.shell(format!("cannot make the directory {path}"), script);
    }

    /// Adds `uid`, `mode`, `size` and the like to the result, as the path has them in the end.
    pub fn describe(&mut self, found: &Found) {
        self.outcome.fields.merge(&found.fields());
        self.described = Some(Look::at(&found.path));
    }

    /// Makes the changes, except in check mode.
    pub async fn apply(mut self, context: &Context) -> Result<Outcome> {
        if !context.diff {
            self.outcome.diffs.clear();
        }
        if context.check_mode || self.steps.is_empty() {
            return Ok(self.outcome);
        }
        let (mut request, mut has_changed) = (Request::new(context)?, false);
        for (index, step) in self.steps.iter().enumerate() {
            let needs_stdin = matches!(step, Step::Shell { input: Some(_), .. });
            if matches!(step, Step::Run(_)) || needs_stdin && request.input.is_some() {
                std::mem::replace(&mut request, Request::new(context)?)
                    .send(context)
                    .await?;
            }
            match step {
                Step::Run(program) => drop(program.run(context).await?),
                Step::Shell {
                    attempt,
                    script,
                    input,
                } => {
                    request.batch.add(&format!("{{ {script}\n}} || exit"));
                    // The steps of one write share their attempt, and only the last changes anything.
                    let is_other = |step: &Step| !matches!(step, Step::Shell { attempt: earlier, .. } if earlier == attempt);
                    has_changed |= index > 0 && is_other(&self.steps[index - 1]);
                    request.attempts.push((attempt, has_changed));
                    request.input = input.as_ref().or(request.input);
                }
            }
        }
        self.described.take_if(|_| !context.is_result_read);
        self.described.ask(&mut request.batch);
        if let Some(found) = self.described.read(&mut request.send(context).await?)? {
            self.outcome.fields.merge(&found.fields());
        }
        Ok(self.outcome)
    }
}

/// The steps of one round trip.
struct Request<'a> {
    batch: Batch,
    /// Each with whether the host has changed by then.
    attempts: Vec<(&'a str, bool)>,
    input: Option<&'a Input>,
}

impl Request<'_> {
    fn new(context: &Context) -> Result<Self> {
        let mut batch = Batch::new(context)?;
        batch.follows_probe = true;
        Ok(Self {
            batch,
            attempts: Vec::new(),
            input: None,
        })
    }

    /// Returns the replies that follow those of the steps.
    async fn send(self, context: &Context) -> Result<super::Replies> {
        let mut replies = context.send(self.batch, self.input).await?;
        for (attempt, has_changed) in self.attempts {
            if replies.finished.pop_front().is_none() {
                let race = Race::error(attempt, &replies.rest, has_changed);
                return Err(race.unwrap_or_else(|| failure(attempt, &replies.rest)));
            }
        }
        Ok(replies)
    }
}
