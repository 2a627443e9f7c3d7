//! `pip`: Python packages, for hosts that have Python for their own reasons.

use itertools::Itertools;

use super::difference::Difference;
use crate::prelude::*;
use crate::system::common::{given, words};
use kspray_host::text;

choices! {
    pub enum State { Present = "present", Absent = "absent", Latest = "latest", Reinstalled = "forcereinstall" }
}

options! {
    /// Installs and removes Python packages with pip.
    pub struct Pip {
        /// Packages, with or without versions, or their URLs.
        name: Vec<String>,
        /// The version of the one package.
        version: Option<String>,
        /// A requirements file on the host.
        requirements: Option<String>,
        /// What they should be.
        state: State = "present",
        /// A virtual environment to install into, made if it is missing.
        virtualenv: Option<HostPath>,
        /// The command that makes it. Without virtualenv on the host, the default is `python3 -m venv`.
        virtualenv_command: Option<String>,
        /// The Python for a new environment.
        virtualenv_python: Option<String>,
        /// Let a new environment see the system's packages.
        virtualenv_site_packages: bool = false,
        /// The pip to run.
        executable: Option<String>,
        /// Further arguments.
        extra_args: Option<String>,
        /// Install in editable mode.
        editable: bool = false,
        /// Install even into a Python that the system manages.
        break_system_packages: bool = false,
        /// The folder to run in.
        chdir: Option<HostPath>,
        /// The umask to run with, in octal.
        umask: Option<String>,
    }
}

/// Names compare without regard to case or punctuation.
fn canonical(text: &str) -> String {
    let (name, version) = text.split_once("==").unwrap_or((text, ""));
    format!(
        "{}=={}",
        name.trim().to_lowercase().replace(['_', '.'], "-"),
        version.trim()
    )
}

built_in!(Pip);

impl Module for Pip {
    const ABOUT: About = About::new(
        "ansible.builtin.pip",
        "name: [requests]\nvirtualenv: /opt/app/venv",
    )
    .one_of(&[&["name", "requirements"]])
    .exclusive(&[&["name", "requirements"], &["executable", "virtualenv"]])
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let specs = self.requested()?;
        let enter = self
            .chdir
            .iter()
            .map(|folder| format!("cd -P {} && ", folder.word()))
            .join("");
        let pip = match (&self.virtualenv, given(&self.executable)) {
            (Some(folder), _) => format!("{}/bin/pip", folder.word()),
            (_, Some(path)) => quote(path),
            _ => "python3 -m pip".into(),
        };
        let listing = || {
            Shell::new(format!(
                "({enter}{pip} --disable-pip-version-check list --format=freeze)"
            ))
        };
        let exists = self
            .virtualenv
            .as_ref()
            .map(|folder| Shell::new(format!("({enter}[ -e {}/bin/activate ])", folder.word())));
        let (mut before, exists) = context.probe(&(listing(), exists)).await?;
        let is_new = exists.is_some_and(|reply| reply.status != 0);
        let line = format!("{pip} {}", self.arguments(&specs, context.check_mode)?);
        let fields = map! {
            "cmd" => shlex::split(&line), "stdout" => "", "stderr" => "",
            "name" => (!self.name.is_empty()).then(|| self.name.clone()), "version" => self.version.clone(), "state" => self.state.as_str(),
            "requirements" => self.requirements.clone(), "virtualenv" => self.virtualenv.as_ref().map(HostPath::as_str),
        };
        let installed = text(&before.stdout).lines().map(canonical).collect_vec();
        let is_installed = |spec: &String| {
            installed.iter().any(|line| {
                *line == canonical(spec)
                    || !spec.contains("==") && line.starts_with(&canonical(spec))
            })
        };
        let is_plain = |spec: &String| {
            spec.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_settled = match self.state {
            State::Present => specs.iter().all(is_installed),
            State::Absent => specs
                .iter()
                .all(|spec| is_plain(spec) && !is_installed(spec)),
            _ => false,
        };
        if is_settled && before.status == 0 && self.requirements.is_none() {
            return Ok(Outcome::unchanged(fields));
        }
        if context.check_mode && (is_new || self.state == State::Absent) {
            return Ok(Outcome::new(true, fields));
        }
        let umask = given(&self.umask)
            .map(|umask| format!("umask {} && ", quote(umask)))
            .unwrap_or_default();
        let shell = |line: &str| {
            let sh = match self.break_system_packages {
                true => Program::new("sh").env("PIP_BREAK_SYSTEM_PACKAGES", "1"),
                false => Program::new("sh"),
            };
            sh.stdin(format!("{enter}{umask}{line} </dev/null"))
                .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
                .env("LC_ALL", "C.UTF-8")
        };
        let run = async |line: String| {
            let output = shell(&line).output(context).await?;
            if output.status != 0 {
                return Err(kspray_host::failure("pip failed", &output)
                    .with_fields(map! { "cmd" => shlex::split(&line) }));
            }
            Ok(
                map! { "cmd" => shlex::split(&line), "stdout" => text(&output.stdout), "stderr" => text(&output.stderr) },
            )
        };
        if let Some(folder) = self.virtualenv.as_ref().filter(|_| is_new) {
            run(self.creation(folder)?).await?;
            before = context.probe(&listing()).await?;
        }
        let printed = run(line).await?;
        let said = printed
            .get("stdout")
            .map(Value::to_string)
            .unwrap_or_default();
        let mut outcome = Difference::of_listings(&before, &context.probe(&listing()).await?)
            .outcome(context, fields);
        outcome.changed |=
            is_new || said.contains("Successfully installed") || said.contains("Would install");
        outcome.fields.merge(&printed);
        Ok(outcome)
    }
}

