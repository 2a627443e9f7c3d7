//! The ansible.cfg keys and `ANSIBLE_*` variables that kspray reads, each under Ansible's name for it.

use super::{Form, Row, Setting, list, number, text};
use crate::Value;

macro_rules! setting {
    ($name:ident Switch) => {
        setting!($name, bool, Value::to_bool);
    };
    ($name:ident Number) => {
        setting!($name, u64, number);
    };
    ($name:ident List) => {
        setting!($name, Vec<String>, list);
    };
    ($name:ident Paths) => {
        setting!($name, Vec<String>, list);
    };
    ($name:ident $text:ident) => {
        setting!($name, String, text);
    };
    ($name:ident, $type:ty, $read:expr) => {
        #[allow(non_upper_case_globals)]
        pub const $name: Setting<$type> = Setting {
            name: stringify!($name),
            read: $read,
        };
    };
}

macro_rules! settings {
    ($(#[doc = $help:literal] $name:ident $(as $known:ident)?: $form:ident $(($separator:literal))?
        = $keys:literal, $variables:literal $(, $default:literal)?;)*) => {
        $(setting!($name $form);)*

        pub const ALL: &[Row] = &[$(Row {
            name: stringify!($name),
            known_as: [$(stringify!($known),)? stringify!($name)][0],
            help: $help,
            keys: $keys,
            variables: $variables,
            form: Form::$form $(($separator))?,
            default: concat!($($default)?),
        }),*];
    };
}

