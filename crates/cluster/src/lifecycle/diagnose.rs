//! `cluster_diagnose`: a host's logs, in one stream.

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;

use super::archive::append;
use crate::{script, state};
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
        state::create_private_folder(&folder).attempt(attempt)?;
        let gather = include_str!("diagnose.sh");
        let logs = script::pull(context, "cannot gather the logs", gather).await?;
        let file = tempfile::NamedTempFile::new_in(&folder).attempt(attempt)?;
        let mut archive = tar::Builder::new(GzEncoder::new(&file, Compression::default()));
        for (name, content) in logs.iter().sorted() {
            append(&mut archive, name, content, jiff::Timestamp::now()).attempt(attempt)?;
        }
        let gzip = archive.into_inner().attempt(attempt)?;
        gzip.finish().attempt(attempt)?;
        file.persist(&path).attempt(attempt)?;
        Ok(Outcome::unchanged(map! { "path" => path.as_path() }))
    }
}
