//! Corrects what a host says of its paths by those that are planned.

use super::Footing;
use super::paths::{Content, Paths, Planned, Sight, path_of};
use crate::{
    Algorithm, Answer, Described, Details, FileKind, Found, HostPath, Look, Node, Read, Site,
    Source, Status, Survey, Tree,
};

impl Planned {
    /// `of_host` is what the host said, which stands if only attributes change.
    pub(super) fn derive<T>(
        &self,
        of_host: Option<T>,
        footing: &mut Footing,
        from: impl Fn(&Source) -> kspray_data::Result<T>,
    ) -> Option<T> {
        footing.is_guess |= matches!(self.content, Content::Unknown);
        match &self.content {
            Content::Kept => of_host,
            Content::Known(source) => from(source).ok(),
            Content::Unknown => from(&"".into()).ok(),
            Content::Empty => None,
        }
    }

    pub(super) fn checksum(
        &self,
        of_host: Option<String>,
        kind: Algorithm,
        footing: &mut Footing,
    ) -> Option<String> {
        self.derive(of_host, footing, |source| kind.hash(source.open()?))
    }

    fn details(&self) -> Details {
        let time = self.metadata.mtime as f64;
        Details {
            metadata: self.metadata.clone(),
            atime: time,
            mtime: time,
            ctime: time,
            blocks: self.metadata.size.div_ceil(512),
            block_size: 4096,
            device_type: 0,
        }
    }
}

impl Paths {
    /// The same read at the place where planned links lead it.
    pub(super) fn detour(&self, read: &Read, answer: &Answer, home: Option<&str>) -> Option<Read> {
        let moved = |path: &HostPath, follow| {
            let path =
                (path.expanded_in(home)).filter(|path| self.passes_planned_link(path, follow))?;
            Some(HostPath::from(path_of(&self.resolve(&path, follow))))
        };
        Some(match (read, answer) {
            _ if self.is_empty() => return None,
            (Read::Look(look), Answer::Look(found)) => {
                let (given, own, followed) = self.aim(look, found);
                // Contents are read through a link, also by a look that does not follow it.
                let is_there = matches!(self.at(&own), Sight::Unchanged)
                    && self.passes_planned_link(&given, false);
                let stays = is_there && !look.follow;
                let to = if stays { own } else { followed };
                self.passes_planned_link(&given, true).then(|| {
                    Read::Look(Look {
                        path: path_of(&to).into(),
                        inside: None,
                        ..look.clone()
                    })
                })?
            }
            (Read::Status(status), _) => Read::Status(Status {
                path: moved(&status.path, status.follow)?,
                ..status.clone()
            }),
            (Read::Tree(tree), _) => Read::Tree(Tree {
                root: moved(&tree.root, true)?,
                ..tree.clone()
            }),
            (Read::Survey(survey), Answer::Survey(site)) => Read::Survey(Survey {
                dest: moved(&(&site.dest).into(), true)?,
                ..survey.clone()
            }),
            (Read::Content(read), _) => Read::Content(crate::Content(moved(&read.0, true)?)),
            (Read::Exists(read), _) => Read::Exists(crate::Exists(moved(&read.0, true)?)),
            _ => return None,
        })
    }

    pub(super) fn correct(
        &self,
        read: &Read,
        answer: &mut Answer,
        detour: Option<Answer>,
        home: Option<&str>,
        footing: &mut Footing,
    ) {
        if let (Read::Look(look), Answer::Look(found)) = (read, &mut *answer) {
            let detour = match detour {
                Some(Answer::Look(found)) => Some(*found),
                _ => None,
            };
            return self.correct_look(look, found, detour, footing);
        }
        if let Some(mut detour) = detour {
            if let (Answer::Survey(own), Answer::Survey(other)) = (&*answer, &mut detour) {
                other.dest.clone_from(&own.dest);
            }
            *answer = detour;
        }
        let mut sight = |path: &HostPath, follow| {
            let expanded = path.expanded_in(home);
            footing.is_uncorrected |= expanded.is_none();
            let path = expanded.as_deref().unwrap_or(path.as_str());
            footing.is_guess |= self.is_in_new_home(path);
            self.at(&self.resolve(path, follow))
        };
        let is_absent = match (read, answer) {
            (Read::Exists(read), Answer::Exists(exists)) => {
                match sight(&read.0, true) {
                    Sight::Unchanged => {}
                    sight => **exists = matches!(sight, Sight::Planned(_)),
                }
                !**exists
            }
            (Read::Content(read), Answer::Content(bytes)) => {
                match sight(&read.0, true) {
                    Sight::Unchanged => {}
                    Sight::Absent => **bytes = None,
                    Sight::Planned(it) => {
                        **bytes = it.derive(bytes.take(), footing, |it| it.start(u64::MAX))
                    }
                }
                bytes.is_none()
            }
            (Read::Status(read), Answer::Status(described)) => {
                match sight(&read.path, read.follow) {
                    Sight::Unchanged => {}
                    Sight::Absent => **described = None,
                    Sight::Planned(it) => {
                        **described = Some(self.describe(read, it, described.take(), footing))
                    }
                }
                described.is_none()
            }
            (Read::Tree(read), Answer::Tree(nodes)) => {
                let root = read.root.expanded_in(home);
                footing.is_uncorrected |= root.is_none() || read.follow || read.enter_links;
                let root = root.as_deref().unwrap_or(read.root.as_str());
                self.correct_tree(read, root, nodes, footing);
                true
            }
            (Read::Survey(read), Answer::Survey(site)) => self.correct_site(read, site, footing),
            _ => false,
        };
        footing.rests_on_absence |= is_absent;
    }

