//! What a collection's `meta/runtime.yml` says against its use.

use super::{Inherited, Loader};
use crate::galaxy::version::{self, Range};
use kspray_data::{Error, Result, Text, Value, settings, warnings};

impl Loader {
    /// `full` names a module or a role, perhaps of a collection.
    pub(super) fn check_runtime(&self, full: &Text, inherited: &Inherited) -> Result<()> {
        let Some((folder, name)) = self.in_collection(full, &inherited.playbook_dir) else {
            return Ok(());
        };
        let runtime = self
            .read(&folder.join("meta/runtime.yml"))
            .unwrap_or_default();
        let (config, dialect) = (self.templar().config(), self.templar().dialect());
        let notice = ["plugin_routing", "modules", name, "deprecation"]
            .iter()
            .try_fold(&runtime, |value, key| value.get(key));
        if let Some(notice) = notice {
            let advice = notice.get("warning_text").map(Value::to_string);
            let text = format!("{full} has been deprecated. {}", advice.unwrap_or_default());
            warnings::deprecate(Error::new(text.trim_end()), config);
        }
        let Some(wanted) = runtime.get("requires_ansible") else {
            return Ok(());
        };
        let known =
            (Range::parse(&wanted.to_string()).ok()).zip(version::parse(dialect.full_version()));
        if known.is_none_or(|(range, version)| range.allows(&version)) {
            return Ok(());
        }
        let mismatch = Error::new(format!(
            "the collection {} does not support Ansible version {}",
            &full[..full.len() - name.len() - 1],
            dialect.full_version()
        ))
        .at(wanted.place())
        .hint("`--ansible-version` selects another");
        match &*settings::COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH.value(config) {
            "ignore" => {}
            "error" => return Err(mismatch),
            _ => warnings::warn(mismatch),
        }
        Ok(())
    }
}
