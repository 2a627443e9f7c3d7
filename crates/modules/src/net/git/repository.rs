//! Runs git for a task, and reads the state of its checkout.

use itertools::Itertools;

use super::Git;
use crate::prelude::*;
use crate::system::common::not_an_option;
use kspray_host::{Expansion, failure, text};

pub struct Repository<'a> {
    pub task: &'a Git,
    pub context: &'a Context,
    pub url: String,
    /// Absolute.
    pub folder: String,
    pub exists: bool,
    /// With no prompt, and in English.
    program: Program,
}

impl<'a> Repository<'a> {
    pub async fn open(task: &'a Git, context: &'a Context) -> Result<Self> {
        not_an_option("repo", &task.repo)?;
        not_an_option("version", &task.version)?;
        not_an_option("remote", &task.remote)?;
        if let Ok(url) = url::Url::parse(&task.repo)
            && let Some(password) = url.password()
        {
            kspray_data::secrets::register(password);
        }
        let marker = if task.bare { "config" } else { ".git" };
        let folder =
            (task.dest.as_ref()).map(|dest| (tools::absolute(dest), Exists::at(dest.join(marker))));
        let address = if task.repo.starts_with('~') {
            HostPath::expanding(&task.repo)
        } else {
            HostPath::from(&task.repo)
        };
        let key = task.key_file.clone().map(Expansion);
        let ssh = Vec::from(["GIT_SSH_COMMAND", "GIT_SSH"].map(tools::variable));
        let probe = (folder, Expansion(address), key, ssh);
        let (folder, address, key, ssh) = context.probe(&probe).await?;
        let (folder, exists) = folder.unwrap_or_default();
        let ssh = ssh.iter().find(|it| !it.is_empty()).map_or("ssh", |it| it);
        Ok(Self {
            task,
            context,
            // git takes no depth for a plain path.
            url: if address.starts_with('/') {
                format!("file://{address}")
            } else {
                address
            },
            exists,
            folder,
            program: program(task, ssh, key),
        })
    }

    /// git, in the checkout.
    pub fn inside(&self, arguments: &[&str]) -> Program {
        self.program.clone().chdir(&self.folder).args(arguments)
    }

    /// Whatever its status.
    pub async fn try_git(&self, arguments: &[&str]) -> Result<Output> {
        self.inside(arguments).output(self.context).await
    }

    /// What git printed in the checkout, if it succeeded.
    pub async fn git(&self, arguments: &[&str]) -> Result<String> {
        printed(arguments, &self.try_git(arguments).await?)
    }

    /// As `git`, for when there may be no checkout.
    pub async fn git_outside(&self, arguments: &[&str]) -> Result<String> {
        let git = self.program.clone().args(arguments);
        printed(arguments, &git.output(self.context).await?)
    }

    /// What git printed, or nothing if it said no.
    pub async fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.try_git(arguments).await?;
        if output.status == 1 {
            Ok(None)
        } else {
            printed(arguments, &output).map(Some)
        }
    }

    /// None in a repository without commits.
    pub async fn head(&self) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--quiet", "--verify", "HEAD"])
            .await
    }

    /// The whole id of a commit, if the repository has it.
    pub async fn expand(&self, commit: String) -> Result<String> {
        let peeled = format!("{commit}^{{commit}}");
        let arguments = ["rev-parse", "--quiet", "--verify", &peeled];
        Ok(self.ask(&arguments).await?.unwrap_or(commit))
    }

    pub async fn is_modified(&self) -> Result<bool> {
        let submodules = if self.task.track_submodules {
            "--ignore-submodules=all"
        } else {
            "--ignore-submodules=untracked"
        };
        let status = ["status", "--porcelain", "--untracked-files=no", submodules];
        Ok(!self.task.bare && !self.git(&status).await?.is_empty())
    }

    pub async fn has_other_url(&self) -> Result<bool> {
        let key = format!("remote.{}.url", self.task.remote);
        let current = self.ask(&["config", &key]).await?.unwrap_or_default();
        Ok(current.trim_end_matches('/') != self.url.trim_end_matches('/'))
    }
}

fn program(task: &Git, ssh: &str, key: Option<String>) -> Program {
    let key = key.map(|key| format!("-i {} -o IdentitiesOnly=yes", quote(&key)));
    let ssh = [
        Some(ssh),
        task.ssh_opts.as_deref(),
        task.accept_hostkey.then_some("-o StrictHostKeyChecking=no"),
        task.accept_newhostkey
            .then_some("-o StrictHostKeyChecking=accept-new"),
        Some("-o BatchMode=yes"),
        key.as_deref(),
    ];
    let umask = task.umask.as_ref().map(|mask| mask.resolve(0, false, 0));
    Program::default()
        .path(&task.executable)
        .env("LC_ALL", "C")
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_SSH_COMMAND", ssh.into_iter().flatten().join(" "))
        .umask(umask.map(|bits| format!("{bits:03o}")))
}

fn printed(arguments: &[&str], output: &Output) -> Result<String> {
    match output.status {
        0 => Ok(text(&output.stdout)),
        _ => Err(failure(format!("`git {}` failed", arguments[0]), output)),
    }
}
