//! Files become typed plays, blocks, tasks and roles. Nothing here reaches a host.

mod action;
mod catalog;
mod demands;
mod guesses;
mod includes;
mod inherited;
pub mod key_value;
mod keywords;
mod loader;
mod marks;
mod module_defaults;
mod play;
mod play_arguments;
mod role;
mod runtime;
mod search;
mod steps;
mod survey;
mod tags;
mod task;

pub use action::{Action, Call, Meta};
pub use catalog::{Catalog, Module, Signature};
pub use includes::{Inclusion, Request};
pub use inherited::{Inherited, Stop};
pub use loader::{Loader, Options};
pub use play::{Order, Play, Playbook, Prompt, Strategy};
pub use role::Role;
pub use steps::{Block, Step};
pub use survey::Survey;
pub use tags::TagFilter;
pub use task::{Loop, Task};
