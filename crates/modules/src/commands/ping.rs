//! `ping`: check that a host gives a working shell.

use crate::prelude::*;

options! {
    /// Checks that the host can be reached and gives a working shell.
    pub struct Ping {
        /// What to answer with. `crash` fails the task.
        data: String = "pong",
    }
}

built_in!(Ping);

impl Planned for Ping {
    const ABOUT: About = About::new("ansible.builtin.ping", "data: pong").only_observes();
    type Probe = Query<bool>;

    fn probe(&self) -> Self::Probe {
        tools::ping()
    }

    fn plan(&self, _: Seen<Self>) -> Result<Plan> {
        if self.data == "crash" {
            bail!("boom");
        }
        Ok(Plan::reporting(map! { "ping" => &self.data }))
    }
}
