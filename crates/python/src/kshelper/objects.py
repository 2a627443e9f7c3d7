"""Ansible's own objects, filled in from what kspray says of a host or a task."""

# mypy: disable-error-code="import-not-found,misc"

from typing import Any

from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.playbook.role import Role
from ansible.playbook.task import Task

from kshelper.runtime import ansible


def make_host(name: str, groups: list[str]) -> Any:
    host = Host(name)
    for group in groups:
        Group(group).add_host(host)
    return host


class DescribedTask(Task):
    """It was never loaded from a file, so it is told what it would have found there."""

    title = ""
    path = ""
    search_path: tuple[str, ...] = ()
    resolved_action = None

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return self.title

    def get_path(self) -> str:
        return self.path

    def get_search_path(self) -> list[str]:
        return list(self.search_path)

    def copy(self, *arguments: Any, **named: Any) -> Any:
        twin = super().copy(*arguments, **named)
        twin.title, twin.path, twin.search_path = self.title, self.path, self.search_path
        twin.resolved_action = self.resolved_action
        return twin


def make_task(about: dict[str, Any], play: Any = None) -> Any:
    task = DescribedTask()
    task._loader = ansible.files
    task._variable_manager = play and play.get_variable_manager()
    if role := about.pop("role", None):
        task._role = Role(play=play)
        task._role._role_name, task._role._role_path = role["name"], role["path"]
    for name, value in about.items():
        setattr(task, name, value)
    return task