    fn describe(
        &self,
        read: &Status,
        planned: &Planned,
        old: Option<Described>,
        footing: &mut Footing,
    ) -> Described {
        // Its times and inode are not known.
        footing.is_guess = true;
        let path = read.path.as_str();
        let is_runnable = planned.metadata.mode() & 0o111 != 0;
        let leads_to =
            |target: &String| (target.clone(), path_of(&self.resolve(path, true)).into());
        let (link, checksum) = old.map(|old| (old.link, old.checksum)).unwrap_or_default();
        Described {
            path: path.into(),
            details: planned.details(),
            access: if is_runnable { "rwx" } else { "rw" }.into(),
            link: (planned.link.as_ref().map(leads_to))
                .or(link.filter(|_| planned.metadata.kind() == FileKind::Link)),
            checksum: (read.checksum).and_then(|kind| planned.checksum(checksum, kind, footing)),
            mime: None,
            flags: None,
        }
    }

    fn correct_tree(&self, read: &Tree, root: &str, nodes: &mut Vec<Node>, footing: &mut Footing) {
        let root = self.resolve(root, true);
        footing.is_guess |= (self.backups.iter()).any(|it| it.starts_with(&format!("{root}/")));
        let mut changed = std::collections::HashMap::new();
        for node in std::mem::take(nodes) {
            match self.at(&format!("{root}/{}", node.path)) {
                Sight::Unchanged => nodes.push(node),
                _ => drop(changed.insert(node.path.clone(), node)),
            }
        }
        for (path, planned) in self.inside(&root) {
            let is_beyond = |depth| path.split('/').count() > depth as usize;
            if read.depth.is_some_and(is_beyond) {
                continue;
            }
            let old = changed.remove(path);
            let (link, checksum) = old.map(|it| (it.link, it.checksum)).unwrap_or_default();
            nodes.push(Node {
                checksum: (read.checksums)
                    .and_then(|kind| planned.checksum(checksum, kind, footing)),
                link: planned.link.clone().filter(|_| read.links).or(link),
                ..Node::new(path, planned.details())
            });
        }
        nodes.sort_by(|a, b| a.path.cmp(&b.path));
    }

    /// Says whether an entry is missing.
    fn correct_site(&self, read: &Survey, site: &mut Site, footing: &mut Footing) -> bool {
        let mut lacks_one = false;
        footing.is_guess |= self.is_in_new_home(&site.dest);
        for (path, _) in &read.entries {
            let (name, whole) = (Site::key(path), format!("{}/{path}", site.dest));
            let sight = self.at(&self.resolve(&whole, path.is_empty()));
            if !matches!(sight, Sight::Unchanged) {
                let (sum, link) = (site.sums.remove(&name), site.links.remove(&name));
                site.metadata.remove(&name);
                site.folders.remove(&name);
                if let Sight::Planned(it) = sight {
                    let planned_link = it.link.as_ref().map(|target| format!("{target}\n"));
                    let link = planned_link.or(link);
                    let sum = it.checksum(sum, Algorithm::Sha256, footing);
                    site.sums.extend(sum.map(|sum| (name.clone(), sum)));
                    site.links.extend(link.map(|link| (name.clone(), link)));
                    site.folders
                        .extend(self.has_folder(&whole).then(|| (name.clone(), whole)));
                    site.metadata.insert(name.clone(), it.metadata.clone());
                }
            }
            lacks_one |= !site.metadata.contains_key(&name);
        }
        // The folders on the way, as a look at something in `dest` would count them.
        let mut inside = Found::missing(&format!("{}/-", site.dest), 0);
        inside.missing_parents = site.missing.split('/').filter(|it| !it.is_empty()).count();
        inside.is_blocked = site.is_blocked;
        self.count_missing_parents(&mut inside);
        let parts = Vec::from_iter(site.dest.split('/').filter(|it| !it.is_empty()));
        site.missing = parts[parts.len().saturating_sub(inside.missing_parents)..].join("/");
        site.is_blocked = inside.is_blocked;
        lacks_one
    }
}
