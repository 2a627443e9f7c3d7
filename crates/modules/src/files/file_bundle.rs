//! `file_bundle`: many files in one tar stream.

use super::copy::content_source;
use super::placement::{local_mode, preserving};
use crate::prelude::*;
use kspray_contract::bundle::Bundle;
use kspray_host::Entry;
use kspray_template::FileOptions;

options! {
    /// Puts many files, directories and links in place with one probe, and one tar stream of those that
    /// differ. The result's `changed_files` lists them.
    pub struct FileBundle {
        /// The directory that the entries' paths start from. It is made if it is missing.
        dest: HostPath,
        /// The entries.
        files: Vec<Item>,
        /// The owner of entries that name none.
        owner: Option<String>,
        /// The group of entries that name none.
        group: Option<String>,
        /// The mode of files that name none.
        mode: Option<Mode>,
        /// The mode of directories that name none, and of those made on the way to an entry.
        directory_mode: Option<Mode>,
        /// Replace files that differ. If false, only what is missing is written.
        force: bool = true,
        /// Keep each old file, under a name with the time in it.
        backup: bool = false,
    }
}

options! {
    pub struct Item {
        /// The path below `dest`.
        path: String,
        /// What it is.
        state: State = "file",
        /// A file's content.
        content: Option<Value>,
        /// A file on the controller to copy, or what a link points to.
        src: Option<String>,
        /// A template on the controller to render.
        template: Option<String>,
        /// More variables for the template.
        vars: Map,
        /// The owning user.
        owner: Option<String>,
        /// The owning group.
        group: Option<String>,
        /// The permissions.
        mode: Option<Mode>,
    }
}

choices! {
    pub enum State {
        File = "file",
        Directory = "directory",
        Link = "link",
    }
}

const EXAMPLE: &str = "\
dest: /etc/app
owner: app
mode: '0644'
files:
  - {path: app.conf, template: app.conf.j2}
  - {path: tls/key.pem, src: key.pem, mode: '0600'}
  - {path: version, content: '3'}
  - {path: conf.d, state: directory}
  - {path: current.conf, state: link, src: app.conf}";

fn sent_files(arguments: &Map) -> Vec<String> {
    let entries = arguments.get("files").map_or(&[][..], Value::one_or_many);
    let is_file = |it: &&Value| it.get("state").is_none_or(|it| it.as_str() == Some("file"));
    let sources = entries
        .iter()
        .filter(is_file)
        .filter_map(|it| it.get("src"));
    sources.map(Value::to_string).collect()
}

built_in!(FileBundle);

impl Module for FileBundle {
    const ABOUT: About = About::new("kspray.builtin.file_bundle", EXAMPLE)
        .manner(Manner::Probes)
        .renders_files()
        .sends(sent_files);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let entry = |item| self.entry(item, context);
        let entries: Result<Vec<Entry>> = self.files.iter().map(entry).collect();
        let mut bundle = Bundle::new(&self.dest).extend(entries?);
        bundle.options.new_folders = Attributes {
            owner: self.owner.clone(),
            group: self.group.clone(),
            mode: self.directory_mode.clone(),
            ..Attributes::default()
        };
        bundle.options.keep_existing = !self.force;
        bundle.options.backup = self.backup;
        bundle.options.show_content = true;
        bundle.send(context).await
    }
}

impl FileBundle {
    fn entry(&self, item: &Item, context: &Context) -> Result<Entry> {
        let (scope, path) = (&context.scope, &item.path);
        let default_mode = if item.state == State::Directory {
            &self.directory_mode
        } else {
            &self.mode
        };
        let mut attributes = Attributes {
            owner: item.owner.clone().or(self.owner.clone()),
            group: item.group.clone().or(self.group.clone()),
            mode: item.mode.clone().or(default_mode.clone()),
            ..Attributes::default()
        };
        let entry = match (item.state, &item.content, &item.src, &item.template) {
            (State::File, Some(content), None, None) => Entry::file(path, content_source(content)),
            (State::File, None, Some(src), None) => {
                let file = scope.find("files", src)?;
                if kspray_data::files::is_dir(&file) {
                    return Err(Error::new(format!("`{src}` is a directory"))
                        .hint("`copy` sends a whole directory as one stream"));
                }
                attributes = preserving(&attributes, || local_mode(&file));
                Entry::file(path, context.load(&file, true)?)
            }
            (State::File, None, None, Some(template)) => {
                let file = scope.find("templates", template)?;
                attributes = preserving(&attributes, || local_mode(&file));
                let options = FileOptions {
                    destination: Some(self.dest.join(path).to_string()),
                    ..FileOptions::default()
                };
                let text = context.render_file(&scope.with(item.vars.clone()), &file, &options)?;
                Entry::file(path, &text)
            }
            (State::Directory, None, None, None) => Entry::directory(path),
            (State::Link, None, Some(target), None) => Entry::link(path, target),
            (State::File, ..) => {
                bail!("the file `{path}` needs exactly one of `content`, `src` and `template`")
            }
            (State::Directory, ..) => {
                bail!("the directory `{path}` takes no `content`, `src` or `template`")
            }
            (State::Link, ..) => {
                bail!("the link `{path}` needs `src`, and takes no `content` or `template`")
            }
        };
        Ok(entry.attributes(attributes))
    }
}
