//! Which deltas of paths are still to be taken back.
//!
//! A path went through a chain of states. Where the host is on that chain tells what is left to do,
//! also after a run or an undo was killed. A path that is nowhere on it was changed by someone else.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::reversal::{Item, Reversal};
use kspray_data::Result;
use kspray_host::{
    Attributes, Change, Delta, Direction, Edit, FileKind, Found, Look, Metadata, PathDelta, Time,
    Undoing, Wording,
};

/// `None` is not known, and fits anything.
#[derive(Clone, Default)]
struct State {
    kind: Option<FileKind>,
    /// A file's checksum, or a link's text.
    content: Option<String>,
    mode: Option<u32>,
    owner: Option<String>,
    group: Option<String>,
}

fn content_of(found: &Found) -> Option<String> {
    found.link.clone().or(found.checksum.clone())
}

impl State {
    fn of(metadata: &Metadata, content: Option<String>) -> Self {
        Self {
            kind: Some(metadata.kind()),
            content,
            mode: Some(metadata.mode()),
            owner: Some(metadata.owner.clone()),
            group: Some(metadata.group.clone()),
        }
    }

    fn fits(&self, found: &Found) -> bool {
        let metadata = found.metadata.as_ref();
        let Some(metadata) = metadata.filter(|it| Some(it.kind()) == self.kind) else {
            return self.kind.is_none() && !found.exists();
        };
        let is = |wanted: &Option<String>, name: &String, id: u32| {
            wanted
                .as_ref()
                .is_none_or(|it| it == name || it.parse() == Ok(id))
        };
        (self.content.is_none() || self.content == content_of(found))
            && self.mode.is_none_or(|mode| mode == metadata.mode())
            && is(&self.owner, &metadata.owner, metadata.uid)
            && is(&self.group, &metadata.group, metadata.gid)
    }
}

struct Link<'a> {
    /// Among the machine's items.
    index: usize,
    item: &'a Item<'a>,
    delta: &'a PathDelta,
    /// What the host has kept of the old thing.
    old: Option<Found>,
}

impl Link<'_> {
    /// `earlier` is the state after the delta before it.
    fn states(&self, earlier: &State) -> (State, State) {
        let delta = self.delta;
        let before = match (&self.old, &delta.before) {
            // Only root could give the copy its owner.
            (Some(old), _) => State {
                owner: None,
                group: None,
                ..State::of(&old.metadata.clone().unwrap_or_default(), content_of(old))
            },
            (None, Some(metadata)) => State::of(metadata, earlier.content.clone()),
            (None, None) => State::default(),
        };
        let new = |kind, content| State {
            kind: Some(kind),
            content,
            ..State::default()
        };
        let checksum = || self.item.kept.as_ref().and_then(|it| it.checksum.clone());
        let mut after = match &delta.edit {
            Edit::Remove => State::default(),
            Edit::Attributes | Edit::Times(_) => State {
                // A new owner takes the set-id bits.
                mode: before.mode.filter(|mode| mode & 0o6000 == 0),
                ..before.clone()
            },
            Edit::Folder => new(FileKind::Directory, None),
            Edit::Link(target) => new(FileKind::Link, Some(target.clone())),
            Edit::Write | Edit::Backup | Edit::HardLink(_) => State {
                mode: (before.mode).filter(|mode| {
                    before.kind == Some(FileKind::File)
                        && mode & 0o6000 == 0
                        && delta.edit == Edit::Write
                }),
                ..new(FileKind::File, checksum())
            },
        };
        after.mode = delta.mode.or(after.mode);
        after.owner = delta.owner.clone().or(after.owner);
        after.group = delta.group.clone().or(after.group);
        if !self.item.step.is_done {
            (after.mode, after.owner, after.group) = (None, None, None);
        }
        (before, after)
    }

    /// `None` if the old thing is not kept.
    fn reversal(&self, path: &str) -> Option<(Direction, &'static str, Change)> {
        let (delta, at) = (self.delta, Found::missing(path, 0));
        let remove = |undoing| (Direction::Remove, "remove", Change::Undoing(undoing));
        Some(match (&delta.edit, &delta.before) {
            _ if delta.destroys() => {
                let restore = Undoing::Restore {
                    slot: self.old.as_ref()?.path.clone(),
                    path: path.into(),
                    is_hard: (delta.before.as_ref())
                        .is_some_and(|it| it.kind() == FileKind::File && it.links > 1),
                };
                let direction = if delta.edit == Edit::Remove {
                    Direction::Add
                } else {
                    Direction::Change
                };
                (direction, "restore", Change::Undoing(restore))
            }
            (Edit::Attributes, Some(old)) => {
                let attributes = Attributes {
                    owner: delta.owner.as_ref().map(|_| old.uid.to_string()),
                    group: delta.group.as_ref().map(|_| old.gid.to_string()),
                    mode: (old.kind() != FileKind::Link)
                        .then(|| kspray_host::Mode::Bits(old.mode())),
                    ..Attributes::default()
                };
                let change = Change::Attributes(vec![(at, attributes.into())]);
                (Direction::Change, "restore the mode and owner of", change)
            }
            (Edit::Times(_), Some(old)) => {
                let change = Change::Times {
                    before: at,
                    modified: Some(Time::At(old.mtime)),
                    accessed: Some(Time::At(old.atime)),
                };
                (Direction::Change, "restore the times of", change)
            }
            (Edit::Attributes | Edit::Times(_), None) => return None,
            (Edit::Folder, _) => remove(Undoing::RemoveFolder(path.into())),
            _ => remove(Undoing::RemoveFile(path.into())),
        })
    }
}

