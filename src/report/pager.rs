//! Text that should not stay on the screen.

use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};

use kspray_data::{Map, settings};

/// The shell's status for a program that it cannot find.
const NOT_FOUND: i32 = 127;

pub fn page(text: &[u8], config: &Map) {
    let pager = (settings::PAGER.get(config).or(std::env::var("PAGER").ok()))
        .unwrap_or_else(|| settings::PAGER.value(config));
    let show = || {
        let mut child = Command::new("sh")
            .args(["-c", &pager])
            .stdin(Stdio::piped())
            .spawn()
            .ok()?;
        // The person may leave before the end.
        let _ = child.stdin.take()?.write_all(text);
        child.wait().ok().filter(|it| it.code() != Some(NOT_FOUND))
    };
    if !std::io::stdout().is_terminal() || pager.is_empty() || show().is_none() {
        super::print_bytes(text);
    }
}
