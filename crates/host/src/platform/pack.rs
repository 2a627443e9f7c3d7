//! Writes the tar stream, compressed where that gains.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

use super::{Loose, Packers};
use crate::remote::Session;
use crate::{EntryKind as Kind, Input, Source};
use kspray_data::{Result, bail};

pub struct Member {
    /// Absolute.
    pub name: String,
    pub kind: Kind,
    pub mode: u32,
    pub time: Option<i64>,
}

/// The shell text that unpacks the members, and its input.
pub async fn stream(
    members: Vec<Member>,
    packers: Packers,
    session: &Session,
) -> Result<(String, Input)> {
    let compress = packers.gzip && gains_from_gzip(&members, session).await?;
    let has_times = members.iter().any(|member| member.time.is_some());
    let script = match (packers.tar, compress) {
        (true, _) => format!(
            "tar -C / -x{}{}pof -",
            if compress { "z" } else { "" },
            if has_times { "" } else { "m" }
        ),
        (false, true) => format!("gzip -dc | {}", Loose::UNPACK),
        (false, false) => Loose::UNPACK.into(),
    };
    let write = if packers.tar { write_tar } else { write_loose };
    let input = Input::new(move |sink| {
        if !compress {
            return write(&members, sink);
        }
        let mut encoder = GzEncoder::new(sink, Compression::fast());
        write(&members, &mut encoder)?;
        Ok(encoder.try_finish()?)
    });
    Ok((script, input))
}

fn write_loose(members: &[Member], sink: &mut dyn Write) -> Result<()> {
    let mut loose = Loose::new(sink);
    for member in members {
        let Member { name, mode, .. } = member;
        match &member.kind {
            Kind::Directory => loose.folder(name, *mode)?,
            Kind::Link(target) => loose.link(name, target)?,
            Kind::File(source) => loose.file(name, *mode, source.size()?, source.open()?)?,
        }
        if let (Kind::File(_), Some(time)) = (&member.kind, member.time) {
            loose.set_time(name, time);
        }
    }
    loose.finish()
}

fn write_tar(members: &[Member], sink: &mut dyn Write) -> Result<()> {
    let now = jiff::Timestamp::now().as_second();
    let mut archive = Builder::new(sink);
    for member in members {
        let name = member.name.trim_start_matches('/');
        let mut header = Header::new_gnu();
        header.set_mode(member.mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(0);
        header.set_mtime(member.time.unwrap_or(now).try_into().unwrap_or_default());
        match &member.kind {
            Kind::Directory => {
                header.set_entry_type(EntryType::Directory);
                archive.append_data(&mut header, name, io::empty())?;
            }
            Kind::Link(target) => {
                header.set_entry_type(EntryType::Symlink);
                // `append_link` would tidy the target, but it alone can write a long one.
                match header.set_link_name_literal(target) {
                    Ok(()) => archive.append_data(&mut header, name, io::empty())?,
                    Err(_) => archive.append_link(&mut header, name, target)?,
                }
            }
            Kind::File(source) => {
                let mut content = source.open()?.take(source.size()?);
                header.set_entry_type(EntryType::Regular);
                header.set_size(content.limit());
                archive.append_data(&mut header, name, &mut content)?;
                if content.limit() > 0 {
                    let whole = &member.name;
                    bail!("the source of {whole} shrank while it was being sent");
                }
            }
        }
    }
    Ok(archive.finish()?)
}

/// Not if most bytes are compressed already, nor if there are many and the host is so near
/// that the network is likely to outrun gzip.
async fn gains_from_gzip(members: &[Member], session: &Session) -> Result<bool> {
    const SAMPLE: u64 = 32 << 10;
    const BULK: u64 = 8 << 20;
    const NEAR: Duration = Duration::from_millis(10);
    if session.is_local() {
        return Ok(false);
    }
    let (mut total, mut dense) = (0, 0);
    for member in members {
        let Kind::File(source) = &member.kind else {
            continue;
        };
        let size = source.size()?;
        total += size;
        if size > 4 * SAMPLE && is_dense(source, SAMPLE)? {
            dense += size;
        }
    }
    if dense > total / 5 * 4 {
        return Ok(false);
    }
    for _ in 0..if total > BULK { 3 } else { 0 } {
        let start = Instant::now();
        session.script(":").await?;
        if start.elapsed() < NEAR {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_dense(source: &Source, sample: u64) -> Result<bool> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&source.start(sample)?)?;
    Ok(encoder.finish()?.len() as u64 > sample / 10 * 9)
}
