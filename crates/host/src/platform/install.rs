//! Puts a bundle's changes in place.
//!
//! Each is unpacked into a private folder inside the nearest folder that exists, and so on the right
//! file system. It gets its owner there, and is then renamed. A new folder moves with all that it holds.

use std::collections::{BTreeMap, BTreeSet};

use super::pack::{self, Member};
use super::steps::Steps;
use super::write::validation;
use super::{EXIT_ON_SIGNALS, for_each_chunk, in_chunks, operand};
use crate::remote::{Session, quote};
use crate::{Backup, Entry, EntryKind as Kind, FileKind, Found, Site};
use kspray_data::Result;

/// Paths by the command that they need, so that each command runs once.
#[derive(Default)]
struct Commands(BTreeMap<String, Vec<String>>);

impl Commands {
    fn add(&mut self, command: String, path: &str) {
        self.0.entry(command).or_default().push(operand(path));
    }

    fn lines(self) -> Vec<String> {
        let lines = |(command, words): (String, _)| in_chunks(&command, words);
        self.0.into_iter().flat_map(lines).collect()
    }
}

impl Steps {
    pub(super) async fn install(
        &mut self,
        site: &Site,
        entries: &[(Entry, Found)],
        validate: Option<&str>,
        backups: &[Backup],
        session: &Session,
    ) -> Result<()> {
        let private = format!("{}-{:012x}", site.mark, fastrand::u64(..1 << 48));
        let stage_in = |folder: &str| format!("{}/{private}", folder.trim_end_matches('/'));
        let mut members = Vec::new();
        let mut moves: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        let [
            mut kept_owners,
            mut same_owners,
            mut extras,
            mut owners,
            mut modes,
            mut closed_folders,
        ] = [(); 6].map(|()| Commands::default());
        let (mut checks, mut old_labels, mut last_touches) = (Vec::new(), Vec::new(), Vec::new());
        let mut new_paths = Commands::default();

        for (end, _) in site.missing.match_indices('/') {
            let name = format!("{}/{}", stage_in(&site.base), &site.missing[..end]);
            members.push(Member {
                name,
                kind: Kind::Directory,
                mode: 0o777 & !site.umask,
                time: None,
            });
        }
        for (entry, found) in entries {
            let (anchor, rest) = site.anchor(&entry.path);
            let staged = format!("{}/{rest}", stage_in(anchor));
            let top = rest.split('/').next().unwrap_or_default();
            moves.entry(anchor).or_default().insert(top.into());
            let is_file = matches!(entry.kind, Kind::File(_));
            let is_folder = matches!(entry.kind, Kind::Directory);
            let (word, old) = (operand(&found.path), found.metadata.as_ref());
            let old = old.filter(|old| is_file && old.kind() == FileKind::File);
            let mut mode = match old {
                Some(old) => entry.attributes.mode_after(old, site.umask),
                None => (entry.mode_if_new)
                    .unwrap_or_else(|| entry.attributes.final_mode(None, is_folder, site.umask)),
            };
            if let Some(old) = old {
                kept_owners.add(format!("keep {}:{}", old.uid, old.gid), &staged);
                let stage = operand(&stage_in(anchor));
                extras.add(format!("ks_inherit_all {stage}"), &found.path);
                old_labels.push(format!("chcon --reference={word} {}", operand(&staged)));
            } else {
                new_paths.add("restorecon -F".into(), &found.path);
            }
            if let Some(who) = entry.attributes.ownership() {
                // Any chown takes capabilities away, so one that changes nothing comes before them.
                match old.is_some_and(|old| !entry.attributes.gives_away(old)) {
                    true => same_owners.add(format!("chown -h -- {who}"), &staged),
                    false => owners.add(format!("chown -h -- {who}"), &staged),
                }
            }
            if is_folder && mode & 0o700 != 0o700 {
                closed_folders.add(format!("chmod {mode:05o}"), &found.path);
                mode |= 0o700;
            } else if old.is_some() || is_file && mode & 0o6000 != 0 {
                // The old file's ACL brings its mode along, and chown clears the set-id bits.
                modes.add(format!("chmod {mode:o}"), &staged);
                mode = 0o600;
            }
            if let (true, Some(command)) = (is_file, validate) {
                let check = validation(command)?;
                checks.push(format!("t={} && {check}", operand(&staged)));
            }
            if is_folder && entry.attributes.mode.is_none() {
                // mkdir would have passed the set-group-id bit on.
                let parent = operand(found.parent());
                last_touches.push(format!("{{ [ ! -g {parent} ] || chmod g+s {word}; }}"));
            }
            last_touches.extend(entry.attributes.label_and_flags(&word));
            members.push(Member {
                name: staged,
                kind: entry.kind.clone(),
                mode,
                time: entry.time(),
            });
        }

        let stages = Vec::from_iter(moves.keys().map(|anchor| operand(&stage_in(anchor))));
        let on_stages = |command: &str| in_chunks(command, stages.iter().cloned()).join(" && ");
        let attempt = format!("cannot write into {}", site.dest);
        let clean = format!(
            "for d in {}; do ks_sweep \"$d\"; done; clean() {{ {}; }}; trap clean EXIT; {EXIT_ON_SIGNALS}",
            itertools::join(moves.keys().map(|anchor| quote(anchor)), " "),
            on_stages("rm -rf")
        );
        let (make, umask) = (on_stages("mkdir"), site.umask);
        let prepare = format!("{clean}; umask 077; {make} && umask {umask:03o}");
        self.shell(&attempt, prepare);
        let (unpack, input) = pack::stream(members, site.packers, session).await?;
        self.feed(&attempt, unpack, input);

        // Only root may give a file away, and Ansible goes on without.
        self.shell(&attempt, r#"keep() { chown "$@" 2>/dev/null || :; }"#);
        for commands in [kept_owners, same_owners, extras, owners, modes] {
            self.shell_each(&attempt, commands.lines());
        }
        self.shell(&attempt, with_selinux(old_labels));
        self.shell_each("failed to validate", checks);
        backups.iter().for_each(|backup| self.back_up(backup));
        for (anchor, names) in moves {
            let (stage, folder) = (stage_in(anchor), quote(anchor));
            let staged = names.iter().map(|name| operand(&format!("{stage}/{name}")));
            let renames = for_each_chunk(staged, |words| format!("mv -f {words} {folder}"));
            self.shell_each(&attempt, renames);
        }
        self.shell(&attempt, "trap - EXIT; clean");
        self.shell(&attempt, with_selinux(new_paths.lines()));
        self.shell_each(&attempt, closed_folders.lines());
        self.shell_each(&attempt, last_touches);
        Ok(())
    }
}

/// Failures do not count: some file systems have one fixed label.
fn with_selinux(commands: Vec<String>) -> String {
    let commands = commands.join("\n");
    format!("if [ -e /sys/fs/selinux/enforce ]; then\n{commands}\n:; fi 2>/dev/null")
}
