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
pub use checksum::{Algorithm, parse_sums};
pub use claim::{Claim, Race};
pub use look::{FileKind, Found, Look, Metadata};
pub use mode::Mode;
pub use path::{HostPath, operand, quote_name};
pub use plan::Plan;
pub use print_tar::print_tar;
pub use probe::{Content, Exists, Probe, Shell, Which};
pub use program::{Program, failure, text};
pub use source::{Input, Source, printf};
pub use staging::{EXIT_ON_SIGNALS, stage_in};
pub use tree::{Details, Node, Tree, parse_listing};
pub use unpack::{FindPackers, Loose, Packers};
pub use words::{for_each_chunk, split_words};
pub use write::{Write, validation};
