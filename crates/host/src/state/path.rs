//! Paths on a host.

use std::fmt;

/// As an option's type, a path in which the host expands `~` and `$NAME`, as Ansible does.
/// One made with `from` is literal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HostPath {
    pub(crate) text: String,
    pub(crate) expands: bool,
}

impl HostPath {
    /// A path that the user wrote.
    pub fn expanding(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            expands: true,
        }
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `None` if only the host can expand it.
    pub(crate) fn expanded_in(&self, home: Option<&str>) -> Option<String> {
        match self.text.strip_prefix('~') {
            _ if !self.expands => Some(self.text.clone()),
            _ if self.text.contains('$') => None,
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                Some(format!("{}{rest}", home?))
            }
            Some(_) => None,
            None => Some(self.text.clone()),
        }
    }

    pub fn join(&self, name: &str) -> Self {
        Self {
            text: format!("{}/{name}", self.text.trim_end_matches('/')),
            ..*self
        }
    }

    /// The last part, without any slash at its end.
    pub fn file_name(&self) -> &str {
        let path = self.text.trim_end_matches('/');
        path.rsplit('/').next().unwrap_or_default()
    }
}

impl fmt::Display for HostPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<String> for HostPath {
    fn from(text: String) -> Self {
        Self {
            text,
            expands: false,
        }
    }
}

impl From<&str> for HostPath {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for HostPath {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&HostPath> for HostPath {
    fn from(path: &HostPath) -> Self {
        path.clone()
    }
}
