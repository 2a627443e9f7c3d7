//! `slurp`: read a file into the result.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::prelude::*;
use kspray_host::Expansion;

options! {
    /// Reads a file on the host into the result's `content`, as base64.
    pub struct Slurp {
        /// The file.
        src | path: HostPath,
    }
}

impl Planned for Slurp {
    const ABOUT: About =
        About::new("ansible.builtin.slurp", "src: /etc/machine-id").only_observes();
    type Probe = (Expansion, Content);

    fn probe(&self) -> Self::Probe {
        (Expansion(self.src.clone()), Content::of(&self.src))
    }

    fn plan(&self, (path, content): Seen<Self>) -> Result<Plan> {
        let content = content.attempt(|| format!("File not found: {path}"))?;
        Ok(Plan::reporting(
            map! { "content" => BASE64_STANDARD.encode(content), "source" => path, "encoding" => "base64" },
        ))
    }
}
