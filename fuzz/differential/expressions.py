"""Evaluates generated expressions under both tools, and names the smallest parts that differ."""

import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import excuses
from grammar import Expression, generate
from recorder import templates
from recorder.sandbox import Tool, ansible

CASES_A_RUN = 300


def evaluate(tool: Tool, cases: list[str]) -> list[str]:
    """One value that Ansible cannot print ends its whole run, which is then halved."""
    try:
        # In 2.18, an item that cannot be rendered ends the loop.
        return (templates.run if tool.dialect == "2.18" else templates.run_in_one_loop)(tool, cases)
    except SystemExit:
        if len(cases) == 1:
            return ["unprintable"]
        half = len(cases) // 2
        return evaluate(tool, cases[:half]) + evaluate(tool, cases[half:])


def answers(tool: Tool, cases: list[str]) -> dict[str, str]:
    shares = [cases[start : start + CASES_A_RUN] for start in range(0, len(cases), CASES_A_RUN)]
    with ThreadPoolExecutor(2) as pool:
        found = [it for share in pool.map(lambda it: evaluate(tool, it), shares) for it in share]
    return dict(zip(cases, found, strict=True))


class Comparison:
    def __init__(self, kspray: Tool, kept: Path) -> None:
        self.kspray, self.file = kspray, kept / "expressions.json"
        self.theirs: dict[str, str] = (
            json.loads(self.file.read_text()) if self.file.exists() else {}
        )
        self.ours: dict[str, str] = {}

    def differing(self, expressions: list[Expression]) -> list[Expression]:
        cases = set(map(str, expressions))
        self.theirs |= answers(ansible(self.kspray.dialect), sorted(cases - self.theirs.keys()))
        self.file.write_text(json.dumps(self.theirs))
        self.ours |= answers(self.kspray, sorted(cases - self.ours.keys()))
        return [it for it in set(expressions) if self.theirs[str(it)] != self.ours[str(it)]]


def run(kspray: Tool, seeds: list[str], kept: Path, say: Callable[[str], None]) -> int:
    """Returns how many differ."""
    comparison = Comparison(kspray, kept)
    whole = comparison.differing([generate(Random(seed)) for seed in seeds])
    parts = set(comparison.differing([part for it in whole for part in [it, *it.inner()]]))
    smallest = sorted(
        (it for it in parts if parts.isdisjoint(it.inner())), key=lambda it: len(str(it))
    )
    excused = {it for it in smallest if excuses.of_expression(it, comparison.theirs)}
    smallest = [it for it in smallest if it not in excused]
    unexcused = [it for it in whole if not {it, *it.inner()}.isdisjoint(smallest)]
    say(f"# {len(whole) - len(unexcused)} differ as documented")
    for rule, count in Counter(it.rule for it in smallest).most_common():
        say(f"# {count} of {rule}")
        for case in [str(it) for it in smallest if it.rule == rule][:3]:
            say(
                f"{case} ==> {comparison.theirs[case]:.150}    # kspray: {comparison.ours[case]:.150}"
            )
    return len(unexcused)
