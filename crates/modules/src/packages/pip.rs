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

/// What the bound of a version starts with.
const OPERATORS: [char; 5] = ['<', '>', '=', '!', '~'];

/// Names compare without regard to case or punctuation.
fn canonical(text: &str) -> String {
    let (name, version) = text.split_once("==").unwrap_or((text, ""));
    let name = name.trim().to_lowercase().replace(['_', '.'], "-");
    format!("{name}=={}", version.trim())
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
        let start = Program::default().env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
        let mut start = start
            .env("LC_ALL", "C.UTF-8")
            .umask(given(&self.umask).map(String::from));
        if self.break_system_packages {
            start = start.env("PIP_BREAK_SYSTEM_PACKAGES", "1");
        }
        let start = self.chdir.iter().fold(start, Program::chdir);
        let pip = match (&self.virtualenv, given(&self.executable)) {
            (Some(folder), _) => start.clone().path(&folder.join("bin/pip")),
            (_, Some(path)) => start.clone().arg(path),
            _ => start.clone().args(["python3", "-m", "pip"]),
        };
        let listing = pip.clone().args(["list", "--format=freeze"]);
        let activator = self.virtualenv.as_ref().map(|it| it.join("bin/activate"));
        let exists = activator.map(|path| start.clone().args(["test", "-e"]).path(&path));
        let probe = (listing.clone(), exists, Which::is("virtualenv"));
        let (mut before, exists, virtualenv) = context.probe(&probe).await?;
        let is_new = exists.is_some_and(|reply| reply.status != 0);
        let pip = self.with_arguments(pip, &specs, context.check_mode)?;
        let fields = map! {
            "cmd" => shlex::split(&pip.line()), "stdout" => "", "stderr" => "",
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
        let run = async |program: Program| {
            let mut fields = map! { "cmd" => shlex::split(&program.line()) };
            let output = program.output(context).await?.or_fail("pip failed");
            let output = output.map_err(|error| error.with_fields(fields.clone()))?;
            fields.insert("stdout", text(&output.stdout));
            fields.insert("stderr", text(&output.stderr));
            Ok::<_, Error>(fields)
        };
        if let Some(folder) = self.virtualenv.as_ref().filter(|_| is_new) {
            run(self.creation(start, virtualenv)?.path(folder)).await?;
            before = context.probe(&listing).await?;
        }
        let printed = run(pip).await?;
        let said = printed.get("stdout").and_then(Value::as_str).unwrap_or("");
        let mut outcome = Difference::of_listings(&before, &context.probe(&listing).await?)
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
                    if part.starts_with(OPERATORS) && !part.starts_with("~/")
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
            (Some(version), [only]) if version.starts_with(OPERATORS) => only.push_str(version),
            (Some(version), [only]) => only.extend(["==", version]),
            _ => bail!("`version` needs exactly one `name`"),
        }
        Ok(specs)
    }

    /// What makes a virtual environment, but for its folder.
    fn creation(&self, start: Program, virtualenv: Option<String>) -> Result<Program> {
        let python = given(&self.virtualenv_python);
        let program = match (given(&self.virtualenv_command), virtualenv) {
            (None, None) => start.args([python.unwrap_or("python3"), "-m", "venv"]),
            (None, Some(path)) => start.arg(path).option("-p", python),
            (line, _) => (start.args(words("virtualenv_command", line)?)).option("-p", python),
        };
        Ok(program.arg_if(self.virtualenv_site_packages, "--system-site-packages"))
    }

    fn with_arguments(&self, pip: Program, specs: &[String], check_mode: bool) -> Result<Program> {
        let verb: &[&str] = match self.state {
            State::Present => &["install"],
            State::Absent => &["uninstall", "-y"],
            State::Latest => &["install", "-U"],
            State::Reinstalled => &["install", "-U", "--force-reinstall"],
        };
        let program = pip
            .args(verb)
            .arg_if(check_mode, "--dry-run")
            .args(words("extra_args", self.extra_args.as_deref())?);
        let program = program.option("-r", given(&self.requirements));
        let is_editable = self.editable && self.state != State::Absent;
        let add = |program: Program, spec| program.arg_if(is_editable, "-e").arg(spec);
        Ok(specs.iter().fold(program, add))
    }
}
