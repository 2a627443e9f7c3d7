//! Filters: Jinja2's, Ansible's, and the most used ones from collections.

mod community;
mod data;
mod layout;
mod lists;
mod mappings;
mod numbers;
mod paths;
mod patterns;
mod select;
mod text;
mod values;
mod web;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use community::csv_rows;
pub use lists::flatten;
pub use mappings::subelements;
pub use paths::glob;
pub use patterns::pattern;

use super::call::{self, BUILTIN, Call};
use super::item::Item;
use super::python::blame;
use super::{address, foreign, trace};
use kspray_data::{Result, secrets};

pub type Filter = fn(&Item, &Call) -> Result<Item>;

/// Each row has a filter's names, with spaces between them.
pub type Table = &'static [(&'static str, Filter)];

pub static ALL: LazyLock<HashMap<String, Filter>> = LazyLock::new(|| {
    call::index(&[
        (BUILTIN, data::FILTERS),
        (BUILTIN, lists::FILTERS),
        (BUILTIN, mappings::FILTERS),
        (BUILTIN, numbers::FILTERS),
        (BUILTIN, paths::FILTERS),
        (BUILTIN, patterns::FILTERS),
        (BUILTIN, select::FILTERS),
        (BUILTIN, text::FILTERS),
        (BUILTIN, values::FILTERS),
        (BUILTIN, layout::FILTERS),
        (BUILTIN, web::FILTERS),
        (call::COMMUNITY, community::FILTERS),
        (call::MOVED_TO_COMMUNITY, community::FORMERLY_BUILT_IN),
        (call::MOVED_TO_UTILS, address::QUERIES),
        (call::MOVED_TO_UTILS, address::ARITHMETIC),
        (call::MOVED_TO_UTILS, address::HARDWARE),
    ])
});

/// `native` is what `ALL` has by this name.
pub fn apply(name: &str, native: Option<Filter>, input: &Item, call: &Call) -> Result<Item> {
    let native = foreign::unless_foreign(native, foreign::Kind::Filter, name, call.scope)?;
    let work = || {
        let result = match native {
            Some(filter) => filter(input, call),
            None => foreign::call(foreign::Kind::Filter, name, Some(input), call),
        };
        result
            .inspect(|output| follow_secret(name, input, output))
            .map_err(|error| blame(error, format_args!("the `{name}` filter failed")))
    };
    match name.rsplit('.').next() {
        // These may have no use for an argument.
        Some("default" | "d" | "ternary" | "mandatory") => call.conclude(work()),
        _ => call.run(work),
    }
}

/// A secret stays one when it is only spelled in another way.
fn follow_secret(name: &str, input: &Item, output: &Item) {
    const RESPELLINGS: &str = "b64encode b64decode urlencode urldecode quote regex_escape escape e upper lower reverse password_hash";
    if let (Item::Text(input), Item::Text(output)) = (input, output)
        && trace::has_met_secret()
        && RESPELLINGS
            .split(' ')
            .any(|known| name.rsplit('.').next() == Some(known))
        && secrets::is_in(input)
    {
        secrets::register(output);
    }
}
