//! Look-ups, for `lookup()`, `query()` and `with_*` loops. They run on the controller, and give data.

mod controller;
mod files;
mod lists;
mod passwords;
mod settings;
mod tables;
mod url;

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use super::call::{self, BUILTIN, Call};
use super::item::Item;
use super::python::blame;
use super::{Scope, foreign, trace};
use kspray_data::error::{Attempt, Kind};
use kspray_data::python::Regex;
use kspray_data::{Result, Text, Value, warnings};

/// A variable that no template can name, which tells `first_found` where the task's files are kept.
pub const SUBFOLDER: &str = "@subfolder";

/// Its terms are the call's positional arguments.
type Lookup = fn(&Call) -> Result<Vec<Item>>;
type Table = &'static [(&'static str, Lookup)];

/// What a look-up does besides giving its value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Computes,
    Reads,
    MayWrite,
}

pub static ALL: LazyLock<HashMap<String, (Lookup, Reach)>> = LazyLock::new(|| {
    let tables = [
        (BUILTIN, lists::LOOKUPS, Reach::Computes),
        (call::MOVED_TO_COMMUNITY, lists::COMMUNITY, Reach::Computes),
        (BUILTIN, controller::VARIABLES, Reach::Computes),
        (BUILTIN, controller::LOOKUPS, Reach::Reads),
        (BUILTIN, files::LOOKUPS, Reach::Reads),
        (BUILTIN, settings::LOOKUPS, Reach::Reads),
        (BUILTIN, tables::LOOKUPS, Reach::Reads),
        (BUILTIN, controller::COMMANDS, Reach::MayWrite),
        (BUILTIN, passwords::LOOKUPS, Reach::MayWrite),
        (call::COMMUNITY, passwords::COMMUNITY, Reach::Reads),
        (BUILTIN, url::LOOKUPS, Reach::MayWrite),
    ];
    let named = tables.into_iter().flat_map(|(prefixes, table, reach)| {
        let index = call::index(&[(prefixes, table)]).into_iter();
        index.map(move |(name, lookup)| (name, (lookup, reach)))
    });
    named.collect()
});

fn run(name: &str, call: &Call) -> Result<Vec<Item>> {
    let (native, templar) = (ALL.get(name), call.scope.templar());
    let reach = native.map_or(Reach::MayWrite, |it| it.1);
    if reach > Reach::Computes {
        trace::volatile();
        templar.cue().require()?;
    }
    if reach == Reach::MayWrite {
        templar.epoch().advance();
    }
    let native = native.map(|it| it.0);
    let result = match foreign::unless_foreign(native, foreign::Kind::Lookup, name, call.scope)? {
        Some(lookup) => lookup(call),
        None => foreign::call(foreign::Kind::Lookup, name, None, call).map(|found| match found {
            Item::None => Vec::new(),
            found => found.one_or_many(),
        }),
    };
    result.map_err(|error| blame(error, format_args!("the `{name}` look-up failed")))
}

/// `lookup(name, ...)`, or `query(name, ...)` if a list is wanted.
pub fn call(call: &Call, want_list: bool) -> Result<Item> {
    const OWN_OPTIONS: [&str; 3] = ["wantlist", "errors", "allow_unsafe"];
    let (name, positional) = call
        .positional
        .split_first()
        .attempt(|| "the look-up's name is missing")?;
    let is_own = |(name, _): &(Text, Item)| OWN_OPTIONS.contains(&name.as_str());
    let (own, named): (Vec<_>, Vec<_>) = call.named.iter().cloned().partition(is_own);
    let [wants_list, errors, _] = call.with_named(&own).options(OWN_OPTIONS)?;
    let (name, want_list) = (name.str()?, want_list || wants_list.flag()?);
    let items = match run(name, &call.with_positional(positional).with_named(&named)) {
        Ok(items) => items,
        Err(error)
            if call.scope.templar().check_lookup(name, None).is_err()
                || error.kind == Kind::Undefined
                    && positional.iter().any(|term| term.defined().is_err()) =>
        {
            return Err(error);
        }
        Err(error) => {
            match errors.str_or("strict")? {
                "ignore" => {}
                "warn" => {
                    // The task may yet be skipped, and a look-up that was refused may yet succeed.
                    call.scope.templar().cue().require()?;
                    warnings::warn(error);
                }
                _ => return Err(error),
            }
            return Ok(want_list.then(Item::empty_list).into());
        }
    };
    Ok(match &items[..] {
        _ if want_list || items.is_empty() => items.into(),
        [only] => only.clone(),
        _ if items.iter().all(|item| item.as_str().is_some()) => {
            items.iter().filter_map(Item::as_str).join(",").into()
        }
        _ => items.into(),
    })
}

pub fn for_loop(scope: &Scope, name: &str, terms: &Value) -> Result<Vec<Value>> {
    let (before, terms) = (trace::Counts::now(), Item::lazy(terms, scope));
    if !name.ends_with("first_found") {
        terms.to_value()?;
    }
    let terms = match terms {
        Item::Dict(dict)
            if scope.dialect().has_older_filters() && name.rsplit('.').next() == Some("items") =>
        {
            dict.keys().into()
        }
        terms => terms,
    };
    let call = Call {
        scope,
        positional: &terms.one_or_many(),
        named: &[],
    };
    let items = Item::from(run(name, &call)?);
    if before.met_volatile() {
        scope.templar().cue().spoil();
    }
    Ok(items.to_value()?.one_or_many().to_vec())
}

/// A term such as `path length=8`, as its first part and a call that has the rest as options.
fn with_inline_options<T>(
    call: &Call,
    term: &str,
    run: impl FnOnce(&str, &Call) -> Result<T>,
) -> Result<T> {
    // Backslashes and quotes inside a word are ordinary characters, as in a pattern or `chars=`.
    let words = Regex::new(r#"(?:[^\s"']|"[^"]*"|'[^']*'|\S)+"#)?.find_all(term)?;
    let words = words.iter().map(|word| word.as_str());
    let (options, free): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('='));
    let inline = options
        .iter()
        .filter_map(|option| option.split_once('='))
        .map(|(name, value)| (name.into(), unquoted(value).into()));
    let named: Vec<_> = inline
        .chain(call.named.iter().cloned())
        .unique_by(|(name, _)| name.clone())
        .collect();
    let call = call.with_positional(&[]).with_named(&named);
    run(unquoted(&free.join(" ")), &call)
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// An option that may have been given as text.
fn flag(option: call::Arg, default: bool) -> Result<bool> {
    option.given().map_or(Ok(default), |item| {
        item.to_value()?
            .to_bool()
            .ok_or_else(|| item.expected("a boolean"))
    })
}

fn number(option: call::Arg, default: i64) -> Result<i64> {
    option.given().map_or(Ok(default), |item| {
        item.to_value()?
            .to_int()
            .attempt(|| format!("{item:?} is not a whole number"))
    })
}

/// Runs `each` on every term, which must be text.
fn each_text<T: IntoIterator<Item = Item>>(
    call: &Call,
    mut each: impl FnMut(&str) -> Result<T>,
) -> Result<Vec<Item>> {
    let found = call.positional.iter().map(|term| each(term.str()?));
    found.flatten_ok().collect()
}

/// Where commands run, and what relative paths start from.
fn working_folder(call: &Call) -> std::path::PathBuf {
    call.scope
        .raw("playbook_dir")
        .map(|folder| std::path::PathBuf::from(folder.to_string()))
        .filter(|folder| !kspray_data::files::is_built_in(folder))
        .unwrap_or(".".into())
}
