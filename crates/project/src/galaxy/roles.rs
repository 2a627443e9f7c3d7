//! Installing roles, and then the roles that they depend on.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Installer;
use super::requirements::{RoleNeed, is_url};
use super::staging::{self, Staging};
use crate::inventory::Record;
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Result, Value, bail, files, warnings, yaml};

/// Ansible's record of an install.
const RECEIPT: &str = "meta/.galaxy_install_info";

impl Installer {
    pub async fn install_roles(&self, named: Vec<RoleNeed>) -> Result<()> {
        let mut waiting: VecDeque<_> = named.into_iter().map(|need| (need, true)).collect();
        let mut seen = HashSet::new();
        while let Some((need, is_named)) = waiting.pop_front() {
            if !seen.insert(need.name.clone()) {
                continue;
            }
            let installed = self.install_role(&need, is_named).await;
            let installed =
                installed.attempt(|| format!("cannot install the role `{}`", need.name));
            let dependencies = self.tolerate(installed.map_err(|error| error.at(need.place)))?;
            waiting.extend(dependencies.into_iter().map(|need| (need, false)));
        }
        Ok(())
    }

    /// Returns what it depends on.
    async fn install_role(&self, need: &RoleNeed, is_named: bool) -> Result<Vec<RoleNeed>> {
        let destination = self.roles_folder.join(&need.name);
        let shown = files::shown(&destination);
        if destination.exists() && meta_file(&destination, "main").is_none() {
            bail!("{shown} exists, and is not a role with a meta/main.yml");
        }
        if destination.exists() && !self.is_forced(is_named) {
            self.report_present(need, &destination);
        } else {
            let staging = Staging::within(&self.roles_folder)?;
            let (fetched, version) = self.fetch_role(need, &staging).await?;
            let role = role_in(&fetched).attempt(|| "it has no meta/main.yml")?;
            staging::refuse_links_out_of(&role)?;
            let receipt = kspray_data::map! {
                "install_date" => jiff::Timestamp::now().strftime("%a %b %e %T %Y").to_string(),
                "version" => version.as_str(),
            };
            std::fs::write(role.join(RECEIPT), yaml::to_block(&receipt.into(), 2, true))?;
            staging.install(&role, &destination)?;
            let title = titled(&need.name, &version);
            (self.say)(&format!("{title} was installed to {shown}"));
        }
        if self.with_dependencies {
            dependencies(&destination)
        } else {
            Ok(Vec::new())
        }
    }

    fn report_present(&self, need: &RoleNeed, folder: &Path) {
        let present = installed_version(folder).unwrap_or_default();
        let message = format!("{} is already installed", titled(&need.name, &present));
        match &need.version {
            Some(wanted) if *wanted != present => {
                let hint = format!("to change it to {wanted}, add --force");
                warnings::warn(Error::new(message).at(need.place).hint(hint));
            }
            _ => (self.say)(&message),
        }
    }

    /// A folder that holds the role, and its version.
    async fn fetch_role(&self, need: &RoleNeed, staging: &Staging) -> Result<(PathBuf, String)> {
        let (source, version) = (need.source.as_str(), need.version.as_deref());
        let path = files::expand_home(source);
        let folder = if need.is_git {
            let clone = staging.clone_git(source, version)?;
            if self.keep_git {
                clone
            } else {
                staging.export_git(&clone)?
            }
        } else if is_url(source) {
            staging.unpack(&self.downloads.download(source).await?)?
        } else if let Some(path) = source
            .strip_prefix("file://")
            .map(Path::new)
            .or(path.is_file().then_some(path.as_path()))
        {
            staging.unpack(&files::read(path)?)?
        } else {
            let Some((owner, name)) = source.rsplit_once('.').filter(|_| !source.contains('/'))
            else {
                let message = format!("`{source}` is not `owner.role`, an archive or an address");
                return Err(Error::new(message).hint("for a repository, add `scm: git`"));
            };
            for server in &self.servers {
                if let Some((version, url)) = server.find_role(owner, name, version).await? {
                    return Ok((staging.unpack(&server.download(&url).await?)?, version));
                }
            }
            bail!("`{source}` is not on {}", self.server_names());
        };
        Ok((folder, version.unwrap_or_default().to_owned()))
    }

    pub(super) fn server_names(&self) -> String {
        match &self.servers[..] {
            [] => "this machine".into(),
            servers => itertools::join(servers.iter().map(|server| &server.name), " or "),
        }
    }
}

fn titled(name: &str, version: &str) -> String {
    if version.is_empty() {
        name.into()
    } else {
        format!("{name} ({version})")
    }
}

pub(super) fn installed_version(role: &Path) -> Option<String> {
    let receipt = yaml::load(&role.join(RECEIPT), &Keyring::default()).ok()?;
    super::version::written_in(&receipt)
}

pub(super) fn meta_file(role: &Path, stem: &str) -> Option<PathBuf> {
    ["yml", "yaml"]
        .iter()
        .map(|ending| role.join(format!("meta/{stem}.{ending}")))
        .find(|path| path.is_file())
}

/// The topmost role. Those below it are its tests' own.
fn role_in(folder: &Path) -> Option<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let folders = entries.flatten().filter(|entry| entry.file_type().is_dir());
    let roles = folders.filter(|entry| meta_file(entry.path(), "main").is_some());
    roles
        .min_by_key(|entry| entry.depth())
        .map(|entry| entry.into_path())
}

fn dependencies(role: &Path) -> Result<Vec<RoleNeed>> {
    let read = |stem| {
        meta_file(role, stem).map_or(Ok(Value::Null), |path| {
            yaml::load(&path, &Keyring::default())
        })
    };
    let (main, more) = (read("main")?, read("requirements")?);
    let further = more.as_list().unwrap_or(more.items("roles"));
    let entries = main.items("dependencies").iter().chain(further);
    let needs = entries.map(RoleNeed::new).collect::<Result<Vec<_>>>()?;
    Ok(needs.into_iter().filter(RoleNeed::is_published).collect())
}
