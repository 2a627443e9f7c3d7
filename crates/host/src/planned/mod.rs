//! A host as a plan's changes would leave it. Reads still go to the host, and are corrected here.

mod accounts;
mod look;
mod observed;
mod path_reads;
mod paths;
mod services;

use std::collections::HashMap;

use crate::{Answer, Answers, Delta, Installed, Package, Packager, Read, Reads};
pub use observed::{Observation, observations};
pub use paths::Identity;

#[derive(Default)]
pub struct Overlay {
    paths: paths::Paths,
    services: services::Services,
    accounts: accounts::Accounts,
    /// By name, with the version. `None` is removed.
    packages: HashMap<Installed, HashMap<String, Option<String>>>,
}

/// How far corrected answers can be trusted.
#[derive(Clone, Copy, Default)]
pub struct Footing {
    /// They rest on something being absent or as it is, which a package or a service may alter.
    pub rests_on_absence: bool,
    /// One comes from shell text, which planned changes cannot correct.
    pub is_uncorrected: bool,
    /// One holds something that only the host will know, such as a new user's number.
    pub is_guess: bool,
}

impl Footing {
    pub const UNCORRECTED: Self = Self {
        rests_on_absence: false,
        is_uncorrected: true,
        is_guess: false,
    };
}

impl Overlay {
    /// `identity` makes the change, and owns what is new.
    pub fn add(&mut self, delta: &Delta, identity: &Identity) {
        match delta {
            Delta::Path(delta) => self.paths.add(delta, identity),
            Delta::Service { name, turn, .. } => self.services.add(name, *turn),
            Delta::User(change) => {
                if let Some(home) = self.accounts.add_user(change) {
                    self.paths.add_home(&home, &change.name);
                }
            }
            Delta::Group(change) => self.accounts.add_group(change),
            Delta::Packages(change) => {
                let known = self.packages.entry(change.database.clone()).or_default();
                for name in &change.adds {
                    known.insert(name.clone(), Some(String::new()));
                }
                for (name, version) in &change.foreseen {
                    known.insert(name.clone(), Some(version.clone()));
                }
                known.extend(change.removes.iter().map(|name| (name.clone(), None)));
            }
            Delta::Reload { .. } | Delta::Foretold(_) | Delta::Opaque(_) => {}
        }
    }

    /// What it has learnt of the host stays.
    pub fn forget_changes(&mut self) {
        self.paths.forget_changes();
        (self.services, self.accounts, self.packages) = Default::default();
    }

    /// Notes what these answers show of the ways to their paths.
    pub fn learn(&mut self, answers: &Answers) {
        for answer in &answers.0 {
            match answer {
                Answer::Look(found) => {
                    (found.alias.iter()).for_each(|(folder, real)| self.paths.learn(folder, real));
                    if let Some(target) = &found.link {
                        self.paths.learn_link(&found.unresolved, target);
                    }
                }
                Answer::Survey(site) => {
                    if let Some(near) = site.dest.trim_end_matches('/').strip_suffix(&site.missing)
                    {
                        self.paths.learn(near, &site.base);
                    }
                    for (path, real) in &site.folders {
                        self.paths.learn(&format!("{}/{path}", site.dest), real);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether an earlier change has made this folder.
    pub fn has_folder(&self, path: &str) -> bool {
        self.paths.has_folder(path)
    }

    /// Whether no folder can be made here.
    pub fn is_blocked(&self, path: &str) -> bool {
        self.paths.is_blocked(path)
    }

    /// Whether a planned change touches this path.
    pub fn touches(&self, path: &str) -> bool {
        self.paths.touches(path)
    }

    /// For each read, the one to make as well if a planned link leads it elsewhere.
    /// `home` is that of the user who reads, if it is known.
    pub fn detours(
        &self,
        reads: &Reads,
        answers: &Answers,
        home: Option<&str>,
    ) -> Vec<Option<Read>> {
        let each = reads.list.iter().zip(&answers.0);
        each.map(|(read, answer)| self.paths.detour(read, answer, home))
            .collect()
    }

    /// `detoured` answers the `detours`.
    pub fn correct(
        &self,
        reads: &Reads,
        answers: &mut Answers,
        detours: &[Option<Read>],
        mut detoured: Answers,
        home: Option<&str>,
    ) -> Footing {
        let mut footing = Footing::default();
        for ((read, answer), detour) in reads.list.iter().zip(&mut answers.0).zip(detours) {
            let detour = detour.as_ref().and_then(|_| detoured.0.pop_front());
            match (read, answer) {
                (Read::ServiceState(read), Answer::ServiceState(service)) => {
                    footing.rests_on_absence = true;
                    let unit_file = self.paths.unit_file(&read.name);
                    (self.services).correct(read, service, unit_file, self.coming_packager());
                }
                (Read::Installed(read), Answer::Installed(all)) => {
                    footing.rests_on_absence = true;
                    if let Some(planned) = self.packages.get(read) {
                        let kept = all.iter().filter(|it| !planned.contains_key(&it.name));
                        let added = planned.iter().filter_map(|(name, version)| {
                            Some(Package::installed(name, version.as_ref()?))
                        });
                        **all = kept.cloned().chain(added).collect();
                    }
                }
                (Read::Rows(read), Answer::Rows(rows)) => {
                    footing.is_guess |= self.accounts.correct(read, rows);
                    footing.rests_on_absence |= rows.is_empty() || read.key.is_none();
                }
                (Read::Which(_), Answer::Which(path)) => footing.rests_on_absence |= path.is_none(),
                (Read::Matches(_) | Read::Program(_) | Read::Shell(_), _) => {
                    footing.is_uncorrected = true
                }
                (read, answer) => self.paths.correct(read, answer, detour, home, &mut footing),
            }
        }
        footing
    }

    /// The manager that is going to install something.
    fn coming_packager(&self) -> Option<Packager> {
        let mut installing = (self.packages.iter()).filter(|it| it.1.values().any(Option::is_some));
        installing.next().map(|(database, _)| database.packager)
    }
}
