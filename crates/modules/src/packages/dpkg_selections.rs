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
        let (name, wanted) = (one_line("name", &self.name)?, self.selection.as_str());
        let listed = text(&self.probe().succeeded(listed)?.stdout);
        let Some(now) = listed.split_whitespace().nth(1) else {
            bail!("Failed to find package '{name}' to perform selection '{wanted}'.");
        };
        let mut plan = Plan::reporting(map! { "before" => now, "after" => wanted });
        if now != wanted {
            let select = Program::new("dpkg").arg("--set-selections");
            plan.diff(Diff::new(name, format!("{now}\n"), format!("{wanted}\n")));
            plan.run(select.stdin(format!("{name} {wanted}\n")));
        }
        Ok(plan)
    }
}
