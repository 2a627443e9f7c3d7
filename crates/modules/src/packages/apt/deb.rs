//! Installs one package file.

use super::installed::{Database, Wanted};
use super::{Apt, State};
use crate::net::{download, with_scratch_file};
use crate::prelude::*;
use kspray_host::{failure, text};

impl Apt {
    pub(super) async fn install_file(
        &self,
        context: &Context,
        deb: &HostPath,
        database: &Database,
    ) -> Result<Outcome> {
        if self.state != State::Present {
            bail!("`deb` only works with `state: present`");
        }
        if !deb.as_str().contains("://") {
            return self.install_local(context, deb, database).await;
        }
        let work = |path: String| async move {
            download(context, deb.as_str(), true, Some(&path)).await?;
            self.install_local(context, &path.into(), database).await
        };
        with_scratch_file(context, None, "package.deb", work).await
    }

    async fn install_local(
        &self,
        context: &Context,
        deb: &HostPath,
        database: &Database,
    ) -> Result<Outcome> {
        let script = format!(
            "dpkg-deb -W --showformat '${{Package}}:${{Architecture}}=${{Version}}\\n' {0} && readlink -f {0}",
            deb.word()
        );
        let output = context.probe(&Shell::new(script)).await?;
        let printed = text(&output.stdout);
        let (spec, path) = printed
            .split_once('\n')
            .ok_or_else(|| failure(format!("cannot read {deb}"), &output))?;
        if database.meets(&Wanted::parse(spec)) {
            return Ok(Outcome::unchanged(map! { "stdout" => "", "stderr" => "" }));
        }
        self.transact(context, &["install".into(), path.into()])
            .await
            .map_err(
                |error| match error.message.contains("Packages were downgraded") {
                    true => error.during("A later version is already installed"),
                    false => error,
                },
            )
    }
}
