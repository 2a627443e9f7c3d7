//! Reaching a host, and having it do things.

pub mod remote;
pub mod timeline;
pub mod transport;
