//! Chooses one version of each collection so that every requirement holds, going back when one fails.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use semver::Version;

use super::Installer;
use super::collection::Collection;
use super::requirements::{CollectionNeed, Origin};
use super::server::{Release, Server};
use super::staging::Staging;
use super::version::Range;
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Place, Result, bail, files, map};

const MOST_TRIES: usize = 10_000;

#[derive(Clone)]
pub enum Choice {
    Installed(Collection),
    /// From git, an archive or a folder.
    Fetched(Collection),
    Published(Rc<Server>, Version),
}

#[derive(Clone)]
struct Demand {
    name: String,
    range: Range,
    server: Option<String>,
    /// The collection that depends on it, unless the user named it.
    by: Option<String>,
    place: Option<Place>,
}

pub type Chosen = IndexMap<String, Choice>;

pub struct Resolver<'a> {
    installer: &'a Installer,
    staging: &'a Staging,
    /// The names of the collections at each address, which is fetched once.
    addresses: HashMap<String, Vec<String>>,
    fetched: HashMap<String, Collection>,
    published: HashMap<String, Vec<Choice>>,
    releases: HashMap<(String, Version), Release>,
    /// The first dead end, which is the one met with the best versions.
    conflict: Option<Error>,
    tries: usize,
}

impl Choice {
    pub fn version(&self) -> &Version {
        match self {
            Choice::Installed(collection) | Choice::Fetched(collection) => &collection.version,
            Choice::Published(_, version) => version,
        }
    }
}

impl<'a> Resolver<'a> {
    pub fn new(installer: &'a Installer, staging: &'a Staging) -> Self {
        Resolver {
            installer,
            staging,
            addresses: HashMap::new(),
            fetched: HashMap::new(),
            published: HashMap::new(),
            releases: HashMap::new(),
            conflict: None,
            tries: 0,
        }
    }

    pub async fn resolve(&mut self, needs: &[CollectionNeed]) -> Result<Chosen> {
        let mut demands = Vec::new();
        for need in needs {
            let made = self.demands(need, None).await;
            demands.extend(self.installer.tolerate(made)?);
        }
        let chosen = self.search(demands, Chosen::new()).await?;
        let unexplained = || Error::new("the collections' requirements conflict");
        chosen.ok_or_else(|| self.conflict.take().unwrap_or_else(unexplained))
    }

    pub async fn release(
        &mut self,
        server: &Server,
        name: &str,
        version: &Version,
    ) -> Result<&Release> {
        let key = (name.to_owned(), version.clone());
        if !self.releases.contains_key(&key) {
            self.releases
                .insert(key.clone(), server.release(name, version).await?);
        }
        Ok(&self.releases[&key])
    }

    async fn search(&mut self, demands: Vec<Demand>, chosen: Chosen) -> Result<Option<Chosen>> {
        self.tries += 1;
        if self.tries > MOST_TRIES {
            let message = format!("found no versions that agree in {MOST_TRIES} tries");
            return Err(Error::new(message).hint("narrow the ranges of versions"));
        }
        let is_broken = |demand: &&Demand| {
            chosen
                .get(&demand.name)
                .is_some_and(|choice| !demand.range.allows(choice.version()))
        };
        if let Some(broken) = demands.iter().find(is_broken) {
            return Ok(self.dead_end(broken, &demands));
        }
        let Some(next) = demands.iter().find(|it| !chosen.contains_key(&it.name)) else {
            return Ok(Some(chosen));
        };
        let own: Vec<_> = demands.iter().filter(|it| it.name == next.name).collect();
        let fits = |choice: &Choice| own.iter().all(|it| it.range.allows(choice.version()));
        // Servers are asked only if what is at hand does not do.
        for ask_servers in [false, true] {
            let choices = if ask_servers {
                self.on_servers(&own).await?
            } else {
                self.at_hand(&own)?
            };
            for choice in choices.into_iter().filter(fits) {
                let mut demands = demands.clone();
                demands.extend(self.dependencies(&next.name, &choice).await?);
                let mut chosen = chosen.clone();
                chosen.insert(next.name.clone(), choice);
                if let Some(done) = Box::pin(self.search(demands, chosen)).await? {
                    return Ok(Some(done));
                }
            }
        }
        Ok(self.dead_end(next, &demands))
    }

    fn dead_end(&mut self, unmet: &Demand, demands: &[Demand]) -> Option<Chosen> {
        let name = &unmet.name;
        let newest = |all: &Vec<Choice>| all.iter().map(Choice::version).take(10).join(", ");
        let mut error = match self.published.get(name).map(newest) {
            Some(none) if none.is_empty() => Error::new(format!(
                "the collection {name} is not on {}",
                self.installer.server_names()
            )),
            Some(some) => Error::new(format!("no version of {name} meets every requirement"))
                .note(format!("the newest are {some}")),
            None => Error::new(format!("no version of {name} meets every requirement")),
        };
        for demand in demands.iter().filter(|demand| demand.name == *name) {
            error = match &demand.by {
                Some(by) => error.note(format!("{by} needs {}", demand.range)),
                None => error
                    .note(format!("you asked for {}", demand.range))
                    .at(demand.place),
            };
        }
        self.conflict.get_or_insert(error);
        None
    }

