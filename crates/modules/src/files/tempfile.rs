//! `tempfile`: make a private file or folder with a fresh name.

use crate::prelude::*;
use kspray_host::{Change, Direction, Wording};

options! {
    /// Makes a temporary file or directory that only its owner can use. The result's `path` names it.
    pub struct TempFile {
        /// What to make.
        state: State = "file",
        /// The directory to make it in, if not the host's temporary one.
        path: Option<HostPath>,
        /// The start of its name.
        prefix: String = "ansible.",
        /// The end of its name.
        suffix: String = "",
    }
}

choices! {
    pub enum State {
        File = "file",
        Directory = "directory",
    }
}

built_in!(TempFile);

impl Module for TempFile {
    const ABOUT: About = About::new(
        "ansible.builtin.tempfile",
        "state: directory\nsuffix: .build",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let has_slash = self.prefix.contains('/') || self.suffix.contains('/');
        if has_slash && context.dialect() >= kspray_template::Dialect::V2_22 {
            bail!("`prefix` and `suffix` cannot hold a slash; give the folder as `path`");
        }
        if context.check_mode {
            return self.pretend(context).await;
        }
        let random = String::from_iter((0..8).map(|_| fastrand::digit(36)));
        let name = format!("{}{random}{}", self.prefix, self.suffix);
        let make = tools::make_private(self.path.as_ref(), &name, self.state == State::Directory);
        let path = context.probe(&make).await?;
        let found = context.probe(&Look::at(path)).await?;
        let mut fields = found.fields();
        fields.insert("path", found.path);
        Ok(Outcome::new(true, fields))
    }
}

impl TempFile {
    /// A plan goes on with a made-up name, so that the tasks which use it can be foreseen.
    async fn pretend(&self, context: &Context) -> Result<Outcome> {
        if !context.is_planning {
            return Ok(Outcome::skipped(
                "remote module (tempfile) does not support check mode",
            ));
        }
        let folder = self.path.clone().unwrap_or("/tmp".into());
        let name = format!("{}XXXXXXXX{}", self.prefix, self.suffix);
        let found = context.probe(&Look::at(folder.join(&name))).await?;
        let mut plan = Plan::reporting(map! { "path" => &found.path });
        let (direction, text) = (Direction::Change, "choose a name by chance".into());
        plan.add(Change::Foretold(Wording { direction, text }));
        match self.state {
            State::Directory => plan.make_folder(&found, &Attributes::with_mode(0o700)),
            State::File => plan.add(Change::Touch {
                before: found,
                attributes: Attributes::with_mode(0o600),
            }),
        }
        plan.apply(context).await
    }
}
