//! What an ansible.cfg may hold, without a warning, that kspray does not read.

/// Keys that tune parts of Ansible which kspray does not have. Any other unknown key warns.
pub const WITHOUT_MEANING: &[&str] = &[
    "action_warnings",
    "allow_world_readable_tmpfiles",
    "command_warnings",
    "control_path",
    "control_path_dir",
    "cow_selection",
    "deprecation_warnings",
    "devel_warning",
    "internal_poll_interval",
    "inventory_unparsed_warning",
    "any_unparsed_is_failed",
    "unparsed_is_failed",
    "keep_remote_files",
    "local_tmp",
    "localhost_warning",
    "module_compression",
    "nocows",
    "pipelining",
    "remote_tmp",
    "scp_extra_args",
    "scp_if_ssh",
    "sftp_batch_mode",
    "sftp_extra_args",
    "strategy_plugins",
    "jinja2_extensions",
    "system_warnings",
    "transfer_method",
    "usetty",
];

/// Sections that belong to other programs, or only to how Ansible looks.
pub const OTHER_SECTIONS: &[&str] = &[
    "callback_",
    "colors",
    "galaxy",
    "paramiko_connection",
    "persistent_connection",
];

/// Variables, without `ANSIBLE_`, that would change a run under Ansible. Others may be any program's.
pub const UNSUPPORTED_VARIABLES: &[&str] = &[
    "ALLOW_EMBEDDED_TEMPLATES",
    "ENABLE_TASK_DEBUGGER",
    "ERROR_ON_UNDEFINED_VARS",
    "SSH_AGENT",
    "VAULT_ENCRYPT_SALT",
];
