//! `dnf`, `dnf5` and `yum`: packages on Red Hat's family.

use itertools::Itertools;

use super::difference::Difference;
use super::{State, dnf_listing as listing, rpm};
use crate::prelude::*;
use crate::system::common::given;
use kspray_host::{Installed, Packager, Packages, text};

choices! {
    pub enum Backend { Auto = "auto" | "dnf" | "dnf4" | "yum" | "yum4", Dnf5 = "dnf5" }
}

options! {
    /// Installs, upgrades and removes packages with dnf, or with yum where there is no dnf.
    pub struct Dnf {
        /// Packages, `@groups`, .rpm files or their URLs. `*` with `state: latest` upgrades all.
        name | pkg: Vec<String>,
        /// What they should be. The default is `present`, or `absent` with `autoremove`.
        state: Option<State>,
        /// Only list packages: `installed`, `updates`, `available`, `repos` or a name.
        list: Option<String>,
        /// Refresh the repositories' metadata first.
        update_cache | "expire-cache": bool = false,
        /// Use only cached metadata.
        cacheonly: bool = false,
        /// With `latest`, leave out packages that are not installed.
        update_only: bool = false,
        /// With `latest`, take only security updates.
        security: bool = false,
        /// With `latest`, take only bug fixes.
        bugfix: bool = false,
        /// Remove packages that nothing needs any more.
        autoremove: bool = false,
        /// Go back to an older version that `name` asks for.
        allow_downgrade: bool = false,
        /// Remove packages that are in the way.
        allowerasing: bool = false,
        /// Leave out packages that cannot be installed.
        skip_broken: bool = false,
        /// Fail rather than take less than the newest version.
        best: Option<bool>,
        /// The opposite of `best`.
        nobest: Option<bool>,
        /// Install recommended packages too.
        install_weak_deps: bool = true,
        /// Repositories to use for this task.
        enablerepo: Vec<String>,
        /// Repositories not to use for this task.
        disablerepo: Vec<String>,
        /// Packages to leave alone.
        exclude: Vec<String>,
        /// Whose exclusions to lift: `all`, `main` or a repository's.
        disable_excludes: Option<String>,
        /// Plugins to use for this task.
        enable_plugin: Vec<String>,
        /// Plugins not to use for this task.
        disable_plugin: Vec<String>,
        /// Accept packages without a valid signature.
        disable_gpg_check: bool = false,
        /// Check the repositories' certificates.
        sslverify: bool = true,
        /// Check the certificate of a package's URL.
        validate_certs: bool = true,
        /// Download the packages, and install nothing.
        download_only: bool = false,
        /// Where to put those downloads.
        download_dir: Option<String>,
        /// Another configuration file.
        conf_file: Option<String>,
        /// The root folder to install into.
        installroot: String = "/",
        /// Another release's repositories.
        releasever: Option<String>,
        /// `dnf5` runs the program of that name.
        use_backend: Backend = "auto",
        /// Fail if another dnf holds the lock for this many seconds. Without it, dnf waits.
        lock_timeout: Option<i64>,
        /// No further package is needed.
        install_repoquery: Moot<bool>,
        /// No Python library is needed.
        auto_install_module_deps: Moot<bool>,
    }
}

built_in!(Dnf);

impl Module for Dnf {
    const ABOUT: About = About::new("ansible.builtin.dnf", "name: [curl, git]\nstate: present")
        .aliases(&["dnf5", "ansible.builtin.dnf5", "yum", "ansible.builtin.yum"])
        .exclusive(&[&["name", "list"], &["best", "nobest"]])
        .for_linux()
        .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (names, root) = (super::names(&self.name)?, &self.installroot);
        let state = self.state.unwrap_or(if self.autoremove {
            State::Absent
        } else {
            State::Present
        });
        let keeps_newer = state == State::Present && !self.allow_downgrade;
        let questions = names.iter().map(|name| {
            let newer = rpm::newer_is_installed(root, name).filter(|_| keeps_newer);
            (rpm::is_installed(root, name), newer)
        });
        let programs = match self.use_backend {
            Backend::Auto => vec!["dnf", "dnf5", "yum"],
            Backend::Dnf5 => vec!["dnf5"],
        };
        let searches = programs.iter().copied().map(Which::is).collect_vec();
        let probe = (questions.collect_vec(), searches, rpm::dnf_is_dnf5());
        let (answers, found, dnf_is_dnf5) = context.probe(&probe).await?;
        let path = (found.into_iter().flatten().next())
            .attempt(|| format!("the host has no {}", programs.join(" or ")))?;
        let is_dnf5 = dnf_is_dnf5 || path.ends_with("dnf5");
        let manager = self.manager(path);
        if let Some(what) = given(&self.list) {
            return listing::list(context, manager, what, is_dnf5).await;
        }
        let known = names
            .iter()
            .zip(answers)
            .map(|(name, (exact, newer))| (*name, exact.map(|exact| exact || newer == Some(true))));
        let known = known.collect_vec();
        let unless = |skipped| {
            known
                .iter()
                .filter(|(_, is_installed)| *is_installed != Some(skipped))
                .map(|(name, _)| *name)
                .collect_vec()
        };
        let mut steps = match state {
            State::Present => vec![("install", unless(true))],
            State::Absent => vec![("remove", unless(false))],
            State::Latest if self.update_only || names == ["*"] => vec![("upgrade", unless(false))],
            State::Latest => vec![("install", unless(true)), ("upgrade", unless(false))],
        };
        steps.retain(|(_, names)| !names.is_empty());
        if self.autoremove && names.is_empty() {
            steps.push(("autoremove", Vec::new()));
        }
        if self.update_cache && !context.check_mode {
            for arguments in [["clean", "expire-cache"], ["-y", "makecache"]] {
                manager.clone().args(arguments).run(context).await?;
            }
        }
        if steps.is_empty() {
            let message = if self.update_cache && names.is_empty() {
                "Cache updated"
            } else {
                "Nothing to do"
            };
            return Ok(Outcome::unchanged(
                map! { "msg" => message, "rc" => 0, "results" => Vec::<Value>::new() },
            ));
        }
        self.wait_for_lock(context).await?;
        self.transact(context, manager, steps, is_dnf5).await
    }
}

