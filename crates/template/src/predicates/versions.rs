//! The `version` test, with its four ways of reading a version.

use std::cmp::Ordering;

use super::Table;
use crate::call::Call;
use crate::item::Item;
use kspray_data::error::Attempt;
use kspray_data::python::Regex;
use kspray_data::{Result, bail};

pub const TESTS: Table = &[("version version_compare", version)];

fn version(input: &Item, call: &Call) -> Result<bool> {
    let [other, operator, strict, kind] =
        call.bind(["version", "operator", "strict", "version_type"])?;
    if strict.given().is_some() && kind.given().is_some() {
        bail!("give `strict` or `version_type`, but not both");
    }
    let key = match kind.str_or(if strict.flag()? { "strict" } else { "loose" })? {
        "loose" => loose,
        "strict" => strict_key,
        "semver" | "semantic" => semantic,
        "pep440" => pep440,
        other => {
            bail!("version_type must be loose, strict, semver, semantic or pep440, not `{other}`")
        }
    };
    let wanted = match operator.str_or("eq")? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        other => bail!("unknown operator `{other}`"),
    };
    if !input.truth()? || !other.required()?.truth()? {
        bail!("a version cannot be empty");
    }
    let (left, right) = (input.text()?, other.required()?.text()?);
    let order = key(&left)?.order(&key(&right)?).ok().attempt(|| {
        format!(
            "cannot compare `{left}` with `{right}`: one has a number where the other has letters"
        )
    })?;
    Ok(order.is_some_and(wanted))
}

fn part(text: &str) -> Item {
    text.parse::<u64>()
        .map_or(text.into(), |number| Item::Int(number.into()))
}

fn number(text: Option<&str>) -> Item {
    part(text.unwrap_or("0"))
}

fn groups<'a>(pattern: &str, text: &'a str, what: &str) -> Result<Vec<Option<&'a str>>> {
    Ok(Regex::new(pattern)?
        .search(text)?
        .attempt(|| format!("`{text}` is not a {what} version"))?
        .groups())
}

pub fn loose(text: &str) -> Result<Item> {
    let class = |c: &u8| (c.is_ascii_digit(), c.is_ascii_lowercase());
    let runs = text
        .split('.')
        .flat_map(|piece| piece.as_bytes().chunk_by(move |a, b| class(a) == class(b)));
    Ok(runs
        .map(|run| part(&String::from_utf8_lossy(run)))
        .collect())
}

fn strict_key(text: &str) -> Result<Item> {
    const PATTERN: &str = r"^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$";
    let parts = groups(PATTERN, text, "strict")?;
    Ok(Item::tuple([
        number(parts[0]),
        number(parts[1]),
        number(parts[2]),
        parts[3].unwrap_or("final").into(),
        number(parts[4]),
    ]))
}

/// Dotted labels, in which numbers come before words or after them.
fn labels(text: Option<&str>, numbers_first: bool) -> Item {
    let labels = text.into_iter().flat_map(|text| text.split('.')).map(part);
    labels
        .map(|label| Item::tuple([(label.as_int().is_some() != numbers_first).into(), label]))
        .collect()
}

fn semantic(text: &str) -> Result<Item> {
    let parts = groups(
        r"^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([-.0-9A-Za-z]+))?(?:\+[-.0-9A-Za-z]+)?$",
        text,
        "semantic",
    )?;
    Ok(Item::tuple([
        number(parts[0]),
        number(parts[1]),
        number(parts[2]),
        parts[3].is_none().into(),
        labels(parts[3], true),
    ]))
}

fn pep440(text: &str) -> Result<Item> {
    const PATTERN: &str = r"^\s*v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d+)?)?(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d+)?)?([-_.]?dev[-_.]?(\d+)?)?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?\s*$";
    let text = text.to_lowercase();
    let parts = groups(PATTERN, &text, "PEP 440")?;
    let mut release: Vec<_> = parts[1].unwrap_or_default().split('.').map(part).collect();
    while release.pop_if(|last| last.as_int() == Some(0)).is_some() {}
    let stage = match parts[2] {
        None if parts[4].is_none() && parts[7].is_some() => 0,
        Some("a" | "alpha") => 1,
        Some("b" | "beta") => 2,
        Some(_) => 3,
        None => 4,
    };
    let post = Item::tuple([parts[4].is_some().into(), number(parts[5].or(parts[6]))]);
    let development = Item::tuple([parts[7].is_none().into(), number(parts[8])]);
    let local = parts[9].map(|local| local.replace(['-', '_'], "."));
    let local = labels(local.as_deref(), false);
    Ok(Item::tuple([
        number(parts[0]),
        release.into(),
        stage.into(),
        number(parts[3]),
        post,
        development,
        local,
    ]))
}
