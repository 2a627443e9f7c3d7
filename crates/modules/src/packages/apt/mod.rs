//! `apt`: Debian packages.

pub mod cache;
mod deb;
mod installed;
mod request;
mod transaction;

use std::iter::zip;

use itertools::Itertools;

use self::cache::Retries;
use self::installed::{Database, Dependencies, Wanted, has_traces};
use crate::prelude::*;
use kspray_host::{Direction, Installed, Packager, text};

choices! {
    pub enum State { Present = "present", Absent = "absent", Latest = "latest", BuildDep = "build-dep", Fixed = "fixed" }
}

choices! {
    pub enum Upgrade { No = "no", Safe = "safe" | "yes", Dist = "dist" | "full" }
}

options! {
    /// Installs, upgrades and removes packages with apt-get.
    pub struct Apt {
        /// Packages, as `name`, `name=1.2*`, `name>=1.2` or a pattern. `*` with `state: latest` upgrades all.
        name | package | pkg: Vec<String>,
        /// What they should be.
        state: State = "present",
        /// A .deb file on the host, or its URL.
        deb: Option<HostPath>,
        /// Upgrade every package.
        upgrade: Upgrade = "no",
        /// Update the package lists first.
        update_cache | "update-cache": Option<bool>,
        /// Update them only if they are older than this many seconds.
        cache_valid_time: u64 = 0,
        /// Remove configuration files too.
        purge: bool = false,
        /// Remove packages that nothing needs any more.
        autoremove: bool = false,
        /// Delete downloaded packages that are no longer offered.
        autoclean: bool = false,
        /// Delete all downloaded packages.
        clean: bool = false,
        /// The release to prefer.
        default_release | "default-release": Option<String>,
        /// Whether to install recommended packages. The default is the host's.
        install_recommends | "install-recommends": Option<bool>,
        /// Leave out packages that are not installed.
        only_upgrade: bool = false,
        /// Fail rather than remove a package.
        fail_on_autoremove: bool = false,
        /// Accept packages without a valid signature.
        allow_unauthenticated | "allow-unauthenticated": bool = false,
        /// Accept an older version than the installed one.
        allow_downgrade | "allow-downgrade" | allow_downgrades | "allow-downgrades": bool = false,
        /// Change packages that are on hold.
        allow_change_held_packages: bool = false,
        /// Allow all three of the above.
        force: bool = false,
        /// Options for dpkg, without their dashes.
        dpkg_options: Vec<String> = "force-confdef,force-confold",
        /// Seconds to wait for another apt to finish.
        lock_timeout: u64 = 60,
        /// The status of a temporary policy-rc.d. 101 keeps services from starting.
        policy_rc_d: Option<u32>,
        /// apt-get is always used.
        force_apt_get: Moot<bool>,
        /// No Python library is needed.
        auto_install_module_deps: Moot<bool>,
    } + { retries: Retries }
}

built_in!(Apt);

impl Module for Apt {
    const ABOUT: About = About::new(
        "ansible.builtin.apt",
        "name: [curl, git]\ncache_valid_time: 3600",
    )
    .exclusive(&[&["deb", "name"]])
    .manner(Manner::Probes)
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let names = super::names(&self.name)?;
        let wanted = names.into_iter().map(Wanted::parse).collect_vec();
        if self.upgrade != Upgrade::No && (!wanted.is_empty() || self.deb.is_some()) {
            bail!("`upgrade` cannot be used with `name` or `deb`");
        }
        // What only apt can decide is asked at once, unless new lists would change the answer.
        let may_update = self.update_cache.unwrap_or(self.cache_valid_time > 0);
        let foreseen = self
            .request(&wanted, |_| true)
            .filter(|_| self.needs_apt(&wanted) && !(may_update && self.cache_valid_time == 0));
        if context.wants_only_reads && foreseen.is_some() {
            bail!("a trial run of apt is too costly to be made ahead");
        }
        let probe = (
            Installed::by(Packager::Apt),
            tools::apt::age(),
            wanted.iter().map(Wanted::is_new_enough).collect_vec(),
            foreseen.as_ref().map(|request| self.simulation(request)),
            Dependencies::query(),
        );
        let (database, mut age, comparisons, mut simulated, dependencies) =
            context.probe(&probe).await?;
        let database = Database(database);

