//! Finds what a version names, fetches it and checks it out.

use super::repository::Repository;
use crate::prelude::*;
use crate::system::common::{given, warn_that};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Branch,
    Tag,
    /// A commit's id, or a name that only `refspec` brings.
    Other,
}

pub struct Target {
    pub kind: Kind,
    pub name: String,
    pub commit: String,
}

impl Repository<'_> {
    /// Asks the remote what `version` is.
    pub async fn resolve(&self, version: &str) -> Result<Target> {
        let branch = format!("refs/heads/{version}");
        let tag = format!("refs/tags/{version}");
        let peeled = format!("{tag}^{{}}");
        let mut arguments = vec!["ls-remote", "--symref", "--", &self.url];
        arguments.extend(["HEAD", &branch, &tag, &peeled]);
        let listed = if self.exists {
            self.git(&arguments).await?
        } else {
            self.git_outside(&arguments).await?
        };
        let values = |wanted: &str| -> Vec<&str> {
            let pairs = listed.lines().filter_map(|line| line.split_once('\t'));
            let own = pairs.filter(|(_, name)| *name == wanted);
            own.map(|(value, _)| value).collect()
        };
        let commit = |wanted: &str| values(wanted).last().copied();
        let default_branch = values("HEAD")
            .first()
            .and_then(|value| value.strip_prefix("ref: refs/heads/"));
        let tagged = commit(&peeled).or(commit(&tag));
        let (kind, name, commit) = match (commit(&branch), tagged, default_branch) {
            (_, _, Some(name)) if version == "HEAD" => (Kind::Branch, name, commit("HEAD")),
            _ if version == "HEAD" => (Kind::Other, version, commit("HEAD")),
            (found @ Some(_), ..) => (Kind::Branch, version, found),
            (_, found @ Some(_), _) => (Kind::Tag, version, found),
            _ => (Kind::Other, version, None),
        };
        Ok(Target {
            kind,
            name: name.into(),
            commit: commit.unwrap_or(version).into(),
        })
    }

    /// In a checkout that is on one of the remote's branches, `HEAD` stays on that branch.
    pub async fn resolve_in_checkout(&self) -> Result<Target> {
        let current_branch = ["symbolic-ref", "--quiet", "--short", "HEAD"];
        if self.task.version == "HEAD"
            && let Some(branch) = self.ask(&current_branch).await?
            && let target = self.resolve(&branch).await?
            && target.kind == Kind::Branch
        {
            return Ok(target);
        }
        self.resolve(&self.task.version).await
    }

    /// A commit's id cannot be found in a shallow history, unless `refspec` brings it.
    fn depth(&self, target: &Target) -> Option<String> {
        let depth = self.task.depth.filter(|depth| *depth > 0)?;
        if target.kind == Kind::Other && given(&self.task.refspec).is_none() {
            warn_that(
                "`depth` has no effect unless `version` is a branch or a tag, or `refspec` is given",
            );
            return None;
        }
        Some(format!("--depth={depth}"))
    }

    pub async fn clone_anew(&self, target: &Target) -> Result<()> {
        let (task, depth) = (self.task, self.depth(target));
        let is_narrow = depth.is_some() || task.single_branch;
        let data = task.separate_git_dir.as_ref().map(tools::absolute);
        let data = self.context.probe(&data).await?;
        let options = [
            Some(if task.bare {
                "--bare".into()
            } else {
                format!("--origin={}", task.remote)
            }),
            depth,
            task.single_branch.then(|| "--single-branch".into()),
            (is_narrow && target.kind != Kind::Other).then(|| format!("--branch={}", target.name)),
            given(&task.reference).map(|reference| format!("--reference={reference}")),
            data.map(|path| format!("--separate-git-dir={path}")),
            // Nothing unsigned reaches the working tree.
            task.verify_commit.then(|| "--no-checkout".into()),
        ];
        let mut arguments = vec!["clone"];
        arguments.extend(options.iter().flatten().map(String::as_str));
        arguments.extend(["--", &self.url, &self.folder]);
        self.git_outside(&arguments).await?;
        if task.bare && task.remote != "origin" {
            self.git(&["remote", "add", &task.remote, &self.url])
                .await?;
        }
        if given(&task.refspec).is_some() {
            self.fetch(target).await?;
        }
        Ok(())
    }

    pub async fn fetch(&self, target: &Target) -> Result<()> {
        let (task, depth) = (self.task, self.depth(target));
        let is_narrow = depth.is_some() || task.single_branch && target.kind != Kind::Other;
        let branches = if task.bare {
            "refs/heads".into()
        } else {
            format!("refs/remotes/{}", task.remote)
        };
        let name = if is_narrow { target.name.as_str() } else { "*" };
        let wanted = match target.kind {
            Kind::Tag if is_narrow => Some(format!("+refs/tags/{name}:refs/tags/{name}")),
            Kind::Other if is_narrow => None,
            _ => Some(format!("+refs/heads/{name}:{branches}/{name}")),
        };
        let words = [
            Some("fetch"),
            depth.as_deref(),
            (!is_narrow).then_some("--tags"),
            (task.force || task.bare).then_some("--force"),
            Some("--"),
            Some(&task.remote),
            given(&task.refspec),
            wanted.as_deref(),
        ];
        let arguments = Vec::from_iter(words.into_iter().flatten());
        self.git(&arguments).await.map(drop)
    }

    pub async fn switch(&self, target: &Target) -> Result<()> {
        let revision = match target.kind {
            Kind::Branch if !self.task.bare => {
                format!("refs/remotes/{}/{}", self.task.remote, target.name)
            }
            Kind::Tag => format!("refs/tags/{}", target.name),
            _ => target.commit.clone(),
        };
        self.verify(&revision, target.kind == Kind::Tag).await?;
        let checkout: &[&str] = match target.kind {
            _ if self.task.bare => return Ok(()),
            Kind::Branch => &["checkout", "--force", "-B", &target.name, &revision, "--"],
            _ => &["checkout", "--force", &revision, "--"],
        };
        self.git(checkout).await.map(drop)
    }
}