// One that is named as a connection variable is that variable's default.
settings! {
    /// Print the warnings of modules. Only 2.18 can turn them off.
    ACTION_WARNINGS: Switch = "defaults.action_warnings", "ACTION_WARNINGS", "true";
    /// Ask for the `BECOME password`, and not for the method's.
    AGNOSTIC_BECOME_PROMPT: Switch = "privilege_escalation.agnostic_become_prompt", "AGNOSTIC_BECOME_PROMPT", "true";
    /// Take a condition that is not a boolean, with a warning.
    ALLOW_BROKEN_CONDITIONALS: Switch = "defaults.allow_broken_conditionals", "ALLOW_BROKEN_CONDITIONALS", "false";
    /// Render `{{ }}` inside the quotes of a condition, or of a look-up's term.
    ALLOW_EMBEDDED_TEMPLATES: Switch = "defaults.allow_embedded_templates", "ALLOW_EMBEDDED_TEMPLATES", "true";
    /// The cows from which `random` chooses, in place of all.
    ANSIBLE_COW_ACCEPTLIST: List = "defaults.cowsay_enabled_stencils", "COW_ACCEPTLIST";
    /// The program that says headings. It is used only if this or `cow_selection` is set.
    ANSIBLE_COW_PATH: Text = "defaults.cowpath", "COW_PATH", "cowsay";
    /// Its cow, or `random`.
    ANSIBLE_COW_SELECTION: Text = "defaults.cow_selection", "COW_SELECTION", "default";
    /// Print in colour, also without a terminal.
    ANSIBLE_FORCE_COLOR: Switch = "defaults.force_color", "FORCE_COLOR", "false";
    /// The folder that stands for `~/.ansible` in other settings' defaults.
    ANSIBLE_HOME: Path = "defaults.home", "HOME", "~/.ansible";
    /// Print without colour.
    ANSIBLE_NOCOLOR: Switch = "defaults.nocolor", "NOCOLOR", "false";
    /// Use no cow, whatever else is set.
    ANSIBLE_NOCOWS: Switch = "defaults.nocows", "NOCOWS", "false";
    /// The default of the keyword.
    ANY_ERRORS_FATAL: Switch = "defaults.any_errors_fatal", "ANY_ERRORS_FATAL", "false";
    /// A file or script that gives the become password.
    BECOME_PASSWORD_FILE: Path = "defaults.become_password_file", "BECOME_PASSWORD_FILE";
    /// Folders of become plugins.
    BECOME_PLUGIN_PATH: Paths(':') = "defaults.become_plugins", "BECOME_PLUGINS", "~/.ansible/plugins/become:/usr/share/ansible/plugins/become";
    /// Where facts are kept between runs: `jsonfile`, or a cache plugin.
    CACHE_PLUGIN: Text = "defaults.fact_caching", "CACHE_PLUGIN", "memory";
    /// The folder of the `jsonfile` cache.
    CACHE_PLUGIN_CONNECTION: Path = "defaults.fact_caching_connection", "CACHE_PLUGIN_CONNECTION";
    /// Starts the name of each of its files.
    CACHE_PLUGIN_PREFIX: Text = "defaults.fact_caching_prefix", "CACHE_PLUGIN_PREFIX";
    /// Seconds until cached facts are stale; 0 is never.
    CACHE_PLUGIN_TIMEOUT: Number = "defaults.fact_caching_timeout", "CACHE_PLUGIN_TIMEOUT", "86400";
    /// Callbacks to run beside the output.
    CALLBACKS_ENABLED: List = "defaults.callback_whitelist defaults.callbacks_enabled", "CALLBACKS_ENABLED";
    /// How results are printed: `json` or `yaml`.
    CALLBACK_RESULT_FORMAT: Text = "defaults.callback_result_format", "CALLBACK_RESULT_FORMAT", "json";
    /// Mark the headings of what runs in check mode.
    CHECK_MODE_MARKERS: Switch = "defaults.check_mode_markers", "CHECK_MODE_MARKERS", "false";
    /// For a collection whose `requires_ansible` excludes the dialect: `warning`, `error` or `ignore`.
    COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH: Text = "defaults.collections_on_ansible_version_mismatch", "COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH", "warning";
    /// Folders of collections.
    COLLECTIONS_PATHS: Paths(':') = "defaults.collections_paths defaults.collections_path", "COLLECTIONS_PATHS COLLECTIONS_PATH", "~/.ansible/collections:/usr/share/ansible/collections";
    /// Use the collections that pip installed.
    COLLECTIONS_SCAN_SYS_PATH: Switch = "defaults.collections_scan_sys_path", "COLLECTIONS_SCAN_SYS_PATH", "true";
    /// The colour of results that changed something.
    COLOR_CHANGED: Text = "colors.changed", "COLOR_CHANGED", "yellow";
    /// The colour of retries, and of tasks' places.
    COLOR_DEBUG: Text = "colors.debug", "COLOR_DEBUG", "dark gray";
    /// The colour of deprecations.
    COLOR_DEPRECATE: Text = "colors.deprecate", "COLOR_DEPRECATE", "purple";
    /// The colour of added lines.
    COLOR_DIFF_ADD: Text = "colors.diff_add", "COLOR_DIFF_ADD", "green";
    /// The colour of the line numbers of a diff.
    COLOR_DIFF_LINES: Text = "colors.diff_lines", "COLOR_DIFF_LINES", "cyan";
    /// The colour of removed lines.
    COLOR_DIFF_REMOVE: Text = "colors.diff_remove", "COLOR_DIFF_REMOVE", "red";
    /// The colour of failures.
    COLOR_ERROR: Text = "colors.error", "COLOR_ERROR", "red";
    /// The colour of includes.
    COLOR_INCLUDED: Text = "colors.included", "COLOR_INCLUDED", "cyan";
    /// The colour of results that changed nothing.
    COLOR_OK: Text = "colors.ok", "COLOR_OK", "green";
    /// The colour of skipped results.
    COLOR_SKIP: Text = "colors.skip", "COLOR_SKIP", "cyan";
    /// The colour of unreachable hosts.
    COLOR_UNREACHABLE: Text = "colors.unreachable", "COLOR_UNREACHABLE", "bright red";
    /// The colour of what `-v` says before a run.
    COLOR_VERBOSE: Text = "colors.verbose", "COLOR_VERBOSE", "blue";
    /// The colour of warnings.
    COLOR_WARN: Text = "colors.warn", "COLOR_WARN", "bright purple";
    /// A file or script that gives the login password.
    CONNECTION_PASSWORD_FILE: Path = "defaults.connection_password_file", "CONNECTION_PASSWORD_FILE";
    /// Folders of action plugins.
    DEFAULT_ACTION_PLUGIN_PATH: Paths(':') = "defaults.action_plugins", "ACTION_PLUGINS", "~/.ansible/plugins/action:/usr/share/ansible/plugins/action";
    /// Ask for the login password.
    DEFAULT_ASK_PASS: Switch = "defaults.ask_pass", "ASK_PASS", "false";
    /// Ask for a vault password.
    DEFAULT_ASK_VAULT_PASS: Switch = "defaults.ask_vault_pass", "ASK_VAULT_PASS", "false";
    /// Ask for the become password.
    DEFAULT_BECOME_ASK_PASS: Switch = "privilege_escalation.become_ask_pass", "BECOME_ASK_PASS", "false";
    /// Folders of cache plugins.
    DEFAULT_CACHE_PLUGIN_PATH: Paths(':') = "defaults.cache_plugins", "CACHE_PLUGINS", "~/.ansible/plugins/cache:/usr/share/ansible/plugins/cache";
    /// Folders of callback plugins.
    DEFAULT_CALLBACK_PLUGIN_PATH: Paths(':') = "defaults.callback_plugins", "CALLBACK_PLUGINS", "~/.ansible/plugins/callback:/usr/share/ansible/plugins/callback";
    /// Folders of connection plugins.
    DEFAULT_CONNECTION_PLUGIN_PATH: Paths(':') = "defaults.connection_plugins", "CONNECTION_PLUGINS", "~/.ansible/plugins/connection:/usr/share/ansible/plugins/connection";
    /// Folders of filter plugins.
    DEFAULT_FILTER_PLUGIN_PATH: Paths(':') = "defaults.filter_plugins", "FILTER_PLUGINS", "~/.ansible/plugins/filter:/usr/share/ansible/plugins/filter";
    /// Run handlers also on hosts that failed.
    DEFAULT_FORCE_HANDLERS: Switch = "defaults.force_handlers", "FORCE_HANDLERS", "false";
    /// How many hosts work at once. Unless it is set, all do.
    DEFAULT_FORKS: Number = "defaults.forks", "FORKS", "5";
    /// When plays gather facts: `implicit`, `explicit` or `smart`.
    DEFAULT_GATHERING: Text = "defaults.gathering", "GATHERING", "implicit";
    /// Whether mappings of one name `replace` each other or `merge`.
    DEFAULT_HASH_BEHAVIOUR: Text = "defaults.hash_behaviour", "HASH_BEHAVIOUR", "replace";
    /// The inventory.
    DEFAULT_HOST_LIST: Paths(',') = "defaults.inventory", "INVENTORY", "/etc/ansible/hosts";
    /// Folders of inventory plugins.
    DEFAULT_INVENTORY_PLUGIN_PATH: Paths(':') = "defaults.inventory_plugins", "INVENTORY_PLUGINS", "~/.ansible/plugins/inventory:/usr/share/ansible/plugins/inventory";
    /// `do` and `loopcontrols` are always there. Any other extension of Jinja2 warns.
    DEFAULT_JINJA2_EXTENSIONS: List = "defaults.jinja2_extensions", "JINJA2_EXTENSIONS";
    /// In 2.18, read rendered text back as any literal.
    DEFAULT_JINJA2_NATIVE: Switch = "defaults.jinja2_native", "JINJA2_NATIVE", "false";
    /// Run callbacks for ad-hoc commands too.
    DEFAULT_LOAD_CALLBACK_PLUGINS: Switch = "defaults.bin_ansible_callbacks", "LOAD_CALLBACK_PLUGINS", "false";
    /// A file to which the output is also appended.
    DEFAULT_LOG_PATH: Path = "defaults.log_path", "LOG_PATH";
    /// Folders of look-up plugins.
    DEFAULT_LOOKUP_PLUGIN_PATH: Paths(':') = "defaults.lookup_plugins", "LOOKUP_PLUGINS", "~/.ansible/plugins/lookup:/usr/share/ansible/plugins/lookup";
    /// The value of `ansible_managed`.
    DEFAULT_MANAGED_STR: Text = "defaults.ansible_managed", "", "Ansible managed";
    /// The arguments of an ad-hoc command without `-a`.
    DEFAULT_MODULE_ARGS: Text = "defaults.module_args", "MODULE_ARGS";
    /// The module of an ad-hoc command without `-m`.
    DEFAULT_MODULE_NAME: Text = "defaults.module_name", "", "command";
    /// Folders of modules.
    DEFAULT_MODULE_PATH: Paths(':') = "defaults.library", "LIBRARY", "~/.ansible/plugins/modules:/usr/share/ansible/plugins/modules";
    /// Folders of the Python libraries of modules.
    DEFAULT_MODULE_UTILS_PATH: Paths(':') = "defaults.module_utils", "MODULE_UTILS", "~/.ansible/plugins/module_utils:/usr/share/ansible/plugins/module_utils";
    /// The default of the keyword.
    DEFAULT_NO_LOG: Switch = "defaults.no_log", "NO_LOG", "false";
    /// Keep Python modules from logging their arguments on the host. Built-in ones never do.
    DEFAULT_NO_TARGET_SYSLOG: Switch = "defaults.no_target_syslog", "NO_TARGET_SYSLOG", "false";
    /// The default of `poll`.
    DEFAULT_POLL_INTERVAL: Number = "defaults.poll_interval", "POLL_INTERVAL", "15";
    /// Keep each role's variables to that role.
    DEFAULT_PRIVATE_ROLE_VARS: Switch = "defaults.private_role_vars", "PRIVATE_ROLE_VARS", "false";
    /// Folders of roles.
    DEFAULT_ROLES_PATH: Paths(':') = "defaults.roles_path", "ROLES_PATH", "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles";
    /// File systems on which Python modules leave SELinux labels alone.
    DEFAULT_SELINUX_SPECIAL_FS: List = "selinux.special_context_filesystems", "SELINUX_SPECIAL_FS", "fuse, nfs, vboxsf, ramfs, 9p, vfat";
    /// The callback that prints the run.
    DEFAULT_STDOUT_CALLBACK: Text = "defaults.stdout_callback", "STDOUT_CALLBACK", "default";
    /// The default of the keyword.
    DEFAULT_STRATEGY: Text = "defaults.strategy", "STRATEGY", "linear";
    /// Where Python modules log on the host.
    DEFAULT_SYSLOG_FACILITY: Text = "defaults.syslog_facility", "SYSLOG_FACILITY", "LOG_USER";
    /// Folders of test plugins.
    DEFAULT_TEST_PLUGIN_PATH: Paths(':') = "defaults.test_plugins", "TEST_PLUGINS", "~/.ansible/plugins/test:/usr/share/ansible/plugins/test";
    /// Folders of vars plugins.
    DEFAULT_VARS_PLUGIN_PATH: Paths(':') = "defaults.vars_plugins", "VARS_PLUGINS", "~/.ansible/plugins/vars:/usr/share/ansible/plugins/vars";
    /// The label of the password that encrypts.
    DEFAULT_VAULT_ENCRYPT_IDENTITY: Text = "defaults.vault_encrypt_identity", "VAULT_ENCRYPT_IDENTITY";
    /// The label of a password that has none.
    DEFAULT_VAULT_IDENTITY: Text = "defaults.vault_identity", "VAULT_IDENTITY", "default";
    /// Vault passwords, each as `--vault-id` takes it.
    DEFAULT_VAULT_IDENTITY_LIST: List = "defaults.vault_identity_list", "VAULT_IDENTITY_LIST";
    /// Try only the password with a vault's own label.
    DEFAULT_VAULT_ID_MATCH: Switch = "defaults.vault_id_match", "VAULT_ID_MATCH", "false";
    /// A file or script that gives a vault password.
    DEFAULT_VAULT_PASSWORD_FILE: Path = "defaults.vault_password_file", "VAULT_PASSWORD_FILE";
    /// As that many `-v`.
    DEFAULT_VERBOSITY: Number = "defaults.verbosity", "VERBOSITY", "0";
    /// Warn of what a module or a collection deprecates.
    DEPRECATION_WARNINGS: Switch = "defaults.deprecation_warnings", "DEPRECATION_WARNINGS", "true";
    /// As `--diff`.
    DIFF_ALWAYS: Switch = "diff.always", "DIFF_ALWAYS", "false";
    /// Lines around each change in a diff.
    DIFF_CONTEXT: Number = "diff.context", "DIFF_CONTEXT", "3";
    /// Print a task's arguments, as written, after its name.
    DISPLAY_ARGS_TO_STDOUT: Switch = "defaults.display_args_to_stdout", "DISPLAY_ARGS_TO_STDOUT", "false";
    /// Print failures on stderr.
    DISPLAY_FAILED_STDERR: Switch = "defaults.display_failed_stderr", "DISPLAY_FAILED_STDERR", "false";
    /// Print a line for each include.
    DISPLAY_INCLUDED_HOSTS: Switch = "defaults.display_included_hosts", "DISPLAY_INCLUDED_HOSTS", "true";
    /// Print results that changed nothing.
    DISPLAY_OK_HOSTS: Switch = "defaults.display_ok_hosts", "DISPLAY_OK_HOSTS", "true";
    /// Print skipped results.
    DISPLAY_SKIPPED_HOSTS: Switch = "defaults.display_skipped_hosts", "DISPLAY_SKIPPED_HOSTS", "true";
    /// For a key that a YAML mapping has twice: `warn`, `error` or `ignore`.
    DUPLICATE_YAML_DICT_KEY: Text = "defaults.duplicate_dict_key", "DUPLICATE_YAML_DICT_KEY", "warn";
    /// The editor of vaults. `EDITOR` wins over the file.
    EDITOR: Text = "defaults.editor", "EDITOR", "vi";
    /// Open the debugger when a task fails or a host is unreachable.
    ENABLE_TASK_DEBUGGER: Switch = "defaults.enable_task_debugger", "ENABLE_TASK_DEBUGGER", "false";
    /// Fail, rather than warn, when no handler is notified by a name.
    ERROR_ON_MISSING_HANDLER: Switch = "defaults.error_on_missing_handler", "ERROR_ON_MISSING_HANDLER", "true";
    /// The modules that gather facts, unless `ansible_facts_modules` names them.
    FACTS_MODULES: List = "defaults.facts_modules", "FACTS_MODULES", "smart";
    /// Warn when collections are installed where a run does not look.
    GALAXY_COLLECTIONS_PATH_WARNING: Switch = "galaxy.collections_path_warning", "GALAXY_COLLECTIONS_PATH_WARNING", "true";
    /// The folder that `galaxy collection init` copies.
    GALAXY_COLLECTION_SKELETON: Path = "galaxy.collection_skeleton", "GALAXY_COLLECTION_SKELETON";
    /// Patterns of its files to leave out.
    GALAXY_COLLECTION_SKELETON_IGNORE: List = "galaxy.collection_skeleton_ignore", "GALAXY_COLLECTION_SKELETON_IGNORE";
    /// Check no signatures, although `gpg_keyring` is set.
    GALAXY_DISABLE_GPG_VERIFY: Switch = "galaxy.disable_gpg_verify", "GALAXY_DISABLE_GPG_VERIFY", "false";
    /// A keyring of GnuPG, with which collections' signatures are checked.
    GALAXY_GPG_KEYRING: Path = "galaxy.gpg_keyring", "GALAXY_GPG_KEYRING";
    /// Do not check Galaxy servers' certificates.
    GALAXY_IGNORE_CERTS: Switch = "galaxy.ignore_certs", "GALAXY_IGNORE", "false";
    /// GnuPG's codes of failures that do not count, such as `NO_PUBKEY`.
    GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES: List = "galaxy.ignore_signature_status_codes", "GALAXY_IGNORE_SIGNATURE_STATUS_CODES";
    /// How many signatures must be good, or `all`. After a `+`, an unsigned collection fails too.
    GALAXY_REQUIRED_VALID_SIGNATURE_COUNT: Text = "galaxy.required_valid_signature_count", "GALAXY_REQUIRED_VALID_SIGNATURE_COUNT", "1";
    /// The folder that `galaxy role init` copies.
    GALAXY_ROLE_SKELETON: Path = "galaxy.role_skeleton", "GALAXY_ROLE_SKELETON";
    /// Patterns of its files to leave out.
    GALAXY_ROLE_SKELETON_IGNORE: List = "galaxy.role_skeleton_ignore", "GALAXY_ROLE_SKELETON_IGNORE";
    /// A server in place of Ansible's public one.
    GALAXY_SERVER: Text = "galaxy.server", "GALAXY_SERVER";
    /// The names of `[galaxy_server.NAME]` sections, in the order to ask.
    GALAXY_SERVER_LIST: List = "galaxy.server_list", "GALAXY_SERVER_LIST";
    /// Seconds to wait for a server.
    GALAXY_SERVER_TIMEOUT: Number = "galaxy.server_timeout", "GALAXY_SERVER_TIMEOUT", "60";
    /// The file of a saved token.
    GALAXY_TOKEN_PATH: Path = "galaxy.token_path", "GALAXY_TOKEN_PATH", "~/.ansible/galaxy_token";
    /// For a pattern that matches nothing: `warning`, `error` or `ignore`.
    HOST_PATTERN_MISMATCH: Text = "inventory.host_pattern_mismatch", "HOST_PATTERN_MISMATCH", "warning";
    /// Facts are also variables of their own.
    INJECT_FACTS_AS_VARS: Switch = "defaults.inject_facts_as_vars", "INJECT_FACT_VARS", "true";
    /// In 2.22, keep `invocation` in the registered results of a loop's items.
    INJECT_INVOCATION: Switch = "defaults.inject_invocation", "INJECT_INVOCATION", "false";
    /// Fail, rather than warn, when an include has a keyword that it does not take.
    INVALID_TASK_ATTRIBUTE_FAILED: Switch = "defaults.invalid_task_attribute_failed", "INVALID_TASK_ATTRIBUTE_FAILED", "true";
    /// Fail, rather than warn, when an inventory source cannot be read.
    INVENTORY_ANY_UNPARSED_IS_FAILED: Switch = "inventory.any_unparsed_is_failed", "INVENTORY_ANY_UNPARSED_IS_FAILED", "true";
    /// Without `script` among these, no inventory is run as a program. The other formats are always read.
    INVENTORY_ENABLED: List = "inventory.enable_plugins", "INVENTORY_ENABLED", "host_list, script, auto, yaml, ini, toml";
    /// As `inventory --export`.
    INVENTORY_EXPORT: Switch = "inventory.export", "INVENTORY_EXPORT", "false";
    /// Endings of files to pass over in an inventory's folder, in place of the usual ones.
    INVENTORY_IGNORE_EXTS: List = "defaults.inventory_ignore_extensions inventory.ignore_extensions", "INVENTORY_IGNORE";
    /// Patterns of such files.
    INVENTORY_IGNORE_PATTERNS: List = "defaults.inventory_ignore_patterns inventory.ignore_patterns", "INVENTORY_IGNORE_REGEX";
    /// Fail when no inventory source was read.
    INVENTORY_UNPARSED_IS_FAILED: Switch = "inventory.unparsed_is_failed", "INVENTORY_UNPARSED_FAILED", "false";
    /// Warn when no inventory source was read.
    INVENTORY_UNPARSED_WARNING: Switch = "inventory.inventory_unparsed_warning", "INVENTORY_UNPARSED_WARNING", "true";
    /// Inventory plugins see `--extra-vars`.
    INVENTORY_USE_EXTRA_VARS: Switch = "inventory_plugins.use_extra_vars", "INVENTORY_USE_EXTRA_VARS", "false";
    /// The dialect. `KSPRAY_ANSIBLE_VERSION` and `--ansible-version` win over it.
    KSPRAY_ANSIBLE_VERSION: Text = "kspray.ansible_version", "";
    /// Keep what a run replaces. `KSPRAY_UNDO` wins over it.
    KSPRAY_UNDO: Switch = "kspray.undo", "", "true";
    /// Warn when a playbook's inventory has no hosts.
    LOCALHOST_WARNING: Switch = "defaults.localhost_warning", "LOCALHOST_WARNING", "true";
    /// From 1, the log also has what `-v` says before a run.
    LOG_VERBOSITY: Number = "defaults.log_verbosity", "LOG_VERBOSITY";
    /// Larger files, in bytes, get no diff.
    MAX_FILE_SIZE_FOR_DIFF: Number = "defaults.max_diff_size", "MAX_DIFF_SIZE", "104448";
    /// Endings of files beside modules that are none.
    MODULE_IGNORE_EXTS: List = "defaults.module_ignore_exts", "MODULE_IGNORE_EXTS", ".bak,.cfg,.ini,.j2,.json,.md,.orig,.ps1,.pyc,.pyo,.retry,.rpm,.rst,.swp,.txt,.yaml,.yml,~";
    /// Fail a module whose result is not UTF-8.
    MODULE_STRICT_UTF8_RESPONSE: Switch = "defaults.module_strict_utf8_response", "MODULE_STRICT_UTF8_RESPONSE", "true";
    /// Shows a vault on a terminal. Without it, `PAGER` does.
    PAGER: Text = "defaults.pager", "PAGER", "less";
    /// As `--playbook-dir`.
    PLAYBOOK_DIR: Path = "defaults.playbook_dir", "PLAYBOOK_DIR";
    /// A YAML file whose `module_rejectlist` forbids modules by their short names.
    PLUGIN_FILTERS_CFG: Path = "defaults.plugin_filters_cfg", "", "/etc/ansible/plugin_filters.yml";
    /// How many files a Python module may open. 0 leaves the host's limit.
    PYTHON_MODULE_RLIMIT_NOFILE: Number = "defaults.python_module_rlimit_nofile", "PYTHON_MODULE_RLIMIT_NOFILE", "0";
    /// Write the hosts that failed to a `.retry` file.
    RETRY_FILES_ENABLED: Switch = "defaults.retry_files_enabled", "RETRY_FILES_ENABLED", "false";
    /// Its folder, in place of the playbook's.
    RETRY_FILES_SAVE_PATH: Path = "defaults.retry_files_save_path", "RETRY_FILES_SAVE_PATH";
    /// With `start`, vars plugins run beside the inventory only, and not beside the playbook.
    RUN_VARS_PLUGINS: Text = "defaults.run_vars_plugins", "RUN_VARS_PLUGINS", "demand";
    /// Print what `set_stats` set.
    SHOW_CUSTOM_STATS: Switch = "defaults.show_custom_stats", "SHOW_CUSTOM_STATS", "false";
    /// Print a line when a host starts a task that is not skipped.
    SHOW_PER_HOST_START: Switch = "defaults.show_per_host_start", "SHOW_PER_HOST_START", "false";
    /// As `--tags`.
    TAGS_RUN: List = "tags.run", "RUN_TAGS";
    /// As `--skip-tags`.
    TAGS_SKIP: List = "tags.skip", "SKIP_TAGS";
    /// Text that Python modules add to what they log on the host.
    TARGET_LOG_INFO: Text = "defaults.target_log_info", "TARGET_LOG_INFO";
    /// Do not open the debugger for a failure that is ignored.
    TASK_DEBUGGER_IGNORE_ERRORS: Switch = "defaults.task_debugger_ignore_errors", "TASK_DEBUGGER_IGNORE_ERRORS", "true";
    /// The default of `timeout`.
    TASK_TIMEOUT: Number = "defaults.task_timeout", "TASK_TIMEOUT", "0";
    /// Whether odd characters in group names become `_`: `never`, `always`, `ignore` or `silently`.
    TRANSFORM_INVALID_GROUP_CHARS: Text = "defaults.force_valid_group_names", "TRANSFORM_INVALID_GROUP_CHARS", "never";
    /// Warn of an action group's `metadata` that has more than `extend_group`.
    VALIDATE_ACTION_GROUP_METADATA: Switch = "defaults.validate_action_group_metadata", "VALIDATE_ACTION_GROUP_METADATA", "true";
    /// Vars plugins, the weakest first.
    VARIABLE_PLUGINS_ENABLED: List = "defaults.vars_plugins_enabled", "VARS_ENABLED", "host_group_vars";
    /// Another order for the levels of groups' variables.
    VARIABLE_PRECEDENCE: List = "defaults.precedence", "PRECEDENCE";
    /// A fixed salt for `kspray vault`, so that the same text gives the same vault. It weakens the encryption.
    VAULT_ENCRYPT_SALT: Text = "defaults.vault_encrypt_salt", "VAULT_ENCRYPT_SALT";
    /// Print what `-v` says before a run on stderr.
    VERBOSE_TO_STDERR: Switch = "defaults.verbose_to_stderr", "VERBOSE_TO_STDERR", "false";
    /// Endings of variable files.
    YAML_FILENAME_EXTENSIONS: List = "defaults.yaml_valid_extensions", "YAML_FILENAME_EXT", ".yml,.yaml,.json";
    /// The folder of `async` jobs on the hosts.
    ansible_async_dir: Text = "defaults.async_dir", "ASYNC_DIR";
    /// As `--become`.
    ansible_become as DEFAULT_BECOME: Switch = "privilege_escalation.become", "BECOME", "false";
    /// Use the become method even when the login user is the wanted one.
    ansible_become_allow_same_user as BECOME_ALLOW_SAME_USER: Switch = "privilege_escalation.become_allow_same_user", "BECOME_ALLOW_SAME_USER", "false";
    /// The program that becomes another user.
    ansible_become_exe as DEFAULT_BECOME_EXE: Text = "privilege_escalation.become_exe", "BECOME_EXE";
    /// Its flags.
    ansible_become_flags as DEFAULT_BECOME_FLAGS: Text = "privilege_escalation.become_flags", "BECOME_FLAGS";
    /// As `--become-method`.
    ansible_become_method as DEFAULT_BECOME_METHOD: Text = "privilege_escalation.become_method", "BECOME_METHOD", "sudo";
    /// The become password.
    ansible_become_password: Text = "", "BECOME_PASS";
    /// As `--become-user`.
    ansible_become_user as DEFAULT_BECOME_USER: Text = "privilege_escalation.become_user", "BECOME_USER", "root";
    /// As `--connection`.
    ansible_connection as DEFAULT_TRANSPORT: Text = "defaults.transport", "TRANSPORT", "ssh";
    /// The hosts' shell.
    ansible_executable as DEFAULT_EXECUTABLE: Text = "defaults.executable", "EXECUTABLE", "/bin/sh";
    /// Check hosts' keys.
    ansible_host_key_checking as HOST_KEY_CHECKING: Switch = "defaults.host_key_checking ssh_connection.host_key_checking", "HOST_KEY_CHECKING SSH_HOST_KEY_CHECKING", "true";
    /// The SSH port.
    ansible_port as DEFAULT_REMOTE_PORT: Number = "defaults.remote_port", "REMOTE_PORT";
    /// The text of an SSH key.
    ansible_private_key: Text = "", "PRIVATE_KEY";
    /// Opens an SSH key.
    ansible_private_key_passphrase: Text = "", "PRIVATE_KEY_PASSPHRASE";
    /// The hosts' Python, for modules that need one.
    ansible_python_interpreter as INTERPRETER_PYTHON: Text = "defaults.interpreter_python", "PYTHON_INTERPRETER", "auto";
    /// The socket of the SSH agent. `none` and `auto` leave the usual one; kspray needs none for `ansible_private_key`.
    ansible_ssh_agent as SSH_AGENT: Text = "connection.ssh_agent", "SSH_AGENT", "none";
    /// Options as ssh takes them.
    ansible_ssh_args: Text = "ssh_connection.ssh_args", "SSH_ARGS";
    /// As `--ssh-common-args`.
    ansible_ssh_common_args: Text = "ssh_connection.ssh_common_args", "SSH_COMMON_ARGS";
    /// The program of the `openssh` connection.
    ansible_ssh_executable: Text = "ssh_connection.ssh_executable", "SSH_EXECUTABLE";
    /// As `--ssh-extra-args`.
    ansible_ssh_extra_args: Text = "ssh_connection.ssh_extra_args", "SSH_EXTRA_ARGS";
    /// The library of a smart card.
    ansible_ssh_pkcs11_provider: Text = "ssh_connection.pkcs11_provider", "PKCS11_PROVIDER";
    /// As `--private-key`.
    ansible_ssh_private_key_file as DEFAULT_PRIVATE_KEY_FILE: Path = "defaults.private_key_file", "PRIVATE_KEY_FILE";
    /// How often to connect again.
    ansible_ssh_retries: Number = "connection.retries ssh_connection.retries", "SSH_RETRIES", "0";
    /// The program of `su` alone.
    ansible_su_exe: Text = "su_become_plugin.executable", "SU_EXE";
    /// The flags of `su` alone.
    ansible_su_flags: Text = "su_become_plugin.flags", "SU_FLAGS";
    /// The password of `su` alone.
    ansible_su_pass: Text = "su_become_plugin.password", "SU_PASS";
    /// The user of `su` alone.
    ansible_su_user: Text = "su_become_plugin.user", "SU_USER";
    /// The folder in which `sudo` starts.
    ansible_sudo_chdir: Text = "sudo_become_plugin.chdir", "SUDO_CHDIR";
    /// The program of `sudo` alone.
    ansible_sudo_exe: Text = "sudo_become_plugin.executable", "SUDO_EXE";
    /// The flags of `sudo` alone.
    ansible_sudo_flags: Text = "sudo_become_plugin.flags", "SUDO_FLAGS";
    /// The password of `sudo` alone.
    ansible_sudo_pass: Text = "sudo_become_plugin.password", "SUDO_PASS";
    /// The user of `sudo` alone.
    ansible_sudo_user: Text = "sudo_become_plugin.user", "SUDO_USER";
    /// Seconds to wait for a connection.
    ansible_timeout as DEFAULT_TIMEOUT: Number = "defaults.timeout ssh_connection.timeout", "TIMEOUT SSH_TIMEOUT", "10";
    /// As `--user`.
    ansible_user as DEFAULT_REMOTE_USER: Text = "defaults.remote_user", "REMOTE_USER";
}
