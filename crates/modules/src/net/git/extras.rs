//! Submodules, signatures, archives, and a data folder apart from the checkout.

use super::repository::Repository;
use crate::prelude::*;
use crate::system::common::head_and_tail;
use kspray_host::{Filling, Printout, text};

impl Repository<'_> {
    /// Says whether any submodule moved.
    pub async fn update_submodules(&self) -> Result<bool> {
        let task = self.task;
        let list = Exists::at(format!("{}/.gitmodules", self.folder));
        if task.bare || !task.recursive || !self.context.probe(&list).await? {
            return Ok(false);
        }
        let status = ["submodule", "status", "--recursive"];
        let before = self.git(&status).await?;
        self.git(&["submodule", "sync", "--recursive"]).await?;
        let mut update = vec!["submodule", "update", "--init", "--recursive"];
        update.extend(task.track_submodules.then_some("--remote"));
        update.extend(task.force.then_some("--force"));
        self.git(&update).await?;
        let after = self.git(&status).await?;
        // The first letter says how a submodule stands to the main project.
        let commit = |line| head_and_tail(str::trim_start_matches(line, [' ', '+']), " ").0;
        Ok(before.lines().map(commit).ne(after.lines().map(commit)))
    }

    pub async fn verify(&self, revision: &str, is_tag: bool) -> Result<()> {
        if !self.task.verify_commit {
            return Ok(());
        }
        let is_annotated = is_tag && self.git(&["cat-file", "-t", revision]).await? == "tag";
        let verb = if is_annotated {
            "verify-tag"
        } else {
            "verify-commit"
        };
        let version = &self.task.version;
        let output = self.try_git(&[verb, "--raw", revision]).await?;
        let output = output.or_fail(format!("`{version}` has no good GPG signature"))?;
        // The signing key's fingerprint comes first, and its primary key's last.
        let report = text(&output.stderr);
        let signature = report
            .lines()
            .find_map(|line| line.strip_prefix("[GNUPG:] VALIDSIG "))
            .unwrap_or_default();
        let signers = [signature.split(' ').next(), signature.rsplit(' ').next()];
        let allowed = &self.task.gpg_allowlist;
        let has_signed =
            |key: &String| !key.is_empty() && signers.contains(&Some(&key.to_uppercase()));
        if !allowed.is_empty() && !allowed.iter().any(has_signed) {
            let signer = signers[1].unwrap_or_default();
            bail!("`{version}` is signed by {signer}, which is not in `gpg_allowlist`");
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
        let task = self.task;
        let prefix = task.archive_prefix.as_deref().unwrap_or_default();
        let (format, prefix) = (format!("--format={format}"), format!("--prefix={prefix}"));
        let version = if task.bare { &task.version } else { "HEAD" };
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
        let probe = (tools::absolute(wanted), is_same);
        let (wanted, is_same) = self.context.probe(&probe).await?;
        if !is_same {
            if !self.context.check_mode {
                self.git(&["init", &format!("--separate-git-dir={wanted}")])
                    .await?;
            }
            outcome.changed = true;
            outcome.fields.insert("git_dir_before", current);
            outcome.fields.insert("git_dir_now", wanted);
        }
        Ok(())
    }
}
