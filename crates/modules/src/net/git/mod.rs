//! `git`: keep a checkout at a branch, tag or commit.

mod extras;
mod repository;
mod transfer;

use crate::prelude::*;
use repository::Repository;

options! {
    /// Clones or updates a repository with the host's git, and checks out a branch, tag or commit.
    pub struct Git {
        /// The repository's address.
        repo | name: String,
        /// The directory of the checkout. Needed unless `clone` is false.
        dest: Option<HostPath>,
        /// A branch, tag or commit. `HEAD` is the default branch, or the branch that is checked out.
        version: String = "HEAD",
        /// The remote's name.
        remote: String = "origin",
        /// More to fetch, as for git fetch.
        refspec: Option<String>,
        /// Clone if `dest` has no checkout. If false, only the version's commit is reported.
        clone: bool = true,
        /// Update a checkout that is there.
        update: bool = true,
        /// Discard changes to tracked files, and let tags move.
        force: bool = false,
        /// Fetch only this many commits.
        depth: Option<u32>,
        /// Fetch only the history of `version`.
        single_branch: bool = false,
        /// Keep no working tree.
        bare: bool = false,
        /// Check out submodules too.
        recursive: bool = true,
        /// Move submodules to the tips of their branches.
        track_submodules: bool = false,
        /// A repository on the host to borrow objects from.
        reference: Option<String>,
        /// Where the repository's data goes, in place of `.git`.
        separate_git_dir: Option<HostPath>,
        /// Also pack the version into this .zip, .tar, .tar.gz or .tgz file.
        archive: Option<HostPath>,
        /// What each name in the archive starts with.
        archive_prefix: Option<String>,
        /// Refuse a version without a good GPG signature.
        verify_commit: bool = false,
        /// With `verify_commit`, the fingerprints of the keys that may sign.
        gpg_allowlist | gpg_whitelist: Vec<String>,
        /// A private key on the host, for ssh.
        key_file: Option<HostPath>,
        /// More options for ssh.
        ssh_opts: Option<String>,
        /// Take any host key.
        accept_hostkey: bool = false,
        /// Take the key of a host that is not yet known.
        accept_newhostkey: bool = false,
        /// The git program.
        executable: HostPath = "git",
        /// The umask for the files, such as '0022'.
        umask: Option<Mode>,
    }
}

built_in!(Git);

impl Module for Git {
    const ABOUT: About = About::new(
        "ansible.builtin.git",
        "repo: https://git.example.org/app.git\ndest: /opt/app\nversion: v3.1",
    )
    .exclusive(&[
        &["separate_git_dir", "bare"],
        &["accept_hostkey", "accept_newhostkey"],
    ]);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if self.dest.is_none() && self.clone {
            bail!("the destination directory must be specified unless clone=no");
        }
        if self.archive_prefix.is_some() && self.archive.is_none() {
            bail!("`archive_prefix` needs `archive`");
        }
        let repository = Repository::open(self, context).await?;
        let mut outcome = match (repository.exists, self.update) {
            (false, _) if context.check_mode || !self.clone => {
                let after = repository.resolve(&self.version).await?.commit;
                if after == self.version
                    && !self.version.bytes().all(|byte| byte.is_ascii_hexdigit())
                    && self.refspec.is_none()
                    && self.version != "HEAD"
                {
                    bail!("the repository has no branch or tag `{}`", self.version);
                }
                let fields = map! { "before" => Value::Null, "after" => after };
                return Ok(Outcome::new(true, fields));
            }
            (false, _) => clone(&repository).await?,
            (true, true) => update(&repository).await?,
            (true, false) => {
                let head = repository.head().await?;
                Outcome::unchanged(map! { "before" => head.clone(), "after" => head })
            }
        };
        let commit = |name| {
            let commit = outcome.fields.get(name).and_then(Value::as_str);
            commit.map_or(String::new(), |commit| format!("{commit}\n"))
        };
        let (before, after) = (commit("before"), commit("after"));
        if before != after {
            outcome.changed = true;
            let diff = || Diff::new(&repository.folder, before, after);
            outcome.diffs.extend(context.diff.then(diff));
        }
        repository.move_data(&mut outcome).await?;
        repository.archive(&mut outcome).await?;
        Ok(outcome)
    }
}

async fn clone(repository: &Repository<'_>) -> Result<Outcome> {
    let target = repository.resolve(&repository.task.version).await?;
    repository.clone_anew(&target).await?;
    repository.switch(&target).await?;
    let mut fields = map! { "before" => Value::Null, "after" => repository.head().await? };
    if repository.update_submodules().await? {
        fields.insert("submodules_changed", true);
    }
    Ok(Outcome::new(true, fields))
}

async fn update(repository: &Repository<'_>) -> Result<Outcome> {
    let task = repository.task;
    let mut outcome = Outcome::unchanged(map! { "before" => repository.head().await? });
    if repository.is_modified().await? {
        let folder = &repository.folder;
        let message = format!("Local modifications exist in the destination: {folder}");
        if !task.force {
            return Err(Error::new(message + " (force=no).").with_fields(outcome.fields));
        }
        outcome.changed = true;
        outcome.fields.insert("msg", message);
    }
    let has_moved = repository.has_other_url().await?;
    outcome.changed |= has_moved;
    outcome.fields.insert("remote_url_changed", has_moved);
    let target = repository.resolve_in_checkout().await?;
    if repository.context.check_mode {
        let after = repository.expand(target.commit).await?;
        outcome.fields.insert("after", after);
        return Ok(outcome);
    }
    if has_moved {
        let key = format!("remote.{}.url", task.remote);
        repository.git(&["config", &key, &repository.url]).await?;
    }
    repository.fetch(&target).await?;
    repository.switch(&target).await?;
    if repository.update_submodules().await? {
        outcome.changed = true;
        outcome.fields.insert("submodules_changed", true);
    }
    outcome.fields.insert("after", repository.head().await?);
    Ok(outcome)
}
