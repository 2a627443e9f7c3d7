//! `copy`: put a file, a folder or some text on the host.

use std::path::Path;

use super::local_tree::{self, LocalKind};
use super::placement::{Placement, local_mode, preserving};
use crate::files::reach;
use crate::prelude::*;
use crate::system::common::given;
use kspray_contract::bundle::Bundle;
use kspray_data::{files, json};
use kspray_host::{Entry, Source};

options! {
    /// Copies a file, a directory or some text to the host. A directory travels as one tar stream.
    pub struct Copy {
        /// A file or directory. With a final slash, only what the directory holds is copied.
        src: Option<String>,
        /// The file's content, in place of `src`. A list or mapping is written as JSON.
        content: Option<Value>,
        /// `src` is on the host, not on the controller.
        remote_src: bool = false,
        /// Copy what links inside `src` point to, not the links. The default, unless `remote_src` is set.
        local_follow: Option<bool>,
        /// Decrypt files that are vaults.
        decrypt: bool = true,
    } + { placement: Placement }
}

pub fn content_source(content: &Value) -> Source {
    match content {
        Value::Text(text) => text.into(),
        Value::List(_) | Value::Map(_) => json::dump(content, json::ASCII).into(),
        other => other.to_string().into(),
    }
}

built_in!(Copy);

impl Module for Copy {
    const ABOUT: About = About::new(
        "ansible.builtin.copy",
        "src: app.conf\ndest: /etc/app/\nowner: app\nmode: '0640'",
    )
    .one_of(&[&["src", "content"]])
    .diff_form(kspray_contract::DiffForm::List)
    .manner(Manner::Probes)
    .source_in("files")
    .sends(reach::src_unless_remote);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let src = match (given(&self.src), &self.content) {
            (Some(src), None) => src,
            (None, Some(content)) => {
                let source = content_source(content);
                return self.placement.send(source, None, context).await;
            }
            (Some(_), Some(_)) => bail!("src and content are mutually exclusive"),
            (None, None) => bail!("src (or content) is required"),
        };
        if self.remote_src {
            return self.copy_on_host(&HostPath::expanding(src), context).await;
        }
        let path = context.source(src)?;
        if files::is_dir(&path) {
            return self.copy_folder(&path, src.ends_with('/'), context).await;
        }
        let source = context.load(&path, self.decrypt)?.loaded_if_small()?;
        self.placement.send(source, Some(&path), context).await
    }
}

impl Copy {
    async fn copy_folder(
        &self,
        root: &Path,
        only_content: bool,
        context: &Context,
    ) -> Result<Outcome> {
        let (placement, care) = (&self.placement, &self.placement.care);
        let top = if only_content {
            ".".into()
        } else {
            root.file_name().unwrap_or_default().to_string_lossy()
        };
        let folder = |path: &str| {
            Entry::directory(path)
                .attributes(placement.folder_attributes())
                .only_if_new()
        };
        let spares = context.dialect().spares_existing_folders();
        let mut entries = vec![folder("."), folder(&top)];
        for local in local_tree::list(root, self.local_follow.unwrap_or(true))? {
            let path = format!("{top}/{}", local.name);
            entries.push(match local.kind {
                LocalKind::Directory
                    if spares && files::list(&local.path).is_ok_and(|it| !it.is_empty()) =>
                {
                    folder(&path)
                }
                LocalKind::Directory => {
                    Entry::directory(path).attributes(placement.folder_attributes())
                }
                LocalKind::Link(target) => {
                    Entry::link(path, target).attributes(care.attributes.clone())
                }
                LocalKind::File => {
                    let attributes = preserving(&care.attributes, || local_mode(&local.path));
                    Entry::file(path, context.load(&local.path, self.decrypt)?)
                        .attributes(attributes)
                }
            });
        }
        let mut bundle = Bundle::new(&placement.dest).extend(entries);
        bundle.options.keep_existing = !placement.force;
        bundle.options.backup = care.backup;
        bundle.options.validate = care.validate.clone();
        bundle.options.show_content = true;
        let mut outcome = bundle.send(context).await?;
        let dest = placement.dest.join("");
        outcome.fields.insert("src", root);
        outcome.fields.insert("dest", dest.as_str());
        Ok(outcome)
    }
}
