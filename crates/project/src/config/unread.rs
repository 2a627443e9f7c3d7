//! What an ansible.cfg may hold, without a warning, that kspray does not read.

/// Keys that tune parts of Ansible which kspray does not have. Any other unknown key warns.
pub const WITHOUT_MEANING: &[&str] = &[
    "allow_world_readable_tmpfiles",
    "command_warnings",
    "control_path",
    "control_path_dir",
    "devel_warning",
    "doc_fragment_plugins",
    "internal_poll_interval",
    "local_tmp",
    "log_filter",
    "module_compression",
    "old_plugin_cache_clear",
    "pipelining",
    "remote_tmp",
    "scp_extra_args",
    "scp_if_ssh",
    "sftp_batch_mode",
    "sftp_extra_args",
    "ssh_agent_executable",
    "ssh_agent_key_lifetime",
    "strategy_plugins",
    "system_warnings",
    "transfer_method",
    "use_persistent_connections",
    "usetty",
    "worker_session_isolation",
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
    "DEBUG",
    "DISPLAY_TRACEBACK",
    "ERROR_ON_UNDEFINED_VARS",
    "KEEP_REMOTE_FILES",
    "PLAYBOOK_VARS_ROOT",
    "STRING_TYPE_FILTERS",
];
