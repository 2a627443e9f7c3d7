"""Connection and become plugins, set up from a host's variables."""

# mypy: disable-error-code="import-not-found"

from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import get_shell_plugin

from kshelper.runtime import ansible
from kshelper.values import decode

CONTEXT = {
    "remote_addr": "ansible_host",
    "remote_user": "ansible_user",
    "port": "ansible_port",
    "password": "ansible_password",
    "private_key_file": "ansible_ssh_private_key_file",
    "timeout": "ansible_timeout",
}


def describe(kind: str, name: str) -> list[Any]:
    """The variables that the plugin reads, and whether it needs a terminal."""
    plugin = ansible.loader(kind).get(name, class_only=True)
    is_for_windows = ".ps1" in getattr(plugin, "module_implementation_preferences", ())
    if is_for_windows or getattr(plugin, "force_persistence", False):
        raise AnsibleError(
            "it is for Windows or for network devices, and kspray needs a POSIX shell"
        )
    names = constants.config.get_plugin_vars(kind, plugin._load_name)
    usual = [*CONTEXT.values(), "inventory_hostname"] if kind == "connection" else []
    return [sorted({*names, *usual}), bool(getattr(plugin, "require_tty", False))]


def become(name: str, variables: Any, command: str) -> str:
    plugin = ansible.loader("become").get(name)
    plugin.set_options(task_keys={}, var_options=decode(variables))
    return str(plugin.build_become_command(command, get_shell_plugin(executable="/bin/sh")))


def connect(name: str, written: Any) -> Any:
    variables, context = decode(written), PlayContext()
    context.connection = name
    for field, variable in CONTEXT.items():
        if variable in variables:
            setattr(context, field, variables[variable])
    connection = ansible.loader("connection").get(name, context, None)
    connection.set_options(task_keys={}, var_options=variables)
    connection._shell.set_options()
    connection._connect()
    return connection
