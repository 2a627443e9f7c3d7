//! Errors and warnings, with the line that they point at.

use std::fmt::Write as _;
use std::io::Write as _;

use super::colours::palette;
use super::terminal::printable;
use kspray_data::error::Kind;
use kspray_data::{Error, Place, warnings};

/// Lines longer than this are cut around the place.
const WIDEST: usize = 120;

pub fn print_error(error: &Error) {
    print_warnings();
    for (index, error) in error.clone().into_each().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        let label = palette().error.apply_to("error:").for_stderr().bold();
        let _ = write!(std::io::stderr(), "{gap}{label} {}", describe(&error));
    }
}

pub fn print_hint(hint: &str) {
    let _ = writeln!(std::io::stderr(), "hint: {hint}");
}

pub fn print_warnings() {
    warnings::take().iter().for_each(print_warning);
}

pub fn print_warning(warning: &Error) {
    let label = match warning.kind {
        Kind::Deprecation => palette().deprecation.apply_to("[DEPRECATION WARNING]:"),
        _ => palette().warning.apply_to("[WARNING]:"),
    };
    let label = label.for_stderr();
    let _ = write!(std::io::stderr(), "{label} {}", describe(warning));
}

/// The message, place, notes and hint, ending in a newline.
pub fn describe(error: &Error) -> String {
    let mut text = format!("{}\n", error.message);
    if let Some(place) = error.place {
        let snippet = snippet(place).unwrap_or_default();
        let _ = write!(text, "  --> {place}\n{snippet}");
    }
    for note in &error.notes {
        let _ = writeln!(text, "note: {note}");
    }
    if let Some(hint) = &error.hint {
        let _ = writeln!(text, "hint: {hint}");
    }
    printable(&text)
}

fn snippet(place: Place) -> Option<String> {
    let source = Some(place.source).filter(|source| !source.secret)?;
    let index = (place.line as usize).checked_sub(1)?;
    let line = source.text.lines().nth(index)?;
    let column = (place.column as usize).saturating_sub(1);
    let skipped = column.saturating_sub(WIDEST - 20);
    let shown: String = line.chars().skip(skipped).take(WIDEST).collect();
    let shown = shown.replace('\t', " ");
    let word = line
        .chars()
        .skip(column)
        .take_while(|c| !c.is_whitespace() && !":,".contains(*c));
    let marks = "^".repeat(word.count().clamp(1, 60));
    let number = format!("{:>2}", place.line);
    let (margin, indent) = (" ".repeat(number.len()), " ".repeat(column - skipped));
    Some(format!(
        "{margin} |\n{number} | {shown}\n{margin} | {indent}{marks}\n"
    ))
}
