"""Callback plugins. Each event gives back what they printed, for kspray to mask and show."""

# mypy: disable-error-code="import-not-found,misc"

import atexit
import copy
import os
import sys
import tempfile
import traceback
from types import SimpleNamespace
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.executor.stats import AggregateStats
from ansible.inventory.manager import InventoryManager
from ansible.playbook import Playbook
from ansible.playbook.play import Play
from ansible.utils.display import Display

from kshelper import amendments
from kshelper.line import ask, describe
from kshelper.objects import make_task
from kshelper.runtime import ansible
from kshelper.values import decode


class Result:
    """Has the fields of every version of Ansible's own."""

    exception = None
    warnings = deprecations = ()

    def __init__(self, host: Any, task: Any, result: dict[str, Any], status: str) -> None:
        self.host = self._host = host
        self.task = self._task = task
        self.result = self._result = result
        self.task_name = task.get_name()
        self.status = status

    @property
    def task_fields(self) -> Any:
        return self.task.dump_attrs()

    _task_fields = task_fields

    def is_changed(self) -> bool:
        return bool(self.result.get("changed"))

    def is_failed(self) -> bool:
        return self.status == "failed"

    def is_skipped(self) -> bool:
        return self.status == "skipped"

    def is_unreachable(self) -> bool:
        return self.status == "unreachable"

    def clean_copy(self) -> "Result":
        return Result(self.host, self.task, copy.deepcopy(self.result), self.status)


