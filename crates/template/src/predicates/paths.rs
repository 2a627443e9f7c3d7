//! Tests of paths on the controller.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Table;
use crate::item::Item;
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::{Result, files, vault};

pub const TESTS: Table = &[
    ("abs is_abs", |input, _| Ok(input.str()?.starts_with('/'))),
    ("exists", |input, _| Ok(files::exists(path(input)?))),
    ("file is_file", |input, _| Ok(files::is_file(path(input)?))),
    ("directory is_dir", |input, _| {
        Ok(files::is_dir(path(input)?))
    }),
    ("link is_link", |input, _| Ok(path(input)?.is_symlink())),
    ("link_exists", |input, _| {
        Ok(path(input)?.symlink_metadata().is_ok())
    }),
    ("same_file is_same_file", |input, call| {
        Ok(inode(path(input)?)? == inode(path(call.only("f2")?)?)?)
    }),
    ("mount is_mount", |input, _| Ok(is_mount(path(input)?))),
    ("vaulted_file", |input, _| {
        Ok(vault::is_vault(&files::read(path(input)?)?))
    }),
];

fn path(input: &Item) -> Result<&Path> {
    trace::volatile();
    input.str().map(Path::new)
}

fn inode(path: &Path) -> Result<(u64, u64)> {
    path.metadata()
        .map(|file| (file.dev(), file.ino()))
        .attempt(|| format!("cannot read {}", path.display()))
}

fn is_mount(path: &Path) -> bool {
    match (inode(path), inode(&path.join(".."))) {
        (Ok(own), Ok(parent)) => !path.is_symlink() && (own.0 != parent.0 || own == parent),
        _ => false,
    }
}
