//! Many files in one stream, also for a host without tar or gzip, as a minimal Red Hat is.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Write};

use tar::EntryType;

use super::{Batch, Reading, Replies, in_chunks, operand, quote_name};
use crate::{FindPackers, text};
use kspray_data::python::{from_bytes, to_bytes};
use kspray_data::{Result, bail};

/// What a host has to pack and unpack with.
#[derive(Clone, Copy, Debug)]
pub struct Packers {
    pub tar: bool,
    pub gzip: bool,
}

impl Reading for FindPackers {
    fn add_to(&self, batch: &mut Batch) {
        batch.add(Packers::FIND);
    }

    fn parse(&self, replies: &mut Replies) -> Result<Packers> {
        Ok(Packers::among(&text(&replies.take()?.stdout)))
    }
}

impl Packers {
    /// Shell text that looks for them. No fork.
    pub const FIND: &str = r#"for p in tar gzip; do ! command -v $p >/dev/null || echo $p; done"#;

    /// From what `FIND` printed.
    pub fn among(printed: &str) -> Self {
        let has = |name| printed.lines().any(|line| line == name);
        Self {
            tar: has("tar"),
            gzip: has("gzip"),
        }
    }
}

/// Stands in for a tar stream: lines of shell text, each file's followed by its content.
pub struct Loose<'a> {
    sink: &'a mut dyn Write,
    folders: HashSet<String>,
    /// Paths by the command that ends their making.
    last: BTreeMap<String, Vec<String>>,
}

impl<'a> Loose<'a> {
    /// Unpacks into the working folder, and reads nothing beyond the stream's end.
    pub const UNPACK: &'static str =
        r#"(while IFS= read -r line; do eval "$line" || exit; done; exit 1)"#;

    pub fn new(sink: &'a mut dyn Write) -> Self {
        Self {
            sink,
            folders: HashSet::new(),
            last: BTreeMap::new(),
        }
    }

    /// Turns a tar into this form, without its times and owners.
    pub fn transcribe(tar: impl Read, sink: &mut dyn Write) -> Result<()> {
        let (mut archive, mut loose) = (tar::Archive::new(tar), Loose::new(sink));
        let mut links: Vec<String> = Vec::new();
        for entry in archive.entries()? {
            let mut entry = entry?;
            let inside = |bytes: &[u8]| {
                let name = from_bytes(bytes);
                let parts = name.split('/').filter(|part| !matches!(*part, "" | "."));
                let name = format!("./{}", itertools::join(parts, "/"));
                let is_behind = |link: &String| format!("{name}/").starts_with(link);
                if name.split('/').any(|part| part == "..") || links.iter().any(is_behind) {
                    bail!("the archive's member `{name}` leads outside it");
                }
                Ok(name)
            };
            let (name, mode) = (inside(&entry.path_bytes())?, entry.header().mode()? & 0o755);
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                EntryType::Directory => loose.folder(&name, mode)?,
                EntryType::Regular => loose.file(&name, mode, entry.size(), &mut entry)?,
                EntryType::Link => {
                    loose.make(&name, &format!("ln -f {} ", operand(&inside(&target)?)))?
                }
                EntryType::Symlink => {
                    loose.link(&name, &from_bytes(&target))?;
                    links.push(name + "/");
                }
                EntryType::XGlobalHeader => {}
                _ => bail!("the archive's member `{name}` needs tar on the host"),
            }
        }
        loose.finish()
    }

    fn line(&mut self, line: &str) -> Result<()> {
        let line = line.replace('\n', r#"'"$ks_nl"'"#) + "\n";
        Ok(self.sink.write_all(&to_bytes(&line))?)
    }

    fn need_folder(&mut self, name: &str) -> Result<()> {
        if self.folders.insert(name.into()) {
            self.line(&format!("[ -d {0} ] || mkdir -p {0}", operand(name)))?;
        }
        Ok(())
    }

    /// `command` makes the path that follows it.
    fn make(&mut self, name: &str, command: &str) -> Result<()> {
        if let Some((parent, _)) = name.rsplit_once('/') {
            self.need_folder(parent)?;
        }
        self.line(&format!("{command}{}", operand(name)))
    }

    fn at_last(&mut self, command: String, name: &str) {
        self.last.entry(command).or_default().push(operand(name));
    }

    pub fn folder(&mut self, name: &str, mode: u32) -> Result<()> {
        self.at_last(format!("chmod {mode:05o}"), name);
        self.need_folder(name)
    }

    pub fn link(&mut self, name: &str, target: &str) -> Result<()> {
        self.make(name, &format!("ln -sf -- {} ", quote_name(target)))
    }

    pub fn file(&mut self, name: &str, mode: u32, size: u64, content: impl Read) -> Result<()> {
        self.at_last(format!("chmod {mode:o}"), name);
        let read = format!("dd bs=128k count={size} iflag=fullblock,count_bytes status=none >");
        self.make(name, if size > 0 { &read } else { "true >" })?;
        if io::copy(&mut content.take(size), self.sink)? < size {
            bail!("the source of {name} shrank while it was being sent");
        }
        Ok(())
    }

    pub fn set_time(&mut self, name: &str, time: i64) {
        self.at_last(format!("touch -d @{time}"), name);
    }

    pub fn finish(mut self) -> Result<()> {
        for (command, names) in std::mem::take(&mut self.last) {
            for line in in_chunks(&command, names) {
                self.line(&line)?;
            }
        }
        self.line("exit 0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_member_leads_outside() {
        for names in [&["../up"][..], &["link", "link/file"], &["link", "./link"]] {
            let mut tar = Vec::new();
            for name in names {
                let mut header = tar::Header::new_gnu();
                header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
                if *name == "link" {
                    header.set_entry_type(EntryType::Symlink);
                }
                header.set_size(0);
                header.set_mode(0o644);
                header.set_cksum();
                tar.extend(header.as_bytes());
            }
            let error = Loose::transcribe(&tar[..], &mut Vec::new()).unwrap_err();
            assert!(error.message.contains("leads outside"), "{error}");
        }
    }
}
