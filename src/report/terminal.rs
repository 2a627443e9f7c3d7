//! The person's terminal: asking there, and keeping hosts from steering it.

use std::io::{IsTerminal, Write};

use kspray_data::{python, secrets};
use kspray_host::remote::Prompter;

pub struct Terminal;

impl Prompter for Terminal {
    fn ask(&self, question: &str, secret: bool) -> Option<String> {
        if !std::io::stdin().is_terminal() {
            return None;
        }
        match secret {
            true => rpassword::prompt_password(harmless(question)).ok(),
            false => Self::read_line(question),
        }
    }
}

impl Terminal {
    /// Also from a pipe.
    pub(super) fn read_line(prompt: &str) -> Option<String> {
        write!(std::io::stderr(), "{}", harmless(prompt)).ok()?;
        std::io::stdin().lines().next()?.ok()
    }
}

/// Harmless, and with its secrets masked.
pub fn printable(text: &str) -> String {
    harmless(&secrets::mask(text))
}

/// Spells out control characters, so that text from a host cannot move the cursor or retitle the window.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    python::each_character(&text.replace("\r\n", "\n"), |character| match character {
        Ok(c) if !c.is_control() || matches!(c, '\n' | '\t') => shown.push(c),
        other => shown += &format!("\\u{:04x}", other.map_or_else(|code| code, u32::from)),
    });
    shown
}