impl Reversal {
    pub(super) async fn reverse_paths(&mut self, items: &[Item<'_>]) -> Result<()> {
        let mut chains: BTreeMap<String, Vec<Link>> = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            let Delta::Path(delta) = item.delta else {
                continue;
            };
            // What the host has not logged never began.
            if item.kept.is_none() {
                if item.step.is_done {
                    self.leave(item, &delta.path, "the host has kept nothing of it");
                }
                continue;
            }
            let path = item.all_kept.real_path(item.number, &delta.path);
            let link = Link {
                index,
                item,
                delta,
                old: None,
            };
            chains.entry(path).or_default().push(link);
        }
        let now = self.look_at(&mut chains).await?;
        let removals = chains.iter().flat_map(|(path, chain)| {
            let removals = chain.iter().filter(|link| link.delta.edit == Edit::Remove);
            removals.map(move |link| (path.as_str(), (link.index, link.old.is_some())))
        });
        let removals: HashMap<&str, Vec<(usize, bool)>> = removals.into_group_map();
        for ((path, chain), now) in chains.iter().zip(&now) {
            let above = path
                .match_indices('/')
                .filter_map(|(end, _)| removals.get(&path[..end]));
            self.reverse_chain(path, chain, now, &Vec::from_iter(above.flatten().copied()));
        }
        Ok(())
    }

    /// Finds the old things, and gives what is at each path now.
    async fn look_at(&self, chains: &mut BTreeMap<String, Vec<Link<'_>>>) -> Result<Vec<Found>> {
        let mut looks = Vec::new();
        for (path, chain) in chains.iter() {
            let way = chain[chain.len() - 1].item.step.way;
            looks.push((way, Look::at(path).checksum()));
            for link in chain.iter().filter(|link| link.delta.destroys()) {
                let kept = link.item.kept.clone().unwrap_or_default();
                let slot = kept.slot + if kept.is_shared { &link.delta.path } else { "" };
                looks.push((link.item.step.way, Look::at(slot).checksum()));
            }
        }
        let (mut found, mut now) = (self.probe_each(looks).await?.into_iter(), Vec::new());
        for chain in chains.values_mut() {
            now.extend(found.next());
            for link in chain.iter_mut().filter(|link| link.delta.destroys()) {
                link.old = found.next().filter(Found::exists);
            }
        }
        Ok(now)
    }

    /// `removals` took a folder above the path away: each one's index, and whether the folder is kept.
    fn reverse_chain(
        &mut self,
        path: &str,
        chain: &[Link],
        now: &Found,
        removals: &[(usize, bool)],
    ) {
        let lost = removals.iter().filter(|it| !it.1).map(|it| it.0).max();
        let chain = &chain[chain.partition_point(|link| Some(link.index) < lost)..];
        let (mut state, mut due) = (State::default(), None);
        for (position, link) in chain.iter().enumerate() {
            let (before, after) = link.states(&state);
            let next = chain.get(position + 1).map_or(usize::MAX, |it| it.index);
            let went_with_its_folder = removals.iter().any(|it| (link.index..next).contains(&it.0));
            // A folder that is there again, or only half gone, is filled up.
            let can_fill =
                link.delta.edit == Edit::Remove && now.is_directory() && before.kind == now.kind();
            if after.fits(now) || can_fill || went_with_its_folder && !now.exists() {
                due = Some(position + 1);
            } else if before.fits(now)
                && (position > 0 || due.is_none())
                && link.delta.before.is_some() == now.exists()
            {
                due = Some(position);
            } else if position == 0 && link.delta.edit == Edit::Folder && !link.item.step.is_done {
                // A file was in the way.
                due = Some(0);
            }
            state = after;
        }
        let Some(last) = chain.last() else { return };
        let Some(due) = due else {
            return self.conflict(last.item, path);
        };
        (chain[due..].iter()).for_each(|link| self.pass_over(link.index, link.item));
        // The steps on the way to what is put back whole, or taken away, are not worth showing.
        let is_whole = |link: &Link| {
            link.old.is_some() || link.delta.before.is_none() && link.delta.edit != Edit::Remove
        };
        let first_whole = chain[..due].iter().position(is_whole).unwrap_or(usize::MAX);
        for (position, link) in chain[..due].iter().enumerate() {
            let is_slight = matches!(link.delta.edit, Edit::Attributes | Edit::Times(_));
            let reversal = link.reversal(path);
            if reversal.is_none() {
                self.pass_over(link.index, link.item);
            }
            match reversal {
                Some((direction, verb, change)) => {
                    let text = (position <= first_whole).then(|| format!("{verb} {path}"));
                    let wording = text.map(|text| Wording { direction, text });
                    self.act(link.index, link.item, wording, change);
                }
                None if is_slight || position > first_whole => {}
                None if link.item.step.is_secret => {
                    self.leave(link.item, path, "what `no_log` tasks replace is not kept")
                }
                None => self.leave(link.item, path, "the host had no room to keep the old one"),
            }
        }
        if due > 0
            && removals.is_empty()
            && chain[0].delta.edit == Edit::Folder
            && chain[0].delta.before.is_none()
        {
            self.expect_gone(last.item, path);
        }
    }
}
