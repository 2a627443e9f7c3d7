"""kspray's values as Python's. wire.rs is the other half."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from kshelper.line import ask
from kshelper.runtime import ansible

# kspray keeps bytes that are not UTF-8 as private-use characters, and Python as surrogates.
TO_SURROGATES = {0x10FE00 + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}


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
    if isinstance(value, dict) and "template" in value:
        return ansible.as_template(value["template"])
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