        let mut is_updated = may_update && age.seconds >= self.cache_valid_time;
        if is_updated && !context.check_mode {
            self.retries.update(context).await?;
            let before = std::mem::replace(&mut age, context.probe(&tools::apt::age()).await?);
            (is_updated, simulated) = (before.updated_at != age.updated_at, None);
        }
        if is_updated {
            context
                .foretell(Direction::Change, "update apt's package lists")
                .await?;
        }
        let provided = self.provided(context, &wanted, &database).await?;
        let is_pending = |index: usize| {
            let (wanted, is_too_old) = (&wanted[index], comparisons[index] == Some(false));
            match self.state {
                State::Absent => database.named(wanted).any(|package| {
                    has_traces(package, self.purge) && wanted.is_version_of(package)
                }),
                State::Present if self.only_upgrade => {
                    database.named(wanted).any(|package| package.is_installed())
                }
                State::Present => {
                    !(database.meets(wanted) || provided.contains(&wanted.name)) || is_too_old
                }
                _ => true,
            }
        };
        let mut outcome = match (&self.deb, self.request(&wanted, is_pending)) {
            (Some(deb), _) => self.install_file(context, deb, &database).await?,
            (None, Some(request)) if let Some(output) = simulated.filter(transaction::is_idle) => {
                transaction::outcome(context, &request, &output)
            }
            (None, Some(request)) => self.transact(context, &request).await?,
            (None, None) => Outcome::new(is_updated && wanted.is_empty(), Map::new()),
        };
        self.keep(context, &wanted, &Dependencies::read(dependencies))
            .await?;
        let must_check = self.state != State::Absent && !context.check_mode;
        for (index, package) in wanted.iter().enumerate() {
            let was_unmet = must_check && comparisons[index].is_some() && is_pending(index);
            if was_unmet && context.probe(&package.is_new_enough()).await? == Some(false) {
                bail!("no available version of {} is new enough", package.name);
            }
        }
        self.tidy(context, wanted.is_empty(), &mut outcome).await?;
        outcome.fields.insert("cache_updated", is_updated);
        outcome.fields.insert("cache_update_time", age.updated_at);
        Ok(outcome)
    }
}

impl Apt {
    /// The names that belong to no package, and that an installed one stands in for.
    async fn provided<'a>(
        &self,
        context: &Context,
        wanted: &[Wanted<'a>],
        database: &Database,
    ) -> Result<Vec<&'a str>> {
        let is_open = |package: &&Wanted| {
            self.state == State::Present
                && !database.meets(package)
                && database.provides(package.name)
        };
        let names = Vec::from_iter(wanted.iter().filter(is_open).map(|package| package.name));
        let show = |name: &&str| Program::new("apt-cache").args(["show", name]);
        let records = names.iter().map(show).collect_vec();
        let records = context.probe(&records).await?;
        let is_virtual = |record: &Output| !text(&record.stdout).contains("Package: ");
        let virtual_name = |(name, record)| is_virtual(&record).then_some(name);
        Ok(zip(names, records).filter_map(virtual_name).collect())
    }

    /// A package that a task names must outlive the one that pulled it in.
    async fn keep(
        &self,
        context: &Context,
        wanted: &[Wanted<'_>],
        dependencies: &Dependencies,
    ) -> Result<()> {
        let names = wanted
            .iter()
            .filter(|package| dependencies.contains(package.name))
            .map(|package| package.unversioned)
            .collect_vec();
        let is_installing = matches!(self.state, State::Present | State::Latest);
        if is_installing && !names.is_empty() && !context.check_mode {
            let mark = Program::new("apt-mark").arg("manual").args(names);
            mark.run(context).await?;
        }
        Ok(())
    }

    /// Counts as a change only in a task that names no package.
    async fn tidy(&self, context: &Context, is_alone: bool, outcome: &mut Outcome) -> Result<()> {
        for (verb, is_wanted) in [("autoclean", self.autoclean), ("clean", self.clean)] {
            if is_wanted {
                let program = Program::new("apt-get").arg(verb).env("LC_ALL", "C");
                let program = program.arg_if(context.check_mode, "--simulate");
                let output = program.run(context).await?;
                let printed = text(&output.stdout);
                outcome.changed |= is_alone && (verb == "clean" || printed.contains("\nDel "));
                if !outcome.fields.contains("stdout") {
                    outcome.fields.insert("stdout", printed);
                    outcome.fields.insert("stderr", text(&output.stderr));
                }
            }
        }
        Ok(())
    }
}
