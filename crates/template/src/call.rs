//! The arguments of a filter, test, method or look-up, matched to its parameters as Python does.

use std::collections::HashMap;

use super::Scope;
use super::item::{Item, checked_size};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Text, bail};

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub scope: &'a Scope,
    pub positional: &'a [Item],
    pub named: &'a [(Text, Item)],
}

/// One parameter, and what was passed for it.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    name: &'static str,
    pub item: Option<&'a Item>,
}

impl<'a> Call<'a> {
    pub fn bind<const N: usize>(&self, names: [&'static str; N]) -> Result<[Arg<'a>; N]> {
        if self.positional.len() > N {
            bail!(
                "it takes at most {N} arguments, but {} were given",
                self.positional.len()
            );
        }
        let mut args = std::array::from_fn(|index| Arg {
            name: names[index],
            item: self.positional.get(index),
        });
        for (name, item) in self.named {
            let Some(index) = names.iter().position(|known| *known == name.as_str()) else {
                return Err(Error::new(format!("unknown argument `{name}`")).suggest(name, names));
            };
            if args[index].item.replace(item).is_some() {
                bail!("the argument `{name}` is given twice");
            }
        }
        Ok(args)
    }

    pub fn with_positional(self, positional: &'a [Item]) -> Self {
        Self { positional, ..self }
    }

    pub fn with_named(self, named: &'a [(Text, Item)]) -> Self {
        Self { named, ..self }
    }

    /// For calls that take any number of positional arguments.
    pub fn options<const N: usize>(&self, names: [&'static str; N]) -> Result<[Arg<'a>; N]> {
        self.with_positional(&[]).bind(names)
    }

    /// For calls that take no arguments.
    pub fn just(&self, result: impl Into<Item>) -> Result<Item> {
        self.bind([])?;
        Ok(result.into())
    }

    /// The one argument of a call that takes exactly one.
    pub fn only(&self, name: &'static str) -> Result<&'a Item> {
        self.bind([name])?[0].required()
    }

    /// Runs a filter, test or method, which need not look at every argument to fail by one.
    pub fn run(&self, work: impl FnOnce() -> Result<Item>) -> Result<Item> {
        if self.scope.dialect().defers_failures() {
            let named = self.named.iter().map(|(_, item)| item);
            if let Some(Err(error)) = (self.positional.iter().chain(named))
                .map(Item::defined)
                .find(Result::is_err)
            {
                return self.conclude(Err(error));
            }
        }
        self.conclude(work())
    }

    /// Keeps a failure until its value is used, if the dialect does.
    pub fn conclude(&self, result: Result<Item>) -> Result<Item> {
        match result {
            Err(_) if self.scope.dialect().defers_failures() => Ok(Item::deferred(result)),
            result => result,
        }
    }

    /// The items of a list, for a filter that only rearranges them.
    pub fn entries(&self, list: &Item) -> Result<Vec<Item>> {
        let items = list.items()?;
        if self.scope.dialect().defers_failures() {
            items.iter().try_for_each(|item| item.defined().map(drop))?;
        }
        Ok(items)
    }

    pub fn is_older(&self) -> bool {
        self.scope.dialect().has_older_filters()
    }
}

impl<'a> Arg<'a> {
    pub fn required(self) -> Result<&'a Item> {
        self.item
            .attempt(|| format!("the argument `{}` is missing", self.name))
    }

    /// What was passed, unless it is `none`.
    pub fn given(self) -> Option<&'a Item> {
        self.item.filter(|item| !matches!(item, Item::None))
    }

    /// What `read` makes of it, if it is given.
    pub fn optional<T>(self, read: impl FnOnce(&'a Item) -> Result<T>) -> Result<Option<T>> {
        self.given().map(read).transpose()
    }

    pub fn or(self, default: impl Into<Item>) -> Item {
        self.item.cloned().unwrap_or_else(|| default.into())
    }

    pub fn str(self) -> Result<&'a str> {
        self.required()?.str()
    }

    pub fn optional_str(self) -> Result<Option<&'a str>> {
        self.optional(Item::str)
    }

    pub fn str_or(self, default: &'a str) -> Result<&'a str> {
        Ok(self.optional_str()?.unwrap_or(default))
    }

    pub fn int(self) -> Result<i64> {
        self.required()?.int()
    }

    pub fn optional_int(self) -> Result<Option<i64>> {
        self.optional(Item::int)
    }

    pub fn int_or(self, default: i64) -> Result<i64> {
        Ok(self.optional_int()?.unwrap_or(default))
    }

    /// A width or a count, where less than zero counts as zero.
    pub fn optional_size(self) -> Result<Option<usize>> {
        self.optional(|size| checked_size(size.int()?.into()))
    }

    pub fn size_or(self, default: usize) -> Result<usize> {
        Ok(self.optional_size()?.unwrap_or(default))
    }

    pub fn flag_or(self, default: bool) -> Result<bool> {
        self.item.map_or(Ok(default), Item::truth)
    }

    pub fn flag(self) -> Result<bool> {
        self.flag_or(false)
    }
}

/// What a table's names may start with. Ansible still finds some plugins where they once were.
pub type Prefixes = &'static [&'static str];

pub const BUILTIN: Prefixes = &["", "ansible.builtin.", "ansible.legacy."];
pub const COMMUNITY: Prefixes = &["community.general."];
pub const MOVED_TO_COMMUNITY: Prefixes = &["", "ansible.builtin.", "community.general."];
pub const UTILS: Prefixes = &["ansible.utils."];
pub const MOVED_TO_UTILS: Prefixes = &[
    "",
    "ansible.builtin.",
    "ansible.netcommon.",
    "ansible.utils.",
];

/// Functions by each of their names.
pub fn index<F: Copy>(tables: &[(Prefixes, &[(&str, F)])]) -> HashMap<String, F> {
    let mut index = HashMap::new();
    for (prefixes, table) in tables {
        for (names, function) in *table {
            for (prefix, name) in itertools::iproduct!(*prefixes, names.split(' ')) {
                index.insert(format!("{prefix}{name}"), *function);
            }
        }
    }
    index
}

/// The error for a filter, test or look-up that does not exist here.
pub fn unknown<F>(kind: &str, name: &str, index: &HashMap<String, F>) -> Error {
    let known: std::collections::BTreeSet<_> = index.keys().collect();
    Error::new(format!("no {kind} named `{name}`")).suggest(name, known)
}
