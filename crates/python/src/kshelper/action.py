"""Action plugins. kspray runs their modules and commands, as the user that the task becomes."""

# mypy: disable-error-code="import-not-found,misc"

import base64
import shlex
from typing import Any

from ansible.errors import AnsibleAction, AnsibleActionFail, AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase

from kshelper.line import ask
from kshelper.objects import make_task
from kshelper.runtime import ansible
from kshelper.values import Variables, decode, encode


class Connection(ConnectionBase):
    has_pipelining = True
    transport = "ssh"

    def __init__(self, context: Any, options: dict[str, Any]) -> None:
        super().__init__(context)
        self.transport = self._load_name = self.ansible_name = context.connection
        self.options = options
        self.scratch: list[str] = []
        self.requests: dict[str, Any] = {}
        self._shell.set_options()

    def get_option(self, option: str, hostvars: Any = None) -> Any:
        return self.options[option]

    def _connect(self) -> Any:
        self._connected = True
        return self

    def exec_command(self, cmd: Any, in_data: Any = None, sudoable: bool = True) -> Any:
        status, *output = ask("run", [encode(cmd), encode(in_data or "")])
        return status, *map(base64.b64decode, output)

    def put_file(self, in_path: Any, out_path: Any) -> None:
        ask("put", encode([in_path, out_path]))

    def fetch_file(self, in_path: Any, out_path: Any) -> None:
        ask("fetch", encode([in_path, out_path]))

    def reset(self) -> None:
        ask("reset", [])

    def close(self) -> None:
        self._connected = False

    def output(self, script: str) -> str:
        status, stdout, stderr = self.exec_command(script)
        if status:
            raise AnsibleError(stderr.decode(errors="replace"))
        return str(stdout.decode(errors="surrogateescape").removesuffix("\n"))


def execute_module(
    action: Any,
    module_name: str | None = None,
    module_args: Any = None,
    *_: Any,
    wrap_async: bool = False,
    ignore_unknown_opts: bool = False,
    **__: Any,
) -> Any:
    task = action._task
    arguments = task.args if module_args is None else module_args
    switches = [task.check_mode, wrap_async, ignore_unknown_opts]
    return decode(ask("module", encode([module_name or task.action, arguments, *switches])))


def make_tmp_path(action: Any, remote_user: str | None = None) -> str:
    connection = action._connection
    folder = connection.output('mktemp -d "${TMPDIR:-/tmp}/ansible-tmp-XXXXXXXX"') + "/"
    connection.scratch.append(folder)
    connection._shell.tmpdir = folder
    return str(folder)


def expand_user(action: Any, path: str, *_: Any, **__: Any) -> str:
    home, slash, rest = path.partition("/")
    if not home.startswith("~") or shlex.quote(f"x{home[1:]}") != f"x{home[1:]}":
        return path
    return str(action._connection.output(f"echo {home}")) + slash + rest


def register_variables(action: Any, variables: dict[str, Any], layer: Any = None) -> None:
    action._connection.requests[getattr(layer, "name", "REGISTER_VARS")] = variables


ActionBase._execute_module = execute_module
ActionBase._make_tmp_path = make_tmp_path
ActionBase._remote_expand_user = expand_user
ActionBase.register_host_variables = register_variables


def run(name: str, about: Any, settings: Any, written: Any) -> Any:
    """Gives the result, and the variables that the plugin registered by their layer."""
    task, settings = make_task(decode(about)), decode(settings)
    variables = decode(written) | {"hostvars": Variables(["hostvars"])}
    variables["vars"] = dict(variables)
    ansible.files.set_basedir(variables.get("playbook_dir", "."))
    context = PlayContext()
    context.check_mode, context.diff, context.no_log = task.check_mode, task.diff, task.no_log
    for setting, value in settings.items():
        setattr(context, setting, value)
    connection = Connection(context, settings | {"host": context.remote_addr})
    action = ansible.loader("action").get(
        name,
        task=task,
        connection=connection,
        play_context=context,
        loader=ansible.files,
        templar=ansible.templar(variables),
        shared_loader_obj=ansible.plugins,
    )
    if action is None:
        raise AnsibleError(f"the action plugin `{name}` was not found")
    try:
        result = action.run(task_vars=variables)
    except AnsibleAction as ending:
        verdict = "failed" if isinstance(ending, AnsibleActionFail) else "skipped"
        result = {"msg": str(ending), **ending.result, verdict: True}
    finally:
        ansible.files.cleanup_all_tmp_files()
        if connection.scratch:
            connection.output(shlex.join(["rm", "-rf", *connection.scratch]))
    return encode([result, connection.requests])
