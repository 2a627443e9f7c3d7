//! What modules use to read and change a host.

mod attributes;
mod batch;
mod checksum;
mod claim;
mod gathered;
mod look;
mod mode;
mod path;
mod plan;
mod print_tar;
mod probe;
mod program;
mod source;
mod staging;
mod tree;
mod unpack;
mod words;
mod write;

pub use attributes::Attributes;
pub use batch::{Batch, Replies};
pub use checksum::Algorithm;
pub use look::{Found, Look, Metadata};
pub use mode::Mode;
pub use path::{HostPath, operand};
pub use plan::Plan;
pub use probe::{Content, Exists, Probe, Shell, Which};
pub use program::{Program, failure, text};
pub use source::{Input, Source, printf};
pub use words::split_words;
pub use write::Write;

pub(crate) use checksum::parse_sums;
pub(crate) use claim::{Claim, Race};
pub(crate) use look::FileKind;
pub(crate) use path::quote_name;
pub(crate) use print_tar::print_tar;
pub(crate) use staging::{EXIT_ON_SIGNALS, stage_in};
pub(crate) use tree::{Details, Node, Tree, parse_listing};
pub(crate) use unpack::{FindPackers, Loose, Packers};
pub(crate) use words::for_each_chunk;
pub(crate) use write::validation;
