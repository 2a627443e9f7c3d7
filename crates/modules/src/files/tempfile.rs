//! `tempfile`: make a private file or folder with a fresh name.

use crate::prelude::*;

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

impl Module for TempFile {
    const ABOUT: About = About::new(
        "ansible.builtin.tempfile",
        "state: directory\nsuffix: .build",
    )
    .no_check_mode();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let random: String = std::iter::repeat_with(|| fastrand::digit(36))
            .take(8)
            .collect();
        let name = quote(&format!("{}{random}{}", self.prefix, self.suffix));
        let folder = self
            .path
            .as_ref()
            .map_or(r#""${TMPDIR:-/tmp}""#.into(), HostPath::word);
        let make = if self.state == State::File {
            "set -C; true >"
        } else {
            "mkdir "
        };
        let script = format!(
            r#"cd {folder} && t=${{PWD%/}}/{name} && {{ umask 077; {make}"$t"; }} && printf %s "$t""#
        );
        let made = context.probe(&Shell::new(script)).await?;
        if made.status != 0 {
            bail!(
                "cannot make a temporary {}: {}",
                self.state.as_str(),
                kspray_host::text(&made.stderr)
            );
        }
        let found = context
            .probe(&Look::at(&*String::from_utf8_lossy(&made.stdout)))
            .await?;
        let mut fields = found.fields();
        fields.insert("path", found.path);
        Ok(Outcome::new(true, fields))
    }
}
