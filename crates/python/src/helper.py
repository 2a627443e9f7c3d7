"""Runs Ansible plugins for kspray, with the user's own Ansible installation.

Each side writes one JSON object a line. kspray sends {"do": NAME, "with": [ARGUMENTS]} and gets
{"ok": VALUE} or {"error": MESSAGE}. While it works on a request, the helper may send one of its
own to read a variable, and kspray may need another plugin to answer that.
"""

# mypy: disable-error-code="import-not-found"

import json
import math
import os
import socket
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any

# Plugins may print and read, so the conversation moves off stdin and stdout.
REQUESTS, REPLIES = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)

# kspray keeps bytes that are not UTF-8 as private-use characters, and Python as surrogates.
TO_SURROGATES = {0x10FE00 + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}


class Ansible:
    """The installation, and what differs between its versions."""

    def __init__(self, folders: list[str], collections: list[str], passwords: list[Any]) -> None:
        version = import_module("ansible.release").__version__
        self.has_trust = tuple(map(int, version.split(".")[:2])) >= (2, 19)
        if not self.has_trust:
            os.environ["ANSIBLE_JINJA2_NATIVE"] = "true"

        from ansible.parsing.dataloader import DataLoader
        from ansible.parsing.vault import VaultSecret
        from ansible.plugins import loader

        loader.init_plugin_loader(collections)
        for folder in folders:
            loader.add_all_plugin_dirs(folder)
        self.plugins = loader
        self.template = import_module("ansible.template")
        self.files = DataLoader()
        secrets = [(label, VaultSecret(bytes.fromhex(word))) for label, word in passwords]
        self.files.set_vault_secrets(secrets)
        if self.has_trust:
            from ansible.parsing.vault import VaultSecretsContext

            VaultSecretsContext.initialize(VaultSecretsContext(secrets))

    def as_data(self, text: str) -> Any:
        return (
            text if self.has_trust else import_module("ansible.utils.unsafe_proxy").wrap_var(text)
        )

    def is_template(self, text: str) -> bool:
        if self.has_trust:
            return bool(self.template.is_trusted_as_template(text))
        return not hasattr(text, "__UNSAFE__")

    def evaluate(self, expression: str, own: dict[str, Any]) -> Any:
        """`own` is laid over the host's variables, which kspray renders when they are read."""
        text = "{{ [" + expression + "] }}"
        host: Any = Variables([])
        variables: Mapping[str, Any] = ChainMap(own, host)
        if self.has_trust:
            text = self.template.trust_as_template(text)
            variables = self.stand_ins() | own | {"_read": read_variable}
        return self.template.Templar(loader=self.files, variables=variables).template(text)[0]

    def warm_up(self) -> None:
        """Loads once what each copy's first template would."""
        text = "{{ query('list', 1) }}"
        trusted = self.template.trust_as_template(text) if self.has_trust else text
        self.template.Templar(loader=self.files, variables={}).template(trusted)

    def stand_ins(self) -> dict[str, Any]:
        """2.19 takes only a real dict, so each variable is a template that asks kspray."""
        trusted = self.template.trust_as_template
        return {
            name: trusted(f"{{{{ _read('{name.encode().hex()}') }}}}") for name in Variables([])
        }

    def plugin(self, kind: str, name: str, **arguments: Any) -> Any:
        return getattr(self.plugins, f"{kind}_loader").get(name, **arguments)


ansible: Ansible


def encode(value: Any, is_template: Callable[[str], bool] = lambda _: False) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, bytes):
        return encode(value.decode(errors="surrogateescape"))
    if isinstance(value, str):
        return {"template": value} if is_template(value) else value
    if "Encrypted" in type(value).__name__:
        return {"secret": str(value)}
    if isinstance(value, Mapping):
        return {"map": [[encode(key), encode(item, is_template)] for key, item in value.items()]}
    if isinstance(value, Iterable):
        return [encode(item, is_template) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def decode(value: Any) -> Any:
    if isinstance(value, str):
        raw = value.translate(TO_SURROGATES).encode(errors="surrogateescape")
        return ansible.as_data(raw.decode(errors="surrogateescape"))
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict) and "float" in value:
        return float(value["float"])
    if isinstance(value, dict):
        return {
            tuple(key) if isinstance(key, list) else key: decode(item) for key, item in value["map"]
        }
    return value


