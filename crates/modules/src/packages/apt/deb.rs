//! Installs one package file.

use super::installed::{Database, Wanted};
use super::{Apt, State};
use crate::net::{download, with_scratch_file};
use crate::prelude::*;
use kspray_host::text;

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
        let format = "--showformat=${Package}:${Architecture}=${Version}";
        let describe = Program::new("dpkg-deb").args(["-W", format]).path(deb);
        let probe = (describe, tools::absolute(deb), tools::real_path(deb));
        let (described, written, real) = context.probe(&probe).await?;
        // apt-get knows a file by its ending, which a link or its target may lack.
        let path = real.filter(|it| it.ends_with(".deb")).unwrap_or(written);
        let spec = &text(&described.or_fail(format!("cannot read {deb}"))?.stdout);
        if database.meets(&Wanted::parse(spec)) {
            return Ok(Outcome::unchanged(map! { "stdout" => "", "stderr" => "" }));
        }
        match self.transact(context, &["install".into(), path]).await {
            Err(error) if error.message.contains("Packages were downgraded") => {
                Err(error.during("A later version is already installed"))
            }
            other => other,
        }
    }
}
