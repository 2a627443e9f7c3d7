//! What a host's variables say about logging in by SSH.

use crate::transport::Settings;
use kspray_data::{Error, Result, Value};

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Login {
    pub host: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub key_file: Option<String>,
    pub key_text: Option<String>,
    pub passphrase: Option<String>,
    pub check_host_key: Option<bool>,
    pub timeout: Option<u64>,
    pub retries: Option<u32>,
    /// `ssh_args`, which win over the variables above.
    pub first_arguments: Vec<String>,
    /// `ssh_common_args` and `ssh_extra_args`, which do not.
    pub last_arguments: Vec<String>,
    /// The URL of an HTTP or SOCKS5 proxy for the first hop.
    pub proxy: Option<String>,
    /// The way in, unless the arguments or the ssh configuration name one.
    pub bastion: Option<Box<Login>>,
    /// The system's ssh, if the connection is `openssh`.
    pub program: Option<String>,
}

impl Login {
    pub fn read(name: &str, settings: &dyn Settings, openssh: bool) -> Result<Self> {
        let words = |name| Ok::<_, Error>(settings.words(&[name])?.unwrap_or_default());
        let agent = settings.text(&["ansible_ssh_agent"])?;
        let agent = agent.filter(|it| !matches!(it.as_str(), "none" | "auto"));
        let option = |name, value: Option<String>| {
            let value = value.filter(|it| !it.is_empty());
            Vec::from_iter(value.map(|it| format!("-o{name}=\"{it}\"")))
        };
        let mut login = Self {
            host: settings
                .text(&["ansible_ssh_host", "ansible_host"])?
                .unwrap_or_else(|| name.into()),
            port: settings.number(&["ansible_ssh_port", "ansible_port"], "a port number")?,
            user: settings.text(&["ansible_ssh_user", "ansible_user"])?,
            password: settings.secret(&[
                "ansible_ssh_password",
                "ansible_ssh_pass",
                "ansible_password",
            ])?,
            key_file: settings
                .text(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?,
            key_text: settings.secret(&["ansible_ssh_private_key", "ansible_private_key"])?,
            passphrase: settings.secret(&[
                "ansible_ssh_private_key_passphrase",
                "ansible_private_key_passphrase",
            ])?,
            check_host_key: settings
                .flag(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"])?,
            timeout: settings
                .number::<u32>(
                    &["ansible_ssh_timeout", "ansible_timeout"],
                    "a number of seconds",
                )?
                .map(u64::from),
            retries: settings.number(&["ansible_ssh_retries"], "a whole number")?,
            first_arguments: words("ansible_ssh_args")?,
            last_arguments: [
                words("ansible_ssh_common_args")?,
                words("ansible_ssh_extra_args")?,
                option("IdentityAgent", agent),
                option(
                    "PKCS11Provider",
                    settings.text(&["ansible_ssh_pkcs11_provider"])?,
                ),
            ]
            .concat(),
            proxy: settings.text(&["kspray_ssh_proxy"])?,
            bastion: None,
            program: None,
        };
        if openssh {
            let program = settings.text(&["ansible_ssh_executable"])?;
            login.program = Some(program.unwrap_or_else(|| "ssh".into()));
        }
        if let Some(Value::Map(variables)) = settings.get(&["kspray_bastion"])? {
            let bastion =
                Self::read("", &variables, false).map_err(|error| error.during("the bastion"))?;
            login.bastion = Some(bastion.filled_from(&login).into());
        }
        Ok(login)
    }

    /// Flags and ansible.cfg reach a bastion only through the host behind it. Its password does not.
    fn filled_from(self, host: &Login) -> Self {
        let or = |own: Vec<String>, other: &Vec<String>| {
            if own.is_empty() { other.clone() } else { own }
        };
        Self {
            user: self.user.or_else(|| host.user.clone()),
            key_file: self.key_file.or_else(|| host.key_file.clone()),
            check_host_key: self.check_host_key.or(host.check_host_key),
            timeout: self.timeout.or(host.timeout),
            first_arguments: or(self.first_arguments, &host.first_arguments),
            last_arguments: or(self.last_arguments, &host.last_arguments),
            proxy: self.proxy.or_else(|| host.proxy.clone()),
            ..self
        }
    }

    /// The options that ssh would be given, in Ansible's order: the first value of each counts.
    pub fn arguments(&self) -> Vec<String> {
        let escaped =
            |text: &String| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let options = [
            (self.check_host_key == Some(false)).then(|| "StrictHostKeyChecking=no".into()),
            self.port.map(|port| format!("Port={port}")),
            self.key_file
                .as_ref()
                .map(|file| format!("IdentityFile={}", escaped(file))),
            self.user
                .as_ref()
                .map(|user| format!("User={}", escaped(user))),
            self.timeout
                .map(|seconds| format!("ConnectTimeout={seconds}")),
            self.retries
                .filter(|retries| *retries > 0)
                .map(|retries| format!("ConnectionAttempts={}", retries.saturating_add(1))),
        ];
        let mut arguments = self.first_arguments.clone();
        for option in options.into_iter().flatten() {
            arguments.extend(["-o".into(), option]);
        }
        arguments.extend_from_slice(&self.last_arguments);
        arguments
    }
}
