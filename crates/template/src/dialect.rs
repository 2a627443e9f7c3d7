//! Everything in which ansible-core 2.18, 2.19 and 2.22 differ.

use super::item::Item;
use kspray_data::{Error, Text, Value, python};

/// The ansible-core version whose rules apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Dialect {
    #[value(name = "2.18")]
    V2_18,
    #[value(name = "2.19")]
    V2_19,
    #[default]
    #[value(name = "2.22")]
    V2_22,
}

impl Dialect {
    pub fn full_version(self) -> &'static str {
        match self {
            Self::V2_18 => "2.18.12",
            Self::V2_19 => "2.19.4",
            Self::V2_22 => "2.22.0",
        }
    }

    /// The `ansible_version` variable.
    pub fn version(self) -> Value {
        let full = self.full_version();
        let numbers = full.split('.').map(|number| Value::from(number).to_int());
        let mut version = kspray_data::map! { "string" => full, "full" => full };
        for (name, number) in ["major", "minor", "revision"].into_iter().zip(numbers) {
            version.insert(name, number);
        }
        version.into()
    }

    /// What `set_fact` stores for a rendered value: 2.18 makes "true", "false", "yes" and "no" booleans.
    pub fn fact(self, value: Value) -> Value {
        let is_candidate = |text: &&str| self == Self::V2_18 && text.len() <= 5;
        let word = value.as_str().filter(is_candidate).map(str::to_lowercase);
        match word.as_deref() {
            Some("true" | "yes") => true.into(),
            Some("false" | "no") => false.into(),
            _ => value,
        }
    }

    /// A handler's failure that a `rescue` catches is counted as `rescued`, not as `failed`.
    /// In 2.18 that takes `force_handlers`.
    pub fn counts_rescued_handlers(self) -> bool {
        self >= Self::V2_19
    }

    /// A folder that `copy` makes by its source's name, on the host, gets that source's mode.
    pub fn copies_top_folders_mode(self) -> bool {
        self >= Self::V2_19
    }

    /// `failed_when` cannot excuse a source that the controller lacks or cannot render.
    pub fn insists_on_sources(self) -> bool {
        self >= Self::V2_19
    }

    /// The same, for a `template` whose file is missing.
    pub fn insists_on_templates(self) -> bool {
        self == Self::V2_19
    }

    /// `action_warnings` has no effect.
    pub fn always_warns(self) -> bool {
        self >= Self::V2_19
    }

    /// Results always say `failed`, never an empty `msg`, and tell how each of their conditions came out.
    pub fn has_uniform_results(self) -> bool {
        self >= Self::V2_22
    }

    /// A result that a condition has judged failed gets a `msg`, if it has none.
    pub fn explains_failures(self) -> bool {
        self >= Self::V2_19
    }

    /// The `msg` of a `command` or `shell` that ends with an error.
    pub fn command_failure(self) -> &'static str {
        match self {
            Self::V2_22 => "The command exited with a non-zero return code.",
            _ => "non-zero return code",
        }
    }

    /// `register` may be a mapping of expressions, `_task` exists, and plays take `validate_argspec`.
    pub fn has_projections(self) -> bool {
        self >= Self::V2_22
    }

    /// A group of `group_by`, and the file of `deb822_repository`, are named more nearly as written.
    pub fn keeps_names(self) -> bool {
        self >= Self::V2_22
    }

    /// `lineinfile` and `replace` take any line end for `\n`, and an edit writes that.
    pub fn unifies_line_ends(self) -> bool {
        self >= Self::V2_22
    }

    /// `copy` leaves an existing folder as it is, unless its source is empty.
    pub fn spares_existing_folders(self) -> bool {
        self >= Self::V2_22
    }

    /// The salt given to a password hash is only the raw material of the one in it.
    pub(super) fn derives_salts(self) -> bool {
        self >= Self::V2_22
    }

    /// Where `first_found` looks, unless it is told of the task's module.
    pub(super) fn first_found_folder(self) -> &'static str {
        if self == Self::V2_19 { "" } else { "files" }
    }

    /// As the flag takes it.
    pub fn name(self) -> &'static str {
        let full = self.full_version();
        full.rsplit_once('.').map_or(full, |(name, _)| name)
    }

    /// Adds the way out to an error that this dialect would not give.
    pub fn accepts(self, error: Error) -> Error {
        error.note(self.acceptance())
    }

    /// Whether `error` says that this dialect would not give it.
    pub fn is_said_to_accept(self, error: &Error) -> bool {
        error.notes.contains(&self.acceptance())
    }

    fn acceptance(self) -> String {
        let name = self.name();
        format!("ansible-core {name} accepts this; `--ansible-version {name}` selects its rules")
    }

    /// A lone `{{ }}` keeps its value's type. In 2.18 all output is text, and some of it is read back.
    pub(super) fn keeps_types(self) -> bool {
        self >= Self::V2_19
    }

    /// A condition may give any value, and may be put together from `{{ }}` parts.
    pub(super) fn has_loose_conditions(self) -> bool {
        self == Self::V2_18
    }

    /// A filter, test or call that fails gives a value that fails once it is used. If it met an
    /// undefined argument or entry, a later `default` catches that.
    pub(super) fn defers_failures(self) -> bool {
        self >= Self::V2_19
    }

    /// One undefined entry makes a whole list or mapping undefined.
    pub(super) fn resolves_whole_variables(self) -> bool {
        self == Self::V2_18
    }

    /// A task's name shows each error in its place. In 2.18 the name stays as it was written.
    pub(super) fn marks_errors_in_titles(self) -> bool {
        self >= Self::V2_19
    }

    /// The `template` module gives new line ends also to a file that has no tags.
    pub(super) fn renders_files_without_tags(self) -> bool {
        self == Self::V2_18
    }

    /// What `{% raw %}` kept from one render is a template again, as a loop's item or a fact.
    pub(super) fn renders_raw_text_again(self) -> bool {
        self == Self::V2_18
    }

    /// `omit` is a piece of text, so it survives string filters.
    pub(super) fn omits_by_text(self) -> bool {
        self == Self::V2_18
    }

    /// Filters and look-ups whose details changed keep their earlier behaviour.
    pub(super) fn has_older_filters(self) -> bool {
        self == Self::V2_18
    }
}

/// How 2.18 reads rendered text back with `jinja2_native`: as any literal but a string.
pub(super) fn read_back_natively(text: Text) -> Item {
    let value = (!text.is_verbatim() && !text.starts_with([' ', '\t']))
        .then(|| python::literal_eval(&text))
        .flatten();
    value
        .filter(|value| value.as_str().is_none())
        .map_or(text.into(), |value| Item::plain(&value))
}

/// How 2.18 reads rendered text back.
pub(super) fn read_back(text: Text) -> Item {
    let is_literal = text.starts_with(['[', '{']) || matches!(text.as_str(), "True" | "False");
    let value = (is_literal && !text.is_verbatim())
        .then(|| python::literal_or_json(&text))
        .flatten();
    value.map_or(text.into(), |value| Item::plain(&value))
}
