//! Turns reads and changes into shell text, for Linux with GNU's tools or busybox.

mod accounts;
mod attributes;
mod batch;
mod claim;
mod gathered;
mod install;
mod keep;
pub mod launch;
mod look;
mod new_files;
mod pack;
mod packages;
mod paths;
mod print_tar;
mod program;
mod query;
mod quoting;
mod reading;
mod seeds;
mod services;
mod small_reads;
mod staging;
mod status;
mod steps;
mod sums;
mod survey;
mod tree;
mod unpack;
mod words;
mod write;

pub use query::Query;
pub use reading::{read, read_with_coming};
pub use seeds::Seeds;
pub use steps::{apply, apply_all};

// For the modules that write shell text of their own.
pub use batch::{Batch, Replies};
pub use claim::{Claim, Race};
pub use print_tar::print_tar;
pub use quoting::{operand, printf, quote_name};
pub use reading::Reading;
pub use staging::{EXIT_ON_SIGNALS, with_staging};
pub use sums::{digest_of, parse_sums};
pub use tree::parse_listing;
pub use unpack::{Loose, Packers};
pub use words::{for_each_chunk, split_words};

use staging::stage_in;
