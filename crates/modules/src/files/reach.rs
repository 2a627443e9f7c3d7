//! What the file modules declare of the files that they send.

use crate::prelude::*;

pub fn src_if(arguments: &Map, is_sent: bool) -> Vec<String> {
    let src = arguments.get("src").filter(|_| is_sent);
    Vec::from_iter(src.map(Value::to_string))
}

pub fn is_remote(arguments: &Map) -> Option<bool> {
    arguments.get("remote_src")?.to_bool()
}

pub fn src_unless_remote(arguments: &Map) -> Vec<String> {
    src_if(arguments, is_remote(arguments) != Some(true))
}
