//! `raw`: hand a line to the host's login shell.

use crate::prelude::*;
use crate::system::common::warn_that;

options! {
    /// Runs a command straight over the connection, even on a host without a POSIX shell.
    pub struct Raw {
        /// The command.
        _raw_params: String,
        /// A shell to run it with.
        executable: Option<String>,
        /// Has no effect, as in Ansible, and gets a warning.
        creates: Option<String>,
        /// The same.
        removes: Option<String>,
        /// The same.
        chdir: Option<String>,
    }
}

built_in!(Raw);

impl Module for Raw {
    const ABOUT: About = About::new("ansible.builtin.raw", "cat /etc/os-release")
        .free_form()
        .bare()
        .no_check_mode()
        .watched()
        .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let idle = [
            ("creates", &self.creates),
            ("removes", &self.removes),
            ("chdir", &self.chdir),
        ];
        for (name, _) in idle.iter().filter(|(_, value)| value.is_some()) {
            warn_that(format!("`raw` does nothing with `{name}`, as in Ansible"));
        }
        let line = match &self.executable {
            Some(shell) => format!("{shell} -c {}", quote(&self._raw_params)),
            None => self._raw_params.clone(),
        };
        Ok(unstripped(&context.session()?.raw(&line).await?))
    }
}

/// The result of `raw` and `script`, which keep their output's last line end.
pub fn unstripped(output: &Output) -> Outcome {
    let shown = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut fields = map! { "rc" => output.status, "stdout" => shown(&output.stdout), "stderr" => shown(&output.stderr) };
    let failed = output.status != 0;
    if failed {
        fields.insert("msg", "non-zero return code");
    }
    Outcome {
        failed,
        ..Outcome::new(true, fields)
    }
}
