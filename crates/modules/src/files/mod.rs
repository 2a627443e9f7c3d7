//! Modules for files and folders.

mod archive;
mod assemble;
mod blockinfile;
mod copy;
mod copy_remote;
mod edit;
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
