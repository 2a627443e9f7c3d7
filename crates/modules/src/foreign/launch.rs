//! Runs a module's file on the host: one round trip, and two more when a shell lacks its files.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use flate2::read::GzDecoder;
use itertools::Itertools;

use super::protocol::{self, JSON_MARK, Takes};
use super::support::Pack;
use super::{Foreign, Style, outcome_of};
use crate::prelude::*;
use kspray_contract::job::Record;
use kspray_data::{files, settings};
use kspray_host::platform::launch::job::Work;
use kspray_host::platform::{EXIT_ON_SIGNALS, Loose, Packers, printf, with_staging};
use kspray_host::remote::Command;
use kspray_host::{FindPackers, Input, Source, failure, text};

/// Starts the reply of a shell that lacks packs, and is followed by their ids and its `Packers`.
const LACKS: &str = "kspray-5be1c07a-lacks";

/// Ansible's order.
const PYTHONS: &str =
    "python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 /usr/bin/python3 python3";

/// A module that starts again under another Python, to find a distribution's bindings, needs the two globals.
const BOOTSTRAP: &str = "import runpy, sys
root, name = sys.argv[1:]
del sys.argv[1:]
sys.path[:] = [root] + [folder for folder in sys.path if folder]
runpy.run_module(name, {'_module_fqn': name, '_modlib_path': root}, '__main__', True)";

impl Foreign {
    pub(super) async fn launch(&self, arguments: Map, context: &Context) -> Result<Outcome> {
        let packs = self.packs()?;
        let session = with_staging(&context.session()?).using(include_str!("warm.sh"));
        let script = self.script(
            protocol::with_internal(arguments, &self.name, context),
            context,
        )?;
        let command = |script| Command {
            script,
            environment: context.environment.clone(),
            ..Command::default()
        };
        let mut lacking: Vec<_> = packs.iter().collect();
        let packers = if context.async_limit.is_none() {
            let ids = packs.iter().map(|pack| &pack.id).join(" ");
            let guard = format!(
                r#"files=$ks_private lacks=; for id in {ids}; do [ -O "$files" ] && [ -e "$files/$id" ] || lacks="$lacks $id"; done
                [ -z "$lacks" ] || {{ echo "{LACKS}$lacks"; {}; exit; }}"#,
                Packers::FIND
            );
            let output = session.run(&command(format!("{guard}\n{script}"))).await?;
            let Some(ids) = output.stdout.strip_prefix(LACKS.as_bytes()).map(text) else {
                return Ok(outcome_of(&output, context));
            };
            lacking.retain(|pack| ids.contains(&pack.id));
            Packers::among(&ids)
        } else {
            context.probe(&FindPackers).await?
        };
        let folder = upload(packs, &lacking, packers, context).await?;
        match context.async_limit {
            Some(limit) => {
                let work = Work {
                    command: command(script),
                    files: Some(folder),
                    limit,
                };
                Record::<()>::Module { limit }
                    .start(Some(work), context)
                    .await
            }
            None => Ok(outcome_of(
                &session
                    .run(&command(format!("files={}\n{script}", quote(&folder))))
                    .await?,
                context,
            )),
        }
    }

    /// Stands for all that a Python depends on once it has loaded Ansible's support code.
    fn key_of_loaded(&self, python: &str, context: &Context) -> Result<u64> {
        let support = self.packs()?.iter().filter(|pack| pack.is_preloaded);
        let ids = support.map(|pack| &pack.id).collect_vec();
        Ok(
            BuildHasherDefault::<DefaultHasher>::new().hash_one((
                python,
                ids,
                &context.environment,
            )),
        )
    }

