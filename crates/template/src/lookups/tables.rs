//! Look-ups of one value in a CSV or INI file.

use super::{Table, each_text, flag, number, with_inline_options};
use crate::call::{Arg, Call};
use crate::filters::csv_rows;
use crate::item::Item;
use crate::python::{Ini, access, text_methods};
use kspray_data::error::Attempt;
use kspray_data::python::{Regex, to_bytes};
use kspray_data::{Result, bail};

pub const LOOKUPS: Table = &[
    ("csvfile", |call| {
        each_text(call, |term| with_inline_options(call, term, csv_value))
    }),
    ("ini", |call| {
        each_text(call, |term| with_inline_options(call, term, ini_values))
    }),
];

fn read(call: &Call, name: &str, encoding: Arg) -> Result<String> {
    let text = super::files::read(call, name)?;
    let encoding = encoding.str_or("utf-8")?;
    if ["latin-1", "latin1", "iso-8859-1"].contains(&encoding.to_lowercase().as_str()) {
        return Ok(to_bytes(&text).iter().copied().map(char::from).collect());
    }
    text_methods::check_encoding(encoding.trim_end_matches("-sig"))?;
    Ok(text.to_string())
}

fn csv_value(key: &str, call: &Call) -> Result<Option<Item>> {
    let [file, column, key_column, delimiter, default, encoding] =
        call.options(["file", "col", "keycol", "delimiter", "default", "encoding"])?;
    if key.is_empty() {
        bail!("it needs a key to search for");
    }
    let delimiter = match delimiter.str_or("TAB")? {
        "TAB" | r"\t" => "\t",
        other => other,
    };
    let (column, key_column) = (number(column, 1)?, number(key_column, 0)?);
    let cell = |row: &[String], column: i64| {
        access::offset(column.into(), row.len()).map(|index| row[index].clone())
    };
    let text = read(call, file.str_or("ansible.csv")?, encoding)?;
    let has_key = |row: &Vec<String>| cell(row, key_column).as_deref() == Some(key);
    let Some(row) = csv_rows(&text, delimiter)?.into_iter().find(has_key) else {
        return Ok(default.given().cloned());
    };
    let found =
        cell(&row, column).attempt(|| format!("the row of `{key}` has no column {column}"))?;
    Ok(Some(found.into()))
}

fn ini_values(key: &str, call: &Call) -> Result<Vec<Item>> {
    let [
        file,
        section,
        kind,
        is_pattern,
        default,
        encoding,
        keeps_case,
        bare_keys,
        allows_none,
        interpolates,
    ] = call.options([
        "file",
        "section",
        "type",
        "re",
        "default",
        "encoding",
        "case_sensitive",
        "allow_no_value",
        "allow_none",
        "interpolation",
    ])?;
    let ini = Ini {
        keeps_case: flag(keeps_case, false)?,
        allows_bare_keys: flag(bare_keys, flag(allows_none, false)?)?,
    };
    let file = file.str_or("ansible.ini")?;
    let (name, text) = match (kind.str_or("ini")?, read(call, file, encoding)?) {
        ("ini", text) => (section.str_or("global")?, text),
        ("properties", text) => (
            "properties",
            format!("[properties]\n{}", text.trim_start_matches('\u{feff}')),
        ),
        (other, _) => bail!("the type must be ini or properties, not `{other}`"),
    };
    let sections = ini.parse(&text).attempt(|| file)?;
    let section = sections
        .get(name)
        .attempt(|| format!("{file} has no section `{name}`"))?;
    let filled = |value: &String| match flag(interpolates, true)? {
        true => Ok(ini.interpolate(value, section, 0)?.into()),
        false => Ok(value.as_str().into()),
    };
    if !flag(is_pattern, false)? {
        return match section.get(&ini.key(key)) {
            Some(value) => value.iter().map(filled).collect(),
            None => Ok(vec![default.or("")]),
        };
    }
    let (pattern, mut values) = (Regex::new(key)?, Vec::new());
    for (key, value) in section {
        if pattern.match_start(key)?.is_some() {
            values.push(value.as_ref().map_or(Ok(Item::None), filled)?);
        }
    }
    Ok(values)
}
