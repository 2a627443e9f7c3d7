//! What is said of a module besides its options.

use super::Spec;
use crate::DiffForm;
use kspray_data::Map;
use kspray_host::floor::Demand;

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
    pub(super) is_bare: bool,
    pub any_option: bool,
    pub edits: bool,
    pub supports_async: bool,
    pub supports_check_mode: bool,
    pub manner: Manner,
    pub(super) diff_form: DiffForm,
    pub is_for_all: bool,
    pub is_watched: bool,
    pub demand: Option<Demand>,
    pub only_observes: bool,
    pub needs_linux: bool,
    pub gathers_facts: bool,
    pub sets_variables: bool,
    pub renders_files: bool,
    pub source_folder: Option<&'static str>,
    pub sends: fn(&Map) -> Vec<String>,
}

/// How a module goes about its work, which decides what can be done before its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// It neither reaches a host nor waits.
    Computes,
    /// It reaches no host.
    Waits,
    /// Its first request only reads, and it does nothing before that which must not be done twice.
    Probes,
    /// As `Probes`, if one of these options is given.
    ProbesWith(Names),
    /// As `Probes`, unless one of these options is given.
    ProbesWithout(Names),
    Acts,
}

/// All that `kspray doc` says of a module.
pub struct Manual {
    pub about: About,
    pub summary: &'static str,
    pub options: &'static [Spec],
}

macro_rules! setters {
    ($($(#[$about:meta])* $name:ident($($argument:ident: $type:ty)?) => $field:ident = $value:expr;)*) => {$(
        $(#[$about])*
        pub const fn $name(self $(, $argument: $type)?) -> Self {
            Self { $field: $value, ..self }
        }
    )*};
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
            is_bare: false,
            any_option: false,
            edits: false,
            supports_async: false,
            supports_check_mode: true,
            manner: Manner::Acts,
            diff_form: DiffForm::Single,
            is_for_all: false,
            is_watched: false,
            demand: None,
            only_observes: false,
            needs_linux: false,
            gathers_facts: false,
            sets_variables: false,
            renders_files: false,
            source_folder: None,
            sends: |_| Vec::new(),
        }
    }

    setters! {
        /// Other names of the module, short or fully qualified.
        aliases(aliases: Names) => aliases = aliases;
        /// Options that arrive unrendered.
        expressions(names: Names) => expressions = names;
        /// Sets of options of which at most one may be given.
        exclusive(sets: &'static [Names]) => exclusive = sets;
        /// Sets of options of which at least one must be given.
        one_of(sets: &'static [Names]) => one_of = sets;
        /// Takes a bare line. Some option needs the name or alias `_raw_params`.
        free_form() => free_form = true;
        /// Ansible sends no module for it, so its result has no `invocation`.
        bare() => is_bare = true;
        /// Takes any option; `Others` collects those that are not declared.
        any_option() => any_option = true;
        /// Honours `Context::async_limit`. Other modules run on the controller, beside the coming tasks.
        supports_async() => supports_async = true;
        /// Reads a file and writes it back, so hosts that share the file take turns.
        edits() => edits = true;
        /// Is skipped in check mode.
        no_check_mode() => supports_check_mode = false;
        manner(manner: Manner) => manner = manner;
        diff_form(form: DiffForm) => diff_form = form;
        /// Under `linear`, one host runs it for all.
        once_for_all() => is_for_all = true;
        /// Its output is the user's own command's, which `--follow` shows.
        watched() => is_watched = true;
        /// Its programs' time belongs to the floor that `--profile` shows. Of `Waits`, all its time does.
        demands(demand: Demand) => demand = Some(demand);
        /// It changes nothing on a host, so a plan that cannot run it still holds.
        only_observes() => only_observes = true;
        /// On another system, Ansible's own module runs in its place.
        for_linux() => needs_linux = true;
        /// The task's `environment` may use facts that are still to come.
        gathers_facts() => gathers_facts = true;
        /// Each option becomes a variable.
        sets_variables() => sets_variables = true;
        /// Calls `Context::render_file` before its first request.
        renders_files() => renders_files = true;
        /// Its `src` is a file of the project, which is looked for in this folder.
        source_in(folder: &'static str) => source_folder = Some(folder);
        /// Names the controller's files and folders that it sends, for `--resume` to watch.
        sends(names: fn(&Map) -> Vec<String>) => sends = names;
    }

    /// Whether Ansible sends a module to the host for it.
    pub fn is_sent(&self) -> bool {
        !self.is_bare && !matches!(self.manner, Manner::Computes | Manner::Waits)
    }

    pub fn name(&self) -> &'static str {
        self.full_name.rsplit('.').next().unwrap_or(self.full_name)
    }
}
