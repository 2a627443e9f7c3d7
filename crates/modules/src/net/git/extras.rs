//! Submodules, signatures, archives, and a data folder apart from the checkout.

use super::repository::Repository;
use crate::prelude::*;
use kspray_host::{Filling, Printout, failure, text};

impl Repository<'_> {
    /// Says whether any submodule moved.
    pub async fn update_submodules(&self) -> Result<bool> {
        let task = self.task;
        if task.bare
            || !task.recursive
            || !self
                .context
                .probe(&Exists::at(format!("{}/.gitmodules", self.folder)))
                .await?
        {
            return Ok(false);
        }
        let status = ["submodule", "status", "--recursive"];
        let before = self.git(&status).await?;
        self.git(&["submodule", "sync", "--recursive"]).await?;
        let mut update = vec!["submodule", "update", "--init", "--recursive"];
        update.extend(task.track_submodules.then_some("--remote"));
        update.extend(task.force.then_some("--force"));
        self.git(&update).await?;
        // The first letter says how a submodule stands to the main project.
        let commits = |status: &str| {
            status
                .lines()
                .map(|line| {
                    line.trim_start_matches([' ', '+'])
                        .split(' ')
                        .next()
                        .map(String::from)
                })
                .collect::<Vec<_>>()
        };
        Ok(commits(&before) != commits(&self.git(&status).await?))
    }

    pub async fn verify(&self, revision: &str, is_tag: bool) -> Result<()> {
        if !self.task.verify_commit {
            return Ok(());
        }
        let is_annotated = is_tag && self.git(&["cat-file", "-t", revision]).await? == "tag";
        let output = self
            .try_git(&[
                if is_annotated {
                    "verify-tag"
                } else {
                    "verify-commit"
                },
                "--raw",
                revision,
            ])
            .await?;
        if output.status != 0 {
            return Err(failure(
                format!("`{}` has no good GPG signature", self.task.version),
                &output,
            ));
        }
        // The signing key's fingerprint comes first, and its primary key's last.
        let report = text(&output.stderr);
        let signature = report
            .lines()
            .find_map(|line| line.strip_prefix("[GNUPG:] VALIDSIG "))
            .unwrap_or_default();
        let signers = [signature.split(' ').next(), signature.rsplit(' ').next()];
        let allowed = &self.task.gpg_allowlist;
        if !allowed.is_empty()
            && !allowed
                .iter()
                .any(|key| !key.is_empty() && signers.contains(&Some(key.to_uppercase().as_str())))
        {
            bail!(
                "`{}` is signed by {}, which is not in `gpg_allowlist`",
                self.task.version,
                signers[1].unwrap_or_default()
            );
        }
        Ok(())
    }

    pub async fn archive(&self, outcome: &mut Outcome) -> Result<()> {
        let Some(path) = &self.task.archive else {
            return Ok(());
        };
        let format = ["zip", "tar.gz", "tgz", "tar"]
            .into_iter()
            .find(|ending| path.as_str().ends_with(&format!(".{ending}")));
        let format = format
            .attempt(|| format!("the archive {path} must end in .zip, .tar, .tar.gz or .tgz"))?;
        let (format, prefix) = (
            format!("--format={format}"),
            format!(
                "--prefix={}",
                self.task.archive_prefix.as_deref().unwrap_or_default()
            ),
        );
        let version = if self.task.bare {
            self.task.version.as_str()
        } else {
            "HEAD"
        };
        let producer = Printout::of(&self.inside(&["archive", &format, &prefix, version]));
        let probe = (Look::at(path), producer.is_in(path));
        let (found, is_same) = self.context.probe(&probe).await?;
        if !is_same {
            let mut plan = Plan::new();
            plan.write(Write::filled(&found, Filling::Printed(producer)))?;
            outcome.changed = plan.apply(self.context).await?.changed;
        }
        Ok(())
    }

    /// Moves the data of a checkout that was there to `separate_git_dir`.
    pub async fn move_data(&self, outcome: &mut Outcome) -> Result<()> {
        let Some(wanted) = self.task.separate_git_dir.as_ref().filter(|_| self.exists) else {
            return Ok(());
        };
        let current = self.git(&["rev-parse", "--absolute-git-dir"]).await?;
        let is_same = tools::are_same(wanted, &(&current).into());
        let (wanted, is_same) = self
            .context
            .probe(&(tools::absolute(wanted), is_same))
            .await?;
        if !is_same {
            if !self.context.check_mode {
                self.git(&["init", &format!("--separate-git-dir={wanted}")])
                    .await?;
            }
            outcome.changed = true;
            outcome
                .fields
                .merge(&map! { "git_dir_before" => current, "git_dir_now" => wanted });
        }
        Ok(())
    }
}
