//! `cluster_files`: files that only some specs need.

use itertools::Itertools;

use crate::script;
use kspray_contract::bundle::Bundle;
use kspray_contract::prelude::*;
use kspray_host::Entry;
use kspray_host::Source;
use kspray_template::FileOptions;

options! {
    /// Writes each file from its template. If that gives nothing, the file is removed, provided that it says "Written by kspray".
    pub struct ClusterFiles {
        /// The files.
        files: Vec<File>,
        /// A shell pattern for more files to remove in the same way, unless they are in `files`.
        stale: String = "",
    }
}

options! {
    pub struct File {
        /// Its absolute path. Folders on the way are made.
        path: String,
        /// By default, the file's name with `.j2`.
        template: Option<String>,
        /// The template's variable `item`.
        item: Option<Value>,
        /// Only root reads it, and no diff shows it.
        private: bool = false,
    }
}

impl Module for ClusterFiles {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_files",
        "files: [{path: /etc/kspray/proxy.env, private: true}]",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (mut entries, mut kept, mut unwanted) = (Vec::new(), Vec::new(), Vec::new());
        for file in &self.files {
            let name = file.path.rsplit('/').next().unwrap_or_default();
            let template = file.template.clone().unwrap_or(format!("{name}.j2"));
            let text = render(context, &template, map! { "item" => file.item.clone() })?;
            if text.trim().is_empty() {
                unwanted.push(quote(&file.path));
            } else {
                entries.push(entry(&file.path, &text, file.private));
                kept.push(file.path.as_str());
            }
        }
        let mut outcome = if entries.is_empty() {
            Outcome::default()
        } else {
            send(context, entries).await?
        };
        if !self.stale.is_empty() {
            unwanted.push(self.stale.clone());
        }
        if !unwanted.is_empty() {
            let candidates = unwanted.join(" ");
            let find = format!("grep -ls 'Written by kspray' {candidates} || true");
            let ours = script::ask(context, "cannot look for old files", &find).await?;
            let stale = Vec::from_iter(ours.lines().filter(|path| !kept.contains(path)));
            if !stale.is_empty() && !context.check_mode {
                let paths = stale.iter().map(|path| quote(path)).join(" ");
                let remove = format!("rm -f -- {paths}");
                script::ask(context, "cannot remove old files", &remove).await?;
            }
            outcome.changed |= !stale.is_empty();
            outcome.fields.insert("removed", stale);
        }
        Ok(outcome)
    }
}

pub fn render(context: &Context, template: &str, variables: Map) -> Result<Text> {
    let path = context.scope.find("templates", template)?;
    let scope = context.scope.with(variables);
    scope.render_file(&path, &FileOptions::default())
}

pub fn entry(path: &str, text: &str, is_private: bool) -> Entry {
    let (source, mode) = if is_private {
        (Source::Secret(text.as_bytes().into()), 0o600)
    } else {
        (Source::Bytes(text.as_bytes().into()), 0o644)
    };
    Entry::file(path, source).attributes(Attributes::with_mode(mode))
}

/// The entries have absolute paths.
pub async fn send(context: &Context, entries: Vec<Entry>) -> Result<Outcome> {
    let mut bundle = Bundle::new("/").extend(entries);
    bundle.options.new_folders = Attributes::with_mode(0o755);
    bundle.options.show_content = true;
    bundle.send(context).await
}
