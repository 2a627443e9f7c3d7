//! The ansible.cfg keys and `ANSIBLE_*` variables that kspray reads, each under Ansible's name for it.

use super::{Map, Place, Value};

#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Switch,
    Number,
    /// Separated by commas.
    List,
    /// Relative to the configuration file.
    Path,
    /// With their separator.
    Paths(char),
}

pub struct Row {
    pub name: &'static str,
    /// Each `section.key`. Of these and of `variables`, later spellings win.
    pub keys: &'static str,
    /// Without `ANSIBLE_`.
    pub variables: &'static str,
    pub form: Form,
}

/// A setting whose value is a `T`.
pub struct Setting<T> {
    pub name: &'static str,
    read: fn(&Value) -> Option<T>,
}

/// The path of the file that was read.
pub const CONFIG_FILE: Setting<String> = Setting {
    name: "CONFIG_FILE",
    read: text,
};

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn number(value: &Value) -> Option<u64> {
    value.to_int()?.try_into().ok()
}

fn list(value: &Value) -> Option<Vec<String>> {
    Some(value.one_or_many().iter().map(Value::to_string).collect())
}

impl<T> Setting<T> {
    pub fn get(&self, config: &Map) -> Option<T> {
        (self.read)(config.get(self.name)?)
    }

    /// Where it is set.
    pub fn place(&self, config: &Map) -> Option<Place> {
        config.get(self.name)?.place()
    }
}

impl Setting<bool> {
    pub fn is_on(&self, config: &Map) -> bool {
        self.get(config) == Some(true)
    }
}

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
    ($($name:ident: $form:ident $(($separator:literal))? = $keys:literal, $variables:literal;)*) => {
        $(setting!($name $form);)*

        pub const ALL: &[Row] = &[$(Row {
            name: stringify!($name),
            keys: $keys,
            variables: $variables,
            form: Form::$form $(($separator))?,
        }),*];
    };
}

