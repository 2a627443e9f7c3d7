//! Tests of a value's type and content.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::Table;
use crate::call::Call;
use crate::filters;
use crate::item::Item;
use crate::python::{self, text_methods};
use kspray_data::python::Regex;
use kspray_data::{Result, bail};
use kspray_python::Kind;

pub const TESTS: Table = &[
    ("defined", |input, call| {
        input.is_defined_in(call.scope.dialect())
    }),
    ("undefined", |input, call| {
        Ok(!input.is_defined_in(call.scope.dialect())?)
    }),
    ("none", |input, _| Ok(matches!(input, Item::None))),
    ("boolean", |input, _| Ok(matches!(input, Item::Bool(_)))),
    ("true", |input, _| Ok(matches!(input, Item::Bool(true)))),
    ("false", |input, _| Ok(matches!(input, Item::Bool(false)))),
    ("integer", |input, _| Ok(matches!(input, Item::Int(_)))),
    ("float", |input, _| Ok(matches!(input, Item::Float(_)))),
    ("number", |input, _| Ok(input.as_float().is_some())),
    ("nan isnan", |input, _| {
        Ok(input.as_float().is_some_and(f64::is_nan))
    }),
    ("string", |input, _| Ok(matches!(input, Item::Text(_)))),
    ("mapping", |input, _| Ok(matches!(input, Item::Dict(_)))),
    ("sequence", |input, _| Ok(input.length().is_ok())),
    ("iterable", |input, _| Ok(input.defined()?.length().is_ok())),
    ("callable", |input, _| {
        Ok(matches!(
            input,
            Item::Method(_) | Item::Function(_) | Item::Engine(_)
        ))
    }),
    ("escaped", |input, _| {
        Ok(matches!(input, Item::Text(text) if text.is_markup()))
    }),
    ("filter", |input, call| exists(Kind::Filter, input, call)),
    ("test", |input, call| exists(Kind::Test, input, call)),
    ("lower", |input, _| {
        Ok(text_methods::is_lower(&input.text()?))
    }),
    ("upper", |input, _| {
        Ok(text_methods::is_upper(&input.text()?))
    }),
    ("odd", |input, _| {
        python::remainder(input, &2.into())?.equals(&1.into())
    }),
    ("even", |input, _| {
        python::remainder(input, &2.into())?.equals(&0.into())
    }),
    ("divisibleby", |input, call| {
        python::remainder(input, call.only("num")?)?.equals(&0.into())
    }),
    ("sameas", |input, call| input.is(call.only("other")?)),
    ("eq equalto ==", |input, call| {
        input.equals(call.only("other")?)
    }),
    ("ne !=", |input, call| {
        Ok(!input.equals(call.only("other")?)?)
    }),
    ("lt lessthan <", |input, call| {
        compare(input, call, Ordering::is_lt)
    }),
    ("le <=", |input, call| compare(input, call, Ordering::is_le)),
    ("gt greaterthan >", |input, call| {
        compare(input, call, Ordering::is_gt)
    }),
    ("ge >=", |input, call| compare(input, call, Ordering::is_ge)),
    ("in", |input, call| call.only("seq")?.contains(input)),
    ("contains", |input, call| {
        input.contains(call.only("value")?)
    }),
    ("subset issubset", |input, call| {
        is_subset(input, call.only("b")?)
    }),
    ("superset issuperset", |input, call| {
        is_subset(call.only("b")?, input)
    }),
    ("any", |input, _| has_truth(input, true)),
    ("all", |input, _| Ok(!has_truth(input, false)?)),
    ("truthy", is_truthy),
    ("falsy", |input, call| Ok(!is_truthy(input, call)?)),
    ("match", |input, call| matches(input, call, "match")),
    ("search regex", |input, call| matches(input, call, "search")),
    ("uri", |input, call| has_scheme(input, call, |_, _| true)),
    ("url", |input, call| {
        has_scheme(input, call, |scheme, rest| {
            scheme == "file"
                || rest
                    .strip_prefix("//")
                    .is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'))
        })
    }),
    ("urn", |input, call| {
        has_scheme(input, call, |scheme, _| scheme == "urn")
    }),
    ("vault_encrypted", |input, _| {
        Ok(input.as_str().is_some() && input.text()?.is_secret())
    }),
];

fn exists(kind: Kind, name: &Item, call: &Call) -> Result<bool> {
    let templar = call.scope.templar();
    Ok(templar.is_foreign(kind, name.str()?, None).is_ok())
}

/// Whether some item's truth is `wanted`. The items after it may be undefined.
fn has_truth(list: &Item, wanted: bool) -> Result<bool> {
    let items = list.items()?;
    items
        .iter()
        .try_fold(false, |found, item| Ok(found || item.truth()? == wanted))
}

fn compare(input: &Item, call: &Call, wanted: fn(Ordering) -> bool) -> Result<bool> {
    Ok(input.order(call.only("other")?)?.is_some_and(wanted))
}

fn is_subset(part: &Item, whole: &Item) -> Result<bool> {
    let identities =
        |list: &Item| -> Result<HashSet<_>> { list.items()?.iter().map(Item::identity).collect() };
    Ok(identities(part)?.is_subset(&identities(whole)?))
}

fn is_truthy(input: &Item, call: &Call) -> Result<bool> {
    if call.bind(["convert_bool"])?[0].flag()?
        && let Some(spelled) = input.to_value()?.to_bool()
    {
        return Ok(spelled);
    }
    input.truth()
}

fn matches(input: &Item, call: &Call, usual: &str) -> Result<bool> {
    let [source, ignore_case, multiline, kind] =
        call.bind(["pattern", "ignorecase", "multiline", "match_type"])?;
    let (source, text) = (source.or("").text()?, input.text()?);
    let regex = |source: &str| filters::pattern(source, ignore_case, multiline);
    match kind.str_or(usual)? {
        "search" => regex(&source)?.is_match(&text),
        "match" => Ok(regex(&source)?.match_start(&text)?.is_some()),
        "fullmatch" => regex(&format!(r"\A(?:{source})\Z"))?.is_match(&text),
        other => bail!("match_type must be search, match or fullmatch, not `{other}`"),
    }
}

fn has_scheme(input: &Item, call: &Call, fits: fn(&str, &str) -> bool) -> Result<bool> {
    let Some(text) = input.as_str() else {
        return Ok(false);
    };
    let length = Regex::new("[A-Za-z][-+.A-Za-z0-9]*:")?
        .match_start(text)?
        .map_or(0, |found| found.range().end);
    let scheme = text[..length].trim_end_matches(':').to_lowercase();
    let [schemes] = call.bind(["schemes"])?;
    let allowed = schemes.optional(|schemes| schemes.contains(&scheme.as_str().into()))?;
    Ok(allowed.unwrap_or(true) && fits(&scheme, &text[length..]))
}