impl Dnf {
    async fn wait_for_lock(&self, context: &Context) -> Result<()> {
        let wait = self.lock_timeout.map(rpm::dnf_unlocks_within);
        if context.probe(&wait).await? == Some(false) {
            bail!("dnf lockfile is held by another process");
        }
        Ok(())
    }

    fn manager(&self, path: String) -> Program {
        let lists = [
            ("disablerepo", &self.disablerepo),
            ("enablerepo", &self.enablerepo),
            ("exclude", &self.exclude),
            ("enableplugin", &self.enable_plugin),
            ("disableplugin", &self.disable_plugin),
        ];
        let listed = lists.iter().flat_map(|(flag, values)| {
            let values = values.iter().filter(|value| !value.is_empty());
            values.map(move |value| format!("--{flag}={}", value.trim()))
        });
        let trusts_anyone = !self.sslverify || !self.validate_certs;
        let root = Some(&*self.installroot).filter(|root| *root != "/");
        let downloads = given(&self.download_dir).filter(|_| self.download_only);
        let best = self.best.or(self.nobest.map(|nobest| !nobest));
        let digit = |is_on| if is_on { "1" } else { "0" };
        let cleans = Some(digit(self.autoremove));
        let valued = [
            ("config", given(&self.conf_file)),
            ("installroot", root),
            ("setopt=destdir", downloads),
            ("releasever", given(&self.releasever)),
            ("setopt=disable_excludes", given(&self.disable_excludes)),
            ("setopt=best", best.map(digit)),
            ("setopt=clean_requirements_on_remove", cleans),
        ];
        let valued = valued.map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        Program::new(path)
            .args(listed)
            .arg_if(self.cacheonly, "--cacheonly")
            .arg_if(self.disable_gpg_check, "--nogpgcheck")
            .arg_if(!self.disable_gpg_check, "--setopt=localpkg_gpgcheck=1")
            .arg_if(!self.install_weak_deps, "--setopt=install_weak_deps=0")
            .arg_if(trusts_anyone, "--setopt=sslverify=0")
            .args(valued.iter().flatten())
            .env("LC_ALL", "C")
    }

    async fn transact(
        &self,
        context: &Context,
        manager: Program,
        steps: Vec<(&str, Vec<&str>)>,
        is_dnf5: bool,
    ) -> Result<Outcome> {
        let database = Installed {
            packager: Packager::Dnf,
            root: self.installroot.clone(),
        };
        let before = context.probe(&database).await?;
        let (mut has_work, mut foreseen) = (false, Vec::new());
        let only_shows = context.check_mode;
        let consent = if only_shows { "--assumeno" } else { "-y" };
        for (verb, names) in steps {
            let (is_adding, is_upgrade) =
                (["install", "upgrade"].contains(&verb), verb == "upgrade");
            let program = (manager.clone().args([consent, verb]))
                .arg_if(is_adding && self.allowerasing, "--allowerasing")
                .arg_if(is_adding && self.skip_broken, "--skip-broken")
                .arg_if(is_dnf5 && is_upgrade, "--skip-unavailable")
                .arg_if(is_adding && self.download_only, "--downloadonly")
                .arg_if(is_upgrade && self.security, "--security")
                .arg_if(is_upgrade && self.bugfix, "--bugfix")
                .args(names.iter().filter(|name| !is_upgrade || **name != "*"));
            let packages = match is_adding {
                true => Packages::adding(&database, &names, program.clone()),
                false => Packages::removing(&database, &names, program.clone()),
            };
            let output = context
                .transact(packages, |output, _| has_transaction(output))
                .await?;
            let (printed, complaint) = (text(&output.stdout), text(&output.stderr));
            let is_planned = has_transaction(&output);
            has_work |= is_planned;
            if context.check_mode {
                foreseen.extend(listing::planned(&printed));
            }
            // `--assumeno` ends in a failure, and so does upgrading a pattern that matches nothing installed.
            if !(context.check_mode && is_planned
                || is_upgrade && complaint.contains("No packages marked for upgrade"))
            {
                let failures =
                    map! { "failures" => listing::failures(&format!("{printed}\n{complaint}")) };
                (program.succeeded(output)).map_err(|error| error.with_fields(failures))?;
            }
        }
        let difference = Difference::of_packages(&before, &context.probe(&database).await?);
        let mut results = foreseen;
        results.extend(difference.added.iter().map(|it| format!("Installed: {it}")));
        results.extend(difference.removed.iter().map(|it| format!("Removed: {it}")));
        let mut outcome = difference.outcome(context, map! { "rc" => 0, "results" => results });
        outcome.changed |= has_work && (context.check_mode || self.download_only);
        let message = match (outcome.changed, context.check_mode) {
            (false, _) => "Nothing to do",
            (true, true) => "Check mode: No changes made, but would have if not in check mode",
            (true, false) => "",
        };
        outcome.fields.insert("msg", message);
        Ok(outcome)
    }
}

fn has_transaction(output: &Output) -> bool {
    let printed = text(&output.stdout);
    printed.contains("Transaction Summary") && !printed.contains("Nothing to do")
}
