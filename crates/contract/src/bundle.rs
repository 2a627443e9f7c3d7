//! Many files as one probe of checksums and one tar stream of those that differ.

use std::collections::BTreeMap;

use super::extras::read_extras;
use super::{Context, Diff, Outcome, Plan};
use kspray_data::{Result, Value, bail, map};
use kspray_host::{
    Algorithm, Attributes, Backup, Change, Entry, EntryKind as Kind, FileKind, Found, HostPath,
    Look, Site, Sought, Source, Survey, Time,
};

pub struct Bundle {
    dest: HostPath,
    entries: Vec<Entry>,
    pub options: Options,
}

#[derive(Default)]
pub struct Options {
    /// For the folders below `dest` that lead to an entry, if they have to be made.
    pub new_folders: Attributes,
    /// Leaves alone every file and link that exists.
    pub keep_existing: bool,
    /// Makes nothing new.
    pub existing_only: bool,
    /// Takes a file with the entry's size and time for the same, without a checksum.
    pub trust_times: bool,
    /// Shows content in diffs. Otherwise a diff only names the file.
    pub show_content: bool,
    pub backup: bool,
    pub validate: Option<String>,
}

impl Bundle {
    /// `dest` is made if it is missing.
    pub fn new(dest: impl Into<HostPath>) -> Self {
        Self {
            dest: dest.into(),
            entries: Vec::new(),
            options: Options::default(),
        }
    }

