//! `subversion`: keep a working copy, or an export, at a revision.

use crate::prelude::*;
use crate::system::common::not_an_option;
use kspray_host::text;

options! {
    /// Checks out, updates or exports a Subversion repository with the host's svn, 1.10 or later.
    pub struct Subversion {
        /// The repository's URL.
        repo | name | repository: String,
        /// The working copy. Needed unless `checkout`, `update` and `export` are all false.
        dest: Option<HostPath>,
        /// The revision.
        revision | rev | version: String = "HEAD",
        /// Discard changes to files.
        force: bool = false,
        /// Check out over a folder that exists.
        in_place: bool = false,
        /// Check out if `dest` does not exist.
        checkout: bool = true,
        /// Update a working copy that is there.
        update: bool = true,
        /// Move the working copy to `repo`, if it has another URL.
        switch: bool = true,
        /// Write only the files, and no working copy.
        export: bool = false,
        /// The user at the repository.
        username: Option<String>,
        /// The password, which svn gets on its standard input.
        password: Option<Secret>,
        /// If false, take a certificate of an unknown authority.
        validate_certs: bool = false,
        /// The svn program.
        executable: String = "svn",
    }
}

/// Two lines of `svn info`, which results hold as they are.
#[derive(PartialEq)]
struct Position {
    revision: String,
    url: String,
}

impl From<&Position> for Value {
    fn from(position: &Position) -> Self {
        vec![&*position.revision, &*position.url].into()
    }
}

built_in!(Subversion);

impl Module for Subversion {
    const ABOUT: About = About::new(
        "ansible.builtin.subversion",
        "repo: https://svn.example.org/app/trunk\ndest: /opt/app\nrevision: 120",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        not_an_option("repo", &self.repo)?;
        if !(self.checkout || self.update || self.export) {
            let after = self.position(context, &self.repo, None).await?.revision;
            return Ok(Outcome::unchanged(map! { "after" => after }));
        }
        let dest = self.dest.as_ref().attempt(|| {
            "the destination directory must be specified unless checkout=no, update=no, and export=no"
        })?;
        let found = context.probe(&Look::at(dest).follow(true)).await?;
        let dest = &*found.path;
        if self.export || found.metadata.is_none() {
            return self.create(context, dest).await;
        }
        let copy = pegless(dest);
        let Ok(before) = self.position(context, &copy, None).await else {
            if !self.in_place {
                bail!("{dest} exists, but is no working copy");
            }
            return self.create(context, dest).await;
        };
        if !self.update {
            return Ok(Outcome::unchanged(Map::new()));
        }
        let status = ["status", "--quiet", "--ignore-externals", "--", &copy];
        let status = text(&self.svn(&status).run(context).await?.stdout);
        let is_modified = status.lines().any(|line| !line.starts_with(['?', 'X']));
        if is_modified && !self.force {
            bail!("modified files exist in the repository {dest}");
        }
        let after = match context.check_mode {
            true => {
                let target = if self.switch { &self.repo } else { &copy };
                (self.position(context, target, Some(&self.revision))).await?
            }
            false => self.bring_up(context, dest).await?,
        };
        let fields = map! { "before" => &before, "after" => &after };
        Ok(Outcome::new(is_modified || before != after, fields))
    }
}

/// svn would take what follows an `@` in a path for a revision.
fn pegless(path: &str) -> String {
    format!("{path}@")
}

impl Subversion {
    fn svn(&self, arguments: &[&str]) -> Program {
        let program = Program::new(&self.executable)
            .args(["--non-interactive", "--no-auth-cache"])
            .arg_if(!self.validate_certs, "--trust-server-cert")
            .option("--username", self.username.as_ref())
            .arg_if(self.password.is_some(), "--password-from-stdin")
            .args(arguments)
            // Unlike `LC_ALL`, this leaves the encoding of file names alone.
            .env("LANGUAGE", "en");
        match &self.password {
            Some(password) => program.stdin(format!("{}\n", &**password)),
            None => program,
        }
    }

    async fn position(
        &self,
        context: &Context,
        target: &str,
        revision: Option<&str>,
    ) -> Result<Position> {
        let info = self.svn(&["info"]).option("-r", revision);
        let info = info.args(["--", target]);
        let printed = text(&info.run(context).await?.stdout);
        let line = |start| {
            let line = printed.lines().find(|line| line.starts_with(start));
            line.map(String::from)
                .attempt(|| format!("svn printed no `{start}`"))
        };
        Ok(Position {
            revision: line("Revision:")?,
            url: line("URL:")?,
        })
    }

    async fn create(&self, context: &Context, dest: &str) -> Result<Outcome> {
        if !(self.checkout || self.export) {
            return Ok(Outcome::unchanged(Map::new()));
        }
        if context.check_mode {
            return Ok(Outcome::new(true, Map::new()));
        }
        let (verb, overwrites, place) = match self.export {
            true => ("export", self.force, pegless(dest)),
            false => ("checkout", self.in_place, dest.into()),
        };
        self.svn(&[verb, "-r", &self.revision])
            .arg_if(overwrites, "--force")
            .args(["--", &self.repo, &place])
            .run(context)
            .await?;
        if self.export {
            return Ok(Outcome::new(true, Map::new()));
        }
        if self.in_place && self.force {
            self.revert(context, dest).await?;
        }
        let after = self.position(context, &pegless(dest), None).await?;
        let fields = map! { "before" => Value::Null, "after" => &after };
        Ok(Outcome::new(true, fields))
    }

    async fn revert(&self, context: &Context, dest: &str) -> Result<Output> {
        let revert = self.svn(&["revert", "--recursive", "--", &pegless(dest)]);
        revert.run(context).await
    }

    async fn bring_up(&self, context: &Context, dest: &str) -> Result<Position> {
        if self.force {
            self.revert(context, dest).await?;
        }
        let program = match self.switch {
            true => self.svn(&["switch", "-r", &self.revision, "--", &self.repo, dest]),
            false => self.svn(&["update", "-r", &self.revision, "--", &pegless(dest)]),
        };
        program.run(context).await?;
        self.position(context, &pegless(dest), None).await
    }
}
