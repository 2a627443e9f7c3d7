//! What a plan has learnt of a host, so that `apply` can tell whether it still holds.

use crate::{Answer, Answers, FileKind, Metadata, Read, Reads, Service};
use kspray_data::checksum::sha1;

/// Without times and inode, which say nothing of what a path is.
fn essence(metadata: Option<&Metadata>) -> String {
    let size = |it: &Metadata| (it.kind() != FileKind::Directory).then_some(it.size);
    format!(
        "{:?}",
        metadata.map(|it| (it.raw_mode, it.uid, it.gid, size(it)))
    )
}

/// Each thing's name, and text that changes when the thing does. Shell text is left out: its output
/// often has the time in it.
pub fn observations(reads: &Reads, answers: &Answers) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (read, answer) in reads.list.iter().zip(&answers.0) {
        match (read, answer) {
            (_, Answer::Look(found)) => {
                let rest = (
                    &found.link,
                    &found.checksum,
                    found.content.as_deref().map(sha1),
                );
                all.push((
                    found.unresolved.clone(),
                    format!("{}{rest:?}", essence(found.metadata.as_ref())),
                ));
            }
            (Read::Status(read), Answer::Status(described)) => {
                let described = described.as_ref().as_ref();
                let metadata = essence(described.map(|it| &it.details.metadata));
                let rest = described.map(|it| (&it.link, &it.checksum));
                all.push((read.path.to_string(), format!("{metadata}{rest:?}")));
            }
            (Read::Content(read), Answer::Content(bytes)) => {
                all.push((
                    read.0.to_string(),
                    format!("{:?}", bytes.as_deref().map(sha1)),
                ));
            }
            (Read::Exists(read), Answer::Exists(exists)) => {
                all.push((read.0.to_string(), exists.to_string()))
            }
            (Read::Tree(read), Answer::Tree(nodes)) => {
                let each = nodes.iter().map(|it| {
                    (
                        &it.path,
                        essence(Some(it.metadata())),
                        &it.link,
                        &it.checksum,
                    )
                });
                all.push((
                    format!("what is in {}", read.root),
                    format!("{:?}", Vec::from_iter(each)),
                ));
            }
            (Read::Survey(read), Answer::Survey(site)) => {
                for (path, _) in &read.entries {
                    let found = site.found(&crate::Entry::directory(path));
                    let rest = (found.link, found.checksum);
                    all.push((
                        found.path,
                        format!("{}{rest:?}", essence(found.metadata.as_ref())),
                    ));
                }
            }
            (Read::ServiceState(read), Answer::ServiceState(service)) => {
                let state = match &**service {
                    Service::Unit(unit) => format!(
                        "{} {:?}",
                        unit.enablement,
                        unit.properties.get("ActiveState").map(ToString::to_string)
                    ),
                    Service::Script(script) => format!(
                        "{:?}",
                        script.as_ref().map(|it| (it.is_running, &it.levels))
                    ),
                };
                all.push((format!("service {}", read.name), state));
            }
            (_, Answer::Installed(packages)) => {
                all.push(("the installed packages".into(), format!("{packages:?}")))
            }
            (Read::Rows(read), Answer::Rows(rows)) => {
                let whose = read.key.as_deref().unwrap_or("all");
                all.push((
                    format!("the {} entry of {whose}", read.database.name()),
                    rows.join("\n"),
                ));
            }
            _ => {}
        }
    }
    all.retain(|(name, _)| !name.starts_with("/proc/"));
    all
}
