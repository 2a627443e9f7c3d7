//! `apk`: packages on Alpine Linux.

use itertools::Itertools;

use super::State;
use crate::prelude::*;
use crate::system::common::joined;
use kspray_host::{Installed, Packager, Packages, text};

options! {
    /// Installs, upgrades and removes packages with apk.
    pub struct Apk {
        /// The packages.
        name: Vec<String>,
        /// What they should be.
        state: State = "present",
        /// Refresh the indexes first.
        update_cache: bool = false,
        /// Upgrade every package.
        upgrade: bool = false,
        /// When upgrading, take what the repositories offer even if it is older.
        available: bool = false,
        /// Keep no cache.
        no_cache: bool = false,
        /// Repositories to use in place of the host's.
        repository: Vec<String>,
        /// The file that lists the packages that were asked for.
        world: HostPath = "/etc/apk/world",
    }
}

/// The package in a line such as `(1/3) Installing curl (8.0-r0)`.
fn acted_on(line: &str) -> Option<&str> {
    let (_, action) = line.strip_prefix('(')?.split_once(") ")?;
    action.split(' ').nth(1)
}

built_in!(Apk);

impl Module for Apk {
    const ABOUT: About = About::new(
        "community.general.apk",
        "name: [curl, git]\nupdate_cache: true",
    )
    .one_of(&[&["name", "update_cache", "upgrade"]])
    .for_linux()
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let names = super::names(&self.name)?;
        let mut apk = Program::new("apk").arg_if(self.no_cache, "--no-cache");
        if !self.repository.is_empty() {
            let repositories = self.repository.iter().flat_map(|it| ["--repository", it]);
            apk = (apk.args(repositories)).args(["--repositories-file", "/dev/null"]);
        }
        if self.update_cache && !context.check_mode {
            apk.clone().arg("update").run(context).await?;
        }
        let ask = |name: &&str| Program::new("apk").args(["info", "--installed", name]);
        let questions = names.iter().map(ask).collect_vec();
        let probe = (questions, Content::of(&self.world));
        let (answers, world) = context.probe(&probe).await?;
        let world = text(&world.unwrap_or_default());
        // A package that is only there as a dependency would go when that is removed.
        let is_kept = |name: &str| {
            world.split_whitespace().any(|entry| {
                entry == name || entry.split(['=', '<', '>', '~', '@']).next() == Some(name)
            })
        };
        let pending = names
            .iter()
            .zip(answers)
            .filter(|(name, answer)| match self.state {
                State::Present => answer.status != 0 || !is_kept(name),
                State::Absent => answer.status == 0,
                State::Latest => true,
            });
        let pending = pending.map(|(name, _)| *name).collect_vec();
        let database = Installed::by(Packager::Apk);
        let mut steps = Vec::new();
        if self.upgrade {
            let upgrade = apk.clone().arg("upgrade");
            let upgrade = upgrade.arg_if(self.available, "--available");
            steps.push(Packages::adding(&database, &pending[..0], upgrade));
        }
        if !pending.is_empty() {
            steps.push(match self.state {
                State::Absent => {
                    let remove = apk.args(["del", "--purge"]).args(&pending);
                    Packages::removing(&database, &pending, remove)
                }
                state => {
                    let add = apk.arg("add").arg_if(state == State::Latest, "--upgrade");
                    Packages::adding(&database, &pending, add.args(&pending))
                }
            });
        }
        let (mut stdout, mut stderr) = (String::new(), String::new());
        for mut step in steps {
            step.program = step.program.arg_if(context.check_mode, "--simulate");
            let program = step.program.clone();
            let has_work = |output: &Output, _: &mut _| {
                let printed = text(&output.stdout);
                printed.lines().any(|it| acted_on(it).is_some())
            };
            let output = program.succeeded(context.transact(step, has_work).await?)?;
            stdout += &String::from_utf8_lossy(&output.stdout);
            stderr += &String::from_utf8_lossy(&output.stderr);
        }
        let packages = stdout.lines().filter_map(acted_on).collect_vec();
        if self.state == State::Absent
            && let Some(name) = pending
                .iter()
                .find(|name| !packages.contains(name) && stdout.contains("not removed"))
        {
            bail!("cannot remove {name}: {}", stdout.trim());
        }
        let changed = !packages.is_empty()
            || self.state != State::Absent && pending.iter().any(|name| !is_kept(name));
        let fields = map! { "packages" => packages, "stdout" => &stdout, "stderr" => stderr };
        let mut outcome = Outcome::new(changed, fields);
        if context.diff && changed {
            let actions = stdout.lines().filter(|line| acted_on(line).is_some());
            outcome.diffs.push(Diff::new("", "", joined(actions)));
        }
        Ok(outcome)
    }
}
