//! `local: true`: libuser's commands, which change the files even if a directory knows the name.

use super::User;
use crate::prelude::*;
use crate::system::accounts::GroupEntry;
use crate::system::common::{given, refuse};

impl User {
    /// The options of `luseradd` that `useradd` spells otherwise.
    pub(super) fn add_locally(
        &self,
        luseradd: Program,
        primary: Option<&GroupEntry>,
    ) -> Result<Program> {
        refuse("with `local`", &self.useradd_only())?;
        Ok(luseradd
            .option("-g", primary.map(|group| group.gid))
            .option("-c", self.comment.as_ref())
            .option("-d", given(&self.home))
            .arg_if(!self.create_home, "-M")
            .arg_if(self.system, "-r")
            .arg(&self.name))
    }

    pub(super) fn regroup_locally<'a>(
        &self,
        plan: &mut Plan,
        joining: impl IntoIterator<Item = &'a GroupEntry>,
        leaving: impl IntoIterator<Item = &'a GroupEntry>,
    ) {
        let joining = joining.into_iter().map(|group| ("-M", group));
        for (flag, group) in joining.chain(leaving.into_iter().map(|group| ("-m", group))) {
            plan.run(Program::new("lgroupmod").args([flag, &self.name, &group.name]));
        }
    }
}
