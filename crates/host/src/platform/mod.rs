//! Turns reads and changes into shell text, for Linux with GNU's tools or busybox.

mod accounts;
mod attributes;
mod batch;
mod claim;
pub mod facts;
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
pub mod tools;
mod tree;
mod unpack;
mod words;
mod write;

pub use claim::Race;
pub use query::Query;
pub use reading::{read, read_with_coming};
pub use seeds::Seeds;
pub use steps::{apply, apply_all};
pub use words::split_words;

pub(crate) use batch::{Batch, Replies};
pub(crate) use claim::Claim;
pub(crate) use reading::Reading;
pub(crate) use unpack::Packers;

use print_tar::print_tar;
use quoting::{operand, printf, quote_name};
use staging::{EXIT_ON_SIGNALS, stage_in, with_staging};
use sums::parse_sums;
use tree::parse_listing;
use unpack::Loose;
use words::{for_each_chunk, in_chunks};