class Variables(Mapping[str, Any]):
    """A host's variables, or `hostvars`. Each entry is rendered by kspray when it is read."""

    def __init__(self, path: list[str]) -> None:
        self.path = path

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        path = [*self.path, name]
        is_view = path[0] == "hostvars" and len(path) < 3
        return Variables(path) if is_view else decode(ask("value", path))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(ask("has", [*self.path, name]))

    def __iter__(self) -> Iterator[str]:
        yield from ask("keys", self.path)

    def __len__(self) -> int:
        return len(ask("keys", self.path))


def read_variable(name_in_hex: str) -> Any:
    return Variables([])[bytes.fromhex(name_in_hex).decode()]


def fork(line: str, printed: str) -> int:
    """Starts a copy of this process, which serves the socket `line` and prints to that file."""
    ansible.warm_up()
    with socket.socket(socket.AF_UNIX) as connection, open(printed, "ab") as output:
        connection.connect(line)
        if child := os.fork():
            return child
        for stream in (REQUESTS, REPLIES):
            os.dup2(connection.fileno(), stream.fileno(), inheritable=False)
        for number in (1, 2):
            os.dup2(output.fileno(), number)
    serve()
    return 0


def start(folders: list[str], collections: list[str], passwords: list[Any]) -> None:
    global ansible
    ansible = Ansible(folders, collections, passwords)


def find(kind: str, name: str) -> Any:
    """The plugin's full name, if it exists."""
    options = {"class_only": True} if kind == "lookup" else {}
    try:
        plugin = ansible.plugin(kind, name, **options)
    except KeyError:
        return None
    return plugin and str(getattr(plugin, "ansible_name", name))


def apply(kind: str, name: str, positional: Any, named: Any) -> Any:
    value, *rest = decode(positional)
    own = {"_value": value, "_positional": rest, "_named": decode(named)}
    operator = "|" if kind == "filter" else "is"
    expression = f"_value {operator} {name}(*_positional, **_named)"
    return encode(ansible.evaluate(expression, own))


def lookup(name: str, terms: Any, named: Any) -> Any:
    ansible.files.set_basedir(Variables([]).get("playbook_dir", "."))
    own = {"_name": name, "_terms": decode(terms), "_named": decode(named)}
    if ansible.has_trust:
        # A look-up gets variables unrendered, and renders only those that it expects to be templates.
        own = decode(ask("plain", [])) | {"hostvars": Variables(["hostvars"])} | own
    return encode(ansible.evaluate("query(_name, *_terms, **_named)", own))


def inventory(plugin_name: str, path: str) -> Any:
    """What the plugin finds, in the form that an inventory script prints."""
    from ansible.inventory.data import InventoryData

    plugin, found = ansible.plugin("inventory", plugin_name), InventoryData()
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


def variables(name: str, is_enabled: bool, folder: str, are_hosts: bool, names: list[str]) -> Any:
    from ansible.inventory.group import Group
    from ansible.inventory.host import Host

    plugin = ansible.plugin("vars", name)
    if not is_enabled and getattr(plugin, "REQUIRES_ENABLED", False):
        return []
    entities = map(Host if are_hosts else Group, names)
    found = [plugin.get_vars(ansible.files, folder, [entity]) or {} for entity in entities]
    return encode(found, ansible.is_template)


ACTIONS: dict[str, Callable[..., Any]] = {
    action.__name__: action for action in (start, fork, find, apply, lookup, inventory, variables)
}


def send(message: dict[str, Any]) -> None:
    print(json.dumps(message), file=REPLIES, flush=True)


def serve() -> dict[str, Any]:
    """Answers requests until a reply comes."""
    for line in REQUESTS:
        message: dict[str, Any] = json.loads(line)
        if "do" not in message:
            return message
        try:
            send({"ok": ACTIONS[message["do"]](*message["with"])})
        except Exception as error:  # noqa: BLE001 (a plugin may raise anything)
            kind = type(error).__name__
            text = str(error) if kind.startswith("Ansible") else f"{kind}: {error}"
            send(
                {"error": text.encode(errors="replace").decode(), "undefined": "Undefined" in kind}
            )
    # Copies share Ansible's temporary folder, which an orderly exit would remove.
    os._exit(0)


def ask(action: str, path: list[str]) -> Any:
    send({"do": action, "with": path})
    reply = serve()
    if "error" in reply:
        from ansible.errors import AnsibleError, AnsibleUndefinedVariable

        raise (AnsibleUndefinedVariable if reply["undefined"] else AnsibleError)(reply["error"])
    return reply["ok"]


serve()
