//! Corrects a `Look`, which may lead through links of the host and of the plan.

use super::Footing;
use super::paths::{Content, Paths, Planned, Sight, key, path_of};
use crate::{Algorithm, FileKind, Found, Look, Metadata};

impl Paths {
    /// The path that a `Look` names, where that is, and where a link there leads.
    pub(super) fn aim(&self, look: &Look, found: &Found) -> (String, String, String) {
        let mut given = found.unresolved.clone();
        if let Some(name) = &look.inside
            && self.has_folder(&given)
        {
            given = format!("{}/{name}", given.trim_end_matches('/'));
        }
        let own = self.resolve(&given, false);
        // The host has followed its own links further than they are known here.
        let is_followed = found.link.is_some() && found.path != found.unresolved;
        let followed = match self.resolve(&given, true) {
            to if is_followed
                && !self.passes_planned_link(&given, true)
                && matches!(self.at(&to), Sight::Unchanged) =>
            {
                self.resolve(&found.path, true)
            }
            to => to,
        };
        (given, own, followed)
    }

    pub(super) fn correct_look(
        &self,
        look: &Look,
        found: &mut Found,
        detour: Option<Found>,
        footing: &mut Footing,
    ) {
        if !self.is_empty() {
            let (given, own, followed) = self.aim(look, found);
            footing.is_guess |= self.is_in_new_home(&given) || self.is_endless(&given);
            let own_link = found.link.take();
            let own_metadata = found.metadata.clone();
            if let Some(detour) = detour {
                *found = detour;
            }
            found.link = match self.at(&own) {
                Sight::Unchanged if self.passes_planned_link(&given, false) => found.link.take(),
                Sight::Unchanged
                | Sight::Planned(Planned {
                    content: Content::Kept,
                    ..
                }) => own_link,
                Sight::Absent => None,
                Sight::Planned(it) => it.link.clone(),
            };
            let leads_nowhere = match self.at(&followed) {
                Sight::Unchanged => found.kind().is_none_or(|kind| kind == FileKind::Link),
                sight => matches!(sight, Sight::Absent),
            };
            let stays = !look.follow || leads_nowhere && !look.follows_to_nowhere;
            // A module names the path as the host would: only a link at its end is followed.
            let at = if stays || followed == own {
                &own
            } else {
                &followed
            };
            if *at == own {
                found.path.clone_from(&given);
            } else if !matches!(self.at(&own), Sight::Unchanged)
                || !matches!(self.at(at), Sight::Unchanged)
            {
                found.path = path_of(at).into();
            }
            found.unresolved.clone_from(&given);
            match self.at(at) {
                // The host's own link, whose metadata may be those of what it leads to.
                Sight::Unchanged
                    if found.link.is_some()
                        && stays
                        && !self.passes_planned_link(&given, false) =>
                {
                    let link = |it: Metadata| Metadata {
                        raw_mode: 0o120777,
                        ..it
                    };
                    found.metadata = own_metadata.map(link);
                }
                Sight::Unchanged => {}
                Sight::Absent => found.metadata = None,
                Sight::Planned(it) => found.metadata = Some(it.metadata.clone()),
            }
            match self.at(&followed) {
                Sight::Unchanged => {}
                Sight::Absent => (found.checksum, found.content) = (None, None),
                Sight::Planned(it) => {
                    if look.checksum {
                        found.checksum =
                            it.checksum(found.checksum.take(), Algorithm::Sha1, footing);
                    }
                    if let Some(limit) = look.content_limit {
                        found.content =
                            it.derive(found.content.take(), footing, |it| it.start(limit));
                    }
                }
            }
            self.count_missing_parents(found);
        }
        footing.rests_on_absence |= !found.exists();
    }

    pub(super) fn count_missing_parents(&self, found: &mut Found) {
        let (of_host, was_blocked) = (found.missing_parents, found.is_blocked);
        (found.missing_parents, found.is_blocked) = (0, false);
        if found.exists() {
            return;
        }
        let path = key(&found.path);
        for (index, (end, _)) in path.rmatch_indices('/').enumerate() {
            let [own, led_to] =
                [false, true].map(|follow| self.at(&self.resolve(path_of(&path[..end]), follow)));
            let is_folder = match led_to {
                Sight::Planned(it) => it.metadata.kind() == FileKind::Directory,
                Sight::Absent => false,
                Sight::Unchanged => index >= of_host,
            };
            if is_folder {
                return;
            }
            found.missing_parents += 1;
            found.is_blocked = match own {
                Sight::Planned(_) => true,
                Sight::Absent => false,
                // A link of the host's, if the plan takes away what it leads to.
                Sight::Unchanged => was_blocked && index + 1 == of_host || index >= of_host,
            };
            if matches!(own, Sight::Planned(_)) {
                return;
            }
        }
    }
}
