//! The engine and the command line, on local connections inside a scratch folder.

mod check;
mod explain;
mod interruption;
mod output;
mod prompts;
mod recordings;
mod resume;
mod settings;
