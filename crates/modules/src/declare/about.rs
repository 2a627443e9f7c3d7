//! What is said of a module besides its options.

use super::Spec;

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub struct About {
    pub full_name: &'static str,
    pub example: &'static str,
    pub(super) aliases: Names,
    pub(super) expressions: Names,
    pub(super) exclusive: &'static [Names],
    pub(super) one_of: &'static [Names],
    pub(super) free_form: bool,
    pub(super) any_option: bool,
    pub(super) edits: bool,
    pub supports_async: bool,
    pub supports_check_mode: bool,
}

/// All that `kspray doc` says of a module.
pub struct Manual {
    pub about: About,
    pub summary: &'static str,
    pub options: &'static [Spec],
}

impl About {
    /// `full_name` starts with the collection. `example` is the YAML under the module's name in a task.
    pub const fn new(full_name: &'static str, example: &'static str) -> Self {
        Self {
            full_name,
            example,
            aliases: &[],
            expressions: &[],
            exclusive: &[],
            one_of: &[],
            free_form: false,
            any_option: false,
            edits: false,
            supports_async: false,
            supports_check_mode: true,
        }
    }

    /// Other names of the module, short or fully qualified.
    pub const fn aliases(self, aliases: Names) -> Self {
        Self { aliases, ..self }
    }

    /// Options that arrive unrendered.
    pub const fn expressions(self, expressions: Names) -> Self {
        Self {
            expressions,
            ..self
        }
    }

    /// Sets of options of which at most one may be given.
    pub const fn exclusive(self, exclusive: &'static [Names]) -> Self {
        Self { exclusive, ..self }
    }

    /// Sets of options of which at least one must be given.
    pub const fn one_of(self, one_of: &'static [Names]) -> Self {
        Self { one_of, ..self }
    }

    /// Takes a bare line. Some option needs the name or alias `_raw_params`.
    pub const fn free_form(self) -> Self {
        Self {
            free_form: true,
            ..self
        }
    }

    /// Takes any option; `Others` collects those that are not declared.
    pub const fn any_option(self) -> Self {
        Self {
            any_option: true,
            ..self
        }
    }

    /// Honours `Context::async_limit`. Other modules run on the controller, beside the coming tasks.
    pub const fn supports_async(self) -> Self {
        Self {
            supports_async: true,
            ..self
        }
    }

    /// Reads a file and writes it back, so hosts that share the file take turns.
    pub const fn edits(self) -> Self {
        Self {
            edits: true,
            ..self
        }
    }

    /// Is skipped in check mode.
    pub const fn no_check_mode(self) -> Self {
        Self {
            supports_check_mode: false,
            ..self
        }
    }

    pub fn name(&self) -> &'static str {
        self.full_name.rsplit('.').next().unwrap_or(self.full_name)
    }
}
