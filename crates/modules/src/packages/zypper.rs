//! `zypper`: packages on SUSE's family.

use itertools::Itertools;

use super::difference::Difference;
use super::rpm;
use crate::prelude::*;
use crate::system::common::words;
use kspray_host::{Installed, Packager, Packages, text};

choices! {
    pub enum State { Present = "present" | "installed", Absent = "absent" | "removed", Latest = "latest", DistUpgrade = "dist-upgrade" }
}

choices! {
    pub enum Kind { Package = "package", Patch = "patch", Pattern = "pattern", Product = "product", Source = "srcpackage", Application = "application" }
}

options! {
    /// Installs, upgrades and removes packages with zypper.
    pub struct Zypper {
        /// Packages, as `name`, `name>=1.2`, a file or a URL. `*` with `latest` or `dist-upgrade` means all.
        name | pkg: Vec<String>,
        /// What they should be.
        state: State = "present",
        /// What kind of thing the names stand for.
        r#type: Kind = "package",
        /// Refresh the repositories first.
        update_cache | refresh: bool = false,
        /// Trust the repositories' new keys.
        auto_import_keys: bool = false,
        /// Accept packages without a valid signature.
        disable_gpg_check: bool = false,
        /// Leave out recommended packages.
        disable_recommends: bool = true,
        /// Allow downgrades and changes of vendor or architecture.
        force: bool = false,
        /// Let the solver remove what is in the way.
        force_resolution: bool = false,
        /// Allow downgrades. A name with a version implies it.
        oldpackage: bool = false,
        /// Allow a change of vendor in `dist-upgrade`.
        allow_vendor_change: bool = false,
        /// Overwrite other packages' files.
        replacefiles: bool = false,
        /// Remove dependencies that nothing needs any more.
        clean_deps: bool = false,
        /// Succeed even if a package's script fails after its installation.
        skip_post_errors: bool = false,
        /// Further arguments after the command.
        extra_args: Option<String>,
        /// Further arguments before the command.
        extra_args_precommand: Option<String>,
        /// Errors are always plain text.
        simple_errors: Moot<bool>,
        /// Have zypper print less.
        quiet: bool = true,
    }
}

built_in!(Zypper);

impl Module for Zypper {
    const ABOUT: About = About::new(
        "community.general.zypper",
        "name: [curl, git]\nstate: present",
    )
    .for_linux()
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let names = super::names(&self.name)?;
        let is_decidable =
            self.r#type == Kind::Package && matches!(self.state, State::Present | State::Absent);
        let ask = |name: &&str| rpm::is_installed("/", name).filter(|_| is_decidable);
        let questions = names.iter().map(ask).collect_vec();
        let answers = context.probe(&questions).await?;
        let settled = Some(self.state != State::Absent);
        let pending = names.iter().zip(answers).filter(|(_, it)| *it != settled);
        let pending = pending.map(|(name, _)| *name).collect_vec();
        let extra = self.extra_args_precommand.as_deref();
        let zypper = Program::new("zypper")
            .env("LC_ALL", "C")
            .arg("--non-interactive")
            .arg_if(self.quiet && !context.check_mode, "--quiet")
            .arg_if(self.auto_import_keys, "--gpg-auto-import-keys")
            .arg_if(self.disable_gpg_check, "--no-gpg-checks")
            .args(words("extra_args_precommand", extra)?);
        if self.update_cache && !context.check_mode {
            zypper.clone().arg("refresh").run(context).await?;
        }
        let mut fields = map! { "name" => names, "state" => self.state.as_str(), "update_cache" => self.update_cache, "rc" => 0, "reboot_required" => false };
        if pending.is_empty() {
            return Ok(Outcome::unchanged(fields));
        }
        let program = self.command(zypper, &pending, context.check_mode)?;
        let database = Installed::by(Packager::Zypper);
        let before = context.probe(&database).await?;
        let packages = match self.state {
            State::Absent => Packages::removing(&database, &pending, program.clone()),
            _ => Packages::adding(&database, &pending, program.clone()),
        };
        let has_work = |output: &Output| text(&output.stdout).contains(" going to be ");
        let output = context
            .transact(packages.clone(), |output, _| has_work(output))
            .await?;
        // These ask for a reboot or a second run, name a skipped repository, or find nothing to remove.
        let is_fine = matches!(output.status, 102 | 103 | 106)
            || output.status == 107 && self.skip_post_errors
            || output.status == 104 && self.state == State::Absent;
        let output = if is_fine {
            output
        } else {
            program.succeeded(output)?
        };
        if output.status == 103 && !context.check_mode {
            program.succeeded(context.transact(packages, |_, _| false).await?)?;
        }
        fields.merge(&map! { "rc" => output.status, "cmd" => shlex::split(&program.line()), "stdout" => text(&output.stdout), "stderr" => text(&output.stderr) });
        fields.insert("reboot_required", output.status == 102);
        let mut outcome = Difference::of_packages(&before, &context.probe(&database).await?)
            .outcome(context, fields);
        outcome.changed |= context.check_mode && has_work(&output);
        Ok(outcome)
    }
}

impl Zypper {
    fn command(&self, zypper: Program, names: &[&str], check_mode: bool) -> Result<Program> {
        let verb = match (self.state, names == ["*"]) {
            (State::DistUpgrade, true) => "dist-upgrade",
            (State::DistUpgrade, false) => bail!("`state: dist-upgrade` needs `name: '*'`"),
            (State::Latest, true) if self.r#type == Kind::Patch => "patch",
            (State::Latest, true) => "update",
            (State::Absent, true) => bail!("cannot remove every package"),
            (State::Absent, false) => "remove",
            _ => "install",
        };
        let (is_adding, is_install) = (verb != "remove", verb == "install");
        let kind = (!["patch", "dist-upgrade"].contains(&verb)).then(|| self.r#type.as_str());
        let has_version = names.iter().any(|name| name.contains(['=', '<', '>']));
        let may_downgrade = is_install && (self.oldpackage || has_version);
        let may_change_vendor = verb == "dist-upgrade" && self.allow_vendor_change;
        let program = (zypper.arg(verb).arg_if(check_mode, "--dry-run"))
            .option("--type", kind)
            .arg_if(is_adding, "--auto-agree-with-licenses")
            .arg_if(is_adding && self.disable_recommends, "--no-recommends")
            .arg_if(is_adding && self.replacefiles, "--replacefiles")
            .arg_if(is_install && self.force, "--force")
            .arg_if(may_downgrade, "--oldpackage")
            .arg_if(self.force_resolution, "--force-resolution")
            .arg_if(may_change_vendor, "--allow-vendor-change")
            .arg_if(!is_adding && self.clean_deps, "--clean-deps")
            .args(words("extra_args", self.extra_args.as_deref())?);
        Ok(if is_install || !is_adding {
            program.arg("--").args(names)
        } else {
            program
        })
    }
}
