//! `fail`: end a host's run with a message.

use crate::prelude::*;

options! {
    /// Fails the task with a message.
    pub struct Fail {
        /// The message.
        msg: Value = "Failed as requested from task",
    }
}

built_in!(Fail);

impl Module for Fail {
    const ABOUT: About = About::new(
        "ansible.builtin.fail",
        "msg: This host has too little memory",
    )
    .manner(Manner::Computes)
    .only_observes();

    async fn run(&self, _: &Context) -> Result<Outcome> {
        Ok(Outcome::unchanged(map! { "msg" => &self.msg }).failing())
    }
}
