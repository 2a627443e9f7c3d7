//! The databases of the package managers.

use std::sync::Arc;

use itertools::Itertools;

use super::{Batch, Reading, Replies};
use crate::{Installed, Package, Packager, Packages, Program, failure, text};
use kspray_data::Result;

impl Installed {
    fn tool(&self) -> Program {
        let root = Some(&self.root).filter(|root| *root != "/");
        let program = match self.packager {
            Packager::Apt => Program::new("dpkg"),
            Packager::Dnf | Packager::Zypper => Program::new("rpm").option("--root", root),
            Packager::Pacman => Program::new("pacman").arg("--noconfirm"),
            Packager::Apk => Program::new("apk"),
        };
        program.env("LC_ALL", "C")
    }

    fn listing(&self) -> Program {
        match self.packager {
            Packager::Apt => Program::new("dpkg-query").args([
                "-W",
                "-f",
                "${Package}\t${Architecture}\t${Version}\t${db:Status-Status}\t${Provides}\n",
            ]),
            Packager::Dnf | Packager::Zypper => self.tool().args([
                "-qa",
                "--qf",
                "%{NAME}\t%{ARCH}\t%{VERSION}-%{RELEASE}\tinstalled\t\n",
            ]),
            Packager::Pacman => self.tool().arg("-Q"),
            Packager::Apk => self.tool().args(["info", "-v"]),
        }
    }

    /// Takes these packages away and no others, so it fails if another needs one. Their
    /// configuration and data stay.
    pub fn removal(&self, names: &[String]) -> Packages {
        let verb = match self.packager {
            Packager::Apt => "--remove",
            Packager::Dnf | Packager::Zypper => "--erase",
            Packager::Pacman => "-R",
            Packager::Apk => "del",
        };
        let program = self.tool().args([verb, "--"]).args(names);
        let program = program.env("DEBIAN_FRONTEND", "noninteractive");
        Packages::removing(self, names, program)
    }

    /// Installs what the repositories offer under these names.
    pub fn installation(&self, names: &[String]) -> Packages {
        let root = Some(&self.root).filter(|root| *root != "/");
        let program = match self.packager {
            Packager::Apt => Program::new("apt-get")
                .args(["install", "-y", "--no-remove", "--no-install-recommends"])
                .args(["-o", "Dpkg::Options::=--force-confold"])
                .env("DEBIAN_FRONTEND", "noninteractive"),
            Packager::Dnf => {
                (Program::new("dnf").args(["install", "-y"])).option("--installroot", root)
            }
            Packager::Zypper => Program::new("zypper").args(["--non-interactive", "install"]),
            Packager::Pacman => self.tool().arg("-S"),
            Packager::Apk => self.tool().arg("add"),
        };
        Packages::adding(self, names, program.args(names))
    }
}

impl Reading for Installed {
    fn add_to(&self, batch: &mut Batch) {
        self.listing().add_to(batch);
    }

    fn parse(&self, replies: &mut Replies) -> Result<Arc<[Package]>> {
        let output = replies.take()?;
        // pacman also fails, in silence, when nothing is installed.
        if output.status != 0 && (self.packager != Packager::Pacman || !output.stderr.is_empty()) {
            return Err(failure("cannot list the installed packages", &output));
        }
        let package = |line: &str| match self.packager {
            Packager::Pacman => (line.split_once(' ')).map(|(a, b)| Package::installed(a, b)),
            Packager::Apk => {
                let (end, _) = line.rmatch_indices('-').nth(1)?;
                Some(Package::installed(&line[..end], &line[end + 1..]))
            }
            _ => {
                let fields = line.split('\t').map(String::from);
                let (name, architecture, version, status, provides) = fields.collect_tuple()?;
                // rpm lists its keys as packages.
                (name != "gpg-pubkey").then_some(Package {
                    name,
                    architecture,
                    version,
                    status,
                    provides,
                })
            }
        };
        Ok(text(&output.stdout).lines().filter_map(package).collect())
    }
}
