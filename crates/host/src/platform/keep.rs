//! Keeps what a change destroys on its own host, and puts it back. See keep.sh.
//!
//! A run's folder has a `log`, with a line `NUMBER CHECKSUM SLOT` for each delta that has begun and
//! `undone NUMBER` for each that was taken back. The line comes after the copy, and before the change.
//! `places` has the folders that were reached through a link or by a relative path.

use itertools::Itertools;

use super::steps::Steps;
use super::{Batch, Reading, Replies, for_each_chunk, operand, printf, stage_in};
use crate::remote::{Output, Session, quote};
use crate::{
    Algorithm, Change, Delta, FileKind, Filling, FindKept, Found, Keep, Kept, PathDelta, Source,
    Undoing,
};
use kspray_data::Result;
use kspray_data::checksum::sha1;
use kspray_data::python::from_bytes;

pub(super) const LIBRARY: &str = include_str!("keep.sh");

/// Less than this is kept without measuring, but for every `RECHECK`th delta.
const SMALL: u64 = 256 << 10;
const RECHECK: u64 = 64;

/// From this many files on, one `cp` keeps them all.
const MANY: usize = 4;

/// A larger file is sent while it is still being hashed.
const HASHED_FIRST: u64 = 64 << 20;

/// The line with such a file's checksum. Until it comes, the log has one that no content fits.
pub(super) struct LateNote {
    folder: String,
    number: u64,
    slot: String,
    content: Source,
}

impl LateNote {
    pub(super) async fn send(&self, session: &Session) -> Result<Output> {
        let (folder, number, slot) = (&self.folder, self.number, &self.slot);
        let checksum = self.content.checksum(Algorithm::Sha1).await?;
        let script = format!("ks_note {folder} '{number} {checksum} {slot}' -");
        session.using(LIBRARY).script(&script).await
    }
}

fn may_keep(size: Option<u64>, word: &str) -> String {
    match size {
        None => format!("ks_may_keep unknown {word}"),
        Some(..SMALL) => "ks_may_keep small".into(),
        Some(bytes) => format!("ks_may_keep {}", bytes >> 10),
    }
}

impl PathDelta {
    fn old_size(&self) -> Option<u64> {
        let old = self.before.as_ref()?;
        (old.kind() != FileKind::Directory).then_some(old.size)
    }

    fn has_other_names(&self) -> bool {
        (self.before.as_ref()).is_some_and(|old| old.kind() == FileKind::File && old.links > 1)
    }

    /// `cp --parents` must stay inside its folder.
    fn can_share_a_slot(&self) -> bool {
        let is_plain = self.path.starts_with('/') && !self.path.contains("/..");
        is_plain && self.old_size().is_some() && !self.has_other_names()
    }
}

