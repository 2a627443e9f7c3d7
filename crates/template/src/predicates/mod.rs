//! Tests, as in `x is defined`: Jinja2's and Ansible's.

mod paths;
mod results;
mod values;
mod versions;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use versions::loose as loose_version;

use super::call::{self, BUILTIN, Call};
use super::foreign::{self, Kind};
use super::item::Item;
use super::python::blame;
use kspray_data::Result;

pub type Test = fn(&Item, &Call) -> Result<bool>;

/// Each row has a test's names, with spaces between them.
pub type Table = &'static [(&'static str, Test)];

pub static ALL: LazyLock<HashMap<String, Test>> = LazyLock::new(|| {
    call::index(&[
        (BUILTIN, paths::TESTS),
        (BUILTIN, results::TESTS),
        (BUILTIN, values::TESTS),
        (BUILTIN, versions::TESTS),
        (call::UTILS, super::address::TESTS),
    ])
});

/// `native` is what `ALL` has by this name.
pub fn apply(name: &str, native: Option<Test>, input: &Item, call: &Call) -> Result<bool> {
    let native = foreign::unless_foreign(native, Kind::Test, name, call.scope)?;
    if !name.ends_with("defined")
        && (call.scope.dialect().defers_failures() || input.is_defined().is_err())
    {
        input.defined()?;
    }
    let result = match native {
        Some(test) => test(input, call),
        None => foreign::call(Kind::Test, name, Some(input), call).and_then(|item| item.truth()),
    };
    result.map_err(|error| blame(error, format_args!("the `{name}` test failed")))
}