    /// Shell text that runs the module from the folder `$files`. The arguments are in no process list.
    fn script(&self, arguments: Map, context: &Context) -> Result<String> {
        let module = format!(r#""$files"/{}"#, quote(&self.place()));
        let (program, given) = match &self.style {
            Style::Python => {
                let input = protocol::as_json(map! { "ANSIBLE_MODULE_ARGS" => arguments });
                let name = quote(&format!("{}.{}", self.package, self.name));
                let (choose, python) = interpreter(&["python".into()], context)?;
                let limit = match settings::PYTHON_MODULE_RLIMIT_NOFILE
                    .value(context.scope.templar().config())
                {
                    0 => String::new(),
                    files => {
                        format!(r#"ulimit -Sn {files} 2>/dev/null || ulimit -Sn "$(ulimit -Hn)"; "#)
                    }
                };
                let warm = match context.async_limit {
                    Some(_) => String::new(),
                    None => {
                        let key = self.key_of_loaded(&python, context)?;
                        format!(
                            r#"[ "$files" != "$ks_private" ] || ks_python {key} {name} {python};"#
                        )
                    }
                };
                return Ok(format!(
                    r#"{choose}{limit}{} | {{ {warm} exec {python} -c {} "$files" {name}; }}"#,
                    printf(input.as_bytes()),
                    quote(BOOTSTRAP)
                ));
            }
            Style::Binary => ((String::new(), module), protocol::as_json(arguments)),
            Style::Script {
                interpreter: words,
                takes,
            } => {
                let (choose, program) = interpreter(words, context)?;
                match takes {
                    Takes::JsonFile => (
                        (choose, format!("{program} {module}")),
                        protocol::as_json(arguments),
                    ),
                    Takes::KeyValueFile => (
                        (choose, format!("{program} {module}")),
                        protocol::as_key_value(&arguments)?,
                    ),
                    Takes::JsonInItsText => {
                        let source = String::from_utf8_lossy(&files::read(&self.path)?)
                            .replace("\r\n", "\n");
                        (
                            (choose, program),
                            source.replace(JSON_MARK, &protocol::as_json(arguments)),
                        )
                    }
                }
            }
        };
        let (choose, program) = program;
        Ok(format!(
            r#"{choose}task=$files/task-{:08x}; trap 'rm -rf "$task"' EXIT; {EXIT_ON_SIGNALS}
            mkdir "$task" && {} >"$task/args" && {program} "$task/args""#,
            fastrand::u32(..),
            printf(given.as_bytes())
        ))
    }
}

/// Shell text that finds the interpreter of a `#!` line, and the words that then start it.
fn interpreter(line: &[String], context: &Context) -> Result<(String, String)> {
    let name = HostPath::from(&line[0]).file_name().to_owned();
    let flags = line[1..]
        .iter()
        .map(|word| format!(" {}", quote(word)))
        .join("");
    let chosen = context
        .settings
        .get(&[&format!("ansible_{name}_interpreter")])?;
    // Nobody wrote the implicit localhost's setting. As in Ansible, it means the Python that has Ansible.
    let is_implied = chosen
        .as_ref()
        .is_some_and(|value| value.place().is_none() && value.as_str() == Some("/usr/bin/python3"))
        && context.session()?.is_local();
    let chosen = match is_implied.then(kspray_python::installation) {
        Some(Ok(ansible)) => Some(ansible.python.display().to_string()),
        _ => chosen.map(|value| value.to_string()),
    };
    Ok(
        match chosen.filter(|chosen| !chosen.is_empty() && !chosen.starts_with("auto")) {
            Some(chosen) => (
                String::new(),
                chosen
                    .split_whitespace()
                    .map(|word| HostPath::expanding(word).word())
                    .join(" ")
                    + &flags,
            ),
            None if name == "python" => {
                let missing = r#"{"failed": true, "msg": "this module needs Python on the host: install python3 there, or set ansible_python_interpreter"}"#;
                let choose = format!(
                    r#"for python in {PYTHONS} ''; do command -v "$python" >/dev/null && break; done; [ "$python" ] || {{ echo '{missing}'; exit; }}; "#
                );
                (choose, format!(r#""$python"{flags}"#))
            }
            None => (String::new(), quote(&line[0]) + &flags),
        },
    )
}

/// Returns the folder that then has all the packs.
async fn upload(
    all: &[Arc<Pack>],
    lacking: &[&Arc<Pack>],
    packers: Packers,
    context: &Context,
) -> Result<String> {
    let takes_archives = packers.tar && packers.gzip;
    // Another shell of the same host may take this request, and lack other packs.
    for sent in [lacking, &all.iter().collect_vec()] {
        let unpack = |pack: &&Arc<Pack>| match takes_archives {
            true => format!(
                "dd bs={} count=1 iflag=fullblock 2>/dev/null | tar -xzmof - && : >{}",
                pack.archive.len(),
                pack.id
            ),
            false => format!("{} && : >{}", Loose::UNPACK, pack.id),
        };
        let script = format!(
            r#"ks_open_private && cd "$ks_private" && {} || exit; for id in {}; do [ -e "$id" ] || exit 0; done; printf %s "$PWD""#,
            sent.iter().map(unpack).chain([":".into()]).join(" && "),
            all.iter().map(|pack| &pack.id).join(" ")
        );
        let mut archives = Vec::new();
        for pack in sent {
            match takes_archives {
                true => archives.extend(&pack.archive),
                false => Loose::transcribe(GzDecoder::new(&pack.archive[..]), &mut archives)?,
            }
        }
        let output = Input::from(Source::from(archives))
            .feed(&with_staging(&context.session()?), &script)
            .await?;
        if output.status != 0 {
            return Err(failure("cannot send the module", &output));
        }
        if !output.stdout.is_empty() {
            return Ok(text(&output.stdout));
        }
    }
    bail!("cannot send the module: its files did not stay on the host")
}