impl Pip {
    fn requested(&self) -> Result<Vec<String>> {
        let mut specs: Vec<String> = Vec::new();
        for part in super::names(&self.name)? {
            // `a>1,<2` was split at its comma.
            match specs.last_mut() {
                Some(last)
                    if part.starts_with(['<', '>', '=', '!', '~']) && !part.starts_with("~/")
                        || last.contains('[') && !last.contains(']') =>
                {
                    last.extend([",", part])
                }
                _ => specs.push(part.into()),
            }
        }
        match (given(&self.version), &mut specs[..]) {
            (None, _) => {}
            (Some(_), _) if self.state == State::Latest => {
                bail!("`version` cannot be used with `state: latest`")
            }
            (Some(version), [only]) => only.extend([
                if version.starts_with(['<', '>', '=', '!', '~']) {
                    ""
                } else {
                    "=="
                },
                version,
            ]),
            _ => bail!("`version` needs exactly one `name`"),
        }
        Ok(specs)
    }

    fn creation(&self, folder: &HostPath) -> Result<String> {
        let python = given(&self.virtualenv_python).map(quote);
        let flag = python
            .as_ref()
            .map(|python| format!(" -p {python}"))
            .unwrap_or_default();
        let rest = format!(
            "{} {}",
            if self.virtualenv_site_packages {
                " --system-site-packages"
            } else {
                ""
            },
            folder.word()
        );
        Ok(match given(&self.virtualenv_command) {
            Some(command) => format!(
                "{}{flag}{rest}",
                Program::default()
                    .args(words("virtualenv_command", Some(command))?)
                    .line()
            ),
            None => format!(
                "if command -v virtualenv >/dev/null; then virtualenv{flag}{rest}; else {} -m venv{rest}; fi",
                python.as_deref().unwrap_or("python3")
            ),
        })
    }

    fn arguments(&self, specs: &[String], check_mode: bool) -> Result<String> {
        let verb: &[&str] = match self.state {
            State::Present => &["install"],
            State::Absent => &["uninstall", "-y"],
            State::Latest => &["install", "-U"],
            State::Reinstalled => &["install", "-U", "--force-reinstall"],
        };
        let program = Program::default()
            .args(verb)
            .arg_if(check_mode, "--dry-run")
            .args(words("extra_args", self.extra_args.as_deref())?);
        let program = program.option("-r", given(&self.requirements));
        Ok(specs
            .iter()
            .fold(program, |program, spec| {
                program
                    .arg_if(self.editable && self.state != State::Absent, "-e")
                    .arg(spec)
            })
            .line())
    }
}
