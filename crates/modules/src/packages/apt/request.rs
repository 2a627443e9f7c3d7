//! What to ask of apt-get.

use super::installed::Wanted;
use super::{Apt, State, Upgrade};

impl Apt {
    /// Whether dpkg's database alone cannot tell what there is to do.
    pub(super) fn needs_apt(&self, wanted: &[Wanted]) -> bool {
        let is_open = self.state == State::Present
            && (self.only_upgrade || wanted.iter().any(Wanted::is_pattern));
        is_open || wanted.is_empty() || !matches!(self.state, State::Present | State::Absent)
    }

    /// The arguments of apt-get, for the packages whose positions `is_pending` accepts.
    pub(super) fn request(
        &self,
        wanted: &[Wanted],
        is_pending: impl Fn(usize) -> bool,
    ) -> Option<Vec<String>> {
        let is_everything =
            self.state == State::Latest && wanted.iter().any(|package| package.name == "*");
        let positions = (0..wanted.len()).filter(|index| is_pending(*index));
        let pending = Vec::from_iter(positions.map(|index| &wanted[index]));
        let arguments = Vec::from_iter(pending.iter().map(|package| package.argument));
        let words = match (self.upgrade, self.state) {
            (Upgrade::Dist, _) => vec!["dist-upgrade"],
            (upgrade, _) if upgrade == Upgrade::Safe || is_everything => {
                vec!["upgrade", "--with-new-pkgs"]
            }
            (_, State::Fixed) => [vec!["install", "--fix-broken"], arguments].concat(),
            _ if wanted.is_empty() && self.autoremove => vec!["autoremove"],
            _ if pending.is_empty() => return None,
            (_, State::Absent) => ["remove"]
                .into_iter()
                .chain(pending.iter().map(|package| package.unversioned))
                .collect(),
            (_, State::BuildDep) => [vec!["build-dep"], arguments].concat(),
            _ => [vec!["install"], arguments].concat(),
        };
        Some(words.into_iter().map(String::from).collect())
    }
}
