//! The one error type: what is wrong, where, and what to do next.

use std::fmt::{self, Display};
use std::ops::{Deref, DerefMut};

use crate::{Map, Place};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What callers tell apart. Before a run, it also decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    General,
    /// A file that does not parse, or holds what kspray refuses.
    Parse,
    /// Options that make no sense together.
    Usage,
    /// A template used an undefined variable.
    Undefined,
    /// The host could not be reached, or the connection was lost.
    Unreachable,
    /// What a change rested on had changed on the host, so it was not applied.
    Outdated,
    /// A built-in module lacks what the task asks for, and has done nothing.
    Unsupported,
    /// The person ended the run.
    Interrupted,
    /// A warning of what will be removed.
    Deprecation,
}

#[derive(Clone, Debug)]
pub struct Details {
    pub kind: Kind,
    pub message: String,
    pub place: Option<Place>,
    pub notes: Vec<String>,
    pub hint: Option<String>,
    /// Further problems found in the same pass.
    pub others: Vec<Error>,
    /// Result fields of the task that this fails, such as `rc`.
    pub fields: Map,
    /// The task fails whatever its `failed_when` and `until` say.
    pub is_final: bool,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details {
            kind: Kind::General,
            message: message.to_string(),
            place: None,
            notes: Vec::new(),
            hint: None,
            others: Vec::new(),
            fields: Map::new(),
            is_final: false,
        }))
    }

    pub fn parse(message: impl Display) -> Self {
        Self::new(message).of_kind(Kind::Parse)
    }

    pub fn unreachable(message: impl Display) -> Self {
        Self::new(message).of_kind(Kind::Unreachable)
    }

    /// Fails with every problem in `errors`, if there is any.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        // A role that several plays use has the same mistake in each.
        let mut seen = std::collections::HashSet::new();
        let mut errors = (errors.into_iter().flat_map(Error::into_each))
            .filter(|error| seen.insert(format!("{error}{:?}", error.place)));
        let Some(mut first) = errors.next() else {
            return Ok(());
        };
        first.others.extend(errors);
        Err(first)
    }

    /// This problem, then each of the others found with it.
    pub fn into_each(mut self) -> impl Iterator<Item = Error> {
        let others = std::mem::take(&mut self.others);
        std::iter::once(self).chain(others)
    }

    pub fn of_kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    /// Gives the error a place, unless it already has a more exact one.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = self.place.or(place.into());
        self
    }

    pub fn with_fields(mut self, fields: Map) -> Self {
        self.fields.merge(&fields);
        self
    }

    pub fn final_if(mut self, is_final: bool) -> Self {
        self.is_final = is_final;
        self
    }

    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// Suggests the known name nearest to a mistyped one, if any is near.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        let typed = typed.to_lowercase();
        let nearest = known
            .into_iter()
            .map(|name| {
                (
                    strsim::osa_distance(&typed, &name.as_ref().to_lowercase()),
                    name,
                )
            })
            .filter(|(distance, _)| *distance <= typed.len().div_ceil(4))
            .min_by_key(|(distance, _)| *distance);
        match nearest {
            Some((_, name)) => self.hint(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    /// Puts what was being attempted before the message.
    pub fn during(mut self, attempt: impl Display) -> Self {
        self.message = format!("{attempt}: {}", self.message);
        self
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(Error::new)
    }
}

/// Turns a foreign error, or a missing value, into ours by saying what was attempted.
pub trait Attempt<T> {
    fn attempt<D: Display>(self, what: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Attempt<T> for Result<T, E> {
    fn attempt<D: Display>(self, what: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| {
            let error: &dyn std::error::Error = &error;
            if let Some(ours) = error.downcast_ref::<Error>() {
                return ours.clone().during(what());
            }
            let causes = std::iter::successors(Some(error), |error| error.source());
            Error::new(itertools::join(causes, ": ")).during(what())
        })
    }
}

impl<T> Attempt<T> for Option<T> {
    fn attempt<D: Display>(self, what: impl FnOnce() -> D) -> Result<T> {
        self.ok_or_else(|| Error::new(what()))
    }
}

/// Returns a general error with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format!($($message)*)))
    };
}
