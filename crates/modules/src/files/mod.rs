//! Modules for files and folders.

mod archive;
mod assemble;
mod blockinfile;
mod copy;
mod copy_remote;
mod edit;
mod encoding;
mod fetch;
mod file;
mod file_bundle;
mod file_link;
mod file_times;
mod find;
mod ini_file;
mod ini_section;
mod lineinfile;
mod local_tree;
mod placement;
pub mod reach;
mod replace;
mod slurp;
mod stat;
mod synchronize;
mod tempfile;
mod template;
mod unarchive;
mod wildcard;

use super::declare::{Table, define};

pub fn table() -> Table {
    vec![
        define::<archive::Archive>(),
        define::<assemble::Assemble>(),
        define::<blockinfile::BlockInFile>(),
        define::<copy::Copy>(),
        define::<fetch::Fetch>(),
        define::<file::File>(),
        define::<file_bundle::FileBundle>(),
        define::<find::Find>(),
        define::<ini_file::IniFile>(),
        define::<lineinfile::LineInFile>(),
        define::<replace::Replace>(),
        define::<slurp::Slurp>(),
        define::<stat::Stat>(),
        define::<synchronize::Synchronize>(),
        define::<tempfile::TempFile>(),
        define::<template::Template>(),
        define::<unarchive::Unarchive>(),
    ]
}