    fn at_hand(&self, demands: &[&Demand]) -> Result<Vec<Choice>> {
        let (name, installer) = (&demands[0].name, self.installer);
        if let Some(fetched) = self.fetched.get(name) {
            return Ok(vec![Choice::Fetched(fetched.clone())]);
        }
        let is_named = demands.iter().any(|demand| demand.by.is_none());
        if installer.upgrade || installer.is_forced(is_named) {
            return Ok(Vec::new());
        }
        Ok(Vec::from_iter(
            installer.installed(name)?.map(Choice::Installed),
        ))
    }

    /// Newest first, and of equal versions the first server's.
    async fn on_servers(&mut self, demands: &[&Demand]) -> Result<Vec<Choice>> {
        let (name, installer) = (&demands[0].name, self.installer);
        if self.fetched.contains_key(name) {
            return Ok(Vec::new());
        }
        if !self.published.contains_key(name) {
            let servers = match demands.iter().find_map(|demand| demand.server.as_ref()) {
                Some(named) if !installer.servers.is_empty() => {
                    let known = installer.servers.iter().find(|it| it.is_called(named));
                    vec![
                        known
                            .cloned()
                            .map_or_else(|| installer.downloads.at(named), Ok)?,
                    ]
                }
                _ => installer.servers.clone(),
            };
            let mut choices = Vec::new();
            for (number, server) in (1..).zip(&servers) {
                let versions = match server.collection_versions(name).await {
                    Err(error) if number < servers.len() => {
                        let note = format!("the server `{}` is passed over", server.name);
                        kspray_data::warnings::warn(error.note(note));
                        continue;
                    }
                    versions => versions?,
                };
                let server = Rc::new(server.clone());
                let published = |version| Choice::Published(server.clone(), version);
                choices.extend(versions.into_iter().map(published));
            }
            choices.sort_by(|a, b| b.version().cmp(a.version()));
            choices.dedup_by(|a, b| a.version() == b.version());
            self.published.insert(name.clone(), choices);
        }
        let is_wanted = |version: &Version| {
            version.pre.is_empty()
                || installer.prereleases
                || demands.iter().any(|demand| demand.range.pins(version))
        };
        let is_forced = installer.is_forced(demands.iter().any(|demand| demand.by.is_none()));
        let installed = installer.installed(name)?.filter(|_| !is_forced);
        let keeping = |choice: &Choice| match &installed {
            Some(installed) if installed.version == *choice.version() => {
                Choice::Installed(installed.clone())
            }
            _ => choice.clone(),
        };
        let published = self.published[name].iter();
        let wanted = published.filter(|choice| is_wanted(choice.version()));
        Ok(wanted.map(keeping).collect())
    }

    async fn dependencies(&mut self, name: &str, choice: &Choice) -> Result<Vec<Demand>> {
        let written = match choice {
            _ if !self.installer.with_dependencies => Map::new(),
            Choice::Installed(collection) | Choice::Fetched(collection) => {
                collection.dependencies()
            }
            Choice::Published(server, version) => {
                let release = self.release(server, name, version).await?;
                release.dependencies.clone()
            }
        };
        let by = format!("{name} {}", choice.version());
        let mut demands = Vec::new();
        for (name, range) in &written {
            let need = CollectionNeed::new(&map! { "name" => name, "version" => range }.into());
            let need = need.attempt(|| format!("in the dependencies of {by}"))?;
            if matches!(choice, Choice::Published(..)) && matches!(need.origin, Origin::Path(_)) {
                bail!("{by} depends on the path `{name}` on this machine");
            }
            demands.extend(self.demands(&need, Some(by.clone())).await?);
        }
        Ok(demands)
    }

    /// One for each collection that `need` stands for. What has an address is fetched to learn that.
    async fn demands(&mut self, need: &CollectionNeed, by: Option<String>) -> Result<Vec<Demand>> {
        let demand = |name: &String, range: &Range, server: &Option<String>| Demand {
            name: name.clone(),
            range: range.clone(),
            server: server.clone(),
            by: by.clone(),
            place: need.place,
        };
        let address = match &need.origin {
            Origin::Galaxy {
                name,
                range,
                server,
            } => return Ok(vec![demand(name, range, server)]),
            Origin::Git {
                url,
                folder,
                revision,
            } => [url, folder]
                .into_iter()
                .chain(revision)
                .filter(|part| !part.is_empty())
                .join(" "),
            Origin::Url(url) => url.clone(),
            Origin::Path(path) => files::shown(path),
        };
        if !self.addresses.contains_key(&address) {
            let fetching = self.installer.fetch_collections(&need.origin, self.staging);
            let found = fetching
                .await
                .attempt(|| format!("cannot install {address}"));
            let found = found.map_err(|error| error.at(need.place))?;
            let names = found.iter().map(|collection| collection.name.clone());
            self.addresses.insert(address.clone(), names.collect());
            for collection in found {
                self.fetched
                    .entry(collection.name.clone())
                    .or_insert(collection);
            }
        }
        let any = Range::parse("*")?;
        let names = self.addresses[&address].iter();
        Ok(names.map(|name| demand(name, &any, &None)).collect())
    }
}
