"""How two outcomes differ, and the sentence of the docs that allows it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from generate import Case

DOCS = (Path(__file__).resolve().parents[2] / "docs/modules.md").read_text()


@dataclass(frozen=True)
class Outcome:
    status: str
    said: str
    tree: dict[str, dict[str, str]]


def differences(theirs: Outcome, ours: Outcome) -> list[str]:
    found = []
    if theirs.status != ours.status:
        found += [f"Ansible: {theirs.status} {theirs.said}", f"kspray: {ours.status} {ours.said}"]
    for path in sorted({*theirs.tree, *ours.tree}):
        wanted, got = theirs.tree.get(path, {}), ours.tree.get(path, {})
        for field in sorted({*wanted, *got}):
            if wanted.get(field) != got.get(field):
                found.append(f"{path} {field}: {wanted.get(field)!r}, but {got.get(field)!r}")
    return found


def justification(case: Case, theirs: Outcome, ours: Outcome) -> str | None:
    return None
