//! Look-ups that find and read the controller's files.

use std::path::Path;

use super::{Table, each_text, flag};
use crate::call::{Arg, Call};
use crate::file::Purpose;
use crate::item::Item;
use crate::{FileOptions, filters, trace};
use kspray_data::python::from_bytes;
use kspray_data::{Error, Map, Result, Text, Value, files};

pub const LOOKUPS: Table = &[
    ("file", file),
    ("unvault", |call| {
        each_text(call, |name| Ok([read(call, name)?.into()]))
    }),
    ("template", template),
    ("fileglob", |call| {
        each_text(call, |pattern| file_glob(call, pattern))
    }),
    ("first_found", first_found),
];

pub fn read(call: &Call, name: &str) -> Result<Text> {
    let path = call.scope.find("files", name)?;
    let (bytes, secret) = call.scope.templar().keyring().read_marked(&path)?;
    let text = from_bytes(&bytes);
    if secret {
        trace::secret();
        kspray_data::secrets::register(&text);
    }
    Ok(text.into())
}

fn file(call: &Call) -> Result<Vec<Item>> {
    let [left, right] = call.options(["lstrip", "rstrip"])?;
    each_text(call, |name| {
        let text = read(call, name)?;
        let mut text = text.as_str();
        if flag(left, false)? {
            text = text.trim_start();
        }
        if flag(right, true)? {
            text = text.trim_end();
        }
        Ok([text.into()])
    })
}

fn template(call: &Call) -> Result<Vec<Item>> {
    let [
        variables,
        convert,
        trim_blocks,
        lstrip_blocks,
        variable_start,
        variable_end,
        comment_start,
        comment_end,
        block_start,
        block_end,
        _,
    ] = call.options([
        "template_vars",
        "convert_data",
        "trim_blocks",
        "lstrip_blocks",
        "variable_start_string",
        "variable_end_string",
        "comment_start_string",
        "comment_end_string",
        "block_start_string",
        "block_end_string",
        "jinja2_native",
    ])?;
    let text = |option: Arg| option.optional_str().map(|text| text.map(String::from));
    let options = FileOptions {
        trim_blocks: Some(flag(trim_blocks, true)?),
        lstrip_blocks: Some(flag(lstrip_blocks, false)?),
        variable_start_string: text(variable_start)?,
        variable_end_string: text(variable_end)?,
        comment_start_string: text(comment_start)?,
        comment_end_string: text(comment_end)?,
        block_start_string: text(block_start)?,
        block_end_string: text(block_end)?,
        ..FileOptions::default()
    };
    let scope = match variables.optional(Item::to_value)? {
        Some(Value::Map(variables)) => call.scope.with(variables),
        Some(other) => return Err(Item::plain(&other).expected("a dictionary for `template_vars`")),
        None => call.scope.with(Map::new()),
    };
    each_text(call, |name| {
        let path = scope.find("templates", name)?;
        let options = FileOptions {
            name: Some(name.into()),
            ..options.clone()
        };
        let read_back = flag(convert, true)?;
        let item = scope.file_item(&path, &options, Purpose::Lookup { read_back })?;
        Ok([item])
    })
}

fn file_glob(call: &Call, pattern: &str) -> Result<Vec<Item>> {
    for pattern in call.scope.candidates("files", pattern) {
        let found = filters::glob(&pattern)?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// A list of names, or text that holds several. Undefined ones are passed over.
fn names(item: Option<Item>, separators: &[char]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for item in filters::flatten(&item.into_iter().collect(), usize::MAX, true)? {
        if item.is_defined()? {
            names.extend(item.str()?.split(separators).map(String::from));
        }
    }
    Ok(names)
}

fn first_found(call: &Call) -> Result<Vec<Item>> {
    let [files, paths, skip] = call.options(["files", "paths", "skip"])?;
    let (mut paths, mut skip, mut wanted) = (paths.item.cloned(), flag(skip, false)?, Vec::new());
    let terms = if call.positional.is_empty() {
        files.or(Item::None)
    } else {
        call.positional.iter().collect()
    };
    for term in filters::flatten(&vec![terms].into(), usize::MAX, true)? {
        let files = match &term {
            Item::Dict(options) => {
                paths = options.field("paths").or(paths);
                let own_skip = Item::from(options.field("skip")).to_value()?;
                skip = own_skip.to_bool().unwrap_or(skip);
                options.field("files")
            }
            _ => Some(term),
        };
        let files = names(files, &[',', ';'])?;
        let mut folders = names(paths.clone(), &[',', ':', ';'])?;
        if folders.is_empty() {
            folders.push(String::new());
        }
        wanted.extend(
            itertools::iproduct!(&folders, &files)
                .map(|(folder, file)| Path::new(folder).join(file).to_string_lossy().into_owned()),
        );
    }
    let subfolder = match call.scope.raw(super::SUBFOLDER) {
        Some(name) => name.to_string(),
        None => call.scope.dialect().first_found_folder().into(),
    };
    let find = |name: &String| call.scope.find(&subfolder, name).ok();
    match wanted.iter().find_map(find) {
        Some(path) => Ok(vec![files::normalize(&path).as_path().into()]),
        None if skip => Ok(Vec::new()),
        None => Err(Error::new("No file was found when using first_found.")
            .note(format!("looked for {}", wanted.join(", ")))
            .hint("use `skip: true` to allow that")),
    }
}
