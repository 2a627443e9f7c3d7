//! What reads and changes are about.

mod account;
mod attributes;
mod checksum;
mod entry;
mod found;
mod mode;
mod package;
mod path;
mod program;
mod service;
mod source;

pub use account::{Account, Ages, GroupEntry, Shadow, Tools};
pub use attributes::{Adjustment, Attributes};
pub use checksum::Algorithm;
pub use entry::{Entry, EntryKind};
pub use found::{Described, Details, FileKind, Found, Metadata, Node, Site};
pub use mode::Mode;
pub use package::{Package, Packager};
pub use path::HostPath;
pub use program::{Program, failure, text};
pub use service::{InitScript, Manager, Scope, Service, Unit};
pub use source::{Input, Source};
