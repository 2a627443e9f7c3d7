"""Plugins that give hosts and variables: inventories, vars plugins and fact caches."""

# mypy: disable-error-code="import-not-found"

from functools import cache
from typing import Any

from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group

from kshelper.objects import make_host
from kshelper.runtime import ansible
from kshelper.values import decode, encode


def inventory(plugin_name: str, path: str) -> Any:
    """What the plugin finds, in the form that an inventory script prints."""
    plugin, found = ansible.loader("inventory").get(plugin_name), InventoryData()
    if not plugin.verify_file(path):
        raise ValueError("it does not accept this file; most want a certain ending of the name")
    plugin.parse(found, ansible.files, path, cache=True)
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    # Hosts come first, so that they keep their order.
    listing: dict[str, Any] = {
        "all": {"hosts": list(found.hosts), "vars": found.groups["all"].vars}
    }
    for name, group in found.groups.items():
        children = [child.name for child in group.child_groups]
        hosts = [host.name for host in group.hosts]
        listing.setdefault(name, {"hosts": hosts, "children": children, "vars": group.vars})
    own = ("inventory_file", "inventory_dir")
    hostvars = {
        name: {key: value for key, value in host.vars.items() if key not in own}
        for name, host in found.hosts.items()
    }
    # Before 2.19, nothing tells a user's template from text that a cloud sent.
    return encode(
        listing | {"_meta": {"hostvars": hostvars}},
        lambda text: ansible.has_trust and ansible.is_template(text),
    )


def variables(name: str, is_enabled: bool, folder: str, subjects: list[Any]) -> Any:
    """A subject is a host's name and groups, or a group's name and None."""
    plugin = ansible.loader("vars").get(name)
    if not is_enabled and getattr(plugin, "REQUIRES_ENABLED", False):
        return []
    entities = [
        Group(own) if groups is None else make_host(own, groups) for own, groups in subjects
    ]
    found = [plugin.get_vars(ansible.files, folder, [entity]) or {} for entity in entities]
    return encode(found, ansible.is_template)


@cache
def fact_cache(name: str) -> Any:
    return ansible.loader("cache").get(name)


def cached_facts(name: str, hosts: list[str]) -> Any:
    plugin = fact_cache(name)
    return encode([plugin.get(host) if plugin.contains(host) else None for host in hosts])


def cache_facts(name: str, host: str, facts: Any) -> None:
    plugin = fact_cache(name)
    if facts is not None:
        plugin.set(host, decode(facts))
    elif plugin.contains(host):
        plugin.delete(host)