impl Steps {
    /// Adds what comes before the change, and gives what comes after it. Neither can fail it.
    pub(super) async fn keep(&mut self, change: &Change, keep: &mut Keep) -> Result<String> {
        let deltas = Vec::from_iter((keep.first..).zip(change.deltas()));
        let first = keep.first;
        keep.first += deltas.len() as u64;
        let is_kept = |delta: &PathDelta| delta.destroys() && !keep.is_secret;
        let shared = deltas.iter().filter_map(|(_, delta)| match delta {
            Delta::Path(delta) if is_kept(delta) && delta.can_share_a_slot() => Some(delta),
            _ => None,
        });
        let shared = Some(shared.collect_vec()).filter(|all| all.len() >= MANY);
        let (mut commands, mut log, mut later) = (Vec::new(), String::new(), Vec::new());
        if first / RECHECK != keep.first / RECHECK {
            commands.push("[ ! -e \"$ks_kept/room\" ] || ks_recheck".into());
        }
        if let Some(shared) = &shared {
            let size = shared.iter().filter_map(|delta| delta.old_size()).sum();
            let words = shared
                .iter()
                .map(|delta| quote(&format!(".{}", delta.path)));
            let copies = for_each_chunk(words, |words| format!("ks_keep_all all{first} {words}"));
            let may_keep = may_keep(Some(size), "");
            commands.push(format!("if {may_keep}; then {}; fi", copies.join("\n")));
        }
        for (number, delta) in &deltas {
            let (mut checksum, mut slot) = ("-".to_owned(), number.to_string());
            match delta {
                Delta::Path(delta) => {
                    let word = operand(&delta.path);
                    if is_kept(delta) && shared.is_some() && delta.can_share_a_slot() {
                        slot = format!("all{first}");
                    } else if is_kept(delta) {
                        let hard = if delta.has_other_names() { "hard" } else { "" };
                        let may_keep = may_keep(delta.old_size(), &word);
                        commands.push(format!(
                            r#"{may_keep} && ks_clone {word} "$ks_kept/{slot}" {hard}"#
                        ));
                    }
                    match &delta.content {
                        Some(Filling::Sent(new)) if new.size()? > HASHED_FIRST => {
                            checksum = "pending".into();
                            self.late_notes.push(LateNote {
                                folder: keep.folder.to_string(),
                                number: *number,
                                slot: slot.clone(),
                                content: new.clone(),
                            });
                        }
                        Some(Filling::Sent(new)) => checksum = new.checksum(Algorithm::Sha1).await?,
                        Some(_) => later.push(format!(
                            r#"s=$(sha1sum <{word}) && echo "{number} ${{s%% *}} {slot}" >>"$ks_kept/log""#
                        )),
                        None => {}
                    }
                }
                Delta::User(change) if let Some(before) = &change.before => {
                    match change.after.as_ref().map(|after| &after.hash) {
                        Some(None) => continue,
                        Some(Some(new)) => checksum = sha1(new.as_bytes()),
                        None => {}
                    }
                    let old = before.hash.iter().filter(|_| !keep.is_secret);
                    commands.extend(
                        old.map(|it| format!(r#"{} >"$ks_kept/{slot}""#, printf(it.as_bytes()))),
                    );
                }
                _ => continue,
            }
            log += &format!("{number} {checksum} {slot}\n");
        }
        let parent = |path: &str| operand(Found::missing(path, 0).parent());
        let folders = deltas.iter().filter_map(|(_, delta)| match delta {
            Delta::Path(delta) => Some(format!("{}/.", parent(&delta.path))),
            _ => None,
        });
        let (folder, numbers) = (&keep.folder, format!("{first}-{}", keep.first));
        let quietly = |commands: Vec<String>| {
            let commands = commands.join("\n");
            format!("if ks_open_kept {folder}; then {commands}\nfi >/dev/null 2>&1; :")
        };
        if !log.is_empty() {
            let mut script = if commands.is_empty() {
                String::new()
            } else {
                quietly(commands) + "; "
            };
            // A function takes any number of arguments.
            let (log, folders) = (quote(log.trim_end()), folders.unique().join(" "));
            script += &format!("ks_note {folder} {log} {numbers} {folders}");
            self.aside(&script);
        }
        Ok(match later.is_empty() {
            true => String::new(),
            false => quietly(later),
        })
    }

    pub(super) fn undo(&mut self, undoing: &Undoing) {
        match undoing {
            Undoing::Restore {
                slot,
                path,
                is_hard,
            } => {
                let stage = stage_in(&operand(Found::missing(path, 0).parent()));
                let hard = if *is_hard { "hard" } else { "" };
                let (slot, word) = (quote(slot), operand(path.trim_end_matches('/')));
                let script = format!("{stage}; ks_restore {slot} {word} {hard}");
                self.shell(format!("cannot restore {path}"), script);
            }
            Undoing::RemoveFile(path) => {
                self.shell(format!("cannot remove {path}"), format!("rm -f {}", operand(path)));
            }
            Undoing::RemoveFolder(path) => {
                self.aside(&format!("rmdir {} 2>/dev/null || :", operand(path)));
            }
            Undoing::RemoveHome(path) => self.aside(&format!("ks_remove_home {}", operand(path))),
            Undoing::Mark { folder, number } => self.aside(&format!(
                r#"! ks_find_kept {} || echo undone {number} >>"$ks_kept/log" || :"#,
                quote(folder)
            )),
            Undoing::Forget(folder) => self.aside(&format!(
                r#"if ks_find_kept {}; then chmod -R u+rwX "$ks_kept"/all*; rm -rf "$ks_kept"; rmdir "$ks_runs"; fi 2>/dev/null; :"#,
                quote(folder)
            )),
        }
    }
}

impl Reading for FindKept {
    fn add_to(&self, batch: &mut Batch) {
        batch.add(&format!(
            r#"ks_find_kept {} && printf '%s\0' "$ks_kept" && cat "$ks_kept/log" && printf '\0' && cat "$ks_kept/places""#,
            quote(&self.0)
        ));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Option<Kept>> {
        let printed = from_bytes(&replies.take()?.stdout);
        let mut parts = printed.split('\0');
        let Some((folder, log)) = parts.next_tuple() else {
            return Ok(None);
        };
        let mut kept = Kept::default();
        for line in log.lines() {
            match line.split(' ').collect_vec()[..] {
                ["undone", number] if let Ok(number) = number.parse() => {
                    kept.steps.entry(number).or_default().is_undone = true;
                }
                [number, checksum, slot] if let Ok(number) = number.parse() => {
                    let step = kept.steps.entry(number).or_default();
                    step.checksum = Some(checksum.into()).filter(|sum| sum != "-");
                    step.slot = format!("{folder}/{slot}");
                    step.is_shared = slot.starts_with("all");
                }
                _ => {}
            }
        }
        for (numbers, given, real) in parts.tuples() {
            let numbers = numbers.split('-').filter_map(|it| it.parse::<u64>().ok());
            if let Some((first, end)) = numbers.collect_tuple() {
                kept.places.push((first..end, given.into(), real.into()));
            }
        }
        Ok(Some(kept))
    }
}
