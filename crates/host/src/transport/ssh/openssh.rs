//! The system's ssh as the carrier, for Kerberos, hardware keys and options that kspray lacks.

use tokio::process::Command;

use super::config::Files;
use super::{ALIVE_INTERVAL, DEFAULT_TIMEOUT, Login, route};
use crate::transport::child;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};

/// What the shell that starts ssh calls itself in its own errors.
pub const STARTER: &str = "kspray";

pub struct OpenSsh {
    program: String,
    options: Vec<String>,
    host: String,
    pub is_proxied: bool,
}

impl OpenSsh {
    pub fn new(program: &str, login: &Login, files: &mut Files) -> Result<Self> {
        let unusable = [
            (&login.password, "ansible_password"),
            (&login.key_text, "ansible_private_key"),
            (&login.proxy, "kspray_ssh_proxy"),
        ];
        let is_set = |value: &Option<String>| value.as_deref().is_some_and(|value| value != "none");
        if let Some((_, name)) = unusable.iter().find(|(value, _)| is_set(value)) {
            let error = Error::new(format!("`{name}` cannot be passed to the system's ssh"));
            return Err(error.hint("unset it, or use `-c ssh`"));
        }
        let mut options = without_empty_proxies(login.arguments());
        // What only the system's ssh can read may name a proxy too.
        let names_a_proxy =
            route::options(files, login).map(|(options, _)| options.names_a_proxy());
        let is_proxied = login.bastion.is_some() || !matches!(names_a_proxy, Ok(false));
        if let Some(bastion) = &login.bastion
            && !names_a_proxy?
        {
            let Self {
                options: own, host, ..
            } = Self::new(program, bastion, files)?;
            let words = std::iter::once(program).chain(own.iter().map(String::as_str));
            let start = shlex::try_join(words)
                .attempt(|| "the bastion's arguments")?
                .replace('%', "%%");
            let host = shlex::try_quote(&host)
                .attempt(|| "the bastion's name")?
                .replace('%', "%%");
            options.push(format!("-oProxyCommand={start} -W '[%h]:%p' -- {host}"));
        }
        options.push(format!("-oConnectTimeout={}", DEFAULT_TIMEOUT.as_secs()));
        let interval = ALIVE_INTERVAL.as_secs();
        options.push(format!("-oServerAliveInterval={interval}"));
        Ok(Self {
            program: program.into(),
            options,
            host: login.host.clone(),
            is_proxied,
        })
    }

    fn arguments<'a>(&'a self, first: &[&'a str]) -> Vec<&'a str> {
        // A shared master would outlive `reset_connection`, and keep the old groups.
        let own = ["-oControlMaster=no", "-oRemoteCommand=none"];
        let options = self.options.iter().map(String::as_str);
        own.iter()
            .chain(first)
            .copied()
            .chain(options)
            .chain(["--", &self.host])
            .collect()
    }

    pub fn exec(&self, script: &str, terminal: bool) -> Command {
        let mut command = child::deaf_to_interrupts(r#""$@""#);
        let arguments = self.arguments(&[if terminal { "-tt" } else { "-T" }, "-enone"]);
        command
            .args([STARTER, &self.program])
            .args(arguments)
            .arg(script);
        command
    }

    /// For the user's own terminal.
    pub fn attach(&self, script: Option<&str>, terminal: bool) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(self.arguments(&[if terminal { "-tt" } else { "-T" }]))
            .args(script);
        command
    }

    /// Its input and output are the connection to `endpoint`.
    pub fn forward(&self, endpoint: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.arguments(&["-W", endpoint]));
        command
    }
}

/// A template that rendered to nothing leaves `-o ProxyJump=`, which ssh refuses.
fn without_empty_proxies(arguments: Vec<String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for argument in arguments {
        let option = argument.trim_start_matches("-o").trim().to_lowercase();
        if option != "proxyjump=" && option != "proxycommand=" {
            kept.push(argument);
        } else if !argument.starts_with("-o") {
            kept.pop();
        }
    }
    kept
}
