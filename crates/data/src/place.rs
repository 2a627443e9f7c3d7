//! Where in the user's files something was written.

use std::fmt;
use std::path::PathBuf;

/// A file's text, kept for the whole run so that any error can quote it.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Decrypted from a vault, so never quoted.
    pub secret: bool,
}

static KEPT: parking_lot::Mutex<Vec<&'static Source>> = parking_lot::Mutex::new(Vec::new());

impl Source {
    /// Sources are few and read once, so they are leaked to keep `Place` small and `Copy`.
    pub fn keep(path: impl Into<PathBuf>, text: String, secret: bool) -> &'static Source {
        let path = path.into();
        let source = &*Box::leak(Box::new(Source { path, text, secret }));
        KEPT.lock().push(source);
        source
    }

    /// All that has been read so far.
    pub fn all() -> Vec<&'static Source> {
        KEPT.lock().clone()
    }

    pub fn place(&'static self, line: usize, column: usize) -> Place {
        Place {
            source: self,
            line: line as u32,
            column: column as u32,
        }
    }
}

/// Lines and columns count from 1; columns count characters.
#[derive(Clone, Copy)]
pub struct Place {
    pub source: &'static Source,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}",
            super::files::shown(&self.source.path),
            self.line,
            self.column
        )
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
