"""The variables that a callback plugin reads, and those that it sets when a play starts."""

# mypy: disable-error-code="import-not-found,misc"

from typing import Any

from ansible.vars.manager import VariableManager

from kshelper.line import ask
from kshelper.runtime import ansible
from kshelper.values import decode, encode


class Variables(VariableManager):
    def get_vars(self, play: Any = None, host: Any = None, *_: Any, **__: Any) -> Any:
        question = encode([host and host.name, priorities(self._inventory)])
        found = ansible.as_loaded(decode(ask("written", question)))
        return found | {"vars": dict(found)}


def priorities(inventory: Any) -> dict[str, int]:
    return {name: it.priority for name, it in inventory.groups.items() if it.priority != 1}


def written(variables: Any) -> Any:
    return encode(variables, ansible.was_loaded)


def take(inventory: Any, play: Any, given: dict[str, Any]) -> list[Any]:
    """The play's variables that are no longer as `given`, the hosts', and groups' priorities."""
    changed = {name: it for name, it in play.vars.items() if given.get(name) != written(it)}
    hosts = {name: host.vars for name, host in inventory.hosts.items() if host.vars}
    for name in hosts:
        inventory.hosts[name].vars = {}
    return [written(part) for part in (changed, hosts, priorities(inventory))]
