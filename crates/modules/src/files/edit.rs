//! What the modules that edit text share.

use super::placement::Care;
use crate::prelude::*;
pub use crate::system::common::Presence;

/// Each with its line end, if it has one.
pub fn lines(text: &str) -> Vec<String> {
    text.split_inclusive('\n').map(String::from).collect()
}

pub fn end_line(line: &mut String) {
    if !line.ends_with('\n') {
        line.push('\n');
    }
}

impl Care {
    pub fn look(&self, path: &HostPath) -> Look {
        Look::at(path)
            .follow_always()
            .content()
            .for_setting(&self.attributes)
    }

    /// Writes the edited content. The result's `msg` is `message` if that changed it.
    /// A missing file stays so when there is no content, unless the module `makes_empty` files.
    pub fn save(
        &self,
        found: &Found,
        content: Vec<u8>,
        message: &str,
        makes_empty: bool,
    ) -> Result<Plan> {
        let mut plan = Plan::new();
        let is_edited = content != found.bytes() || makes_empty && !found.exists();
        if is_edited {
            let write = self.write(Write::new(found, content));
            plan.write(write.backup_unresolved().make_parents(true))?;
        } else {
            plan.set_attributes(found, &self.attributes);
        }
        let is_adjusted = match found.exists() {
            true => self.attributes.adjustment(found).is_some(),
            false => {
                is_edited
                    && (self.attributes.owners() != [None; 2]
                        || self.attributes.final_mode(None, false, found.umask)
                            != 0o666 & !found.umask)
            }
        };
        let adjusted = is_adjusted.then_some("ownership, perms or SE linux context changed");
        let parts = is_edited.then_some(message).into_iter().chain(adjusted);
        plan.field("msg", itertools::join(parts, " and "));
        Ok(plan)
    }
}

/// Refuses a directory, and a missing file unless it `may_be_missing`, with Ansible's codes.
pub fn require_file(found: &Found, noun: &str, may_be_missing: bool) -> Result<()> {
    let refuse = |rc: i32, problem| {
        Err(Error::new(format!("{noun} {} {problem} !", found.path))
            .with_fields(map! { "rc" => rc }))
    };
    match found.content {
        _ if found.is_directory() => refuse(256, "is a directory"),
        None if !may_be_missing => refuse(257, "does not exist"),
        _ => Ok(()),
    }
}

/// A file's text as `lineinfile` and `replace` see it.
pub fn as_read(text: String, context: &Context) -> String {
    match context.dialect().unifies_line_ends() && text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text,
    }
}
