//! `exec` of docker, podman or kubectl as the carrier.

use tempfile::NamedTempFile;
use tokio::process::Command;

use super::Settings;
use super::kubectl::Pod;
use kspray_data::{Result, bail};

#[derive(Clone, PartialEq, Eq)]
pub struct Container {
    engine: String,
    /// Options of the engine itself, such as `--context`.
    arguments: Vec<String>,
    name: String,
    pub user: Option<String>,
    pod: Option<Box<Pod>>,
}

impl Container {
    pub fn docker(host: &str, settings: &dyn Settings) -> Result<Self> {
        let names = [
            "ansible_docker_host",
            "ansible_docker_user",
            "ansible_docker_extra_args",
        ];
        Self::read("docker".into(), host, settings, names)
    }

    pub fn podman(host: &str, settings: &dyn Settings) -> Result<Self> {
        let engine = settings.text(&["ansible_podman_executable"])?;
        let engine = engine.unwrap_or_else(|| "podman".into());
        let names = [
            "ansible_podman_host",
            "ansible_podman_user",
            "ansible_podman_extra_args",
        ];
        Self::read(engine, host, settings, names)
    }

    pub fn kubectl(host: &str, settings: &dyn Settings) -> Result<Self> {
        let names = [
            "ansible_kubectl_pod",
            "ansible_kubectl_user",
            "ansible_kubectl_extra_args",
        ];
        Ok(Self {
            user: None,
            pod: Some(Pod::read(settings)?.into()),
            ..Self::read("kubectl".into(), host, settings, names)?
        })
    }

    fn read(
        engine: String,
        host: &str,
        settings: &dyn Settings,
        [name, user, arguments]: [&str; 3],
    ) -> Result<Self> {
        let name = settings
            .text(&[name, "ansible_host"])?
            .unwrap_or_else(|| host.into());
        if name.starts_with('-') {
            bail!("`{name}` cannot be the name of a container");
        }
        Ok(Self {
            engine,
            name,
            arguments: settings.words(&[arguments])?.unwrap_or_default(),
            user: settings.text(&[user, "ansible_user"])?,
            pod: None,
        })
    }

    pub fn engine(&self) -> &str {
        &self.engine
    }

    /// With no script, the shell reads its input. The command may need a file while it runs.
    pub fn exec(
        &self,
        script: Option<&str>,
        terminal: bool,
    ) -> Result<(Command, Option<NamedTempFile>)> {
        let mut command = Command::new(&self.engine);
        command
            .args(&self.arguments)
            .args(["exec", if terminal { "-it" } else { "-i" }]);
        command.args(self.user.iter().flat_map(|user| ["-u", user]));
        command.arg(&self.name);
        let file = match &self.pod {
            Some(pod) => pod.complete(&mut command)?,
            None => None,
        };
        command.arg("/bin/sh");
        command.args(script.iter().flat_map(|script| ["-c", script]));
        Ok((command, file))
    }

    /// podman has a status for its own failures. docker gives 1, and names its daemon.
    pub fn has_failed(&self, status: i32, printed: &str) -> bool {
        if self.pod.is_some() {
            return status == 1 && Pod::is_complaint(printed);
        }
        let complaints = ["from daemon", "Docker daemon", "No such container"];
        status == 125 || status == 1 && complaints.iter().any(|text| printed.contains(text))
    }
}
