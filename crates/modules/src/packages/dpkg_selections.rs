//! `dpkg_selections`: hold a Debian package, or let it go.

use crate::prelude::*;
use crate::system::common::one_line;
use kspray_host::text;

choices! {
    pub enum Selection { Install = "install", Hold = "hold", Deinstall = "deinstall", Purge = "purge" }
}

options! {
    /// Sets what dpkg wants for a package.
    pub struct DpkgSelections {
        /// The package.
        name: String,
        /// `hold` keeps it from being upgraded.
        selection: Selection,
    }
}

built_in!(DpkgSelections);

impl Planned for DpkgSelections {
    const ABOUT: About = About::new(
        "ansible.builtin.dpkg_selections",
        "name: containerd\nselection: hold",
    )
    .for_linux();
    type Probe = Program;

    fn probe(&self) -> Program {
        Program::new("dpkg").args(["--get-selections", "--", &self.name])
    }

    fn plan(&self, listed: Output) -> Result<Plan> {
        let (listed, wanted) = (
            text(&self.probe().succeeded(listed)?.stdout),
            self.selection.as_str(),
        );
        let current = listed.split_whitespace().nth(1).attempt(|| {
            format!(
                "Failed to find package '{}' to perform selection '{wanted}'.",
                self.name
            )
        })?;
        let mut plan = Plan::reporting(map! { "before" => current, "after" => wanted });
        if current != wanted {
            plan.diff(Diff::new(
                &self.name,
                format!("{current}\n"),
                format!("{wanted}\n"),
            ));
            plan.run(
                Program::new("dpkg")
                    .arg("--set-selections")
                    .stdin(format!("{} {wanted}\n", one_line("name", &self.name)?)),
            );
        }
        Ok(plan)
    }
}
