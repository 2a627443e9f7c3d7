//! Runs git for a task, and reads the state of its checkout.

use itertools::Itertools;

use super::Git;
use crate::prelude::*;
use crate::system::common::not_an_option;
use kspray_host::platform::operand;
use kspray_host::remote::Command;
use kspray_host::{failure, text};

pub struct Repository<'a> {
    pub task: &'a Git,
    pub context: &'a Context,
    pub url: String,
    /// Absolute.
    pub folder: String,
    pub exists: bool,
}

/// Shell text that prints the path, made absolute.
pub fn absolute(path: &HostPath) -> String {
    format!(
        r#"p={}; case $p in /*) ;; *) p=$PWD/$p;; esac; printf %s "${{p%/}}""#,
        path.word()
    )
}

impl<'a> Repository<'a> {
    pub async fn open(task: &'a Git, context: &'a Context) -> Result<Self> {
        for (option, value) in [
            ("repo", &task.repo),
            ("version", &task.version),
            ("remote", &task.remote),
        ] {
            not_an_option(option, value)?;
        }
        if let Some(password) = url::Url::parse(&task.repo)
            .ok()
            .as_ref()
            .and_then(url::Url::password)
        {
            kspray_data::secrets::register(password);
        }
        let marker = if task.bare { "config" } else { ".git" };
        let folder = task
            .dest
            .as_ref()
            .map(|dest| Shell::new(format!(r#"{}; [ -e "$p/{marker}" ]"#, absolute(dest))));
        let address = if task.repo.starts_with('~') {
            HostPath::expanding(&task.repo)
        } else {
            HostPath::from(&task.repo)
        };
        let (folder, address) = context
            .probe(&(folder, Shell::new(format!("printf %s {}", address.word()))))
            .await?;
        let address = text(&address.stdout);
        Ok(Self {
            task,
            context,
            // git takes no depth for a plain path.
            url: if address.starts_with('/') {
                format!("file://{address}")
            } else {
                address
            },
            exists: folder.as_ref().is_some_and(|output| output.status == 0),
            folder: folder
                .map(|output| text(&output.stdout))
                .unwrap_or_default(),
        })
    }

    /// Shell text that runs git, with no prompt and in English.
    pub fn line(&self, arguments: &[&str]) -> String {
        let task = self.task;
        let options = [
            task.ssh_opts.as_deref(),
            task.accept_hostkey.then_some("-o StrictHostKeyChecking=no"),
            task.accept_newhostkey
                .then_some("-o StrictHostKeyChecking=accept-new"),
            Some("-o BatchMode=yes"),
        ];
        let mut options = options.into_iter().flatten().join(" ");
        if let Some(key) = &task.key_file {
            options += &format!(" -i {} -o IdentitiesOnly=yes", key.word());
        }
        let umask = task
            .umask
            .iter()
            .map(|mask| format!("umask {:03o}; ", mask.resolve(0, false, 0)))
            .join("");
        format!(
            r#"{umask}LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_SSH_COMMAND="${{GIT_SSH_COMMAND:-${{GIT_SSH:-ssh}}}} "{} {} {}"#,
            quote(&options),
            task.executable.word(),
            arguments.iter().map(|word| quote(word)).join(" ")
        )
    }

    async fn execute(&self, script: String) -> Result<Output> {
        let command = Command {
            script,
            environment: self.context.environment.clone(),
            ..Command::default()
        };
        self.context.session()?.run(&command).await
    }

    /// Runs git in the checkout, whatever its status.
    pub async fn try_git(&self, arguments: &[&str]) -> Result<Output> {
        self.execute(format!(
            "cd {} || exit; {}",
            operand(&self.folder),
            self.line(arguments)
        ))
        .await
    }

    /// What git printed in the checkout, if it succeeded.
    pub async fn git(&self, arguments: &[&str]) -> Result<String> {
        printed(arguments, &self.try_git(arguments).await?)
    }

    /// As `git`, for when there may be no checkout.
    pub async fn git_outside(&self, arguments: &[&str]) -> Result<String> {
        printed(arguments, &self.execute(self.line(arguments)).await?)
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
        Ok(self
            .ask(&[
                "rev-parse",
                "--quiet",
                "--verify",
                &format!("{commit}^{{commit}}"),
            ])
            .await?
            .unwrap_or(commit))
    }

    pub async fn is_modified(&self) -> Result<bool> {
        let submodules = if self.task.track_submodules {
            "--ignore-submodules=all"
        } else {
            "--ignore-submodules=untracked"
        };
        Ok(!self.task.bare
            && !self
                .git(&["status", "--porcelain", "--untracked-files=no", submodules])
                .await?
                .is_empty())
    }

    pub async fn has_other_url(&self) -> Result<bool> {
        let current = self
            .ask(&["config", &format!("remote.{}.url", self.task.remote)])
            .await?
            .unwrap_or_default();
        Ok(current.trim_end_matches('/') != self.url.trim_end_matches('/'))
    }
}

fn printed(arguments: &[&str], output: &Output) -> Result<String> {
    match output.status {
        0 => Ok(text(&output.stdout)),
        _ => Err(failure(format!("`git {}` failed", arguments[0]), output)),
    }
}
