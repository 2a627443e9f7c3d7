//! What modules use to read and change a host.

mod attributes;
mod batch;
mod checksum;
mod gathered;
mod look;
mod mode;
mod path;
mod plan;
mod probe;
mod program;
mod source;
mod staging;
mod stray;
mod tree;
mod words;
mod write;

pub use attributes::Attributes;
pub use batch::{Batch, Replies};
pub use checksum::{Algorithm, parse_sums};
pub use look::{FileKind, Found, Look, Metadata};
pub use mode::Mode;
pub use path::{HostPath, operand};
pub use plan::Plan;
pub use probe::{Content, Exists, Probe, Shell, Which};
pub use program::{Program, failure, text};
pub use source::{Input, Source, printf};
pub use staging::{EXIT_ON_SIGNALS, stage_in};
pub use stray::{lossless_bytes, lossless_text, quote_name};
pub use tree::{Details, Node, Tree, parse_listing};
pub use words::{for_each_chunk, split_words};
pub use write::{Write, validation};
