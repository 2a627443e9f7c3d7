//! `synchronize`: make one tree like another, on tar streams and without rsync.

mod pull;
mod push;
mod rules;

use super::fetch::on_controller;
use crate::files::reach;
use crate::prelude::*;
use crate::system::common::joined;
use kspray_host::transport::Settings;
use rules::Rules;

options! {
    /// Makes a tree on the host like one on the controller, or the other way round. It takes rsync's
    /// options, but works over the task's own connection and needs no rsync.
    pub struct Synchronize {
        /// A file or directory. With a final slash, only what the directory holds is copied.
        src: String,
        /// Where it goes.
        dest: String,
        /// `push` copies to the host and `pull` from it. With `delegate_to`, the delegate is the other end.
        mode: Direction = "push",
        /// The default of `recursive`, `links`, `perms`, `times`, `owner` and `group`.
        archive: bool = true,
        /// Copy what directories hold.
        recursive: Option<bool>,
        /// Copy directories without their content, if not `recursive`.
        dirs: bool = false,
        /// Copy links as links.
        links: Option<bool>,
        /// Copy what links point to.
        copy_links: bool = false,
        /// Copy permissions.
        perms: Option<bool>,
        /// Copy files' times.
        times: Option<bool>,
        /// Copy owners' numbers, when pushing as root.
        owner: Option<bool>,
        /// Copy groups' numbers, when pushing as root.
        group: Option<bool>,
        /// Compare checksums, not sizes and times.
        checksum: bool = false,
        /// Remove what `dest` has and `src` does not, unless it is excluded.
        delete: bool = false,
        /// Update only what `dest` already has.
        existing_only: bool = false,
        /// rsync's --exclude, --include, --chown, --chmod and some switches. Others are refused.
        rsync_opts: Vec<String>,
    } + { transport: Transport }
}

options! {
    pub struct Transport {
        /// Streams are compressed wherever that gains.
        compress: Moot<bool>,
        /// Files are always staged, then renamed.
        delay_updates: Moot<bool>,
        /// A file that was cut short is never left behind.
        partial: Moot<bool>,
        /// The task's own connection is always used.
        use_ssh_args: Moot<bool>,
        /// Likewise.
        ssh_connection_multiplexing: Moot<bool>,
        /// Must be the port of the task's own connection.
        dest_port: Option<u64>,
        /// Must be the key of the task's own connection.
        private_key: Option<String>,
        /// Must be true: the task's own login applies.
        set_remote_user: bool = true,
        /// Refuse a connection that does not check the host's key.
        verify_host: bool = false,
        /// Must be 0. Use the task's `timeout`.
        rsync_timeout: u64 = 0,
        /// Must be the path of an rsync, which is not run. In place of `sudo rsync`, use `become`.
        rsync_path: Option<String>,
    }
}

impl Transport {
    /// Refuses what asks for another way to the host than the task's own.
    fn check(&self, context: &Context) -> Result<()> {
        let settings: &dyn Settings = &*context.settings;
        let port = settings.text(&["ansible_port", "ansible_ssh_port"])?;
        let key = settings.text(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?;
        let checks_key =
            settings.flag(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"])?;
        let becomes = settings.flag(&["ansible_become"])? == Some(true);
        let does_more = |path: &String| {
            let path = path.trim();
            let program = path.strip_prefix("sudo ").filter(|_| becomes);
            program.unwrap_or(path).trim().contains(' ')
        };
        let other_port = self
            .dest_port
            .is_some_and(|it| it.to_string() != port.as_deref().unwrap_or("22"));
        for (name, is_refused, remedy) in [
            (
                "dest_port",
                other_port,
                "set `ansible_port` in the task's `vars`",
            ),
            (
                "private_key",
                self.private_key.is_some() && self.private_key != key,
                "set `ansible_ssh_private_key_file` in the task's `vars`",
            ),
            (
                "set_remote_user",
                !self.set_remote_user,
                "set `remote_user` on the task",
            ),
            (
                "verify_host",
                self.verify_host && checks_key == Some(false),
                "switch `host_key_checking` on",
            ),
            (
                "rsync_timeout",
                self.rsync_timeout > 0,
                "set `timeout` on the task",
            ),
            (
                "rsync_path",
                self.rsync_path.as_ref().is_some_and(does_more),
                "use `become: true` in place of sudo, and a task of its own for any other command",
            ),
        ] {
            if is_refused {
                let error = Error::new(format!(
                    "`synchronize` works over the task's own connection, and cannot honour this `{name}`"
                ));
                return Err(error.hint(remedy));
            }
        }
        Ok(())
    }
}

choices! {
    pub enum Direction {
        Push = "push",
        Pull = "pull",
    }
}

/// The folder inside `dest` that a source folder becomes; empty if its content goes directly there.
fn top_of(src: &str) -> &str {
    match src.rsplit('/').next().unwrap_or_default() {
        "." | ".." => "",
        name => name,
    }
}

fn below(top: &str, path: &str) -> String {
    if top.is_empty() {
        path.into()
    } else {
        format!("{top}/{path}")
    }
}

built_in!(Synchronize);

impl Module for Synchronize {
    const ABOUT: About = About::new(
        "ansible.posix.synchronize",
        "src: site/\ndest: /var/www\ndelete: true\nrsync_opts: [--exclude=.git]",
    )
    .sends(|given| reach::src_if(given, given.get("mode") != Some(&"pull".into())));

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if self.src.starts_with("rsync://") || self.dest.starts_with("rsync://") {
            bail!("`synchronize` cannot reach an rsync daemon");
        }
        self.transport.check(context)?;
        let rules = Rules::of(self)?;
        let own = context.connect_own.clone().map(|connect| Context {
            connect,
            ..context.clone()
        });
        let host = own.as_ref().unwrap_or(context);
        let (src, dest) = (self.src.as_str(), self.dest.as_str());
        let changed = match self.mode {
            Direction::Push if own.is_some() && !context.session()?.is_local() => {
                self.relay(context, host, &rules).await?
            }
            Direction::Pull if own.is_some() && !context.session()?.is_local() => {
                self.relay(host, context, &rules).await?
            }
            Direction::Push => {
                let source = context.scope.find("files", src)?;
                push::push(&source, top_of(src), dest, &rules, host).await?
            }
            Direction::Pull => {
                let target = on_controller(dest, context)?;
                pull::pull(src, &target, dest.ends_with('/'), &rules, host).await?
            }
        };
        let fields =
            map! { "rc" => 0, "msg" => joined(&changed), "stdout_lines" => changed.clone() };
        Ok(Outcome::new(!changed.is_empty(), fields))
    }
}

impl Synchronize {
    /// Between two hosts, the whole source passes through a private folder on the controller.
    async fn relay(&self, from: &Context, to: &Context, rules: &Rules) -> Result<Vec<String>> {
        let folder = tempfile::tempdir()?;
        let reading = Context {
            check_mode: false,
            ..from.clone()
        };
        let staging = rules.for_staging();
        pull::pull(&self.src, folder.path(), true, &staging, &reading).await?;
        let top = top_of(&self.src);
        let staged = folder.path().join(top);
        push::push(&staged, top, &self.dest, &rules.without_owners(), to).await
    }
}
