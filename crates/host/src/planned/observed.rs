//! What a plan has learnt of a host, so that `apply` can tell whether it still holds.

use crate::{Answer, Answers, Entry, FileKind, Metadata, Read, Reads, Service};
use kspray_data::checksum::sha1;

pub struct Observation {
    pub thing: String,
    /// Only what was asked in the same way can be compared.
    pub question: String,
    /// It changes when the thing does.
    pub state: String,
}

/// Without times and inode, which say nothing of what a path is.
fn essence(metadata: Option<&Metadata>) -> String {
    let size = |it: &Metadata| (it.kind() != FileKind::Directory).then_some(it.size);
    let essence = metadata.map(|it| (it.raw_mode, it.uid, it.gid, size(it)));
    format!("{essence:?}")
}

/// Shell text is left out: its output often has the time in it.
pub fn observations(reads: &Reads, answers: &Answers) -> Vec<Observation> {
    let mut all = Vec::new();
    let mut add = |thing: String, question: &dyn std::fmt::Debug, state: &dyn std::fmt::Debug| {
        let (question, state) = (format!("{question:?}"), format!("{state:?}"));
        if !thing.starts_with("/proc/") {
            all.push(Observation {
                thing,
                question,
                state,
            });
        }
    };
    for (read, answer) in reads.list.iter().zip(&answers.0) {
        match (read, answer) {
            (Read::Look(read), Answer::Look(found)) => {
                let (follow, limit) = (read.follow, read.content_limit);
                let question = (follow, read.follows_to_nowhere, read.checksum, limit);
                let metadata = essence(found.metadata.as_ref());
                let content = found.content.as_deref().map(sha1);
                let state = (metadata, &found.link, &found.checksum, content);
                add(found.unresolved.clone(), &question, &state);
            }
            (Read::Status(read), Answer::Status(described)) => {
                let state = (described.as_ref().as_ref())
                    .map(|it| (essence(Some(&it.details.metadata)), &it.link, &it.checksum));
                add(read.path.to_string(), &(read.follow, read.checksum), &state);
            }
            (Read::Content(read), Answer::Content(bytes)) => {
                add(read.0.to_string(), &"content", &bytes.as_deref().map(sha1))
            }
            (Read::Exists(read), Answer::Exists(exists)) => {
                add(read.0.to_string(), &"exists", exists)
            }
            (Read::Tree(read), Answer::Tree(nodes)) => {
                let each = nodes.iter().map(|it| {
                    let metadata = essence(Some(it.metadata()));
                    (&it.path, metadata, &it.link, &it.checksum)
                });
                let question = (
                    read.depth,
                    read.follow,
                    read.enter_links,
                    read.checksums,
                    read.links,
                );
                let thing = format!("what is in {}", read.root);
                add(thing, &question, &Vec::from_iter(each));
            }
            (Read::Survey(read), Answer::Survey(site)) => {
                for (path, sought) in &read.entries {
                    let found = site.found(&Entry::directory(path));
                    let state = (essence(found.metadata.as_ref()), found.link, found.checksum);
                    add(found.path, sought, &state);
                }
            }
            (Read::ServiceState(read), Answer::ServiceState(service)) => {
                let thing = format!("service {}", read.name);
                let question = (read.scope, read.enablement, read.activity);
                match &**service {
                    Service::Unit(unit) => {
                        let activity = unit.properties.get("ActiveState").map(ToString::to_string);
                        add(thing, &question, &(&unit.enablement, activity));
                    }
                    Service::Script(script) => {
                        let state = script.as_ref().map(|it| (it.is_running, &it.levels));
                        add(thing, &question, &state);
                    }
                }
            }
            (Read::Installed(read), Answer::Installed(packages)) => {
                add("the installed packages".into(), &read.root, packages)
            }
            (Read::Rows(read), Answer::Rows(rows)) => {
                let whose = read.key.as_deref().unwrap_or("all");
                let thing = format!("the {} entry of {whose}", read.database.name());
                add(thing, &read.is_local, rows);
            }
            _ => {}
        }
    }
    all
}
