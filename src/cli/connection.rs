//! The flags that say how to reach hosts and whom to become.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::project;
use crate::report::Terminal;
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, Text, Value, bail, files, secrets, settings};
use kspray_host::remote::Prompter;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct LoginArgs {
    /// Log in as this user
    #[arg(short, long)]
    user: Option<String>,
    /// ssh, local, openssh, docker, podman, kubectl, or a plugin
    #[arg(short, long)]
    connection: Option<String>,
    /// Log in with this key
    #[arg(long, alias = "key-file", value_name = "FILE")]
    private_key: Option<PathBuf>,
    /// Give up connecting after this long
    #[arg(short = 'T', long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Options as ssh takes them, such as '-o ProxyJump=gate'
    #[arg(long, allow_hyphen_values = true, value_name = "ARGS")]
    ssh_common_args: Option<String>,
    /// More options as ssh takes them
    #[arg(long, allow_hyphen_values = true, value_name = "ARGS")]
    ssh_extra_args: Option<String>,
    /// Taken for compatibility: kspray uses neither scp nor sftp
    #[arg(
        long,
        alias = "sftp-extra-args",
        allow_hyphen_values = true,
        value_name = "ARGS",
        hide_short_help = true
    )]
    scp_extra_args: Vec<String>,
    /// Ask for the login password
    #[arg(short = 'k', long)]
    ask_pass: bool,
    /// Read the login password from this file, script, or - for stdin
    #[arg(
        long,
        alias = "conn-pass-file",
        value_name = "FILE",
        conflicts_with = "ask_pass"
    )]
    connection_password_file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    #[command(flatten)]
    login: LoginArgs,
    /// Run tasks as another user
    #[arg(short = 'b', long = "become")]
    becomes: bool,
    /// sudo, su, doas, or a plugin
    #[arg(long, value_name = "METHOD")]
    become_method: Option<String>,
    /// The user to become [default: root]
    #[arg(long, value_name = "USER")]
    become_user: Option<String>,
    /// Ask for the password to become that user
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    /// Read that password from this file, script, or - for stdin
    #[arg(
        long,
        alias = "become-pass-file",
        value_name = "FILE",
        conflicts_with = "ask_become_pass"
    )]
    become_password_file: Option<PathBuf>,
}

impl LoginArgs {
    /// These flags over ansible.cfg, by the names of the variables that would override them.
    pub fn defaults(&self, config: &Map) -> Result<Map> {
        let configured = config
            .iter()
            .filter(|(name, _)| name.to_string().starts_with("ansible_"));
        let file = self.connection_password_file.clone();
        let password = password(
            self.ask_pass || settings::DEFAULT_ASK_PASS.is_on(config),
            "SSH password: ",
            file.or_else(|| {
                settings::CONNECTION_PASSWORD_FILE
                    .get(config)
                    .map(PathBuf::from)
            }),
        )?;
        let key = self.private_key.as_deref().map(files::expand_home);
        let key = key.map(|path| files::normalize(&path));
        let given = [
            ("ansible_user", typed(&self.user)),
            ("ansible_connection", typed(&self.connection)),
            (
                "ansible_ssh_private_key_file",
                key.as_deref().map(Value::from),
            ),
            ("ansible_timeout", self.timeout.map(Value::from)),
            ("ansible_ssh_common_args", typed(&self.ssh_common_args)),
            ("ansible_ssh_extra_args", typed(&self.ssh_extra_args)),
            ("ansible_password", password.map(Value::from)),
        ];
        Ok(overridden(configured.collect(), given))
    }
}

impl ConnectionArgs {
    /// As `LoginArgs::defaults`, with those of `become`.
    pub fn defaults(&self, config: &Map) -> Result<Map> {
        let mut defaults = self.login.defaults(config)?;
        let login = defaults.get("ansible_password").cloned();
        let method = match settings::AGNOSTIC_BECOME_PROMPT.value(config) {
            true => "BECOME".into(),
            false => (self.become_method.clone())
                .unwrap_or_else(|| settings::ansible_become_method.value(config))
                .to_uppercase(),
        };
        let question = &match login {
            Some(_) => format!("{method} password[defaults to SSH password]: "),
            None => format!("{method} password: "),
        };
        let file = self.become_password_file.clone();
        let password = password(
            self.ask_become_pass || settings::DEFAULT_BECOME_ASK_PASS.is_on(config),
            question,
            file.or_else(|| {
                settings::BECOME_PASSWORD_FILE
                    .get(config)
                    .map(PathBuf::from)
            }),
        )?;
        let password = match password {
            Some(typed) if typed.is_empty() => login,
            typed => typed.map(Value::from),
        };
        // A flag also wins over the settings of one method.
        for method in ["su", "sudo"] {
            if self.become_user.is_some() {
                defaults.remove(&format!("ansible_{method}_user"));
            }
            if password.is_some() {
                defaults.remove(&format!("ansible_{method}_pass"));
            }
        }
        let given = [
            ("ansible_become", self.becomes.then_some(true.into())),
            ("ansible_become_method", typed(&self.become_method)),
            ("ansible_become_user", typed(&self.become_user)),
            ("ansible_become_password", password),
        ];
        Ok(overridden(defaults, given))
    }
}

fn typed(flag: &Option<String>) -> Option<Value> {
    flag.as_deref().map(|text| project::typed(text).into())
}

fn overridden<const N: usize>(mut defaults: Map, given: [(&str, Option<Value>); N]) -> Map {
    let given = given.into_iter().filter_map(|(name, it)| Some((name, it?)));
    defaults.merge(&given.collect());
    defaults
}

fn password(ask: bool, question: &str, file: Option<PathBuf>) -> Result<Option<Text>> {
    let password = match file {
        _ if ask => Terminal
            .ask(question, true)
            .map_or_else(first_input_line, Ok)?,
        Some(path) if path == Path::new("-") => first_input_line()?,
        Some(path) => read_password(&path)?,
        None => return Ok(None),
    };
    secrets::register(&password);
    Ok(Some(Text::from(password).secret()))
}

pub(super) fn first_input_line() -> Result<String> {
    let line = std::io::stdin().lines().next();
    Ok(line.attempt(|| "a password is needed, but there is no terminal and no input")??)
}

/// An executable file prints the password.
fn read_password(path: &Path) -> Result<String> {
    let bytes = script_output(path, &[])?.map_or_else(|| files::read(path), Ok)?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}

/// What a password script prints, or `None` if `path` is not executable.
pub(super) fn script_output(path: &Path, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
    if !path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    {
        return Ok(None);
    }
    let script = files::shown(path);
    let output = std::process::Command::new(files::normalize(path))
        .args(arguments)
        .stdin(std::process::Stdio::inherit())
        .stderr(std::process::Stdio::inherit())
        .output()
        .attempt(|| format!("cannot run the password script {script}"))
        .map_err(|error| error.hint("if it is not a script, remove its x bit"))?;
    if !output.status.success() {
        bail!("the password script {script} failed: {}", output.status);
    }
    Ok(Some(output.stdout))
}