    /// Of two entries for one path, the later counts.
    #[expect(clippy::should_implement_trait)]
    pub fn add(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    pub fn extend(mut self, entries: impl IntoIterator<Item = Entry>) -> Self {
        self.entries.extend(entries);
        self
    }

    /// One round trip if nothing differs, else two. The field `changed_files` lists the entries that did.
    pub async fn send(self, context: &Context) -> Result<Outcome> {
        self.plan(context).await?.apply(context).await
    }

    pub async fn plan(self, context: &Context) -> Result<Plan> {
        let entries = complete(self.entries, &self.options.new_folders)?;
        let sought = |entry: &Entry| (entry.path.clone(), sought(entry, &self.options));
        let survey = Survey {
            dest: self.dest,
            entries: entries.values().map(sought).collect(),
        };
        let site = context.probe(&survey).await?;
        let (mut plan, mut changes, mut changed) = (Plan::new(), Vec::new(), Vec::new());
        let mut all = Vec::from_iter(entries.into_values().map(|it| (site.found(&it), it)));
        let wanted = all
            .iter_mut()
            .map(|(found, entry)| (found, &entry.attributes));
        read_extras(wanted.collect(), context).await?;
        for (found, entry) in all {
            if if found.exists() {
                self.options.keep_existing
            } else {
                self.options.existing_only
            } {
                continue;
            }
            let is_in_place = is_in_place(&entry, &found, &site, &self.options).await?;
            let is_adjusted =
                is_in_place && !entry.only_if_new && adjust(&mut plan, &entry, &found);
            if (is_adjusted || !is_in_place) && !entry.only_if_new {
                changed.push(Value::from(if entry.path.is_empty() {
                    "."
                } else {
                    &entry.path
                }));
            }
            if !is_in_place {
                changes.push((entry, found));
            }
        }
        if context.diff {
            add_diffs(&mut plan, &changes, self.options.show_content, context).await?;
        }
        plan.outcome.fields = map! { "dest" => &site.dest, "changed_files" => changed };
        if !changes.is_empty() {
            let backed_up = changes.iter().filter(|_| self.options.backup);
            let backups =
                Vec::from_iter(backed_up.filter_map(|(_, old)| Backup::of(old, &old.path)));
            if let Some(backup) = backups.last() {
                plan.field("backup_file", &backup.to);
            }
            plan.add(Change::Bundle {
                site,
                entries: changes,
                validate: self.options.validate,
                backups,
            });
        }
        Ok(plan)
    }
}

/// The entries by their clean paths, with every folder that leads to one. A folder sorts before its content.
fn complete(given: Vec<Entry>, new_folders: &Attributes) -> Result<BTreeMap<String, Entry>> {
    let mut entries = BTreeMap::new();
    for mut entry in given {
        entry.path = entry.clean_path()?;
        entries.insert(entry.path.clone(), entry);
    }
    let paths: Vec<String> = entries.keys().cloned().collect();
    for path in &paths {
        for parent in path.match_indices('/').map(|(end, _)| &path[..end]) {
            let implied = || {
                Entry::directory(parent)
                    .attributes(new_folders.clone())
                    .only_if_new()
            };
            if !matches!(
                entries.entry(parent.into()).or_insert_with(implied).kind,
                Kind::Directory
            ) {
                bail!("`{path}` lies inside `{parent}`, which is not a directory");
            }
        }
    }
    if !matches!(
        entries
            .entry(String::new())
            .or_insert_with(|| Entry::directory("").only_if_new())
            .kind,
        Kind::Directory
    ) {
        bail!("a file or link needs a path");
    }
    Ok(entries)
}

fn sought(entry: &Entry, options: &Options) -> Sought {
    match (&entry.kind, entry.stamp()) {
        (Kind::Directory, _) => Sought::Folder,
        (Kind::Link(_), _) => Sought::Link,
        (Kind::File(source), Some(time)) => Sought::ChecksumUnless {
            size: source.size().unwrap_or_default(),
            time,
        },
        _ if options.trust_times || options.keep_existing => Sought::Nothing,
        _ => Sought::Checksum,
    }
}

async fn is_in_place(entry: &Entry, found: &Found, site: &Site, options: &Options) -> Result<bool> {
    let Some(metadata) = &found.metadata else {
        return Ok(false);
    };
    Ok(match &entry.kind {
        Kind::Directory if site.real_folder(&entry.path).is_some() => true,
        Kind::Directory => bail!("{} is not a directory that can be entered", found.path),
        _ if found.is_directory() => bail!("cannot write {}: it is a directory", found.path),
        Kind::Link(target) => found.link.as_ref() == Some(target),
        Kind::File(source)
            if metadata.kind() != FileKind::File || metadata.size != source.size()? =>
        {
            false
        }
        Kind::File(source) => match (&found.checksum, &entry.sha256) {
            (None, _) => {
                (options.trust_times || entry.stamp().is_some())
                    && entry.time() == Some(metadata.mtime)
            }
            (Some(there), Some(known)) => there == known,
            (Some(there), None) => *there == source.checksum(Algorithm::Sha256).await?,
        },
    })
}

/// Corrects the attributes of an entry whose content is right, and says whether any were wrong.
fn adjust(plan: &mut Plan, entry: &Entry, found: &Found) -> bool {
    let is_file = matches!(entry.kind, Kind::File(_));
    let time = entry.mtime.filter(|time| {
        is_file
            && found
                .metadata
                .as_ref()
                .is_some_and(|there| there.mtime != *time)
    });
    if let Some(time) = time.map(Time::At) {
        plan.add(Change::Times {
            before: found.clone(),
            modified: Some(time),
            accessed: Some(time),
        });
    }
    plan.set_attributes(found, &entry.attributes) || time.is_some()
}

async fn add_diffs(
    plan: &mut Plan,
    changes: &[(Entry, Found)],
    show_content: bool,
    context: &Context,
) -> Result<()> {
    let look = |(_, found): &(Entry, Found)| {
        let is_read = show_content && found.kind() == Some(FileKind::File);
        is_read.then(|| Look::at(&found.path).content_up_to(Source::diff_limit() + 1))
    };
    let olds = context
        .probe(&changes.iter().map(look).collect::<Vec<_>>())
        .await?;
    for ((entry, found), old) in changes.iter().zip(olds) {
        let before =
            map! { "state" => found.metadata.as_ref().map_or("absent", |there| there.state()) };
        match &entry.kind {
            Kind::File(source) => {
                let source = if show_content {
                    source.clone().loaded_if_small()?
                } else {
                    Source::Secret([].into())
                };
                let before = old.as_ref().map_or(&[][..], Found::bytes);
                plan.diff(Diff::of_content(&found.path, before, &source));
            }
            Kind::Directory => {
                plan.diff_properties(&found.path, &before, &map! { "state" => "directory" })
            }
            Kind::Link(target) => plan.diff_properties(
                &found.path,
                &before,
                &map! { "state" => "link", "src" => target },
            ),
        }
    }
    Ok(())
}
