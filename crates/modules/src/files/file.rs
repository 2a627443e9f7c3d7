//! `file`: make, remove and set the attributes of files, folders and links.

use super::file_times::Times;
use crate::prelude::*;
use crate::system::common::given_path;
use kspray_contract::extras::read_extras;
use kspray_host::{Change, FileKind, Metadata, Node, Tree};

options! {
    /// Makes or removes files, directories and links, and sets their attributes.
    pub struct File {
        /// The path to manage.
        path | dest | name: HostPath,
        /// What should be there. The default is what is there now, and `file` never makes one.
        state: Option<State>,
        /// What a link points to. A relative path starts at the link's directory.
        src: Option<HostPath>,
        /// Give the attributes to all that a directory holds too.
        recurse: bool = false,
        /// Make a link even if `src` is missing, or a file or empty directory is in its place.
        force: bool = false,
        /// Give the attributes to what a link points to.
        follow: bool = true,
    } + { times: Times, attributes: Attributes }
}

choices! {
    pub enum State {
        Absent = "absent",
        Directory = "directory",
        File = "file",
        Hard = "hard",
        Link = "link",
        Touch = "touch",
    }
}

const SRC_WITHOUT_LINK: &str = "src option requires state to be 'link' or 'hard'";

pub fn state_of(found: &Found) -> &'static str {
    found.metadata.as_ref().map_or("absent", Metadata::state)
}

built_in!(File);

impl Module for File {
    const ABOUT: About = About::new(
        "ansible.builtin.file",
        "path: /var/lib/app\nstate: directory\nowner: app\nmode: '0750'",
    )
    .manner(Manner::Probes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let src = given_path(&self.src);
        if self.recurse && self.state.is_some_and(|state| state != State::Directory) {
            return Err(self.refusal("recurse option requires state to be 'directory'"));
        }
        let plan = match self.state {
            Some(state @ (State::Link | State::Hard)) => {
                self.link(src, state == State::Hard, context).await?
            }
            Some(_) if src.is_some() => return Err(self.refusal(SRC_WITHOUT_LINK)),
            Some(State::Absent) => self.remove(context).await?,
            _ => self.look_and_ensure(src, context).await?,
        };
        plan.apply(context).await
    }
}

impl File {
    pub fn refusal(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).with_fields(map! { "path" => self.path.as_str() })
    }

    async fn look_and_ensure(&self, src: Option<&HostPath>, context: &Context) -> Result<Plan> {
        let look = Look::at(&self.path)
            .follow(self.follow)
            .for_setting(&self.attributes);
        let tree = self.recurse.then(|| Tree::under(&self.path));
        let (mut found, inside, times) = context.probe(&(look, tree, self.times.probe()?)).await?;
        // Without a state, a link of either kind stays one.
        let is_hard = found.link.is_none() && state_of(&found) == "hard";
        if self.state.is_none() && !self.recurse && (is_hard || found.link.is_some()) {
            return self.link(src, is_hard, context).await;
        }
        if src.is_some() {
            return Err(self.refusal(SRC_WITHOUT_LINK));
        }
        if let (Some(target), Some(FileKind::Link), Some(State::Directory), true) =
            (&found.link, found.kind(), self.state, self.follow)
        {
            let missing = std::path::Path::new(found.parent()).join(target);
            let look = Look::at(&*missing.to_string_lossy());
            found = context.probe(&look).await?;
        }
        let inside = inside.unwrap_or_default();
        let mut plan = self.ensure(&found, &inside, &times, context).await?;
        plan.describe(&found);
        Ok(plan)
    }

    async fn remove(&self, context: &Context) -> Result<Plan> {
        let listing = context.diff.then(|| Tree::under(&self.path).partial());
        let (found, inside) = context.probe(&(Look::at(&self.path), listing)).await?;
        let mut plan = Plan::reporting(map! { "path" => &found.path, "state" => "absent" });
        if let Some(metadata) = &found.metadata {
            let mut before = map! { "state" => metadata.state() };
            if let Some(inside) = inside.filter(|_| found.is_directory()) {
                let is_folder = |node: &&Node| node.metadata().kind() == FileKind::Directory;
                let (folders, files): (Vec<_>, Vec<_>) = inside.iter().partition(is_folder);
                let path = |node: &Node| found.child(&node.path);
                let paths = |nodes: Vec<&Node>| Value::from_iter(nodes.into_iter().map(path));
                let content = map! { "directories" => paths(folders), "files" => paths(files) };
                before.insert("path_content", content);
            }
            plan.diff_properties(&found.path, &before, &map! { "state" => "absent" });
            plan.remove(&found);
        }
        Ok(plan)
    }

    async fn ensure(
        &self,
        found: &Found,
        inside: &[Node],
        times: &[Option<i64>],
        context: &Context,
    ) -> Result<Plan> {
        let (path, current) = (&found.path, state_of(found));
        let is_touch = self.state == Some(State::Touch);
        let is_folder = self.state == Some(State::Directory)
            || self.state.is_none() && (self.recurse || found.is_directory());
        let mut plan = Plan::reporting(map! { if is_touch { "dest" } else { "path" } => path });
        match found.kind() {
            None if is_folder && found.is_blocked && !context.is_planning => {
                let message = format!("cannot make {path}: a file is in the way of its parent");
                return Err(self.refusal(message));
            }
            None if is_folder => plan.make_folder(found, &self.attributes),
            None if is_touch => plan.add(Change::Touch {
                before: found.clone(),
                attributes: self.attributes.clone(),
            }),
            Some(FileKind::Directory) if is_folder || is_touch => {}
            Some(_) if is_folder => {
                return Err(self.refusal(format!("{path} already exists as a {current}")));
            }
            Some(FileKind::File | FileKind::Other) => {}
            Some(FileKind::Link) if self.state != Some(State::File) => {}
            _ => {
                let error = self.refusal(format!("file ({path}) is {current}, cannot continue"));
                return Err(error.with_fields(map! { "state" => current }));
            }
        }
        if !found.exists() {
            let after = if is_touch { "touch" } else { "directory" };
            let [before, after] = ["absent", after].map(|state| map! { "state" => state });
            plan.diff_properties(path, &before, &after);
        }
        plan.set_attributes(found, &self.attributes);
        self.times.set(&mut plan, found, is_touch, times)?;
        self.adjust_all(&mut plan, found, inside, times, context)
            .await?;
        Ok(plan)
    }

    async fn adjust_all(
        &self,
        plan: &mut Plan,
        root: &Found,
        inside: &[Node],
        times: &[Option<i64>],
        context: &Context,
    ) -> Result<()> {
        let mut all: Vec<Found> = inside.iter().map(|node| node.found_in(root)).collect();
        if self.follow {
            let links = all.iter().filter(|it| it.kind() == Some(FileKind::Link));
            let look = |it: &Found| (Look::at(&it.path).follow(true), Tree::under(&it.path));
            let looks: Vec<_> = links.map(look).collect();
            for (target, inside) in context.probe(&looks).await? {
                all.extend(inside.iter().map(|node| node.found_in(&target)));
                all.push(target);
            }
        }
        let wanted = all.iter_mut().map(|it| (it, &self.attributes)).collect();
        read_extras(wanted, context).await?;
        plan.set_all_attributes(&all, &self.attributes);
        all.iter()
            .try_for_each(|found| self.times.set(plan, found, false, times))
    }
}
