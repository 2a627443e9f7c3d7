//! `cluster_diagnose`: a host's logs, in one stream.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;

use crate::script;
use kspray_contract::prelude::*;
use kspray_data::files;

options! {
    /// Writes a host's logs and health, without secrets, to `HOST.tar.gz` on the controller.
    pub struct ClusterDiagnose {
        /// The folder for the file.
        dest: String,
    }
}

impl Module for ClusterDiagnose {
    const ABOUT: About =
        About::new("kspray.cluster.cluster_diagnose", "dest: logs").no_check_mode();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let folder = super::controller_path(&self.dest);
        let path = folder.join(format!("{}.tar.gz", context.host));
        let attempt = || format!("cannot write {}", files::shown(&path));
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .attempt(attempt)?;
        let logs = script::pull(
            context,
            "cannot gather the logs",
            include_str!("diagnose.sh"),
        )
        .await?;
        let file = tempfile::NamedTempFile::new_in(&folder).attempt(attempt)?;
        let mut archive = tar::Builder::new(GzEncoder::new(&file, Compression::default()));
        for (name, content) in logs.iter().sorted() {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o600);
            header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
            archive
                .append_data(&mut header, name, &content[..])
                .attempt(attempt)?;
        }
        archive
            .into_inner()
            .and_then(GzEncoder::finish)
            .attempt(attempt)?;
        file.persist(&path).attempt(attempt)?;
        Ok(Outcome::unchanged(map! { "path" => path.as_path() }))
    }
}
