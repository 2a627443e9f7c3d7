//! One run of apt-get, and what it did.

use itertools::Itertools;

use super::installed::Wanted;
use super::{Apt, State};
use crate::prelude::*;
use crate::system::common::{given, joined};
use kspray_host::{Installed, Packager, Packages, text};

/// Whether apt-get succeeded and found nothing to do.
pub fn is_idle(output: &Output) -> bool {
    let printed = text(&output.stdout);
    let is_nothing = |line: &str| line.starts_with("0 upgraded, 0 newly installed, 0 to remove");
    output.status == 0
        && printed.lines().any(is_nothing)
        && !printed.contains(" not fully installed or removed")
}

/// The name and version in a trial run's line such as `Inst curl [7.0] (8.0 Debian:12 [amd64])`.
fn installed_in(line: &str) -> Option<(String, String)> {
    let (name, rest) = line.strip_prefix("Inst ")?.split_once(' ')?;
    let version = rest.split_once('(')?.1.split(' ').next()?;
    Some((name.into(), version.into()))
}

impl Apt {
    fn apt_get(&self, program: Program, request: &[String]) -> Program {
        let verb = request.first().map_or("", String::as_str);
        // apt-get would take an unknown name with a dot for a regular expression, and install every match.
        let is_literal = !request.iter().any(|word| Wanted::parse(word).is_pattern());
        let forbids_removal = self.fail_on_autoremove && self.state != State::Absent;
        let accepts_unsigned = self.allow_unauthenticated || self.force;
        let changes_held = self.allow_change_held_packages || self.force;
        let options = self.dpkg_options.iter().filter(|option| !option.is_empty());
        let settings = options.map(|option| format!("Dpkg::Options::=--{}", option.trim()));
        let timeout = format!("DPkg::Lock::Timeout={}", self.lock_timeout);
        let recommends = |is_on| format!("APT::Install-Recommends={is_on}");
        program
            .args(["apt-get", "-y", "-q", "-o", &timeout])
            .args(settings.flat_map(|setting| ["-o".into(), setting]))
            .option("-o", self.install_recommends.map(recommends))
            .option("-o", is_literal.then_some("APT::Cmd::Pattern-Only=true"))
            .option("-t", given(&self.default_release))
            .arg_if(self.purge, "--purge")
            .arg_if(self.autoremove && verb != "build-dep", "--auto-remove")
            .arg_if(self.only_upgrade && verb == "install", "--only-upgrade")
            .arg_if(forbids_removal, "--no-remove")
            .arg_if(accepts_unsigned, "--allow-unauthenticated")
            .arg_if(self.allow_downgrade || self.force, "--allow-downgrades")
            .arg_if(changes_held, "--allow-change-held-packages")
            .args(request)
            .env("DEBIAN_FRONTEND", "noninteractive")
            .env("DEBIAN_PRIORITY", "critical")
            .env("LC_ALL", "C")
    }

    pub(super) fn simulation(&self, request: &[String]) -> Program {
        self.apt_get(Program::default(), request).arg("--simulate")
    }

    pub(super) async fn transact(&self, context: &Context, request: &[String]) -> Result<Outcome> {
        let program = match self.policy_rc_d {
            _ if context.check_mode => self.simulation(request),
            Some(status) => self.apt_get(tools::apt::with_policy(status), request),
            None => self.apt_get(Program::default(), request),
        };
        let (verb, database) = (&*request[0], Installed::by(Packager::Apt));
        let names = Vec::from_iter(request[1..].iter().filter(|word| !word.starts_with('-')));
        let packages = match verb {
            "remove" => Packages::removing(&database, &names, program),
            _ => Packages::adding(&database, &names, program),
        };
        // apt does not see a plan's changes: new lists, a repository, or packages that come and go.
        let is_plain = matches!(self.state, State::Present | State::Absent)
            && !(self.only_upgrade
                || names.is_empty()
                || names.iter().any(|it| Wanted::parse(it).is_pattern()));
        let is_to_come = |output: &Output| {
            context.is_planning
                && context.engine.is_behind_plan(None)
                && (output.status != 0 || is_plain && is_idle(output))
        };
        let foresee = |output: &Output, packages: &mut Packages| {
            let printed = text(&output.stdout);
            packages.foreseen = printed.lines().filter_map(installed_in).collect();
            output.status == 0 && !is_idle(output) || is_to_come(output)
        };
        let output = context.transact(packages, foresee).await?;
        if is_to_come(&output) {
            return Ok(Outcome::new(true, map! { "stdout" => "", "stderr" => "" }));
        }
        let stderr = text(&output.stderr);
        let prefix = "E: Unable to locate package ";
        if let Some(name) = stderr.lines().find_map(|line| line.strip_prefix(prefix)) {
            bail!("No package matching '{name}' is available");
        }
        let output = output.or_fail(format!("`apt-get {}` failed", request.join(" ")))?;
        Ok(outcome(context, request, &output))
    }
}

pub fn outcome(context: &Context, request: &[String], output: &Output) -> Outcome {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let fields = map! { "stdout" => &*stdout, "stderr" => &*stderr };
    let mut outcome = Outcome::new(!is_idle(output), fields);
    if request.first().is_some_and(|it| it.ends_with("upgrade")) {
        outcome.fields.insert("msg", &*stdout);
    }
    if context.diff && outcome.changed {
        let summary = stdout
            .lines()
            .skip_while(|line| !line.starts_with("The following"))
            .take_while_inclusive(|line| !line.contains(" newly installed, "));
        outcome.diffs.push(Diff::new("", "", joined(summary)));
    }
    outcome
}
