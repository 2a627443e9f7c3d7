//! `pacman`: packages on Arch Linux.

use itertools::Itertools;

use super::State;
use super::difference::Difference;
use crate::prelude::*;
use crate::system::common::{head_and_tail, words};
use kspray_host::{Installed, Packager, Packages, text};

choices! {
    pub enum Reason { Dependency = "dependency", Explicit = "explicit" }
}

choices! {
    pub enum Whose { New = "new", All = "all" }
}

options! {
    /// Installs, upgrades and removes packages with pacman.
    pub struct Pacman {
        /// Packages, groups, package files or their URLs.
        name | package | pkg: Vec<String>,
        /// What they should be.
        state: State = "present",
        /// Refresh the package lists first.
        update_cache: bool = false,
        /// Upgrade every package.
        upgrade: bool = false,
        /// Remove without checking dependencies, and refresh lists that look current.
        force: bool = false,
        /// Keep no copies of changed configuration files when removing.
        remove_nosave: bool = false,
        /// The reason to record for the installation.
        reason: Option<Reason>,
        /// Whether `reason` also goes to packages that were there already.
        reason_for: Whose = "new",
        /// The program to run.
        executable: String = "pacman",
        /// Further arguments for installing or removing.
        extra_args: Option<String>,
        /// Further arguments for refreshing.
        update_cache_extra_args: Option<String>,
        /// Further arguments for upgrading.
        upgrade_extra_args: Option<String>,
    }
}

built_in!(Pacman);

impl Module for Pacman {
    const ABOUT: About = About::new(
        "community.general.pacman",
        "name: [curl, git]\nstate: present",
    )
    .one_of(&[&["name", "update_cache", "upgrade"]])
    .for_linux()
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let names = super::names(&self.name)?;
        let pacman = || {
            Program::new(&self.executable)
                .arg("--noconfirm")
                .env("LC_ALL", "C")
        };
        let mut fields = map! { "packages" => Vec::<Value>::new() };
        let mut is_refreshed = self.update_cache;
        if self.update_cache && !context.check_mode {
            let lists = context.probe(&pacman().arg("-Sl")).await?.stdout;
            let refresh = pacman().arg(if self.force { "-Syy" } else { "-Sy" });
            let extra = self.update_cache_extra_args.as_deref();
            let refresh = refresh.args(words("update_cache_extra_args", extra)?);
            refresh.run(context).await?;
            is_refreshed = self.force || lists != context.probe(&pacman().arg("-Sl")).await?.stdout;
            fields.insert("cache_updated", is_refreshed);
        }
        let others = match (self.reason, self.reason_for) {
            (Some(Reason::Explicit), Whose::All) => Some(pacman().arg("-Qqd")),
            (Some(Reason::Dependency), Whose::All) => Some(pacman().arg("-Qqe")),
            _ => None,
        };
        let database = Installed::by(Packager::Pacman);
        let unmet = pacman().args(["-T", "--"]).args(&names);
        let (before, unmet, others) = context.probe(&(database.clone(), unmet, others)).await?;
        let unmet = text(&unmet.stdout);
        let is_wanted = |name: &&str| {
            self.state == State::Latest
                || unmet.lines().contains(name) == (self.state == State::Present)
        };
        let wanted = names.iter().copied().filter(is_wanted);
        let (files, packages): (Vec<_>, Vec<_>) = wanted.partition(|it| it.contains(".pkg.tar"));
        let extra = words("extra_args", self.extra_args.as_deref())?;
        let reason = self.reason.map(|reason| match reason {
            Reason::Explicit => "--asexplicit",
            Reason::Dependency => "--asdeps",
        });
        let adding = |verb| pacman().args([verb, "--needed"]).args(reason).args(&extra);
        let removing = pacman()
            .arg(if self.force { "-Rdd" } else { "-R" })
            .arg_if(self.remove_nosave && !context.check_mode, "--nosave")
            .args(&extra);
        let by_name = match self.state {
            State::Absent => removing,
            _ => adding("-S"),
        };
        let mut steps = vec![(by_name, packages), (adding("-U"), files)];
        steps.retain(|(_, names)| !names.is_empty());
        if self.upgrade {
            let extra = words("upgrade_extra_args", self.upgrade_extra_args.as_deref())?;
            steps.insert(0, (pacman().arg("-Su").args(extra), Vec::new()));
        }
        let mut outcome = Outcome::unchanged(fields.clone());
        let mut touched = Vec::new();
        for (program, names) in &steps {
            let preview = context.check_mode.then_some(["--print-format", "%n"]);
            let program = program.clone().args(preview.into_iter().flatten());
            let program = program.arg("--").args(names);
            let packages = match self.state {
                State::Absent => Packages::removing(&database, names, program.clone()),
                _ => Packages::adding(&database, names, program.clone()),
            };
            let has_work = |output: &Output, _: &mut _| {
                text(&output.stdout).lines().any(|it| !it.contains(' '))
            };
            let output = program.succeeded(context.transact(packages, has_work).await?)?;
            let printed = text(&output.stdout);
            let is_foreseen = |line: &&str| context.check_mode && !line.contains(' ');
            touched.extend(printed.lines().filter(is_foreseen).map(String::from));
            fields.merge(&map! { "stdout" => printed, "stderr" => text(&output.stderr) });
        }
        if !steps.is_empty() {
            let difference = Difference::of_packages(&before, &context.probe(&database).await?);
            let labels = difference.added.iter().chain(&difference.removed);
            touched.extend(labels.map(|label| head_and_tail(label, " ").0.to_owned()));
            outcome = difference.outcome(context, fields);
        }
        let others = text(&others.unwrap_or_default().stdout);
        let mislabelled = names
            .iter()
            .filter(|name| self.state != State::Absent && others.lines().contains(*name))
            .collect_vec();
        if !mislabelled.is_empty() && !context.check_mode {
            let relabel = pacman().arg("-D").args(reason).args(&mislabelled);
            relabel.run(context).await?;
        }
        outcome.changed = is_refreshed || !touched.is_empty() || !mislabelled.is_empty();
        let touched = touched.into_iter().unique().collect_vec();
        outcome.fields.insert("packages", touched);
        Ok(outcome)
    }
}
