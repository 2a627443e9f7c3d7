"""Makes a tree of lists and mappings smaller, for as long as it keeps a property."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

Path = tuple[Any, ...]


def paths(tree: Any, above: Path = ()) -> list[Path]:
    keys = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else []
    return [path for key in keys for path in [(*above, key), *paths(tree[key], (*above, key))]]


def without(tree: Any, path: Path) -> Any:
    parent = smaller = deepcopy(tree)
    for key in path[:-1]:
        parent = parent[key]
    del parent[path[-1]]
    return smaller


def shrink(tree: Any, may_go: Callable[[Path], bool], holds: Callable[[Any], bool]) -> Any:
    """Outer parts are tried first, and of a list's entries the last, so that paths stay valid."""
    depth = 1
    while level := [path for path in paths(tree) if len(path) == depth]:
        for path in filter(may_go, reversed(level)):
            if holds(smaller := without(tree, path)):
                tree = smaller
        depth += 1
    return tree
