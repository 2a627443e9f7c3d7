"""Filters, tests and look-ups."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from kshelper.line import ask
from kshelper.runtime import ansible
from kshelper.values import Variables, decode, encode


def evaluate(expression: str, own: dict[str, Any]) -> Any:
    """`own` is laid over the host's variables, which kspray renders when they are read."""
    host: Any = Variables([])
    variables: Mapping[str, Any] = ChainMap(own, host)
    if ansible.has_trust:
        variables = stand_ins() | own | {"_read": read_variable}
    return ansible.templar(variables).template(ansible.as_template("{{ [" + expression + "] }}"))[0]


def stand_ins() -> dict[str, Any]:
    """From 2.19 on it must be a real dict, so each variable is a template that asks kspray."""
    return {
        name: ansible.as_template(f"{{{{ _read('{name.encode().hex()}') }}}}")
        for name in Variables([])
    }


def read_variable(name_in_hex: str) -> Any:
    return Variables([])[bytes.fromhex(name_in_hex).decode()]


def apply(kind: str, name: str, positional: Any, named: Any) -> Any:
    value, *rest = decode(positional)
    own = {"_value": value, "_positional": rest, "_named": decode(named)}
    operator = "|" if kind == "filter" else "is"
    expression = f"_value {operator} {name}(*_positional, **_named)"
    return encode(evaluate(expression, own))


def lookup(name: str, terms: Any, named: Any) -> Any:
    ansible.files.set_basedir(Variables([]).get("playbook_dir", "."))
    own = {"_name": name, "_terms": decode(terms), "_named": decode(named)}
    if ansible.has_trust:
        # A look-up gets variables unrendered, and renders only those that it expects to be templates.
        own = decode(ask("plain", [])) | {"hostvars": Variables(["hostvars"])} | own
    return encode(evaluate("query(_name, *_terms, **_named)", own))
