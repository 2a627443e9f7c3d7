//! `slurp`: read a file into the result.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::prelude::*;
use kspray_host::Expansion;

options! {
    /// Reads a file on the host into the result's `content`, as base64.
    pub struct Slurp {
        /// The file.
        src | path: HostPath,
        /// Without it, `content` is the text itself.
        armor: bool = true,
    }
}

built_in!(Slurp);

impl Planned for Slurp {
    const ABOUT: About =
        About::new("ansible.builtin.slurp", "src: /etc/machine-id").only_observes();
    type Probe = (Expansion, Content);

    fn probe(&self) -> Self::Probe {
        (Expansion(self.src.clone()), Content::of(&self.src))
    }

    fn plan(&self, (path, content): Seen<Self>) -> Result<Plan> {
        let content = content.attempt(|| format!("File not found: {path}"))?;
        let (content, encoding) = match self.armor {
            true => (BASE64_STANDARD.encode(content), "base64"),
            false => (kspray_data::python::from_bytes(&content), "utf-8"),
        };
        Ok(Plan::reporting(
            map! { "content" => content, "source" => path, "encoding" => encoding },
        ))
    }
}
