//! Runs a module's file on a host: one round trip, and two more when a shell lacks its files.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use flate2::read::GzDecoder;
use itertools::Itertools;

use super::job::Work;
use crate::platform::{self, EXIT_ON_SIGNALS, Loose, Packers, printf, with_staging};
use crate::remote::{Command, Output, Session, quote};
use crate::{FindPackers, HostPath, Input, Probe, Reads, Source, text};
use kspray_data::{Result, bail};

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

/// A file that the packs of a Python module must have. See warm.sh.
pub const WARM_PYTHON: (&str, &[u8]) = ("kspray_warm.py", include_bytes!("warm.py"));

/// Files as a compressed tar, which each shell is sent once.
pub struct Pack {
    pub id: String,
    pub archive: Vec<u8>,
    /// Whether it has files of `ansible.module_utils`, which warm.py may have loaded.
    pub is_preloaded: bool,
}

pub struct Interpreter {
    /// Without any, the first Python that the host has.
    pub words: Vec<HostPath>,
    pub flags: Vec<String>,
}

pub enum Start {
    /// It is imported by this name, and reads its input from stdin. A limit of 0 open files leaves the host's.
    Python { name: String, most_files: u64 },
    /// This file of the packs gets the name of a file with its input.
    File(String),
    /// The input is itself the script.
    Input,
}

pub struct Launch<'a> {
    pub packs: Vec<&'a Pack>,
    pub interpreter: Option<Interpreter>,
    pub start: Start,
    /// It is in no process list.
    pub input: String,
    pub environment: &'a [(String, String)],
}

impl Interpreter {
    /// Shell text that finds it, and the words that then start it.
    fn text(&self) -> (String, String) {
        let flags = self.flags.iter().map(|word| quote(word));
        if !self.words.is_empty() {
            let line = self.words.iter().map(HostPath::word).chain(flags).join(" ");
            return (String::new(), line);
        }
        let missing = r#"{"failed": true, "msg": "this module needs Python on the host: install python3 there, or set ansible_python_interpreter"}"#;
        let choose = format!(
            r#"for python in {PYTHONS} ''; do command -v "$python" >/dev/null && break; done; [ "$python" ] || {{ echo '{missing}'; exit; }}; "#
        );
        let words = [r#""$python""#.into()].into_iter().chain(flags).join(" ");
        (choose, words)
    }
}

impl Launch<'_> {
    pub async fn run(&self, session: &Session) -> Result<Output> {
        let warm = with_staging(session).using(include_str!("warm.sh"));
        let script = self.script(true);
        let run = async |start: String| {
            let command = Command::new(format!("{start}\n{script}"), self.environment);
            warm.run(&command).await
        };
        let (ids, find) = (self.ids(), Packers::FIND);
        let guard = format!(
            r#"files=$ks_private lacks=; for id in {ids}; do [ -O "$files" ] && [ -e "$files/$id" ] || lacks="$lacks $id"; done
            [ -z "$lacks" ] || {{ echo "{LACKS}$lacks"; {find}; exit; }}"#
        );
        let output = run(guard).await?;
        let Some(said) = output.stdout.strip_prefix(LACKS.as_bytes()).map(text) else {
            return Ok(output);
        };
        let mut lacking = self.packs.clone();
        lacking.retain(|pack| said.contains(&pack.id));
        let packers = Packers::among(&said);
        let folder = self.upload(&lacking, packers, session).await?;
        run(format!("files={}", quote(&folder))).await
    }

    pub async fn as_job(&self, limit: u64, session: &Session) -> Result<Work> {
        let reads = Reads::of(&FindPackers, self.environment);
        let packers = FindPackers.answer(&mut platform::read(&reads, session).await?)?;
        Ok(Work {
            command: Command::new(self.script(false), self.environment),
            files: Some(self.upload(&self.packs, packers, session).await?),
            limit,
        })
    }

    fn ids(&self) -> String {
        self.packs.iter().map(|pack| &pack.id).join(" ")
    }

    /// Stands for all that a Python depends on once it has loaded Ansible's support code.
    fn key_of_loaded(&self, python: &str) -> u64 {
        let support = self.packs.iter().filter(|pack| pack.is_preloaded);
        let ids = support.map(|pack| &pack.id).collect_vec();
        BuildHasherDefault::<DefaultHasher>::new().hash_one((python, ids, self.environment))
    }

    /// Shell text that runs the module from the folder `$files`.
    fn script(&self, may_stay_warm: bool) -> String {
        let interpreter = self.interpreter.as_ref();
        let (choose, program) = interpreter.map(Interpreter::text).unwrap_or_default();
        let input = printf(self.input.as_bytes());
        let file = match &self.start {
            Start::Python { name, most_files } => {
                let (name, key, bootstrap) =
                    (quote(name), self.key_of_loaded(&program), quote(BOOTSTRAP));
                let limit = format!(
                    r#"ulimit -Sn {most_files} 2>/dev/null || ulimit -Sn "$(ulimit -Hn)"; "#
                );
                let warm = format!(
                    r#"[ "$files" != "$ks_private" ] || ks_python {key} {name} {program};"#
                );
                let limit = if *most_files == 0 { "" } else { &limit };
                let warm = if may_stay_warm { &warm } else { "" };
                return format!(
                    r#"{choose}{limit}{input} | {{ {warm} exec {program} -c {bootstrap} "$files" {name}; }}"#
                );
            }
            Start::File(place) => format!(r#""$files"/{}"#, quote(place)),
            Start::Input => String::new(),
        };
        format!(
            r#"{choose}task=$files/task-{:08x}; trap 'rm -rf "$task"' EXIT; {EXIT_ON_SIGNALS}
            mkdir "$task" && {input} >"$task/args" && {program} {file} "$task/args""#,
            fastrand::u32(..)
        )
    }

    /// Returns the folder that then has all the packs.
    async fn upload(
        &self,
        lacking: &[&Pack],
        packers: Packers,
        session: &Session,
    ) -> Result<String> {
        let takes_archives = packers.tar && packers.gzip;
        // Another shell of the same host may take this request, and lack other packs.
        for sent in [lacking, &self.packs] {
            let unpack = |pack: &&Pack| match takes_archives {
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
                self.ids()
            );
            let mut archives = Vec::new();
            for pack in sent {
                match takes_archives {
                    true => archives.extend(&pack.archive),
                    false => Loose::transcribe(GzDecoder::new(&pack.archive[..]), &mut archives)?,
                }
            }
            let input = Input::from(Source::from(archives));
            let output = input.feed(&with_staging(session), &script).await?;
            let folder = text(&output.or_fail("cannot send the module")?.stdout);
            if !folder.is_empty() {
                return Ok(folder);
            }
        }
        bail!("cannot send the module: its files did not stay on the host")
    }
}