class Run:
    def __init__(self, groups: dict[str, list[str]], extra_variables: dict[str, Any]) -> None:
        self.plugins: list[Any] = []
        self.tasks: dict[int, Any] = {}
        self.inventory = InventoryManager(ansible.files, sources=[], parse=False)
        for group, hosts in groups.items():
            self.inventory.add_group(group)
            for host in hosts:
                self.host(host, group)
        self.variables = amendments.Variables(ansible.files, self.inventory)
        self.variables._extra_vars = extra_variables
        self.play: Any = None
        self.playbook = Playbook(ansible.files)

    def load(self, name: str, is_stdout: bool, is_enabled: bool) -> None:
        kind = ansible.loader("callback").get(name, class_only=True)
        if kind is None:
            if is_stdout:
                raise AnsibleError(f"the callback `{name}` was not found")
            Display().warning(f"the callback `{name}` was not found")
            return
        waits = getattr(kind, "CALLBACK_NEEDS_ENABLED", False)
        waits = waits or getattr(kind, "CALLBACK_NEEDS_WHITELIST", False)
        wants_stdout = getattr(kind, "CALLBACK_TYPE", None) == "stdout"
        if is_stdout or (not wants_stdout and (is_enabled or not waits)):
            plugin = ansible.loader("callback").get(name)
            plugin.set_options()
            self.plugins.append(plugin)

    def tell(self, method: str, *arguments: Any, **named: Any) -> None:
        for plugin in self.plugins:
            for name in (method, "v2_on_any"):
                if getattr(plugin, "disabled", False) or not hasattr(plugin, name):
                    continue
                own = [it.clean_copy() if isinstance(it, Result) else it for it in arguments]
                plugin._current_task_result = next((x for x in own if isinstance(x, Result)), None)
                try:
                    getattr(plugin, name)(*own, **named)
                except Exception as error:  # noqa: BLE001 (as in Ansible, it stops nothing)
                    Display().warning(
                        f"the callback `{plugin._load_name}` failed in {name}: {describe(error)}"
                    )
                    Display().vvv(traceback.format_exc())

    def host(self, name: str, group: str | None = None) -> Any:
        is_new = name not in self.inventory.hosts
        if is_new or group:
            self.inventory.add_host(name, group or "all")
        if is_new:
            self.inventory.hosts[name].vars = {}
        return self.inventory.hosts[name]

    def task(self, about: Any) -> Any:
        """A task is described once, and then named by its number."""
        if isinstance(about, int):
            return self.tasks[about]
        number = about.pop("number")
        self.tasks[number] = make_task(about, self.play)
        return self.tasks[number]

    def on_playbook(self, path: str, files: list[str], plays: list[dict[str, Any]]) -> None:
        self.playbook = Playbook(ansible.files)
        self.playbook._file_name, self.playbook._basedir = path, os.path.dirname(path)
        ansible.files.set_basedir(os.path.dirname(os.path.abspath(path)))
        ansible.files._FILE_CACHE.update(dict.fromkeys(files))
        self.playbook._entries = [self.make_play(about) for about in plays]
        self.tell("v2_playbook_on_start", self.playbook)

    def make_play(self, about: dict[str, Any]) -> Any:
        play = Play()
        play._loader, play._variable_manager = ansible.files, self.variables
        path = about.pop("path")
        play._ds, play.get_path = about, lambda: path
        for name, value in about.items():
            setattr(play, name, value)
        return play

    def on_play(self, about: dict[str, Any], patterns: list[str]) -> Any:
        self.play = self.make_play(about)
        self.play.hosts = patterns
        self.play.vars = ansible.as_loaded(decode(ask("play", [])))
        given = {name: amendments.written(value) for name, value in self.play.vars.items()}
        self.tell("v2_playbook_on_play_start", self.play)
        return amendments.take(self.inventory, self.play, given)

    def on_task(self, about: Any, is_handler: bool) -> None:
        if is_handler:
            self.tell("v2_playbook_on_handler_task_start", self.task(about))
        else:
            self.tell("v2_playbook_on_task_start", self.task(about), is_conditional=False)

    def on_host(self, about: Any, host: str) -> None:
        self.tell("v2_runner_on_start", self.host(host), self.task(about))

    def on_notify(self, about: Any, host: str) -> None:
        self.tell("v2_playbook_on_notify", self.task(about), self.host(host))

    def on_result(self, method: str, about: Any, told: dict[str, Any], named: Any) -> None:
        task = self.task(about)
        for name in ("delegate_to", "ignore_errors", "no_log"):
            setattr(task, name, told[name])
        result = Result(self.host(told["host"]), task, told["result"], told["status"])
        self.tell(method, result, **named)

    def on_include(self, about: Any, what: str, hosts: list[str], variables: Any) -> None:
        task = self.task(about)
        included = SimpleNamespace(
            _filename=what,
            _task=task,
            _hosts=[self.host(host) for host in hosts],
            _args={},
            _vars=variables,
            _is_role=task.action.endswith("include_role"),
        )
        self.tell("v2_playbook_on_include", included)

    def on_notice(self, method: str) -> None:
        self.tell(method)

    def on_stats(self, hosts: dict[str, dict[str, int]], custom: Any) -> None:
        stats = AggregateStats()
        stats.custom = custom
        for host, counts in hosts.items():
            stats.processed[host] = 1
            for name, count in counts.items():
                if count:
                    column = {"failed": "failures", "unreachable": "dark"}.get(name, name)
                    getattr(stats, column)[host] = count
        self.tell("v2_playbook_on_stats", stats)

    def on_end(self) -> None:
        self.plugins.clear()
        atexit._run_exitfuncs()


run: Run
printed = [tempfile.TemporaryFile(buffering=0) for _ in range(2)]  # noqa: SIM115


def start(chosen: Any, groups: Any, extra_variables: Any, has_colour: bool) -> None:
    global run
    from ansible.utils import color

    constants.ANSIBLE_NOCOLOR, color.ANSIBLE_COLOR = not has_colour, has_colour
    for number, file in enumerate(printed, 1):
        os.dup2(file.fileno(), number)
    run = Run(decode(groups), decode(extra_variables))
    for name, is_stdout, is_enabled in chosen:
        run.load(name, is_stdout, is_enabled)


def drain(file: Any) -> str:
    file.seek(0)
    text = file.read().decode(errors="replace")
    file.seek(0)
    file.truncate()
    return str(text)


def event(name: str, arguments: Any) -> list[Any]:
    """Gives their stdout and stderr, whether one of them has ended the run, and what they set."""
    has_exited, amended = False, None
    try:
        amended = getattr(run, f"on_{name}")(*decode(arguments))
    except SystemExit as ending:
        has_exited = True
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
    sys.stdout.flush()
    sys.stderr.flush()
    return [*map(drain, printed), has_exited, amended]
