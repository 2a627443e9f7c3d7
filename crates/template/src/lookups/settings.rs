//! The `config` look-up. kspray answers for the settings that it reads, and Ansible for all others.

use super::{Table, each_text};
use crate::call::Call;
use crate::foreign::{self, Kind};
use crate::item::Item;
use kspray_data::{Error, Result, Value, settings, warnings};

pub const LOOKUPS: Table = &[("config", |call| each_text(call, |name| setting(name, call)))];

fn known(name: &str, call: &Call) -> Option<Value> {
    let config = call.scope.templar().config();
    // Among the others is the become password.
    let mut general = settings::ALL.iter().filter(|row| row.is_general());
    match general.find(|row| row.known_as == name) {
        None if name == settings::CONFIG_FILE.name => config.get(name).cloned(),
        row => Some(row?.value(config)),
    }
}

fn setting(name: &str, call: &Call) -> Result<Vec<Item>> {
    const FULL_NAME: &str = "ansible.builtin.config";
    let [on_missing, others @ ..] =
        call.options(["on_missing", "plugin_type", "plugin_name", "show_origin"])?;
    if let Some(value) =
        known(name, call).filter(|_| others.iter().all(|option| option.given().is_none()))
    {
        return Ok(vec![Item::plain(&value)]);
    }
    let missing = || Error::new(format!("kspray does not know the setting `{name}`"));
    let plugins = call.scope.templar().plugins();
    let available = plugins.require(Kind::Lookup, FULL_NAME, None, missing);
    match (available, on_missing.str_or("error")?) {
        (Ok(()), _) => {
            let terms = [name.into()];
            let call = call.with_positional(&terms);
            return foreign::call(Kind::Lookup, FULL_NAME, None, &call)?.items();
        }
        (Err(_), "skip") => {}
        (Err(error), "warn") => warnings::warn(error),
        (Err(error), _) => return Err(error),
    }
    Ok(Vec::new())
}