// One that is named as a connection variable is that variable's default.
settings! {
    ALLOW_BROKEN_CONDITIONALS: Switch = "defaults.allow_broken_conditionals", "ALLOW_BROKEN_CONDITIONALS";
    ANSIBLE_FORCE_COLOR: Switch = "defaults.force_color", "FORCE_COLOR";
    ANSIBLE_NOCOLOR: Switch = "defaults.nocolor", "NOCOLOR";
    ANY_ERRORS_FATAL: Switch = "defaults.any_errors_fatal", "ANY_ERRORS_FATAL";
    BECOME_PASSWORD_FILE: Path = "defaults.become_password_file", "BECOME_PASSWORD_FILE";
    CACHE_PLUGIN: Text = "defaults.fact_caching", "CACHE_PLUGIN";
    CACHE_PLUGIN_CONNECTION: Path = "defaults.fact_caching_connection", "CACHE_PLUGIN_CONNECTION";
    CACHE_PLUGIN_PREFIX: Text = "defaults.fact_caching_prefix", "CACHE_PLUGIN_PREFIX";
    CACHE_PLUGIN_TIMEOUT: Number = "defaults.fact_caching_timeout", "CACHE_PLUGIN_TIMEOUT";
    CALLBACKS_ENABLED: List = "defaults.callback_whitelist defaults.callbacks_enabled", "CALLBACKS_ENABLED";
    CALLBACK_RESULT_FORMAT: Text = "defaults.callback_result_format", "CALLBACK_RESULT_FORMAT";
    COLLECTIONS_PATHS: Paths(':') = "defaults.collections_paths defaults.collections_path", "COLLECTIONS_PATHS COLLECTIONS_PATH";
    CONNECTION_PASSWORD_FILE: Path = "defaults.connection_password_file", "CONNECTION_PASSWORD_FILE";
    DEFAULT_ACTION_PLUGIN_PATH: Paths(':') = "defaults.action_plugins", "ACTION_PLUGINS";
    DEFAULT_ASK_PASS: Switch = "defaults.ask_pass", "ASK_PASS";
    DEFAULT_ASK_VAULT_PASS: Switch = "defaults.ask_vault_pass", "ASK_VAULT_PASS";
    DEFAULT_BECOME_ASK_PASS: Switch = "privilege_escalation.become_ask_pass", "BECOME_ASK_PASS";
    DEFAULT_CALLBACK_PLUGIN_PATH: Paths(':') = "defaults.callback_plugins", "CALLBACK_PLUGINS";
    DEFAULT_FILTER_PLUGIN_PATH: Paths(':') = "defaults.filter_plugins", "FILTER_PLUGINS";
    DEFAULT_FORCE_HANDLERS: Switch = "defaults.force_handlers", "FORCE_HANDLERS";
    DEFAULT_FORKS: Number = "defaults.forks", "FORKS";
    DEFAULT_GATHERING: Text = "defaults.gathering", "GATHERING";
    DEFAULT_HASH_BEHAVIOUR: Text = "defaults.hash_behaviour", "HASH_BEHAVIOUR";
    DEFAULT_HOST_LIST: Paths(',') = "defaults.inventory", "INVENTORY";
    DEFAULT_INVENTORY_PLUGIN_PATH: Paths(':') = "defaults.inventory_plugins", "INVENTORY_PLUGINS";
    DEFAULT_JINJA2_NATIVE: Switch = "defaults.jinja2_native", "JINJA2_NATIVE";
    DEFAULT_LOG_PATH: Path = "defaults.log_path", "LOG_PATH";
    DEFAULT_LOOKUP_PLUGIN_PATH: Paths(':') = "defaults.lookup_plugins", "LOOKUP_PLUGINS";
    DEFAULT_MANAGED_STR: Text = "defaults.ansible_managed", "";
    DEFAULT_MODULE_NAME: Text = "defaults.module_name", "";
    DEFAULT_MODULE_PATH: Paths(':') = "defaults.library", "LIBRARY";
    DEFAULT_MODULE_UTILS_PATH: Paths(':') = "defaults.module_utils", "MODULE_UTILS";
    DEFAULT_NO_LOG: Switch = "defaults.no_log", "NO_LOG";
    DEFAULT_PRIVATE_ROLE_VARS: Switch = "defaults.private_role_vars", "PRIVATE_ROLE_VARS";
    DEFAULT_ROLES_PATH: Paths(':') = "defaults.roles_path", "ROLES_PATH";
    DEFAULT_STDOUT_CALLBACK: Text = "defaults.stdout_callback", "STDOUT_CALLBACK";
    DEFAULT_STRATEGY: Text = "defaults.strategy", "STRATEGY";
    DEFAULT_TEST_PLUGIN_PATH: Paths(':') = "defaults.test_plugins", "TEST_PLUGINS";
    DEFAULT_VARS_PLUGIN_PATH: Paths(':') = "defaults.vars_plugins", "VARS_PLUGINS";
    DEFAULT_VAULT_ENCRYPT_IDENTITY: Text = "defaults.vault_encrypt_identity", "VAULT_ENCRYPT_IDENTITY";
    DEFAULT_VAULT_IDENTITY: Text = "defaults.vault_identity", "VAULT_IDENTITY";
    DEFAULT_VAULT_IDENTITY_LIST: List = "defaults.vault_identity_list", "VAULT_IDENTITY_LIST";
    DEFAULT_VAULT_ID_MATCH: Switch = "defaults.vault_id_match", "VAULT_ID_MATCH";
    DEFAULT_VAULT_PASSWORD_FILE: Path = "defaults.vault_password_file", "VAULT_PASSWORD_FILE";
    DEFAULT_VERBOSITY: Number = "defaults.verbosity", "VERBOSITY";
    DIFF_ALWAYS: Switch = "diff.always", "DIFF_ALWAYS";
    DIFF_CONTEXT: Number = "diff.context", "DIFF_CONTEXT";
    DISPLAY_OK_HOSTS: Switch = "defaults.display_ok_hosts", "DISPLAY_OK_HOSTS";
    DISPLAY_SKIPPED_HOSTS: Switch = "defaults.display_skipped_hosts", "DISPLAY_SKIPPED_HOSTS";
    ERROR_ON_MISSING_HANDLER: Switch = "defaults.error_on_missing_handler", "ERROR_ON_MISSING_HANDLER";
    GALAXY_COLLECTION_SKELETON: Path = "galaxy.collection_skeleton", "GALAXY_COLLECTION_SKELETON";
    GALAXY_COLLECTION_SKELETON_IGNORE: List = "galaxy.collection_skeleton_ignore", "GALAXY_COLLECTION_SKELETON_IGNORE";
    GALAXY_IGNORE_CERTS: Switch = "galaxy.ignore_certs", "GALAXY_IGNORE";
    GALAXY_ROLE_SKELETON: Path = "galaxy.role_skeleton", "GALAXY_ROLE_SKELETON";
    GALAXY_ROLE_SKELETON_IGNORE: List = "galaxy.role_skeleton_ignore", "GALAXY_ROLE_SKELETON_IGNORE";
    GALAXY_SERVER: Text = "galaxy.server", "GALAXY_SERVER";
    GALAXY_SERVER_LIST: List = "galaxy.server_list", "GALAXY_SERVER_LIST";
    GALAXY_SERVER_TIMEOUT: Number = "galaxy.server_timeout", "GALAXY_SERVER_TIMEOUT";
    GALAXY_TOKEN_PATH: Path = "galaxy.token_path", "GALAXY_TOKEN_PATH";
    HOST_PATTERN_MISMATCH: Text = "inventory.host_pattern_mismatch", "HOST_PATTERN_MISMATCH";
    INJECT_FACTS_AS_VARS: Switch = "defaults.inject_facts_as_vars", "INJECT_FACT_VARS";
    INVENTORY_EXPORT: Switch = "inventory.export", "INVENTORY_EXPORT";
    INVENTORY_IGNORE_EXTS: List = "defaults.inventory_ignore_extensions inventory.ignore_extensions", "INVENTORY_IGNORE";
    INVENTORY_IGNORE_PATTERNS: List = "defaults.inventory_ignore_patterns inventory.ignore_patterns", "INVENTORY_IGNORE_REGEX";
    INVENTORY_USE_EXTRA_VARS: Switch = "inventory_plugins.use_extra_vars", "INVENTORY_USE_EXTRA_VARS";
    KSPRAY_ANSIBLE_VERSION: Text = "kspray.ansible_version", "";
    KSPRAY_UNDO: Switch = "kspray.undo", "";
    PLAYBOOK_DIR: Path = "defaults.playbook_dir", "PLAYBOOK_DIR";
    RETRY_FILES_ENABLED: Switch = "defaults.retry_files_enabled", "RETRY_FILES_ENABLED";
    RETRY_FILES_SAVE_PATH: Path = "defaults.retry_files_save_path", "RETRY_FILES_SAVE_PATH";
    SHOW_CUSTOM_STATS: Switch = "defaults.show_custom_stats", "SHOW_CUSTOM_STATS";
    TAGS_RUN: List = "tags.run", "RUN_TAGS";
    TAGS_SKIP: List = "tags.skip", "SKIP_TAGS";
    TASK_TIMEOUT: Number = "defaults.task_timeout", "TASK_TIMEOUT";
    TRANSFORM_INVALID_GROUP_CHARS: Text = "defaults.force_valid_group_names", "TRANSFORM_INVALID_GROUP_CHARS";
    VARIABLE_PLUGINS_ENABLED: List = "defaults.vars_plugins_enabled", "VARS_ENABLED";
    VARIABLE_PRECEDENCE: List = "defaults.precedence", "PRECEDENCE";
    YAML_FILENAME_EXTENSIONS: List = "defaults.yaml_valid_extensions", "YAML_FILENAME_EXT";
    ansible_become: Switch = "privilege_escalation.become", "BECOME";
    ansible_become_exe: Text = "privilege_escalation.become_exe", "BECOME_EXE";
    ansible_become_flags: Text = "privilege_escalation.become_flags", "BECOME_FLAGS";
    ansible_become_method: Text = "privilege_escalation.become_method", "BECOME_METHOD";
    ansible_become_password: Text = "", "BECOME_PASS";
    ansible_become_user: Text = "privilege_escalation.become_user", "BECOME_USER";
    ansible_connection: Text = "defaults.transport", "TRANSPORT";
    ansible_host_key_checking: Switch = "defaults.host_key_checking ssh_connection.host_key_checking", "HOST_KEY_CHECKING SSH_HOST_KEY_CHECKING";
    ansible_port: Number = "defaults.remote_port", "REMOTE_PORT";
    ansible_python_interpreter: Text = "defaults.interpreter_python", "PYTHON_INTERPRETER";
    ansible_ssh_args: Text = "ssh_connection.ssh_args", "SSH_ARGS";
    ansible_ssh_common_args: Text = "ssh_connection.ssh_common_args", "SSH_COMMON_ARGS";
    ansible_ssh_executable: Text = "ssh_connection.ssh_executable", "SSH_EXECUTABLE";
    ansible_ssh_extra_args: Text = "ssh_connection.ssh_extra_args", "SSH_EXTRA_ARGS";
    ansible_ssh_private_key_file: Path = "defaults.private_key_file", "PRIVATE_KEY_FILE";
    ansible_ssh_retries: Number = "connection.retries ssh_connection.retries", "SSH_RETRIES";
    ansible_timeout: Number = "defaults.timeout ssh_connection.timeout", "TIMEOUT SSH_TIMEOUT";
    ansible_user: Text = "defaults.remote_user", "REMOTE_USER";
}
