//! What reads and changes are about.

mod attributes;
mod checksum;
mod entry;
mod found;
mod mode;
mod path;
mod program;
mod service;
mod source;

pub use attributes::{Adjustment, Attributes};
pub use checksum::Algorithm;
pub use entry::{Entry, EntryKind};
pub use found::{Described, Details, FileKind, Found, Metadata, Node, Site};
pub use mode::Mode;
pub use path::HostPath;
pub use program::{Program, failure, text};
pub use service::{InitScript, Manager, Scope, Service, Unit};
pub use source::{Input, Source};
