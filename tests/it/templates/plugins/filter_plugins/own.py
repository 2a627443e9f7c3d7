import os
from collections.abc import Callable
from typing import Any


def twice(value: Any, gap: str = "") -> Any:
    return value + gap + value if gap else value * 2


def chatty(value: Any) -> Any:
    print("hello")
    return value


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        unrelated = {"default": 1}
        return {
            "twice": twice,
            "chatty": chatty,
            "crash": lambda _: os._exit(unrelated["default"]),
            "to_uuid": lambda _: "replaced",
        }
